"""Which addresses belong to a career site, and which of them may be about jobs."""

import re
from dataclasses import dataclass

from yarl import URL

from stillopen.model.edges import edge_of_name
from stillopen.model.lanes import registrable_domain
from stillopen.model.vendors import vendor_of

_JOB_WORDS = re.compile(
    r"job|career|vacan|position|opening|opportunit|recruit|hiring|\broles?\b|join.?(?:us|the|our)"
    r"|work.?(?:with|for|at)\b|employment|stelle|karrier|ausbildung|emploi|carri[eè]re|offre"
    r"|recrut|rejoign|empleo|trabaj|oferta|\bvagas?\b|carreira|trabalh|lavor|posizion|vacature"
    r"|werken|praca|karier|kariér|rekrut|lediga|ledige|stilling|rekry|ty[oö]paik|avoimet|nabidk"
    r"|вакан|карьер|採用|求人|招聘|채용|saiyo"
)
_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|zip|gz|jpe?g|png|gif|svg|webp|avif|ico|mp[34]|mov|css|js|ics|xml"
    r"|rss|atom|json)$"
)
_NEVER_A_JOB = re.compile(
    r"/(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|account|cart|checkout|privacy(?:-policy)?"
    r"|cookies?(?:-policy)?|terms|imprint|impressum|datenschutz|contact(?:-us)?|kontakt|apply"
    r"|share|print|feed|wp-admin|wp-json|cdn-cgi)(?:\.\w+)?/?$"
)
_EDITORIAL = re.compile(r"/(?:blog|news|press|articles?|events?|tags?|authors?|products?|shop)/")
_PAGE_NUMBER = re.compile(
    r"/(?:page|seite|pagina)[/-]\d+/?(?:\?|$)|[?&](?:page|paged|pg|seite|start|startrow|offset)=\d"
)


@dataclass(frozen=True, slots=True)
class Scope:
    start: URL

    def holds(self, url: URL) -> bool:
        host, own = _bare(url), _bare(self.start)
        if _FILE.search(url.path.lower()) or _NEVER_A_JOB.search(url.path.lower()):
            return False
        if vendor_of(own):
            # A vendor's host may serve many employers, each under a path.
            return host == own and (self.start.path == "/" or self.is_beneath(url))
        if host == own:
            return True
        # Other subdomains may be other tenants, unless their name says that they hold the jobs.
        domain = registrable_domain(own)
        related = not edge_of_name(own) and registrable_domain(host) == domain
        return related and (host == domain or speaks_of_jobs(host.removesuffix(domain)))

    def is_beneath(self, url: URL) -> bool:
        folder = self.start.path.lower().rstrip("/")
        return bool(folder) and f"{url.path.lower()}/".startswith(f"{folder}/")

    def suggests_jobs(self, url: URL) -> bool:
        if self.is_beneath(url) and _bare(url) == _bare(self.start):
            return True
        if _EDITORIAL.search(url.path.lower()):
            return False
        return speaks_of_jobs(url.path + url.query_string) or is_job_host(url)


def speaks_of_jobs(text: str) -> bool:
    return _JOB_WORDS.search(text.lower()) is not None


def is_job_host(url: URL) -> bool:
    host = url.raw_host or ""
    return speaks_of_jobs(host.partition(".")[0]) or vendor_of(host) is not None


def is_editorial(url: URL) -> bool:
    return _EDITORIAL.search(url.path.lower()) is not None


def is_further_page(url: URL) -> bool:
    return _PAGE_NUMBER.search(url.path_qs.lower()) is not None


def _bare(url: URL) -> str:
    return (url.raw_host or "").removeprefix("www.")
