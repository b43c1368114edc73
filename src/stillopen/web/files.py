"""The routes of style sheets, icons and logos. They do not count against the limit on pages."""

from fastapi import APIRouter, HTTPException, Response

from stillopen.service import logos
from stillopen.web.dependencies import State
from stillopen.web.rendering import GET_OR_HEAD, HEADERS

_FOR_EVER = {**HEADERS, "Cache-Control": "public, max-age=31536000, immutable"}

router = APIRouter(include_in_schema=False)


@router.api_route("/static/{name:path}", methods=GET_OR_HEAD)
async def static_file(state: State, name: str, v: str = "") -> Response:
    if (asset := state.site.assets.get(name)) is None:
        raise HTTPException(404)
    # During an upgrade, an old process may be asked for the new version: do not cache that.
    headers = _FOR_EVER if v == asset.version else HEADERS
    return Response(asset.content, 200, headers, asset.media_type)


@router.api_route("/logos/{digest}.png", methods=GET_OR_HEAD)
def logo(state: State, digest: str) -> Response:
    own = state.site.logo_file
    png = own.png if own and own.logo.digest == digest else logos.png_with(state.db, digest)
    if png is None:
        raise HTTPException(404)
    return Response(png, 200, _FOR_EVER, "image/png")
