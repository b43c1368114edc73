"""Wraps the network so that trouble on our side neither blames a server nor loses its refusal.

A process that was frozen wakes to timeouts and dropped connections, which `retry_after_freeze`
retries. A pause that a server asks for during a database outage is saved later by `RefusalKeeper`.
"""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self, TypeVar

from stillopen.gate.network import Network, NetworkError, Outgoing, Resolution, Transport, Turn
from stillopen.model.errors import UnavailableError
from stillopen.model.http import Response

log = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.5
# A longer gap between two ticks means that the process was frozen.
_FREEZE = 3.0
_RETRY_EVERY = 0.2


@contextmanager
def retry_after_freeze(network: Network) -> Iterator[Network]:
    tolerant = _FreezeTolerant(network)
    try:
        yield replace(network, resolver=tolerant, transport=tolerant)
    finally:
        tolerant.timer.cancel()


class _FreezeTolerant:
    def __init__(self, network: Network) -> None:
        self._network = network
        # Only the wall clock keeps running while a machine is suspended.
        self._ticked_at, self._freezes = time.time(), 0
        self._tick()

    async def resolve(self, host: str) -> Resolution:
        before = self._count_freezes()
        try:
            return await self._network.resolver.resolve(host)
        except NetworkError:
            if self._count_freezes() == before:
                raise
        return await self._network.resolver.resolve(host)

    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        before = self._count_freezes()
        try:
            return await self._network.transport.send(outgoing, turn)
        except NetworkError:
            if self._count_freezes() == before:
                raise
        # The gate retries a stale connection once, and does not count it as a refusal.
        detail = f"this process stood still during a request to {outgoing.url.host}"
        raise NetworkError("stale_connection", detail, str(outgoing.url))

    def _tick(self) -> None:
        self._count_freezes()
        self.timer = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _count_freezes(self) -> int:
        now = time.time()
        self._freezes += now - self._ticked_at > _FREEZE
        self._ticked_at = now
        return self._freezes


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
