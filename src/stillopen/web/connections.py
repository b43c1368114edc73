"""Closes the connections of clients that keep the server waiting.

uvicorn only times the gap between two requests. It waits for ever for a first request, for the rest
of one that has begun, and for a client to read its response.
"""

import asyncio
import logging
from enum import Enum, auto

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 1000
MAX_SLOW_READERS = 128
"""Each one keeps a piece of its response in memory."""


class Wait(Enum):
    """What the server awaits: a request's headers, its body, or the reading of a response."""

    HEADERS = auto()
    BODY = auto()
    READ = auto()


TIMEOUTS = {Wait.HEADERS: 20.0, Wait.BODY: 60.0, Wait.READ: 60.0}
"""In seconds. Bytes that trickle in do not extend them."""


class TimedConnection(H11Protocol):
    _wait: Wait | None = None
    _since = 0.0
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()
        if len(self.connections) > MAX_CONNECTIONS:
            _drop_slowest(self._waiting_to(*Wait))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._current_wait() is not self._wait:
            self._restart_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._restart_timer()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._restart_timer()
        if len(readers := self._waiting_to(Wait.READ)) > MAX_SLOW_READERS:
            _drop_slowest(readers)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._restart_timer()

    def _current_wait(self) -> Wait | None:
        """None while it is the server that has work to do."""
        # A transport that is closing stays open until the client has read what is left.
        if self.flow.write_paused or self.transport.is_closing():
            return Wait.READ
        if self.conn.their_state is h11.IDLE:
            return Wait.HEADERS
        return Wait.BODY if self.conn.their_state is h11.SEND_BODY else None

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self in self.connections:
            self._wait, self._since = self._current_wait(), self.loop.time()
            self._timer = self.loop.call_later(TIMEOUTS[self._wait or Wait.READ], self._time_out)

    def _time_out(self) -> None:
        # uvicorn does not say when it starts to close a transport, so the state is read again.
        if self._wait and self._wait is self._current_wait():
            self._drop()
        else:
            self._restart_timer()

    def _drop(self) -> None:
        if self._wait is Wait.READ:
            log.warning("a response to %s was cut off: it was read too slowly", self.client)
        self._wait = None
        self.transport.abort()

    def _waiting_to(self, *waits: Wait) -> list["TimedConnection"]:
        ours = (each for each in self.connections if isinstance(each, TimedConnection))
        return [each for each in ours if each._wait in waits]


def _drop_slowest(waiting: list[TimedConnection]) -> None:
    """Refusing the newcomer instead would let a few idle clients lock everyone else out."""
    min(waiting, key=lambda each: each._since)._drop()
