"""Which board is next, and expiring claims so that two workers do not read one at once."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Text, bindparam, cast, select, update

from stillopen.model.boards import Board, Validator
from stillopen.model.observations import Outcome
from stillopen.model.schedule import Timing
from stillopen.store.checking.due import IS_DUE, UNCLAIMED
from stillopen.store.sql import AnyRow, Prepared, unindexed_number
from stillopen.store.tables import boards

LEASE = 15.0
"""A claim's length in seconds. Workers renew theirs, so only a dead worker's claims expire."""
# A busy lane always has reads due, so every twelfth claim goes to details. Such a visit fetches
# twelve, which gives details about half of the requests.
_DETAILS_EVERY = 12

_IN_LANE = (
    select(boards)
    .where(boards.c.lane == bindparam("lane"), UNCLAIMED)
    .limit(1)
    .with_for_update(skip_locked=True, key_share=True)
)
_OLDEST_PROBE, _OLDEST_READ, _OLDEST_DETAIL = (
    Prepared(_IN_LANE.where(column <= bindparam("horizon")).order_by(column))
    for column in (boards.c.probe_due_at, boards.c.read_due_at, boards.c.detail_due_at)
)
_URGENT_READ = Prepared(
    _IN_LANE.where(boards.c.read_by <= bindparam("horizon"))
    # The planner must use the index on `read_by`, which gives the order.
    .where(unindexed_number(boards.c.read_due_at) <= bindparam("horizon"))
    .order_by(boards.c.read_by)
)
_BOARD = update(boards).where(boards.c.id == bindparam("board"))
_UPDATE = Prepared(_BOARD)
_UPDATE_OWN = Prepared(_BOARD.where(boards.c.claimed_by == bindparam("worker")))
_OWN = select(boards.c.id).where(boards.c.claimed_by == bindparam("worker"))
# A row that is locked is being written, by a visit that is about to end.
_RENEW = Prepared(
    update(boards).where(boards.c.id.in_(_OWN.with_for_update(skip_locked=True, key_share=True)))
)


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
    has_probes: bool = False
    """Whether any of its jobs is to be probed, now or later."""


@dataclass(frozen=True, slots=True)
class ClaimRequest:
    """A shift's request for the next due board in its lane."""

    lane: str
    worker: str
    horizon: float
    timing: Timing
    turn: int = 1
    """Counts the shift's claims, so that what is less urgent gets a turn now and then."""
    trial_avoiding: Collection[str] | None = None
    """Set for the first request after a pause, which goes to a healthy board not among these."""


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


def claim(conn: Connection, request: ClaimRequest, now: float) -> Claim | None:
    values = {"lane": request.lane, "horizon": request.horizon, "now": now}
    row, for_details = _next_board(conn, request, values)
    if row is None:
        return None
    if request.trial_avoiding is not None:
        row, for_details = _healthiest_board(conn, request.trial_avoiding, values) or row, False
    _UPDATE.run(conn, {"board": row.id, "claimed_by": request.worker, "claimed_until": now + LEASE})
    probes_due, read_due, details_due = (
        at is not None and at <= now
        for at in (row.probe_due_at, row.read_due_at, row.detail_due_at)
    )
    # Otherwise a board that is always due for a read would never get its details.
    read_due = read_due and not for_details
    return Claim(
        id=row.id,
        lane=request.lane,
        board=board_of(row),
        # A board picked for a trial has nothing due, and is simply read.
        read_due=read_due or not (probes_due or details_due),
        probes_due=probes_due,
        details_due=details_due and not (probes_due or read_due),
        tracked_only=row.tracked_only,
        last_outcome=row.last_outcome and Outcome(row.last_outcome),
        listed_jobs=row.listed_jobs,
        has_probes=row.probe_due_at is not None,
    )


def _next_board(
    conn: Connection, request: ClaimRequest, values: dict[str, Any]
) -> tuple[Any, bool]:
    """In order: due probes, reads that would miss the target, the oldest due read, details.

    Also says whether the board was picked for its details.
    """
    if row := _OLDEST_PROBE.first(conn, values):
        return row, False
    longest_due = _OLDEST_READ.first(conn, values)
    if longest_due and (urgent := _URGENT_READ.first(conn, values)):
        # A new board or a crawl that has waited a whole longest interval gets every second turn.
        waited = longest_due.read_due_at + request.timing.longest < urgent.read_by
        return longest_due if waited and request.turn % 2 else urgent, False
    # Details get the first turn of each twelve, since a short shift may never reach the last.
    if longest_due and (longest_due.read_by is None or request.turn % _DETAILS_EVERY != 1):
        return longest_due, False
    row = _OLDEST_DETAIL.first(conn, values)
    return row or longest_due, row is not None


def _healthiest_board(conn: Connection, avoiding: Collection[str], values: dict[str, Any]) -> Any:
    healthy = (
        _IN_LANE.where(boards.c.failures == 0, boards.c.read_due_at.is_not(None))
        .where(cast(boards.c.id, Text).not_in(avoiding))
        .where(boards.c.verified_at.is_not(None) | IS_DUE)
        .order_by(boards.c.verified_at.is_(None), boards.c.read_due_at > values["horizon"])
        .order_by(boards.c.verified_at.desc())
    )
    return conn.execute(healthy, values).first()


def renew(conn: Connection, worker: str, now: float) -> None:
    _RENEW.run(conn, {"worker": worker, "claimed_until": now + LEASE})


def release(conn: Connection, board_id: int, worker: str, deferred_until: float | None) -> None:
    values = {"claimed_by": None, "claimed_until": deferred_until}
    _UPDATE_OWN.run(conn, {"board": board_id, "worker": worker, **values})


def release_all(conn: Connection, worker: str) -> None:
    own = update(boards).where(boards.c.claimed_by == worker)
    conn.execute(own.values(claimed_by=None, claimed_until=None))
