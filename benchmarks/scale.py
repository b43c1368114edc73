"""One worker on 2,000,000 jobs, and on a tenth of that. Linux only. See docs/benchmarks.md."""

import argparse
import gc
import math
import os
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import QuickLive, require, start, stillopen
from benchmarks.scale_database import copy_firms
from benchmarks.scale_web import MODEL, ScaleWeb, boards_of
from stillopen.cli.process import tune_garbage_collector

_RATE = ("--rate", 50)
_DUE_PER_SECOND = 40
# Multiplying ids by this prime shuffles them, so that neighbouring boards come due far apart.
_SHUFFLE = 7919


@dataclass(frozen=True)
class Measurement:
    started_in: float
    megabytes: float
    checks: int
    probes: int
    lanes: int
    requests: int
    cpu: float
    """CPU seconds, counted from the first request."""

    @property
    def per_check(self):
        return self.cpu / self.checks

    def __str__(self):
        return (
            f"first request after {self.started_in:.1f} s, peak {self.megabytes:.0f} MB, "
            f"{self.per_check * 1000:.2f} ms of CPU a check ({self.checks:,} checks, "
            f"{self.probes:,} of them probes, {self.requests:,} requests, {self.lanes:,} lanes)"
        )


def build(live, path, firms):
    stillopen(live, "add", *boards_of(MODEL), "--db", path)
    for _ in range(2):
        stillopen(live, "sweep", "--all", *_RATE, "--db", path)
    copy_firms(path, live.web, firms)


def make_due(db, gap, checks):
    """Makes boards come due `gap` seconds apart, from now. With a gap of 0, all are overdue."""
    _schedule(db, 3600 if gap else -600, gap or 0.001, math.inf)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    # The update above is slow, so set the times of the boards that this run will reach again.
    if gap:
        _schedule(db, 0, gap, checks)


def _schedule(db, wait, gap, first):
    """Sets the due times of the `first` boards, and of one job's probe on each career site."""
    [count] = db.execute("SELECT count(*) FROM boards").fetchone()
    place = f"(id * {_SHUFFLE} % {count})"
    values = {"at": time.time() + wait, "gap": gap, "first": first}
    with db:
        db.execute(
            f"UPDATE boards SET read_due_at = :at + :gap * {place}, "
            f"read_by = :at + :gap * {place} + 36000, "
            f"probe_due_at = CASE source WHEN 'site' THEN :at + :gap * {place} END "
            f"WHERE {place} < :first",
            values,
        )
        db.execute(
            "UPDATE jobs SET probe_due_at = "
            "(SELECT probe_due_at FROM boards WHERE id = board_id) WHERE id IN "
            "(SELECT (SELECT min(id) FROM jobs WHERE board_id = boards.id) "
            f"FROM boards WHERE source = 'site' AND {place} < :first)",
            values,
        )


def run_worker(live, path, gap, checks, profile):
    with closing(sqlite3.connect(path, timeout=60)) as db:
        db.execute("PRAGMA cache_size = -500000")
        make_due(db, gap, checks)

        def newest():
            query = "SELECT (SELECT max(id) FROM observations), last_event FROM counter"
            return db.execute(query).fetchone()

        first, events = newest()
        live.web.requests.clear()
        live.web.first_request_at, began_at = None, time.monotonic()
        worker = start(live, "benchmarks.launch", "worker", *_RATE, "--db", path, profile=profile)

        def wait_until(condition, every):
            while not condition():
                require(worker.poll() is None, (live.folder / "err").read_text()[-2000:])
                time.sleep(every)

        try:
            wait_until(lambda: live.web.first_request_at, 0.01)
            before = _cpu_seconds(worker)
            wait_until(lambda: newest()[0] - first >= checks, 0.25)
            cpu, peak, last = _cpu_seconds(worker) - before, _peak_megabytes(worker), newest()[0]
            requests = live.web.requests.total()
        finally:
            worker.terminate()
            worker.wait()
        probes, lanes, wrong, example = db.execute(
            "SELECT count(job_id), count(DISTINCT lane), count(*) FILTER (WHERE outcome != 'open'),"
            "max(detail) FILTER (WHERE outcome != 'open') "
            "FROM observations WHERE id BETWEEN ? AND ?",
            (first + 1, last),
        ).fetchone()
        require(not wrong, f"{wrong} checks failed, such as: {example}")
        require(newest()[1] == events, "the worker took the copied jobs for changed ones")
    started_in = live.web.first_request_at - began_at
    return Measurement(started_in, peak, last - first, probes, lanes, requests, cpu)


def _cpu_seconds(process):
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def _peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(live, firms, options):
    path = live.folder / f"{firms}.db"
    if not path.exists():
        build(live, path, firms)
    with closing(sqlite3.connect(path)) as db:
        jobs, boards, lanes = db.execute(
            "SELECT (SELECT count(*) FROM jobs), count(*), count(DISTINCT lane) FROM boards"
        ).fetchone()
    size = path.stat().st_size / 1e9
    print(f"{jobs:,} jobs, {boards:,} boards, {lanes:,} lanes, {size:.1f} GB", flush=True)
    # Five checks per firm are due. Measure only four, since the worker is half idle at the end.
    checks = min(options.checks, 4 * firms)
    plans = {"all due": (0, checks), "steady": (1 / _DUE_PER_SECOND, min(checks, 3000))}
    measurements = {}
    for name in options.only or plans:
        profile = options.profile and options.profile.resolve()
        measurements[name] = run_worker(live, path, *plans[name], profile)
        print(f"  {name}: {measurements[name]}", flush=True)
    return measurements


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", type=int, nargs="+", default=[5000, 50_000], help="the sizes")
    parser.add_argument(
        "--checks", type=int, default=20_000, help="how many checks each run measures"
    )
    parser.add_argument("--only", choices=("all due", "steady"), action="append")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the databases for next time")
    parser.add_argument("--profile", type=Path, help="write the last run's profile here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        live = QuickLive((options.keep or Path(temporary)).resolve())
        live.folder.mkdir(exist_ok=True)
        live.web = ScaleWeb()
        with live:
            gc.enable()
            tune_garbage_collector()
            sizes = [measure(live, firms, options) for firms in options.lanes]
    for name in sizes[0] if len(sizes) > 1 else ():
        growth = sizes[-1][name].per_check / sizes[0][name].per_check
        print(f"{name}: a check costs {growth:.2f} times as much at the larger size")


if __name__ == "__main__":
    main()
