"""`/docs`: Swagger UI for our OpenAPI schema. It is the only page that runs scripts."""

from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse

from stillopen.web.dependencies import State, limit_pages
from stillopen.web.rendering import GET_OR_HEAD, HEADERS

# Swagger UI sets styles on its elements, and its icons are data: URLs.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_SWAGGER_FILES = {"swagger-ui-bundle.js": "text/javascript", "swagger-ui.css": "text/css"}

router = APIRouter(include_in_schema=False)


class ExplainedApp(FastAPI):
    """Its schema has the groups, descriptions and examples of `reference/`."""

    def openapi(self) -> dict[str, Any]:
        from stillopen.web.api.reference.schema import explain

        schema = super().openapi()
        # FastAPI keeps the schema, so this happens once.
        if "tags" not in schema:
            explain(schema)
        return schema


@router.api_route("/docs", methods=GET_OR_HEAD, dependencies=[Depends(limit_pages)])
def docs(state: State) -> HTMLResponse:
    page = state.site.render("docs.html", sign_up=state.settings.sign_up)
    page.headers["Content-Security-Policy"] = _POLICY
    return page


@router.api_route("/docs/{name}", methods=GET_OR_HEAD)
def swagger_file(name: str) -> Response:
    if name not in _SWAGGER_FILES:
        raise HTTPException(404)
    headers = {**HEADERS, "Cache-Control": "public, max-age=86400"}
    return Response(_content(name), 200, headers, _SWAGGER_FILES[name])


@cache
def _content(name: str) -> bytes:
    return (files("fastapi_swagger.resources") / name).read_bytes()
