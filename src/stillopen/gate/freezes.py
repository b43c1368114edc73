"""A process that was frozen wakes to timeouts and dropped connections. Servers are not to blame."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from stillopen.gate.network import Network, NetworkError, Outgoing, Resolution, Turn
from stillopen.model.http import Response

_TICK = 0.5
_FREEZE = 3.0


@contextmanager
def forgiving_freezes(network: Network) -> Iterator[Network]:
    forgiving = _Forgiving(network)
    try:
        yield replace(network, resolver=forgiving, transport=forgiving)
    finally:
        forgiving.timer.cancel()


class _Forgiving:
    def __init__(self, network: Network) -> None:
        self._network = network
        # The wall clock, which alone goes on while a machine is suspended.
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
        # The gate counts this against nobody, and tries once more.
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
