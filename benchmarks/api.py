"""How quickly the real server answers on a large database, while another process writes to it.

python -m benchmarks.api FILE [--jobs 1000000] [--listing 'country=US,DE&title_exclude=sales']

FILE is built on the first run and reused afterwards. Listing rules are applied to it before the
measurement, and a later run without them lifts them again. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import http.client
import json
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from sqlalchemy import func, select

from benchmarks.api_database import BLOCKED_PROVIDER, PROVIDERS, ROLES, build, keep_writing
from stillopen.model.api_limits import Limits
from stillopen.model.times import DAY, HOUR, format_time
from stillopen.service.filters import CATEGORIES, COUNTRY_CODES
from stillopen.service.listing_rules import adopt_rules
from stillopen.service.reindexing import reindex_if_needed
from stillopen.service.unlisted import count_unlisted
from stillopen.settings import Settings
from stillopen.store import keys, tables
from stillopen.store.database import Database

EVERYDAY_P95_MS = 25
SORTED_P95_MS = 100
WORST_MS = 250
LIVE, CLOSED = "/v1/jobs", "/v1/jobs/closed"


class Client:
    def __init__(self, port, key):
        self._port, self._headers = port, {"Authorization": f"Bearer {key}"}
        self._conn = http.client.HTTPConnection("127.0.0.1", port)

    def close(self):
        self._conn.close()

    def get(self, path, params):
        """Milliseconds until the last byte, and the body."""
        started = time.perf_counter()
        self._conn.request("GET", f"{path}?{urlencode(params)}", headers=self._headers)
        response = self._conn.getresponse()
        body = response.read()
        took = (time.perf_counter() - started) * 1000
        assert response.status == 200, (path, params, body)
        return took, json.loads(body)

    def times(self, path, params, repeats):
        return sorted(self.get(path, params)[0] for _ in range(repeats))


def everyday_cases(client, ago):
    # The oldest job with a rare word in the last 64 days has about four fifths of all jobs before
    # it. A small database has too few of those to give a cursor, so commoner searches follow.
    for search in ({"q": "sommelier"}, {"q": "c++"}, {}):
        deep = {**search, "posted_after": ago(64 * DAY), "status": "any", "limit": 200}
        rows = len(client.get(LIVE, deep)[1]["data"])
        if cursor := client.get(LIVE, {**deep, "limit": max(rows - 1, 1)})[1]["next_cursor"]:
            break
    yield "default list", LIVE, {}
    yield "closed list", CLOSED, {}
    yield "deep cursor", LIVE, {"cursor": cursor}
    for kind, word in (("common", "engineer"), ("rare", "sommelier")):
        yield f"{kind} word", LIVE, {"q": word}
        yield f"{kind} word, common country", LIVE, {"q": word, "country": "DE"}
        yield f"{kind} word, rare country", LIVE, {"q": word, "country": "IS"}
    yield "typed words, a plural", LIVE, {"search": "engineers"}
    yield "typed words, a filter's name", LIVE, {"search": "remote senior engineer"}
    yield "typed words, OR and minus", LIVE, {"search": "nurses OR sommeliers -senior"}
    yield "typed words, rare, common country", LIVE, {"search": "sommeliers", "country": "DE"}
    yield "typed words, common, rare country", LIVE, {"search": "engineers", "country": "IS"}
    yield "a region", LIVE, {"region": "Bavaria"}
    yield "two places, common word", LIVE, {"place": "Berlin or Ireland", "q": "engineer"}


def distance_and_sort_cases():
    filters = {
        "": {},
        ", common word": {"q": "engineer"},
        ", rare word": {"q": "sommelier"},
        ", three filters": {"remote": "remote", "category": "Design", "seniority": "senior"},
    }
    for name, params in {
        "50 km around a large city": {"near": "Berlin"},
        "50 km around many towns": {"near": "Essen"},
        "by distance, large city": {"near": "Berlin", "sort": "distance"},
        "by distance, many towns": {"near": "Essen", "sort": "distance"},
        "by pay": {"sort": "pay"},
        "by verification": {"sort": "verified"},
    }.items():
        for suffix, narrowed in filters.items():
            yield name + suffix, LIVE, {**params, **narrowed}
        yield f"{name}, closed", CLOSED, params
    for sort in ("pay", "verified"):
        yield f"by {sort}, 50 km", LIVE, {"sort": sort, "near": "London"}
        yield f"by {sort}, one large employer", LIVE, {"sort": sort, "company": "firm-1"}
    yield "by verified, a blocked vendor", LIVE, {"sort": "verified", "provider": BLOCKED_PROVIDER}


def tenth_page(client, path, params):
    """The parameters of the tenth page, or of the last if there are fewer."""
    for _ in range(9):
        if cursor := client.get(path, params)[1]["next_cursor"]:
            params = {**params, "cursor": cursor}
    return params


def awkward_cases(ago):
    models = "remote,hybrid,on_site,not_stated"
    categories = ",".join([*CATEGORIES, "uncategorised"])
    countries = ",".join(COUNTRY_CODES)
    domains = ",".join(f"firm-{n}.example" for n in range(1, 251))
    cases = {
        "common words that never meet": {"q": "engineer manager"},
        "typed words that never meet": {"search": "engineers managers"},
        "every role excluded by typed words": {"search": " ".join(f'-"{r}"' for r in ROLES)},
        "a country and not that country": {"country": "US", "exclude_country": "US"},
        "every provider excluded": {"exclude_provider": ",".join(PROVIDERS)},
        "every category excluded": {"exclude_category": categories},
        "every country excluded": {"exclude_country": countries},
        "every role excluded": {"title_exclude": " ".join(ROLES)},
        "every country, no provider": {
            "country": countries,
            "exclude_provider": ",".join(PROVIDERS),
        },
        "every value of two filters, no category": {
            "remote": models,
            "category": categories,
            "exclude_category": categories,
        },
        "250 domains excluded": {"exclude_company_domain": domains},
        "250 domains kept and excluded": {
            "company_domain": domains,
            "exclude_company_domain": domains,
        },
        "common advert words, no title": {
            "description_contains": "the team experience python",
            "title_exclude": " ".join(ROLES),
        },
        "pay above all": {"min_salary": 5_000_000},
        "pay range that nothing spans": {"min_salary": 90_001, "max_salary": 60_001},
        "listed just now": {"listed_after": ago(60)},
        "listed since the first import": {"listed_after": ago(60 * DAY - 2 * HOUR), "q": "nurse"},
        "verified in the future": {"verified_after": ago(-30 * DAY)},
        "verified within a minute": {"verified_after": ago(60)},
        "verified within an hour": {"verified_after": ago(HOUR)},
        "verified, on a blocked vendor": {
            "verified_after": ago(HOUR),
            "provider": BLOCKED_PROVIDER,
        },
        "verified today, on a blocked vendor": {
            "verified_after": ago(DAY),
            "provider": BLOCKED_PROVIDER,
        },
        "wide ranges, no title": {
            "verified_after": ago(DAY),
            "listed_after": ago(400 * DAY),
            "title_exclude": " ".join(ROLES),
        },
        "every country, no title": {"country": countries, "title_exclude": " ".join(ROLES)},
        "many common words and a rare country": {
            "description_contains": "the team experience python word4 word5 word6 word7",
            "q": "firm",
            "country": "IS",
        },
        "posted today, rare country": {"posted_after": ago(DAY), "country": "IS"},
        "common word": {"q": "engineer"},
        "a large group of countries": {"place": "EMEA except Germany", "q": "nurse"},
        "500 km, by distance": {"near": "Frankfurt", "radius_km": 500, "sort": "distance"},
    }
    for name, params in cases.items():
        yield name, LIVE, params
        yield (
            f"{name}; any status, total",
            LIVE,
            {**params, "status": "any", "include_total": "true"},
        )
        yield f"{name}; closed, total", CLOSED, {**params, "include_total": "true"}


def random_mixes(ago, total):
    rng = random.Random(3)
    values = {
        "q": ["engineer", "senior software", "sommelier", '"data analyst"', "c++", "firm"],
        "search": ["remote engineers", "nurse OR driver", "internship", "developer -senior"],
        "title": ["manager", "developer", "nurse"],
        "title_exclude": ["engineer manager", "senior, lead"],
        "description_contains": ["the", "python team", "word29000"],
        "country": ["US", "DE,FR,NL", "IS"],
        "exclude_country": ["US,GB", "DE"],
        "state": ["CA,NY"],
        "city": ["München", "London,Paris"],
        "place": ["Paris TX", "UK or Ireland", "Berlin or Remote", "EU"],
        "near": ["Berlin", "Essen", "Boston, MA"],
        "sort": ["pay", "verified"],
        "remote": ["remote", "hybrid,not_stated"],
        "employment_type": ["full-time", "internship"],
        "seniority": ["mid,senior", "executive"],
        "category": ["Engineering", "Design,Retail"],
        "exclude_category": ["Engineering,Sales"],
        "company": ["firm-1", "firm-900,firm-901"],
        "provider": ["lever", "greenhouse,ashby"],
        "source_type": ["ats", "career_site"],
        "has_salary": ["true", "structured"],
        "min_salary": [30_500, 150_000],
        "max_salary": [25_000, 120_500],
        "require_fields": ["salary,remote,description"],
        "posted_after": [ago(DAY), ago(90 * DAY)],
        "listed_after": [ago(HOUR), ago(30 * DAY), ago(400 * DAY)],
        "verified_after": [ago(600), ago(HOUR), ago(DAY)],
        "include_total": ["true"],
        "include_description": ["true"],
        "limit": [200],
    }
    for _ in range(total):
        names = rng.sample(sorted(values), rng.randint(2, 7))
        params = {name: rng.choice(values[name]) for name in names}
        path, status = rng.choice([(LIVE, "live"), (LIVE, "any"), (CLOSED, "closed")])
        yield (
            f"{path}?{urlencode({**params, 'status': status})}",
            path,
            {**params, "status": status},
        )


def other_routes(ago):
    yield "companies", "/v1/companies", {}
    yield "companies, rare country", "/v1/companies", {"country": "IS", "q": "firm", "limit": 200}
    yield "companies, deep offset", "/v1/companies", {"offset": 15_000, "source_type": "ats"}
    yield "facets", "/v1/meta/facets", {}
    yield "coverage", "/public/coverage", {}
    yield "export estimate, all", "/v1/me/export-estimate", {}
    yield "stats, one company", "/v1/stats", {"company": "firm-1"}
    yield "changes, 500", "/v1/changes", {"since": "c0"}
    yield "changes, rare country", "/v1/changes", {"since": "c0", "country": "IS"}
    yield "expired, 500", "/v1/jobs/expired", {"since": ago(30 * DAY)}


def measure(port, plain_key, limited_key, ago, repeats):
    met = True
    for label, key in (("without", plain_key), ("with", limited_key)):
        with closing(Client(port, key)) as client:
            print(f"\nKey {label} limits, {repeats} requests each: median, p95 (ms)")
            for name, path, params in everyday_cases(client, ago):
                times = client.times(path, params, repeats)
                p95 = times[int(0.95 * (repeats - 1))]
                met &= p95 < EVERYDAY_P95_MS
                print(f"{statistics.median(times):7.1f} {p95:7.1f}  {name}")
    with closing(Client(port, plain_key)) as client:
        print(f"\nDistances and sorts, {repeats // 4} requests each: median, p95 (ms)")
        print("  First page      Tenth page")
        for name, path, params in distance_and_sort_cases():
            for page in (params, tenth_page(client, path, params)):
                times = client.times(path, page, max(repeats // 4, 1))
                p95 = times[int(0.95 * (len(times) - 1))]
                met &= p95 < SORTED_P95_MS
                print(f"{statistics.median(times):7.1f} {p95:7.1f}", end=" ")
            print(f" {name}")
        for title, cases, shown in (
            ("Awkward filters", awkward_cases(ago), 12),
            ("Random mixes of filters", random_mixes(ago, 300), 5),
            ("Other routes", other_routes(ago), 10),
        ):
            timed = [(client.times(path, params, 3), name) for name, path, params in cases]
            timed.sort(key=lambda each: -each[0][1])
            over = sum(times[1] > WORST_MS for times, _ in timed)
            met &= not over
            print(f"\n{title}: {over} of {len(timed)} over {WORST_MS} ms. Median, most of 3 (ms)")
            for times, name in timed[:shown]:
                print(f"{times[1]:7.1f} {times[2]:7.1f}  {name}")
    return met


@contextmanager
def server(path):
    """Gives the port and the process id."""
    command = [sys.executable, "-m", "stillopen", "serve", "--db", str(path), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1]), process.pid
        finally:
            process.terminate()


@contextmanager
def writer(path, reads_a_second):
    stop, started = multiprocessing.Event(), time.monotonic()
    reads, changes = multiprocessing.Value("q"), multiprocessing.Value("q")
    process = multiprocessing.Process(
        target=keep_writing, args=(path, reads_a_second, stop, reads, changes)
    )
    process.start()
    try:
        yield
    finally:
        stop.set()
        process.join()
    assert process.exitcode == 0
    seconds = time.monotonic() - started
    print(f"\nWritten in {seconds:.0f} s: {reads.value:,} reads, {changes.value:,} changes.")


def apply_rules(path, filters):
    with Database(str(path)) as db:
        started = time.monotonic()
        adopt_rules(db, Settings(listing=dict(parse_qsl(filters))))
        asyncio.run(reindex_if_needed(db, db.clock, rest=0))
        if filters:
            with db.reading() as conn:
                unlisted = count_unlisted(conn)["rules"]
            seconds = time.monotonic() - started
            print(f"The rules keep out {unlisted:,} live jobs. Applying them took {seconds:.0f} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--reads-a-second", type=float, default=20)
    parser.add_argument("--listing", default="", help="listing rules, as a query string")
    options = parser.parse_args()
    if not options.file.exists():
        unfinished = options.file.with_suffix(".building")
        for suffix in ("", "-wal", "-shm"):
            Path(f"{unfinished}{suffix}").unlink(missing_ok=True)
        build(unfinished, options.jobs)
        unfinished.rename(options.file)
    apply_rules(options.file, options.listing)
    with Database(str(options.file)) as db, db.exclusive() as conn:
        plain_key = keys.create(conn, "benchmark", time.time())
        limited_key = keys.create(conn, "benchmark", time.time(), limits=Limits(*[10**9] * 3))
        built_at = conn.scalar(select(func.min(tables.boards.c.added_at)))
        print(f"{conn.scalar(select(func.max(tables.jobs.c.id))):,} jobs")
    with server(options.file) as (port, _), writer(options.file, options.reads_a_second):
        met = measure(
            port, plain_key, limited_key, lambda back: format_time(built_at - back), options.repeats
        )
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
