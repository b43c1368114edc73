"""`/v1/stats`: jobs opened and closed by week, and the time that they took to close."""

from typing import Annotated

from fastapi import APIRouter, Depends
from typing_extensions import TypedDict

from stillopen.service import stats
from stillopen.web.dependencies import LARGE_ANSWER, State, require_key
from stillopen.web.errors import COMMON_ERRORS, documented
from stillopen.web.query import QuerySpec, QueryValues

_QUERY = QuerySpec(*stats.PARAMETERS)

router = APIRouter(
    prefix="/v1", dependencies=[Depends(require_key)], responses=documented(*COMMON_ERRORS)
)


class StatsAnswer(TypedDict):
    data: stats.Stats


@router.get(
    "/stats",
    summary="Jobs opened and closed by week, and time to close",
    openapi_extra=_QUERY.openapi,
    dependencies=[LARGE_ANSWER],
)
def get_stats(state: State, params: Annotated[QueryValues, Depends(_QUERY)]) -> StatsAnswer:
    with state.db.reading() as conn:
        return StatsAnswer(data=stats.stats_of(conn, params, state.clock()))
