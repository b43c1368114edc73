"""The `lane` label of metrics, which has few values however many lanes there are."""

from collections.abc import Iterable

from stillopen.model.vendors import VENDOR_DOMAINS

OTHER = "other"
MOST_CONFIGURED = 100


class LaneLabels:
    """Known vendors and the operator's own lanes go by name, and the rest as one."""

    def __init__(self, configured: Iterable[str] = ()) -> None:
        own = sorted(set(configured) - VENDOR_DOMAINS.keys())
        self.named = frozenset((*VENDOR_DOMAINS, *own[:MOST_CONFIGURED]))

    def of(self, lane: str) -> str:
        return lane if lane in self.named else OTHER
