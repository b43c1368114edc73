"""Breezy: one bare JSON list with descriptions, on the vendor's host or the employer's."""

import re
from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef, Place, Posting, Remote
from stillopen.parsing import job_terms
from stillopen.parsing.documents import json_rows, parse_json
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, read_listing
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

DOMAIN = "breezy.hr"
_IS_TENANT = responses.not_to_marketing_site(DOMAIN)
_ID = re.compile(r"[0-9a-f]{12,32}(?![^-])")
_PAGE = re.compile(r"/p/([\w%.~-]+)", re.ASCII | re.IGNORECASE)
_IN_SCRIPT = rf"//({embeds.LABEL}\.breezy\.hr)/json"


def locate(url: URL) -> Located | None:
    company = urls.tenant(url, DOMAIN, "Breezy")
    return _located(url, urls.tenant_board("breezy", company, DOMAIN)) if company else None


def locate_custom(url: URL) -> Located:
    return _located(url, urls.custom_board("breezy", url))


async def read(fetch: Fetch, board: Board) -> Reading:
    def parse(body: bytes) -> Jobs:
        return collect(json_rows(parse_json(body)), partial(_posting, board))

    url = f"{board.url}/json?verbose=true"
    return await read_listing(fetch, url, parse, board.validator, follow=_IS_TENANT)


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    # The page's name has the title in it, which only the job's own address can supply.
    known = _PAGE.search(job.url)
    name = known[1] if known and _id_in(known[1]) == job.handle else urls.encode(job.handle)
    url = f"{board.url}/p/{name}"
    return await vouch_from_page(fetch, url, job, follow=_IS_TENANT, handle_in=_id_in)


def _located(url: URL, board: Board) -> Located:
    path = urls.PathSegments(url)
    return Located(board, _id_in(path[1]) if path.has("p") else None)


def _id_in(segment: str) -> str | None:
    match = _ID.match(segment.lower())
    return match[0] if match else None


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("name"))
    if title is None:
        return None
    name = fields.identifier(row.get("friendly_id")) or job_id
    page = fields.link(row.get("url")) or f"{board.url}/p/{urls.encode(name)}"
    company, main = fields.record(row, "company"), fields.record(row, "location")
    places = fields.places(map(_place, [main, *fields.records(row.get("locations"))]))
    return Posting(
        external_id=job_id,
        title=title,
        url=page,
        apply_url=f"{page}/apply",
        company=fields.text(company.get("name")),
        company_logo=fields.link(company.get("logo_url")),
        location=places[0].text if places else None,
        places=places,
        remote=_workplace(main),
        employment_type=job_terms.employment_type(fields.record(row, "type").get("id")),
        department=fields.text(row.get("department")),
        salary_text=fields.text(row.get("salary")),
        description_html=fields.markup(row.get("description")),
        posted_at=fields.moment(row.get("published_date")),
    )


def _place(row: Row) -> Place:
    country = fields.record(row, "country")
    return fields.place(
        row.get("name"),
        city=row.get("city"),
        region=fields.record(row, "state").get("name"),
        country=country.get("id") or country.get("name"),
    )


def _workplace(place: Row) -> Remote | None:
    if fields.record(place, "remote_details").get("value") == "hybrid":
        return Remote.HYBRID
    return Remote.REMOTE if fields.flag(place.get("is_remote")) else None


SOURCE = Source(
    name="breezy",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    locate_custom=locate_custom,
    embeds=embeds.combine(
        embeds.embeds_by_name(locate, DOMAIN, _IN_SCRIPT),
        # Shops have paths of this shape too, so the page must also mention the vendor.
        embeds.embeds_on_own_host(locate_custom, DOMAIN, r"/p/[0-9a-f]{12}-"),
    ),
)
