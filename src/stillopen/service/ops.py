"""What the operator's pages read. Each function gathers the data for one page."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypedDict

from sqlalchemy import Connection

from stillopen.model.diagnosis import diagnose_board
from stillopen.model.findings import Review
from stillopen.model.problems import Diagnosis, Problem, State
from stillopen.model.times import FreshPeriod
from stillopen.review import overdue
from stillopen.review.capacity import LanePlan
from stillopen.review.employers import Census, Employer, diagnose
from stillopen.service import planning, status
from stillopen.service.jobs import Verification, verification_of
from stillopen.service.status import Survey, Troubles
from stillopen.settings import Settings
from stillopen.store import chores, clock_repair, reindexing, reviews, traffic
from stillopen.store.reports import employers, freshness, job_lists, lanes, symptoms
from stillopen.store.reports.freshness import LateBoard
from stillopen.store.reports.job_lists import JobFilter as JobFilter
from stillopen.store.search.jobs import JobRow, jobs_by_id
from stillopen.store.sql import AnyRow
from stillopen.store.traffic import Series

_MAX_HOSTS = 10
_LANES_IN_OVERVIEW = 6
_EMPLOYERS_IN_OVERVIEW = 10
_LATE_IN_OVERVIEW = 5


class LaneList(TypedDict):
    survey: Survey
    census: Census
    troubles: Troubles
    names: list[str]
    """The lanes to show, in order."""
    by_lane: Mapping[str, Series]
    """The traffic of those lanes."""
    found: int
    """How many lanes there are on all pages together."""


class Overview(LaneList):
    needing: list[Employer]
    """The first few employers that need a person."""
    late: list[tuple[LateBoard, Diagnosis]]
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
    boards: list[tuple[AnyRow, Diagnosis]]
    hosts: Sequence[AnyRow]
    host_count: int


class BoardReport(TypedDict):
    board: AnyRow
    diagnosis: Diagnosis | None
    """None if the board is no longer followed."""
    jobs: list[tuple[JobRow, Verification]]


class BoardList(TypedDict):
    boards: list[tuple[AnyRow, Diagnosis]]
    found: int


class JobList(TypedDict):
    jobs: list[tuple[JobRow, Verification, Diagnosis | None]]
    """Only an overdue job has a diagnosis."""
    found: int


class ReviewReport(TypedDict):
    review: Review | None
    recent: list[Review]


def overview(
    conn: Connection, survey: Survey, census: Census, fresh: FreshPeriod, since: float
) -> Overview:
    """The checkers, the latest review, and the employers and lanes that most need attention."""
    now, troubles = fresh.now, status.troubles(conn, fresh.target, fresh.now)
    lanes = troubles.with_lanes(survey.lanes)
    names = heapq.nsmallest(_LANES_IN_OVERVIEW, lanes, _sort_key("", survey, census, troubles))
    is_late = survey.total.overdue_boards or survey.total.overdue_jobs
    return Overview(
        survey=survey,
        census=census,
        needing=_first_needing(conn, census, troubles),
        late=late_list(conn, fresh, (0, _LATE_IN_OVERVIEW)) if is_late else [],
        troubles=troubles,
        names=names,
        by_lane=traffic.of_lanes(conn, names, since),
        found=len(lanes),
        clock_fault=clock_repair.current_fault(conn, now),
        checkers=chores.checker_status(conn, now),
        review=reviews.latest(conn),
        reindexing=reindexing.progress(conn),
    )


def _first_needing(conn: Connection, census: Census, troubles: Troubles) -> list[Employer]:
    """One employer for each problem comes before a second for any."""
    seen: Counter[Problem] = Counter()
    ranked = []
    for employer_id, problem in census.needing.items():
        seen[problem] += 1
        ranked.append((seen[problem], employer_id))
    ids = [each for _, each in heapq.nsmallest(_EMPLOYERS_IN_OVERVIEW, ranked)]
    # The census may be cached, and older than a removal or a repair.
    ids = [each for each in ids if employers.is_followed(conn, each)]
    found = diagnose(conn, employers.families(conn), ids, troubles.conditions) if ids else ()
    return [each for each in found if each.diagnosis.state is State.NEEDS_YOU]


def late_list(
    conn: Connection, fresh: FreshPeriod, span: tuple[int, int]
) -> list[tuple[LateBoard, Diagnosis]]:
    conditions = symptoms.conditions(conn, fresh.now, fresh.target)
    late = freshness.late_boards(conn, conditions.now, conditions.target, None, span)
    return overdue.of_boards(conn, late, conditions)


def board_list(
    conn: Connection,
    fresh: FreshPeriod,
    lane: str | None,
    *,
    search: str,
    span: tuple[int, int],
    only_overdue: bool = False,
    among: Collection[int] | None = None,
) -> BoardList:
    which = lanes.which_boards(lane, search, fresh if only_overdue else None, among)
    rows = lanes.boards_of(conn, which, *span)
    conditions = symptoms.conditions(conn, fresh.now, fresh.target)
    facts = symptoms.of_boards(conn, [row.id for row in rows])
    boards = [(row, diagnose_board(facts[row.id], conditions)) for row in rows]
    return BoardList(boards=boards, found=lanes.count_boards(conn, which))


def job_list(
    conn: Connection, fresh: FreshPeriod, wanted: JobFilter, span: tuple[int, int]
) -> JobList:
    ids = job_lists.ids(conn, wanted, fresh.now, *span)
    rows = jobs_by_id(conn, ids)
    late = [x for x in ids if (rows[x].verified_at or rows[x].first_seen_at) not in fresh]
    found = overdue.of_jobs(conn, late, symptoms.conditions(conn, fresh.now, fresh.target))
    jobs = [(rows[each], verification_of(rows[each], fresh), found.get(each)) for each in ids]
    return JobList(jobs=jobs, found=job_lists.count(conn, wanted, fresh.now))


def lane_list(
    conn: Connection,
    survey: Survey,
    census: Census,
    fresh: FreshPeriod,
    since: float,
    *,
    search: str,
    sort: str,
    span: tuple[int, int],
) -> LaneList:
    """The lanes whose name contains `search`. `span` is an offset and a limit."""
    troubles, (offset, limit) = status.troubles(conn, fresh.target, fresh.now), span
    found = [name for name in troubles.with_lanes(survey.lanes) if search in name]
    names = sorted(found, key=_sort_key(sort, survey, census, troubles))[offset : offset + limit]
    by_lane = traffic.of_lanes(conn, names, since)
    return LaneList(
        survey=survey,
        census=census,
        troubles=troubles,
        names=names,
        by_lane=by_lane,
        found=len(found),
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
        troubles=status.troubles(conn, settings.target, now),
        series=traffic.of_lanes(conn, [lane], since)[lane],
        plan=next(iter(planning.plan(conn, settings, now, lane)), None),
        review=reviews.latest(conn),
        boards=board_list(conn, FreshPeriod(now, settings.target), lane, search=search, span=span)[
            "boards"
        ],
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
    conditions = symptoms.conditions(conn, fresh.now, fresh.target)
    found = None if board.removed_at else symptoms.of_boards(conn, [board.id])[board.id]
    return BoardReport(
        board=board, diagnosis=found and diagnose_board(found, conditions), jobs=jobs
    )


def review_report(conn: Connection, review_id: str) -> ReviewReport | None:
    """The review with this id, or the latest if the id is blank. None if that id is not stored."""
    recent = reviews.recent(conn)
    chosen = next((each for each in recent if review_id in ("", str(each.id))), None)
    return None if review_id and chosen is None else ReviewReport(review=chosen, recent=recent)


def _sort_key(
    sort: str, survey: Survey, census: Census, troubles: Troubles
) -> Callable[[str], Any]:
    """Sorts lanes by `name`, `jobs` or `boards`. Otherwise those in trouble come first."""

    def key(lane: str) -> Any:
        counts = survey.of_lane(lane)
        if sort in ("jobs", "boards"):
            return -(counts.live_jobs if sort == "jobs" else counts.boards), lane
        return (
            lane not in troubles.incidents,
            troubles.pace_of(lane) != "paused",
            -counts.overdue_jobs,
            -counts.overdue_boards,
            -len(census.at_fault.get(lane, ())),
            -counts.held_jobs,
            -counts.live_jobs,
            lane,
        )

    return str if sort == "name" else key
