"""Real workers under faults, judged by the servers' logs and by a consumer of the change feed.

    python -m benchmarks.faults [budget] [fleet] [relay] [sqlite] [--rounds N] [--seed N]

Exits 1 if a promise was broken.
"""

import argparse
import signal
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.fault_scenario import FaultScenario, is_stopped
from tests.support.live import Live, until
from tests.support.postgres import Cluster
from tests.support.relay import Relay

RATE = 2
LONGEST_TAKEOVER = 30
SILENT_FOR = 20
LONGEST_WITH_A_SILENT_RELAY = {"/healthz": 5, "checking again": 60, "SIGTERM": 15}
_LANES_OF_WORKERS = """
    SELECT count(pgqueuer.id) FROM workers LEFT JOIN pgqueuer ON queue_manager_id = workers.id
    WHERE seen_at > now() - interval '2 s' GROUP BY workers.id ORDER BY 1
"""
_LATEST_TO_FALL_SILENT = """
    SELECT id FROM workers WHERE seen_at < now() - interval '2.5 s' ORDER BY seen_at DESC LIMIT 1
"""


@contextmanager
def scenario_on(url, seed):
    with tempfile.TemporaryDirectory() as folder, Live(Path(folder)) as live:
        db = url or Path(folder, "jobs.db")
        with FaultScenario(live, db, rate=RATE, boards_each=12, sites=1, seed=seed) as scenario:
            yield scenario


def budget(options):
    """Measures budget use when five lanes always have work and each response takes two slots."""
    problems = []
    with Cluster(durable=True) as cluster:
        for count in (1, 3):
            url = cluster.new_database(empty=True)
            with scenario_on(url, options.seed) as scenario:
                for server in scenario.servers.values():
                    server.latency = 2 / RATE
                workers = [scenario.start("worker") for _ in range(count)]
                wait_for_workers(cluster, url, count)
                scenario.serve()
                scenario.begin()
                noticed = scenario.wait_for_requests(1)
                time.sleep(10)
                since = time.time()
                time.sleep(30)
                used = [
                    sum(since <= each.at < since + 30 for each in scenario.arrivals[lane])
                    / RATE
                    / 30
                    for lane in scenario.vendor_lanes
                ]
                print(
                    f"{len(workers)} workers: new boards noticed in {noticed:.1f} s, "
                    f"budget used {sum(used) / len(used):.1%} (least {min(used):.1%}), "
                    f"lanes each {[n for (n,) in cluster.execute(_LANES_OF_WORKERS, url)]}"
                )
                problems += scenario.settle()
    return problems


def fleet(options):
    with Cluster(durable=True) as cluster:
        url = cluster.new_database(empty=True)
        with scenario_on(url, options.seed) as scenario:
            running = _Fleet(scenario, cluster, url)
            faults = (
                running.kill,
                running.freeze,
                running.freeze_with_locks,
                running.restart,
                running.crash,
            )
            took = {fault.__name__: [] for fault in faults}
            for _ in range(options.rounds):
                for fault in faults:
                    wait_for_workers(cluster, url, len(running.workers), busy=True)
                    time.sleep(scenario.random.uniform(1, 4))
                    took[fault.__name__].append(fault())
            slow = []
            for name, times in took.items():
                lanes, boards = map(max, zip(*times, strict=True))
                print(f"{name:>17}: at worst, lanes in {lanes:.1f} s and boards in {boards:.1f} s")
                slow += [f"{name} took too long"] * (max(lanes, boards) > LONGEST_TAKEOVER)
            return report(scenario) + slow


