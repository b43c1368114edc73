"""Gem: one bare JSON list with descriptions."""

import re
from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.parsing.documents import json_rows, parse_json
from stillopen.sources.kit import embeds, fields, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, read_listing
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

API_HOST = "api.gem.com"
PAGES_HOST = "jobs.gem.com"
# Digits, or base64 whose case matters. A short word is a page of the board instead.
_ID = re.compile(r"[0-9]{1,30}|[\w=-]{16,255}", re.ASCII)
_IN_SCRIPT = rf"//(api\.gem\.com/job_board/v0/{embeds.SLUG})"


def locate(url: URL) -> Located | None:
    host, path = url.raw_host or "", urls.PathSegments(url)
    if not is_under(host, "gem.com"):
        return None
    slug = job = ""
    if host == PAGES_HOST and not path.has("api"):
        slug, job = path[0], path[1]
    elif host == API_HOST and path.has("job_board", "v0"):
        slug = path[2]
    if not urls.is_slug(slug):
        raise urls.no_board_error(url, "Gem", f"https://{PAGES_HOST}/acme")
    board = Board(
        source="gem",
        key=slug.lower(),
        host=API_HOST,
        url=f"https://{PAGES_HOST}/{urls.encode(slug)}",
        name=urls.display_name(slug),
        memo={"slug": slug},
    )
    return Located(board, job if _ID.fullmatch(job) else None)


async def read(fetch: Fetch, board: Board) -> Reading:
    def parse(body: bytes) -> Jobs:
        return collect(json_rows(parse_json(body)), partial(_posting, board))

    url = f"https://{API_HOST}/job_board/v0/{urls.original_slug(board)}/job_posts/"
    return await read_listing(fetch, url, parse, board.validator)


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    return await vouch_from_page(fetch, _job_page(board, job.handle), job)


def _job_page(board: Board, job_id: str) -> str:
    return f"{board.url}/{urls.encode(job_id)}"


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("title"))
    if title is None:
        return None
    places = fields.places(
        fields.place(fields.record(each, "location").get("name"))
        for each in [row, *fields.records(row.get("offices"))]
    )
    departments = (fields.text(each.get("name")) for each in fields.records(row.get("departments")))
    published_at = fields.moment(row.get("first_published_at"))
    return Posting(
        external_id=job_id,
        title=title,
        url=fields.link(row.get("absolute_url")) or _job_page(board, job_id),
        location=places[0].text if places else None,
        places=places,
        remote=job_terms.workplace(row.get("location_type")),
        employment_type=job_terms.employment_type(row.get("employment_type")),
        department=next(filter(None, departments), None),
        description_html=fields.markup(row.get("content")),
        posted_at=published_at or fields.moment(row.get("created_at")),
        updated_at=fields.moment(row.get("updated_at")),
    )


SOURCE = Source(
    name="gem",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    embeds=embeds.embeds_by_name(locate, API_HOST, _IN_SCRIPT),
)
