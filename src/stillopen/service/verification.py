"""How far a job's status can be trusted just now."""

from typing import Literal

from typing_extensions import TypedDict

from stillopen.model.observations import Outcome
from stillopen.model.standing import Standing
from stillopen.model.times import format_optional_time
from stillopen.store.job_lists import JobRow

State = Literal["fresh", "overdue", "unverified", "closed"]


class Counters(TypedDict):
    gone: int
    blocked: int
    error: int
    unclear: int


class Verification(TypedDict):
    state: State
    last_outcome: Literal["open", "gone", "blocked", "error", "unclear"] | None
    counters: Counters
    first_missed_at: str | None
    hold: str | None


def verification_of(row: JobRow, fresh_since: float) -> Verification:
    return Verification(
        state=_state(row, fresh_since),
        last_outcome=row.last_outcome,
        counters=Counters(gone=row.gone, blocked=row.blocked, error=row.error, unclear=row.unclear),
        first_missed_at=format_optional_time(row.first_missed_at),
        hold=row.hold,
    )


def _state(row: JobRow, fresh_since: float) -> State:
    if row.standing == Standing.CLOSED:
        return "closed"
    if row.standing != Standing.LIVE or row.verified_at is None:
        return "unverified"
    if row.verified_at >= fresh_since:
        return "fresh"
    # Overdue is our lateness; unverified is having looked and not seen it open.
    return "overdue" if row.last_outcome == Outcome.OPEN else "unverified"
