"""Deadlines for PostgreSQL connections, kept on the client's side.

A relay can acknowledge every byte and forward none, which neither TCP nor the server notices. No
fixed timeout suits both a request slot and a migration. So when a connection has heard nothing for
a while, the server is asked on a new connection whether it is still working on that statement.

If the new connection is silent too, the server counts as silent. Everything then fails at once,
until a background thread gets an answer. So the event loop waits only once in an outage.
"""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from enum import Enum, auto
from threading import Lock, Thread
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

T = TypeVar("T")

PATIENCE = 3.0
"""The seconds of silence after which the server is asked about a statement."""
_PATIENCE_ON_LOOP = 1.0
# This is the shortest that libpq allows.
_CONNECT_TIMEOUT_ON_LOOP = 2
# The answer may have been on its way while the server was asked.
_GRACE = 0.5
_TICK = 0.1
# The background thread gives up when nobody has wanted a connection for this many seconds.
_KNOCK_FOR = 60.0
_IS_WORKING = """
    SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event_type IS DISTINCT FROM 'Client'
"""
_IS_FULL = re.compile("too many (clients|connections)|connection slots")


class _Verdict(Enum):
    WORKING = auto()
    CONNECTION_LOST = auto()
    SERVER_SILENT = auto()


class _NoAnswerError(ConnectionTimeout):
    def __init__(self) -> None:
        super().__init__("the connection is silent")


class WatchedConnection(psycopg.Connection[Any]):
    """psycopg waits for the server only in `wait`, so that covers every statement and commit."""

    watchdog: "Watchdog"
    ask: Callable[[], _Verdict] | None = None
    """Asks the server about this connection. Without it, the first deadline is final."""

    def wait(self, gen: PQGen[T], *_: Any, **options: Any) -> T:
        try:
            return super().wait(self._watched(gen), **{**options, "interval": _TICK})
        except _NoAnswerError:
            self.pgconn.finish()
            raise

    def _watched(self, gen: PQGen[T]) -> PQGen[T]:
        on_loop = _is_on_loop()
        if on_loop and self.ask and self.watchdog.is_silent:
            raise _NoAnswerError
        patience = _PATIENCE_ON_LOOP if on_loop else PATIENCE
        # Ticks are counted, so that the time for which this process was frozen is not.
        silence, verdict = 0.0, _Verdict.WORKING
        try:
            state = next(gen)
            while True:
                ready = yield state
                state = gen.send(ready)
                silence, verdict = (0.0, _Verdict.WORKING) if ready else (silence + _TICK, verdict)
                if verdict is not _Verdict.WORKING and silence > _GRACE:
                    if verdict is _Verdict.SERVER_SILENT:
                        self.watchdog.note_silence()
                    raise _NoAnswerError
                if verdict is _Verdict.WORKING and silence > patience:
                    silence, verdict = 0.0, self.ask() if self.ask else _Verdict.CONNECTION_LOST
        except StopIteration as done:
            result: T = done.value
            return result


class Watchdog:
    """Opens the connections to one server, and knows whether that server is silent."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._parameters = parameters
        self._knocking = Lock()
        self._wanted_at = 0.0

    @property
    def is_silent(self) -> bool:
        return self._knocking.locked()

    def connect(self) -> WatchedConnection:
        self._wanted_at = time.monotonic()
        if self.is_silent:
            raise _NoAnswerError
        try:
            # Behind a pooler, only a query tells the server's own process id.
            conn, [(pid,)] = self._connect_and_query("SELECT pg_backend_pid()")
        except ConnectionTimeout:
            self.note_silence()
            raise
        conn.ask = lambda: self._ask_about(pid)
        return conn

    def note_silence(self) -> None:
        self._wanted_at = time.monotonic()
        if self._knocking.acquire(blocking=False):
            Thread(target=self._knock, name="stillopen-watchdog", daemon=True).start()

    def _ask_about(self, pid: int) -> _Verdict:
        return _Verdict.SERVER_SILENT if self.is_silent else self._verdict_on(pid)

    def _verdict_on(self, pid: int) -> _Verdict:
        try:
            conn, rows = self._connect_and_query(_IS_WORKING, pid)
        except ConnectionTimeout:
            return _Verdict.SERVER_SILENT
        except psycopg.Error as error:
            # A server with no connection to spare cannot tell, but it is there.
            return _Verdict.WORKING if _IS_FULL.search(str(error)) else _Verdict.CONNECTION_LOST
        with closing(conn):
            return _Verdict.WORKING if rows else _Verdict.CONNECTION_LOST

    def _knock(self) -> None:
        """Any answer ends the silence, even a refusal, since nobody has to wait for that."""
        try:
            while time.monotonic() - self._wanted_at < _KNOCK_FOR:
                if self._verdict_on(0) is not _Verdict.SERVER_SILENT:
                    return
        finally:
            self._knocking.release()

    def _connect_and_query(self, query: str, *args: object) -> tuple[WatchedConnection, list[Any]]:
        hurry = {"connect_timeout": _CONNECT_TIMEOUT_ON_LOOP} if _is_on_loop() else {}
        conn = WatchedConnection.connect(**{**self._parameters, **hurry}, autocommit=True)
        conn.watchdog = self
        try:
            return conn, conn.execute(query, args or None).fetchall()
        except BaseException:
            conn.close()
            raise


def _is_on_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
