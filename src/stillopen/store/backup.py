"""Copies a database between any two engines, and reads and writes SQLite backup files.

Functions that take a path open the file as it is, and never create, migrate or convert it.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Integer,
    Table,
    Text,
    cast,
    create_engine,
    delete,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.pool import NullPool

from stillopen.model.errors import BadInputError, StillopenError, StorageError
from stillopen.store import schema
from stillopen.store.engines.base import JSON_CODEC, LONGEST_WAIT, driver_error
from stillopen.store.search import indexing
from stillopen.store.tables import metadata

_BATCH = 1000
# A process writes to these tables just by starting, so a database with only these counts as empty.
_NOT_DATA = (
    "audit_log",
    "checkers",
    "chores",
    "counter",
    "listing_rules",
    "logos",
    "reindexing",
    "reviews",
    "servers",
    "sign_ins",
    "tasks",
    "usage",
)

MAX_WAL_BYTES = 64 * 2**20
"""The size in bytes above which the write-ahead log is truncated."""
_WRITE_ERRORS = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "there was a disk error; is the disk full?",
}
Rows = Sequence[Sequence[Any]]
Progress = Callable[[], None]


def copy_all(source: Connection, target: Connection, name: str, progress: Progress) -> None:
    """Copies every table in the target's one transaction. Both must be at the newest schema."""
    _require_empty(target, name)
    for table in metadata.sorted_tables:
        _copy_table(source, target, table, progress)
        if (number := table.autoincrement_column) is not None:
            _set_sequence(target, number, _last_id(source, number))
    indexing.rebuild_search(target)
    if _is_postgres(target):
        target.exec_driver_sql("ANALYZE")


def count_rows(conn: Connection, table: Table) -> int:
    return conn.execute(select(func.count()).select_from(table)).scalar_one()


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """Opens a snapshot of a stillopen database, which may have an older schema."""
    if not path.is_file():
        raise BadInputError(f"there is no database at {path}")
    with _as_storage_error(f"cannot read the database {path}"), _open_file(path) as conn:
        conn.exec_driver_sql("BEGIN")
        if not conn.exec_driver_sql("SELECT 1 FROM sqlite_master LIMIT 1").first():
            raise BadInputError(f"the database {path} is an empty file")
        schema.is_current(conn, str(path))
        yield conn


@contextmanager
def filling(draft: Path, name: Path) -> Iterator[Connection]:
    """Opens a draft file for writing. `name` is its final path, for error messages.

    It has no journal, which would double the space needed, because a failed draft is deleted.
    """
    with _as_storage_error(f"cannot write {name}"), _open_file(draft) as conn:
        conn.exec_driver_sql("PRAGMA journal_mode = OFF").all()
        conn.exec_driver_sql("BEGIN")
        yield conn
        conn.commit()


def snapshot(path: Path, draft: Path, name: Path) -> None:
    """Copies the database into an empty file. It skips free pages, and does not block writers."""
    with reading(path) as conn:
        conn.rollback()
        with _as_storage_error(f"cannot write {name}", only_writing=True):
            conn.exec_driver_sql("VACUUM INTO ?", (str(draft),))


def verify(path: Path, failure: str) -> None:
    """Checks the file's integrity and foreign keys. `failure` begins the error message."""
    with _as_storage_error(failure), _open_file(path) as conn:
        fault = conn.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
        if orphan := conn.exec_driver_sql("PRAGMA foreign_key_check").first():
            fault = f"a row of {orphan[0]} lacks its row in {orphan[2]}"
    if fault != "ok":
        raise StorageError(f"{failure}: {' '.join(fault.split())}")


def truncate_wal(path: Path) -> None:
    """Truncates a write-ahead log that overlapping readers let grow. Writers wait briefly."""
    with suppress(OSError, sqlite3.Error):
        if Path(f"{path.resolve()}-wal").stat().st_size > MAX_WAL_BYTES:
            with closing(_connect(path, timeout=0.25)) as conn:
                # The passive checkpoint does most of the work without blocking writers.
                conn.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _require_empty(target: Connection, name: str) -> None:
    if _is_postgres(target):
        names = ", ".join(f'"{each}"' for each in metadata.tables)
        target.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
    for table in metadata.sorted_tables:
        if table.name in _NOT_DATA:
            target.execute(delete(table))
        elif target.execute(select(literal(1)).select_from(table).limit(1)).first():
            raise BadInputError(
                f"the database {name} is not empty: it has {table.name}; name a new one with --db"
            )


def _copy_table(source: Connection, target: Connection, table: Table, progress: Progress) -> None:
    columns = [column for column in table.columns if column.computed is None]
    query = select(*map(_json_as_text, columns)).order_by(*table.primary_key)
    names = ", ".join(f'"{column.name}"' for column in columns)
    copied = 0
    with source.execute(query.execution_options(yield_per=_BATCH)) as result:
        for rows in result.partitions():
            _insert_rows(target, f'"{table.name}" ({names})', columns, rows)
            copied += len(rows)
            progress()
    if count_rows(target, table) != copied:
        raise StillopenError(f"the copy of {table.name} does not have the original's rows")


def _json_as_text(column: Column[Any]) -> ColumnElement[Any]:
    return cast(column, Text) if isinstance(column.type, JSON) else column


def _insert_rows(target: Connection, into: str, columns: Sequence[Column[Any]], rows: Rows) -> None:
    driver: Any = target.connection.driver_connection
    if not _is_postgres(target):
        driver.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)
        return
    # SQLite keeps a fraction in an integer column, and COPY would refuse it.
    integer_columns = [
        index for index, column in enumerate(columns) if isinstance(column.type, Integer)
    ]
    with driver.cursor() as cursor, cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in map(list, rows):
            for index in integer_columns:
                if type(row[index]) is float:
                    row[index] = round(row[index])
            copy.write_row(row)


def _last_id(conn: Connection, column: Column[int]) -> int:
    """Returns the highest id ever issued, so that a removed webhook's id is never reused."""
    if _is_postgres(conn):
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))"
    else:
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    last = conn.scalar(text(query), {"table": column.table.name, "column": column.name})
    return max(last or 0, conn.scalar(select(func.max(column))) or 0)


def _set_sequence(conn: Connection, column: Column[int], last: int) -> None:
    values = {"table": column.table.name, "column": column.name, "last": last}
    if last and _is_postgres(conn):
        conn.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :last)"), values)
    elif last and column.table.dialect_options["sqlite"]["autoincrement"]:
        conn.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        conn.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)


def _is_postgres(conn: Connection) -> bool:
    return conn.dialect.name == "postgresql"


@contextmanager
def _open_file(path: Path) -> Iterator[Connection]:
    engine = create_engine(
        "sqlite://", creator=lambda: _connect(path), poolclass=NullPool, **JSON_CODEC
    )
    with engine.connect() as conn:
        yield conn


def _connect(path: Path, timeout: float = LONGEST_WAIT) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw"
    conn = sqlite3.connect(address, uri=True, timeout=timeout, isolation_level=None)
    # A statement can take minutes, and Python sees Ctrl-C only when Python code gets to run.
    conn.set_progress_handler(lambda: 0, 100_000)
    return conn


@contextmanager
def _as_storage_error(failure: str, *, only_writing: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as wrapped:
        error = driver_error(wrapped)
        if not isinstance(error, sqlite3.Error):
            raise
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if only_writing and code not in _WRITE_ERRORS:
            raise
        raise StorageError(f"{failure}: {_WRITE_ERRORS.get(code, error)}") from error
