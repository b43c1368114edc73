"""CPU time of diagnosing many employers, on a database that is written directly as SQL.

Usage: python -m benchmarks.diagnosis [BOARDS]

Each board has two jobs, except that one in twenty is missing and has failed ten reads. A quarter
are career sites, and half of those only point to a vendor's board.
"""

import sys
import tempfile
import time

from benchmarks.review import fill
from stillopen.model.times import DAY, HOUR, FreshPeriod
from stillopen.service import diagnoses, ops
from stillopen.settings import Settings
from stillopen.store.database import Database

FAILED_READS = 10


def build(conn, boards, now):
    sites, signposts, failing = boards // 4, boards // 8, boards // 20
    working, seen_at = boards - failing, now - HOUR
    host, is_site = "'firm' || n || '.example'", f"n < {sites}"
    fill(conn, "boards", boards, id="n + 1", key="n", host=host, url=host, name=host,
         source=f"iif({is_site}, 'site', 'lever')", lane=f"iif({is_site}, {host}, 'lever')",
         read_due_at=now, read_at=seen_at, verified_at=f"iif(n < {working}, {seen_at}, NULL)",
         listed_jobs=f"iif({is_site} OR n >= {working}, 0, 2)", added_at=now - 9 * DAY,
         failures=f"iif(n < {working}, 0, {FAILED_READS})",
         last_outcome=f"iif(n < {working}, 'open', 'gone')")  # fmt: skip
    fill(conn, "discoveries", signposts, site_id="n + 1", board_id=f"{sites + 1} + n",
         is_current=1, is_only_reason=1)  # fmt: skip
    board = f"({signposts} + n / 2)"
    fill(conn, "jobs", 2 * (working - signposts), id="n + 1", public_id="n", external_id="n",
         board_id=f"1 + {board}", standing="'live'", posted_at="n", verified_at=seen_at, url="n",
         last_outcome="'open'", watch=f"iif({board} < {sites}, 'own', 'board')")  # fmt: skip
    fill(conn, "observations", working, id="n + 1", board_id="n + 1", at=seen_at,
         kind="'listing'", outcome="'open'", rule="'listing'")  # fmt: skip
    fill(conn, "observations", failing * FAILED_READS, id=f"{boards + 1} + n", at=seen_at,
         board_id=f"{working + 1} + n % {failing}", kind="'no_listing'", outcome="'gone'",
         rule="'http_404'")  # fmt: skip


def main():
    boards, now, settings = int(sys.argv[1]) if sys.argv[1:] else 200_000, time.time(), Settings()
    fresh = FreshPeriod(now, settings.target)
    steps = {
        "count": lambda conn: diagnoses.census(conn, settings, now),
        "count, all overdue": lambda conn: diagnoses.census(conn, settings, now + DAY),
        "a page of employers": lambda conn: diagnoses.list_employers(conn, settings, now).found,
        "a page of overdue boards": lambda conn: len(ops.late_list(conn, fresh, (0, 50))),
        "one employer": lambda conn: len(diagnoses.employers_of(conn, settings, now, 1)),
    }
    with tempfile.TemporaryDirectory() as folder, Database(f"{folder}/large.db") as db:
        with db.exclusive() as conn:
            build(conn, boards, now)
        for name, step in steps.items():
            with db.reading() as conn:
                began_at = time.process_time()
                result = step(conn)
                print(f"{name}: {time.process_time() - began_at:.2f} s of CPU ({result})")


if __name__ == "__main__":
    main()
