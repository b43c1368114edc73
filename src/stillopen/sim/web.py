"""The simulated web itself: names, servers, and a log of what each server saw."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address

from yarl import URL

from stillopen.gate.network import NetworkError, Resolution
from stillopen.model.times import Clock
from stillopen.model.urls import suffixes

ADDRESSES = "127.0.0.0/8"
"""Where simulated servers pretend to be. The gate must be allowed to reach it."""


@dataclass(slots=True)
class Hit:
    at: float
    url: URL
    headers: Mapping[str, str]
    """Names are lower case."""
    method: str = "GET"
    body: bytes = b""
    status: int | None = None

    @property
    def host(self) -> str:
        return self.url.raw_host or ""

    @property
    def path(self) -> str:
        return self.url.path


@dataclass(frozen=True, slots=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0


Handler = Callable[[Hit], Reply | None]
"""None passes the request on; if nobody takes it, the answer is 404."""


def html_reply(markup: str, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
    kind = {"Content-Type": "text/html; charset=utf-8"}
    return Reply(status, markup.encode(), {**kind, **(headers or {})})


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status, headers={"Location": location})


def bot_wall() -> Reply:
    page = "<html><head><title>Just a moment...</title></head><body></body></html>"
    return html_reply(page, 403, {"cf-mitigated": "challenge"})


@dataclass
class Server:
    address: str
    handler: Handler | None = None
    latency: float = 0.0
    faults: list[Handler] = field(default_factory=list)
    """Asked before the handler."""
    log: list[Hit] = field(default_factory=list)

    async def answer(self, hit: Hit) -> Reply:
        self.log.append(hit)
        asked = (handler(hit) for handler in (*self.faults, self.handler) if handler)
        reply = next(filter(None, asked), Reply(404, b"Not Found"))
        hit.status = reply.status
        if self.latency or reply.delay:
            await asyncio.sleep(self.latency + reply.delay)
        return reply

    def fail(
        self, reply: Reply, *, host: str | None = None, path: str = "", times: int | None = None
    ) -> Handler:
        """Answer so on this host and under this path. Only its own path selects robots.txt."""

        def fault(hit: Hit) -> Reply | None:
            nonlocal times
            spared = hit.path == "/robots.txt" != path
            if (
                spared
                or host not in (None, hit.host)
                or not hit.path.startswith(path)
                or times == 0
            ):
                return None
            times = None if times is None else times - 1
            return reply

        self.faults.append(fault)
        return fault


class Web:
    def __init__(self, clock: Clock = time.time) -> None:
        self.clock = clock
        self._servers: dict[str, Server] = {}
        self._aliases: dict[str, str] = {}
        self._last_address = IPv4Address("127.1.0.0")

    def serve(self, *names: str, handler: Handler | None = None, address: str = "") -> Server:
        """A new server for these names. `*.example.com` covers all of its subdomains."""
        self._last_address += 1
        server = Server(address or str(self._last_address), handler)
        self.point(server, *names)
        return server

    def point(self, server: Server, *names: str) -> None:
        for name in names:
            self._aliases.pop(name, None)
            self._servers[name] = server

    def cname(self, name: str, target: str) -> None:
        self._aliases[name] = target

    def look_up(self, host: str) -> tuple[list[str], Server | None]:
        chain = [host]
        while chain[-1] in self._aliases and len(chain) < 20:
            chain.append(self._aliases[chain[-1]])
        name = chain[-1]
        names = (name, *(f"*.{parent}" for parent in list(suffixes(name))[1:]))
        return chain, next((self._servers[each] for each in names if each in self._servers), None)

    async def resolve(self, host: str) -> Resolution:
        chain, server = self.look_up(host)
        if server is None:
            raise NetworkError("no_such_host", f"{host} has no address in DNS")
        return Resolution(tuple(chain), (server.address,))

    async def answer(self, hit: Hit) -> Reply:
        server = self.look_up(hit.host)[1]
        return await server.answer(hit) if server else Reply(421)


def busiest(hits: Iterable[Hit], seconds: float = 1.0) -> int:
    """The most requests in any span of this length."""
    return most_within(sorted(hit.at for hit in hits), seconds)


def most_within(times: Sequence[float], seconds: float) -> int:
    """`times` are in order."""
    most = first = 0
    for last, at in enumerate(times):
        while at - times[first] >= seconds:
            first += 1
        most = max(most, last - first + 1)
    return most
