"""One huge Greenhouse board, read by a real `run` process beside another lane and API calls.

    python -m benchmarks.big_board [--jobs 20000 10000] [--db URL]

The board is listed, read unchanged, edited everywhere, emptied and restored. Throughout, another
lane reads five small boards a second, and the API is called up to ten times a second. It reports
the longest gap between that lane's requests, and the slowest API call. Each is also given in
the process's own CPU time, which a busy machine does not inflate.
"""

import argparse
import json
import os
import random
import tempfile
import time
import urllib.request
from itertools import pairwise
from pathlib import Path

from sqlalchemy import func, select, update
from yarl import URL

from benchmarks.processes import QuickLive, require, start, stillopen
from stillopen.service import following
from stillopen.settings import Settings
from stillopen.sim.vendors import Greenhouse, Lever
from stillopen.sim.web import Hit, Reply
from stillopen.store.database import Database
from stillopen.store.tables import boards, jobs
from tests.support.live import until

ADVERT_BYTES = 6000
LONGEST_WAIT = 2.0
LONGEST_STEP = 900
SMALL_BOARDS = 10_000


class BigBoard:
    """Answers from bodies made beforehand, so that the server itself never stalls."""

    def __init__(self, web, size):
        self.vendor = Greenhouse(web)
        self.url = self.vendor.open_board("big")
        rng = random.Random(1)
        words = ["".join(rng.choices("etaoinshrdlu", k=7)) for _ in range(5000)]
        for number in range(size):
            lines = (" ".join(rng.choices(words, k=60)) for _ in range(ADVERT_BYTES // 500))
            advert = "".join(f"<p>{line}.</p>" for line in lines)
            self.vendor.post("big", f"Engineer {number}", advert=advert)
        self.jobs = self.vendor.boards["big"]
        self.vendor.server.faults.append(self._answer)
        self.show(self.jobs)

    def show(self, listed):
        self.vendor.boards["big"] = listed
        address = URL("https://boards-api.greenhouse.io/v1/boards/big/jobs")
        self.replies = {
            full: self.vendor.server.handler(Hit(0, address.with_query(query), {}))
            for full, query in ((True, "content=true"), (False, ""))
        }

    def _answer(self, hit):
        if not hit.path.endswith("/jobs"):
            return None
        reply = self.replies["content" in hit.url.query]
        return Reply(304) if hit.headers.get("if-none-match") == reply.headers["ETag"] else reply


class Watcher:
    def __init__(self, db, pid, address, key, neighbour):
        self._db, self._stat = db, Path(f"/proc/{pid}/stat")
        headers = {"Authorization": f"Bearer {key}"}
        self._request = urllib.request.Request(f"{address}/v1/jobs?limit=20", headers=headers)
        self._open = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        self._reads = []
        neighbour.faults.append(lambda _: self._reads.append(self._clocks()))
        self.longest = 0.0

    def step(self, name, live_jobs):
        """Makes the big board due, and waits until that read is stored."""
        is_big = boards.c.source == "greenhouse"
        began, calls = self._clocks(), []
        self._reads = [began]
        with self._db.exclusive() as conn:
            conn.execute(update(boards).where(is_big).values(read_due_at=0))
        is_stored = select(boards.c.id).where(
            is_big, boards.c.read_at > began[0], boards.c.read_due_at > boards.c.read_at
        )
        while not (calls and self._ask(is_stored)):
            require(time.time() < began[0] + LONGEST_STEP, f"{name} did not end")
            called = self._clocks()
            with self._open(self._request) as answer:
                json.load(answer)
            calls.append((called, self._clocks()))
            time.sleep(0.1)
        gaps = list(pairwise([*self._reads, self._clocks()]))
        whole, lane, api = map(longest_of, ([(began, gaps[-1][1])], gaps, calls))
        live = select(func.count()).join_from(jobs, boards).where(is_big, jobs.c.standing == "live")
        require(self._ask(live) == live_jobs, f"{name} left {self._ask(live)} jobs live")
        self.longest = max(self.longest, lane[0], api[0])
        figures = ["{:.2f} s ({:.2f} s of CPU)".format(*each) for each in (whole, lane, api)]
        line = "  {}: {}, other lane {}, API {}, load {:.1f}"
        print(line.format(name, *figures, os.getloadavg()[0]), flush=True)

    def _clocks(self):
        ticks = self._stat.read_text().split()[13:15]
        return time.time(), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def _ask(self, query):
        with self._db.reading() as conn:
            return conn.scalar(query)


def longest_of(spans):
    """The longest span by the wall clock, and the longest in CPU time."""
    return [max(end[clock] - start[clock] for start, end in spans) for clock in (0, 1)]


def measure(size, location):
    with tempfile.TemporaryDirectory() as folder, QuickLive(Path(folder)) as live:
        location = location or f"{folder}/jobs.db"
        big, lever = BigBoard(live.web, size), Lever(live.web)
        full, short = (len(big.replies[each].body) / 1e6 for each in (True, False))
        print(f"{size:,} jobs: {full:.0f} MB in full, {short:.0f} MB without adverts", flush=True)
        (live.folder / "stillopen.toml").write_text(f"db = '{location}'\nrate = 5\n")
        small = (lever.open_board(f"small{number}", "Cook") for number in range(SMALL_BOARDS))
        (live.folder / "small.txt").write_text("\n".join(small))
        stillopen(live, "add", "--from", "small.txt")
        key = stillopen(live, "keys", "create", "benchmark").out.strip()
        process = start(live, "benchmarks.launch", "run", "--port", 0)
        try:
            with Database(location) as db:
                until(lambda: len(lever.server.log) > 3)
                address = (live.folder / "err").read_text().partition("Serving on ")[2].split()[0]
                watcher = Watcher(db, process.pid, address, key, lever.server)
                list(following.add(db, Settings(), [big.url], time.time))
                watcher.step("listed", size)
                watcher.step("unchanged", size)
                for job in big.jobs:
                    job.title += " II"
                for name, listed in (("edited", big.jobs), ("emptied", []), ("restored", big.jobs)):
                    big.show(listed)
                    watcher.step(name, size)
            peak = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            print(f"  peak memory {int(peak[0]) / 1024:.0f} MB")
        finally:
            process.terminate()
            process.wait()
        return watcher.longest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[20_000, 10_000])
    parser.add_argument("--db", help="an empty PostgreSQL database, for a single size")
    options = parser.parse_args()
    longest = max(measure(size, options.db) for size in options.jobs)
    raise SystemExit(f"A wait was over {LONGEST_WAIT:g} s." if longest > LONGEST_WAIT else 0)


if __name__ == "__main__":
    main()
