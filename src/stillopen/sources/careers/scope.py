"""Which addresses belong to a career site, and which of them may be about jobs."""

import re

from msgspec import Struct
from yarl import URL

from stillopen.model.lanes import edge_of_name, registrable_domain
from stillopen.model.urls import is_address
from stillopen.model.vendors import vendor_of

_JOB_WORDS = re.compile(
    r"job|career|vacan|position|opening|opportunit|recruit|hiring|\broles?\b|join.?(?:us|the|our)"
    r"|work.?(?:with|for|at)\b|employment|stelle|karrier|ausbildung|emploi|carri[eè]re|offre"
    r"|recrut|rejoign|empleo|trabaj|oferta|\bvagas?\b|carreira|trabalh|lavor|posizion|vacature"
    r"|werken|praca|karier|kariér|rekrut|lediga|ledige|stilling|rekry|ty[oö]paik|avoimet|nabidk"
    r"|kariyer|állás|вакан|карьер|καριέρα|θέσεις|وظائف|משרות|דרושים|採用|求人|招聘|加入我[们們]"
    r"|職缺|徵才|채용|saiyo|tuyển dụng|lowongan|únete|arbeiten.(?:bei|im|in)\b|mitarbeiten|werk.bij"
    r"|emprego|carriera|carreras|rejoindre|cariere|locuri.de.munc|angaj[aă]|\bkarir|karriär"
    r"|i[sş].ilan|insan.kaynak|voln[aáeé].(?:m[ií]sta|pozice)|t[oö]ihin|\bura\b|arbeta.hos"
    r"|arbejd.hos|dołącz|zatrudni|кар.?єр|работа.[ву]\b|робота.[ву]\b|трудоустр|störf|リクルート"
    r"|招贤|人才|인재"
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
    r"/(?:page|seite|pagina|p)[/-]?\d{1,3}/?(?:\?|$)"
    r"|[?&](?!page_id)(?:[\w-]*pag(?:e|ina)[\w-]*|pg|seite|start(?:row)?|offset)=\d"
)
_PAGER = re.compile(
    r"\W*(?:\d{1,3}|next\b.*|older.*|weiter|nächste.*|suivant\w*|siguiente|volgende|[»›→>])\W*"
)
# Pages that every career site has, and that can read like an advert.
_ABOUT_WORKING_HERE = re.compile(
    r"(?:(?:our|the|unsere?) )?(?:benefits?(?: and perks)?|perks|culture|values|teams?|people"
    r"|offices?|locations?|faqs?|about(?: us)?|how we (?:hire|work)|(?:life|working) at .*|why .*"
    r"|(?:hiring|recruitment|interview|application) process|diversity (?:and |& )?inclusion"
    r"|kultur|vorteile|über uns|bewerbungsprozess)"
)


class Scope(Struct, frozen=True):
    start: URL
    is_guest: bool = False
    """Whether the site is a folder on a platform's host, beside other employers."""

    def holds(self, url: URL, *, is_entry: bool = False) -> bool:
        """Whether the crawl may fetch this URL. `is_entry` says that the site's list has it."""
        host, own = _bare(url), _bare(self.start)
        if not may_be_read(url):
            return False
        if vendor_of(own) or self.is_guest:
            # A vendor's host may serve many employers, each under a path.
            return host == own and (is_entry or self.start.path == "/" or self.is_beneath(url))
        if host == own:
            return True
        # Other subdomains may be other tenants, unless their name or the domain's own list says
        # that they hold the jobs.
        domain = registrable_domain(own)
        related = not edge_of_name(own) and registrable_domain(host) == domain
        is_vouched_for = is_entry and own == domain
        return related and (
            host == domain or is_vouched_for or speaks_of_jobs(host.removesuffix(domain))
        )

    def is_beneath(self, url: URL) -> bool:
        folder = self.start.path.lower().rstrip("/")
        return bool(folder) and f"{url.path.lower()}/".startswith(f"{folder}/")

    def may_be_a_job(self, url: URL, title: str, *, is_entry: bool) -> bool:
        """Whether a page that reads like a job, but has no JobPosting markup, may be one."""
        names = (title, url.path.rstrip("/").rpartition("/")[2].replace("-", " "))
        is_placed = is_entry or (self.suggests_jobs(url) and not is_later_page(url))
        return is_placed and not any(map(is_about_working_here, names))

    def suggests_jobs(self, url: URL) -> bool:
        if self.is_beneath(url) and _bare(url) == _bare(self.start):
            return True
        if _EDITORIAL.search(url.path.lower()):
            return False
        return speaks_of_jobs(url.path + url.query_string) or is_job_host(url)


def likely_careers_urls(origin: URL) -> list[URL]:
    """Where to look when a home page links to no jobs. All are the employer's own addresses."""
    domain = _bare(origin)
    is_apex = domain == registrable_domain(domain) and not is_address(domain)
    hosts = [origin.with_host(f"{name}.{domain}") / "" for name in ("careers", "jobs") if is_apex]
    return [origin / "careers", origin / "jobs", *hosts]


def may_be_read(url: URL) -> bool:
    """Whether the URL may be that of a job or a list, and not of a file or a form."""
    return not (_FILE.search(url.path.lower()) or _NEVER_A_JOB.search(url.path.lower()))


def is_about_working_here(name: str) -> bool:
    return _ABOUT_WORKING_HERE.fullmatch(name.lower()) is not None


def speaks_of_jobs(text: str) -> bool:
    return _JOB_WORDS.search(text.lower()) is not None


def is_job_host(url: URL) -> bool:
    host = url.raw_host or ""
    return speaks_of_jobs(host.partition(".")[0]) or vendor_of(host) is not None


def is_editorial(url: URL) -> bool:
    return _EDITORIAL.search(url.path.lower()) is not None


def is_later_page(url: URL) -> bool:
    return _PAGE_NUMBER.search(url.path_qs.lower()) is not None


def is_pager(text: str) -> bool:
    return _PAGER.fullmatch(text[:40].lower()) is not None


def _bare(url: URL) -> str:
    return (url.raw_host or "").removeprefix("www.")
