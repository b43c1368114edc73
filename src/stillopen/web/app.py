"""The API and the pages, as one application."""

import time

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from stillopen.model.times import Clock
from stillopen.service.access import Authenticator
from stillopen.service.health import HealthCheck
from stillopen.service.status import Monitor
from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.version import __version__
from stillopen.web import errors, health
from stillopen.web.api import admin, companies, exports, feeds, jobs, meta, public, sign_up
from stillopen.web.dependencies import AppState
from stillopen.web.errors import ApiError
from stillopen.web.mcp import route as mcp
from stillopen.web.ops import routes as ops
from stillopen.web.ops import sign_in
from stillopen.web.pages import routes as pages

MAX_BODY_BYTES = 1024 * 1024
_TOO_LARGE = "a request may be at most 1 MB"


class BodyLimit:
    """Refuses a request body that is too large, whether or not it announces its length."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        length = Headers(scope=scope).get("content-length", "") if scope["type"] == "http" else ""
        if length.isdecimal() and int(length) > MAX_BODY_BYTES:
            await ApiError(413, "too_large", _TOO_LARGE).response(scope, receive, send)
        else:
            await self._app(scope, counted, send)


def create_app(db: Database, settings: Settings, clock: Clock = time.time) -> FastAPI:
    app = FastAPI(
        title="stillopen",
        summary="Jobs from employers' own sites, and when each one closed.",
        version=__version__,
        # FastAPI's interactive documentation would load its scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.stillopen = AppState(
        db,
        settings,
        clock,
        Authenticator(db, clock),
        Monitor(db, settings, clock),
        HealthCheck(db, clock),
    )
    errors.install(app)
    app.add_exception_handler(sign_in.SignInRequiredError, sign_in.show_sign_in_form)
    # The feeds come first, or `/v1/jobs/expired` would be taken for a job's slug.
    for routes in (feeds, jobs, companies, meta, admin, public, exports, mcp, health, sign_in, ops):
        app.include_router(routes.router)
    if settings.sign_up:
        app.include_router(sign_up.router)
    app.include_router(pages.router)
    _add_middleware(app, settings)
    return app


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    app.add_middleware(BodyLimit)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "POST"),
            allow_headers=("*",),
            expose_headers=("*",),
        )
    if settings.trusted_proxies:
        proxies = [str(network) for network in settings.trusted_proxies]
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=proxies)
