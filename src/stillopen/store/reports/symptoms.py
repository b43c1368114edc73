"""Reads the facts that `model.diagnosis` needs, and finds the boards that are worth a diagnosis."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, exists, func, literal, select

from stillopen.model.boards import MOST_PAGES_REFUSED
from stillopen.model.budget import Budget
from stillopen.model.closing import Hold
from stillopen.model.diagnosis import SITE
from stillopen.model.jobs import Standing
from stillopen.model.observations import Outcome
from stillopen.model.symptoms import BoardFacts, Conditions, FailingJobs, JobFacts, LaneFacts, Look
from stillopen.store import budgets, chores
from stillopen.store.checking import incidents, own_trouble
from stillopen.store.reports.freshness import BOARD_NAME, JOB_SINCE, followed, is_overdue
from stillopen.store.sql import AnyRow, unindexed_text
from stillopen.store.tables import (
    HAS_OWN_STATE,
    Watch,
    boards,
    discoveries,
    hosts,
    jobs,
    observations,
    traffic,
)
from stillopen.util import batches

_IDS_PER_QUERY = 2000
_LANE, _ENDPOINT = budgets.lane_key(""), budgets.endpoint_key("")
_looks = observations.alias("looks")
_LOOK = tuple(_looks.c[name] for name in Look._fields)
_OF_BOARD = jobs.c.board_id == boards.c.id
_IS_UNCLOSED = jobs.c.closed_at_ms.is_(None) & (
    (unindexed_text(jobs.c.standing) != Standing.REMOVED.value) | jobs.c.twin_id.is_not(None)
)
_HAS_JOBS = exists().where(_OF_BOARD, _IS_UNCLOSED)
_HAD_JOBS = exists().where(
    _OF_BOARD, jobs.c.verified_at.is_not(None) | jobs.c.closed_at_ms.is_not(None)
)
_HAS_MISSED_JOBS = case(
    (boards.c.read_at.is_(None), exists().where(_OF_BOARD, _IS_UNCLOSED, jobs.c.gone > 0)),
    else_=literal(False),
)
_found = boards.alias("found")
_POINTS_TO_BOARDS = exists().where(
    discoveries.c.site_id == boards.c.id,
    discoveries.c.is_current,
    _found.c.id == discoveries.c.board_id,
    _found.c.removed_at.is_(None),
)
_IS_FAILING_JOB = (
    jobs.c.last_outcome.in_([Outcome.BLOCKED, Outcome.ERROR, Outcome.UNCLEAR])
    & (jobs.c.gone == 0)
    & unindexed_text(jobs.c.standing).in_([Standing.LIVE.value, Standing.STALE.value])
)


def _newest(board_id: Any, job_id: Any, *conditions: ColumnElement[bool]) -> Any:
    """The id of the newest observation of a job or, if `job_id` is None, of its board."""
    each = observations.c
    query = select(each.id).where(each.board_id == board_id, each.job_id == job_id, *conditions)
    query = query.where(each.outcome.is_not(None)).order_by(each.id.desc()).limit(1)
    return query.correlate(boards, jobs).scalar_subquery()


_failed = observations.alias("failed")
_LAST_GOOD_READ = _newest(boards.c.id, None, observations.c.outcome == Outcome.OPEN)
_FAILING_SINCE = (
    select(_failed.c.at)
    .where(_failed.c.board_id == boards.c.id, _failed.c.job_id.is_(None))
    .where(_failed.c.id > func.coalesce(_LAST_GOOD_READ, 0), _failed.c.outcome.is_not(None))
    .order_by(_failed.c.id)
    .limit(1)
    .correlate(boards)
    .scalar_subquery()
)
_BOARD_FACTS = (
    select(
        *(boards.c.id, boards.c.url, BOARD_NAME, boards.c.source, boards.c.lane, hosts.c.endpoint),
        *(boards.c.tracked_only, boards.c.added_at, boards.c.read_at, boards.c.verified_at),
        *(boards.c.read_due_at, boards.c.probe_due_at),
        case((boards.c.claimed_by.is_(None), boards.c.claimed_until)),
        *(boards.c.failures, boards.c.incomplete, boards.c.fallback),
        *(_HAS_JOBS, _HAD_JOBS, _POINTS_TO_BOARDS, _HAS_MISSED_JOBS),
        case((boards.c.last_outcome != Outcome.OPEN, _FAILING_SINCE)).label("failing_since"),
        *_LOOK,
    )
    .outerjoin_from(boards, hosts, hosts.c.host == boards.c.host)
    .outerjoin(_looks, _looks.c.id == _newest(boards.c.id, None))
)
_PLAIN_FIELDS = BoardFacts._fields.index("look")


def suspects(conn: Connection) -> set[int]:
    """The followed boards that may have a problem of their own. No other board can."""
    is_crawled = (boards.c.source == SITE) | boards.c.fallback.is_not(None)
    is_suspect = boards.c.last_outcome.is_not(None) & (
        (boards.c.last_outcome != Outcome.OPEN)
        | (boards.c.failures > 0)
        | boards.c.incomplete.startswith(MOST_PAGES_REFUSED)
        | case(
            (is_crawled, ~_HAS_JOBS & ~_POINTS_TO_BOARDS),
            (boards.c.listed_jobs > 0, ~_HAS_JOBS),
            else_=literal(False),
        )
    )
    with_failing_jobs = select(jobs.c.board_id).where(HAS_OWN_STATE, _IS_FAILING_JOB).distinct()
    found = conn.scalars(select(boards.c.id).where(followed(None), is_suspect))
    return {*found, *conn.scalars(with_failing_jobs)}


def waiting(conn: Connection, now: float, target: float) -> set[int]:
    """The followed boards that are unread or overdue, as `model.diagnosis` tells them."""
    is_unread = case(
        (boards.c.read_due_at.is_not(None), boards.c.last_outcome.is_(None)),
        else_=boards.c.read_at.is_(None) & boards.c.probe_due_at.is_not(None) & ~_HAD_JOBS,
    )
    query = select(boards.c.id).where(followed(None), is_unread | is_overdue(now, target))
    return set(conn.scalars(query))


def of_boards(conn: Connection, board_ids: Collection[int]) -> dict[int, BoardFacts]:
    found = {}
    for batch in batches(board_ids, _IDS_PER_QUERY):
        failing = _failing_jobs(conn, batch)
        for row in conn.execute(_BOARD_FACTS.where(boards.c.id.in_(batch))):
            values: tuple[Any, ...] = (_look_in(row), failing.get(row.id), row.failing_since)
            found[row.id] = BoardFacts(*row[:_PLAIN_FIELDS], *values)
    return found


def of_jobs(conn: Connection, job_ids: Collection[int]) -> dict[int, JobFacts]:
    is_shared = jobs.c.watch == Watch.BOARD.value
    since = case(
        (is_shared, func.coalesce(boards.c.verified_at, boards.c.added_at)), else_=JOB_SINCE
    )
    columns = (jobs.c.board_id, since, is_shared, jobs.c.gone, jobs.c.hold, jobs.c.probe_due_at)
    is_newer = (_looks.c.id == _newest(jobs.c.board_id, jobs.c.id)) & (_looks.c.at >= since)
    query = select(jobs.c.id, *columns, *_LOOK).join_from(jobs, boards).outerjoin(_looks, is_newer)
    found = {}
    for batch in batches(job_ids, _IDS_PER_QUERY):
        for row in conn.execute(query.where(jobs.c.id.in_(batch))):
            _, board_id, at, shared, gone, hold, due_at = row[:7]
            # A job that shares its board's state keeps old values in its own row.
            own = (
                (0, None, None, None)
                if shared
                else (gone, hold and Hold(hold), due_at, _look_in(row))
            )
            found[row.id] = JobFacts(board_id, at, shared, *own)
    return found


def conditions(conn: Connection, now: float, target: float) -> Conditions:
    checkers = chores.checker_status(conn, now)
    lanes = _lanes(conn, now)
    return Conditions(now, target, checkers.running, checkers.last_seen_at, lanes)


def _look_in(row: AnyRow) -> Look | None:
    return row.outcome and Look(Outcome(row.outcome), row.rule, row.status, row.detail)


def _failing_jobs(conn: Connection, board_ids: Collection[int]) -> dict[int, FailingJobs]:
    on_boards = jobs.c.board_id.in_(board_ids)
    failing = (
        select(
            jobs.c.board_id,
            func.count().label("failing"),
            func.min(JOB_SINCE).label("since"),
            func.count(jobs.c.verified_at).label("verified"),
            func.min(jobs.c.probe_due_at).label("due_at"),
            func.max(_newest(jobs.c.board_id, jobs.c.id)).label("look_id"),
        )
        # A failed read of the board marks its jobs too, though their own pages were not tried.
        .where(on_boards, jobs.c.watch == Watch.OWN.value, _IS_FAILING_JOB)
        .where(jobs.c.probed_at > func.coalesce(jobs.c.verified_at, 0))
        .group_by(jobs.c.board_id)
        .subquery()
    )
    total = select(func.count()).where(jobs.c.board_id == failing.c.board_id, _IS_UNCLOSED)
    query = select(failing, total.scalar_subquery().label("total"), *_LOOK).outerjoin_from(
        failing, _looks, _looks.c.id == failing.c.look_id
    )
    return {
        row.board_id: FailingJobs(
            row.failing, row.total, row.since, row.verified > 0, row.due_at, _look_in(row)
        )
        for row in conn.execute(query)
    }


def _lanes(conn: Connection, now: float) -> dict[str, LaneFacts]:
    slowed = budgets.load_slowed(conn, now)
    own = {key.removeprefix(_LANE): each for key, each in slowed.items() if key.startswith(_LANE)}
    paused = {
        key.removeprefix(_ENDPOINT): each
        for key, each in slowed.items()
        if key.startswith(_ENDPOINT) and each.penalty.paused_until > now
    }
    shared: defaultdict[str, dict[str, Budget]] = defaultdict(dict)
    for batch in batches(paused, _IDS_PER_QUERY):
        query = select(hosts.c.lane, hosts.c.endpoint).where(hosts.c.endpoint.in_(batch))
        for lane, endpoint in conn.execute(query.distinct()):
            shared[lane][endpoint] = paused[endpoint]
    ongoing, trouble = incidents.current(conn, now), own_trouble.current(conn, now)
    failing = dict.fromkeys(trouble.lanes, trouble.started_at) if trouble else {}
    on_trial = [name for name, each in own.items() if each.penalty.on_trial]
    refused, due = _refused_since(conn, on_trial), _first_due(conn, on_trial)
    return {
        name: LaneFacts(
            own.get(name, Budget()),
            shared.get(name, {}),
            refused.get(name) or (own[name].slot_at if name in own else None),
            (ongoing[name].started_at, ongoing[name].ends_at) if name in ongoing else None,
            failing.get(name),
            due.get(name),
        )
        for name in {*own, *shared, *ongoing, *failing}
    }


def _first_due(conn: Connection, lanes: Collection[str]) -> dict[str, float]:
    times = (func.min(boards.c.read_due_at), func.min(boards.c.probe_due_at))
    query = select(boards.c.lane, *times).group_by(boards.c.lane)
    return {
        lane: min(known)
        for batch in batches(lanes, _IDS_PER_QUERY)
        for lane, *due in conn.execute(query.where(boards.c.lane.in_(batch)))
        if (known := [at for at in due if at is not None])
    }


def _refused_since(conn: Connection, lanes: Collection[str]) -> dict[str, float]:
    """The start of the first period with a refusal since each lane last had a good answer."""
    served = traffic.alias("served")
    last_served = (
        select(served.c.lane, func.max(served.c.at).label("at"))
        .where(served.c.answered > served.c.robots)
        .group_by(served.c.lane)
    )
    found: dict[str, float] = {}
    for batch in batches(lanes, _IDS_PER_QUERY):
        last = last_served.where(served.c.lane.in_(batch)).subquery()
        query = (
            select(traffic.c.lane, func.min(traffic.c.at))
            .outerjoin_from(traffic, last, last.c.lane == traffic.c.lane)
            .where(traffic.c.lane.in_(batch), traffic.c.at >= func.coalesce(last.c.at, 0))
            .where(traffic.c.throttled + traffic.c.refused + traffic.c.failed > 0)
        )
        found |= dict(conn.execute(query.group_by(traffic.c.lane)).all())
    return found