class _Fleet:
    """Each fault returns how long every lane, and every board, took to be checked again."""

    def __init__(self, scenario, cluster, url):
        self.scenario, self.cluster, self.url = scenario, cluster, url
        self.workers = [self._start() for _ in range(3)]
        wait_for_workers(cluster, url, 3)
        scenario.serve()
        scenario.begin()

    def kill(self):
        self.scenario.random.shuffle(self.workers)
        self.workers.pop().kill()
        took = self._takeover()
        self.workers.append(self._start())
        return took

    def freeze(self, how=signal.SIGSTOP):
        worker = self.scenario.random.choice(self.workers)
        worker.send_signal(how)
        until(lambda: is_stopped(worker))
        frozen_at = time.time()
        took = self._takeover()
        # Keep it frozen until every request that it had sent has timed out.
        time.sleep(max(frozen_at + 32 - time.time(), 0))
        worker.send_signal(signal.SIGCONT)
        return took

    def freeze_with_locks(self):
        return self.freeze(signal.SIGUSR1)

    def restart(self, mode="fast"):
        """Stops the database just as one lane gets a 429. Timed from the database's return."""
        refused, *others = self.scenario.random.sample(self.scenario.vendor_lanes, 5)
        self.scenario.refuse(refused, 20, meanwhile=lambda: self.cluster.stop(mode))
        time.sleep(self.scenario.random.uniform(0, 10))
        self.cluster.start()
        seconds = self.scenario.wait_for_requests(1, others)
        self.scenario.wait_for_requests(5)
        return seconds, seconds

    def crash(self):
        return self.restart("immediate")

    def _start(self):
        off_by = self.scenario.random.uniform(-600, 600)
        return self.scenario.start("worker", frozen_with_locks=True, clock_off_by=off_by)

    def _takeover(self):
        """Seconds until others took over a silent worker's lanes, and its claimed boards."""
        began_at = time.time()
        time.sleep(3)
        [(silent,)] = self.cluster.execute(_LATEST_TO_FALL_SILENT, self.url)
        claimed = f"SELECT id FROM boards WHERE claimed_by = '{silent.hex}'"
        while self.cluster.execute(claimed, self.url) and time.time() < began_at + 90:
            time.sleep(0.25)
        lanes = max(
            self.scenario.longest_gap(lane, began_at) for lane in self.scenario.vendor_lanes
        )
        return lanes, time.time() - began_at


def relay(options):
    """One `run` reaches the database through a relay, which falls silent and then recovers."""
    took = {name: [] for name in LONGEST_WITH_A_SILENT_RELAY}
    with Cluster(durable=True) as cluster, Relay(cluster.port) as between:
        url = between.url_for(cluster.new_database(empty=True))
        with scenario_on(url, options.seed) as scenario:
            process = scenario.serve("run")
            scenario.begin()
            for _ in range(options.rounds):
                scenario.wait_for_requests(5)
                between.fall_silent()
                took["/healthz"] += time_health_checks(scenario.address, SILENT_FOR)
                between.recover()
                took["checking again"].append(scenario.wait_for_requests(1, seconds=120))

                scenario.wait_for_requests(5)
                between.fall_silent()
                began_at = time.monotonic()
                process.terminate()
                assert process.wait(120) == 0, scenario.stderr_lines[process]
                took["SIGTERM"].append(time.monotonic() - began_at)
                between.recover()
                process = scenario.serve("run")
            slow = []
            for name, times in took.items():
                print(f"{name:>17}: at worst {max(times):.1f} s")
                slow += [f"{name} took too long"] * (max(times) > LONGEST_WITH_A_SILENT_RELAY[name])
            print(f"{sum(each > 0.5 for each in took['/healthz'])} health checks took over 0.5 s")
            return report(scenario) + slow


def time_health_checks(address, seconds):
    times, ends_at = [], time.monotonic() + seconds
    with httpx.Client(timeout=120, trust_env=False) as client:
        while time.monotonic() < ends_at:
            times.append(
                client.get(f"{address}/healthz").raise_for_status().elapsed.total_seconds()
            )
            time.sleep(0.1)
    return times


def sqlite(options):
    """Half of the kills come at a random write, and half at a random moment."""
    with scenario_on(None, options.seed) as scenario:
        scenario.begin()
        for _ in range(8 * options.rounds):
            server = scenario.serve("run")
            victim = scenario.start("worker", killed_at_write=scenario.random.randrange(1, 600))
            time.sleep(scenario.random.uniform(0.5, 4))
            server.kill()
            assert victim.wait(120) == -signal.SIGKILL, scenario.stderr_lines[victim]
        scenario.serve("run")
        print(f"{16 * options.rounds} kills")
        return report(scenario)


def wait_for_workers(cluster, url, count, *, busy=False):
    def all_registered():
        time.sleep(0.2)
        if cluster.execute("SELECT to_regclass('workers')", url) == [(None,)]:
            return False
        lanes = [n for (n,) in cluster.execute(_LANES_OF_WORKERS, url)]
        return len(lanes) == count and (all(lanes) or not busy)

    until(all_registered)


def report(scenario):
    problems = scenario.settle()
    requests, closed = sum(map(len, scenario.arrivals.values())), scenario.closures()
    print(
        f"{requests:,} requests, {len(scenario.changes):,} events, {closed:,} jobs closed, "
        f"{scenario.deliveries().total() - len(scenario.changes)} webhook messages repeated"
    )
    return problems


if __name__ == "__main__":
    parts = {part.__name__: part for part in (budget, fleet, relay, sqlite)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := {*options.parts} - parts.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    broken = [problem for name in options.parts or parts for problem in parts[name](options)]
    print("\n".join(broken) or "Every promise held.")
    sys.exit(bool(broken))
