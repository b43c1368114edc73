"""The CPU time that the statistics take on the API benchmark's database.

python -m benchmarks.stats FILE [--jobs 1000000]

FILE is built on the first run and reused afterwards.
"""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.api_database import build
from stillopen.service.parameters import read
from stillopen.service.stats import PARAMETERS, stats_of
from stillopen.store.database import Database

CASES = {
    "the largest company": {"company": "firm-1"},
    "a common word and country": {"q": "engineer", "country": "US"},
    "no filter": {},
    "no filter, 53 weeks": {"weeks": "53"},
    "a pay bound": {"min_salary": "30500"},
    "verified_after, matching every job": {"verified_after": "2020-01-01"},
}


def milliseconds(db, filters):
    started = time.process_time()
    with db.reading() as conn:
        stats_of(conn, read(PARAMETERS, filters), time.time())
    return (time.process_time() - started) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    options = parser.parse_args()
    if not options.file.exists():
        build(options.file, options.jobs)
    with Database(str(options.file)) as db:
        for name, filters in CASES.items():
            print(f"{statistics.median(milliseconds(db, filters) for _ in range(3)):7.0f}  {name}")


if __name__ == "__main__":
    main()
