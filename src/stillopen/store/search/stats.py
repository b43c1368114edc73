"""Counts openings and closings from the search index, so that any filter applies to them."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, select

from stillopen.model import stats
from stillopen.model.query import Choice, Facet, JobQuery, Order, Status
from stillopen.store.search.find import count_by_key, count_matches, find_keys
from stillopen.store.sql import AsList, is_among
from stillopen.store.tables import jobs

_DURATIONS = select(AsList(jobs.c.closed_at_ms / 1000.0 - jobs.c.first_seen_at)).where(
    is_among(jobs.c.closed_at_ms, "keys")
)


def count_opened(conn: Connection, query: JobQuery, week: int) -> int:
    return count_matches(conn, _tagged(query, [stats.opened_in(week)]))


def count_found_open(conn: Connection, query: JobQuery, weeks: range) -> int:
    return count_matches(conn, _tagged(query, map(stats.found_open_in, weeks)))


def count_closed(conn: Connection, query: JobQuery, weeks: range) -> dict[int, int]:
    """By week. A job that was never seen open did not close while we watched."""
    if query.status is Status.LIVE:
        return {}
    closed = _tagged(_closed_in(query, weeks), [stats.NEVER_SEEN], exclude=True)
    return count_by_key(conn, closed, round(stats.start_of(0) * 1000), round(stats.WEEK * 1000))


def times_to_close(conn: Connection, query: JobQuery, weeks: range, limit: int) -> list[float]:
    """In seconds, for the last jobs to close among those whose opening we saw."""
    if query.status is Status.LIVE:
        return []
    keys = find_keys(conn, _tagged(_closed_in(query, weeks), [stats.SEEN_OPENING]), None, limit)
    return list(conn.scalars(_DURATIONS, {"keys": keys}).one()) if keys else []


def _closed_in(query: JobQuery, weeks: range) -> JobQuery:
    after = max(query.closed_after or 0, stats.start_of(weeks.start))
    return replace(query, status=Status.CLOSED, order=Order.CLOSED, closed_after=after)


def _tagged(query: JobQuery, tags: Iterable[str], *, exclude: bool = False) -> JobQuery:
    return replace(query, choices=(Choice(Facet.OPENED, tuple(tags), exclude), *query.choices))
