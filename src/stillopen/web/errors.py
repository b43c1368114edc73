"""Every API error has one shape: `{error, message, docs}`."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NotRequired

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from stillopen.store.database import StorageError

DOCS = "/openapi.json"


class ErrorBody(TypedDict):
    error: str
    message: str
    docs: str
    closed_at: NotRequired[str | None]
    closed_reason: NotRequired[str | None]


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        headers: Mapping[str, str] | None = None,
        **more: str | None,
    ) -> None:
        super().__init__(message)
        body = {"error": code, "message": message, "docs": DOCS, **more}
        self.response = JSONResponse(body, status, headers)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody} for status in statuses}


def install(app: FastAPI) -> None:
    @app.exception_handler(ApiError)
    async def ours(_: Request, error: ApiError) -> JSONResponse:
        return error.response

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        name = str(first["loc"][1] if len(first["loc"]) > 1 else first["loc"][0])
        if first["type"] == "extra_forbidden":
            return ApiError(422, "unknown_parameter", f"there is no parameter {name!r}").response
        return ApiError(422, f"bad_{name}", f"{name}: {first['msg']}").response

    @app.exception_handler(HTTPException)
    async def routing(_: Request, error: HTTPException) -> JSONResponse:
        code = HTTPStatus(error.status_code).name.lower()
        return ApiError(error.status_code, code, error.detail, error.headers).response

    @app.exception_handler(StorageError)
    async def storage(_: Request, error: StorageError) -> JSONResponse:
        return ApiError(503, "unavailable", "the database is not answering").response
