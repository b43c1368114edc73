"""Keeps a checker working when the clock is set, or when another process had a wrong one."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from stillopen.aio import run_until_one_ends
from stillopen.model.errors import UnavailableError
from stillopen.model.times import CLOCK_TOLERANCE, MINUTE, Clock, format_duration
from stillopen.store import clock_repair
from stillopen.store.database import Database

log = logging.getLogger(__name__)

_TICK = 1.0
_LOOK_EVERY = MINUTE


class _ClockChangedError(Exception):
    """The times that the work holds in memory can no longer be trusted."""


async def restart_after_clock_change(
    db: Database, clock: Clock, work: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    """Runs `work` to its end, on repaired times. It must keep no time from one call to the next."""
    while True:
        repairs = await _repair(db, clock)
        with suppress(_ClockChangedError):
            watchers = (_watch_clock(clock), _watch_database(db, clock, repairs))
            return await run_until_one_ends(work(), *watchers)


async def _repair(db: Database, clock: Clock) -> int:
    """Returns how many repairs the database has had."""

    def repair() -> clock_repair.ClockFault | None:
        with db.exclusive(for_long=True) as conn:
            # Another process may have heard of a change to the server's clock before this one.
            db.set_clock(conn)
            return clock_repair.repair(conn, clock())

    is_ahead, repairs = await _look(db, clock)
    if is_ahead and (fault := await asyncio.to_thread(repair)):
        repairs += 1
        log.warning(
            "stored times lay up to %s in the future, and were repaired; is the clock right?",
            format_duration(fault.ahead),
            extra={"event": "clock_repaired", "ahead": round(fault.ahead)},
        )
    return repairs


async def _watch_clock(clock: Clock) -> None:
    steady = asyncio.get_running_loop().time
    while True:
        offset = clock() - steady()
        await asyncio.sleep(_TICK)
        if abs(step := clock() - steady() - offset) > CLOCK_TOLERANCE:
            log.log(
                logging.INFO if step > 0 else logging.WARNING,
                "the clock jumped %s by %s; checking starts afresh",
                "forward" if step > 0 else "back",
                format_duration(abs(step)),
                extra={"event": "clock_jumped", "seconds": round(step)},
            )
            raise _ClockChangedError


async def _watch_database(db: Database, clock: Clock, repairs: int) -> None:
    while True:
        await asyncio.sleep(_LOOK_EVERY)
        # The work meets the same outage, and decides whether to wait or to stop.
        with suppress(UnavailableError):
            # If another process made the repair, this one may still remember the wrong times.
            if await _look(db, clock) != (False, repairs):
                raise _ClockChangedError


async def _look(db: Database, clock: Clock) -> tuple[bool, int]:
    """Whether a stored time lies in the future, and the number of repairs so far."""

    def look() -> tuple[bool, int]:
        with db.reading() as conn:
            return clock_repair.time_ahead(conn, clock()) > 0, clock_repair.count_repairs(conn)

    return await asyncio.to_thread(look)
