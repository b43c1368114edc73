"""Every API error has one shape: `{error, message, docs}`. Elsewhere a browser gets a page."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NotRequired

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from stillopen.model.api_limits import LimitWindow
from stillopen.model.errors import StorageError
from stillopen.service.access import InvalidKeyError, LimitError, ScopeError
from stillopen.service.boards import BoardNotFoundError
from stillopen.service.jobs import JobNotFoundError
from stillopen.service.parameters import BadParameterError
from stillopen.util import storable
from stillopen.web.site import Site
from stillopen.web.visitors import TooManyPagesError

log = logging.getLogger(__name__)

DOCS = "/openapi.json"
COMMON_ERRORS = (401, 422, 429, 503)
"""The error statuses that every route with a key can return."""
_API = ("v1", "public", "mcp")
_NOTICES = {
    404: ("No such page", "There is nothing at this address."),
    500: ("Something went wrong", "The fault is ours, and the server's log has it."),
    503: ("Back soon", "The database is not answering. Try again in a moment."),
}


class ErrorBody(TypedDict):
    error: str
    message: str
    docs: str
    field: NotRequired[str]
    """In a 422, the field of the body that is at fault."""
    row: NotRequired[int]
    """In a 422 about an item of a list in the body, its number, starting at 1."""
    closed_at: NotRequired[str | None]
    closed_reason: NotRequired[str | None]
    not_listed: NotRequired[str]
    copy_of: NotRequired[str | None]


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        headers: Mapping[str, str] | None = None,
        **extra: str | int | None,
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers
        self.body = {"error": code, "message": message, "docs": DOCS, **extra}

    @property
    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, self.headers)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, which list these error statuses in the OpenAPI schema."""
    return {status: {"model": ErrorBody} for status in statuses}


def record_headers(allowance: int | None, used: int, resets_at: int) -> dict[str, str]:
    if allowance is None:
        return {"X-RateLimit-Records-Limit": "unlimited"}
    values = {"Limit": allowance, "Used": used, "Remaining": allowance - used, "Reset": resets_at}
    return {f"X-RateLimit-Records-{name}": str(value) for name, value in values.items()}


def install(app: FastAPI, site: Site) -> None:
    @app.exception_handler(ApiError)
    async def api_error(_: Request, error: ApiError) -> JSONResponse:
        return error.response

    @app.exception_handler(BadParameterError)
    async def parameter(request: Request, error: BadParameterError) -> JSONResponse:
        is_in_body = request.method == "PATCH" and not request.query_params
        extra: dict[str, Any] = {"field": error.parameter} if is_in_body else {}
        return ApiError(422, error.code, str(error), **extra).response

    @app.exception_handler(BoardNotFoundError)
    @app.exception_handler(JobNotFoundError)
    async def missing(_: Request, error: Exception) -> JSONResponse:
        return ApiError(404, "not_found", str(error)).response

    @app.exception_handler(InvalidKeyError)
    async def key(_: Request, error: InvalidKeyError) -> JSONResponse:
        return ApiError(401, "invalid_key", str(error), {"WWW-Authenticate": "Bearer"}).response

    @app.exception_handler(ScopeError)
    async def scope(_: Request, error: ScopeError) -> JSONResponse:
        return ApiError(403, "insufficient_scope", str(error)).response

    @app.exception_handler(LimitError)
    async def limit(_: Request, error: LimitError) -> JSONResponse:
        if error.meter is LimitWindow.MONTH:
            headers = record_headers(error.limit, error.used, error.resets_at)
            return ApiError(402, "record_quota_exhausted", str(error), headers).response
        headers = {"Retry-After": str(error.retry_after)}
        return ApiError(429, "rate_limited", str(error), headers).response

    @app.exception_handler(TooManyPagesError)
    async def pages(_: Request, error: TooManyPagesError) -> Response:
        text = "Your address has asked for a lot of pages. Try again in a minute."
        page = site.notice(429, "Too many requests", text)
        page.headers["Retry-After"] = str(error.retry_after)
        return page

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _invalid(first["loc"], first["type"], first["msg"]).response

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        return _error_response(site, request, error.status_code, code, error.detail, error.headers)

    @app.exception_handler(StorageError)
    async def storage(request: Request, error: StorageError) -> Response:
        log.error("a request failed: %s", error, extra={"event": "storage_error"})
        return _error_response(site, request, 503, "unavailable", "the database is not answering")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return _error_response(
            site, request, 500, "internal_error", "a fault of ours; the server's log has it"
        )


def _invalid(location: Sequence[str | int], kind: str, why: str) -> ApiError:
    """`location` is like `("body", "jobs", 2, "url")`, or ends in the offset of broken JSON."""
    place, *inside = location
    inside = inside if inside and isinstance(inside[0], str) else [place]
    names = [storable(each, 60) for each in inside if isinstance(each, str)]
    row = next((each + 1 for each in inside if isinstance(each, int)), None)
    extra: dict[str, Any] = {"field": names[-1]} | ({"row": row} if row else {})
    where = f"{names[0]}: row {row}" if row else names[0]
    if kind == "extra_forbidden":
        message = f"there is no parameter {names[-1]!r}"
        return ApiError(
            422, "unknown_parameter", f"{where}: {message}" if row else message, **extra
        )
    name = names[0] if names[0].isascii() and names[0].isidentifier() else place
    return ApiError(422, f"bad_{name}", f"{', '.join([where, *names[1:]])}: {why}", **extra)


def _error_response(
    site: Site,
    request: Request,
    status: int,
    code: str,
    message: str,
    headers: Mapping[str, str] | None = None,
) -> Response:
    in_api = request.scope["path"].strip("/").partition("/")[0] in _API
    if in_api or "text/html" not in request.headers.get("accept", ""):
        return ApiError(status, code, message, headers).response
    fallback = (HTTPStatus(status).phrase.capitalize(), "This request cannot be answered.")
    page = site.notice(status, *_NOTICES.get(status, fallback))
    page.headers.update(headers or {})
    return page
