"""How fast a SQLite database grows, and what upkeep and a backup cost.

python -m benchmarks.growth [--boards N] [--scale N]
"""

import argparse
import itertools
import random
import tempfile
import time
from pathlib import Path

from stillopen.enrich.describe import describe
from stillopen.model.boards import Listing, Probe, Unchanged
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import Timing
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.model.urls import parse_url
from stillopen.service import backups, upkeep
from stillopen.sources.locate import locate_board
from stillopen.store import tables
from stillopen.store.checking import thinning
from stillopen.store.checking.recording import CheckContext, record_probe, record_reading
from tests.support.world import World

JOBS = 10
ADVERT_WORDS = 400
DAYS = 4


class Boards:
    """Boards that are each read hourly, through the checker's own recording code."""

    def __init__(self, world, count, job_life):
        self.world, self.job_life, self.rng = world, job_life, random.Random(1)
        self.urls = [f"https://jobs.lever.co/firm-{n}" for n in range(count)]
        self.numbers, self.replaced = itertools.count(), 0
        letters = "etaoinshrdlucmfw"
        self.words = ["".join(self.rng.choices(letters, k=3 + n % 7)) for n in range(5000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, 5001)))
        world.add(*self.urls)
        self.jobs = [[self._posting(url) for _ in range(JOBS)] for url in self.urls]
        with world.db.exclusive() as conn:
            for index, postings in enumerate(self.jobs):
                self._list(conn, index, postings)

    def pass_a_day(self):
        for _ in range(24):
            self.world.wait(29 * MINUTE)
            with self.world.db.exclusive() as conn:
                gone = [(n, job) for n in range(len(self.urls)) if (job := self._read(conn, n))]
                self.world.wait(31 * MINUTE)
                for index, posting in gone:
                    self._confirm(conn, index, posting)

    def _read(self, conn, index):
        if not self.job_life or self.rng.random() > JOBS * HOUR / self.job_life:
            record_reading(conn, self._context(index), Unchanged(self.urls[index], 304), {})
            return None
        gone, new = self.jobs[index].pop(0), self._posting(self.urls[index])
        self.jobs[index].append(new)
        self.replaced += 1
        self._list(conn, index, [new])
        return gone

    def _list(self, conn, index, new):
        url = self.urls[index]
        board = locate_board(parse_url(url)).board
        contents = {each.external_id: describe(each, board, self.world.now()) for each in new}
        listing = Listing(url=url, status=200, postings=tuple(self.jobs[index]), incomplete=None)
        record_reading(conn, self._context(index), listing, contents)

    def _confirm(self, conn, index, posting):
        jobs = tables.jobs
        this = (jobs.c.board_id == index + 1) & (jobs.c.external_id == posting.external_id)
        record_reading(conn, self._context(index), Unchanged(self.urls[index], 304), {})
        probe = Probe(Observation(Outcome.GONE, "http_404", "HTTP 404", posting.url, 404))
        job_id = conn.execute(jobs.select().where(this)).one().id
        record_probe(conn, self._context(index), job_id, probe, None)

    def _context(self, index):
        return CheckContext(index + 1, self.world.now(), self.world.now(), Timing(), True)

    def _posting(self, url):
        number = f"{next(self.numbers):036}"
        advert = " ".join(self.rng.choices(self.words, cum_weights=self.weights, k=ADVERT_WORDS))
        return Posting(
            external_id=number,
            title="Data Analyst",
            url=f"{url}/{number}",
            description_html=f"<p>{advert}</p>",
        )


def bytes_used(world, only="%"):
    """The size of the pages in use. Free pages are left out, as SQLite reuses them."""
    query = "SELECT sum(pgsize) FROM dbstat WHERE name LIKE ?"
    with world.db.reading() as conn:
        return conn.exec_driver_sql(query, (only,)).scalar_one()


def run_upkeep(world):
    return sum(rows for _, rows in upkeep.steps(world.db, DAY, world.now()))


def growth(folder, count, job_life, thinned):
    with World(folder / f"{job_life}-{thinned}.db") as world:
        boards, sizes = Boards(world, count, job_life), []
        for _ in range(2 + DAYS):
            boards.pass_a_day()
            if thinned:
                run_upkeep(world)
            rows = len(world.rows("observations"))
            sizes.append(
                (rows, bytes_used(world, "%observations%"), bytes_used(world), boards.replaced)
            )
        world.assert_consistent()
    rows, evidence, total, jobs = (b - a for a, b in zip(sizes[1], sizes[-1], strict=True))
    each = count * DAYS
    print(
        f"{'changing' if job_life else 'quiet'} boards, {'thinned' if thinned else 'whole'}: "
        f"{rows / each:.1f} observations, {evidence / each:,.0f} bytes of them and "
        f"{total / each:,.0f} in all per board and day"
        + (f"; {total / jobs:,.0f} bytes per job" if jobs and thinned else "")
    )


def cost(folder, count, scale):
    """Times a day's upkeep on boards whose jobs change, then on many that never change."""
    with World(folder / "cost.db") as world:
        boards = Boards(world, count, 30 * DAY)
        for _ in range(3):
            run_upkeep(world)
            boards.pass_a_day()
        began = time.process_time()
        rows = run_upkeep(world)
        seconds = time.process_time() - began
        print(f"upkeep, {count:,} changing boards: {rows:,} rows, {seconds:.2f} s of CPU")

    with World(folder / "scale.db") as world:
        world.add(*(f"https://jobs.lever.co/firm-{n}" for n in range(scale)))
        read = """
            INSERT INTO observations (board_id, kind, at, lane, outcome, rule, detail, url, status,
                confirm_after, complete)
            SELECT id, 'listing', ?, lane, 'open', 'unchanged', '0 jobs listed', url, 304,
                1800, true
            FROM boards ORDER BY id * 7919 % 1009"""
        for _ in range(25):
            with world.db.exclusive() as conn:
                conn.exec_driver_sql(read, (world.now(),))
            world.wait(HOUR)
        world.wait(DAY)
        began, size = time.monotonic(), bytes_used(world)
        backups.back_up(world.settings.db, folder / "backup.db")
        print(f"backup of {size / 1e6:.0f} MB: {time.monotonic() - began:.1f} s")

        writes, carry_out = [], thinning.carry_out

        def timed(conn, plans):
            began = time.process_time()
            rows = carry_out(conn, plans)
            conn.commit()
            writes.append(time.process_time() - began)
            return rows

        thinning.carry_out, began = timed, time.process_time()
        rows = run_upkeep(world)
        seconds = time.process_time() - began
        print(
            f"upkeep, {scale:,} quiet boards: {rows:,} rows, {seconds:.1f} s of "
            f"CPU; a write takes {sorted(writes)[len(writes) // 2] * 1000:.0f} ms of it, "
            f"at most {max(writes) * 1000:.0f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=100)
    parser.add_argument("--scale", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for job_life, thinned in itertools.product((None, 30 * DAY), (False, True)):
            growth(Path(folder), options.boards, job_life, thinned)
        cost(Path(folder), options.boards, options.scale)


if __name__ == "__main__":
    main()
