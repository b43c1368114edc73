"""Keeps large requests and responses in temporary files while a client sends or reads them.

So a slow client costs little memory, and no route waits for one.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, NamedTuple

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillopen.web.errors import ApiError

log = logging.getLogger(__name__)

CHUNK_BYTES = 64 * 1024
MAX_BODY_BYTES = 1024 * 1024
MAX_SPOOLED_BYTES = 512 * 1024 * 1024
# Parsed JSON can take 25 times the room of its text, and is parsed before the key is checked.
_SMALL_BODY_BYTES = 4096
_LARGE_BODIES_AT_ONCE = 3
_TOO_LARGE = ApiError(413, "too_large", "a request may be at most 1 MB")


class BodyLimit(NamedTuple):
    max_bytes: int
    refusal: Callable[[], Response]


_USUAL_LIMIT = BodyLimit(MAX_BODY_BYTES, lambda: _TOO_LARGE.response)


class BufferedRequests:
    """Receives a whole body before its route runs, and refuses one that is too large."""

    def __init__(
        self, app: ASGIApp, limit_of: Callable[[Scope], Awaitable[BodyLimit | None]]
    ) -> None:
        """`limit_of` gives the limit of a request that does not have the usual one."""
        self._app, self._limit_of = app, limit_of
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        max_bytes, refusal = await self._limit_of(scope) or _USUAL_LIMIT
        length = Headers(scope=scope).get("content-length", "")
        if length.isdecimal() and int(length) > max_bytes:
            return await refusal()(scope, receive, send)
        if scope["method"] in ("GET", "HEAD"):
            return await self._app(scope, receive, send)
        with SpooledTemporaryFile(_SMALL_BODY_BYTES) as body:
            more = True
            while more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body.write(message.pop("body", b""))
                if body.tell() > max_bytes:
                    return await refusal()(scope, receive, send)
                more = message.get("more_body", False)

            async def replay() -> Message:
                if body.closed:
                    return await receive()
                with body:
                    body.seek(0)
                    return {"type": "http.request", "body": body.read()}

            async with self._large_bodies if body.tell() > _SMALL_BODY_BYTES else nullcontext():
                return await self._app(scope, replay, send)


class BufferedResponses:
    """Takes a finished response from its route at once, and sends it at the client's pace.

    A streamed response passes through, so its route does wait for the client.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._spooled: dict[asyncio.Task[None], int] = {}
        """The size of each file that is being sent, oldest first."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start: Message | None = None
        delivery: asyncio.Task[None] | None = None

        async def buffer(message: Message) -> None:
            nonlocal start, delivery
            if message["type"] == "http.response.start":
                if "content-length" in Headers(raw=message["headers"]):
                    start = message
                else:
                    await send(message)
            elif start and not message.get("more_body"):
                delivery = await self._start_delivery(start, message.get("body", b""), send)
            else:
                if start:
                    await send(start)
                    start = None
                await _send_in_chunks(message, send)

        try:
            await self._app(scope, receive, buffer)
        finally:
            if delivery:
                await asyncio.wait([delivery])
        if delivery and not delivery.cancelled():
            delivery.result()
        return None

    async def _start_delivery(self, start: Message, body: bytes, send: Send) -> asyncio.Task[None]:
        if len(body) <= CHUNK_BYTES:
            return asyncio.create_task(_send_bytes(start, body, send))
        file = TemporaryFile()  # noqa: SIM115
        try:
            await asyncio.to_thread(file.write, body)
        except BaseException:
            file.close()
            raise
        delivery = asyncio.create_task(_send_file(start, file, send))
        delivery.add_done_callback(lambda _: file.close())
        delivery.add_done_callback(lambda _: self._spooled.pop(delivery, None))
        self._make_room(len(body))
        self._spooled[delivery] = len(body)
        return delivery

    def _make_room(self, size: int) -> None:
        while self._spooled and sum(self._spooled.values()) + size > MAX_SPOOLED_BYTES:
            oldest = next(iter(self._spooled))
            del self._spooled[oldest]
            # Its client gets fewer bytes than `Content-Length` promised, which is an error.
            oldest.cancel()
            log.warning("a response was cut off: too many large ones are waiting to be read")


async def _send_bytes(start: Message, body: bytes, send: Send) -> None:
    await send(start)
    await send({"type": "http.response.body", "body": body})


async def _send_file(start: Message, file: IO[bytes], send: Send) -> None:
    await send(start)
    file.seek(0)
    # The file was just written, so it is cached. Waiting for a thread would slow a quick reader.
    while chunk := file.read(CHUNK_BYTES):
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body"})


async def _send_in_chunks(message: Message, send: Send) -> None:
    """A client has a time limit for each write, so the writes must be small."""
    body = message.get("body", b"")
    for offset in range(0, len(body), CHUNK_BYTES):
        await send({**message, "body": body[offset : offset + CHUNK_BYTES], "more_body": True})
    if not message.get("more_body"):
        await send({"type": "http.response.body"})
