"""Riding out a database that is away for a while, as it is when it restarts."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable

from stillopen.model.errors import UnavailableError
from stillopen.model.times import MINUTE, format_duration
from stillopen.store.database import Database

log = logging.getLogger(__name__)

# Not for ever, since a mistyped host looks just like a server that is restarting.
_LONGEST_WAIT_TO_START = 2 * MINUTE
_RETRY_EVERY = 0.5
_REMIND_EVERY = MINUTE
# Long enough for whoever heard a refusal during the outage to store its pause first.
_QUIET_AFTERWARDS = 2.0


class _Outage:
    def __init__(self) -> None:
        self._began_at, self._told_at = time.monotonic(), -math.inf

    @property
    def lasted(self) -> float:
        return time.monotonic() - self._began_at

    def goes_on(self, error: UnavailableError) -> None:
        if time.monotonic() - self._told_at >= _REMIND_EVERY:
            self._told_at = time.monotonic()
            log.warning("%s; waiting for it", error, extra={"event": "database_away"})


def open_with_retries(open_database: Callable[[], Database]) -> Database:
    outage, quiet = _Outage(), 0.0
    while True:
        try:
            db = open_database()
        except UnavailableError as error:
            if outage.lasted > _LONGEST_WAIT_TO_START:
                raise
            outage.goes_on(error)
            quiet = _QUIET_AFTERWARDS
            time.sleep(_RETRY_EVERY)
        else:
            time.sleep(quiet)
            return db


async def restart_after_outage(
    db: Database, work: Callable[[], Awaitable[None]], catch_up: Callable[[], Awaitable[None]]
) -> None:
    """Starts the work afresh after each outage, once `catch_up` has stored what could not be."""
    while True:
        try:
            return await work()
        except UnavailableError as error:
            outage = _Outage()
            outage.goes_on(error)
        await _wait_for(db, outage)
        await catch_up()
        await asyncio.sleep(_QUIET_AFTERWARDS)
        lasted = format_duration(outage.lasted)
        log.info("checking resumes after %s", lasted, extra={"event": "database_back"})


async def _wait_for(db: Database, outage: _Outage) -> None:
    def knock() -> None:
        with db.reading():
            pass

    while True:
        try:
            return await asyncio.to_thread(knock)
        except UnavailableError as error:
            outage.goes_on(error)
        await asyncio.sleep(_RETRY_EVERY)
