"""Lanes that close or reopen far more jobs than they usually do.

A job stays open for about a month, so a lane closes about 3% of its jobs on an ordinary day.
"""

from collections import Counter
from collections.abc import Iterator

from stillopen.model.advice import command
from stillopen.model.findings import Finding, Topic
from stillopen.model.times import DAY, format_time
from stillopen.model.traffic import PERIOD
from stillopen.review.context import ReviewContext
from stillopen.store.reports import turnover
from stillopen.store.reports.turnover import Turnover
from stillopen.util import counted

_MIN_CLOSED, _CLOSED_SHARE = 20, 0.25
_MIN_REOPENED, _REOPENED_SHARE = 5, 0.10
_TIMES_USUAL = 3
# From this many boards on, one employer's decision cannot be the cause.
_MANY_BOARDS = 5


def find(context: ReviewContext) -> Iterator[Finding]:
    """Finds lanes that closed or reopened unusually many jobs in the last day."""
    since, days = context.since, max(context.days_before, 1.0)
    live = Counter({name: lane.live_jobs for name, lane in context.lanes.items()})
    with context.db.reading() as conn:
        closed = turnover.closed(conn, since, max(2 * context.settings.target, DAY))
        closed = {
            lane: counts for lane, counts in closed.items() if closes_many(counts, live[lane])
        }
        closed_before = turnover.closings(conn, closed, context.known_since, since)
        reopened = turnover.reopened(conn, since, context.now + PERIOD)
        reopened = {lane: counts for lane, counts in reopened.items() if reopens_many(counts)}
        reopened_before = turnover.reopened(conn, context.known_since, since, reopened)
        closed_lately = turnover.closings(conn, reopened, since - DAY, context.now + PERIOD)
    findings = [
        closure_rate(lane, counts, live[lane], closed_before.get(lane, 0) / days, since - DAY)
        for lane, counts in sorted(closed.items(), key=lambda each: -each[1].jobs)
    ]
    for lane, counts in sorted(reopened.items(), key=lambda each: -each[1].jobs):
        usual = reopened_before[lane].jobs / days if lane in reopened_before else 0.0
        findings.append(
            reopening_rate(
                lane, counts, closed_lately.get(lane, 0), usual, context.settings.confirm_after
            )
        )
    yield from filter(None, findings)


def closes_many(closed: Turnover, live: int) -> bool:
    return closed.jobs >= max(_MIN_CLOSED, _CLOSED_SHARE * (live + closed.jobs))


def reopens_many(reopened: Turnover) -> bool:
    return reopened.jobs >= _MIN_REOPENED


def closure_rate(
    lane: str, closed: Turnover, live: int, usual: float, since: float
) -> Finding | None:
    """`usual` is the lane's normal closings per day. The advice offers to retract from `since`."""
    if not closes_many(closed, live) or closed.jobs < _TIMES_USUAL * usual:
        return None
    share = closed.jobs / (live + closed.jobs)
    undo = command(
        "retract", "--lane", lane, "--outcome", "gone", "--since", format_time(since), "--dry-run"
    )
    return Finding(
        kind=Topic.CLOSURE_RATE,
        serious=closed.boards >= _MANY_BOARDS,
        summary=f"Lane {lane} closed {closed.jobs:,} jobs on {counted(closed.boards, 'board')} in "
        f"a day: {share:.0%} of its jobs, against {usual:,.1f} a day before.",
        advice=f"{command('why', closed.job_id)} tells the story of one. If they are live, {undo} "
        "shows what would reopen, and without --dry-run it reopens them.",
        lane=lane,
        facts={"closed": closed.jobs, "boards": closed.boards, "share": share, "usual": usual},
    )


def reopening_rate(
    lane: str, reopened: Turnover, closings: int, usual: float, confirm_after: float
) -> Finding | None:
    """`closings` covers the last two days. `usual` is the lane's normal reopenings per day."""
    threshold = max(_REOPENED_SHARE * closings, _TIMES_USUAL * usual)
    if not reopens_many(reopened) or reopened.jobs < threshold:
        return None
    return Finding(
        kind=Topic.REOPENING_RATE,
        serious=reopened.boards >= _MANY_BOARDS,
        summary=f"Lane {lane} reopened {reopened.jobs:,} jobs on "
        f"{counted(reopened.boards, 'board')} in a day, against {usual:,.1f} a day before. "
        "They may have been closed while they were live.",
        advice=f"{command('why', reopened.job_id)} tells the story of one. If they were missing "
        "only briefly, wait longer before closing, with this at the top of stillopen.toml:",
        setting=f'confirm_after = "{max(round(confirm_after * 4 / 60), 30)}m"',
        lane=lane,
        facts={"reopened": reopened.jobs, "boards": reopened.boards, "usual": usual},
    )
