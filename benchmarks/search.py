"""Lists and searches on SQLite and on PostgreSQL: how long they take, and that they agree.

python -m benchmarks.search FILE [--jobs 300000]

FILE is built on the first run and reused afterwards. Each run copies it into a throw-away cluster.
Times are the CPU of this process and of its server process, so other load hardly counts.
Linux only. Exits 1 if the two ever answer differently.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.api import CLOSED, LIVE, awkward_cases, distance_and_sort_cases, random_mixes
from benchmarks.api_database import build
from stillopen.model.times import DAY, FreshPeriod, format_time
from stillopen.service import backups
from stillopen.service.filters import parse_filters
from stillopen.service.jobs import page_of_jobs
from stillopen.store import tables
from stillopen.store.database import Database
from tests.support.postgres import Cluster

STARTED_AT = time.time()
EVERYDAY = {
    "default list": (LIVE, {}),
    "closed list": (CLOSED, {}),
    "common word": (LIVE, {"q": "engineer"}),
    "common word, rare country": (LIVE, {"q": "engineer", "country": "IS"}),
    "rare word": (LIVE, {"q": "sommelier"}),
    "common word in adverts": (LIVE, {"description_contains": "python"}),
    "common words that never meet": (LIVE, {"q": "engineer manager"}),
    "common word, with a total": (LIVE, {"q": "engineer", "include_total": "true"}),
}


def run_search(db, path, params):
    """Returns the milliseconds of CPU that it took, and the page."""
    params = {name: str(value) for name, value in params.items()}
    limit, with_total = int(params.pop("limit", 25)), bool(params.pop("include_total", ""))
    params.pop("include_description", None)
    # A filter on the closing time selects the list of closed jobs.
    closed = {"closed_after": "2000-01-01", "status": "closed"} if path == CLOSED else {}
    query = parse_filters(params | closed)
    with db.reading() as conn:
        server = conn.connection.driver_connection.info.backend_pid if db.url else None
        before = cpu_seconds(server)
        page = page_of_jobs(
            conn, query, None, limit, with_total=with_total, fresh=FreshPeriod(STARTED_AT, DAY)
        )
        return (cpu_seconds(server) - before) * 1000, page


def cpu_seconds(server):
    spent = Path(f"/proc/{server}/schedstat").read_text().split()[0] if server else 0
    return time.process_time() + int(spent) / 1e9


def medians(databases, name, path, params, repeats):
    runs = [[run_search(db, path, params) for _ in range(repeats)] for db in databases]
    if runs[0][0][1] != runs[1][0][1]:
        sys.exit(f"The two answer differently: {name}")
    return [statistics.median(took for took, _ in run) for run in runs]


def compare(databases):
    with databases[0].reading() as conn:
        built_at = conn.scalar(select(func.min(tables.boards.c.added_at)))
        print(f"{conn.scalar(select(func.max(tables.jobs.c.id))):,} jobs, pages of 25. Median ms.")

    def ago(seconds):
        return format_time(built_at - seconds)

    def show(name, times):
        print(f"{times[0]:8.1f} {times[1]:11.1f}  {name}", flush=True)

    print("  SQLite  PostgreSQL")
    for name, (path, params) in EVERYDAY.items():
        show(name, medians(databases, name, path, params, 21))
    for name, path, params in distance_and_sort_cases():
        show(name, medians(databases, name, path, params, 5))
    for title, cases in (("awkward", awkward_cases(ago)), ("random", random_mixes(ago, 300))):
        timed = {case[0]: medians(databases, *case, 1) for case in cases}
        columns = list(zip(*timed.values(), strict=True))
        show(f"median of {len(timed)} {title} filters", list(map(statistics.median, columns)))
        show("the slowest of them", list(map(max, columns)))
        for name in sorted(timed, key=lambda name: -timed[name][1])[:5]:
            show(f"  {name}", timed[name])
    print("Every page was the same on both.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--jobs", type=int, default=300_000)
    options = parser.parse_args()
    if not options.file.exists():
        build(options.file, options.jobs)
    with Cluster(shared_buffers="1GB") as cluster:
        url = cluster.new_database()
        backups.restore(str(options.file), url, time.time)
        cluster.execute("VACUUM", url)
        with Database(str(options.file)) as file, Database(url) as server:
            compare((file, server))


if __name__ == "__main__":
    main()
