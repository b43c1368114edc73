"""How many requests were sent, and how they were answered."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from operator import add

from stillopen.model.times import MINUTE
from stillopen.model.vendors import VENDORS

PERIOD = 10 * MINUTE


@dataclass(slots=True)
class Traffic:
    answered: int = 0
    """Any proper answer, a 404 or a redirect included."""
    throttled: int = 0
    """A 429, or a 503 with Retry-After."""
    refused: int = 0
    """A 403 or a bot wall."""
    failed: int = 0
    """Any other 5xx, a timeout or a broken connection."""
    robots: int = 0
    """How many of all those were for robots.txt."""
    seconds: float = 0.0
    """From sending to the end of the answer, summed."""

    @property
    def requests(self) -> int:
        return self.answered + self.throttled + self.refused + self.failed

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(*map(add, astuple(self), astuple(other)))


def period_of(at: float) -> float:
    return at // PERIOD * PERIOD


# The `lane` label of metrics, which has few values however many lanes there are.

OTHER = "other"
MOST_CONFIGURED = 100


class LaneLabels:
    """Known vendors and the operator's own lanes go by name, and the rest as one."""

    def __init__(self, configured: Iterable[str] = ()) -> None:
        own = sorted(set(configured) - VENDORS.keys())
        self.named = frozenset((*VENDORS, *own[:MOST_CONFIGURED]))

    def of(self, lane: str) -> str:
        return lane if lane in self.named else OTHER
