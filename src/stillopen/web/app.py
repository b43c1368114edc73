"""The API and the pages, as one application."""

import time

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from stillopen.model.times import Clock
from stillopen.service.access import Doorkeeper
from stillopen.service.monitoring import Monitor
from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.version import __version__
from stillopen.web import (
    admin_api,
    companies_api,
    errors,
    exports,
    feeds_api,
    health,
    jobs_api,
    meta_api,
    metrics,
    pages,
    public_api,
    sign_up,
)
from stillopen.web.access import Site
from stillopen.web.body_limit import BodyLimit
from stillopen.web.mcp import route as mcp
from stillopen.web.ops import door
from stillopen.web.ops import routes as ops


def create_app(db: Database, settings: Settings, clock: Clock = time.time) -> FastAPI:
    app = FastAPI(
        title="stillopen",
        summary="Jobs from employers' own sites, and when each one closed.",
        version=__version__,
        # The interactive pages would load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.site = Site(db, settings, clock, Doorkeeper(db, clock), Monitor(db, settings, clock))
    app.state.prober = health.Prober(app.state.site)
    errors.install(app)
    app.add_exception_handler(door.TurnedAwayError, door.turn_away)
    # The feeds come first, or `/v1/jobs/expired` would be taken for a job's slug.
    for routes in (feeds_api, jobs_api, companies_api, meta_api, admin_api, public_api):
        app.include_router(routes.router)
    app.include_router(exports.router)
    app.include_router(mcp.router)
    for routes in (health, metrics, door, ops):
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
