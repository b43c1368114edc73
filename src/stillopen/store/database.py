"""Connections and transactions, on SQLite or PostgreSQL.

On SQLite every write is alone. On PostgreSQL only `exclusive` is. The others run side by side, lock
what they are about to change (see `store.locks`), and are run again if they lose a race: their
`work` must change nothing outside the database.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy import Connection

from stillopen.model.errors import BadInputError, StorageError
from stillopen.store import schema
from stillopen.store.engines.base import LONGEST_WAIT, Engine, LoopConnection, Mode, RetryReason
from stillopen.store.engines.locations import path_of, server_url

P = ParamSpec("P")
T = TypeVar("T")

_MAX_RETRIES = {RetryReason.CONFLICT: 5, RetryReason.DISCONNECTED: 2}
# Other processes wait for the whole of a shared transaction.
_MAX_SHARING = 16


class WriteQueue:
    """Writes on the thread go one by one. Between any two, all tiny ones go, on the loop itself.

    Were tiny writes to join the thread's queue they would keep it from ever emptying, and every
    slot would be stale by the time that the loop heard of it.
    """

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._thread, self._idle = asyncio.Lock(), asyncio.Event()
        self._idle.set()
        self.small: dict[Callable[[Connection], Any], Future[Any]] = {}
        """The small writes that are ready, and may share a transaction."""

    @asynccontextmanager
    async def on_thread(self) -> AsyncIterator[None]:
        async with self._thread:
            self._idle.clear()
            try:
                yield
            finally:
                self._idle.set()

    async def between(self) -> None:
        while not self._idle.is_set():
            await self._idle.wait()


class NoDatabaseError(BadInputError):
    """The file is missing, or the database has no tables."""

    def __init__(self, name: str) -> None:
        super().__init__(f"there is no database at {name} yet")


class Database:
    def __init__(self, location: str, *, migrate: bool = True, create: bool = True) -> None:
        self._engine = engine = _engine_at(location)
        self.name = engine.name
        """For messages: it holds no password."""
        self.url = engine.url
        """None on SQLite. It may hold a password."""
        self.clock: Callable[[], float] = engine.clock
        """The database's time, on which processes on different machines agree."""
        self.set_clock: Callable[[Connection], None] = engine.set_clock
        """Brings `clock` up to date at once."""
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="stillopen-writer")
        self._quick_writer = ThreadPoolExecutor(1, thread_name_prefix="stillopen-quick-writer")
        self.queued = 0
        """Writes that wait for the writer thread, or are on it."""
        self._queue: WriteQueue | None = None
        self._loop_conn: LoopConnection | None = None
        try:
            if not create and engine.path and not engine.path.exists():
                raise NoDatabaseError(self.name)
            with self.reading() as conn:
                if not create and schema.is_blank(conn):
                    raise NoDatabaseError(self.name)
                engine.set_clock(conn)
                is_current = schema.is_current(conn, self.name)
            if not is_current and not migrate:
                raise BadInputError(f"the database {self.name} is empty, or from an older version")
            engine.adopt()
            if not is_current:
                self._transact(Mode.MIGRATE, schema.migration(self.name))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._writer.shutdown()
        self._quick_writer.shutdown()
        self._drop_loop_conn()
        self._engine.close()

    @property
    def path(self) -> Path:
        if self._engine.path is None:
            raise StorageError(f"the database {self.name} is not a file")
        return self._engine.path

    @property
    def files(self) -> list[Path]:
        path = self._engine.path
        return [Path(f"{path.resolve()}{end}") for end in ("", "-wal", "-shm")] if path else []

    def reading(self) -> AbstractContextManager[Connection]:
        """One snapshot. It never waits for a writer."""
        return self._transaction(Mode.READ)

    def exclusive(self, *, for_long: bool = False) -> AbstractContextManager[Connection]:
        """For the operator's changes: meanwhile nobody else changes a board or a job.

        With `for_long`, it is never taken for frozen.
        """
        return self._transaction(Mode.EXCLUSIVE_FOR_LONG if for_long else Mode.EXCLUSIVE)

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction, on this thread."""
        return self._transact(Mode.WRITE, lambda conn: work(conn, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction, on the writer thread."""
        transact = partial(self.transact, work, *args, **kwargs)
        self.queued += 1
        try:
            async with (
                self._write_queue().on_thread() if self._engine.one_writer else nullcontext()
            ):
                return await asyncio.get_running_loop().run_in_executor(self._writer, transact)
        finally:
            self.queued -= 1

    async def write_small(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A write of a few statements. With no server to wait for, a thread only slows it.

        On SQLite, those that are ready at once share a transaction, since a commit is slow.
        """
        if not self._engine.one_writer:
            return await self.write(work, *args, **kwargs)
        queue, shared = self._write_queue(), Future[T]()

        def run(conn: Connection) -> T:
            return work(conn, *args, **kwargs)

        queue.small[run] = shared
        try:
            await asyncio.sleep(0)
            await queue.between()
            if run in queue.small and len(queue.small) > 1:
                self._commit_together(queue)
        finally:
            queue.small.pop(run, None)
        return shared.result() if shared.done() else await self.write_on_loop(run)

    def _commit_together(self, queue: WriteQueue) -> None:
        """If one write fails or must wait, all are undone and each is left to run on its own."""
        writes = {run: queue.small.pop(run) for run in list(islice(queue.small, _MAX_SHARING))}
        committing = False
        try:
            loop_conn = self._loop_conn or self._open_loop_conn()
            loop_conn.driver.execute(loop_conn.begin)
            results = [run(loop_conn.conn) for run in writes]
            committing = True
            loop_conn.driver.commit()
        except BaseException as error:
            self._roll_back_loop_conn()
            if not isinstance(error, Exception):
                raise
            # A failed commit is not retried, because it may have taken effect.
            for shared in writes.values() if committing else ():
                shared.set_exception(_explained(self._engine, error))
        else:
            for shared, result in zip(writes.values(), results, strict=True):
                shared.set_result(result)

    async def write_on_loop(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A tiny transaction, without leaving the event loop if nothing is in its way.

        A slot taken on another thread can be stale before a busy loop hears of it.
        """
        one_writer = self._engine.one_writer
        if one_writer:
            await self._write_queue().between()
        committing = False
        try:
            loop_conn = self._loop_conn or self._open_loop_conn()
            loop_conn.driver.execute(loop_conn.begin)
            result = work(loop_conn.conn, *args, **kwargs)
            committing = True
            loop_conn.driver.commit()
            return result
        except BaseException as error:
            self._recover_loop_conn(error, committing=committing)
        if one_writer:
            return await self.write(work, *args, **kwargs)
        # Not behind a long listing: slots and claims need none of its locks.
        transact = partial(self.transact, work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._quick_writer, transact)

    def read_on_loop(
        self, read: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A quick read that blocks the loop, so no other task runs before its result is used."""
        try:
            return read((self._loop_conn or self._open_loop_conn()).conn, *args, **kwargs)
        except BaseException as error:
            # Even on SQLite a reader waits, while another process recovers the log after a crash.
            self._recover_loop_conn(error)
        with self.reading() as conn:
            return read(conn, *args, **kwargs)

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[Connection]:
        attempts = _Attempts(self._engine)
        while True:
            try:
                conn = self._engine.begin(mode)
                break
            except Exception as error:
                attempts.pause_after(error)
        try:
            yield conn
            conn.commit()
        except Exception as error:
            raise _explained(self._engine, error)  # noqa: B904
        finally:
            _close(conn)

    def _transact(self, mode: Mode, work: Callable[[Connection], T]) -> T:
        attempts = _Attempts(self._engine)
        while True:
            conn, committing = None, False
            try:
                conn = self._engine.begin(mode, attempts.failures[RetryReason.DISCONNECTED])
                result = work(conn)
                committing = True
                conn.commit()
                return result
            except Exception as error:
                # A failed commit is not retried, because it may have taken effect.
                if committing:
                    raise _explained(self._engine, error)  # noqa: B904
                _close(conn)
                attempts.pause_after(error)
            finally:
                _close(conn)

    def _write_queue(self) -> WriteQueue:
        if self._queue is None or self._queue.loop is not asyncio.get_running_loop():
            self._queue = WriteQueue()
        return self._queue

    def _open_loop_conn(self) -> LoopConnection:
        self._loop_conn = self._engine.open_loop_connection()
        return self._loop_conn

    def _recover_loop_conn(self, error: BaseException, *, committing: bool = False) -> None:
        """Raises, unless the work is worth trying on a connection that can wait."""
        self._roll_back_loop_conn()
        if committing or not self._engine.retry_reason(error):
            raise _explained(self._engine, error)

    def _roll_back_loop_conn(self) -> None:
        try:
            if self._loop_conn:
                self._loop_conn.driver.rollback()
        except Exception:
            self._drop_loop_conn()

    def _drop_loop_conn(self) -> None:
        loop_conn, self._loop_conn = self._loop_conn, None
        if loop_conn:
            _close(loop_conn.conn)


class _Attempts:
    """Counts the failed attempts at one transaction, and backs off between them."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._give_up_at = time.monotonic() + LONGEST_WAIT
        self.failures: Counter[RetryReason] = Counter()

    def pause_after(self, error: Exception) -> None:
        """Raises, unless another attempt may succeed."""
        reason = self._engine.retry_reason(error)
        if reason is None:
            raise _explained(self._engine, error)
        self.failures[reason] += 1
        most = _MAX_RETRIES.get(reason)
        if self.failures[reason] > most if most else time.monotonic() > self._give_up_at:
            raise _explained(self._engine, error)
        # The delay is random, or two transactions that collided would collide again.
        time.sleep(random.uniform(0, min(0.01 * 2 ** self.failures.total(), 0.5)))


def _explained(engine: Engine, error: BaseException) -> BaseException:
    if explanation := engine.explain(error):
        explanation.__cause__ = error
    return explanation or error


def _close(conn: Connection | None) -> None:
    if conn is None:
        return
    try:
        conn.close()
    except Exception:
        # The connection is lost, and its transaction with it. An earlier error says why.
        with suppress(Exception):
            conn.invalidate()
            conn.close()


def _engine_at(location: str) -> Engine:
    if (url := server_url(location)) is None:
        from stillopen.store.engines.sqlite import Sqlite

        return Sqlite(path_of(location))
    try:
        from stillopen.store.engines.postgres import Postgres
    except ImportError:
        raise StorageError("PostgreSQL needs an extra: pip install 'stillopen[postgres]'") from None
    return Postgres(url)
