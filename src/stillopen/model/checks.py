"""The input and the result of checking a job URL on demand."""

from dataclasses import dataclass
from typing import Literal

from stillopen.model.observations import Observation

Verdict = Literal["open", "gone", "unknown"]
OutcomeName = Literal["open", "gone", "blocked", "error", "unclear"]

BOARD_MISSING = "board_missing"
"""The rule for a job whose whole board is missing. The link is broken, but the job may be open."""


@dataclass(frozen=True, slots=True)
class JobLink:
    url: str
    title: str | None = None
    """Helps to tell this job from another at the same address."""
    id: str | None = None
    """The caller's own id, which is copied to the result."""


@dataclass(frozen=True, slots=True)
class CheckResult:
    url: str
    """The URL exactly as it was given."""
    verdict: Verdict
    outcome: OutcomeName
    """Like the verdict, but with `unknown` split into `blocked`, `error` and `unclear`."""
    reason: str
    """An explanation for a person, which quotes the evidence."""
    rule: str
    """A short, stable name for the reason."""
    status: int | None = None
    """The HTTP status, if there was a response."""
    id: str | None = None


def result_of(link: JobLink, observation: Observation) -> CheckResult:
    outcome: OutcomeName = observation.outcome.value
    verdict: Verdict = outcome if outcome in ("open", "gone") else "unknown"
    return CheckResult(
        link.url,
        verdict,
        outcome,
        observation.detail,
        observation.rule,
        observation.status,
        link.id,
    )
