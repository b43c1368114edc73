"""Two simpler ways to check the same jobs.

Both have an advantage: they skip robots.txt and descriptions, store nothing, and are never refused.
"""

import asyncio
import json
from collections import deque

import looptime
from yarl import URL

from stillopen.model.schedule import Timing
from stillopen.sim.web import Hit, Web
from tests.support.founding.scoring import Record
from tests.support.founding.workload import Edge, host_of

TIMING = Timing()
HOSTS_AT_ONCE = 16


class Baseline:
    def __init__(self, workload, begins_at):
        self.workload, self.record = workload, Record()
        self._loop = looptime.new_event_loop(noop_cycles=0)
        self.now = lambda: begins_at + self._loop.time()
        self._edge = Edge(Web(self.now), workload)
        self.missed = deque()

    def run(self, ends_at):
        self._loop.run_until_complete(self.check(ends_at))
        self._loop.close()
        self.record.requests = self._edge.requests
        return self.record

    async def get(self, board, path):
        url = URL.build(scheme="https", host=host_of(board), path=path, encoded=True)
        return await self._edge.server.answer(Hit(self.now(), url, {}))

    async def is_open(self, job):
        return (await self.get(job.board, f"/careers/{job.number}/detail")).status == 200

    def record_miss(self, job):
        self.missed.append((self.now() + TIMING.confirm_after, job))

    def to_confirm(self):
        return self.missed.popleft()[1] if self.missed and self.missed[0][0] <= self.now() else None

    async def confirm(self, job):
        if not await self.is_open(job):
            self.record.closings.append((job.number, self.now()))


class RequestPerJob(Baseline):
    """Spends one budget on each job in turn. It learns of new jobs without any request."""

    async def check(self, ends_at):
        jobs = self.workload.jobs
        queue = deque(job for job in jobs if job.opened_at <= self.now() < job.removed_at)
        upcoming = deque(job for job in jobs if job.opened_at > self.now())
        gap = 1 / self.workload.rate
        while (at := self.now()) < ends_at:
            while upcoming and upcoming[0].opened_at <= at:
                queue.append(job := upcoming.popleft())
                self.record.probes[job.number].append(job.opened_at)
            if job := self.to_confirm():
                await self.confirm(job)
            elif await self.is_open(job := queue.popleft()):
                self.record.probes[job.number].append(at)
                queue.append(job)
            else:
                self.record_miss(job)
            await asyncio.sleep(at + gap - self.now())


class PerHostname(Baseline):
    """Gives every subdomain its own budget, which is enough to read each listing hourly."""

    async def check(self, ends_at):
        known = [set() for _ in self.workload.boards]

        async def read(boards):
            for board in boards:
                at, reply = self.now(), await self.get(board, "/careers/list")
                self.record.listings[board].append(at)
                listed = {int(row["id"]) for row in json.loads(reply.body)["result"]}
                for number in known[board] - listed:
                    self.record_miss(self.workload.jobs[number])
                known[board] = listed

        while (began_at := self.now()) < ends_at:
            boards = iter(self.workload.boards)
            await asyncio.gather(*(read(boards) for _ in range(HOSTS_AT_ONCE)))
            while self.now() < began_at + TIMING.min_interval:
                await (self.confirm(job) if (job := self.to_confirm()) else asyncio.sleep(1))
