"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from stillopen.model.errors import BadInputError
from stillopen.store.tables import api_keys

_PREFIX_LENGTH = 11
_SELECT = select(
    api_keys.c.id, api_keys.c.name, api_keys.c.prefix, api_keys.c.created_at, api_keys.c.revoked_at
)


@dataclass(frozen=True, slots=True)
class ApiKey:
    id: int
    name: str
    prefix: str
    created_at: float
    revoked_at: float | None


def create(conn: Connection, name: str, now: float) -> str:
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise BadInputError("a key's name must be 1 to 100 printable characters")
    secret = "so_" + secrets.token_hex(24)
    row = {"name": name, "prefix": secret[:_PREFIX_LENGTH], "hash": _hash(secret)}
    conn.execute(insert(api_keys), {**row, "created_at": now})
    return secret


def authenticate(conn: Connection, secret: str) -> ApiKey | None:
    query = _SELECT.where(api_keys.c.hash == _hash(secret), api_keys.c.revoked_at.is_(None))
    row = conn.execute(query).first()
    return None if row is None else ApiKey(*row)


def list_all(conn: Connection) -> list[ApiKey]:
    return [ApiKey(*row) for row in conn.execute(_SELECT.order_by(api_keys.c.id))]


def revoke(conn: Connection, which: str, now: float) -> ApiKey:
    """`which` is a key's name, its prefix or the key itself."""
    named = (api_keys.c.name == which) | (api_keys.c.prefix == which)
    query = _SELECT.where(
        named | (api_keys.c.hash == _hash(which)), api_keys.c.revoked_at.is_(None)
    )
    found = [ApiKey(*row) for row in conn.execute(query)]
    if not found:
        raise BadInputError("no active key has that name or prefix; see `stillopen keys list`")
    if len(found) > 1:
        prefixes = ", ".join(key.prefix for key in found)
        raise BadInputError(f"{len(found)} keys are named {which!r}; give one prefix: {prefixes}")
    conn.execute(update(api_keys).where(api_keys.c.id == found[0].id).values(revoked_at=now))
    return found[0]


def _hash(secret: str) -> str:
    # A key has 192 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
