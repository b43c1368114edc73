"""Keeps what a server asked of us from being lost while the database is away."""

import asyncio
import logging
from collections.abc import Coroutine, Mapping
from typing import Any, Self, TypeVar

from stillopen.gate.network import Outgoing, Transport, Turn
from stillopen.model.http import Response
from stillopen.store.database import UnavailableError

T = TypeVar("T")

log = logging.getLogger(__name__)

_RETRY_EVERY = 0.2


class RefusalKeeper:
    """A transport on which a request, once sent, is heard out even if its shift is stopped."""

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
        kept = _KeptTurn(turn, self._unsaved)
        exchange = _start(self._transport.send(outgoing, kept), self._exchanges)
        try:
            return await asyncio.shield(exchange)
        finally:
            if not kept.is_sent:
                exchange.cancel()

    async def saved(self) -> None:
        """Returns once all that was heard so far is in the database."""
        while self._unsaved:
            await asyncio.wait(self._unsaved)


class _KeptTurn:
    def __init__(self, turn: Turn, unsaved: set[asyncio.Task[None]]) -> None:
        self._turn, self._unsaved = turn, unsaved
        self.is_sent = False

    async def take(self) -> None:
        await self._turn.take()
        self.is_sent = True

    async def heard(self, status: int, headers: Mapping[str, str]) -> None:
        try:
            await self._turn.heard(status, headers)
        except UnavailableError:
            _start(self._repeat(status, headers), self._unsaved)
            raise

    async def _repeat(self, status: int, headers: Mapping[str, str]) -> None:
        while True:
            await asyncio.sleep(_RETRY_EVERY)
            try:
                return await self._turn.heard(status, headers)
            except UnavailableError:
                continue


def _start(work: Coroutine[Any, Any, T], among: set[asyncio.Task[T]]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    among.add(task)
    task.add_done_callback(among.discard)
    # Nobody may be left to await it, and asyncio would log its failure as unheard of.
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task
