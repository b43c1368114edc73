"""Renders one of the operator's pages."""

from typing import Any

from fastapi import Response

from stillopen.model.problems import title_of
from stillopen.model.times import format_time
from stillopen.web.dependencies import AppState
from stillopen.web.ops.advice import buttons_for, without_commands
from stillopen.web.ops.forms import as_sentence
from stillopen.web.ops.sign_in import render_private
from stillopen.web.ops.views import HELPERS, OpsQuery

_WORDING = {
    "format_time": format_time,
    "as_sentence": as_sentence,
    "buttons_for": buttons_for,
    "title_of": title_of,
    "without_commands": without_commands,
}


def show(
    state: AppState, params: OpsQuery, template: str, status: int = 200, /, **values: Any
) -> Response:
    values |= {"now": state.clock(), "settings": state.settings, "params": params}
    return render_private(state, f"{template}.html", status, **HELPERS | _WORDING | values)


def show_missing(state: AppState, params: OpsQuery, heading: str, text: str) -> Response:
    return show(state, params, "missing", 404, heading=heading, text=text)
