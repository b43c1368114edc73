"""Lanes and jobs that miss the target, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from stillopen.model.advice import BOARDS_NAMED, command
from stillopen.model.findings import Finding, Topic
from stillopen.model.problems import Diagnosis, Problem, advice_for
from stillopen.model.times import format_duration
from stillopen.model.traffic import period_of
from stillopen.review import overdue
from stillopen.review.capacity import LanePlan, describe_overrun, remedy
from stillopen.review.context import LANES_PER_TOPIC, ReviewContext
from stillopen.store.reports import freshness, refusals
from stillopen.store.reports.freshness import LaneFreshness, LateBoard
from stillopen.util import counted

_LONG_FACTOR = 4
"""A job is reported as long unverified after this many times the target."""
_SAMPLE = 50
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
            # Later lanes appear in the review only as a count, so their details are not loaded.
            is_shown = number <= LANES_PER_TOPIC
            some = freshness.late_boards(conn, now, target, lane, (0, _SAMPLE)) if is_shown else []
            found = overdue.of_boards(conn, some, context.conditions)
            yield over_target(lane, context.lanes[lane], _typical(found), target)
        by_lane = defaultdict(list)
        for board in freshness.unverified_since(conn, now - _LONG_FACTOR * target, now, target):
            by_lane[board.lane].append(board)
        groups = sorted(by_lane.values(), key=lambda each: -sum(board.jobs for board in each))
        worst = [max(each, key=lambda board: board.jobs) for each in groups]
        diagnosed = overdue.of_boards(conn, worst, context.conditions)
    for boards, (board, diagnosis) in zip(groups, diagnosed, strict=True):
        yield long_unverified(boards, board, diagnosis, target, now)


def _typical(found: Sequence[tuple[LateBoard, Diagnosis]]) -> tuple[LateBoard, Diagnosis] | None:
    """The oldest board with the problem that keeps most jobs unverified. A hold is no lateness."""
    jobs: Counter[Problem | None] = Counter()
    for board, diagnosis in found:
        jobs[diagnosis.problem] += board.jobs + 1 if diagnosis.problem is not Problem.HELD else 0
    return max(found, key=lambda each: jobs[each[1].problem], default=None)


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
        advice=f"{advice_for(Problem.NO_CHECKER)} If a checker is running, {command('lanes')} "
        f"shows the pauses, and {command('boards', '--failing')} what fails.",
        facts={"overdue_jobs": jobs, "overdue_boards": boards},
    )


def over_target(
    name: str, lane: LaneFreshness, typical: tuple[LateBoard, Diagnosis] | None, target: float
) -> Finding:
    """`typical` is one of the lane's late boards, if they were looked up."""
    jobs, unvisited = _late_jobs(lane), lane.unvisited_boards
    parts = [f"{jobs:,} of its {counted(lane.live_jobs, 'live job')} unverified"] * bool(jobs)
    parts += [f"{unvisited:,} of its {counted(lane.boards, 'board')} untried"] * bool(unvisited)
    why, advice, problem = "", f"{command('boards')} shows why.", None
    if typical:
        board, found = typical
        why = f" A typical board is {board.url}. {found.summary}"
        advice, problem = found.advice or advice, found.problem
    return Finding(
        kind=Topic.OVER_TARGET,
        serious=_is_serious(lane),
        summary=f"Lane {name} has had {' and '.join(parts)} for longer than the target of "
        f"{format_duration(target)}.{why}",
        advice=advice,
        lane=name,
        facts={
            "overdue_jobs": jobs,
            "live_jobs": lane.live_jobs,
            "unvisited_boards": unvisited,
            "problem": problem,
        },
    )


def long_unverified(
    late: Sequence[LateBoard], worst: LateBoard, found: Diagnosis, target: float, now: float
) -> Finding:
    """`late` holds one lane's boards, and `found` is the diagnosis of the `worst` of them."""
    jobs = sum(board.jobs for board in late)
    age = format_duration(now - min(board.since for board in late))
    urls = [board.url for board in sorted(late, key=lambda board: (-board.jobs, board.url))]
    return Finding(
        kind=Topic.LONG_UNVERIFIED,
        serious=False,
        summary=f"Lane {worst.lane} has {counted(jobs, 'job')} on {counted(len(late), 'board')} "
        f"unverified for over {format_duration(_LONG_FACTOR * target)}, the oldest for {age}. "
        f"Most are on {worst.url}. {found.summary}",
        advice=found.advice or f"{command('why', worst.url)} shows more.",
        lane=worst.lane,
        facts={"jobs": jobs, "boards": urls[:BOARDS_NAMED], "problem": found.problem},
    )


def _is_serious(lane: LaneFreshness) -> bool:
    # One small failing board is not serious, since the fault is probably its employer's.
    return _late_jobs(lane) >= _SERIOUS_LATE_JOBS or lane.overdue_boards > 1


def _late_jobs(lane: LaneFreshness) -> int:
    # Held jobs are not late: they are being checked, and the result is "gone".
    return lane.overdue_jobs - lane.overdue_held_jobs
