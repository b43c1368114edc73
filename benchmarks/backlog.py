"""How long a new Workday lane takes to get every description, on virtual time.

    python -m benchmarks.backlog [--scale 0.02] [--lifetime 30] [--seed 1]

At a scale of 1 there are 1,000 boards with 250,000 jobs, and one request a second. A smaller scale
has fewer boards of the same sizes, and a rate that is lower in proportion. Jobs close at random,
after `lifetime` days on average, and each is replaced by a new one.
"""

import argparse
import asyncio
import heapq
import json
import math
import random
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from stillopen.model.times import DAY, HOUR
from stillopen.service import planning
from stillopen.sim.web import Reply, json_reply
from stillopen.store.checking import claims
from tests.support.founding.workload import advert
from tests.support.world import EPOCH, World

BOARDS, JOBS, RATE = 1000, 250_000, 1.0
PAGE_SIZE = 20
# Workday's search stops at 2,000 jobs, and a larger board is read by its facets.
LARGEST_BOARD = 1900
# The first pass has ended by then, and the lane's rate of change has been measured once.
PLANNED_AT = DAY
RUN_FOR = 7.5 * DAY


@dataclass(slots=True)
class Job:
    name: str
    posted_at: float
    removed_at: float
    verified_at: float | None = None
    described_at: float | None = None


class Workday:
    """Serves the boards, and notes when each job was listed and when it was described."""

    def __init__(self, web, scale, lifetime, seed):
        self._rng, self._numbers, self._lifetime = random.Random(seed), count(), lifetime
        self.boards, self._endings = defaultdict(dict), []
        self.jobs, self.longest_unverified = defaultdict(list), 0.0
        self._scale, self._read_began_at = scale, {}
        sizes = [self._rng.lognormvariate(0, 1) for _ in range(round(BOARDS * scale))]
        names = [f"firm{number}" for number in range(len(sizes))]
        for _ in range(round(JOBS * scale)):
            board = None
            while board is None or len(self.boards[board]) >= LARGEST_BOARD:
                [board] = self._rng.choices(names, sizes)
            self._post(board, EPOCH)
        self._server = web.serve("*.myworkdayjobs.com", handler=self._answer)
        self._server.latency = 0.3

    def _post(self, board, at):
        lasts = self._rng.expovariate(1 / self._lifetime) if self._lifetime else math.inf
        job = Job(f"Role_R{next(self._numbers)}", at, at + lasts)
        self.boards[board][job.name] = job
        self.jobs[board].append(job)
        heapq.heappush(self._endings, (at + lasts, board, job.name))

    def _answer(self, hit):
        self._server.log.clear()
        while self._endings[0][0] <= hit.at:
            at, board, name = heapq.heappop(self._endings)
            self.note_gap(self.boards[board].pop(name), at)
            self._post(board, at)
        board = hit.host.partition(".")[0]
        if hit.path == "/robots.txt":
            return Reply(body=b"User-agent: *\nAllow: /\n")
        if hit.method == "POST":
            return self._page(board, json.loads(hit.body)["offset"], hit.at)
        job = self.boards[board].get(hit.path.rpartition("/")[2])
        if job is None:
            return json_reply({"errorCode": "S22"}, 403)
        job.described_at = job.described_at or hit.at
        self.note_gap(job, hit.at)
        text = advert(job.name.removeprefix("Role_R"))
        info = {"title": job.name, "jobPostingId": job.name, "jobDescription": text}
        return json_reply({"jobPostingInfo": info})

    def _page(self, board, offset, at):
        # A slower lane takes longer over a read. The list must shift no more than at full scale.
        began_at = self._read_began_at[board] = self._read_began_at[board] if offset else at
        as_of = began_at + self._scale * (at - began_at)
        listed = [job for job in self.jobs[board][::-1] if job.posted_at <= as_of < job.removed_at]
        page = listed[offset : offset + PAGE_SIZE]
        for job in page:
            self.note_gap(job, at)
            job.verified_at = at
        rows = [{"title": job.name, "externalPath": f"/job/Leeds/{job.name}"} for job in page]
        return json_reply({"total": 0 if offset else len(listed), "jobPostings": rows})

    def note_gap(self, job, at):
        gap = min(at, job.removed_at) - (job.verified_at or at)
        self.longest_unverified = max(self.longest_unverified, gap)


def measure(folder, scale, lifetime, seed):
    """Returns each figure with its goal."""
    with World(folder / "jobs.db", rate=RATE * scale) as world:
        vendor = Workday(world.web, scale, lifetime, seed)
        before = planned_end(world, boards=len(vendor.boards), jobs=round(JOBS * scale))
        world.add(*(f"https://{board}.wd1.myworkdayjobs.com/Jobs" for board in vendor.boards))
        world.check_for(PLANNED_AT)
        after_a_day = planned_end(world)
        world.check_for(RUN_FOR - PLANNED_AT, alongside=report_progress(world, vendor))
        stored, ends_at = world.rows("jobs"), world.now()
        target = world.settings.target
    by_name = {job.name: job for jobs in vendor.jobs.values() for job in jobs}
    live = {name for name, job in by_name.items() if job.removed_at > ends_at}
    for jobs in vendor.boards.values():
        for job in jobs.values():
            vendor.note_gap(job, ends_at)
    # A job that was removed while it waited can never be described.
    waits = [
        (row.first_seen_at, by_name[row.title].described_at or ends_at, row.description_length)
        for row in stored
        if by_name[row.title].described_at or row.title in live
    ]
    cleared_at = max(
        done if length else ends_at for seen, done, length in waits if seen < EPOCH + DAY
    )
    later = [done - seen for seen, done, _ in waits if seen > cleared_at]
    closed_live = sum(row.standing == "closed" and row.title in live for row in stored)
    took = cleared_at - EPOCH
    return [
        ("Days until the last description", took / DAY, 6),
        (f"Longest wait of {len(later):,} later jobs, hours", max(later, default=0) / HOUR, 1),
        ("Longest time unverified, hours", vendor.longest_unverified / HOUR, target / HOUR),
        ("Live jobs closed", closed_live, 0),
        ("Error of `plan` beforehand, %", 100 * abs((before - EPOCH) / took - 1), 15),
        ("Error of `plan` after a day, %", 100 * abs((after_a_day - EPOCH) / took - 1), 15),
    ]


async def report_progress(world, vendor):
    for day in range(round(PLANNED_AT / DAY) + 1, math.ceil(RUN_FOR / DAY)):
        await asyncio.sleep(EPOCH + day * DAY - world.now())
        unverified = f"at most {vendor.longest_unverified / HOUR:.1f} h unverified"
        print(f"day {day}: {unverified}, {time.process_time():.0f} s of CPU", file=sys.stderr)


def planned_end(world, **what_if):
    with world.db.reading() as conn:
        [plan] = planning.plan(
            conn, world.settings, world.now(), "workday", planning.WhatIf(**what_if)
        )
    return math.inf if plan.details_hours is None else world.now() + plan.details_hours * HOUR


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--lifetime", type=float, default=30, help="in days; 0 for no changes")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # Renewing the one worker's claims every five virtual seconds would be much of the work.
    claims.LEASE = HOUR
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), options.scale, options.lifetime * DAY, options.seed)
    for name, value, goal in figures:
        print(f"{name:<48}{value:8.2f}   at most {goal:g}{'   MISSED' * (value > goal)}")
    print(f"{time.process_time():.0f} s of CPU")
    raise SystemExit(any(value > goal for _, value, goal in figures))


if __name__ == "__main__":
    main()
