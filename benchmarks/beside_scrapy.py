"""CPU of the real command beside Scrapy's, for the same requests. See docs/benchmarks.md."""

import argparse
import json
import pstats
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks import employers
from benchmarks.captured import captured_sites
from benchmarks.processes import QuickLive, require, run, stillopen
from stillopen.model.times import format_time
from stillopen.store.database import Database

_JOBS_PER_BOARD = 100
_PAGES_PER_SITE = 40
# Over all sites. It is more than a core can do, so that the CPU is the limit.
_PAGES_A_SECOND = 1500


class Workload:
    """Each side must send exactly the requests that ours sent first, and get the right result."""

    requests = None

    def audit(self):
        """Checks that are too slow to make in every round."""

    def _require_same_requests(self, side):
        sent = Counter(str(hit.url) for server in self.servers for hit in server.log)
        for server in self.servers:
            server.log.clear()
        # We keep robots.txt for a day, so a process that has it stored need not ask.
        robots = [sent.pop(url) for url in list(sent) if url.endswith("/robots.txt")]
        require(robots == [1] * len(self.servers) or side == "sweep", f"{side} skipped robots.txt")
        self.requests = self.requests or sent
        odd = [(url, sent[url]) for url in (sent - self.requests) | (self.requests - sent)]
        require(not odd, f"{side} sent other requests, such as {odd[:3]}")

    def _spider(self, name, urls):
        (self.live.folder / "start.txt").write_text("\n".join(urls))
        done = run(self.live, "benchmarks.spider", name, "start.txt")
        require(done.code == 0 and "ERROR" not in done.err, f"Scrapy said {done.err[-2000:]}")
        self._require_same_requests("Scrapy")
        return done, json.loads(done.out)


class UnchangedBoards(Workload):
    def __init__(self, live, vendor, scale):
        self.live, self.count = live, round(500 * scale)
        self.title = f"{self.count} unchanged {vendor.__name__} boards of {_JOBS_PER_BOARD} jobs"
        self.peers = {"Scrapy, ids only": "boards", "Scrapy, an item a job": "jobs"}
        boards = vendor(live.web, self.count, _JOBS_PER_BOARD)
        self.servers = [boards.server]
        self.flags = ("--db", f"{vendor.__name__.lower()}-{self.count}.db", "--rate", 5000)
        stillopen(live, "add", *boards.urls, *self.flags)
        # The first read stores the jobs, and after the second each source knows its listing.
        for _ in range(2):
            stillopen(live, "sweep", "--all", *self.flags)
        boards.server.log.clear()

    def ours(self, profile=None):
        done = stillopen(self.live, "sweep", "--all", "--json", *self.flags, profile=profile)
        self.began_at = min(hit.at for hit in self.servers[0].log)
        self._require_same_requests("sweep")
        require(self.requests.total() == len(self.requests) == self.count, "not one read a board")
        counts = {name: count for name, count in json.loads(done.out).items() if count}
        expected = {"boards_checked": self.count, "employers_working": self.count}
        require(counts == expected, f"sweep said {done.out}")
        return done

    def theirs(self, spider):
        done, items = self._spider(spider, self.requests)
        ids = {each for item in items for each in item.get("ids") or [item["id"]]}
        require(len(ids) == self.count * _JOBS_PER_BOARD, f"Scrapy found {len(ids)} jobs")
        return done

    def audit(self):
        _require_verified(self.live, self.flags, self.began_at, self.count * _JOBS_PER_BOARD)


