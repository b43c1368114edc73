"""Manatal: a paged API with descriptions. The career site has a poorer one of the same shape."""

from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef, Posting, Remote
from stillopen.model.observations import Observation
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.paged_json import PagedJson, json_request
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

API = "api.manatal.com"
SITE = "www.careers-page.com"
_PAGES = PagedJson(rows="results", total="count", numbered=True)
# In the default order, some jobs appear on two pages and others on none.
_QUERY = "page_size=100&ordering=-is_pinned_in_career_page,-last_published_at"
_NOT_BOARDS = frozenset({"api", "media", "static"})
_IN_SCRIPT = rf"//(?:\w+\.)?(api\.manatal\.com/open/v3/career-page/{embeds.SLUG})"


def locate(url: URL) -> Located | None:
    host, path = url.raw_host or "", urls.PathSegments(url)
    if is_under(host, API):
        slug, code = path[3] if path.has("open", "v3", "career-page") else "", ""
    elif host.removeprefix("www.") != "careers-page.com":
        return None  # A tenant's own subdomain is another product, whose jobs the API lacks.
    elif path.has("api", "v1.0", "c"):
        slug, code = path[3], ""
    else:
        slug, code = path[0], path[2] if path.has("job", at=1) else ""
    slug = slug.lower()
    if not urls.is_slug(slug) or slug in _NOT_BOARDS:
        raise urls.no_board_error(url, "Manatal", f"https://{SITE}/acme")
    address = f"https://{SITE}/{urls.encode(slug)}"
    board = Board(source="manatal", key=slug, host=API, url=address, name=urls.display_name(slug))
    return Located(board, code.upper() if urls.is_slug(code) else None)


async def read(fetch: Fetch, board: Board) -> Reading:
    async def read_from(url: str) -> Reading:
        return await _PAGES.read(
            fetch, lambda page: json_request(url.format(page)), partial(_posting, board)
        )

    slug = urls.encode(board.key)
    first = await read_from(f"https://{API}/open/v3/career-page/{slug}/jobs/?page={{}}&{_QUERY}")
    if not (isinstance(first, Observation) and first.status and responses.is_route_failure(first)):
        return first
    second = await read_from(f"https://{SITE}/api/v1.0/c/{slug}/jobs/?page={{}}")
    return responses.combine_failures(first, second) if isinstance(second, Observation) else second


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    result = await vouch_from_page(fetch, _job_url(board, job.handle), job)
    # The page's address lacks the job's id, and a live job's page can state a past deadline.
    return Probe(result.observation)


def _job_url(board: Board, code: str) -> str:
    return f"{board.url}/job/{urls.encode(code)}"


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title, code = fields.text(row.get("position_name")), fields.identifier(row.get("hash"))
    if title is None or code is None:
        return None
    place = fields.address(row.get("city"), row.get("state"), row.get("country"))
    # No period is published, and hourly and yearly figures share a board.
    pay = job_terms.salary(
        row.get("salary_min"), row.get("salary_max"), row.get("currency_code"), None
    )
    return Posting(
        external_id=job_id,
        handle=code.upper(),
        title=title,
        url=_job_url(board, code),
        location=fields.text(row.get("location_display")) or place.text,
        places=fields.places([place]),
        remote=Remote.REMOTE if fields.flag(row.get("is_remote")) else None,
        employment_type=job_terms.employment_type(row.get("contract_details")),
        department=fields.text(row.get("organization_name")),
        salary=pay if fields.flag(row.get("is_salary_visible")) else None,
        description_html=fields.markup(row.get("description")),
    )


SOURCE = Source(
    name="manatal",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    embeds=embeds.embeds_by_name(locate, API, _IN_SCRIPT),
    from_description=True,
)
