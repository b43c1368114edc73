"""Routes for monitoring: the health checks, which take no key, and Prometheus's `/metrics`."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from stillopen.model.errors import BadInputError
from stillopen.model.times import format_optional_time, parse_duration
from stillopen.service.access import ScopeError, key_of
from stillopen.service.metrics import exposition
from stillopen.service.parameters import BadParameterError
from stillopen.web.dependencies import Bearer, State
from stillopen.web.rendering import GET_OR_HEAD

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"

router = APIRouter(include_in_schema=False)


@router.api_route("/healthz", methods=GET_OR_HEAD)
async def alive() -> JSONResponse:
    """Liveness. It ignores the database, since restarting this process would not fix that."""
    return _status_response("ok")


@router.api_route("/readyz", methods=GET_OR_HEAD)
async def ready(state: State) -> JSONResponse:
    return _status_response("ok" if await state.health.get() else "no_database")


@router.api_route("/healthz/checker", methods=GET_OR_HEAD)
async def checker_running(state: State, within: str = "0") -> JSONResponse:
    """With `within`, a checker that ran recently also passes, for scheduled runs of `sweep`."""
    try:
        max_age = parse_duration(within)
    except BadInputError as error:
        raise BadParameterError("within", str(error)) from None
    if (health := await state.health.get()) is None:
        return _status_response("no_database")
    checkers, fault = health.checkers, health.clock_fault
    seen = checkers.last_seen_at
    ran_recently = max_age and seen is not None and state.clock() - seen <= max_age
    status = "ok" if checkers.running or ran_recently else "no_checker"
    facts: dict[str, object] = {
        "running": checkers.running,
        "last_seen_at": format_optional_time(seen),
    }
    if fault:
        repaired_at = format_optional_time(fault.repaired_at)
        facts["clock"] = {"seconds_ahead": round(fault.ahead), "repaired_at": repaired_at}
        status = status if repaired_at else "clock_set_back"
    return _status_response(status, **facts)


@router.api_route("/metrics", methods=GET_OR_HEAD)
def metrics(state: State, bearer: Bearer) -> Response:
    """A read key will do, so that Prometheus need not hold one that can change things.

    A scrape is not counted against the key: it must work when nothing can be written.
    """
    key = key_of(state.db, bearer.credentials if bearer else None)
    if not key.may_read_metrics:
        raise ScopeError("this needs a key from the operator: `stillopen keys create NAME`")
    survey, census = state.monitor.survey(), state.monitor.census()
    with state.db.reading() as conn:
        body = exposition(conn, survey, census, state.settings, state.clock())
    return Response(body, headers={"Cache-Control": "no-store"}, media_type=_PROMETHEUS_TEXT)


def _status_response(status: str, **extra: object) -> JSONResponse:
    code = 200 if status == "ok" else 503
    return JSONResponse({"status": status, **extra}, code, {"Cache-Control": "no-store"})
