"""Job URLs that the user already has, and what one look at each found."""

from dataclasses import dataclass
from typing import Literal

from stillopen.model.observations import Observation

Verdict = Literal["open", "gone", "unknown"]
OutcomeName = Literal["open", "gone", "blocked", "error", "unclear"]


@dataclass(frozen=True, slots=True)
class JobLink:
    url: str
    title: str | None = None
    """Helps to tell this job from another at the same address."""
    id: str | None = None
    """The caller's own, handed back untouched."""


@dataclass(frozen=True, slots=True)
class CheckResult:
    url: str
    """As given."""
    verdict: Verdict
    outcome: OutcomeName
    """The verdict, with `unknown` told apart."""
    reason: str
    """In plain words, quoting whatever decided."""
    rule: str
    """A short, stable name for the reason."""
    status: int | None = None
    """The HTTP status, if an answer came."""
    id: str | None = None


def result_of(link: JobLink, seen: Observation) -> CheckResult:
    outcome: OutcomeName = seen.outcome.value
    verdict: Verdict = outcome if outcome in ("open", "gone") else "unknown"
    return CheckResult(link.url, verdict, outcome, seen.detail, seen.rule, seen.status, link.id)
