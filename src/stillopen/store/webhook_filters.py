"""Chooses the events for an endpoint that has filters.

A filter can be tested only on a job as it is now. So `webhook_jobs` remembers which jobs the
endpoint has, and it hears of one that no longer matches only if it has that job.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from stillopen.model.jobs import Change
from stillopen.model.query import JobQuery
from stillopen.model.webhooks import Told, change_through_filters
from stillopen.store.events import events_after, last_event
from stillopen.store.search.find import find_keys
from stillopen.store.search.matching import matching
from stillopen.store.sql import AnyRow, insert_or_ignore, upsert
from stillopen.store.tables import events, jobs, webhook_jobs
from stillopen.util import batches

_MOST_AT_ONCE = 256
"""The most events that one transaction passes over."""
_MOST_COUNTED = 10_000
_PAGE = 5000


class Passed(NamedTuple):
    event: AnyRow
    change: Change | None
    """None if the event is nothing to the endpoint."""


def start(conn: Connection, webhook_id: int, query: JobQuery, after_event: int) -> None:
    """Takes the endpoint to have the jobs that matched at its cursor, as from an export."""
    first = select(func.min(events.c.number)).where(events.c.number > after_event)
    later = select(events.c.job_id, events.c.change).where(
        events.c.number.in_(first.group_by(events.c.job_id))
    )
    first_change = dict(conn.execute(later).all())
    # We cannot know whether a job that was edited since then matched before.
    held = {job for job, change in first_change.items() if change == Change.UPDATED}
    before = None
    while keys := find_keys(conn, query, before, _PAGE):
        found = conn.scalars(select(jobs.c.id).where(jobs.c.sort_id.in_(keys)))
        held.update(job for job in found if first_change.get(job) != Change.CREATED)
        before = keys[-1]
    row = {"webhook_id": webhook_id, "event": after_event, "change": Change.CREATED}
    for batch in batches(held, _PAGE):
        conn.execute(insert_or_ignore(webhook_jobs), [{**row, "job_id": job} for job in batch])


def forget(conn: Connection, webhook_id: int) -> None:
    conn.execute(delete(webhook_jobs).where(webhook_jobs.c.webhook_id == webhook_id))


def next_event(conn: Connection, endpoint: AnyRow, query: JobQuery, horizon: int) -> Passed | None:
    """The next event to send or, if a long run has none, the last one of that run."""
    last = None
    for event, change in islice(_untried(conn, endpoint, query, horizon), _MOST_AT_ONCE):
        if change:
            _remember(conn, endpoint.id, event, change)
            if change in endpoint.changes:
                return Passed(event, change)
        last = Passed(event, None)
    return last


def retried(conn: Connection, endpoint: AnyRow, query: JobQuery, event: AnyRow) -> Change | None:
    """What a failed message says now. The job may have left the filters since."""
    [(_, change)] = _through_filters(conn, endpoint.id, query, [event], {})
    return change if change in endpoint.changes else None


def count_waiting(conn: Connection, endpoint: AnyRow, query: JobQuery) -> int:
    """Only the first events are tested. The rest count as if they all matched."""
    tested = list(islice(_untried(conn, endpoint, query, last_event(conn)), _MOST_COUNTED))
    after = tested[-1].event.number if tested else endpoint.last_event
    rest = conn.execute(select(func.count()).where(events.c.number > after)).scalar_one()
    return sum(each.change in endpoint.changes for each in tested) + rest


def _untried(conn: Connection, endpoint: AnyRow, query: JobQuery, horizon: int) -> Iterator[Passed]:
    told: dict[int, Told] = {}
    # The first event is often the one to send, so the pages start small.
    after, size = endpoint.last_event, 1
    while page := [each for each in events_after(conn, after, size) if each.number <= horizon]:
        yield from _through_filters(conn, endpoint.id, query, page, told)
        after, size = page[-1].number, min(4 * size, _MOST_AT_ONCE)


def _through_filters(
    conn: Connection,
    webhook_id: int,
    query: JobQuery,
    page: Sequence[AnyRow],
    told: dict[int, Told],
) -> Iterator[Passed]:
    """`told` carries what earlier pages have done, which may not be stored."""
    ids = {event.job_id for event in page}
    stored = select(webhook_jobs).where(
        webhook_jobs.c.webhook_id == webhook_id, webhook_jobs.c.job_id.in_(ids - told.keys())
    )
    told |= {row.job_id: Told(row.event, Change(row.change)) for row in conn.execute(stored)}
    matches = matching(conn, query, ids)
    for event in page:
        job, number, last = event.job_id, event.number, told.get(event.job_id)
        change = change_through_filters(number, Change(event.change), job in matches, last)
        if change and (last is None or number > last.event):
            told[job] = Told(number, change)
        yield Passed(event, change)


def _remember(conn: Connection, webhook_id: int, event: AnyRow, change: Change) -> None:
    this = (webhook_jobs.c.webhook_id == webhook_id, webhook_jobs.c.job_id == event.job_id)
    # A replay does not take the endpoint back to what it had then.
    if event.number > (conn.scalar(select(webhook_jobs.c.event).where(*this)) or 0):
        row = {"webhook_id": webhook_id, "job_id": event.job_id, "event": event.number}
        conn.execute(upsert(webhook_jobs), {**row, "change": change})
