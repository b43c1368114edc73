"""Serves a simulated web over real HTTP and TLS, on two ports of 127.0.0.1."""

import re
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache

import trustme
from aiohttp import web as server
from yarl import URL

from stillopen.gate.network import Network
from stillopen.gate.transport import REQUEST_TIMEOUT, HttpTransport
from stillopen.sim.web import Hit, Web

_TENANT = re.compile(r"^[a-z0-9]+(?:-[a-z0-9]+)*(?=\.[a-z]+\.[a-z]+$)")


@dataclass(frozen=True)
class LoopbackServers:
    """The ports and certificate with which a client in any process can reach the servers."""

    http_port: int
    https_port: int
    authority: str
    """The certificate authority, in PEM, that signs every simulated host's certificate."""

    def route(self, address: str, port: int) -> tuple[str, int]:
        # Whatever address a name pretends to have, nothing leaves this machine.
        return "127.0.0.1", self.http_port if port == 80 else self.https_port

    def transport(self, timeout: float = REQUEST_TIMEOUT) -> HttpTransport:
        return HttpTransport(self.authority, self.route, timeout)


@asynccontextmanager
async def serve_on_loopback(web: Web) -> AsyncIterator[LoopbackServers]:
    async def handle(request: server.BaseRequest) -> server.Response:
        url = URL(f"{request.scheme}://{request.host}{request.raw_path}", encoded=True)
        headers = {name.lower(): value for name, value in request.headers.items()}
        hit = Hit(web.clock(), url, headers, request.method, await request.read())
        reply = await web.answer(hit)
        return server.Response(status=reply.status, body=reply.body, headers=reply.fields)

    authority = trustme.CA()
    runner = server.ServerRunner(
        server.Server(handle, access_log=None, handler_cancellation=True), shutdown_timeout=0.1
    )
    await runner.setup()
    try:
        ports = []
        for tls in (None, _tls_for_any_host(authority)):
            listener = socket.create_server(("127.0.0.1", 0))
            ports.append(listener.getsockname()[1])
            await server.SockSite(runner, listener, ssl_context=tls, backlog=1024).start()
        yield LoopbackServers(ports[0], ports[1], authority.cert_pem.bytes().decode())
    finally:
        await runner.cleanup()


@asynccontextmanager
async def loopback_network(web: Web) -> AsyncIterator[Network]:
    async with serve_on_loopback(web) as servers, servers.transport() as transport:
        yield Network(web, transport)


def _tls_for_any_host(authority: trustme.CA) -> ssl.SSLContext:
    @cache
    def context_for(name: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        return context

    def choose(connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, _: object) -> None:
        # One certificate serves all of a vendor's tenants, as it does on the real web.
        connection.context = context_for(_TENANT.sub("*", name or "localhost"))

    default_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    default_context.sni_callback = choose
    return default_context
