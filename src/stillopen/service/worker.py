"""All that a worker does until it is stopped."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from stillopen.aio import run_until_one_ends, stop_all
from stillopen.checker.chores import hand_over
from stillopen.checker.context import Context
from stillopen.checker.report import Summary, VisitReport
from stillopen.checker.runner import Runner
from stillopen.gate.network import Network, OpenNetwork
from stillopen.gate.recovery import RefusalKeeper, retry_after_freeze
from stillopen.model.errors import StorageError
from stillopen.model.times import Clock
from stillopen.service.delivery import WebhookSender
from stillopen.service.reviews import review_for_ever
from stillopen.service.upkeep import keep_up_for_ever
from stillopen.settings import Settings
from stillopen.store import chores
from stillopen.store.database import Database
from stillopen.store.outages import restart_after_outage

if TYPE_CHECKING:
    from stillopen.checker.fleet.runner import Fleet

log = logging.getLogger(__name__)

# Tells the database that this process is checking, for the health route and the metrics.


@asynccontextmanager
async def sending_heartbeats(db: Database, clock: Clock) -> AsyncIterator[None]:
    """A failing database is left to the checker, which knows whether to wait or to stop."""
    name = uuid.uuid4().hex

    async def beat_for_ever() -> None:
        while True:
            await asyncio.sleep(chores.BEAT_EVERY)
            with suppress(StorageError):
                await db.write(chores.record_heartbeat, name, clock())

    with suppress(StorageError):
        await db.write(chores.record_heartbeat, name, clock())
        await db.write(chores.forget_silent_checkers, clock())
    task = asyncio.create_task(beat_for_ever())
    try:
        yield
    finally:
        await stop_all([task])
        with suppress(StorageError):
            await db.write(chores.record_stop, name, clock())


_FIRST_SUMMARY, _SUMMARY_EVERY = 5.0, 60.0


async def check_for_ever(db: Database, open_network: OpenNetwork, settings: Settings) -> None:
    async with open_network() as network, RefusalKeeper(network.transport) as keeper:
        with retry_after_freeze(replace(network, transport=keeper)) as steady:
            worker = _Worker(Context(db, steady, settings), network.timed_by(db.clock))
            async with sending_heartbeats(db, worker.context.clock):
                await restart_after_outage(db, worker.run, keeper.saved)


class _Worker:
    """`run` starts again after an outage, so all its work must bear being cut short."""

    def __init__(self, context: Context, network: Network) -> None:
        self.context, self._network = context, network
        self._tally = Summary()

    async def run(self) -> None:
        db, settings = self.context.db, self.context.settings
        # Claims that an outage kept us from giving back would be renewed for ever.
        await hand_over(self.context)
        await run_until_one_ends(
            self._runner().run(),
            self._summarise(),
            WebhookSender(db, self._network, settings).run(),
            review_for_ever(db, self._network, settings),
            keep_up_for_ever(db, settings, self.context.clock),
        )

    def _runner(self) -> "Runner | Fleet":
        if self.context.db.url is None:
            return Runner(self.context, self._count)
        from stillopen.checker.fleet.runner import Fleet

        return Fleet(self.context, self._count)

    def _count(self, report: VisitReport) -> None:
        self._tally.count(report)

    async def _summarise(self) -> None:
        wait = _FIRST_SUMMARY  # Soon, to show that work has begun.
        while True:
            await asyncio.sleep(wait)
            wait = min(wait * 2, _SUMMARY_EVERY)
            tally, self._tally = self._tally, Summary()
            if tally.boards:
                log.info("%s", tally, extra={"event": "summary", **tally.as_json()})
