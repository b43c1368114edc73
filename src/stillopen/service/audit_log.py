"""Names whoever makes a change, for the `by` of the functions that make one, and reads the log."""

import getpass

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.times import format_time
from stillopen.store import audit_log, keys, sessions
from stillopen.store.database import Database
from stillopen.store.keys import ApiKey


class Entry(TypedDict):
    id: int
    at: str
    actor: str
    action: str
    subject: str
    detail: str | None


def by_command() -> str:
    try:
        return f"command line ({getpass.getuser()})"
    except (KeyError, OSError):
        # A container may run under a user id that has no name.
        return "command line"


def by_key(key: ApiKey) -> str:
    return f"API key {key.name} ({key.prefix})"


def by_session(db: Database, secret: str) -> str:
    """`secret` is a signed-in browser's cookie. Part of its hash tells browsers apart."""
    with db.reading() as conn:
        key_id = sessions.key_id_of(conn, secret)
        key = None if key_id is None else keys.with_id(conn, key_id)
    way_in = by_key(key) if key else "sign-in link"
    return f"browser {keys.hash_secret(secret)[:6]}, by {way_in}"


def history(
    conn: Connection, limit: int, *, board_id: int | None = None, before: int | None = None
) -> list[Entry]:
    """The newest changes first. `before` is the id of the last entry of the previous page."""
    return [
        Entry(
            id=each.id,
            at=format_time(each.at),
            actor=each.actor,
            action=each.action,
            subject=each.subject,
            detail=each.detail or None,
        )
        for each in audit_log.newest(conn, limit, board_id=board_id, before=before)
    ]
