"""`/v1/me` and `/v1/meta`: a key's limits and usage, and the values of each filter."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from typing_extensions import TypedDict

from stillopen.model.api_limits import Limits, LimitWindow, Scope, resets_at
from stillopen.model.times import format_time
from stillopen.service import coverage
from stillopen.service.access import Access
from stillopen.service.filters import FILTERS, query_of
from stillopen.service.jobs import count_jobs
from stillopen.web.api.jobs import MAX_PAGE_SIZE
from stillopen.web.dependencies import Db, Reader, State, require_key
from stillopen.web.errors import COMMON_ERRORS, documented
from stillopen.web.query import NO_PARAMETERS, QuerySpec, QueryValues

_UNLIMITED = -1
_ESTIMATE = QuerySpec(*FILTERS)

router = APIRouter(
    prefix="/v1", dependencies=[Depends(require_key)], responses=documented(*COMMON_ERRORS)
)


class KeyLimits(TypedDict):
    max_page_size: int
    per_minute: int | None
    per_day: int | None
    records_per_month: int | None


class Me(TypedDict):
    name: str
    plan: Literal["explore", "growth"]
    status: Literal["active"]
    scope: Scope
    limits: KeyLimits
    usage_today: int
    records_this_month: int
    created: str
    renews_or_expires: str | None


class Estimate(TypedDict):
    estimated_rows: int
    remaining_this_month: int
    remaining_unlimited: bool


class Facets(TypedDict):
    data: dict[str, list[coverage.Count]]


async def _access(client: Reader) -> Access:
    assert client.access
    return client.access


KeyAccess = Annotated[Access, Depends(_access)]


@router.get("/me", summary="This key's limits and use", dependencies=[Depends(NO_PARAMETERS)])
def get_me(state: State, access: KeyAccess) -> Me:
    key, used = access.key, state.authenticator.used_by(access.who)
    renews = format_time(resets_at(LimitWindow.MONTH, state.clock()))
    return Me(
        name=key.name,
        # No plan is sold. Clients expect these names, and follow changes only on `growth`.
        plan="growth" if key.limits.per_month is None else "explore",
        status="active",
        scope=key.scope,
        limits=limits_of(key.limits),
        usage_today=used[LimitWindow.DAY],
        records_this_month=used[LimitWindow.MONTH],
        created=format_time(key.created_at),
        renews_or_expires=None if key.limits.per_month is None else renews,
    )


@router.get(
    "/me/export-estimate",
    summary="How many jobs these filters match",
    openapi_extra=_ESTIMATE.openapi,
)
def estimate_export(
    db: Db, access: KeyAccess, params: Annotated[QueryValues, Depends(_ESTIMATE)]
) -> Estimate:
    rows = count_jobs(db, query_of(params))
    return Estimate(
        estimated_rows=rows,
        remaining_this_month=_UNLIMITED if access.remaining is None else access.remaining,
        remaining_unlimited=access.remaining is None,
    )


@router.get(
    "/meta/facets",
    summary="Live jobs by each filter's values",
    dependencies=[Depends(NO_PARAMETERS)],
)
def get_facets(db: Db) -> Facets:
    with db.reading() as conn:
        return Facets(data=coverage.facets(conn))


def limits_of(limits: Limits) -> KeyLimits:
    return KeyLimits(
        max_page_size=MAX_PAGE_SIZE,
        per_minute=limits.per_minute,
        per_day=limits.per_day,
        records_per_month=limits.per_month,
    )
