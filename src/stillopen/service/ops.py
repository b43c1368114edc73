"""What the operator's pages read. Each function gathers the data for one page."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from sqlalchemy import Connection

from stillopen.model.findings import Review
from stillopen.model.times import FreshPeriod
from stillopen.review.capacity import LanePlan
from stillopen.service import planning, status
from stillopen.service.jobs import Verification, verification_of
from stillopen.service.status import Survey, Troubles
from stillopen.settings import Settings
from stillopen.store import chores, clock_repair, reindexing, reviews, traffic
from stillopen.store.reports import lanes
from stillopen.store.search.jobs import JobRow, jobs_by_id
from stillopen.store.sql import AnyRow
from stillopen.store.traffic import Series

_MAX_HOSTS = 10
_LANES_IN_OVERVIEW = 6


class LaneList(TypedDict):
    survey: Survey
    troubles: Troubles
    names: list[str]
    """The lanes to show, in order."""
    by_lane: Mapping[str, Series]
    """The traffic of those lanes."""
    found: int
    """How many lanes there are on all pages together."""


class Overview(LaneList):
    checkers: chores.CheckerStatus
    clock_fault: clock_repair.ClockFault | None
    review: Review | None
    reindexing: reindexing.Progress | None


class LaneReport(TypedDict):
    survey: Survey
    troubles: Troubles
    series: Series
    plan: LanePlan | None
    review: Review | None
    boards: Sequence[AnyRow]
    hosts: Sequence[AnyRow]
    host_count: int


class BoardReport(TypedDict):
    board: AnyRow
    jobs: list[tuple[JobRow, Verification]]


class ReviewReport(TypedDict):
    review: Review | None
    recent: list[Review]


def overview(conn: Connection, survey: Survey, now: float, since: float) -> Overview:
    """The checkers, the latest review, and the lanes that most need attention."""
    troubles = status.troubles(conn, now)
    names = heapq.nsmallest(_LANES_IN_OVERVIEW, survey.lanes, _sort_key("", survey, troubles, now))
    return Overview(
        survey=survey,
        troubles=troubles,
        names=names,
        by_lane=traffic.of_lanes(conn, names, since),
        found=len(survey.lanes),
        clock_fault=clock_repair.current_fault(conn, now),
        checkers=chores.checker_status(conn, now),
        review=reviews.latest(conn),
        reindexing=reindexing.progress(conn),
    )


def lane_list(
    conn: Connection,
    survey: Survey,
    now: float,
    since: float,
    *,
    search: str,
    sort: str,
    span: tuple[int, int],
) -> LaneList:
    """The lanes whose name contains `search`. `span` is an offset and a limit."""
    troubles, (offset, limit) = status.troubles(conn, now), span
    # A lane that is only ever redirected to has no board, but can still be paused.
    found = [name for name in survey.lanes.keys() | troubles.penalties.keys() if search in name]
    names = sorted(found, key=_sort_key(sort, survey, troubles, now))[offset : offset + limit]
    by_lane = traffic.of_lanes(conn, names, since)
    return LaneList(
        survey=survey, troubles=troubles, names=names, by_lane=by_lane, found=len(found)
    )


def lane_report(
    conn: Connection,
    settings: Settings,
    lane: str,
    now: float,
    since: float,
    *,
    search: str,
    span: tuple[int, int],
) -> LaneReport | None:
    """None if there is no such lane. `search` and `span` select among its boards."""
    if not (lane.isprintable() and (lane in settings.lanes or lanes.is_lane(conn, lane))):
        return None
    return LaneReport(
        survey=status.survey(conn, settings.target, now, lane),
        troubles=status.troubles(conn, now),
        series=traffic.of_lanes(conn, [lane], since)[lane],
        plan=next(iter(planning.plan(conn, settings, now, lane)), None),
        review=reviews.latest(conn),
        boards=lanes.boards_of(conn, lane, search, *span),
        hosts=lanes.hosts_of(conn, lane, _MAX_HOSTS),
        host_count=lanes.count_hosts(conn, lane),
    )


def board_report(
    conn: Connection, lane: str, url: str, fresh: FreshPeriod, span: tuple[int, int]
) -> BoardReport | None:
    """None if the lane has no such board. `span` selects among its jobs."""
    if (board := lanes.board(conn, lane, url)) is None:
        return None
    ids = lanes.job_ids_of(conn, board.id, *span)
    rows = jobs_by_id(conn, ids)
    jobs = [(rows[each], verification_of(rows[each], fresh)) for each in ids]
    return BoardReport(board=board, jobs=jobs)


def review_report(conn: Connection, review_id: str) -> ReviewReport | None:
    """The review with this id, or the latest if the id is blank. None if that id is not stored."""
    recent = reviews.recent(conn)
    chosen = next((each for each in recent if review_id in ("", str(each.id))), None)
    return None if review_id and chosen is None else ReviewReport(review=chosen, recent=recent)


def _sort_key(sort: str, survey: Survey, troubles: Troubles, now: float) -> Callable[[str], Any]:
    """Sorts lanes by `name`, `jobs` or `boards`. Otherwise those in trouble come first."""

    def key(lane: str) -> Any:
        counts = survey.of_lane(lane)
        if sort in ("jobs", "boards"):
            return -(counts.live_jobs if sort == "jobs" else counts.boards), lane
        return (
            lane not in troubles.incidents,
            troubles.penalty_of(lane).paused_until <= now,
            -counts.overdue_jobs,
            -counts.overdue_boards,
            -counts.held_jobs,
            -counts.live_jobs,
            lane,
        )

    return str if sort == "name" else key
