"""Free keys, handed out at once. These routes exist only when `sign_up` is set."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.service.access import (
    MAX_KEY_NAME_LENGTH,
    InvalidKeyError,
    LimitError,
    has_signed_up,
    sign_up,
    sign_up_token,
)
from stillopen.service.parameters import BadParameterError
from stillopen.util import counted
from stillopen.web.api.meta import KeyLimits, limits_of
from stillopen.web.dependencies import AppState, State, limit_pages
from stillopen.web.errors import documented
from stillopen.web.public_url import public_address
from stillopen.web.query import NO_PARAMETERS, posted_fields
from stillopen.web.rendering import GET_OR_HEAD
from stillopen.web.visitors import address_of

_NO_STORE = {"Cache-Control": "no-store"}
_COOKIE = "stillopen_sign_up"
# The token leads to the key, so a shared computer must not hold it for long.
_COOKIE_SECONDS = 15 * 60
_BLANK_FORM: dict[str, object] = dict.fromkeys(
    ("key", "name", "problem", "blames_name", "retry_at", "has_key"), ""
)

router = APIRouter()


class Applicant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field("", max_length=MAX_KEY_NAME_LENGTH, description="Shown to the operator.")


class NewKey(TypedDict):
    key: str
    limits: KeyLimits


@router.post(
    "/public/keys",
    summary="Get a free key",
    status_code=201,
    dependencies=[Depends(NO_PARAMETERS)],
    responses=documented(400, 413, 422, 429, 503),
)
def create_key(
    state: State, request: Request, response: Response, applicant: Applicant | None = None
) -> NewKey:
    response.headers.update(_NO_STORE)
    key = sign_up(
        state.authenticator,
        state.settings,
        address_of(request),
        applicant.name if applicant else "",
    )
    return NewKey(key=key, limits=limits_of(state.settings.free_limits))


@router.api_route(
    "/signup", methods=GET_OR_HEAD, include_in_schema=False, dependencies=[Depends(limit_pages)]
)
def form(state: State, request: Request) -> HTMLResponse:
    """Going back to the form finds its token in a cookie, and so leads to the same key."""
    wants_another = "another" in request.query_params
    token = sign_up_token("" if wants_another else request.cookies.get(_COOKIE, ""))
    return _page(state, request, 200, token, has_key=has_signed_up(state.db, token))


@router.post("/signup", include_in_schema=False, dependencies=[Depends(limit_pages)])
def submit(
    state: State, request: Request, fields: Annotated[dict[str, str], Depends(posted_fields)]
) -> HTMLResponse:
    name, token = fields.get("name", ""), sign_up_token(fields.get("token", ""))
    try:
        key = sign_up(state.authenticator, state.settings, address_of(request), name, token)
        return _page(state, request, 201, token, key=key)
    except BadParameterError as error:
        problem = str(error).partition(": ")[2]
        return _page(state, request, 422, token, name=name, problem=problem, blames_name=True)
    except InvalidKeyError:
        problem = "The key that this form gave has been revoked. The button asks for another"
        return _page(state, request, 409, sign_up_token(), name=name, problem=problem)
    except LimitError as error:
        problem = f"Your address has had its {counted(error.limit, 'key')} for today"
        page = _page(
            state, request, 429, token, name=name, problem=problem, retry_at=error.resets_at
        )
        page.headers["Retry-After"] = str(error.retry_after)
        return page


def _page(
    state: AppState, request: Request, status: int, token: str, **values: object
) -> HTMLResponse:
    base = public_address(state, request)
    page = state.site.render(
        "sign_up.html",
        status,
        token=token,
        base=base,
        now=state.clock(),
        limits=state.settings.free_limits,
        longest=MAX_KEY_NAME_LENGTH,
        **_BLANK_FORM | values,
    )
    page.headers.update(_NO_STORE)
    page.set_cookie(
        _COOKIE,
        token,
        max_age=_COOKIE_SECONDS,
        path="/signup",
        secure=base.startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return page
