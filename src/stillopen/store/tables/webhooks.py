"""Webhook endpoints. Each one's outbox is `events` beyond its cursor, plus its retries."""

from sqlalchemy import BigInteger, Column, Double, Index, Table, Text

from stillopen.store.tables.base import Id, Json, count, link, metadata, required

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    # In the clear, unlike a key: signing needs it.
    required("secret", Text),
    required("changes", Json),
    required("created_at", Double),
    Column("disabled_at", Double),
    # Every wanted event up to this one has been delivered or is in `webhook_retries`.
    required("last_event", BigInteger),
    count("delivered"),
    # In a row, not counting one message that fails again and again.
    count("failures"),
    count("last_failed_event"),
    Column("last_error", Text),
    required("paused_until", Double),
    Column("claimed_by", Text),
    required("claimed_until", Double),
    sqlite_autoincrement=True,
)

webhook_retries = Table(
    "webhook_retries",
    metadata,
    link("webhook_id", "webhooks", primary_key=True),
    Column("event", BigInteger, primary_key=True, autoincrement=False),
    count("attempts"),
    # Unset once the message is given up.
    Column("due_at", Double),
    Index(None, "webhook_id", "due_at"),
)
