"""Hireology: a paged JSON list with descriptions, on one host for all boards."""

from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch, Request
from stillopen.model.jobs import JobRef, Posting, Remote, Salary
from stillopen.parsing import job_terms
from stillopen.sources.kit import embeds, fields, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.paged_json import PagedJson, json_request
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

_SITE, _API = "careers.hireology.com", "api.hireology.com"
_PAGES = PagedJson(rows="data", total="count", numbered=True)
_NOT_SLUGS = frozenset({"assets", "sitemaps", "static"})


def locate(url: URL) -> Located | None:
    path = urls.PathSegments(url)
    if url.raw_host == _SITE:
        slug, job = path[0], path[1]
    elif url.raw_host == _API:
        slug, job = path[3] if path.has("v2", "public", "careers") else "", ""
    elif tenant := urls.tenant(url, "hireology.careers", "Hireology"):
        slug, job = tenant, path[0] if path[0].isdigit() else path[1]
    else:
        return None
    if not urls.is_slug(slug) or slug in _NOT_SLUGS:
        raise urls.no_board_error(url, "Hireology", f"https://{_SITE}/acme")
    board = Board(
        source="hireology",
        key=slug.lower(),
        host=_API,
        url=f"https://{_SITE}/{urls.encode(slug.lower())}",
        name=urls.display_name(slug),
    )
    return Located(board, urls.numeric_handle(job))


async def read(fetch: Fetch, board: Board) -> Reading:
    def page(number: int) -> Request:
        slug = urls.encode(board.key)
        return json_request(f"https://{_API}/v2/public/careers/{slug}?page={number}&page_size=100")

    return await _PAGES.read(fetch, page, partial(_posting, board))


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    return await vouch_from_page(fetch, _job_page(board, job.handle), job)


def _job_page(board: Board, job_id: str) -> str:
    return f"{board.url}/{urls.encode(job_id)}/description"


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title, status = fields.text(row.get("name")), fields.text(row.get("status"))
    if title is None or (status or "open").lower() != "open":
        return None
    places = fields.places(
        fields.address(place.get("city"), place.get("state"), None)
        for place in fields.records(row.get("locations"))
    )
    return Posting(
        external_id=job_id,
        title=title,
        url=_job_page(board, job_id),
        company=fields.text(fields.record(row, "organization").get("name")),
        location=places[0].text if places else None,
        places=places,
        remote=Remote.REMOTE if fields.flag(row.get("remote")) else None,
        employment_type=job_terms.employment_type(row.get("employment_status")),
        department=fields.text(fields.record(row, "job_family").get("name")),
        salary=_salary(fields.record(row, "compensation")),
        description_html=fields.markup(row.get("job_description")),
        posted_at=fields.moment(row.get("created_at")),
    )


def _salary(pay: Row) -> Salary | None:
    low = high = pay.get("comp_single_amount")
    if fields.flag(pay.get("is_comp_range")):
        low, high = pay.get("comp_range_min"), pay.get("comp_range_max")
    return job_terms.salary(low, high, None, pay.get("comp_period"))


SOURCE = Source(
    name="hireology",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    embeds=embeds.embeds_by_name(
        locate,
        "hireology.com",
        rf"""(?:/v2/public/careers/|\bcareersPath["']?\s?:\s?["'])({embeds.SLUG})""",
        f"https://{_SITE}/{{}}",
    ),
    from_description=True,
)
