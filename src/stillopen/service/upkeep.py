"""The daily chore that keeps the database from growing with every check.

It works in small transactions, so it can be stopped at any point without losing anything.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from stillopen.model.errors import StorageError
from stillopen.model.times import DAY, HOUR, MINUTE, Clock
from stillopen.settings import Settings
from stillopen.store import backup, chores
from stillopen.store.checking import thinning
from stillopen.store.database import Database
from stillopen.store.sql import AnyRow

log = logging.getLogger(__name__)

_CHORE = "upkeep"
# Less than a day, or a daily cron job that starts a little early would skip it.
_EVERY = DAY - HOUR
_POLL = 10 * MINUTE
_BOARDS_AT_ONCE = 1000
_BOARDS_PER_STEP = 50
_ROWS_PER_STEP = 500

Step = tuple[str, int]
"""A table, and how many of its rows were just deleted."""


async def upkeep_for_ever(db: Database, settings: Settings, clock: Clock) -> None:
    while True:
        try:
            await run_upkeep_if_due(db, settings, clock, rest=1.0)
            if db.url is None:
                await asyncio.to_thread(backup.truncate_wal, db.path)
        except StorageError as error:
            # The checker will hit the same error, and decides whether to stop or to wait.
            log.warning("upkeep is put off: %s", error)
        except Exception:
            log.exception("upkeep failed; checking goes on")
        await asyncio.sleep(_POLL)


async def run_upkeep_if_due(
    db: Database, settings: Settings, clock: Clock, rest: float = 0.2
) -> Counter[str] | None:
    """After each step it sleeps for `rest` times the step's duration, to let others write."""
    if not await db.write(chores.claim_chore, _CHORE, clock(), _EVERY):
        return None
    deleted: Counter[str] = Counter()
    work = steps(db, settings.thin_after, clock())
    while True:
        began_at = time.monotonic()
        step = await asyncio.to_thread(next, work, None)
        if step is None:
            break
        deleted[step[0]] += step[1]
        await asyncio.sleep(rest * (time.monotonic() - began_at))
    if deleted := +deleted:
        log.info("Upkeep deleted old rows: %s", ", ".join(f"{n:,} {t}" for t, n in deleted.items()))
    return deleted


def steps(db: Database, thin_after: float, now: float) -> Iterator[Step]:
    yield from expire(db, now)
    yield from thin(db, now - thin_after)


def expire(db: Database, now: float) -> Iterator[Step]:
    for each in chores.expiries(now):
        keys: Sequence[AnyRow] = ()
        while True:
            with db.reading() as conn:
                keys = chores.find_expired(conn, each, keys[-1] if keys else None, _ROWS_PER_STEP)
            if not keys:
                break
            yield each.table.name, db.transact(chores.delete_expired, each, keys)


def thin(db: Database, before: float) -> Iterator[Step]:
    """Thins the evidence that is older than `before`."""
    with db.reading() as conn:
        horizon = thinning.horizon(conn, before)
    last_board = 0
    while horizon:
        with db.reading() as conn:
            board_ids = thinning.boards_behind(conn, horizon, last_board, _BOARDS_AT_ONCE)
        if not board_ids:
            break
        last_board, waiting = board_ids[-1], deque(board_ids)
        while waiting:
            with db.reading() as conn:
                plans = _plan_step(conn, waiting, horizon)
            yield "observations", db.transact(thinning.carry_out, plans)


def _plan_step(conn: Connection, waiting: deque[int], horizon: int) -> list[thinning.Plan]:
    """Plans one step. A board with more to thin ends the step and stays first in the queue."""
    plans: list[thinning.Plan] = []
    rows = 0
    while waiting and rows < _ROWS_PER_STEP and len(plans) < _BOARDS_PER_STEP:
        plan = thinning.plan(conn, waiting[0], horizon)
        if plan is not None:
            plans.append(plan)
            rows += len(plan.thinning.dropped)
            if not plan.is_last:
                break
        waiting.popleft()
    return plans
