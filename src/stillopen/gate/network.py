"""The seam to the network. Tests and the demo swap what is behind it and run the rest for real."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import Protocol

from yarl import URL

from stillopen.model.http import Response, UnreachableError
from stillopen.model.observations import Observation, Outcome
from stillopen.model.times import Clock


@dataclass(frozen=True, slots=True)
class Resolution:
    chain: tuple[str, ...]
    """The host, then each CNAME."""
    addresses: tuple[str, ...]
    ttl: float = 0.0


class Resolver(Protocol):
    async def resolve(self, host: str) -> Resolution:
        """Raises `NetworkError` if the host has no address."""


@dataclass(frozen=True, slots=True)
class Outgoing:
    url: URL
    address: str
    headers: Mapping[str, str]
    body: bytes | None
    max_bytes: int
    truncate: bool = False
    """Keep the first `max_bytes` of a longer body, instead of refusing it."""


class Turn(Protocol):
    async def wait_for_slot(self) -> None:
        """Awaited once connected. The request is sent the moment that this returns."""

    async def on_headers(self, status: int, headers: Mapping[str, str]) -> None:
        """Awaited before the body is read, so that a slow body cannot delay a pause."""


class Transport(Protocol):
    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        """Send once, to the given address, following nothing. Raises `NetworkError`."""


class NetworkError(UnreachableError):
    def __init__(self, rule: str, detail: str, url: str = "", status: int | None = None) -> None:
        super().__init__(Observation(Outcome.ERROR, rule, detail, url, status))
        self.rule = rule


@dataclass(frozen=True, slots=True)
class Network:
    resolver: Resolver
    transport: Transport
    clock: Clock = time.time

    def timed_by(self, shared: Clock) -> "Network":
        """Slots mean the same on every machine only by one clock. A simulated one is kept."""
        return replace(self, clock=shared) if self.clock is time.time else self


OpenNetwork = Callable[[], AbstractAsyncContextManager[Network]]
