"""Reaches a simulated web without sockets, which is what virtual time needs."""

import asyncio

from stillopen.gate.network import NetworkError, Outgoing, Turn
from stillopen.gate.transport import REQUEST_TIMEOUT
from stillopen.model.http import Response, merge_headers
from stillopen.sim.web import Hit, Web


class MemoryTransport:
    def __init__(self, web: Web) -> None:
        self._web = web

    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        url = str(outgoing.url)
        await turn.wait_for_slot()
        hit = Hit(
            self._web.clock(),
            outgoing.url,
            {name.lower(): value for name, value in outgoing.headers.items()},
            "GET" if outgoing.body is None else "POST",
            outgoing.body or b"",
        )
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                reply = await self._web.answer(hit)
        except TimeoutError:
            raise NetworkError("timeout", f"{hit.host} did not answer in time", url) from None
        headers = merge_headers(reply.fields)
        await turn.on_headers(reply.status, headers)
        body = reply.body + reply.tail
        if len(body) > outgoing.max_bytes and not outgoing.truncate:
            raise NetworkError("too_large", "the answer is over the limit", url, reply.status)
        if outgoing.download and not outgoing.download.add(len(body)):
            await outgoing.download.grow()
        return Response(url, reply.status, headers, body[: outgoing.max_bytes])
