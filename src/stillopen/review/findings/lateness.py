"""Lanes and jobs that miss the target, and why."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from stillopen.model.advice import BOARDS_NAMED, command
from stillopen.model.findings import Finding, Topic
from stillopen.model.penalties import Penalty
from stillopen.model.times import format_duration, format_time
from stillopen.model.traffic import period_of
from stillopen.review.capacity import LanePlan, describe_overrun, remedy
from stillopen.review.context import LANES_PER_TOPIC, ReviewContext
from stillopen.store import budgets
from stillopen.store.reports import freshness, refusals
from stillopen.store.reports.freshness import LaneFreshness, LateBoard
from stillopen.util import counted

_LONG_FACTOR = 4
"""A job is reported as long unverified after this many times the target."""
_LATE_SHARE = 0.05
_SERIOUS_LATE_JOBS = 100


def find(context: ReviewContext) -> Iterator[Finding]:
    """Finds lanes that are over the target, and jobs that have long gone unverified."""
    now, target, late = context.now, context.settings.target, late_lanes(context.lanes)
    with context.db.reading() as conn:
        if late and refusals.first_period(conn, period_of(now - target)) is None:
            yield idle(context.lanes, target)
            return
        for number, lane in enumerate(late):
            oldest, penalty = None, Penalty()
            # Later lanes appear in the review only as a count, so their details are not loaded.
            if number <= LANES_PER_TOPIC:
                key = budgets.lane_key(lane)
                penalty = budgets.load(conn, [key])[key].penalty
                oldest = next(iter(freshness.overdue_boards(conn, now, target, lane, 1)), None)
            yield over_target(lane, context.lanes[lane], oldest, penalty, target, now)
        unverified = freshness.unverified_since(conn, now - _LONG_FACTOR * target)
    yield from long_unverified(unverified, target, now)


def why_late(board: LateBoard, penalty: Penalty, now: float) -> str:
    """Explains why the board is late. `penalty` is that of the board's lane."""
    if penalty.paused_until > now:
        return f"its lane is paused until {format_time(penalty.paused_until)}: {penalty.cause}"
    if board.failures:
        reads = "read" if board.failures == 1 else f"{board.failures:,} reads"
        return f"its last {reads} failed: {board.detail}"
    if board.deferred_until and board.deferred_until > now:
        return f"it waits for another server's pause to end at {format_time(board.deferred_until)}"
    return "it is waiting for its turn"


def over_capacity(plans: Iterable[LanePlan]) -> Iterator[Finding]:
    for plan in plans:
        if not plan.meets_target:
            advice, setting = remedy(plan)
            names = ("hours", "target_hours", "requests", "limited_by", "needed_rate")
            yield Finding(
                kind=Topic.OVER_CAPACITY,
                serious=True,
                summary=describe_overrun(plan),
                advice=advice,
                setting=setting,
                lane=plan.lane,
                facts={name: getattr(plan, name) for name in names},
            )


def late_lanes(lanes: Mapping[str, LaneFreshness]) -> list[str]:
    """Returns the late lanes, worst first. A few failing boards do not make a lane late."""
    late = [
        name
        for name, lane in lanes.items()
        if _late_jobs(lane) > _LATE_SHARE * lane.live_jobs
        or lane.unvisited_boards > _LATE_SHARE * lane.boards
    ]
    return sorted(
        late, key=lambda name: (not _is_serious(lanes[name]), -_late_jobs(lanes[name]), name)
    )


def idle(lanes: Mapping[str, LaneFreshness], target: float) -> Finding:
    """The finding for when lanes are late because no request was sent at all."""
    jobs = sum(map(_late_jobs, lanes.values()))
    boards = sum(lane.overdue_boards for lane in lanes.values())
    return Finding(
        kind=Topic.OVER_TARGET,
        serious=True,
        summary=f"No request was sent within the target of {format_duration(target)}: "
        f"{counted(jobs, 'live job')} and {counted(boards, 'board')} are over it.",
        advice=f"Start {command('run')}, or run {command('sweep')} from cron. If a checker is "
        f"running, {command('lanes')} shows the pauses, and {command('boards')} what fails.",
        facts={"overdue_jobs": jobs, "overdue_boards": boards},
    )


def over_target(
    name: str,
    lane: LaneFreshness,
    oldest: LateBoard | None,
    penalty: Penalty,
    target: float,
    now: float,
) -> Finding:
    """`oldest` is the lane's most overdue board, if any is."""
    jobs, unvisited = _late_jobs(lane), lane.unvisited_boards
    parts = [f"{jobs:,} of its {counted(lane.live_jobs, 'live job')} unverified"] * bool(jobs)
    parts += [f"{unvisited:,} of its {counted(lane.boards, 'board')} untried"] * bool(unvisited)
    why = f" The oldest is {oldest.url}: {why_late(oldest, penalty, now)}." if oldest else ""
    if penalty.paused_until > now:
        advice = f"It resumes by itself; {command('lanes')} shows when."
    elif oldest and oldest.failures:
        advice = (
            f"{command('boards')} shows what fails. "
            f"If that board is no more: {command('remove', oldest.url)}."
        )
    else:
        advice = (
            f"See whether it has room, with {command('plan', '--lane', name)}, "
            "and whether a checker has been running."
        )
    return Finding(
        kind=Topic.OVER_TARGET,
        serious=_is_serious(lane),
        summary=f"Lane {name} has had {' and '.join(parts)} for longer than the target of "
        f"{format_duration(target)}.{why}",
        advice=advice,
        lane=name,
        facts={"overdue_jobs": jobs, "live_jobs": lane.live_jobs, "unvisited_boards": unvisited},
    )


def long_unverified(boards: Iterable[LateBoard], target: float, now: float) -> Iterator[Finding]:
    by_lane = defaultdict(list)
    for board in sorted(boards, key=lambda board: (-board.jobs, board.url)):
        by_lane[board.lane].append(board)
    for lane, late in by_lane.items():
        jobs, worst = sum(board.jobs for board in late), late[0]
        age = format_duration(now - min(board.since for board in late))
        limit = format_duration(_LONG_FACTOR * target)
        why = f": {why_late(worst, Penalty(), now)}" if worst.failures else ""
        yield Finding(
            kind=Topic.LONG_UNVERIFIED,
            serious=False,
            summary=f"Lane {lane} has {counted(jobs, 'job')} on {counted(len(late), 'board')} "
            f"unverified for over {limit}, the oldest for {age}. "
            f"Most are on {worst.url}{why}.",
            advice=f"{command('boards')} and {command('why', 'JOB')} show what fails. To stop "
            f"serving that board's jobs: {command('remove', worst.url)}.",
            lane=lane,
            facts={"jobs": jobs, "boards": [board.url for board in late[:BOARDS_NAMED]]},
        )


def _is_serious(lane: LaneFreshness) -> bool:
    # One small failing board is not serious, since the fault is probably its employer's.
    return _late_jobs(lane) >= _SERIOUS_LATE_JOBS or lane.overdue_boards > 1


def _late_jobs(lane: LaneFreshness) -> int:
    # Held jobs are not late: they are being checked, and the result is "gone".
    return lane.overdue_jobs - lane.overdue_held_jobs
