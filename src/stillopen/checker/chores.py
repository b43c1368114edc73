"""A runner's background tasks: renewing its claims, and withdrawing stale jobs."""

import asyncio
import logging

from stillopen.checker.context import Context
from stillopen.model.times import HOUR, MINUTE
from stillopen.store import chores
from stillopen.store.checking import boards, claims
from stillopen.util import batches

log = logging.getLogger(__name__)


async def renew_claims(context: Context, busy: asyncio.Event) -> None:
    """Renews this worker's claims whenever `busy` is set, which is while any shift runs."""
    while True:
        await busy.wait()
        await asyncio.sleep(claims.LEASE / 3)
        await context.db.write_on_loop(claims.renew, context.worker, context.clock())
        await context.gate.traffic.save_if_due(at_once=not busy.is_set())


async def tidy_hourly(context: Context) -> None:
    # After a long shutdown every job looks stale, so let the boards be read first.
    await asyncio.sleep(10 * MINUTE)
    while True:
        if await context.db.write(
            chores.claim_chore, "withdraw_stale", context.clock(), HOUR - MINUTE
        ):
            await withdraw_stale(context)
        await asyncio.sleep(HOUR)


async def withdraw_stale(context: Context) -> None:
    now = context.clock()

    def find() -> list[int]:
        with context.db.reading() as conn:
            return boards.find_stale(conn, now)

    for batch in batches(await asyncio.to_thread(find)):
        count = await context.db.write(boards.withdraw_stale, batch, now)
        extra = {"event": "jobs_withdrawn", "jobs": count}
        log.warning("%d jobs left the live list after 30 days unverified", count, extra=extra)


async def hand_over(context: Context) -> None:
    """Releases this worker's claims, so that other workers need not wait for them to expire."""
    await context.db.write(claims.release_all, context.worker)
    await context.gate.traffic.save()
