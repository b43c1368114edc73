"""Incidents, and the holds that are more than a small board running out of jobs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from stillopen.model.advice import BOARDS_NAMED, command, first_few
from stillopen.model.closing import Hold
from stillopen.model.explanations import HELD_BECAUSE, OWN_TROUBLE
from stillopen.model.findings import Finding, Topic
from stillopen.model.problems import Problem, advice_for
from stillopen.model.times import HOUR, format_time
from stillopen.review.context import ReviewContext
from stillopen.store.checking import incidents
from stillopen.store.checking.incidents import Incident
from stillopen.store.checking.own_trouble import OwnTrouble
from stillopen.store.reports import freshness
from stillopen.store.reports.freshness import HeldBoard
from stillopen.util import counted

_MANY_JOBS = 10
# By then a passing error has been retried several times.
_PERSISTS = 6 * HOUR


def find(context: ReviewContext) -> Iterator[Finding]:
    """Finds ongoing incidents and notable holds."""
    with context.db.reading() as conn:
        ongoing, held = incidents.current(conn, context.now), freshness.held_boards(conn)
    if context.own_trouble:
        yield _own_trouble(context.own_trouble)
    yield from _incidents(each for each in ongoing.values() if each.lane in context.lanes)
    yield from _holds(held, ongoing, context.settings.target, context.now)


def _own_trouble(trouble: OwnTrouble) -> Finding:
    lanes, until = sorted(trouble.lanes), format_time(trouble.ends_at)
    return Finding(
        kind=Topic.OWN_TROUBLE,
        serious=True,
        summary=f"Since {format_time(trouble.started_at)}, {OWN_TROUBLE}: {first_few(lanes)}. "
        f"Nothing closes on them until they work again, or until {until}.",
        advice=advice_for(Problem.OWN_NETWORK),
        facts={"lanes": len(lanes), "until": until},
    )


def _incidents(ongoing: Iterable[Incident]) -> Iterator[Finding]:
    for each in ongoing:
        yield Finding(
            kind=Topic.INCIDENT,
            serious=True,
            summary=f"Lane {each.lane} has an incident: at {format_time(each.started_at)}, "
            f"{each.boards_lost:,} of the {each.boards_read:,} boards just read had lost every "
            f"job. It closes nothing until they recover, or until {format_time(each.ends_at)}.",
            advice=advice_for(Problem.INCIDENT, lane=each.lane),
            lane=each.lane,
            facts={
                "boards_lost": each.boards_lost,
                "boards_read": each.boards_read,
                "until": format_time(each.ends_at),
            },
        )


def _holds(
    held: Iterable[HeldBoard], in_incident: Collection[str], target: float, now: float
) -> Iterator[Finding]:
    """`held` has those with most jobs first."""
    by_lane = defaultdict(list)
    for board in held:
        persists = board.hold is not Hold.COLLAPSE and now - board.since >= _PERSISTS
        is_notable = board.jobs >= _MANY_JOBS or persists or now > board.until + target
        if is_notable and board.lane not in in_incident:
            by_lane[board.lane].append(board)
    for lane, boards in by_lane.items():
        jobs, worst = sum(board.jobs for board in boards), boards[0]
        urls = list(dict.fromkeys(board.url for board in boards))
        until = format_time(worst.until)
        ends = f"until {until}" if worst.until > now else f"and has awaited a look since {until}"
        yield Finding(
            kind=Topic.HOLDS,
            serious=False,
            summary=f"Lane {lane} is holding {counted(jobs, 'job')} on "
            f"{counted(len(urls), 'board')}: served, though they seem gone. {worst.url} has "
            f"{worst.jobs:,} held ({worst.hold}) {ends}: {HELD_BECAUSE[worst.hold]}.",
            advice=f"{command('why', worst.job_id)} gives the evidence for one. If they are really "
            f"gone: {command('release', '--board', worst.url)}.",
            lane=lane,
            facts={"jobs": jobs, "boards": urls[:BOARDS_NAMED]},
        )