class Pages(Workload):
    """A first look: `check` with an empty database."""

    def __init__(self, live, sites, what):
        self.live, self.servers = live, [site.server for site in sites]
        # Taking the sites in turn lets Scrapy spread its requests, as we do by ourselves.
        self.verdicts = dict(chain(*zip(*(site.verdicts.items() for site in sites), strict=True)))
        self.markup = dict(chain(*(site.markup.items() for site in sites)))
        self.title = f"{len(self.verdicts):,} {what} on {len(sites)} servers"
        self.peers = {"Scrapy": "pages"}
        self.flags = ("--db", "pages.db", "--rate", _PAGES_A_SECOND // len(sites))
        (live.folder / "urls.txt").write_text("\n".join(self.verdicts))

    def ours(self, profile=None):
        # An empty database each time, so that we too fetch every robots.txt.
        self._empty_database()
        arguments = ("check", "--from", "urls.txt", "--json", *self.flags)
        done = stillopen(self.live, *arguments, codes=(0, 1, 3), profile=profile)
        self._require_same_requests("check")
        rows = map(json.loads, done.out.splitlines())
        _require_equal("check", {row["url"]: row["verdict"] for row in rows}, self.verdicts)
        return done

    def theirs(self, spider):
        done, items = self._spider(spider, self.verdicts)
        found = {item["url"]: (item["status"], item["title"]) for item in items}
        _require_equal("Scrapy", found, self.markup)
        return done

    def _empty_database(self):
        for file in self.live.folder.glob("pages.db*"):
            file.unlink()
        Database(str(self.live.folder / "pages.db")).close()


class UnchangedPages(Pages):
    """A re-check: `sweep --all` on tracked pages that it has seen, storing evidence for each."""

    def __init__(self, live, sites):
        super().__init__(live, sites, "unchanged real job pages")
        self.requests = Counter(self.verdicts.keys())
        self._empty_database()
        stillopen(live, "track", "--from", "urls.txt", *self.flags)
        stillopen(live, "sweep", "--all", *self.flags)
        for server in self.servers:
            server.log.clear()

    def ours(self, profile=None):
        done = stillopen(self.live, "sweep", "--all", "--json", *self.flags, profile=profile)
        self.began_at = min(hit.at for server in self.servers for hit in server.log)
        self._require_same_requests("sweep")
        return done

    def audit(self):
        _require_verified(self.live, self.flags, self.began_at, len(self.verdicts))


def small_pages(live, scale):
    sites = [employers.Site(live.web, n, _PAGES_PER_SITE) for n in range(round(150 * scale))]
    return Pages(live, sites, "small job pages")


def real_pages(live, scale):
    sites = captured_sites(live.web, max(round(_PAGES_PER_SITE * scale), 1), ("open", "gone"))
    return Pages(live, sites, "real job pages") if sites else None


def unchanged_pages(live, scale):
    sites = captured_sites(live.web, max(round(_PAGES_PER_SITE * scale), 1), ("open",))
    sites = [one for one in sites if set(one.verdicts.values()) == {"open"} and not one.is_vendors]
    return UnchangedPages(live, sites) if sites else None


def _require_verified(live, flags, began_at, count):
    listed = stillopen(live, "jobs", "--json", *flags).out
    jobs = [json.loads(line) for line in listed.split("\n") if line]
    since = format_time(began_at - 2)
    verified = sum((job["last_verified_at"] or "") >= since for job in jobs)
    require(verified == count, f"the last sweep verified {verified} jobs")


def _require_equal(side, given, expected):
    wrong = [(url, given.get(url)) for url in expected if given.get(url) != expected[url]]
    require(not wrong, f"{side} got {len(wrong)} wrong, such as {wrong[:1]}")


def compare(work, rounds):
    print(work.title, flush=True)
    cpu = defaultdict(list)
    # The sides take turns, so that other load on the machine affects both.
    for _ in range(rounds):
        cpu["stillopen"].append(work.ours().cpu)
        for label, spider in work.peers.items():
            cpu[label].append(work.theirs(spider).cpu)
    for label, spent in cpu.items():
        line = f"  {label:<26}{_spread(spent)} CPU s"
        if label in work.peers:
            ratios = [theirs / ours for theirs, ours in zip(spent, cpu["stillopen"], strict=True)]
            line += f"   ours does {_spread(ratios)} times as much per CPU second"
        print(line, flush=True)


def _spread(values):
    return f"{median(values):5.2f} ({min(values):.2f} to {max(values):.2f})"


def main():
    workloads = {
        "boards": lambda live, scale: UnchangedBoards(live, employers.Greenhouse, scale),
        "heavy-boards": lambda live, scale: UnchangedBoards(live, employers.Lever, scale),
        "pages": small_pages,
        "real-pages": real_pages,
        "unchanged-pages": unchanged_pages,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=workloads, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full size")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the databases for next time")
    parser.add_argument("--profile", type=Path, help="profile our side alone, into this file")
    options = parser.parse_args()
    for name in options.only or workloads:
        with tempfile.TemporaryDirectory() as temporary:
            folder = (options.keep or Path(temporary)).resolve()
            folder.mkdir(exist_ok=True)
            with QuickLive(folder) as live:
                work = workloads[name](live, options.scale)
                if work is None:
                    print(f"{name} is left out, because SAMPLES names no folder with real pages")
                elif options.profile:
                    work.ours(options.profile.resolve())
                    pstats.Stats(str(options.profile)).sort_stats("tottime").print_stats(40)
                else:
                    compare(work, options.rounds)
                    work.audit()


if __name__ == "__main__":
    main()
