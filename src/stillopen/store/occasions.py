"""What recording a listing and recording a probe have in common."""

from dataclasses import dataclass, field

from sqlalchemy import bindparam, select, update

from stillopen.model.observations import Observation
from stillopen.model.schedule import Timing, next_probe, next_revival_probe
from stillopen.model.sharing import Share
from stillopen.model.times import Clock
from stillopen.store.evidence import Entry, Look
from stillopen.store.prepared import Prepared
from stillopen.store.statements import AnyRow
from stillopen.store.states import (
    JobRecord,
)
from stillopen.store.tables import boards

# The board's row is the lock on all of its jobs.
FOLLOWED = Prepared(
    select(boards)
    .where(boards.c.id == bindparam("board"), boards.c.removed_at.is_(None))
    .with_for_update(key_share=True)
)
UPDATE_BOARD = Prepared(update(boards).where(boards.c.id == bindparam("board")))


@dataclass(frozen=True, slots=True)
class Occasion:
    """When a look was made, and the terms that applied to it."""

    board_id: int
    started_at: float
    at: float
    timing: Timing
    trusted_probe: bool
    lists_jobs: bool = True
    requests: int = 1
    share: Share = field(default_factory=Share)
    clock: Clock | None = None

    def is_overtaken_by(self, other_at: float) -> bool:
        """A newer look stands, unless it lies in the future because the clock was set back.

        The clock is read afresh: a worker can freeze between making a look and storing it.
        """
        return self.started_at < other_at <= (self.clock() if self.clock else self.at)


def entry_of(kind: Look, board: AnyRow, occasion: Occasion, observation: Observation) -> Entry:
    return Entry(
        board_id=board.id,
        kind=kind,
        at=occasion.at,
        lane=board.lane,
        outcome=observation.outcome,
        rule=observation.rule,
        detail=observation.detail,
        url=observation.url,
        status=observation.status,
        confirm_after=occasion.timing.confirm_after,
        trusted_probe=occasion.trusted_probe,
    )


def probe_due(record: JobRecord, occasion: Occasion) -> float | None:
    if not record.wanted:
        return None
    if record.state.closed and not occasion.lists_jobs:
        return next_revival_probe(record.state, occasion.at, occasion.timing)
    return next_probe(record.state, occasion.timing, record.expires_at)
