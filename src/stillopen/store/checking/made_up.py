"""Stores each site's answer to a made-up address, and allows one such request a day."""

from typing import Any

from sqlalchemy import Connection, select, update

from stillopen.model.times import CLOCK_TOLERANCE, DAY
from stillopen.store.sql import insert_or_ignore
from stillopen.store.tables import made_up_answers as answers


def claim(conn: Connection, host: str, now: float) -> bool:
    """Takes the site's request for the day, if it is free. It is spent even if it then fails."""
    conn.execute(insert_or_ignore(answers), {"host": host, "asked_at": 0.0})
    is_free = ~answers.c.asked_at.between(now - DAY, now + CLOCK_TOLERANCE)
    take = update(answers).where(answers.c.host == host, is_free).values(asked_at=now, answer=None)
    return conn.execute(take).rowcount > 0


def save(conn: Connection, host: str, answer: dict[str, Any]) -> None:
    conn.execute(update(answers).where(answers.c.host == host).values(answer=answer))


def load(conn: Connection, host: str) -> dict[str, Any] | None:
    return conn.execute(select(answers.c.answer).where(answers.c.host == host)).scalar()
