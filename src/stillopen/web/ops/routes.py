"""The routes of the operator's pages. `service.ops` gathers their data."""

from contextlib import suppress

from fastapi import Response

from stillopen.model.errors import BadInputError
from stillopen.service import ops, status, why
from stillopen.service.jobs import JobNotFoundError, require_job, verification_of
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops.forms import operator_router
from stillopen.web.ops.page import show, show_missing
from stillopen.web.ops.sign_in import HOME, redirect
from stillopen.web.ops.views import OpsQuery, Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()


@router.api_route("", methods=GET_OR_HEAD)
def home(state: State, params: Query) -> Response:
    survey, now, length = state.monitor.survey(), state.clock(), params.window.length
    series, census = state.monitor.traffic(length), state.monitor.census()
    with state.db.reading() as conn:
        report = ops.overview(conn, survey, census, state.fresh, now - length)
    return show(state, params, "home", series=series, **report)


@router.api_route("/lanes", methods=GET_OR_HEAD)
def lanes(state: State, params: Query) -> Response:
    survey, census, now = state.monitor.survey(), state.monitor.census(), state.clock()
    since, search, sort = now - params.window.length, params.text("q").lower(), params.text("sort")
    with state.db.reading() as conn:
        report = ops.lane_list(
            conn, survey, census, state.fresh, since, search=search, sort=sort, span=params.span
        )
    return show(state, params, "lanes", shown=params.cut(report["names"]), **report)


@router.api_route("/lanes/{name:path}", methods=GET_OR_HEAD)
def lane(state: State, params: Query, name: str) -> Response:
    now = state.clock()
    since, search = now - params.window.length, params.text("q")
    with state.db.reading() as conn:
        report = ops.lane_report(
            conn, state.settings, name, now, since, search=search, span=params.span
        )
    if report is None:
        return show_missing(state, params, "No such lane", "No board or host is in it.")
    shown, census = params.cut(report["boards"]), state.monitor.census()
    return show(state, params, "lane", name=name, shown=shown, census=census, **report)


@router.api_route("/overdue", methods=GET_OR_HEAD)
def overdue(state: State, params: Query) -> Response:
    survey = state.monitor.survey()
    with state.db.reading() as conn:
        late = ops.late_list(conn, state.fresh, params.span)
    return show(state, params, "overdue", survey=survey, shown=params.cut(late))


@router.api_route("/pauses", methods=GET_OR_HEAD)
def pauses(state: State, params: Query) -> Response:
    return _page_of_troubles(state, params, "pauses")


@router.api_route("/holds", methods=GET_OR_HEAD)
def holds(state: State, params: Query) -> Response:
    return _page_of_troubles(state, params, "holds")


@router.api_route("/review", methods=GET_OR_HEAD)
def review(state: State, params: Query) -> Response:
    with state.db.reading() as conn:
        report = ops.review_report(conn, params.text("id"))
    if report is None:
        return show_missing(state, params, "No such review", "Only the latest reviews are kept.")
    return show(state, params, "review", **report)


@router.api_route("/board", methods=GET_OR_HEAD)
def board(state: State, params: Query) -> Response:
    with state.db.reading() as conn:
        report = ops.board_report(
            conn, params.text("lane"), params.text("url"), state.fresh, params.span
        )
    if report is None:
        return show_missing(state, params, "No such board", "It may have moved to another lane.")
    return show(state, params, "board", shown=params.cut(report["jobs"]), **report)


@router.api_route("/jobs", methods=GET_OR_HEAD)
def find_job(state: State, params: Query) -> Response:
    if not (name := params.text("q")):
        return show(state, params, "find", name=name)
    with suppress(BadInputError), state.db.reading() as conn:
        return redirect(f"{HOME}/jobs/{why.look_up_job(conn, name).public_id}")
    return show(state, params, "find", 404, name=name)


@router.api_route("/jobs/{id_or_slug}", methods=GET_OR_HEAD)
def job(state: State, params: Query, id_or_slug: str) -> Response:
    with state.db.reading() as conn:
        try:
            row = require_job(conn, id_or_slug)
        except JobNotFoundError:
            return show(state, params, "find", 404, name=id_or_slug)
        story = why.story_of(conn, row, state.settings.target, state.clock())
        diagnosis = why.why_overdue(conn, row, state.settings.target, state.clock())
    check = verification_of(row, state.fresh)
    return show(state, params, "job", job=row, story=story, check=check, diagnosis=diagnosis)


def _page_of_troubles(state: AppState, params: OpsQuery, template: str) -> Response:
    survey = state.monitor.survey()
    with state.db.reading() as conn:
        troubles = status.troubles(conn, state.settings.target, state.clock())
    return show(state, params, template, survey=survey, troubles=troubles)
