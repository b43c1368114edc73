"""Ashby: one JSON list, and hosted pages that answer 200 whether or not the job exists."""

from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Listing, Located, Probe, Reading
from stillopen.model.http import Fetch, Request, Response
from stillopen.model.jobs import JobRef, Place, Posting, Remote, Salary
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.parsing.documents import json_rows, parse_json
from stillopen.parsing.script_data import script_data
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, feed_switched_off, id_field, read_listing
from stillopen.sources.source import Source

API_HOST = "api.ashbyhq.com"
PAGES_HOST = "jobs.ashbyhq.com"
_NOT_BOARDS = frozenset({"api", "b", "embed", "meeting"})
_IN_SCRIPT = (
    rf"//(api\.ashbyhq\.com/posting-api/job-board/{embeds.SLUG}"
    rf"|jobs\.ashbyhq\.com/{embeds.SLUG}/embed)"
)


def locate(url: URL) -> Located | None:
    host = url.raw_host or ""
    if not is_under(host, "ashbyhq.com"):
        return None
    path = urls.PathSegments(url)
    slug, handle = "", urls.uuid_handle(urls.parameter(url, "ashby_jid"))
    if host == PAGES_HOST:
        slug, handle = path[0], urls.uuid_handle(path[1]) or handle
    elif host == API_HOST and path.has("posting-api", "job-board"):
        slug = path[2]
    elif handle:
        return None  # Ashby's own careers page, which embeds a board as any employer's does.
    if not urls.is_slug(slug) or slug.lower() in _NOT_BOARDS:
        raise urls.no_board_error(url, "Ashby", f"https://{PAGES_HOST}/acme")
    board = Board(
        source="ashby",
        key=slug.lower(),
        host=API_HOST,
        url=f"https://{PAGES_HOST}/{urls.encode(slug)}",
        name=urls.display_name(slug),
        memo={"slug": slug},
    )
    return Located(board, handle)


async def read(fetch: Fetch, board: Board) -> Reading:
    reading = await _read_api(fetch, board)
    if not isinstance(reading, Observation) or reading.outcome is not Outcome.GONE:
        return reading
    page = await fetch(Request(_board_page(board)))
    data = _app_data(page, "organization")
    if isinstance(data, Observation):
        return responses.combine_failures(reading, data)
    if data["organization"] is None:
        return reading
    return feed_switched_off(page, "the board is live, but its posting API is switched off")


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    url = f"{_board_page(board)}/{urls.encode(job.handle)}"
    page = await fetch(Request(url))
    data = _app_data(page, "posting")
    if isinstance(data, Observation):
        return Probe(data)
    if data["posting"] is None:
        detail = "the page's data holds no posting"
        gone = Probe(responses.observe(page, Outcome.GONE, "no_posting", detail))
        # An employer who turns hosted pages off gets this same blank page for live jobs.
        # Once the list has been read, a job is probed only because it is missing from it.
        if data.get("organization") is None and board.validator is None:
            return await _find_in_list(fetch, board, job) or gone
        return gone
    row = fields.record(data, "posting")
    job_id = id_field(row)
    same_title = job.title is not None and fields.text(row.get("title")) == job.title
    if not (job_id.lower() == job.handle.lower() if job_id else same_title):
        detail = "the page's data holds a posting, but not this one"
        return Probe(responses.observe(page, Outcome.UNCLEAR, "other_job", detail))
    observation = responses.observe(
        page, Outcome.OPEN, "page_data", "the page's data holds this job"
    )
    return Probe(observation, _page_posting(job_id or job.handle, url, data))


def _board_page(board: Board) -> str:
    return f"https://{PAGES_HOST}/{urls.original_slug(board)}"


async def _read_api(fetch: Fetch, board: Board) -> Reading:
    def parse(body: bytes) -> Jobs:
        return collect(json_rows(parse_json(body), "jobs"), partial(_posting, board), _id_of)

    slug = urls.original_slug(board)
    url = f"https://{API_HOST}/posting-api/job-board/{slug}?includeCompensation=true"
    return await read_listing(fetch, url, parse, board.validator)


