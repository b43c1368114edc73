"""Real processes, simulated employers and a feed consumer, running while a test injects faults."""

import asyncio
import json
import math
import random
import time
from collections import Counter, deque
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from threading import Event, Thread

import httpx
from sqlalchemy import select

from stillopen.model.observations import Outcome
from stillopen.service import following, webhooks
from stillopen.settings import Settings
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply
from stillopen.store import keys
from stillopen.store.database import Database
from stillopen.store.tables import observations
from tests.support import invariants
from tests.support.live import until
from tests.support.world import SIMULATED

CONFIRM_AFTER = 2
_FEWEST_JOBS, _MOST_JOBS = 3, 7


class FaultScenario:
    def __init__(self, live, db, *, rate=4, boards_each=6, sites=1, seed=0):
        self.live, self.db, self.rate = live, str(db), rate
        self.random = random.Random(seed)
        self.removed_at, self.changes, self.pauses, self.stderr_lines = {}, [], [], {}
        self.arrivals, self.servers, self.vendors = {}, {}, {}
        self.webhook_server = live.web.serve("hooks.example", handler=lambda hit: Reply(204))
        self._ticks = deque([time.time()], maxlen=3)
        self._titles = (f"Cook {number}" for number in count(1))
        self._employers, self._urls, self._threads = [], [], []
        self._changing_jobs, self._stopped = Event(), Event()
        self.address = self._key = None
        self._build_web(boards_each, sites)
        live.launcher = "tests.support.faulty_launch"
        live.env |= {
            "STILLOPEN_DB": self.db,
            "STILLOPEN_RATE": str(rate),
            # Every board is always due, so that only the budget holds the workers back.
            "STILLOPEN_MIN_INTERVAL": "0.2s",
            "STILLOPEN_TARGET": "3s",
            "STILLOPEN_CONFIRM_AFTER": f"{CONFIRM_AFTER}s",
        }

    def __enter__(self):
        self._ticking = asyncio.run_coroutine_threadsafe(self._tick(), self.live._loop)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._ticking.result(30)
        for process in self.stderr_lines:
            process.kill()
        for thread in self._threads:
            thread.join()

    def start(self, *arguments, **faults):
        self.live.env["INJECTED_FAULTS"] = json.dumps(faults)
        process = self.live.start(*arguments)
        del self.live.env["INJECTED_FAULTS"]
        self.stderr_lines[process] = []
        self._in_thread(self.stderr_lines[process].extend, process.stderr)
        return process

    def wait_for_line(self, process, text):
        def matching_line():
            assert process.poll() is None, self.stderr_lines[process]
            return next((line for line in self.stderr_lines[process] if text in line), None)

        return until(matching_line)

    def serve(self, command="serve", **faults):
        process = self.start(command, "--port", 0, **faults)
        self.address = self.wait_for_line(process, "Serving on").split()[2]
        return process

    def follow(self):
        settings = Settings(allow_networks=SIMULATED)
        with Database(self.db) as db:
            with db.exclusive() as conn:
                self._key = keys.create(conn, "consumer", time.time())
                webhooks.add(conn, "https://hooks.example/in", [], None, settings, time.time())
            list(following.add(db, settings, self._urls, time.time))

    def begin(self):
        """Employers open and close jobs, and the consumer polls, until `settle`."""
        self.follow()
        self._changing_jobs.set()
        self._in_thread(self._change_jobs, random.Random(self.random.random()))
        self._in_thread(self._consume)

    def wait_for_requests(self, more=3, lanes=(), seconds=60):
        """Returns how long it took until every server had seen `more` further requests."""
        began_at = time.time()
        before = {name: len(self.arrivals[name]) for name in lanes or self.arrivals}
        until(lambda: all(len(self.arrivals[n]) >= before[n] + more for n in before), seconds)
        return max(self.arrivals[n][before[n] + more - 1].at for n in before) - began_at

    def refuse(self, name, seconds, *, meanwhile=lambda: None):
        """The server's next response is a 429, which it holds back until `meanwhile` has run."""
        server, requested, done = self.servers[name], Event(), Event()
        answer = server.answer

        async def refusal(hit):
            del server.answer
            await answer(hit)
            requested.set()
            await asyncio.to_thread(done.wait)
            now = time.time()
            # A request that already had its slot may still arrive for another second.
            self.pauses.append((name, now + 1, now + seconds))
            return Reply(429, headers={"Retry-After": str(seconds)})

        server.answer = refusal
        try:
            until(requested.is_set)
            meanwhile()
        finally:
            done.set()

    def settle(self, timeout=45):
        """Stops changing jobs, waits until the workers stop making progress, and lists problems."""
        self._changing_jobs.clear()
        best, best_at = math.inf, time.monotonic()
        while time.monotonic() < best_at + timeout:
            time.sleep(0.5)
            if not (left := len(self._outstanding())):
                break
            if left < best:
                best, best_at = left, time.monotonic()
        return (
            self._outstanding()
            + self._disagreements()
            + self.politeness_violations()
            + self._wrongly_blamed()
        )

    def politeness_violations(self):
        found = [
            invariants.over_budget(n, list(log), self.rate) for n, log in self.arrivals.items()
        ]
        found += [invariants.during_pause(n, self.arrivals[n], *span) for n, *span in self.pauses]
        return [problem for problems in found for problem in problems]

    def deliveries(self):
        """How often each event was posted to the webhook."""
        return Counter(
            json.loads(hit.body)["data"]["sequence"] for hit in list(self.webhook_server.log)
        )

    def closures(self):
        return sum(each["change"] == "delisted" for each in self.changes)

    def longest_gap(self, lane, since):
        times = [since, *(each.at for each in self.arrivals[lane] if each.at > since), time.time()]
        return max(later - earlier for earlier, later in pairwise(times))

    def _live_titles(self):
        return [title for title, gone in self.removed_at.items() if not gone]

    def _outstanding(self):
        changes = list(self.changes)
        titles = invariants.live_list(changes).values()
        unsent = sorted({*range(1, len(changes) + 1)} - self.deliveries().keys())
        return [
            *invariants.wrong_events(changes, self.removed_at, CONFIRM_AFTER),
            *invariants.differences("the consumer", titles, self._live_titles()),
            *(f"the webhook never got event {number}" for number in unsent),
        ]

    def _disagreements(self):
        def summarise(changes):
            return [(each["change"], each["job"]["id"]) for each in changes]

        with self._client() as client:
            feed = client.get(f"{self.address}/v1/changes?since=c0&limit=5000").json()["data"]
        served = [job["title"] for job in self.live.rows("jobs")]
        problems = invariants.differences("the live list", served, self._live_titles())
        if summarise(feed) != summarise(self.changes):
            problems.append("the consumer was told other events than the feed now has")
        return problems

    def _wrongly_blamed(self):
        """The servers never fail here, so any `error` observation blames them for our own fault."""
        failed = observations.c.outcome == Outcome.ERROR
        with Database(self.db) as db, db.reading() as conn:
            details = conn.scalars(select(observations.c.detail).where(failed)).all()
        crashes = [
            "".join(lines) for lines in self.stderr_lines.values() if "Traceback" in "".join(lines)
        ]
        return [f"a board was blamed: {detail}" for detail in details] + crashes

    def _build_web(self, boards_each, sites):
        for kind in (Greenhouse, Lever, Ashby, Recruitee, Personio):
            vendor = self.vendors[kind] = kind(self.live.web)
            self._watch(kind.__name__.lower(), vendor.server)
            for slug in (f"{kind.__name__.lower()}-firm-{n}" for n in range(boards_each)):
                self._urls.append(vendor.open_board(slug))
                self._add_employer(
                    vendor.boards[slug], lambda title, v=vendor, s=slug: v.post(s, title)
                )
        self.vendor_lanes = list(self.servers)
        for number in range(sites):
            site = CareerSite(self.live.web, f"www.works-{number}.example")
            self._watch(f"works-{number}.example", site.server)
            self._urls.append(site.url)
            self._add_employer(site.jobs, site.post)

    def _add_employer(self, jobs, post):
        self._employers.append((jobs, post))
        for _ in range(_FEWEST_JOBS + 1):
            self._post(post)

    def _post(self, post):
        title = next(self._titles)
        self.removed_at[title] = None
        post(title)

    def _watch(self, name, server):
        log = self.arrivals[name] = []
        self.servers[name] = server
        server.faults.append(lambda hit: log.append(invariants.Arrival(self._ticks[0], hit.at)))

    async def _tick(self):
        while not self._stopped.is_set():
            self._ticks.append(time.time())
            await asyncio.sleep(0.01)

    def _change_jobs(self, rng):
        while self._changing_jobs.is_set() and not self._stopped.is_set():
            # This runs on the servers' thread, so that no listing is built while the jobs change.
            self.live._loop.call_soon_threadsafe(self._change_one, rng)
            time.sleep(0.4)

    def _change_one(self, rng):
        jobs, post = rng.choice(self._employers)
        if len(jobs) <= _FEWEST_JOBS or (len(jobs) < _MOST_JOBS and rng.random() < 0.5):
            self._post(post)
        else:
            # The first job is never removed, because an emptied board would be held for a day.
            self.removed_at[jobs.pop(rng.randrange(1, len(jobs))).title] = time.time()

    def _consume(self):
        since = "c0"
        with self._client() as client:
            while not self._stopped.wait(0.3):
                with suppress(httpx.HTTPError):
                    url = f"{self.address}/v1/changes?since={since}&limit=50"
                    page = client.get(url).raise_for_status().json()
                    self.changes += page["data"]
                    since = page["next_since"]

    def _client(self):
        headers = {"Authorization": f"Bearer {self._key}"}
        return httpx.Client(headers=headers, trust_env=False, timeout=30)

    def _in_thread(self, work, *args):
        self._threads.append(Thread(target=work, args=args))
        self._threads[-1].start()


def is_stopped(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"
