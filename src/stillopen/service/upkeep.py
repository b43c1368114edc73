"""The daily chore that keeps the database from growing with every check.

It goes in small steps. Each is complete in itself, so it can stop anywhere and lose nothing.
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
# Short of a day, or a daily cron job would find it not quite due every other time.
_EVERY = DAY - HOUR
_LOOK_EVERY = 10 * MINUTE
_BOARDS_AT_ONCE = 1000
_BOARDS_A_STEP = 50
_ROWS_A_STEP = 500

Step = tuple[str, int]
"""A table, and how many of its rows were just deleted."""


async def keep_up_for_ever(db: Database, settings: Settings, clock: Clock) -> None:
    while True:
        try:
            await keep_up_if_due(db, settings, clock, rest=1.0)
            if db.url is None:
                await asyncio.to_thread(backup.empty_log, db.path)
        except StorageError as error:
            # The checker meets the same fault, and knows whether to stop or to wait.
            log.warning("upkeep is put off: %s", error)
        except Exception:
            log.exception("upkeep failed; checking goes on")
        await asyncio.sleep(_LOOK_EVERY)


async def keep_up_if_due(
    db: Database, settings: Settings, clock: Clock, rest: float = 0.2
) -> Counter[str] | None:
    """After each step it rests for this share of the step's time, so that others get to write."""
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
                keys = chores.find_expired(conn, each, keys[-1] if keys else None, _ROWS_A_STEP)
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
                plans = _plan_some(conn, waiting, horizon)
            yield "observations", db.transact(thinning.carry_out, plans)


def _plan_some(conn: Connection, waiting: deque[int], horizon: int) -> list[thinning.Plan]:
    """A board with more to do stays first in line, and ends the step."""
    plans: list[thinning.Plan] = []
    rows = 0
    while waiting and rows < _ROWS_A_STEP and len(plans) < _BOARDS_A_STEP:
        plan = thinning.plan(conn, waiting[0], horizon)
        if plan is not None:
            plans.append(plan)
            rows += len(plan.thinning.dropped)
            if not plan.is_last:
                break
        waiting.popleft()
    return plans
