"""Letting a browser into `/ops`, by a link or by an admin key.

A link can end up in a log or a browser's history, so it works once, and not for long. Links and
browsers are kept in the database, so any server honours what another one handed out.
"""

from sqlalchemy import Connection

from stillopen.model.quotas import Scope
from stillopen.model.times import DAY, HOUR
from stillopen.service.access import InvalidKeyError, ScopeError
from stillopen.store import keys, sign_ins
from stillopen.store.database import Database
from stillopen.store.sign_ins import Kind

LINK_LIFETIME = HOUR
BROWSER_LIFETIME = DAY


def new_link(db: Database, address: str, now: float) -> str:
    token = db.transact(sign_ins.create, Kind.LINK, now, LINK_LIFETIME)
    return f"{address}/ops/sign-in?token={token}"


def with_link(db: Database, token: str, now: float) -> str | None:
    """The browser's secret, or None if the link is unknown, used or too old."""
    # A stranger's guess is turned away without taking the write lock.
    with db.reading() as conn:
        if not sign_ins.is_valid(conn, Kind.LINK, token, now):
            return None
    return db.transact(_exchange, token, now)


def with_key(db: Database, secret: str, now: float) -> str:
    """The browser's secret. It is not the key, and opens nothing but `/ops`."""
    key = admin_key(db, secret)
    return db.transact(sign_ins.create, Kind.BROWSER, now, BROWSER_LIFETIME, key.id)


def admin_key(db: Database, secret: str) -> keys.ApiKey:
    with db.reading() as conn:
        key = keys.authenticate(conn, secret)
    if key is None:
        raise InvalidKeyError("That key is unknown, or was revoked.")
    if key.scope is not Scope.ADMIN:
        raise ScopeError("That key reads jobs. These pages need an admin key.")
    return key


def is_signed_in(db: Database, secret: str, now: float) -> bool:
    with db.reading() as conn:
        return sign_ins.is_valid(conn, Kind.BROWSER, secret, now)


def sign_out(db: Database, secret: str, now: float) -> None:
    if is_signed_in(db, secret, now):
        db.transact(sign_ins.use_up, Kind.BROWSER, secret, now)


def _exchange(conn: Connection, token: str, now: float) -> str | None:
    if not sign_ins.use_up(conn, Kind.LINK, token, now):
        return None
    return sign_ins.create(conn, Kind.BROWSER, now, BROWSER_LIFETIME)
