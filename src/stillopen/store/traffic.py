"""Counts of requests by lane, source and period."""

from collections.abc import Mapping
from dataclasses import asdict, fields

from sqlalchemy import Connection

from stillopen.model.traffic import Traffic
from stillopen.store.tables import traffic
from stillopen.store.upserts import insert_or_add

Key = tuple[str, float, str]
"""Lane, start of the period, source."""

_ADD = insert_or_add(traffic, *(field.name for field in fields(Traffic)))


def add(conn: Connection, counted: Mapping[Key, Traffic]) -> None:
    # In order, so that two workers lock their rows in the same order.
    rows = [
        {"lane": lane, "at": at, "source": source, **asdict(counted[lane, at, source])}
        for lane, at, source in sorted(counted)
    ]
    conn.execute(_ADD, rows)
