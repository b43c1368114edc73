"""`/public`: coverage for anyone, and one page of jobs if the operator allows it."""

from typing import Annotated

from fastapi import APIRouter, Depends
from typing_extensions import TypedDict

from stillopen.service import coverage
from stillopen.service.filters import JOB_FILTERS
from stillopen.service.jobs import JobPage
from stillopen.web.api.jobs import LIMIT, ONE_JOB, TOTAL, JobDetail, serve_job, serve_page
from stillopen.web.dependencies import (
    LARGE_WITH_DESCRIPTIONS,
    ApiClient,
    Db,
    State,
    allow_visitor,
    key_unless_public,
)
from stillopen.web.errors import COMMON_ERRORS, documented
from stillopen.web.query import NO_PARAMETERS, QuerySpec, QueryValues

_PAGE_SIZE = 50
_LIST = QuerySpec(*JOB_FILTERS, LIMIT, TOTAL)
_KEYLESS = [Depends(allow_visitor), Depends(NO_PARAMETERS)]

router = APIRouter(prefix="/public", responses=documented(*COMMON_ERRORS))

Anyone = Annotated[ApiClient, Depends(key_unless_public)]


class Countries(TypedDict):
    data: list[coverage.CountryCount]


@router.get(
    "/jobs",
    summary="One page of jobs; keyless if the operator allows it",
    dependencies=[Depends(key_unless_public), LARGE_WITH_DESCRIPTIONS],
    responses=documented(402),
    openapi_extra=_LIST.openapi,
)
def list_public_jobs(
    state: State, client: Anyone, params: Annotated[QueryValues, Depends(_LIST)]
) -> JobPage:
    page = serve_page(state, client, params, _PAGE_SIZE)
    page["next_cursor"], page["has_more"] = None, False
    return page


@router.get(
    "/jobs/{id_or_slug}",
    summary="One job; keyless if the operator allows it",
    responses=documented(402, 404, 410),
    openapi_extra=ONE_JOB.openapi,
)
def get_public_job(
    state: State, client: Anyone, id_or_slug: str, params: Annotated[QueryValues, Depends(ONE_JOB)]
) -> JobDetail:
    return serve_job(state, client, id_or_slug, params)


@router.get("/coverage", summary="Totals and freshness", dependencies=_KEYLESS)
def get_coverage(state: State) -> coverage.Coverage:
    with state.db.reading() as conn:
        return coverage.coverage(conn, state.settings.target, state.clock())


@router.get("/coverage/countries", summary="Live jobs by country", dependencies=_KEYLESS)
def list_countries(db: Db) -> Countries:
    with db.reading() as conn:
        return Countries(data=coverage.countries(conn))
