"""PostgreSQL, where many processes write at once. `store.locks` has the order of their locks."""

import math
import os
import re
import time
from functools import cache
from threading import Lock, Thread
from typing import Any

import psycopg
import sqlalchemy
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine
from sqlalchemy.pool import NullPool

from stillopen.model.errors import BadInputError, StorageError, UnavailableError
from stillopen.store.engines.base import (
    JSON_CODEC,
    Engine,
    LoopConnection,
    Mode,
    RetryReason,
    driver_error,
)
from stillopen.store.engines.locations import EXAMPLE
from stillopen.store.engines.watchdog import Watchdog

# Connections to PostgreSQL, and what their errors mean.

Driver = psycopg.Connection[Any]

# The URL overrides these. A server that vanishes without a word is noticed within 15 seconds.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# By SQLSTATE, or by its first two characters.
_RETRY_REASONS = {
    "55P03": RetryReason.LOCKED,
    "40P01": RetryReason.LOCKED,
    "40001": RetryReason.LOCKED,
    "23505": RetryReason.CONFLICT,
    "08": RetryReason.DISCONNECTED,
    **dict.fromkeys(("25P03", "57P01", "57P02", "57P03", "57P05"), RetryReason.DISCONNECTED),
}
_CAUSES = {
    "25006": "is read-only",
    "3F000": "has no schema to create tables in",
    "42501": "does not let this user in",
    "53100": "cannot grow: the disk is full",
    "53": "is short of resources",
    "58": "met a disk error",
    "XX": "is damaged",
}
# A failure to connect has no SQLSTATE, so its message is matched.
_REFUSALS = {
    r"authentication failed|no password supplied|pg_hba\.conf|role \".*\" (does not|is not)"
    r"|permission denied for database": "refused the login",
    r"database \".*\" does not exist": "does not exist; create it first",
    r"invalid .*value|does not support SSL|certificate": "cannot be reached as its URL says",
}


class ServerAddress:
    def __init__(self, url: str) -> None:
        self._parts = _parsed(url)
        user, host, port, name = (
            self._parts.get(n, "") for n in ("user", "host", "port", "dbname")
        )
        host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
        self.name = f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{name}"
        self._watchdog = _watchdog_of(url)

    def connect(self, settings: str = "") -> Driver:
        """In autocommit mode: whoever wants a transaction begins it."""
        try:
            driver = self._watchdog.connect()
        except psycopg.Error as error:
            # The error's own frames hold the password.
            raise self._refusal(error) from None
        try:
            if (encoding := driver.info.parameter_status("server_encoding")) != "UTF8":
                raise StorageError(
                    f"the database {self.name} is encoded in {encoding}, not UTF-8; "
                    "create one with: createdb --encoding UTF8 --template template0"
                )
            driver.execute(f"SET application_name = 'stillopen'; {settings}".encode())
        except BaseException:
            driver.close()
            raise
        driver.adapters.register_dumper(str, _TextDumper)
        driver.adapters.register_loader("numeric", _NumberLoader)
        return driver

    def explain(self, error: BaseException) -> StorageError | None:
        if not isinstance(error, psycopg.Error):
            return None
        reason, state = retry_reason(error), error.sqlstate or ""
        if reason is RetryReason.LOCKED:
            return UnavailableError(f"the database {self.name} is locked by another process")
        if reason is RetryReason.DISCONNECTED or state == "57014":
            return UnavailableError(self._message("stopped answering", error))
        cause = _CAUSES.get(state) or _CAUSES.get(state[:2])
        return StorageError(self._message(cause, error)) if cause else None

    def _refusal(self, error: psycopg.Error) -> StorageError:
        for words, cause in _REFUSALS.items():
            if re.search(words, str(error)):
                return StorageError(self._message(cause, error))
        return UnavailableError(self._message("cannot be reached", error))

    def _message(self, cause: str, error: psycopg.Error) -> str:
        said = str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:")
        for secret in filter(None, (self._parts.get("password"), os.environ.get("PGPASSWORD"))):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
        return f"the database {self.name} {cause} ({said.strip()})"


