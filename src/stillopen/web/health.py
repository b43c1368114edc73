"""Health routes. They take no key, and say no more than whether things work."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse

from stillopen.model.errors import BadInputError
from stillopen.model.times import format_optional_time, parse_duration
from stillopen.service.parameters import BadParameterError
from stillopen.store import checkers
from stillopen.store.database import StorageError
from stillopen.web.access import Site
from stillopen.web.rendering import GET_OR_HEAD

PATIENCE = 3.0

router = APIRouter(include_in_schema=False)


class Prober:
    """Asks the database one question at a time, so that probes of a hung one do not pile up."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._asking: asyncio.Task[checkers.Pulse | None] | None = None

    async def pulse(self) -> checkers.Pulse | None:
        """None if the database fails, or does not answer in time."""
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(asyncio.to_thread(self._ask))
        done, _ = await asyncio.wait([self._asking], timeout=PATIENCE)
        return done.pop().result() if done else None

    def _ask(self) -> checkers.Pulse | None:
        try:
            with self.site.db.reading() as conn:
                return checkers.pulse(conn, self.site.clock())
        except StorageError:
            return None


async def _prober(request: Request) -> Prober:
    prober: Prober = request.app.state.prober
    return prober


_Prober = Annotated[Prober, Depends(_prober)]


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
