"""Which processes are checking. Each says so now and then, and once more when it stops."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select

from stillopen.model.times import HOUR
from stillopen.store.statements import upsert
from stillopen.store.tables import checkers

BEAT_EVERY = 15.0
SILENT_AFTER = 4 * BEAT_EVERY

_UPSERT = upsert(checkers)


@dataclass(frozen=True, slots=True)
class Pulse:
    running: int
    last_seen_at: float | None


def beat(conn: Connection, name: str, now: float) -> None:
    conn.execute(_UPSERT, {"name": name, "seen_at": now, "stopped_at": None})


def stop(conn: Connection, name: str, now: float) -> None:
    conn.execute(_UPSERT, {"name": name, "seen_at": now, "stopped_at": now})


def forget_silent(conn: Connection, now: float) -> None:
    conn.execute(delete(checkers).where(~checkers.c.seen_at.between(now - HOUR, now + HOUR)))


def pulse(conn: Connection, now: float) -> Pulse:
    is_running = checkers.c.stopped_at.is_(None) & (checkers.c.seen_at > now - SILENT_AFTER)
    query = select(func.count().filter(is_running), func.max(checkers.c.seen_at))
    # After the clock is set back, a dead checker's last word would pass for news.
    return Pulse(*conn.execute(query.where(checkers.c.seen_at < now + SILENT_AFTER)).one())