def retry_reason(error: BaseException) -> RetryReason | None:
    if not isinstance(error, psycopg.Error):
        return None
    if state := error.sqlstate:
        return _RETRY_REASONS.get(state) or _RETRY_REASONS.get(state[:2])
    is_lost = isinstance(error, psycopg.OperationalError) and "parameters" not in str(error)
    return RetryReason.DISCONNECTED if is_lost else None


@cache
def _watchdog_of(url: str) -> Watchdog:
    """The store and the fleet's queue share one, so that only one of them waits for a silence."""
    return Watchdog({**_DEFAULTS, **_parsed(url), "client_encoding": "utf8"})


def _parsed(url: str) -> dict[str, str]:
    unreadable = BadInputError(
        f"db is not a URL like {EXAMPLE}; "
        "in a password, write @ as %40, / as %2F, ? as %3F, & as %26 and % as %25"
    )
    # With a bare @ or / in a password, part of it would pass for the host, and be printed.
    if not re.fullmatch(r"postgresql://([^@/]*@)?[^@\0]*", url):
        raise unreadable
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        raise unreadable from None
    if not re.fullmatch(r"[0-9,]*", parts.get("port", "")):
        raise unreadable
    return parts


class _TextDumper(Dumper):
    """PostgreSQL's text holds neither NUL nor half a surrogate pair."""

    def dump(self, obj: str) -> bytes:
        if "\0" not in obj:
            try:
                return obj.encode()
            except UnicodeEncodeError:
                pass
        return _UNSTORABLE.sub("\ufffd", obj).encode()


class _NumberLoader(Loader):
    """Sums and averages of integers come as `numeric`, where SQLite gives plain numbers."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


LONGEST_SILENCE = 8.0
"""A writer that is idle for this long is treated as frozen, and loses its locks."""

# Longer than the second after which the server looks for a deadlock.
_LOCK_WAIT = 3.0
_CLOCK_REFRESH_EVERY = 30.0
_MIGRATION_LOCK = int.from_bytes(b"stillopn")
# Only a session of this name is ever taken for frozen.
_WRITER = "stillopen writer"
_SESSION = """
    SET jit = off; SET random_page_cost = 1.1;
    SET default_transaction_isolation = 'read committed'; SET extra_float_digits = 3;
    SET standard_conforming_strings = on; SET idle_in_transaction_session_timeout = 0;
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;
"""
# This mode lets readers in, and waits only for transactions that have locked or written a board.
_LOCK_BOARDS = "LOCK TABLE boards IN EXCLUSIVE MODE"
_LOCKS = {
    Mode.WRITE: "",
    Mode.EXCLUSIVE: _LOCK_BOARDS,
    Mode.MIGRATE: f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})",
}
# The server's own timeout misses a client that froze within a batch of statements, or a result.
_END_FROZEN = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
      AND application_name = '{_WRITER}' AND state = 'active' AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - make_interval(secs => %s)
"""


