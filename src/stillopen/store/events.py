"""Reads the log of changes to jobs, oldest first."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, select, update

from stillopen.model.jobs import Change, Standing
from stillopen.store.sql import AnyRow, unindexed_number
from stillopen.store.tables import IS_LISTED, WITHDRAWAL, counter, event_countries, events, jobs


def last_event(conn: Connection) -> int:
    return int(conn.execute(select(counter.c.last_event)).scalar_one())


def is_valid_cursor(conn: Connection, number: int) -> bool:
    """Whether this database could have issued the number as a cursor."""
    at_or_next = select(events.c.number).where(events.c.number.between(number, number + 1))
    return (
        number == 0 or bool(conn.execute(at_or_next.limit(1)).first()) or number == last_event(conn)
    )


def skip_numbers(conn: Connection, now: float) -> None:
    """Skips event numbers after a restore, so that none issued since the backup is reused.

    The new number comes from the clock, which also keeps two restores of one backup apart.
    """
    conn.execute(update(counter).values(last_event=max(last_event(conn), int(now * 1000))))


def last_event_before(conn: Connection, at: float) -> int:
    """Workers commit out of order, so a few events after this one may be from before `at`."""
    # The search must use the index of times, not walk the table from its start.
    first = conn.scalar(
        select(func.min(unindexed_number(events.c.number))).where(events.c.at >= at)
    )
    return last_event(conn) if first is None else int(first) - 1


def events_after(
    conn: Connection, number: int, limit: int, countries: Sequence[str] = ()
) -> Sequence[AnyRow]:
    query = select(events).where(events.c.number > number).order_by(events.c.number)
    if countries:
        found = event_countries.c.number
        numbers: list[int] = []
        for country in countries:
            # Once a page is full, only earlier events can still get onto it.
            end = numbers[-1] if len(numbers) == limit else 2**63 - 1
            in_country = select(found).where(
                event_countries.c.country == country, found.between(number + 1, end)
            )
            numbers = sorted({*numbers, *conn.scalars(in_country.order_by(found).limit(limit))})[
                :limit
            ]
        query = query.where(events.c.number.in_(numbers))
    return conn.execute(query.limit(limit)).all()


def withdrawals_after(
    conn: Connection, number: int, limit: int, countries: Sequence[str] = ()
) -> Sequence[AnyRow]:
    """Leaves out jobs that are live again, which a client would otherwise drop by mistake."""
    query = (
        select(events.c.number, events.c.at, jobs.c.public_id)
        .join_from(events, jobs)
        .where(WITHDRAWAL, events.c.number > number)
        .where((jobs.c.standing != Standing.LIVE) | ~IS_LISTED)
    )
    if countries:
        in_country = event_countries.c.country.in_(countries)
        query = query.where(exists().where(in_country, event_countries.c.number == events.c.number))
    return conn.execute(query.order_by(events.c.number).limit(limit)).all()


def closures_after(conn: Connection, at_ms: int, public_id: str, limit: int) -> Sequence[AnyRow]:
    """A job that closed while it was listed stays here, since a client may have yet to hear."""
    closed_at = jobs.c.closed_at_ms
    last_change = select(events.c.change).where(events.c.job_id == jobs.c.id)
    last_change = last_change.order_by(events.c.number.desc()).limit(1)
    query = select(jobs.c.public_id, closed_at, jobs.c.closed_reason).where(
        closed_at >= at_ms,
        (closed_at > at_ms) | (jobs.c.public_id > public_id),
        IS_LISTED | (last_change.scalar_subquery() == Change.DELISTED),
    )
    return conn.execute(query.order_by(closed_at).limit(limit)).all()
