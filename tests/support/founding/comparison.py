"""Runs the real checker, and two simpler baselines, on the founding workload."""

import shutil
from dataclasses import dataclass

from sqlalchemy import func, select

from stillopen.model.times import DAY, HOUR
from stillopen.service import planning
from stillopen.store.tables import boards, events, jobs, observations
from tests.support.founding.baselines import PerHostname, RequestPerJob
from tests.support.founding.scoring import Record, score
from tests.support.founding.workload import FAULTS_LAST, Edge, Workload, board_at, host_of
from tests.support.world import EPOCH, World

WARM_UP = 2.5 * DAY
# Extra time at the end of a run, in which the last counted removals can close.
TAIL = 12 * HOUR
PASSES = 4
# The checker looks for new work this often. In production it looks every second.
POLL = 60.0


@dataclass
class Pass:
    planned: float
    measured: float

    @property
    def error(self):
        return abs(self.planned / self.measured - 1)


class Comparison:
    """Every run starts from the same warm database, and is judged over the same period."""

    def __init__(self, folder, scale=1.0, days=2.0, seed=1):
        self._folder = folder
        self.begins_at = EPOCH + WARM_UP
        self.removals_until = self.begins_at + days * DAY
        self.ends_at = self.removals_until + TAIL
        self.faults_end_at = self.begins_at + FAULTS_LAST
        self.workload = Workload(scale, EPOCH, self.ends_at + 3 * DAY, seed)
        self._warm_up_requests = []

    def warm_up(self):
        """Sweeps once, which also fetches every description, and then runs the checker."""
        with self._world("warm") as world:
            edge = Edge(world.web, self.workload)
            world.add(*(f"https://{host_of(board)}/careers" for board in self.workload.boards))
            planned = _plan(world).cold_hours
            world.sweep(poll=POLL)
            firsts = select(func.min(observations.c.at)).group_by(observations.c.board_id)
            with world.db.reading() as conn:
                last_read_at = max(conn.execute(firsts).scalars())
            world.check_for(self.begins_at - world.now(), poll=POLL)
        self._warm_up_requests = edge.requests
        return Pass(planned, (last_read_at - EPOCH) / HOUR)

    def healthy(self):
        with self._from_warm("healthy") as world:
            record = self._check(world, Edge(world.web, self.workload), self.ends_at)
        return score(self.workload, record, self.begins_at, self.removals_until, self.ends_at)

    def with_faults(self):
        """Runs for a day after the faults end, and scores the jobs removed before they ended."""
        ends_at = self.faults_end_at + DAY
        with self._from_warm("faults") as world:
            edge = Edge(world.web, self.workload, faults_from=self.begins_at)
            record = self._check(world, edge, ends_at)
        assert edge.faulted, "no request met a fault"
        return score(self.workload, record, self.begins_at, self.faults_end_at, ends_at)

    def passes(self):
        """Reads all boards repeatedly, for long enough to include a refetch of robots.txt."""
        with self._from_warm("passes") as world:
            Edge(world.web, self.workload)
            planned = _plan(world).hours
            for _ in range(PASSES):
                world.sweep(poll=POLL)
            return Pass(planned, (world.now() - self.begins_at) / PASSES / HOUR)

    def request_per_job(self):
        return self._baseline(RequestPerJob, DAY)

    def per_hostname(self):
        return self._baseline(PerHostname, HOUR)

    def _baseline(self, kind, warm_up):
        record = kind(self.workload, self.begins_at - warm_up).run(self.ends_at)
        return score(self.workload, record, self.begins_at, self.removals_until, self.ends_at)

    def _world(self, name):
        return World(self._folder / f"{name}.db", rate=self.workload.rate)

    def _from_warm(self, name):
        shutil.copy(self._folder / "warm.db", self._folder / f"{name}.db")
        world = self._world(name)
        world.wait(WARM_UP)
        return world

    def _check(self, world, edge, ends_at):
        world.check_for(ends_at - world.now(), poll=POLL)
        record = Record([*self._warm_up_requests, *edge.requests])
        opened = (
            select(observations.c.at, boards.c.host, jobs.c.external_id)
            .select_from(
                observations.join(boards).outerjoin(jobs, jobs.c.id == observations.c.job_id)
            )
            .where(observations.c.outcome == "open")
            .order_by(observations.c.id)
        )
        closed = select(jobs.c.external_id, events.c.at).join_from(events, jobs)
        with world.db.reading() as conn:
            for at, host, job in conn.execute(opened):
                (record.probes[int(job)] if job else record.listings[board_at(host)]).append(at)
            rows = conn.execute(closed.where(events.c.change == "delisted"))
            record.closings = [(int(job), at) for job, at in rows]
        return record


def _plan(world):
    with world.db.reading() as conn:
        [plan] = planning.plan(conn, world.settings, world.now())
    return plan