class Postgres(Engine):
    one_writer = False

    def __init__(self, url: str) -> None:
        self.url = url
        self._address = ServerAddress(url)
        self.name = self._address.name
        self._pool = self._create_pool(_SESSION, pool_size=4, max_overflow=16, pool_use_lifo=True)
        loop_settings = f"{_SESSION} {_writer_settings('SESSION', 0.025, LONGEST_SILENCE)}"
        self._loop_pool = self._create_pool(loop_settings, poolclass=NullPool)
        self._frozen_ended_at = -math.inf
        self._offset = time.time() - time.monotonic()
        self._clock_due_at = (-math.inf, -math.inf)
        self._refreshing_clock = Lock()

    def begin(self, mode: Mode, disconnections: int = 0) -> Connection:
        try:
            return self._begin(mode, disconnections)
        except Exception as error:
            if self.retry_reason(error) is not RetryReason.DISCONNECTED:
                raise
        # After a restart every pooled connection is dead, and SQLAlchemy has now dropped them.
        return self._begin(mode, disconnections)

    def open_loop_connection(self) -> LoopConnection:
        return LoopConnection(self._loop_pool.connect(), "BEGIN")

    def retry_reason(self, error: BaseException) -> RetryReason | None:
        return retry_reason(driver_error(error))

    def explain(self, error: BaseException) -> StorageError | None:
        if isinstance(error, sqlalchemy.exc.TimeoutError):
            return UnavailableError(f"every connection to the database {self.name} is in use")
        return self._address.explain(driver_error(error))

    def clock(self) -> float:
        """Never waits for the server, because the event loop asks it too."""
        # Both clocks are checked: the monotonic one stops during sleep, and the other can be set.
        is_due = time.monotonic() > self._clock_due_at[0] or time.time() > self._clock_due_at[1]
        if is_due and self._refreshing_clock.acquire(blocking=False):
            Thread(target=self._refresh_clock, name="stillopen-clock", daemon=True).start()
        return time.monotonic() + self._offset

    def _refresh_clock(self) -> None:
        try:
            with self._pool.connect() as conn:
                self.set_clock(conn)
        except (StorageError, psycopg.Error, sqlalchemy.exc.SQLAlchemyError):
            self._clock_due_at = (time.monotonic() + 2, time.time() + 2)
        finally:
            self._refreshing_clock.release()

    def set_clock(self, conn: Connection) -> None:
        least, most = -math.inf, math.inf
        for _ in range(3):
            asked_at = time.monotonic()
            answer = conn.exec_driver_sql("SELECT date_part('epoch', clock_timestamp())")
            answered_at, now = time.monotonic(), answer.scalar_one()
            least, most = max(least, now - answered_at), min(most, now - asked_at)
        # The offset moves only as far as the samples prove, so a slow response cannot skew it.
        self._offset = min(max(self._offset, least), most)
        self._clock_due_at = (
            time.monotonic() + _CLOCK_REFRESH_EVERY,
            time.time() + _CLOCK_REFRESH_EVERY,
        )

    def close(self) -> None:
        # A refresh that is under way gets a moment to return its connection to the pool.
        if self._refreshing_clock.acquire(timeout=1):
            self._clock_due_at = (math.inf, math.inf)
            self._refreshing_clock.release()
        self._pool.dispose()
        self._loop_pool.dispose()

    def _begin(self, mode: Mode, disconnections: int) -> Connection:
        conn = self._pool.connect()
        try:
            if mode is not Mode.READ and time.monotonic() - self._frozen_ended_at > 1:
                self._frozen_ended_at = time.monotonic()
                conn.exec_driver_sql(_END_FROZEN, (LONGEST_SILENCE,))
            conn.exec_driver_sql(_begin_sql(mode, disconnections))
        except BaseException:
            conn.close()
            raise
        return conn

    def _create_pool(self, settings: str, **options: Any) -> sqlalchemy.Engine:
        return create_engine(
            "postgresql+psycopg://",
            creator=lambda: self._address.connect(settings),
            hide_parameters=True,
            use_native_hstore=False,
            **JSON_CODEC,
            **options,
        )


def _begin_sql(mode: Mode, disconnections: int) -> str:
    if mode is Mode.READ:
        # An export reads for as long as its client takes, and holds up no writer.
        return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    if mode is Mode.EXCLUSIVE_FOR_LONG:
        waiting = f"SET LOCAL lock_timeout = {_LOCK_WAIT * 1000:.0f}"
        return f"BEGIN; {waiting}; {_LOCK_BOARDS}; SET LOCAL lock_timeout = 0"
    # One that was cut off may be slow rather than frozen, and gets longer the next time. The
    # operator's has no next time.
    silence = LONGEST_SILENCE * (2.5 if mode is Mode.EXCLUSIVE else 3**disconnections)
    return f"BEGIN; {_writer_settings('LOCAL', _LOCK_WAIT, silence)} {_LOCKS[mode]}"


def _writer_settings(scope: str, lock_wait: float, silence: float) -> str:
    return (
        f"SET {scope} application_name = '{_WRITER}'; "
        f"SET {scope} lock_timeout = {lock_wait * 1000:.0f}; "
        f"SET {scope} idle_in_transaction_session_timeout = {silence * 1000:.0f};"
    )
