"""How many jobs opened and closed in each week, and how long they stayed open."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.query import Status
from stillopen.model.stats import start_of, week_of
from stillopen.model.times import DAY, format_time
from stillopen.service.filters import FILTERS, query_of
from stillopen.service.parameters import Parameter, one_of, whole_number
from stillopen.store.search import stats

DEFAULT_WEEKS, MAX_WEEKS = 12, 53
MOST_TIMED = 10_000
"""Each job that is timed costs a read of its row."""

PARAMETERS = (
    *(each for each in FILTERS if each.name not in ("status", "sort", "include_description")),
    Parameter("status", one_of(Status), "Default: any."),
    Parameter(
        "weeks",
        whole_number(1, MAX_WEEKS),
        f"How many weeks, up to and including this one. Default: {DEFAULT_WEEKS}.",
    ),
)


class Week(TypedDict):
    week: str
    """The date of its Monday."""
    opened: int
    closed: int


class TimeToClose(TypedDict):
    jobs: int
    median_days: float | None
    p25_days: float | None
    p75_days: float | None


class Stats(TypedDict):
    weeks: list[Week]
    opened: int
    closed: int
    already_open: int
    time_to_close: TimeToClose
    as_of: str


def stats_of(conn: Connection, values: Mapping[str, Any], now: float) -> Stats:
    """`values` are the parsed `PARAMETERS`."""
    query = query_of({"status": Status.ANY, **values})
    end = week_of(now) + 1
    numbers = range(end - values.get("weeks", DEFAULT_WEEKS), end)
    counts = stats.count_weeks(conn, query, numbers, MOST_TIMED)
    weeks = [
        Week(
            week=format_time(start_of(number))[:10],
            opened=counts.opened[number],
            closed=counts.closed[number],
        )
        for number in numbers
    ]
    return Stats(
        weeks=weeks,
        opened=sum(week["opened"] for week in weeks),
        closed=sum(week["closed"] for week in weeks),
        already_open=counts.already_open,
        time_to_close=_summary(counts.times_to_close),
        as_of=format_time(now),
    )


def _summary(durations: Sequence[float]) -> TimeToClose:
    if not durations:
        return TimeToClose(jobs=0, median_days=None, p25_days=None, p75_days=None)
    is_alone = len(durations) == 1
    cuts = [*durations] * 3 if is_alone else statistics.quantiles(durations, method="inclusive")
    low, median, high = (round(max(each, 0) / DAY, 1) for each in cuts)
    return TimeToClose(jobs=len(durations), median_days=median, p25_days=low, p75_days=high)
