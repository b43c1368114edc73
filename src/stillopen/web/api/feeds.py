"""`/v1/changes`, `/v1/jobs/expired` and `/v1/jobs/withdrawn`.

Clients take a page shorter than their `limit` as the end, so none is cut to the lists' page size.
"""

from typing import Annotated

from fastapi import APIRouter, Depends

from stillopen.service import changes
from stillopen.service.filters import COUNTRIES
from stillopen.service.parameters import BOOLEAN, TEXT, Parameter, whole_number
from stillopen.web.dependencies import Db, Reader, State, require_key
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.query import QuerySpec, QueryValues

_DEFAULT_LIMIT = 500
_MAX_CHANGES = 5000
_MAX_IDS = 10_000

_SINCE = Parameter("since", TEXT, "A time, or an earlier `next_since`.", required=True)
_LIMIT = Parameter("limit", whole_number(1), "Default: 500. Cut to 5,000 jobs or 10,000 ids.")
_COUNTRY = Parameter("country", COUNTRIES, "Follow only the jobs in these countries.")
_DESCRIPTION = Parameter("include_description", BOOLEAN, "Add the advert's text to each job.")
_CHANGES = QuerySpec(_SINCE, _LIMIT, _COUNTRY, _DESCRIPTION)
_EXPIRED = QuerySpec(_SINCE, _LIMIT)
_WITHDRAWN = QuerySpec(_SINCE, _LIMIT, _COUNTRY)

router = APIRouter(
    prefix="/v1", dependencies=[Depends(require_key)], responses=documented(*COMMON_ERRORS, 400)
)


@router.get(
    "/changes",
    summary="Every change to the live list, in order",
    responses=documented(402),
    openapi_extra=_CHANGES.openapi,
)
def list_changes(
    state: State, client: Reader, params: Annotated[QueryValues, Depends(_CHANGES)]
) -> changes.ChangeFeed:
    with state.db.reading() as conn:
        feed = changes.changes_since(
            conn,
            _since(params),
            client.allowed(_limit(params, _MAX_CHANGES)),
            params.get("country", ()),
            with_description=params.get("include_description", False),
            fresh=state.fresh,
        )
    client.charge(feed["count"])
    return feed


@router.get("/jobs/expired", summary="Closures, oldest first", openapi_extra=_EXPIRED.openapi)
def list_expired(db: Db, params: Annotated[QueryValues, Depends(_EXPIRED)]) -> changes.ClosureFeed:
    with db.reading() as conn:
        return changes.closures_since(conn, _since(params), _limit(params, _MAX_IDS))


@router.get(
    "/jobs/withdrawn",
    summary="Jobs that left the live list without closing",
    openapi_extra=_WITHDRAWN.openapi,
)
def list_withdrawn(
    db: Db, params: Annotated[QueryValues, Depends(_WITHDRAWN)]
) -> changes.WithdrawalFeed:
    since, limit = _since(params), _limit(params, _MAX_IDS)
    with db.reading() as conn:
        return changes.withdrawals_since(conn, since, limit, params.get("country", ()))


def _since(params: QueryValues) -> str:
    if "since" not in params:
        raise ApiError(400, "bad_request", "since is required: a time, or an earlier next_since")
    return str(params["since"])


def _limit(params: QueryValues, maximum: int) -> int:
    return min(int(params.get("limit", _DEFAULT_LIMIT)), maximum)
