"""Creating, listing and revoking API keys, and ending operators' sessions."""

from dataclasses import asdict
from typing import Any

from stillopen.model.api_limits import Limits, Scope
from stillopen.model.times import format_optional_time, format_time
from stillopen.store import keys, sessions
from stillopen.store.database import Database
from stillopen.store.keys import ApiKey


def create(db: Database, name: str, scope: Scope, limits: Limits) -> str:
    """Returns the new key. Only its hash is stored."""
    with db.exclusive() as conn:
        return keys.create(conn, name, db.clock(), scope, limits)


def summaries(db: Database) -> list[dict[str, Any]]:
    with db.reading() as conn:
        return [
            {
                "name": key.name,
                "prefix": key.prefix,
                "scope": key.scope,
                **asdict(key.limits),
                "created_at": format_time(key.created_at),
                "revoked_at": format_optional_time(key.revoked_at),
            }
            for key in keys.list_all(conn)
        ]


def revoke(db: Database, which: str) -> ApiKey:
    """`which` is a key's name, its prefix or the key itself."""
    with db.exclusive() as conn:
        return keys.revoke(conn, which, db.clock())


def sign_everyone_out(db: Database) -> None:
    """Ends every operator's session, and every sign-in link that is still unused."""
    db.transact(sessions.end_all)
