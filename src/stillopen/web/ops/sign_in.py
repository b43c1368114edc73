"""Signing in to the operator's pages and out again. The cookie is valid only under `/ops`."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials
from fastapi.security.utils import get_authorization_scheme_param
from markupsafe import escape
from yarl import URL

from stillopen.service import access, audit_log
from stillopen.service.access import InvalidKeyError, ScopeError
from stillopen.web.dependencies import AppState, Bearer, State
from stillopen.web.query import posted_fields
from stillopen.web.rendering import GET_OR_HEAD, HEADERS

HOME = "/ops"
_PRIVATE = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}


class SignInRequiredError(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


async def show_sign_in_form(_: Request, error: Exception) -> Response:
    assert isinstance(error, SignInRequiredError)
    return error.response


async def require_same_origin(state: State, request: Request) -> None:
    """Refuses a write that another site sent (cross-site request forgery)."""
    if request.method not in GET_OR_HEAD and not is_same_origin(
        request.headers, state.settings.public_url
    ):
        problem = (
            "That form came from another site, so nothing was changed. "
            "If this server is behind a proxy, set public_url to the address in your browser."
        )
        raise SignInRequiredError(_form(state, 403, problem))


def is_same_origin(headers: Mapping[str, str], public_url: str | None) -> bool:
    """A client that is not a browser sends neither header, and is allowed."""
    if fetched_from := headers.get("sec-fetch-site"):
        return fetched_from in ("same-origin", "none")
    if (origin := headers.get("origin")) is None:
        return True
    host = origin.partition("://")[2]
    # A proxy may replace `Host`. At the public address, the scheme is known and must match too.
    if public_url and host == (public := URL(public_url)).host_port_subcomponent:
        return origin == f"{public.scheme}://{host}"
    return host == headers.get("host")


router = APIRouter(
    prefix=HOME, include_in_schema=False, dependencies=[Depends(require_same_origin)]
)


def render_private(
    state: AppState, template: str, status: int = 200, /, **values: Any
) -> HTMLResponse:
    html = state.site.render_ours(f"ops/{template}", values | {"demo": state.demo})
    if state.demo:
        # As it stands, a command that a page suggests would not find the demo's database.
        html = html.replace("<code>stillopen ", f"<code>{escape(state.demo.command)} ")
    return HTMLResponse(html, status, HEADERS | _PRIVATE)


def redirect(to: str) -> Response:
    return RedirectResponse(to, 303, HEADERS | _PRIVATE)


def require_operator(state: State, request: Request, bearer: Bearer) -> str:
    """Who is signed in. Without a session or an admin key, shows a form that returns here."""
    if who := _signed_in_as(state, request):
        return who
    if request.method in GET_OR_HEAD:
        return_to, problem = quote(request.scope["path"]), None
        if request.query_params:
            return_to += f"?{urlencode(request.query_params.multi_items())}"
    else:
        return_to, problem = came_from(request), "You are signed out, so nothing was changed."
    if bearer is None:
        raise SignInRequiredError(_form(state, 401, problem, return_to))
    try:
        return audit_log.by_key(access.admin_key(state.db, bearer.credentials))
    except (InvalidKeyError, ScopeError) as error:
        raise SignInRequiredError(_form_with_error(state, error, return_to)) from None


def is_operator(request: Request) -> bool:
    """For code that runs before the routes and their dependencies."""
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    bearer = HTTPAuthorizationCredentials(scheme=scheme, credentials=secret) if secret else None
    try:
        return bool(require_operator(request.app.state.stillopen, request, bearer))
    except SignInRequiredError:
        return False


Operator = Annotated[str, Depends(require_operator)]
_Form = Annotated[dict[str, str], Depends(posted_fields)]


def came_from(request: Request) -> str:
    """The operator's page that a form was on, or else the overview."""
    try:
        referrer = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return HOME
    return _within_ops(f"{referrer.path}?{referrer.query}".removesuffix("?"))


def _within_ops(path: str) -> str:
    return path if path.startswith((f"{HOME}/", f"{HOME}?")) and path.isprintable() else HOME


@router.api_route("/sign-in", methods=GET_OR_HEAD)
def follow_link(state: State, request: Request, token: str = "", failed: str = "") -> Response:
    """A link always ends in a redirect, which takes its token out of the address bar."""
    # A link checker's HEAD request must not use up the token.
    if token and request.method == "GET":
        if secret := access.sign_in_with_link(state.db, token, state.clock()):
            return _start_session(state, request, secret, HOME)
        return redirect(f"{HOME}/sign-in?failed=link")
    if _signed_in_as(state, request):
        return redirect(HOME)
    return (
        _form(state, 401, "That link was used already, or is too old.")
        if failed
        else _form(state, 200)
    )


@router.post("/sign-in")
def submit_key(state: State, request: Request, form: _Form) -> Response:
    then = _within_ops(form.get("then", HOME))
    try:
        secret = access.sign_in_with_key(state.db, form.get("key", "").strip(), state.clock())
    except (InvalidKeyError, ScopeError) as error:
        return _form_with_error(state, error, then)
    return _start_session(state, request, secret, then)


@router.post("/sign-out")
def sign_out(state: State, request: Request) -> Response:
    name = cookie_name(request)
    access.sign_out(state.db, request.cookies.get(name, ""), state.clock())
    response = redirect(f"{HOME}/sign-in")
    response.delete_cookie(name, HOME, secure=is_https(request), httponly=True)
    return response


def _start_session(state: AppState, request: Request, secret: str, then: str) -> Response:
    response = redirect(then)
    response.set_cookie(
        cookie_name(request),
        secret,
        max_age=int(access.BROWSER_LIFETIME),
        path=HOME,
        secure=is_https(request),
        httponly=True,
        # A strict cookie would be left out when the link is clicked on another site's page.
        samesite="lax",
    )
    return response


def _signed_in_as(state: AppState, request: Request) -> str | None:
    secret = request.cookies.get(cookie_name(request))
    if secret and access.is_signed_in(state.db, secret, state.clock()):
        return audit_log.by_session(state.db, secret)
    return None


def cookie_name(request: Request) -> str:
    """Includes the port. Browsers share cookies between ports, so two servers would clash."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"stillopen_ops_{port}" if port.isascii() and port.isdecimal() else "stillopen_ops"


def is_https(request: Request) -> bool:
    """Also consults `public_url`, since a proxy may terminate TLS without telling us."""
    state: AppState = request.app.state.stillopen
    return request.scope["scheme"] == "https" or (
        (state.settings.public_url or "").startswith("https:")
        and not request.headers.get("origin", "").startswith("http:")
    )


def _form_with_error(state: AppState, error: InvalidKeyError | ScopeError, then: str) -> Response:
    return _form(state, 403 if isinstance(error, ScopeError) else 401, str(error), then)


def _form(state: AppState, status: int, problem: str | None = None, then: str = HOME) -> Response:
    page = render_private(state, "sign_in.html", status, problem=problem, then=then)
    if status == 401:
        page.headers["WWW-Authenticate"] = "Bearer"
    return page
