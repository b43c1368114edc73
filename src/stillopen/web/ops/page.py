"""Renders one of the operator's pages."""

from typing import Any

from fastapi import Response

from stillopen.web.dependencies import AppState
from stillopen.web.ops.sign_in import render_private
from stillopen.web.ops.views import HELPERS, OpsQuery


def show(
    state: AppState, params: OpsQuery, template: str, status: int = 200, /, **values: Any
) -> Response:
    values |= {"now": state.clock(), "settings": state.settings, "params": params}
    return render_private(state, f"{template}.html", status, **HELPERS, **values)


def show_missing(state: AppState, params: OpsQuery, heading: str, text: str) -> Response:
    return show(state, params, "missing", 404, heading=heading, text=text)
