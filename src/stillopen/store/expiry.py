"""Rows that have outlived their use. Events, jobs and incidents are never among them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    and_,
    bindparam,
    delete,
    exists,
    func,
    select,
    true,
    tuple_,
)

from stillopen.model.times import DAY
from stillopen.store.budgets import lane_key
from stillopen.store.statements import AnyRow
from stillopen.store.tables import (
    boards,
    budgets,
    events,
    hosts,
    robots,
    traffic,
    usage,
    webhook_retries,
    webhooks,
)

TRAFFIC_KEPT = 14 * DAY
IDLE_KEPT = 30 * DAY
"""No shorter than the gate falls back on an old robots.txt for."""


@dataclass(frozen=True, slots=True)
class Expiry:
    table: Table
    expired: ColumnElement[bool]
    is_sparse: bool = True
    """No index leads to these rows, so the search goes through the table by its key."""


def expiries(now: float) -> list[Expiry]:
    idle_since = now - IDLE_KEPT
    return [
        Expiry(traffic, traffic.c.at < now - TRAFFIC_KEPT, is_sparse=False),
        Expiry(usage, usage.c.resets_at < int(now - DAY), is_sparse=False),
        Expiry(robots, robots.c.fetched_at < idle_since),
        Expiry(budgets, _is_idle_budget(idle_since)),
        # After the budgets: a lane that still has one is in use.
        Expiry(hosts, _is_idle_host(idle_since)),
        Expiry(webhook_retries, _was_given_up(idle_since)),
    ]


def find(conn: Connection, expiry: Expiry, after: AnyRow | None, limit: int) -> Sequence[AnyRow]:
    """The keys of the next rows to delete."""
    key = expiry.table.primary_key.columns
    query = select(*key).where(expiry.expired).limit(limit)
    if expiry.is_sparse:
        query = query.where(true() if after is None else tuple_(*key) > tuple(after)).order_by(*key)
    return conn.execute(query).all()


def forget(conn: Connection, expiry: Expiry, keys: Sequence[AnyRow]) -> int:
    """Leaves a row that has come back into use since it was found."""
    key = expiry.table.primary_key.columns
    this = (column == bindparam(f"key_{column.name}") for column in key)
    rows = [{f"key_{name}": value for name, value in row._mapping.items()} for row in keys]
    return conn.execute(delete(expiry.table).where(*this, expiry.expired), rows).rowcount


def _is_idle_budget(since: float) -> ColumnElement[bool]:
    times = ("slot_at", "next_at", "asked_until", "paused_until", "trial_taken_until")
    lane = func.substr(budgets.c.key, len(lane_key("")) + 1)
    is_lane = budgets.c.key.startswith(lane_key(""))
    return and_(*(budgets.c[name] < since for name in times), ~(is_lane & _is_followed(lane)))


def _is_idle_host(since: float) -> ColumnElement[bool]:
    has_budget = exists().where(budgets.c.key == lane_key("") + hosts.c.lane)
    return and_(hosts.c.placed_at < since, ~has_budget, ~_is_followed(hosts.c.lane))


def _is_followed(lane: ColumnElement[str]) -> ColumnElement[bool]:
    return exists().where(boards.c.lane == lane, boards.c.removed_at.is_(None))


def _was_given_up(before: float) -> ColumnElement[bool]:
    retry = webhook_retries.c
    return and_(
        retry.due_at.is_(None),
        exists().where(events.c.number == retry.event, events.c.at < before),
        # A disabled endpoint gains no more, and is owed them all when it is mended.
        exists().where(webhooks.c.id == retry.webhook_id, webhooks.c.disabled_at.is_(None)),
    )
