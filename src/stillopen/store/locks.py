"""The locks that a write takes on PostgreSQL. SQLite needs none, as it has one writer at a time.

They are taken in this order:

1. Boards, by id. A board's row also guards its jobs, their evidence and their details.
2. A lane, to open or end its incident.
3. Employers, and the slugs and websites that a new one takes.
4. The boards among which a job may have copies, to decide which copy is served.
5. The event counter. It also guards `tallies` and `companies`, which all boards share.

A write that discovers late what else it needs may take a lock out of order. If that causes a
deadlock, `Database` retries the transaction.
"""

import zlib
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select

from stillopen.store.sql import AnyRow, Prepared
from stillopen.store.tables import boards, counter, jobs
from stillopen.util import batches

_BOARDS = select(boards.c.id).order_by(boards.c.id).with_for_update(key_share=True)
_COUNTER = Prepared(select(counter).with_for_update())
_LANE_LOCK_NAMESPACE = int.from_bytes(b"lane")
_KEY_LOCK_NAMESPACE = int.from_bytes(b"keys")
_COPIES_LOCK_NAMESPACE = int.from_bytes(b"copy")
_EMPLOYER_LOCK_NAMESPACE = int.from_bytes(b"empl")


def are_needed(conn: Connection) -> bool:
    return conn.dialect.name != "sqlite"


def lock_boards(conn: Connection, ids: Iterable[int]) -> None:
    for batch in batches(sorted(ids), 5000) if are_needed(conn) else ():
        conn.execute(_BOARDS.where(boards.c.id.in_(batch)))


def lock_boards_of(conn: Connection, *job_conditions: ColumnElement[bool]) -> None:
    """Locks the boards of the jobs that meet the conditions."""
    if are_needed(conn):
        conn.execute(_BOARDS.where(boards.c.id.in_(select(jobs.c.board_id).where(*job_conditions))))


def lock_lane(conn: Connection, lane: str) -> None:
    _lock_name(conn, _LANE_LOCK_NAMESPACE, lane)


def lock_copies(conn: Connection, scopes: Iterable[str]) -> None:
    for scope in sorted(scopes):
        _lock_name(conn, _COPIES_LOCK_NAMESPACE, scope)


def lock_key(conn: Connection, key_hash: str) -> None:
    """Locks an API key that may have no row yet."""
    _lock_name(conn, _KEY_LOCK_NAMESPACE, key_hash)


def _lock_name(conn: Connection, namespace: int, name: str) -> None:
    if are_needed(conn):
        # If two names have the same checksum, they only wait for each other.
        conn.execute(select(func.pg_advisory_xact_lock(namespace, zlib.crc32(name.encode()) >> 1)))


def lock_employer_keys(conn: Connection, keys: Iterable[str]) -> None:
    """Keeps two boards from taking one slug, or from both being the first with a website."""
    # A recruiter's board can bring thousands of names, and PostgreSQL has room for few locks.
    for bucket in sorted({zlib.crc32(key.encode()) % 256 for key in keys}):
        _lock_name(conn, _EMPLOYER_LOCK_NAMESPACE, str(bucket))


def lock_counter(conn: Connection) -> AnyRow:
    row: AnyRow = _COUNTER.first(conn, {})
    return row
