"""Amazon's own job site: one search, capped at 10,000 results, and so read in slices."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch, Request, Response
from stillopen.model.jobs import JobRef, Place, Posting
from stillopen.model.observations import Observation
from stillopen.model.urls import is_under
from stillopen.parsing import job_terms
from stillopen.parsing.documents import MalformedError, json_rows, parse_json
from stillopen.sources.kit import fields, urls
from stillopen.sources.kit.facets import FacetReader, Facets, Filters
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import ListingPage, Offsets, Paginator, collect
from stillopen.sources.kit.paged_json import json_request, parse_document
from stillopen.sources.kit.probes import judge_row, never_gone, vouch_from_page
from stillopen.sources.source import Source

HOST = "www.amazon.jobs"
BOARD = Board(source="amazon", key="amazon", host=HOST, url=f"https://{HOST}", name="Amazon")
_CAP = 10_000
_FACETS = ("business_category", "normalized_country_code")
# The search never returns these jobs, even where it counts them.
_CONFIDENTIAL = "a-confidential-job"
_JOB_PATH = re.compile(r"/jobs/([A-Z]{0,3}[0-9]{1,20})(?![0-9])")
_SECTIONS = {
    "description": None,
    "basic_qualifications": "Basic qualifications",
    "preferred_qualifications": "Preferred qualifications",
}


def locate(url: URL) -> Located | None:
    if not is_under(url.raw_host or "", "amazon.jobs"):
        return None
    job = _JOB_PATH.search(url.path)
    return Located(BOARD, job[1] if job else None)


async def read(fetch: Fetch, board: Board) -> Reading:
    paginator = Paginator(fetch)

    async def search(filters: Filters, is_wanted_whole: bool) -> Facets | None:
        capped: Facets | None = None

        def parse(response: Response) -> ListingPage:
            nonlocal capped
            document = parse_json(response.body)
            rows, found = _rows(document), fields.record(document)
            page = offsets.page(collect(rows, _posting, _id), len(rows), found.get("hits"))
            if capped is None and (page.total or 0) >= _CAP:
                capped = _facets(found)
            if capped is not None and not is_wanted_whole:
                return ListingPage(page.jobs, None)
            return page

        offsets = Offsets(lambda offset: _search(filters, offset))
        await paginator.run(offsets.first, parse)
        return capped

    await FacetReader(paginator, search, _CAP, _FACETS[:1]).read()
    return paginator.reading()


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    query = urlencode({"base_query": job.handle, "offset": 0, "result_limit": 10})
    response = await fetch(json_request(f"https://{HOST}/en/search.json?{query}"))
    rows = await parse_document(response, lambda body: _rows(parse_json(body)))
    if isinstance(rows, Observation):
        return never_gone(Probe(rows))
    # The search also finds other jobs whose text holds this number.
    for row in fields.records(rows):
        if _id(row) == job.handle:
            return judge_row(response, row, job, _posting, _id)
    # Amazon keeps some live jobs out of its search, and only their pages show them.
    return await vouch_from_page(fetch, _job_url(job.handle), job)


def _search(filters: Filters, offset: int) -> Request:
    query = [("offset", str(offset)), ("result_limit", "100"), ("sort", "recent")]
    query += [(f"{name}[]", value) for name, value in filters.items()]
    query += [("facets[]", name) for name in _FACETS if offset == 0]
    return json_request(f"https://{HOST}/en/search.json?{urlencode(query)}")


def _rows(document: object) -> list[object]:
    # An error comes with a 200 and no hits, like an empty list.
    if error := fields.text(fields.record(document).get("error")):
        raise MalformedError(f'reports "{error[:100]}"')
    return json_rows(document, "jobs")


def _facets(document: Row) -> Facets:
    return {
        name: {
            value: count
            for entry in fields.records(fields.record(document, "facets").get(f"{name}_facet"))
            for value, count in entry.items()
            if type(count) is int and value.isprintable() and value != _CONFIDENTIAL
        }
        for name in _FACETS
    }


def _id(row: Row) -> str | None:
    return fields.identifier(row.get("id_icims"))


def _job_url(job_id: str) -> str:
    return f"https://{HOST}/en/jobs/{urls.encode(job_id)}"


def _place(location: object) -> Place:
    """Each of a job's locations is a string of JSON."""
    with suppress(MalformedError):
        where = fields.record(parse_json((fields.text(location) or "").encode()))
        names = ("normalizedCityName", "normalizedStateName", "normalizedCountryName")
        city, region, country = map(where.get, names)
        return fields.address(city or where.get("city"), region, country, where.get("countryIso2a"))
    return Place()


def _posting(job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("title"))
    if title is None:
        return None
    places = fields.places(map(_place, fields.as_list(row.get("locations"))))
    return Posting(
        external_id=job_id,
        title=title,
        url=_job_url(job_id),
        # `company_name` is one of hundreds of legal entities.
        company=BOARD.name,
        location=places[0].text if places else fields.text(row.get("normalized_location")),
        places=places,
        employment_type=job_terms.employment_type(row.get("job_schedule_type")),
        department=fields.text(row.get("job_category")),
        description_html=fields.sections((name, row.get(key)) for key, name in _SECTIONS.items()),
        posted_at=fields.moment(row.get("posted_date")),
    )


SOURCE = Source(name="amazon", locate=locate, read=read, probe=probe, trusted_probe=False)
