"""`/v1/changes`, `/v1/jobs/expired` and `/v1/jobs/withdrawn`.

Clients take a page shorter than their `limit` as the end, so none is cut to the lists' page size.
"""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from stillopen.service import changes
from stillopen.service.filters import COUNTRIES
from stillopen.service.parameters import BOOLEAN, TEXT, Parameter, whole_number
from stillopen.web.dependencies import LARGE_ANSWER, AppState, Db, Reader, State, require_key
from stillopen.web.errors import COMMON_ERRORS, ApiError, documented
from stillopen.web.query import QuerySpec, QueryValues

T = TypeVar("T")

_DEFAULT_LIMIT = 500
_MAX_CHANGES = 5000
_MAX_IDS = 10_000
_ROWS = TypeAdapter(list[changes.JobChange])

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
    response_model=changes.ChangeFeed,
    responses=documented(402),
    openapi_extra=_CHANGES.openapi,
)
async def list_changes(
    state: State, client: Reader, params: Annotated[QueryValues, Depends(_CHANGES)]
) -> Response:
    # 5,000 jobs with their descriptions can come to a gigabyte, so they are read as they are sent.
    def find_page() -> changes.ChangePage:
        with state.db.reading() as conn:
            return changes.find_changes(
                conn,
                _since(params),
                client.allowed(_limit(params, _MAX_CHANGES)),
                params.get("country", ()),
                with_description=params.get("include_description", False),
            )

    page = await _in_turn(state, find_page)
    pieces = _pieces_of(state, page)
    # A page of one batch is an ordinary response, with a length.
    whole = b"".join([piece async for piece in pieces]) if len(page.batches) <= 1 else None
    await run_in_threadpool(client.charge, page.count)
    if whole:
        return Response(whole, 200, client.headers, "application/json")
    return StreamingResponse(pieces, 200, client.headers, "application/json")


async def _pieces_of(state: AppState, page: changes.ChangePage) -> AsyncIterator[bytes]:
    """The page as JSON, which is not valid until its last piece.

    Each batch has its own transaction, so a slow reader holds no snapshot and no connection.
    """

    def encode(batch: changes.Batch) -> bytes:
        with state.db.reading() as conn:
            rows = changes.read_batch(conn, page, batch, state.fresh)
        return _ROWS.dump_json(_ROWS.validate_python(rows))[1:-1]

    yield b'{"data":['
    for number, batch in enumerate(page.batches):
        yield (b"," if number else b"") + await _in_turn(state, partial(encode, batch))
    yield b'],"next_since":%b,"count":%d}' % (msgspec.json.encode(page.next_since), page.count)


async def _in_turn(state: AppState, work: Callable[[], T]) -> T:
    async with state.large_answers:
        return await run_in_threadpool(work)


@router.get(
    "/jobs/expired",
    summary="Closures, oldest first",
    dependencies=[LARGE_ANSWER],
    openapi_extra=_EXPIRED.openapi,
)
def list_expired(db: Db, params: Annotated[QueryValues, Depends(_EXPIRED)]) -> changes.ClosureFeed:
    with db.reading() as conn:
        return changes.closures_since(conn, _since(params), _limit(params, _MAX_IDS))


@router.get(
    "/jobs/withdrawn",
    summary="Jobs that left the live list without closing",
    dependencies=[LARGE_ANSWER],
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
