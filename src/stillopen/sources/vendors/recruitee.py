"""Recruitee: an XML feed, or else the JSON API, which needs a token from 10 February 2027."""

from functools import partial

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef, Place, Posting, Remote
from stillopen.model.observations import Observation
from stillopen.parsing import job_terms
from stillopen.parsing.documents import json_rows, parse_json, xml_rows
from stillopen.sources.kit import embeds, fields, responses, urls
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Jobs, collect, read_listing
from stillopen.sources.kit.probes import vouch_from_page
from stillopen.sources.source import Source

DOMAIN = "recruitee.com"
_PATHS = {"xml": "/api/feeds/offers.xml", "json": "/api/offers/"}
_WORKPLACES = {"remote": Remote.REMOTE, "hybrid": Remote.HYBRID, "on_site": Remote.ON_SITE}
_IN_SCRIPT = rf"//({embeds.LABEL}\.recruitee\.com)/api/"
_JOB_PATH = r"(?:/l/[\w-]{2,5})?/o/\w"


def locate(url: URL) -> Located | None:
    company = urls.tenant(url, DOMAIN, "Recruitee", {"secure"})
    return _located(url, urls.tenant_board("recruitee", company, DOMAIN)) if company else None


def locate_custom(url: URL) -> Located:
    return _located(url, urls.custom_board("recruitee", url))


async def read(fetch: Fetch, board: Board) -> Reading:
    preferred, fallback = ("json", "xml") if board.memo.get("route") == "json" else ("xml", "json")
    first = await _read_route(fetch, board, preferred)
    if not isinstance(first, Observation) or not responses.is_route_failure(first):
        return first
    # A site that is no longer hosted can go on listing offers that nobody can open.
    if first.rule == responses.REDIRECTED_AWAY:
        return first
    second = await _read_route(fetch, board, fallback)
    return responses.combine_failures(first, second) if isinstance(second, Observation) else second


async def probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    result = await vouch_from_page(fetch, _job_page(board, job.handle), job, follow=_is_hosted)
    # The page's address gives the offer's slug but not its id, and a posting needs that.
    return Probe(result.observation)


def _located(url: URL, board: Board) -> Located:
    path = urls.PathSegments(url)
    start = 2 if path.has("l") else 0
    slug = ""
    if path.has("o", at=start):
        slug = path[start + 1]
    elif path.has("api", "offers"):
        slug = path[2]
    return Located(board, slug.lower() if urls.is_slug(slug) else None)


def _is_hosted(target: str) -> bool:
    return responses.not_to_marketing_site(DOMAIN)(target) and "/careers_not_hosted" not in target


def _job_page(board: Board, slug: str) -> str:
    return f"https://{board.host}/o/{urls.encode(slug)}"


async def _read_route(fetch: Fetch, board: Board, route: str) -> Reading:
    def parse(body: bytes) -> Jobs:
        if route == "xml":
            return collect(xml_rows(body, "offers", "offer"), partial(_posting, board))
        return collect(json_rows(parse_json(body), "offers"), partial(_posting, board))

    url = f"https://{board.host}{_PATHS[route]}"
    return await read_listing(
        fetch, url, parse, board.validator, follow=_is_hosted, memo={"route": route}
    )


def _posting(board: Board, job_id: str, row: Row) -> Posting | None:
    title = fields.text(row.get("title"))
    if title is None:
        return None
    slug = fields.identifier(row.get("slug"))
    # The published links often name a custom domain that has lapsed; the board's host answers.
    page = _job_page(board, slug) if slug else None
    published_apply_url = fields.link(row.get("careers_apply_url") or row.get("apply_url"))
    pay = fields.record(row, "salary")
    places = _places(row)
    return Posting(
        external_id=job_id,
        title=title,
        url=page or fields.link(row.get("careers_url")) or board.url,
        handle=slug,
        apply_url=f"{page}/c/new" if page else published_apply_url,
        company=fields.text(row.get("company_name")),
        location=fields.text(row.get("location")) or (places[0].text if places else None),
        places=places,
        remote=next((way for name, way in _WORKPLACES.items() if fields.flag(row.get(name))), None),
        employment_type=job_terms.employment_type(row.get("employment_type_code")),
        department=fields.text(row.get("department")),
        salary=job_terms.salary(
            pay.get("min"), pay.get("max"), pay.get("currency"), pay.get("period")
        ),
        description_html=fields.sections(
            (None, row.get(name)) for name in ("description", "requirements")
        ),
        posted_at=fields.moment(row.get("published_at")) or fields.moment(row.get("created_at")),
        updated_at=fields.moment(row.get("updated_at")),
        expires_at=fields.deadline(row.get("close_at")),
    )


def _places(row: Row) -> tuple[Place, ...]:
    # In XML the list is wrapped: <locations><location>.
    listed = fields.record(row, "locations").get("location") or row.get("locations")
    found = fields.places(map(_place, fields.records(listed) or [row]))
    main_city = fields.text(row.get("city"))
    return tuple(sorted(found, key=lambda each: main_city is not None and each.city != main_city))


def _place(row: Row) -> Place:
    region = fields.text(row.get("state")) or row.get("state_name")
    return fields.address(row.get("city"), region, row.get("country"), row.get("country_code"))


SOURCE = Source(
    name="recruitee",
    locate=locate,
    read=read,
    probe=probe,
    trusted_probe=False,
    locate_custom=locate_custom,
    embeds=embeds.combine(
        embeds.embeds_by_name(locate, DOMAIN, _IN_SCRIPT),
        # The widget loads from this CDN too, so the CDN alone does not show a hosted page.
        embeds.embeds_on_own_host(locate_custom, "recruiteecdn.com", _JOB_PATH),
    ),
)
