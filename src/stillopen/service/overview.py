"""How the boards and lanes stand, for `boards` and `lanes`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from stillopen.model.budget import Budget
from stillopen.model.closing import JobState
from stillopen.model.observations import Outcome
from stillopen.model.standing import Standing
from stillopen.model.times import format_optional_time, format_time
from stillopen.settings import Settings
from stillopen.sources.careers import site
from stillopen.sources.registry import SOURCES
from stillopen.store import budgets, discoveries, incidents, overview
from stillopen.store.statements import AnyRow

Summary = dict[str, Any]


def boards(conn: Connection, settings: Settings, now: float) -> Iterator[Summary]:
    counts, held = overview.jobs_by_board(conn), overview.held_by_board(conn)
    ongoing = incidents.current(conn, now)
    pointed_to = discoveries.found_by(conn)
    for row in overview.followed_boards(conn):
        found = pointed_to.get(row.id, [])
        incident = ongoing.get(row.lane)
        deferred = row.claimed_by is None and (row.claimed_until or 0) > now
        yield {
            "url": row.url,
            "name": row.company or row.name,
            "website": row.website,
            "source": row.source,
            "key": row.key,
            "tracked_only": row.tracked_only,
            "lane": row.lane,
            "state": _state_of(row),
            "detail": row.detail,
            "discovery": _discovery_of(row, found, counts[row.id].total()),
            "found_boards": found,
            "live_jobs": counts[row.id][Standing.LIVE],
            "closed_jobs": counts[row.id][Standing.CLOSED],
            "failures": row.failures,
            "last_checked_at": format_optional_time(row.read_at),
            "last_verified_at": format_optional_time(row.verified_at),
            "overdue": _is_overdue(row, settings, now),
            "next_check_at": format_optional_time(row.read_due_at),
            "deferred_until": format_time(row.claimed_until) if deferred else None,
            **_holds(held.get(row.id, [])),
            "incident_until": format_time(incident.ends_at) if incident else None,
        }


def lanes(conn: Connection, settings: Settings, now: float) -> Iterator[Summary]:
    counts, held_by_board = overview.jobs_by_board(conn), overview.held_by_board(conn)
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    held: defaultdict[str, list[JobState]] = defaultdict(list)
    for row in overview.followed_boards(conn):
        live, overdue = counts[row.id][Standing.LIVE], _is_overdue(row, settings, now)
        totals[row.lane].update(boards=1, live_jobs=live, overdue_boards=int(overdue))
        held[row.lane] += held_by_board.get(row.id, [])
    hosts, stored = overview.hosts_by_lane(conn), budgets.load_all(conn)
    ongoing = incidents.current(conn, now)
    for lane in sorted(totals.keys() | hosts.keys()):
        budget = stored.get(budgets.lane_key(lane), Budget())
        penalty, incident = budget.penalty, ongoing.get(lane)
        paused = penalty.paused_until > now
        yield {
            "lane": lane,
            "state": "paused" if paused else _pace_of(budget),
            "rate": settings.rate_of(lane),
            "hosts": hosts.get(lane, 0),
            **{name: totals[lane][name] for name in ("boards", "live_jobs", "overdue_boards")},
            "requests": budget.requests,
            "paused_until": format_time(penalty.paused_until) if paused else None,
            "pause_cause": penalty.cause if paused else None,
            **_holds(held[lane]),
            "incident_until": format_time(incident.ends_at) if incident else None,
        }


def _state_of(board: AnyRow) -> str:
    if board.last_outcome is None:
        return "tracking" if board.read_due_at is None else "waiting"
    if board.last_outcome == Outcome.OPEN:
        return "incomplete" if board.incomplete and board.source in SOURCES else "ok"
    return str(board.last_outcome)


def _discovery_of(board: AnyRow, found: list[str], jobs: int) -> str | None:
    if found:
        return "found_board"
    if board.source != site.NAME:
        return None
    if jobs:
        return "career_site"
    if board.last_outcome is None:
        return "awaiting_discovery"
    return "nothing_found" if board.last_outcome == Outcome.OPEN else "needs_a_look"


def _is_overdue(board: AnyRow, settings: Settings, now: float) -> bool:
    since: float = board.verified_at or board.added_at
    return board.read_due_at is not None and now - since > settings.target


def _pace_of(budget: Budget) -> str:
    if budget.penalty.on_trial:
        return "on_trial"
    return "recovering" if budget.penalty.slowdown > 1 else "ok"


def _holds(states: list[JobState]) -> Summary:
    last = max(states, key=lambda state: state.held_until or 0, default=JobState())
    return {
        "held_jobs": len(states),
        "hold": last.hold,
        "held_until": format_optional_time(last.held_until),
    }
