"""Homerun: one Atom feed. A job's address has no id, and is often on the employer's own host."""

import re
from urllib.parse import unquote, urlsplit

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef, Posting
from stillopen.parsing import job_terms
from stillopen.parsing.documents import atom_entries
from stillopen.parsing.values import plain_text
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, read_listing
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

DOMAIN = "homerun.co"
_FEEDS = f"feed.{DOMAIN}"
_FEED_FILE = re.compile(r"_atom_[0-9a-f]+\.xml$")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?")


def locate(url: URL) -> Located | None:
    if url.raw_host != _FEEDS:
        slug = urls.tenant(url, DOMAIN, "Homerun", {"404", "cdn", "embed", "feed", "static"})
        return Located(_board(slug), _job_slug(str(url))) if slug else None
    slug = _FEED_FILE.sub("", urls.PathSegments(url)[0].lower())
    if not re.fullmatch(embeds.LABEL, slug, re.ASCII):
        raise urls.no_board_error(url, "Homerun", f"https://acme.{DOMAIN}")
    return Located(_board(slug))


async def read(fetch: Fetch, board: Board) -> Reading:
    def parse(body: bytes) -> Jobs:
        return collect(atom_entries(body), _posting)

    url = f"https://{_FEEDS}/{board.key}"
    return await read_listing(fetch, url, parse, board.validator, follow=_is_hosted)


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    # Many tenants' hosts at Homerun are dead while their feeds work, so only a given link is used.
    result = await vouch_from_page(fetch, job.url or board.url, job, follow=_is_hosted)
    # The page's address gives the job's slug but not its id, and a posting needs that.
    return Probe(result.observation)


def _board(slug: str) -> Board:
    url, name = f"https://{slug}.{DOMAIN}", urls.display_name(slug)
    return Board(source="homerun", key=slug, host=_FEEDS, url=url, name=name)


def _is_hosted(target: str) -> bool:
    return responses.host_of(target) != f"404.{DOMAIN}"


def _job_slug(address: str) -> str | None:
    segments = unquote(urlsplit(address).path).lower().split("/")
    slug = next((each for each in segments if each and not _LANGUAGE.fullmatch(each)), "")
    return slug if urls.is_slug(slug) else None


def _posting(job_id: str, row: Row) -> Posting | None:
    title, url = fields.text(row.get("title")), fields.link(row.get("link"))
    if title is None or url is None:
        return None
    company, department, location, kind = (
        fields.text(fields.record(row, key).get("name"))
        for key in ("author", "department", "location", "type")
    )
    return Posting(
        external_id=job_id,
        title=title,
        url=url,
        handle=_job_slug(url),
        company=company,
        location=location,
        places=fields.places([fields.place(location)]),
        remote=job_terms.workplace(location),
        employment_type=job_terms.employment_type(kind),
        department=department,
        salary_text=plain_text(row.get("salary_indication")),
        description_html=fields.markup(row.get("description")),
        updated_at=fields.moment(row.get("updated")),
    )


SOURCE = Source(
    name="homerun",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    embeds=embeds.embeds_by_name(locate, _FEEDS, rf"//(feed\.homerun\.co/{embeds.SLUG})"),
)
