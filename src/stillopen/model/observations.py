"""The five answers that a look at a board or a job can give."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    OPEN = "open"
    GONE = "gone"
    BLOCKED = "blocked"
    ERROR = "error"
    UNCLEAR = "unclear"

    @property
    def is_failure(self) -> bool:
        """No proper answer came at all, as against one that settles nothing."""
        return self in (Outcome.BLOCKED, Outcome.ERROR)


@dataclass(frozen=True, slots=True)
class Observation:
    """One answer, and why we read it that way."""

    outcome: Outcome
    rule: str
    """A short, stable name such as `http_404`, from a bounded set."""
    detail: str
    """Plain words for a person, quoting whatever decided."""
    url: str = ""
    status: int | None = None
