"""Webhook endpoints, as the operator manages them."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, insert, select, update

from stillopen.model.errors import BadInputError
from stillopen.store.statements import AnyRow
from stillopen.store.tables import events, webhook_retries, webhooks

_FRESH_START = {"failures": 0, "paused_until": 0.0}


def add(
    conn: Connection, url: str, secret: str, changes: Sequence[str], after_event: int, now: float
) -> int:
    if taken := conn.scalar(select(webhooks.c.id).where(webhooks.c.url == url)):
        raise BadInputError(f"that URL is already webhook {taken}; remove it for a new secret")
    row = {"url": url, "secret": secret, "changes": changes, "last_event": after_event}
    statement = insert(webhooks).values(**row, **_FRESH_START, created_at=now, claimed_until=0.0)
    return int(conn.execute(statement.returning(webhooks.c.id)).scalar_one())


def list_all(conn: Connection) -> list[AnyRow]:
    return list(conn.execute(select(webhooks).order_by(webhooks.c.id)))


def backlog(conn: Connection, endpoint: AnyRow) -> tuple[int, int, int]:
    """How many messages are untried, to be retried, and given up."""
    wanted = (events.c.number > endpoint.last_event, events.c.change.in_(endpoint.changes))
    untried = conn.execute(select(func.count()).where(*wanted)).scalar_one()
    counts = select(func.count(), func.count(webhook_retries.c.due_at))
    tried, retrying = conn.execute(counts.where(webhook_retries.c.webhook_id == endpoint.id)).one()
    return untried, retrying, tried - retrying


def remove(conn: Connection, webhook_id: int) -> None:
    # The endpoint's row before its retries, as a delivery locks them.
    conn.execute(select(webhooks.c.id).where(webhooks.c.id == webhook_id).with_for_update())
    conn.execute(delete(webhook_retries).where(webhook_retries.c.webhook_id == webhook_id))
    conn.execute(delete(webhooks).where(webhooks.c.id == webhook_id))


def enable(conn: Connection, webhook_id: int) -> None:
    _change(conn, webhook_id, disabled_at=None, **_FRESH_START)


def disable(conn: Connection, webhook_id: int, now: float) -> None:
    _change(conn, webhook_id, disabled_at=now)


def retry_now(conn: Connection, webhook_id: int, now: float) -> None:
    """Every message that has failed, given up or not, starts over."""
    _change(conn, webhook_id, **_FRESH_START)
    own = webhook_retries.c.webhook_id == webhook_id
    conn.execute(update(webhook_retries).where(own).values(attempts=0, due_at=now))


def rewind(conn: Connection, endpoint: AnyRow, after_event: int) -> None:
    # Never forwards, which would drop what has not been sent yet.
    after_event = min(after_event, endpoint.last_event)
    _change(conn, endpoint.id, last_event=after_event, **_FRESH_START)
    own = webhook_retries.c.webhook_id == endpoint.id
    conn.execute(delete(webhook_retries).where(own, webhook_retries.c.event > after_event))


def _change(conn: Connection, webhook_id: int, **values: object) -> None:
    conn.execute(update(webhooks).where(webhooks.c.id == webhook_id).values(**values))
