"""Connections and transactions. Several processes on one machine may share a SQLite file."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from weakref import WeakSet

import msgspec
from sqlalchemy import Connection, Engine, create_engine
from sqlalchemy.exc import DatabaseError
from sqlalchemy.pool import QueuePool

from stillopen.model.errors import BadInputError, StillopenError
from stillopen.store.schema import bring_up_to_date

P = ParamSpec("P")
T = TypeVar("T")

_BUSY_TIMEOUT = 60.0
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened",
    sqlite3.SQLITE_CORRUPT: "is damaged",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "met a disk error; is the disk full?",
    sqlite3.SQLITE_NOTADB: "is not a SQLite database",
    sqlite3.SQLITE_READONLY: "is read-only",
}


class StorageError(StillopenError):
    """The database itself is failing, so no work can go on."""


class Database:
    def __init__(self, location: str) -> None:
        self.path = path_of(location)
        self._engine = self._create_engine(_BUSY_TIMEOUT)
        self._impatient = self._create_engine(0)
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="stillopen-writer")
        self._queued = 0
        try:
            bring_up_to_date(self.reading, self.writing, str(self.path))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._writer.shutdown()
        if "_inline" in self.__dict__:
            self._inline.close()
        self._engine.dispose()
        self._impatient.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot. It never waits for a writer."""
        with self._explained(), self._engine.connect() as conn, _transaction(conn, "BEGIN"):
            yield conn

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._explained(), self._engine.connect() as conn, _transaction(conn):
            yield conn

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction, on the writer thread."""

        def transact() -> T:
            with self.writing() as conn:
                return work(conn, *args, **kwargs)

        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._writer, transact)
        finally:
            self._queued -= 1

    async def write_at_once(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A tiny transaction, without leaving the event loop if the database is free.

        A slot taken on another thread can be stale before a busy loop hears of it.
        """
        if not self._queued:
            with self._explained():
                try:
                    with _transaction(self._inline):
                        return work(self._inline, *args, **kwargs)
                except DatabaseError as error:
                    if _code_of(error) != sqlite3.SQLITE_BUSY:
                        raise
        return await self.write(work, *args, **kwargs)

    def peek(
        self, look: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A quick read on the event loop's own thread, so that nothing happens after it."""
        with self._explained():
            try:
                return look(self._inline, *args, **kwargs)
            except DatabaseError as error:
                # Even a reader waits while another process recovers the log after a crash.
                if _code_of(error) != sqlite3.SQLITE_BUSY:
                    raise
        with self.reading() as conn:
            return look(conn, *args, **kwargs)

    @cached_property
    def _inline(self) -> Connection:
        with self._engine.connect():  # Waits, if it must, for the file to be in WAL mode.
            return self._impatient.connect()

    def _create_engine(self, busy_timeout: float) -> Engine:
        return create_engine(
            "sqlite://",
            creator=lambda: _connect(self.path, busy_timeout),
            poolclass=QueuePool,
            max_overflow=-1,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            if cause := _CAUSES.get(_code_of(error)):
                raise StorageError(f"the database {self.path} {cause}") from error
            raise


@contextmanager
def _transaction(conn: Connection, begin: str = "BEGIN IMMEDIATE") -> Iterator[None]:
    # A writer takes its lock up front: one that asked for it midway would fail instead of waiting.
    try:
        conn.exec_driver_sql(begin)
        yield
        conn.commit()
    except BaseException:
        conn.rollback()
        raise


def path_of(location: str) -> Path:
    if "://" in location and not location.startswith("sqlite:///"):
        scheme = location.partition("://")[0]
        raise BadInputError(f"db must be the path of a SQLite file; {scheme}:// is not supported")
    path = Path(location.removeprefix("sqlite:///")).expanduser().absolute()
    if path.is_dir():
        raise BadInputError(f"the database {path} is a folder, not a file")
    if not path.parent.is_dir():
        raise BadInputError(f"the database cannot be created: there is no folder {path.parent}")
    return path


class _TidyConnection(sqlite3.Connection):
    """Closes its cursors when a transaction ends.

    A half-read result would keep its snapshot in the pool, and fail the next writer to get it.
    """

    @cached_property
    def _cursors(self) -> WeakSet[sqlite3.Cursor]:
        return WeakSet()

    def cursor(self, *args: Any, **kwargs: Any) -> Any:
        cursor = super().cursor(*args, **kwargs)
        self._cursors.add(cursor)
        return cursor

    def commit(self) -> None:
        self._close_cursors()
        super().commit()

    def rollback(self) -> None:
        self._close_cursors()
        super().rollback()

    def _close_cursors(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
        self._cursors.clear()


def _connect(path: Path, busy_timeout: float) -> sqlite3.Connection:
    conn = sqlite3.connect(
        path,
        timeout=_BUSY_TIMEOUT,
        isolation_level=None,
        check_same_thread=False,
        factory=_TidyConnection,
    )
    try:
        _enter_wal_mode(conn)
        conn.execute("PRAGMA synchronous = NORMAL")
        conn.execute("PRAGMA foreign_keys = ON")
        conn.execute(f"PRAGMA busy_timeout = {busy_timeout * 1000:.0f}")
    except BaseException:
        conn.close()
        raise
    return conn


def _enter_wal_mode(conn: sqlite3.Connection) -> None:
    # When two processes create the file together, this one statement ignores the busy timeout.
    give_up_at = time.monotonic() + _BUSY_TIMEOUT
    while True:
        try:
            conn.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if (
                error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY
                or time.monotonic() > give_up_at
            ):
                raise
            time.sleep(0.01)


def _code_of(error: DatabaseError) -> int:
    return int(getattr(error.orig, "sqlite_errorcode", 0)) & 0xFF