async def _find_in_list(fetch: Fetch, board: Board, job: JobRef) -> Probe | None:
    """Looks for the job in the board's listing. None means that the job does seem gone."""
    reading = await _read_api(fetch, board)
    if isinstance(reading, Observation) and reading.outcome is not Outcome.GONE:
        return Probe(reading)
    if not isinstance(reading, Listing):
        return None
    posting = next((each for each in reading.postings if each.external_id == job.handle), None)
    if posting is None and job.handle not in reading.also_listed:
        return None
    detail = "the hosted page is blank, but the board's API lists this job"
    return Probe(Observation(Outcome.OPEN, "listed", detail, reading.url, reading.status), posting)


def _app_data(page: Response, key: str) -> Row | Observation:
    """The page's embedded data, provided that it has `key`, even with a null value."""
    if failed := responses.page_failure(page):
        return failed
    data = fields.record(script_data(page.body, "__appData"))
    if fields.flag(data.get("maintenanceMode")):
        return responses.observe(page, Outcome.ERROR, "maintenance", "Ashby is under maintenance")
    if key not in data or not isinstance(data[key], dict | None):
        return responses.observe(
            page, Outcome.UNCLEAR, "no_page_data", "the page's data is unreadable"
        )
    moved = page.url.rstrip("/").lower() != page.requested_url.rstrip("/").lower()
    if data[key] is None and moved:
        detail = f"the address redirects to {page.url[:200]}, which says nothing of it"
        return responses.observe(page, Outcome.UNCLEAR, "redirected", detail)
    return data


def _id_of(row: Row) -> str | None:
    # The documented shape has no id, but the job's URL ends in it.
    from_url = (fields.link(row.get("jobUrl")) or "").split("/")[4:5]
    return id_field(row) or urls.uuid_handle("".join(from_url))


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("title"))
    if title is None or fields.flag(row.get("isListed")) is False:
        return None
    pay = fields.record(row, "compensation")
    # `isRemote` is true of hybrid jobs too.
    fallback = Remote.REMOTE if fields.flag(row.get("isRemote")) else None
    return Posting(
        external_id=job_id,
        title=title,
        url=fields.link(row.get("jobUrl")) or f"{_board_page(board)}/{urls.encode(job_id)}",
        apply_url=fields.link(row.get("applyUrl")),
        location=fields.text(row.get("location")),
        places=fields.places(map(_place, [row, *fields.records(row.get("secondaryLocations"))])),
        remote=job_terms.workplace(row.get("workplaceType")) or fallback,
        employment_type=job_terms.employment_type(row.get("employmentType")),
        department=fields.text(row.get("department")),
        team=fields.text(row.get("team")),
        salary=next(filter(None, map(_salary, fields.records(pay.get("summaryComponents")))), None),
        salary_text=fields.text(pay.get("compensationTierSummary")),
        description_html=fields.markup(row.get("descriptionHtml")),
        posted_at=fields.moment(row.get("publishedAt")),
    )


def _place(row: Row) -> Place:
    address = fields.record(row, "address", "postalAddress")
    return fields.place(
        row.get("location"),
        city=address.get("addressLocality"),
        region=address.get("addressRegion"),
        country=address.get("addressCountry"),
    )


def _salary(part: Row) -> Salary | None:
    if part.get("compensationType") != "Salary":
        return None
    return job_terms.salary(
        part.get("minValue"), part.get("maxValue"), part.get("currencyCode"), part.get("interval")
    )


def _page_posting(job_id: str, url: str, data: Row) -> Posting | None:
    row, organization = fields.record(data, "posting"), fields.record(data, "organization")
    title, description = fields.text(row.get("title")), fields.markup(row.get("descriptionHtml"))
    if title is None or description is None:
        return None
    names = [row.get("locationName"), *fields.as_list(row.get("secondaryLocationNames"))]
    return Posting(
        external_id=job_id,
        title=title,
        url=url,
        apply_url=f"{url}/application",
        company=fields.text(organization.get("name")),
        company_website=fields.link(organization.get("publicWebsite")),
        location=fields.text(row.get("locationName")),
        places=fields.places(map(fields.place, names)),
        remote=job_terms.workplace(row.get("workplaceType")),
        employment_type=job_terms.employment_type(row.get("employmentType")),
        department=fields.text(row.get("departmentName")),
        salary_text=fields.text(row.get("compensationTierSummary")),
        description_html=description,
    )


SOURCE = Source(
    name="ashby",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=True,
    embeds=embeds.embeds_by_name(locate, "ashbyhq.com", _IN_SCRIPT),
)
