"""Free keys, handed out at once. These routes exist only when `sign_up` is set."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from stillopen.service.access import LONGEST_KEY_NAME, LimitError, sign_up
from stillopen.service.parameters import BadParameterError
from stillopen.web.api.meta import KeyLimits, limits_of
from stillopen.web.dependencies import AppState, State, address_of
from stillopen.web.errors import documented
from stillopen.web.query import NOTHING, posted_fields
from stillopen.web.rendering import GET_OR_HEAD, render

_NOT_KEPT = {"Cache-Control": "no-store"}

router = APIRouter()


class Applicant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field("", max_length=LONGEST_KEY_NAME, description="Shown to the operator.")


class NewKey(TypedDict):
    key: str
    limits: KeyLimits


@router.post(
    "/public/keys",
    summary="Get a free key",
    status_code=201,
    dependencies=[Depends(NOTHING)],
    responses=documented(400, 413, 422, 429, 503),
)
def create_key(
    site: State, request: Request, response: Response, applicant: Applicant | None = None
) -> NewKey:
    response.headers.update(_NOT_KEPT)
    key = sign_up(
        site.doorkeeper, site.settings, address_of(request), applicant.name if applicant else ""
    )
    return NewKey(key=key, limits=limits_of(site.settings.free_limits))


@router.api_route("/signup", methods=GET_OR_HEAD, include_in_schema=False)
def form(site: State) -> HTMLResponse:
    return _page(site, 200)


@router.post("/signup", include_in_schema=False)
def submit(
    site: State, request: Request, fields: Annotated[dict[str, str], Depends(posted_fields)]
) -> HTMLResponse:
    try:
        key = sign_up(site.doorkeeper, site.settings, address_of(request), fields.get("name", ""))
        return _page(site, 201, key=key, base=request.base_url)
    except BadParameterError as error:
        return _page(site, 422, problem=str(error))
    except LimitError as error:
        page = _page(site, 429, problem="This address has had its keys for today.")
        page.headers["Retry-After"] = str(error.retry_after)
        return page


def _page(site: AppState, status: int, **values: object) -> HTMLResponse:
    values = {"key": None, "problem": None, "limits": site.settings.free_limits, **values}
    page = render("sign_up.html", status, longest=LONGEST_KEY_NAME, **values)
    page.headers.update(_NOT_KEPT)
    return page
