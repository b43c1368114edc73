"""The operator's pages: what each one reads."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends, Response

from stillopen.model.errors import BadInputError
from stillopen.service import ops, status, why
from stillopen.service.jobs import JobNotFoundError, require_job, verification_of
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops.sign_in import HOME, private, redirect, require_operator
from stillopen.web.ops.views import HELPERS, Asked, Query
from stillopen.web.rendering import GET_OR_HEAD

router = APIRouter(prefix=HOME, include_in_schema=False, dependencies=[Depends(require_operator)])


@router.api_route("", methods=GET_OR_HEAD)
def home(site: State, asked: Query) -> Response:
    survey, now, length = site.monitor.survey(), site.clock(), asked.window.length
    series = site.monitor.traffic(length)
    with site.db.reading() as conn:
        report = ops.overview(conn, survey, now, now - length)
    return _page(site, asked, "home", series=series, **report)


@router.api_route("/lanes", methods=GET_OR_HEAD)
def lanes(site: State, asked: Query) -> Response:
    survey, now = site.monitor.survey(), site.clock()
    since, search, sort = now - asked.window.length, asked.text("q").lower(), asked.text("sort")
    with site.db.reading() as conn:
        report = ops.lane_list(conn, survey, now, since, search=search, sort=sort, span=asked.span)
    return _page(site, asked, "lanes", shown=asked.cut(report["names"]), **report)


@router.api_route("/lanes/{name:path}", methods=GET_OR_HEAD)
def lane(site: State, asked: Query, name: str) -> Response:
    now = site.clock()
    since, search = now - asked.window.length, asked.text("q")
    with site.db.reading() as conn:
        report = ops.lane_report(
            conn, site.settings, name, now, since, search=search, span=asked.span
        )
    if report is None:
        return _missing(site, asked, "No such lane", "No board or host is in it.")
    return _page(site, asked, "lane", name=name, shown=asked.cut(report["boards"]), **report)


@router.api_route("/overdue", methods=GET_OR_HEAD)
def overdue(site: State, asked: Query) -> Response:
    return _page_of_troubles(site, asked, "overdue")


@router.api_route("/pauses", methods=GET_OR_HEAD)
def pauses(site: State, asked: Query) -> Response:
    return _page_of_troubles(site, asked, "pauses")


@router.api_route("/holds", methods=GET_OR_HEAD)
def holds(site: State, asked: Query) -> Response:
    return _page_of_troubles(site, asked, "holds")


@router.api_route("/review", methods=GET_OR_HEAD)
def review(site: State, asked: Query) -> Response:
    with site.db.reading() as conn:
        report = ops.review_report(conn, asked.text("id"))
    if report is None:
        return _missing(site, asked, "No such review", "Only the latest reviews are kept.")
    return _page(site, asked, "review", **report)


@router.api_route("/board", methods=GET_OR_HEAD)
def board(site: State, asked: Query) -> Response:
    with site.db.reading() as conn:
        report = ops.board_report(
            conn, asked.text("lane"), asked.text("url"), site.fresh_since, asked.span
        )
    if report is None:
        return _missing(site, asked, "No such board", "It may have moved to another lane.")
    return _page(site, asked, "board", shown=asked.cut(report["jobs"]), **report)


@router.api_route("/jobs", methods=GET_OR_HEAD)
def find_job(site: State, asked: Query) -> Response:
    if not (name := asked.text("q")):
        return _page(site, asked, "find", name=name)
    # The address of one of our own pages ends in the id or slug.
    for spelling in dict.fromkeys((name, name.rpartition("/jobs/")[2])):
        with suppress(BadInputError), site.db.reading() as conn:
            return redirect(f"{HOME}/jobs/{why.look_up_job(conn, spelling).public_id}")
    return _page(site, asked, "find", 404, name=name)


@router.api_route("/jobs/{id_or_slug}", methods=GET_OR_HEAD)
def job(site: State, asked: Query, id_or_slug: str) -> Response:
    with site.db.reading() as conn:
        try:
            row = require_job(conn, id_or_slug)
        except JobNotFoundError:
            return _page(site, asked, "find", 404, name=id_or_slug)
        told = why.story_of(conn, row, site.settings.target, site.clock())
    check = verification_of(row, site.fresh_since)
    return _page(site, asked, "job", job=row, story=told, check=check)


def _page_of_troubles(site: AppState, asked: Asked, template: str) -> Response:
    survey = site.monitor.survey()
    with site.db.reading() as conn:
        troubles = status.troubles(conn, site.clock())
    return _page(site, asked, template, survey=survey, troubles=troubles)


def _missing(site: AppState, asked: Asked, heading: str, text: str) -> Response:
    return _page(site, asked, "missing", 404, heading=heading, text=text)


def _page(
    site: AppState, asked: Asked, template: str, status: int = 200, /, **values: Any
) -> Response:
    values |= {"now": site.clock(), "settings": site.settings, "asked": asked}
    return private(f"{template}.html", status, **HELPERS, **values)
