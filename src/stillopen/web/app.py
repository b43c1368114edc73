"""The API and the pages, as one application."""

from fastapi import FastAPI

from stillopen.settings import Settings
from stillopen.store.database import Database
from stillopen.version import __version__
from stillopen.web import errors, jobs_api, pages


def create_app(db: Database, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="stillopen",
        summary="Jobs from employers' own sites, and when each one closed.",
        version=__version__,
        # The interactive pages would load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.db, app.state.settings = db, settings
    errors.install(app)
    app.include_router(jobs_api.router)
    app.include_router(pages.router)
    return app
