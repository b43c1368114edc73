"""Health routes. They take no key, and say no more than whether things work."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from stillopen.model.errors import BadInputError, StorageError
from stillopen.model.times import format_optional_time, parse_duration
from stillopen.service.access import ScopeError, key_of
from stillopen.service.metrics import exposition
from stillopen.service.parameters import BadParameterError
from stillopen.store import chores
from stillopen.web.dependencies import AppState, Bearer, State
from stillopen.web.rendering import GET_OR_HEAD

PATIENCE = 3.0

router = APIRouter(include_in_schema=False)


class HealthCheck:
    """Asks the database one question at a time, so that probes of a hung one do not pile up."""

    def __init__(self, site: AppState) -> None:
        self.site = site
        self._asking: asyncio.Task[chores.CheckerStatus | None] | None = None

    async def pulse(self) -> chores.CheckerStatus | None:
        """None if the database fails, or does not answer in time."""
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(asyncio.to_thread(self._ask))
        done, _ = await asyncio.wait([self._asking], timeout=PATIENCE)
        return done.pop().result() if done else None

    def _ask(self) -> chores.CheckerStatus | None:
        try:
            with self.site.db.reading() as conn:
                return chores.checker_status(conn, self.site.clock())
        except StorageError:
            return None


async def _prober(request: Request) -> HealthCheck:
    prober: HealthCheck = request.app.state.prober
    return prober


_Prober = Annotated[HealthCheck, Depends(_prober)]


@router.api_route("/healthz", methods=GET_OR_HEAD)
async def alive() -> JSONResponse:
    """Not about the database: restarting this process would not mend that."""
    return _answer("ok")


@router.api_route("/readyz", methods=GET_OR_HEAD)
async def ready(prober: _Prober) -> JSONResponse:
    return _answer("ok" if await prober.pulse() else "no_database")


@router.api_route("/healthz/checker", methods=GET_OR_HEAD)
async def checking(prober: _Prober, within: str = "0") -> JSONResponse:
    """With `within`, a checker that ran lately will do: `sweep` is not running most of the time."""
    try:
        allowed = parse_duration(within)
    except BadInputError as error:
        raise BadParameterError("within", str(error)) from None
    if (pulse := await prober.pulse()) is None:
        return _answer("no_database")
    seen = pulse.last_seen_at
    lately = allowed and seen is not None and prober.site.clock() - seen <= allowed
    status = "ok" if pulse.running or lately else "no_checker"
    return _answer(status, running=pulse.running, last_seen_at=format_optional_time(seen))


def _answer(status: str, **more: object) -> JSONResponse:
    code = 200 if status == "ok" else 503
    return JSONResponse({"status": status, **more}, code, {"Cache-Control": "no-store"})


# `/metrics`, for Prometheus.

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

metrics_router = APIRouter(include_in_schema=False)


@metrics_router.api_route("/metrics", methods=GET_OR_HEAD)
def metrics(site: State, given: Bearer) -> Response:
    """A read key will do, so that Prometheus need not hold one that can change things.

    A scrape is not counted against the key: it must work when nothing can be written.
    """
    key = key_of(site.db, given.credentials if given else None)
    if not key.may_read_metrics:
        raise ScopeError("this needs a key from the operator: `stillopen keys create NAME`")
    survey = site.monitor.survey()
    with site.db.reading() as conn:
        body = exposition(conn, survey, site.settings, site.clock())
    return Response(body, headers={"Cache-Control": "no-store"}, media_type=_TEXT_FORMAT)
