"""The page of who changed what, and when."""

from fastapi import Response

from stillopen.service import audit_log
from stillopen.web.dependencies import State
from stillopen.web.ops.forms import operator_router
from stillopen.web.ops.page import show
from stillopen.web.ops.views import PAGE_SIZE, Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()


@router.api_route("/changes", methods=GET_OR_HEAD)
def changes(state: State, params: Query) -> Response:
    text = params.text("before")
    before = int(text) if text.isdecimal() and len(text) < 18 else None
    with state.db.reading() as conn:
        entries = audit_log.history(conn, PAGE_SIZE + 1, before=before)
    return show(state, params, "changes", shown=params.cut(entries), before=before)
