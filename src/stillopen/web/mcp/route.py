"""The `/mcp` route. It checks the key as other routes do, then calls the MCP SDK."""

from fastapi import APIRouter, BackgroundTasks, Request, Response

from stillopen.service.export.formats import MissingExtraError
from stillopen.web.dependencies import Bearer, State, allow_visitor, require_key
from stillopen.web.errors import ApiError

router = APIRouter(include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
def mcp(state: State, bearer: Bearer, request: Request, background: BackgroundTasks) -> Response:
    # A key that is sent must be valid, even where none is needed.
    if "authorization" in request.headers:
        client = require_key(state, bearer, Response(), background)
    else:
        client = allow_visitor(state, request, Response())
    try:
        from stillopen.web.mcp.protocol import McpResponse
    except ImportError:
        # An older SDK, which another program may have installed, fails here too.
        raise ApiError(501, "not_installed", str(MissingExtraError("/mcp", "mcp"))) from None
    return McpResponse(state, client)
