"""Time and memory of `plan` and `review` on a large database, written directly as SQL.

Usage: python -m benchmarks.review [LIVE_JOBS] [FILE]    (a FILE that exists is used again)

Ten jobs to a board and four boards to a lane, as a mean: three quarters of the boards are at ten
vendors, and the rest are career sites. A tenth as many jobs closed in the last three days.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stillopen.model.times import DAY, HOUR
from stillopen.sources.registry import SOURCES
from stillopen.store import tables
from stillopen.store.database import Database

VENDORS = sorted(SOURCES)[:10]
LISTINGS, PERIODS = 8, 32


def fill(conn, table, rows, **values):
    """`values` are SQL in `n`, the row's number. Other required columns get a filler."""
    fillers = {"TEXT": "printf('%.30c', 'x')", "JSON": "'{}'"}
    for column in getattr(tables, table).columns:
        if not (column.nullable or column.server_default or column.primary_key):
            values.setdefault(column.name, fillers.get(str(column.type), "0"))
    conn.exec_driver_sql(
        f"WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT {rows}) "
        f"INSERT INTO {table} ({', '.join(values)}) "
        f"SELECT {', '.join(map(str, values.values()))} FROM numbers"
    )


def build(conn, live, now):
    boards, closed = live // 10, live // 10
    sites = boards // 4
    at_vendors = boards - sites
    names = " ".join(f"WHEN {n} THEN '{name}'" for n, name in enumerate(VENDORS))
    source = f"CASE WHEN n < {sites} THEN 'site' ELSE CASE n % 10 {names} END END"
    lane = f"CASE WHEN n < {sites} THEN 'firm' || n || '.example' ELSE {source} END"
    host, seen_at = "'firm' || n || '.example'", now - HOUR
    fill(conn, "boards", boards, id="n + 1", source=source, key="n", host=host, url=host,
         lane=lane, read_due_at=now, read_at=seen_at, verified_at=seen_at, read_cost=1,
         listed_jobs=10, last_outcome="'open'")  # fmt: skip
    fill(
        conn,
        "hosts",
        boards,
        host=host,
        lane=lane,
        chain=f"json_array({host})",
        endpoint="n % 100000",
    )
    delay = "CASE WHEN n % 50 = 0 THEN char(10) || 'Crawl-delay: 2' ELSE '' END"
    fill(conn, "robots", boards, origin=f"'https://' || {host}",
         rules=f"'User-agent: *' || char(10) || 'disallow: /' || n || {delay}")  # fmt: skip

    # A career site's jobs are verified one by one. It has two jobs, where the mean is ten.
    site_jobs = sites * 2
    at_vendor = f"{sites} + (n - {site_jobs}) * {at_vendors} / {live - site_jobs}"
    board = f"CASE WHEN n < {site_jobs} THEN n / 2 ELSE {at_vendor} END"
    fill(conn, "jobs", live, id="n + 1", public_id="'live' || n", board_id=f"1 + {board}",
         external_id="n", standing="'live'", posted_at="n", verified_at=seen_at,
         probe_due_at=f"CASE WHEN n < {site_jobs} THEN {now} END", url="n",
         watch=f"CASE WHEN n < {site_jobs} THEN 'own' ELSE 'board' END")  # fmt: skip
    listing = {"kind": "'listing'", "outcome": "'open'", "rule": "'listing'", "complete": 1}
    fill(conn, "observations", boards * LISTINGS, id="n + 1", board_id=f"1 + n % {boards}",
         at=f"{now - 8 * DAY} + n * {5 * DAY / boards / LISTINGS}", **listing)  # fmt: skip

    job, board = f"{live + 1} + n", f"{sites + 1} + n % {at_vendors}"
    first, missed_at = boards * LISTINGS + 1, f"({now - 3 * DAY} + n * {2.9 * DAY / closed})"
    fill(conn, "jobs", closed, id=job, public_id="'closed' || n", board_id=board, url="n",
         external_id="'closed' || n", standing="'closed'", posted_at="n", watch="'none'",
         verified_at=f"{missed_at} - {HOUR}", first_missed_at=missed_at,
         closed_at_ms=f"CAST(({missed_at} + 1900) * 1000 AS INTEGER)")  # fmt: skip
    common = {"board_id": board, "confirm_after": 1800, "trusted_probe": 1}
    for step, wait in enumerate((0, 1899)):
        fill(conn, "observations", closed, id=f"{first + step} + 3 * n",
             at=f"{missed_at} + {wait}", **common, **listing)  # fmt: skip
    fill(conn, "observations", closed, id=f"{first + 2} + 3 * n", at=f"{missed_at} + 1900",
         job_id=job, kind="'probe'", outcome="'gone'", **common)  # fmt: skip
    fill(conn, "memberships", closed, job_id=job, observation_id=f"{first} + 3 * n",
         presence="'absent'")  # fmt: skip
    fill(conn, "events", live + closed, number="n + 1", job_id="n + 1", change="'created'",
         at=f"{now - 30 * DAY} + n * {30 * DAY / (live + closed)}")  # fmt: skip
    fill(conn, "events", closed, number=f"{live + closed + 1} + n", job_id=job,
         change="'delisted'", at=f"{missed_at} + 1900")  # fmt: skip
    fill(conn, "traffic", sites * PERIODS, lane=f"'firm' || (n / {PERIODS}) || '.example'",
         at=f"{now // 600 * 600} - (n % {PERIODS}) * {6 * HOUR} - (n / {PERIODS} % 36) * 600",
         source="'site'", answered=3, refused=f"n / {PERIODS} % 50 = 0", seconds=1.5)  # fmt: skip


def measure(*arguments):
    began_at = time.monotonic()
    command = [sys.executable, "-m", "stillopen", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    print(
        f"{' '.join(arguments[2:])}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{time.monotonic() - began_at:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MB, "
        f"exit {process.returncode}",
        flush=True,
    )


def main():
    live = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = sys.argv[2] if len(sys.argv) > 2 else f"{folder}/large.db"
        if not Path(path).exists():
            with Database(path) as db, db.exclusive() as conn:
                build(conn, live, time.time())
        for command in ("plan", "review"):
            measure("--db", path, command)


if __name__ == "__main__":
    main()
