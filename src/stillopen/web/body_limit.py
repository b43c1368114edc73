"""Refuses a request body that is too large, whether or not it announces its length."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillopen.web.errors import ApiError

MOST_BYTES = 1024 * 1024
_TOO_LARGE = "a request may be at most 1 MB"


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        length = Headers(scope=scope).get("content-length", "") if scope["type"] == "http" else ""
        if length.isdecimal() and int(length) > MOST_BYTES:
            await ApiError(413, "too_large", _TOO_LARGE).response(scope, receive, send)
        else:
            await self._app(scope, counted, send)
