"""When a board that has just been read is due again."""

from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from stillopen.model import sharing
from stillopen.model.schedule import next_read, next_try
from stillopen.store.activity import activity_of
from stillopen.store.occasions import Occasion
from stillopen.store.prepared import Prepared
from stillopen.store.statements import AnyRow
from stillopen.store.tables import jobs

_NEXT_DEADLINE = Prepared(
    select(func.min(jobs.c.expires_at).label("at")).where(
        jobs.c.board_id == bindparam("board"),
        jobs.c.expires_at > bindparam("now"),
        jobs.c.closed_at_ms.is_(None),
    )
)


def after_failure(board: AnyRow, occasion: Occasion, failures: int) -> dict[str, Any]:
    """The board's columns. It is urgent only as soon as it was going to be."""
    due_at = next_try(occasion.at, failures, occasion.timing)
    read_by = occasion.at + occasion.timing.longest if board.read_by is None else board.read_by
    return {"read_due_at": due_at, "read_by": max(read_by, due_at)}


def after_listing(
    conn: Connection, board: AnyRow, occasion: Occasion, live_jobs: int, changes: int, more: bool
) -> dict[str, Any]:
    """The board's columns. `more` means that a crawl has yet to finish."""
    at, share, timing = occasion.at, occasion.share, occasion.timing
    activity = sharing.after_read(
        activity_of(board, live_jobs),
        at - (board.verified_at or at),
        live_jobs,
        occasion.requests,
        changes,
    )
    deadline = _NEXT_DEADLINE.first(conn, {"board": board.id, "now": at}).at
    interval = sharing.interval(activity, share, timing)
    due_at = next_read(
        at, sharing.staggered(interval, board.id, at, share, timing), deadline, timing
    )
    return {
        "read_due_at": min(board.read_due_at, at) if more else due_at,
        "read_by": at + sharing.longest_interval(activity, share, timing),
        "read_cost": activity.read_cost,
        "changes": activity.changes,
        "watched_for": activity.watched_for,
    }
