"""Listing, creating and revoking API keys."""

from typing import Any

from fastapi import Response

from stillopen.model.api_limits import MAX_LIMIT, Limits, Scope
from stillopen.model.errors import BadInputError
from stillopen.service import keys
from stillopen.service.access import sign_up_token
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops.forms import Form, PostedForm, as_sentence, operator_router
from stillopen.web.ops.page import show, show_missing
from stillopen.web.ops.sign_in import HOME
from stillopen.web.ops.views import OpsQuery, Query
from stillopen.web.public_url import public_address
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()

_LIST = f"{HOME}/keys"
_LIMITS = {
    "per_minute": "Requests a minute",
    "per_day": "Requests a day",
    "per_month": "Jobs a month",
}


@router.api_route("/keys", methods=GET_OR_HEAD)
def key_list(state: State, params: Query) -> Response:
    return _show_keys(state, params)


@router.post("/keys")
def create(state: State, params: Query, form: Form) -> Response:
    """Answers with a page, because the key must not pass through a cookie or an address."""
    name, scope = form.text("name"), Scope.ADMIN if form.text("scope") == "admin" else Scope.READ
    try:
        limits = Limits(*(_limit(form, each) for each in _LIMITS))
        secret = keys.create(state.db, name, scope, limits, by=form.who, token=_token(form))
    except BadInputError as error:
        return _show_keys(state, params, 422, form.fields, as_sentence(error))
    address = public_address(state, form.request)
    return show(state, params, "new_key", name=name, secret=secret, address=address)


@router.api_route("/keys/{prefix}/revoke", methods=GET_OR_HEAD)
def confirm_revocation(state: State, params: Query, prefix: str) -> Response:
    if key := _active_key(state, prefix):
        return show(state, params, "revoke_key", key=key)
    return show_missing(state, params, "No such key", "It may have been revoked already.")


@router.post("/keys/{prefix}/revoke")
def revoke(state: State, form: Form, prefix: str) -> Response:
    if not _active_key(state, prefix):
        return form.done("That key is revoked already, or never existed.", _LIST, "info")
    key = keys.revoke(state.db, prefix, by=form.who)
    return form.done(f"Revoked {key.name} ({key.prefix}).", _LIST)


def _show_keys(
    state: AppState,
    params: OpsQuery,
    status: int = 200,
    typed: dict[str, str] | None = None,
    problem: str | None = None,
) -> Response:
    words = params.text("q").casefold()
    every = keys.summaries(state.db)
    every.sort(key=lambda key: (not key["revoked_at"], key["created_at"]), reverse=True)
    found = [key for key in every if words in f"{key['name']} {key['prefix']}".casefold()]
    values = {"typed": typed or {}, "problem": problem, "limits": _LIMITS, "total": len(every)}
    token = sign_up_token()
    return show(state, params, "keys", status, shown=params.page_of(found), token=token, **values)


def _active_key(state: AppState, prefix: str) -> dict[str, Any] | None:
    active = (key for key in keys.summaries(state.db) if not key["revoked_at"])
    return next((key for key in active if key["prefix"] == prefix), None)


def _limit(form: PostedForm, name: str) -> int | None:
    if not (text := form.text(name).replace(",", "")):
        return None
    if not (text.isdecimal() and len(text) < 20 and 0 < int(text) <= MAX_LIMIT):
        raise BadInputError(f"{_LIMITS[name]} must be a whole number from 1 to {MAX_LIMIT:,}")
    return int(text)


def _token(form: PostedForm) -> str:
    """The same form gives the same key, so a double click makes one and still shows it."""
    return repr([sign_up_token(form.text("token")), *sorted(form.fields.items())])
