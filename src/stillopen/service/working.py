"""All that a worker does until it is stopped."""

import asyncio
import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from stillopen.checker import chores
from stillopen.checker.context import Context
from stillopen.checker.outages import ride_out
from stillopen.checker.runner import Runner
from stillopen.checker.tally import Tally
from stillopen.checker.tasks import side_by_side
from stillopen.checker.visit import Report
from stillopen.gate.freezes import forgiving_freezes
from stillopen.gate.network import Network, OpenNetwork
from stillopen.gate.refusals import RefusalKeeper
from stillopen.service.delivering import Courier
from stillopen.service.heartbeat import beating
from stillopen.service.reviewing import review_for_ever
from stillopen.service.upkeep import keep_up_for_ever
from stillopen.settings import Settings
from stillopen.store.database import Database

if TYPE_CHECKING:
    from stillopen.checker.fleet import Fleet

log = logging.getLogger(__name__)

_FIRST_SUMMARY, _SUMMARY_EVERY = 5.0, 60.0


async def check_for_ever(db: Database, open_network: OpenNetwork, settings: Settings) -> None:
    async with open_network() as network, RefusalKeeper(network.transport) as keeper:
        with forgiving_freezes(replace(network, transport=keeper)) as steady:
            worker = _Worker(Context(db, steady, settings), network.timed_by(db.clock))
            async with beating(db, worker.context.clock):
                await ride_out(db, worker.run, keeper.saved)


class _Worker:
    """`run` starts again after an outage, so all its work must bear being cut short."""

    def __init__(self, context: Context, network: Network) -> None:
        self.context, self._network = context, network
        self._tally = Tally()

    async def run(self) -> None:
        db, settings = self.context.db, self.context.settings
        # Claims that an outage kept us from giving back would be renewed for ever.
        await chores.hand_over(self.context)
        await side_by_side(
            self._runner().run(),
            self._summarise(),
            Courier(db, self._network, settings).run(),
            review_for_ever(db, self._network, settings),
            keep_up_for_ever(db, settings, self.context.clock),
        )

    def _runner(self) -> "Runner | Fleet":
        if self.context.db.url is None:
            return Runner(self.context, self._count)
        from stillopen.checker.fleet import Fleet

        return Fleet(self.context, self._count)

    def _count(self, report: Report) -> None:
        self._tally.count(report)

    async def _summarise(self) -> None:
        wait = _FIRST_SUMMARY  # Soon, to show that work has begun.
        while True:
            await asyncio.sleep(wait)
            wait = min(wait * 2, _SUMMARY_EVERY)
            tally, self._tally = self._tally, Tally()
            if tally.boards:
                log.info("%s", tally, extra={"event": "summary", **tally.as_json()})
