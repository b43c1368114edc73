"""The real server's peak memory while twenty clients ask for its largest answers at once.

python -m benchmarks.api_memory [WORD]

WORD selects the cases whose names contain it. Each case has a new server, and one free key.
Exits 1 if a case takes 400 MB or more. Linux only.
"""

import argparse
import http.client
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select, update

from benchmarks.api import server
from benchmarks.api_database import build
from benchmarks.processes import require
from stillopen.settings import Settings
from stillopen.store import keys, tables
from stillopen.store.database import Database

TARGET_MB = 400
JOBS, LONG_JOBS = 5000, 300
# One character outside Latin-1 doubles the room that Python needs for a whole text.
SENTENCE = "You’ll join a small team that builds and runs the systems our customers rely on. "
ADVERT, LONGEST_ADVERT = (SENTENCE * 2500)[:6000], (SENTENCE * 2500)[:200_000]
FEED = "/v1/changes?since=c0&include_description=true&limit="
LIST = "/jobs?limit=50&include_description=true"
JOB_MARK = b'"external_id":'


@dataclass(frozen=True)
class Case:
    name: str
    path: str
    jobs: int
    """How many jobs each answer must hold."""
    long: bool = False
    body: dict | None = None
    clients: int = 20
    stalls: bool = False
    """No client reads its answer until all of them have begun, and a few seconds have passed."""
    mark: bytes = JOB_MARK


def cases(urls, live):
    arguments = {"limit": 50, "include_description": True}
    call = {"name": "search_jobs", "arguments": arguments}
    search = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    export = "/v1/export?status=any&include_description=true"
    return [
        Case("changes", f"{FEED}5000", JOBS),
        Case("changes, stalled", f"{FEED}5000", JOBS, stalls=True),
        Case("changes, long adverts", f"{FEED}{LONG_JOBS}", LONG_JOBS, long=True),
        Case("list, long adverts, stalled", f"/v1{LIST}", 50, long=True, stalls=True),
        Case("public list, long adverts", f"/public{LIST}", 50, long=True),
        Case("MCP search, long adverts", "/mcp", 50, long=True, body=search),
        Case("lookup", "/v1/jobs/lookup", len(urls), body={"urls": urls}),
        Case("sitemap", "/sitemap-0.xml", live, mark=b"<url>"),
        Case("export, long adverts, stalled", export, LONG_JOBS, True, clients=2, stalls=True),
    ]


def prepare(path, jobs, advert):
    build(path, jobs)
    texts = {"description": advert, "description_html": f"<p>{advert}</p>"}
    with Database(str(path)) as db, db.exclusive() as conn:
        conn.execute(update(tables.descriptions).values(texts))
        conn.execute(update(tables.jobs).values(description_length=len(advert)))
        return conn.execute(select(tables.jobs.c.url, tables.jobs.c.standing)).all()


def ask(conn, key, case):
    headers = {
        "Authorization": f"Bearer {key}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    body = case.body and json.dumps(case.body)
    conn.request("POST" if body else "GET", case.path, body, headers)
    response = conn.getresponse()
    require(response.status == 200, f"{case.name} answered {response.status}")
    return response


def read(response, case):
    """Counts the jobs without keeping the answer, and returns its size."""
    size, jobs, tail = 0, 0, b""
    while piece := response.read(1 << 20):
        size, jobs = size + len(piece), jobs + (tail + piece).count(case.mark)
        tail = piece[1 - len(case.mark) :]
    require(jobs == case.jobs, f"{case.name} gave {jobs} jobs of {case.jobs}")
    return size


def measure(path, case):
    with Database(str(path)) as db, db.exclusive() as conn:
        key = keys.create(conn, case.name, time.time(), limits=Settings().free_limits)
    with (
        server(path) as (port, pid),
        ThreadPoolExecutor(case.clients) as pool,
        ExitStack() as stack,
    ):
        conns = [
            stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port)))
            for _ in range(case.clients)
        ]
        if case.stalls:
            responses = list(pool.map(lambda conn: ask(conn, key, case), conns))
            time.sleep(3)
            sizes = list(pool.map(lambda response: read(response, case), responses))
        else:
            sizes = list(pool.map(lambda conn: read(ask(conn, key, case), case), conns))
        peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        cpu = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100
    answers = f"{case.clients} answers of {sizes[0] / 2**20:.1f} MB"
    print(f"{peak:5.0f} MB {cpu:5.1f} s of CPU  {case.name}: {answers}", flush=True)
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    word = parser.parse_args().word
    with TemporaryDirectory() as folder:
        usual, long = Path(folder, "usual.db"), Path(folder, "long.db")
        jobs = prepare(usual, JOBS, ADVERT)
        prepare(long, LONG_JOBS, LONGEST_ADVERT)
        live = sum(job.standing == "live" for job in jobs)
        every = cases([job.url for job in jobs[:1000]], live)
        chosen = [case for case in every if word in case.name]
        require(chosen, f"no case has {word!r} in its name")
        peaks = [measure(long if case.long else usual, case) for case in chosen]
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    return 0 if max(peaks) < TARGET_MB else 1


if __name__ == "__main__":
    sys.exit(main())
