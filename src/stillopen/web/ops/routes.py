"""The operator's pages: what each one reads."""

import heapq
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends, Response

from stillopen.model.errors import BadInputError
from stillopen.service import planning, status, why
from stillopen.service.jobs import verification_of
from stillopen.store import chores, reviews, traffic
from stillopen.store.reports import lanes as lane_reports
from stillopen.store.reports.lanes import is_lane
from stillopen.store.search import jobs as job_lists
from stillopen.web.dependencies import AppState, State
from stillopen.web.ops.sign_in import HOME, private, redirect, require_operator
from stillopen.web.ops.views import HELPERS, Asked, Query, lane_order
from stillopen.web.rendering import GET_OR_HEAD

_MOST_HOSTS = 10
_LANES_AT_HOME = 6

router = APIRouter(prefix=HOME, include_in_schema=False, dependencies=[Depends(require_operator)])


@router.api_route("", methods=GET_OR_HEAD)
def home(site: State, asked: Query) -> Response:
    survey, now, length = site.monitor.survey(), site.clock(), asked.window.length
    values: dict[str, Any] = {"survey": survey, "series": site.monitor.traffic(length)}
    with site.db.reading() as conn:
        troubles = status.troubles(conn, now)
        names = heapq.nsmallest(_LANES_AT_HOME, survey.lanes, lane_order("", survey, troubles, now))
        values |= {
            "pulse": chores.checker_status(conn, now),
            "review": reviews.latest(conn),
            "by_lane": traffic.of_lanes(conn, names, now - length),
        }
    return _page(site, asked, "home", troubles=troubles, names=names, **values)


@router.api_route("/lanes", methods=GET_OR_HEAD)
def lanes(site: State, asked: Query) -> Response:
    survey, now, words = site.monitor.survey(), site.clock(), asked.text("q").lower()
    with site.db.reading() as conn:
        troubles = status.troubles(conn, now)
        # A lane that is only ever redirected to has no board, and can be paused all the same.
        names = [name for name in survey.lanes.keys() | troubles.penalties.keys() if words in name]
        names.sort(key=lane_order(asked.text("sort"), survey, troubles, now))
        shown = asked.page_of(names)
        by_lane = traffic.of_lanes(conn, shown.rows, now - asked.window.length)
    values = {"survey": survey, "troubles": troubles, "by_lane": by_lane}
    return _page(site, asked, "lanes", shown=shown, found=len(names), **values)


@router.api_route("/lanes/{name:path}", methods=GET_OR_HEAD)
def lane(site: State, asked: Query, name: str) -> Response:
    now, settings = site.clock(), site.settings
    with site.db.reading() as conn:
        if not (name.isprintable() and (name in settings.lanes or is_lane(conn, name))):
            return _missing(site, asked, "No such lane", "No board or host is in it.")
        values = {
            "survey": status.survey(conn, settings.target, now, name),
            "troubles": status.troubles(conn, now),
            "series": traffic.of_lanes(conn, [name], now - asked.window.length)[name],
            "plan": next(iter(planning.plan(conn, settings, now, name)), None),
            "review": reviews.latest(conn),
            "shown": asked.cut(lane_reports.boards_of(conn, name, asked.text("q"), *asked.span)),
            "hosts": lane_reports.hosts_of(conn, name, _MOST_HOSTS),
            "host_count": lane_reports.count_hosts(conn, name),
        }
    return _page(site, asked, "lane", name=name, **values)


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
        recent, number = reviews.recent(conn), asked.text("id")
    chosen = next((each for each in recent if number in ("", str(each.id))), None)
    if number and chosen is None:
        return _missing(site, asked, "No such review", "Only the latest reviews are kept.")
    return _page(site, asked, "review", review=chosen, recent=recent)


@router.api_route("/board", methods=GET_OR_HEAD)
def board(site: State, asked: Query) -> Response:
    with site.db.reading() as conn:
        if (row := lane_reports.board(conn, asked.text("lane"), asked.text("url"))) is None:
            return _missing(site, asked, "No such board", "It may have moved to another lane.")
        ids = lane_reports.job_ids_of(conn, row.id, *asked.span)
        found = job_lists.jobs_by_id(conn, ids)
    jobs = [(found[each], verification_of(found[each], site.fresh_since)) for each in ids]
    return _page(site, asked, "board", board=row, shown=asked.cut(jobs))


@router.api_route("/jobs", methods=GET_OR_HEAD)
def find_job(site: State, asked: Query) -> Response:
    if not (name := asked.text("q")):
        return _page(site, asked, "find", name=name)
    # The address of one of our own pages ends in the id or slug.
    for spelling in dict.fromkeys((name, name.rpartition("/jobs/")[2])):
        with suppress(BadInputError), site.db.reading() as conn:
            return redirect(f"{HOME}/jobs/{why.find_job_id(conn, spelling).public_id}")
    return _page(site, asked, "find", 404, name=name)


@router.api_route("/jobs/{id_or_slug}", methods=GET_OR_HEAD)
def job(site: State, asked: Query, id_or_slug: str) -> Response:
    with site.db.reading() as conn:
        if (row := job_lists.find_job(conn, id_or_slug)) is None:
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
