"""API keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, insert, select, update

from stillopen.model.errors import BadInputError
from stillopen.model.quotas import Limits, Scope
from stillopen.store.statements import AnyRow
from stillopen.store.tables import api_keys

_PREFIX_LENGTH = 11
_NO_LIMITS = Limits()
_SELECT = select(api_keys)
_ACTIVE = _SELECT.where(api_keys.c.hash == bindparam("hash"), api_keys.c.revoked_at.is_(None))


@dataclass(frozen=True, slots=True)
class ApiKey:
    id: int
    name: str
    prefix: str
    created_at: float
    revoked_at: float | None
    scope: Scope
    limits: Limits
    may_read_metrics: bool
    """False for a key that a stranger got by signing up."""


def create(
    conn: Connection,
    name: str,
    now: float,
    scope: Scope = Scope.READ,
    limits: Limits = _NO_LIMITS,
    *,
    may_read_metrics: bool = True,
) -> str:
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise BadInputError("a key's name must be 1 to 100 printable characters")
    secret = "so_" + secrets.token_hex(24)
    row = {"name": name, "prefix": secret[:_PREFIX_LENGTH], "hash": _hash(secret)}
    access = {"scope": scope, "may_read_metrics": may_read_metrics, **asdict(limits)}
    conn.execute(insert(api_keys), {**row, **access, "created_at": now})
    return secret


def authenticate(conn: Connection, secret: str) -> ApiKey | None:
    row = conn.execute(_ACTIVE, {"hash": _hash(secret)}).first()
    return None if row is None else _key_of(row)


def list_all(conn: Connection) -> list[ApiKey]:
    return [_key_of(row) for row in conn.execute(_SELECT.order_by(api_keys.c.id))]


def revoke(conn: Connection, which: str, now: float) -> ApiKey:
    """`which` is a key's name, its prefix or the key itself."""
    named = (api_keys.c.name == which) | (api_keys.c.prefix == which)
    query = _SELECT.where(
        named | (api_keys.c.hash == _hash(which)), api_keys.c.revoked_at.is_(None)
    )
    found = [_key_of(row) for row in conn.execute(query)]
    if not found:
        raise BadInputError("no active key has that name or prefix; see `stillopen keys list`")
    if len(found) > 1:
        prefixes = ", ".join(key.prefix for key in found)
        raise BadInputError(f"{len(found)} keys are named {which!r}; give one prefix: {prefixes}")
    conn.execute(update(api_keys).where(api_keys.c.id == found[0].id).values(revoked_at=now))
    return found[0]


def _key_of(row: AnyRow) -> ApiKey:
    limits = Limits(row.per_minute, row.per_day, row.per_month)
    return ApiKey(
        row.id,
        row.name,
        row.prefix,
        row.created_at,
        row.revoked_at,
        Scope(row.scope),
        limits,
        row.may_read_metrics,
    )


def _hash(secret: str) -> str:
    # A key has 192 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
