"""Work that one process does for all, once in a while."""

from sqlalchemy import Connection, update

from stillopen.store.tables import chores
from stillopen.store.upserts import insert_unless_there


def take(conn: Connection, name: str, now: float, every: float, first_after: float = 0.0) -> bool:
    """Whether the chore is due. If so it is the caller's, and not due again for `every`."""
    conn.execute(insert_unless_there(chores), {"name": name, "due_at": now + first_after})
    # No chore is put off for longer than this, so a later time means that the clock was set back.
    is_due = (chores.c.due_at <= now) | (chores.c.due_at > now + 2 * max(every, first_after))
    taken = update(chores).where(chores.c.name == name, is_due).values(due_at=now + every)
    return bool(conn.execute(taken).rowcount)
