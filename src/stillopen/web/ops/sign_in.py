"""Signing in to the operator's pages and out again. The cookie is valid only under `/ops`."""

from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from stillopen.service import access
from stillopen.service.access import InvalidKeyError, ScopeError
from stillopen.web.dependencies import AppState, Bearer, State
from stillopen.web.query import posted_fields
from stillopen.web.rendering import GET_OR_HEAD, HEADERS, render

HOME = "/ops"
_PRIVATE = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}

router = APIRouter(prefix=HOME, include_in_schema=False)


class SignInRequiredError(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


async def show_sign_in_form(_: Request, error: Exception) -> Response:
    assert isinstance(error, SignInRequiredError)
    return error.response


def render_private(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = render(f"ops/{template}", status, **values)
    page.headers.update(_PRIVATE)
    return page


def redirect(to: str) -> Response:
    return RedirectResponse(to, 303, HEADERS | _PRIVATE)


def require_operator(state: State, request: Request, bearer: Bearer) -> None:
    """Without a session or an admin key, shows a sign-in form that returns to this page."""
    if _is_signed_in(state, request):
        return
    return_to = quote(request.scope["path"])
    if request.query_params:
        return_to += f"?{urlencode(request.query_params.multi_items())}"
    if bearer is None:
        raise SignInRequiredError(_form(401, None, return_to))
    try:
        access.admin_key(state.db, bearer.credentials)
    except (InvalidKeyError, ScopeError) as error:
        raise SignInRequiredError(_form_with_error(error, return_to)) from None


async def _same_origin_form(state: State, request: Request) -> dict[str, str]:
    """The posted fields, unless another site sent the form (cross-site request forgery).

    A client that is not a browser sends neither header, and is allowed.
    """
    origin, fetched_from = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if fetched_from:
        is_ours = fetched_from in ("same-origin", "none")
    else:
        hosts = (request.headers.get("host"), urlsplit(state.settings.public_url or "").netloc)
        is_ours = origin is None or origin.partition("://")[2] in filter(None, hosts)
    if not is_ours:
        raise SignInRequiredError(_form(403, "That form came from another site. Use this one."))
    return await posted_fields(request)


_Form = Annotated[dict[str, str], Depends(_same_origin_form)]


@router.api_route("/sign-in", methods=GET_OR_HEAD)
def follow_link(state: State, request: Request, token: str = "", failed: str = "") -> Response:
    """A link always ends in a redirect, which takes its token out of the address bar."""
    # A link checker's HEAD request must not use up the token.
    if token and request.method == "GET":
        if secret := access.sign_in_with_link(state.db, token, state.clock()):
            return _start_session(state, request, secret, HOME)
        return redirect(f"{HOME}/sign-in?failed=link")
    if _is_signed_in(state, request):
        return redirect(HOME)
    return _form(401, "That link was used already, or is too old.") if failed else _form(200)


@router.post("/sign-in")
def submit_key(state: State, request: Request, form: _Form) -> Response:
    then = form.get("then", HOME)
    if not (then.startswith((f"{HOME}/", f"{HOME}?")) and then.isprintable()):
        then = HOME
    try:
        secret = access.sign_in_with_key(state.db, form.get("key", "").strip(), state.clock())
    except (InvalidKeyError, ScopeError) as error:
        return _form_with_error(error, then)
    return _start_session(state, request, secret, then)


@router.post("/sign-out")
def sign_out(state: State, request: Request, _: _Form) -> Response:
    name = _cookie_name(request)
    access.sign_out(state.db, request.cookies.get(name, ""), state.clock())
    response = redirect(f"{HOME}/sign-in")
    response.delete_cookie(name, HOME, secure=_is_https(state, request), httponly=True)
    return response


def _start_session(state: AppState, request: Request, secret: str, then: str) -> Response:
    response = redirect(then)
    response.set_cookie(
        _cookie_name(request),
        secret,
        max_age=int(access.BROWSER_LIFETIME),
        path=HOME,
        secure=_is_https(state, request),
        httponly=True,
        # A strict cookie would be left out when the link is clicked on another site's page.
        samesite="lax",
    )
    return response


def _is_signed_in(state: AppState, request: Request) -> bool:
    secret = request.cookies.get(_cookie_name(request))
    return bool(secret and access.is_signed_in(state.db, secret, state.clock()))


def _cookie_name(request: Request) -> str:
    """Includes the port. Browsers share cookies between ports, so two servers would clash."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"stillopen_ops_{port}" if port.isascii() and port.isdecimal() else "stillopen_ops"


def _is_https(state: AppState, request: Request) -> bool:
    """Also consults `public_url`, since a proxy may terminate TLS without telling us."""
    return request.scope["scheme"] == "https" or (
        state.settings.public_url is not None
        and state.settings.public_url.startswith("https:")
        and not request.headers.get("origin", "").startswith("http:")
    )


def _form_with_error(error: InvalidKeyError | ScopeError, then: str) -> Response:
    return _form(403 if isinstance(error, ScopeError) else 401, str(error), then)


def _form(status: int, problem: str | None = None, then: str = HOME) -> Response:
    page = render_private("sign_in.html", status, problem=problem, then=then)
    if status == 401:
        page.headers["WWW-Authenticate"] = "Bearer"
    return page
