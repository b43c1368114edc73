"""Unused sign-in links and signed-in browsers. Only the hashes of their secrets are stored."""

import secrets
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from stillopen.store.keys import hash_secret
from stillopen.store.tables import api_keys, sign_ins


class SecretKind(StrEnum):
    LINK = "link"
    BROWSER = "browser"


def create(
    conn: Connection, kind: SecretKind, now: float, lifetime: float, key_id: int | None = None
) -> str:
    conn.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    secret = secrets.token_hex(24)
    row = {
        "hash": hash_secret(secret),
        "kind": kind,
        "key_id": key_id,
        "expires_at": now + lifetime,
    }
    conn.execute(insert(sign_ins), row)
    return secret


def is_valid(conn: Connection, kind: SecretKind, secret: str, now: float) -> bool:
    """A session that was opened with an API key ends when that key is revoked."""
    query = select(sign_ins.c.hash).outerjoin_from(sign_ins, api_keys)
    query = query.where(_matches_unexpired(kind, secret, now), api_keys.c.revoked_at.is_(None))
    return conn.execute(query).first() is not None


def key_id_of(conn: Connection, secret: str) -> int | None:
    """The API key with which the session was opened, if any."""
    query = select(sign_ins.c.key_id).where(sign_ins.c.hash == hash_secret(secret))
    return conn.execute(query).scalar()


def consume(conn: Connection, kind: SecretKind, secret: str, now: float) -> bool:
    """Deletes the secret. If several callers race to use it, only one gets True."""
    return bool(
        conn.execute(delete(sign_ins).where(_matches_unexpired(kind, secret, now))).rowcount
    )


def end_all(conn: Connection) -> None:
    conn.execute(delete(sign_ins))


def _matches_unexpired(kind: SecretKind, secret: str, now: float) -> ColumnElement[bool]:
    return (
        (sign_ins.c.hash == hash_secret(secret))
        & (sign_ins.c.kind == kind)
        & (sign_ins.c.expires_at > now)
    )
