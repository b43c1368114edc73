"""The API and the pages, as one application."""

import asyncio
import time

from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from stillopen.gate.internet import open_internet
from stillopen.gate.network import OpenNetwork
from stillopen.model.times import Clock
from stillopen.service.access import Authenticator
from stillopen.service.health import HealthCheck
from stillopen.service.live_checks import LiveChecks
from stillopen.service.status import Monitor
from stillopen.service.visitor_checks import VisitorChecks
from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.version import __version__
from stillopen.web import errors, files, health
from stillopen.web.api import (
    admin,
    check,
    companies,
    curation,
    docs,
    exports,
    feeds,
    followed,
    jobs,
    meta,
    public,
    sign_up,
    stats,
)
from stillopen.web.buffering import BufferedRequests, BufferedResponses
from stillopen.web.dependencies import AppState, Demo, limit_pages
from stillopen.web.mcp import route as mcp
from stillopen.web.ops import sign_in
from stillopen.web.ops.imports import upload_limit
from stillopen.web.ops.routers import ROUTERS
from stillopen.web.pages import check as check_page
from stillopen.web.pages import routes as pages
from stillopen.web.public_url import PublicRedirects
from stillopen.web.site import Site
from stillopen.web.visitors import PageLimit

# Python runs one thread at a time, so building more at once would only take more memory.
_LARGE_ANSWERS_AT_ONCE = 2


def create_app(
    db: Database,
    settings: Settings,
    clock: Clock = time.time,
    *,
    demo: Demo | None = None,
    open_network: OpenNetwork = open_internet,
) -> FastAPI:
    authenticator = Authenticator(db, clock)
    site = Site(db, settings)
    app = docs.ExplainedApp(
        title=site.name,
        summary="Jobs from employers' own sites, and when each one closed.",
        version=__version__,
        # FastAPI's own pages would load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.stillopen = AppState(
        db,
        settings,
        clock,
        authenticator,
        Monitor(db, settings, clock),
        HealthCheck(db, clock),
        PageLimit(settings.pages_per_minute),
        asyncio.Semaphore(_LARGE_ANSWERS_AT_ONCE),
        site,
        live_checks=LiveChecks(db, open_network, settings),
        visitor_checks=VisitorChecks(authenticator, open_network, settings),
        demo=demo,
    )
    errors.install(app, site)
    app.add_exception_handler(sign_in.SignInRequiredError, sign_in.show_sign_in_form)
    # The feeds come first, or `/v1/jobs/expired` would be taken for a job's slug.
    for routes in (
        feeds,
        jobs,
        companies,
        meta,
        admin,
        followed,
        public,
        exports,
        mcp,
        health,
        files,
    ):
        app.include_router(routes.router)
    app.include_router(docs.router)
    app.include_router(curation.router)
    app.include_router(stats.router)
    app.include_router(check.router)
    app.include_router(check_page.router, dependencies=[Depends(limit_pages)])
    app.include_router(sign_in.router, dependencies=[Depends(limit_pages)])
    for router in ROUTERS:
        app.include_router(router)
    if settings.sign_up:
        app.include_router(sign_up.router)
    app.include_router(pages.router, dependencies=[Depends(limit_pages)])
    _add_middleware(app, settings)
    return app


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    app.add_middleware(BufferedRequests, upload_limit)
    app.add_middleware(BufferedResponses)
    if settings.public_url:
        app.add_middleware(PublicRedirects, public_url=settings.public_url)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "POST", "PATCH", "DELETE"),
            allow_headers=("*",),
            expose_headers=("*",),
        )
    if settings.trusted_proxies:
        proxies = [str(network) for network in settings.trusted_proxies]
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=proxies)
