"""Where visitors reach us. Behind a proxy, the request itself may name another scheme or host."""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillopen.web.dependencies import AppState


def public_address(state: AppState, request: Request) -> str:
    return state.settings.public_url or str(request.base_url).rstrip("/")


class PublicRedirects:
    """Points the router's own redirects, as from `/v1/jobs/` to `/v1/jobs`, at the public URL."""

    def __init__(self, app: ASGIApp, public_url: str) -> None:
        self._app, self._public_url = app, public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_corrected(message: Message) -> None:
            if 300 <= message.get("status", 0) < 400:
                headers, own = MutableHeaders(scope=message), str(Request(scope).base_url)
                if (location := headers.get("location", "")).startswith(own):
                    headers["location"] = f"{self._public_url}/{location.removeprefix(own)}"
            await send(message)

        await self._app(scope, receive, send_corrected)
