"""Expiring claims, so that two workers do not read one board at once."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, Text, bindparam, cast, select, update

from stillopen.model.boards import Board, Validator
from stillopen.model.observations import Outcome
from stillopen.store.due import DUE_COLUMNS, IS_DUE, UNCLAIMED
from stillopen.store.statements import AnyRow
from stillopen.store.tables import boards

LEASE = 15.0
"""Renewed while the worker lives, so this is how long a dead one keeps its boards."""

_IN_LANE = select(boards).where(boards.c.lane == bindparam("lane"), UNCLAIMED).limit(1)
_FIRST_DUE = [
    _IN_LANE.where(column <= bindparam("horizon")).order_by(column) for column in DUE_COLUMNS
]
_UPDATE = update(boards).where(boards.c.id == bindparam("board"))
_UPDATE_OWN = _UPDATE.where(boards.c.claimed_by == bindparam("worker"))


@dataclass(frozen=True, slots=True)
class Claim:
    id: int
    lane: str
    board: Board
    read_due: bool
    probes_due: bool
    details_due: bool
    tracked_only: bool
    last_outcome: Outcome | None
    listed_jobs: int


def board_of(row: AnyRow) -> Board:
    return Board(
        source=row.source,
        key=row.key,
        host=row.host,
        url=row.url,
        name=row.name,
        company=row.company,
        website=row.website,
        memo=row.memo,
        validator=row.validator and Validator(**row.validator),
    )


def claim(
    conn: Connection,
    lane: str,
    worker: str,
    horizon: float,
    now: float,
    *,
    trial_avoiding: Collection[str] | None = None,
) -> Claim | None:
    """The lane's most urgent board or, for a trial after a pause, a recently healthy one."""
    values = {"lane": lane, "horizon": horizon, "now": now}
    row = next(filter(None, (conn.execute(query, values).first() for query in _FIRST_DUE)), None)
    if row is None:
        return None
    if trial_avoiding is not None:
        healthy = (
            _IN_LANE.where(boards.c.failures == 0, boards.c.read_due_at.is_not(None))
            .where(cast(boards.c.id, Text).not_in(trial_avoiding))
            .where(boards.c.verified_at.is_not(None) | IS_DUE)
            .order_by(boards.c.verified_at.is_(None), boards.c.read_due_at > horizon)
            .order_by(boards.c.verified_at.desc())
        )
        row = conn.execute(healthy, values).first() or row
    conn.execute(_UPDATE, {"board": row.id, "claimed_by": worker, "claimed_until": now + LEASE})
    probes_due, read_due, details_due = (
        (at := getattr(row, column.name)) is not None and at <= now for column in DUE_COLUMNS
    )
    return Claim(
        id=row.id,
        lane=lane,
        board=board_of(row),
        # A board picked for a trial has nothing due, and is simply read.
        read_due=read_due or not (probes_due or details_due),
        probes_due=probes_due,
        details_due=details_due and not (probes_due or read_due),
        tracked_only=row.tracked_only,
        last_outcome=row.last_outcome and Outcome(row.last_outcome),
        listed_jobs=row.listed_jobs,
    )


def renew(conn: Connection, worker: str, now: float) -> None:
    conn.execute(
        update(boards).where(boards.c.claimed_by == worker).values(claimed_until=now + LEASE)
    )


def release(conn: Connection, board_id: int, worker: str, deferred_until: float | None) -> None:
    values = {"claimed_by": None, "claimed_until": deferred_until}
    conn.execute(_UPDATE_OWN, {"board": board_id, "worker": worker, **values})


def release_all(conn: Connection, worker: str) -> None:
    own = update(boards).where(boards.c.claimed_by == worker)
    conn.execute(own.values(claimed_by=None, claimed_until=None))
