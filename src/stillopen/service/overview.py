"""How the boards and lanes stand, for `boards` and `lanes`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from stillopen.model.budget import Budget
from stillopen.model.observations import Outcome
from stillopen.model.standing import Standing
from stillopen.model.times import format_optional_time, format_time
from stillopen.service.wording import pace_of
from stillopen.settings import Settings
from stillopen.sources.careers import site
from stillopen.sources.registry import SOURCES
from stillopen.store import budgets, discoveries, incidents
from stillopen.store.reports import freshness, holds, overview
from stillopen.store.reports.freshness import LaneFreshness
from stillopen.store.reports.holds import HeldBoard
from stillopen.store.statements import AnyRow

Summary = dict[str, Any]


def boards(conn: Connection, settings: Settings, now: float) -> Iterator[Summary]:
    counts = overview.jobs_by_board(conn)
    held: defaultdict[int, list[HeldBoard]] = defaultdict(list)
    for board in holds.held_boards(conn):
        held[board.board_id].append(board)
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
    totals = freshness.by_lane(conn, now, settings.target)
    held: defaultdict[str, list[HeldBoard]] = defaultdict(list)
    for board in holds.held_boards(conn):
        held[board.lane].append(board)
    hosts, stored = overview.hosts_by_lane(conn), budgets.load_all(conn)
    ongoing = incidents.current(conn, now)
    for lane in sorted(totals.keys() | hosts.keys()):
        budget = stored.get(budgets.lane_key(lane), Budget())
        penalty, incident = budget.penalty, ongoing.get(lane)
        paused, total = penalty.paused_until > now, totals.get(lane, LaneFreshness())
        yield {
            "lane": lane,
            "state": pace_of(penalty, now),
            "rate": settings.rate_of(lane),
            "hosts": hosts.get(lane, 0),
            **{name: getattr(total, name) for name in ("boards", "live_jobs", "overdue_boards")},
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


def _holds(held: list[HeldBoard]) -> Summary:
    last = max(held, key=lambda each: each.until, default=None)
    return {
        "held_jobs": sum(each.jobs for each in held),
        "hold": last and last.hold,
        "held_until": last and format_time(last.until),
    }
