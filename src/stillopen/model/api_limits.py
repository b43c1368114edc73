"""What a key may do, and how much of it. Limits run in fixed windows of UTC time."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from stillopen.model.times import DAY, MINUTE


class Scope(StrEnum):
    READ = "read"
    ADMIN = "admin"


class LimitWindow(StrEnum):
    MINUTE = "minute"
    DAY = "day"
    MONTH = "month"
    """Counts the jobs that were served. The others count requests."""


@dataclass(frozen=True, slots=True)
class Limits:
    """None is no limit."""

    per_minute: int | None = None
    per_day: int | None = None
    per_month: int | None = None

    def of(self, meter: LimitWindow) -> int | None:
        limit: int | None = getattr(self, f"per_{meter}")
        return limit


def resets_at(meter: LimitWindow, now: float) -> int:
    if meter is LimitWindow.MONTH:
        today = datetime.fromtimestamp(now, UTC)
        first = datetime(today.year + today.month // 12, today.month % 12 + 1, 1, tzinfo=UTC)
        return int(first.timestamp())
    length = MINUTE if meter is LimitWindow.MINUTE else DAY
    return int((now // length + 1) * length)


def overdrawn(
    limits: Limits, used: Mapping[LimitWindow, int], more: Mapping[LimitWindow, int]
) -> LimitWindow | None:
    """Of the limits that `more` would pass, the one that takes longest to reset."""
    for meter in reversed(LimitWindow):
        limit = limits.of(meter)
        if meter in more and limit is not None and used.get(meter, 0) + more[meter] > limit:
            return meter
    return None
