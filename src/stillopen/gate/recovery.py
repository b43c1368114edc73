"""Wraps the network so that trouble on our side neither blames a server nor loses its refusal.

A process that was frozen, busy or out of sockets sees timeouts and broken connections. `OwnTrouble`
tells these from a server's failures, and `retry_overload` tries again. A pause that a server asks
for during a database outage is saved later by `RefusalKeeper`.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from stillopen.gate.limits import find_shortage
from stillopen.gate.network import Network, NetworkError, Outgoing, Resolution, Transport, Turn
from stillopen.model.errors import UnavailableError
from stillopen.model.http import OverloadError, PostponedError, Response
from stillopen.model.times import Clock
from stillopen.parsing.allowance import Download
from stillopen.util import is_out_of_descriptors

log = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.25
# A failure is ours if we were not listening for both this many seconds and this part of the wait.
_MIN_LOST_SECONDS, _MIN_LOST_SHARE = 0.5, 0.2
# These are things that a server said, which no trouble of ours can explain.
_ANSWERS = ("no_such_host", "too_large")
_OVERLOAD_DELAYS = (0.25, 1.0, 2.0, 4.0, 8.0)
_RETRY_EVERY = 0.2


async def retry_overload(attempt: Callable[[], Awaitable[T]], clock: Clock) -> T:
    """Tries again while this machine is overloaded, and in the end raises `PostponedError`."""
    delays = iter(_OVERLOAD_DELAYS)
    while True:
        try:
            return await attempt()
        except OverloadError as error:
            if (delay := next(delays, None)) is None:
                raise postponed(str(error), clock()) from None
        await asyncio.sleep(delay)


def postponed(cause: str, now: float) -> PostponedError:
    message = "this machine is overloaded, so a check is put off: %s"
    log.warning(message, cause, extra={"event": "overloaded"})
    return PostponedError(cause, now)


class OwnTrouble:
    """A resolver and transport that raise `OverloadError` for a failure that this machine caused.

    It needs the wall clock, which alone keeps running while a machine is suspended.
    """

    def __init__(self, network: Network) -> None:
        self._network, self._clock = network, network.clock
        self._lost = 0.0
        """The total time by which ticks came late. They run only while a request does."""
        self._tick_due_at: float | None = None
        self._watched = 0

    async def resolve(self, host: str) -> Resolution:
        async def attempt() -> Resolution:
            with self._watching():
                return await self._network.resolver.resolve(host)

        return await retry_overload(attempt, self._clock)

    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        with self._watching(outgoing.download):
            return await self._network.transport.send(outgoing, turn)

    @contextmanager
    def _watching(self, download: Download | None = None) -> Iterator[None]:
        self._watched += 1
        if self._tick_due_at is None:
            self._tick()
        began_at, lost_before = self._clock(), self._lost_so_far()
        try:
            yield
        except (NetworkError, OSError, MemoryError) as error:
            if shortage := find_shortage(error):
                raise OverloadError(shortage) from None
            if not isinstance(error, NetworkError) or error.rule in _ANSWERS:
                raise
            if error.rule == "dns_failed" and is_out_of_descriptors():
                raise OverloadError("no socket was free for DNS") from None
            if download and download.has_stalled:
                raise OverloadError("a response broke off while it waited for memory") from None
            lost = self._lost_so_far() - lost_before
            if lost > max(_MIN_LOST_SECONDS, _MIN_LOST_SHARE * (self._clock() - began_at)):
                raise OverloadError(f"the process stood still for {lost:.1f} s") from None
            raise
        finally:
            self._watched -= 1

    def _lost_so_far(self) -> float:
        overdue = 0.0 if self._tick_due_at is None else self._clock() - self._tick_due_at
        return self._lost + max(overdue, 0.0)

    def _tick(self) -> None:
        self._lost, self._tick_due_at = self._lost_so_far(), None
        if self._watched:
            self._tick_due_at = self._clock() + _TICK
            asyncio.get_running_loop().call_later(_TICK, self._tick)


class RefusalKeeper:
    """A transport that reads the response to a sent request even if its shift is cancelled.

    If the database is down when the headers arrive, it keeps trying to record them.
    """

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._exchanges: set[asyncio.Task[Response]] = set()
        self._unsaved: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._unsaved:
            message = "stopping with the database away: a pause that a server asked for is lost"
            log.warning(message, extra={"event": "pause_lost"})
        tasks = [*self._exchanges, *self._unsaved]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        retrying = _RetryingTurn(turn, self._unsaved)
        exchange = _start_task(self._transport.send(outgoing, retrying), self._exchanges)
        try:
            return await asyncio.shield(exchange)
        finally:
            if not retrying.is_sent:
                exchange.cancel()

    async def answered(self, at_most: float) -> None:
        """Returns once every request that was sent has its response, or after these seconds."""
        if self._exchanges:
            await asyncio.wait(self._exchanges, timeout=at_most)

    async def saved(self) -> None:
        """Returns once every response so far is recorded in the database."""
        while self._unsaved:
            await asyncio.wait(self._unsaved)


class _RetryingTurn:
    def __init__(self, turn: Turn, unsaved: set[asyncio.Task[None]]) -> None:
        self._turn, self._unsaved = turn, unsaved
        self.is_sent = False

    async def wait_for_slot(self) -> None:
        await self._turn.wait_for_slot()
        self.is_sent = True

    async def on_headers(self, status: int, headers: Mapping[str, str]) -> None:
        try:
            await self._turn.on_headers(status, headers)
        except UnavailableError:
            _start_task(self._retry_on_headers(status, headers), self._unsaved)
            raise

    async def _retry_on_headers(self, status: int, headers: Mapping[str, str]) -> None:
        while True:
            await asyncio.sleep(_RETRY_EVERY)
            try:
                return await self._turn.on_headers(status, headers)
            except UnavailableError:
                continue


def _start_task(work: Coroutine[Any, Any, T], tasks: set[asyncio.Task[T]]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    # The task may never be awaited. Retrieving its exception stops asyncio from logging it.
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task
