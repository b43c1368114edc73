"""What a write locks on PostgreSQL, and in which order. On SQLite every write is alone anyway.

1. Boards, by id. A board's row is the lock on its jobs, their evidence and their details.
2. A lane, to open or end its incident.
3. The counter. It is also the lock on tallies and companies, which all boards share.

A write that finds out late what else it needs may take it out of order. Should that end in a
deadlock, `Database` runs it again.
"""

import zlib
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select

from stillopen.store.sql import AnyRow
from stillopen.store.tables import boards, counter, jobs
from stillopen.util import batches

_BOARDS = select(boards.c.id).order_by(boards.c.id).with_for_update(key_share=True)
_COUNTER = select(counter).with_for_update()
_LANES = int.from_bytes(b"lane")


def are_needed(conn: Connection) -> bool:
    return conn.dialect.name != "sqlite"


def lock_boards(conn: Connection, ids: Iterable[int]) -> None:
    for batch in batches(sorted(ids), 5000) if are_needed(conn) else ():
        conn.execute(_BOARDS.where(boards.c.id.in_(batch)))


def lock_boards_of(conn: Connection, *of_jobs: ColumnElement[bool]) -> None:
    if are_needed(conn):
        conn.execute(_BOARDS.where(boards.c.id.in_(select(jobs.c.board_id).where(*of_jobs))))


def lock_lane(conn: Connection, lane: str) -> None:
    if are_needed(conn):
        # Two lanes with one checksum merely wait for each other.
        conn.execute(select(func.pg_advisory_xact_lock(_LANES, zlib.crc32(lane.encode()) >> 1)))


def lock_counter(conn: Connection) -> AnyRow:
    return conn.execute(_COUNTER).one()
