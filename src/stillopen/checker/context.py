"""What every part of one checker works with."""

import uuid

from stillopen.checker.admission import Admission
from stillopen.checker.shares import Shares
from stillopen.gate.gate import Gate
from stillopen.gate.network import Network
from stillopen.model.budget import Budget
from stillopen.model.penalties import Penalty
from stillopen.settings import Settings
from stillopen.store import budgets
from stillopen.store.database import Database


class Context:
    def __init__(self, db: Database, network: Network, settings: Settings) -> None:
        network = network.timed_by(db.clock)
        self.db, self.settings, self.clock = db, settings, network.clock
        self.gate = Gate(db, network, settings)
        self.shares = Shares(db, network.clock, settings)
        self.admission = Admission(db, network.clock)
        self.worker = uuid.uuid4().hex

    def budget(self, lane: str) -> Budget:
        key = budgets.lane_key(lane)
        return self.db.peek(budgets.load, [key])[key]

    def penalty(self, lane: str) -> Penalty:
        return self.budget(lane).penalty

    def is_paused(self, lane: str) -> bool:
        return self.penalty(lane).paused_until > self.clock()
