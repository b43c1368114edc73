"""A SQLite database as a file: opened as it is, without being created, migrated or converted."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, create_engine
from sqlalchemy.pool import NullPool

from stillopen.model.errors import BadInputError
from stillopen.store import schema
from stillopen.store.engines.base import JSON_CODEC, LONGEST_WAIT, StorageError, driver_error

LONGEST_LOG = 64 * 2**20

_WRITE_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "there was a disk error; is the disk full?",
}


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """One snapshot of a database of ours, which may be behind the newest schema."""
    if not path.is_file():
        raise BadInputError(f"there is no database at {path}")
    with _explained(f"cannot read the database {path}"), _opened(path) as conn:
        conn.exec_driver_sql("BEGIN")
        if not conn.exec_driver_sql("SELECT 1 FROM sqlite_master LIMIT 1").first():
            raise BadInputError(f"the database {path} is an empty file")
        schema.is_current(conn, str(path))
        yield conn


@contextmanager
def filling(draft: Path, name: Path) -> Iterator[Connection]:
    """Without a journal, which would double the space needed: a failed draft is thrown away."""
    with _explained(f"cannot write {name}"), _opened(draft) as conn:
        conn.exec_driver_sql("PRAGMA journal_mode = OFF").all()
        conn.exec_driver_sql("BEGIN")
        yield conn
        conn.commit()


def snapshot(path: Path, draft: Path, name: Path) -> None:
    """Into an empty file, without the free pages. Writers go on meanwhile."""
    with reading(path) as conn:
        conn.rollback()
        with _explained(f"cannot write {name}", only_writing=True):
            conn.exec_driver_sql("VACUUM INTO ?", (str(draft),))


def verify(path: Path, failure: str) -> None:
    with _explained(failure), _opened(path) as conn:
        fault = conn.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
        if orphan := conn.exec_driver_sql("PRAGMA foreign_key_check").first():
            fault = f"a row of {orphan[0]} lacks its row in {orphan[2]}"
    if fault != "ok":
        raise StorageError(f"{failure}: {' '.join(fault.split())}")


def empty_log(path: Path) -> None:
    """Readers that always overlap let the log grow for ever. This briefly makes writers wait."""
    with suppress(OSError, sqlite3.Error):
        if Path(f"{path.resolve()}-wal").stat().st_size > LONGEST_LOG:
            with closing(_connect(path, timeout=0.25)) as conn:
                # The first does the long part without holding anyone up.
                conn.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


@contextmanager
def _opened(path: Path) -> Iterator[Connection]:
    engine = create_engine(
        "sqlite://", creator=lambda: _connect(path), poolclass=NullPool, **JSON_CODEC
    )
    with engine.connect() as conn:
        yield conn


def _connect(path: Path, timeout: float = LONGEST_WAIT) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw"
    conn = sqlite3.connect(address, uri=True, timeout=timeout, isolation_level=None)
    # Python notices Ctrl-C only while it runs, and one statement here can take minutes.
    conn.set_progress_handler(lambda: 0, 100_000)
    return conn


@contextmanager
def _explained(failure: str, *, only_writing: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as wrapped:
        error = driver_error(wrapped)
        if not isinstance(error, sqlite3.Error):
            raise
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if only_writing and code not in _WRITE_FAULTS:
            raise
        raise StorageError(f"{failure}: {_WRITE_FAULTS.get(code, error)}") from error
