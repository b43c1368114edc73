"""Free keys, handed out at once. These routes exist only when `sign_up` is set."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.service.access import MAX_KEY_NAME_LENGTH, LimitError, sign_up
from stillopen.service.parameters import BadParameterError
from stillopen.web.api.meta import KeyLimits, limits_of
from stillopen.web.dependencies import AppState, State, limit_pages
from stillopen.web.errors import documented
from stillopen.web.query import NO_PARAMETERS, posted_fields
from stillopen.web.rendering import GET_OR_HEAD, render
from stillopen.web.visitors import address_of

_NO_STORE = {"Cache-Control": "no-store"}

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
def form(state: State) -> HTMLResponse:
    return _page(state, 200)


@router.post("/signup", include_in_schema=False, dependencies=[Depends(limit_pages)])
def submit(
    state: State, request: Request, fields: Annotated[dict[str, str], Depends(posted_fields)]
) -> HTMLResponse:
    try:
        key = sign_up(
            state.authenticator, state.settings, address_of(request), fields.get("name", "")
        )
        return _page(state, 201, key=key, base=request.base_url)
    except BadParameterError as error:
        return _page(state, 422, problem=str(error))
    except LimitError as error:
        page = _page(state, 429, problem="This address has had its keys for today.")
        page.headers["Retry-After"] = str(error.retry_after)
        return page


def _page(state: AppState, status: int, **values: object) -> HTMLResponse:
    values = {"key": None, "problem": None, "limits": state.settings.free_limits, **values}
    page = render("sign_up.html", status, longest=MAX_KEY_NAME_LENGTH, **values)
    page.headers.update(_NO_STORE)
    return page
