"""Workers on PostgreSQL are killed and frozen, and the database restarts under them.

`benchmarks/faults.py` measures how soon they recover.
"""

import signal

import pytest

from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply
from tests.support.fault_scenario import FaultScenario, is_stopped
from tests.support.live import until

WORKERS = "SELECT count(*) FROM workers"
BUSY_WORKERS = "SELECT count(DISTINCT queue_manager_id) FROM pgqueuer"


@pytest.mark.timeout(400)
def test_a_fleet_keeps_its_promises_through_a_kill_a_freeze_and_a_crash(live, cluster):
    url = cluster.new_database(empty=True)
    with FaultScenario(live, url, rate=2, boards_each=3, seed=2) as scenario:
        killed = scenario.start("worker")
        frozen = scenario.start("worker", frozen_with_locks=True, clock_off_by=-300)
        hardy = scenario.start("worker", clock_off_by=300)
        for worker in (killed, frozen, hardy):
            scenario.wait_for_line(worker, "Checking the boards")
        until(lambda: cluster.execute(WORKERS, url) == [(3,)])
        scenario.serve()
        scenario.begin()
        until(lambda: cluster.execute(BUSY_WORKERS, url) == [(3,)])
        until(lambda: cluster.execute("SELECT id FROM reviews", url))

        frozen.send_signal(signal.SIGUSR1)
        until(lambda: is_stopped(frozen))
        killed.kill()
        scenario.wait_for_requests(8)
        frozen.send_signal(signal.SIGCONT)
        until(lambda: cluster.execute(BUSY_WORKERS, url) == [(2,)])

        # A worker gets a 429 while the database is down, so it cannot store the pause.
        scenario.refuse("greenhouse", 10, meanwhile=lambda: cluster.stop("immediate"))
        scenario.wait_for_line(hardy, "waiting for it")
        cluster.start()

        assert scenario.settle() == []
        assert {"created", "delisted"} == {each["change"] for each in scenario.changes}
        # Each fault may repeat the one message that was in flight, not one for each worker.
        assert scenario.deliveries().total() - len(scenario.changes) <= 3
        assert cluster.execute("SELECT count(*) FROM reviews", url) == [(1,)]
        assert frozen.poll() is None and hardy.poll() is None
        assert cluster.password not in str(scenario.stderr_lines.values())


def test_a_worker_waits_for_the_database_to_start_and_leaves_it_tidy(live, cluster, postgres_url):
    with FaultScenario(live, postgres_url, boards_each=1) as scenario:
        cluster.stop()
        worker = scenario.start("worker")
        scenario.wait_for_line(worker, "waiting for it")
        cluster.start()
        until(lambda: cluster.execute(WORKERS, postgres_url) == [(1,)])
        scenario.servers["lever"].fail(Reply(delay=600))
        scenario.follow()
        scenario.wait_for_requests(2)

        worker.terminate()
        assert worker.wait(60) == 0
    for left in ("workers", "pgqueuer", "boards WHERE claimed_by IS NOT NULL"):
        assert cluster.execute(f"SELECT count(*) FROM {left}", postgres_url) == [(0,)]


def test_check_and_sweep_share_a_budget_and_a_pause_whatever_their_clocks_say(live, postgres_url):
    with FaultScenario(live, postgres_url, rate=1, boards_each=4, sites=0) as scenario:
        vendor = scenario.vendors[Greenhouse]
        urls = [f"{vendor.board_url(s)}/jobs/{jobs[0].number}" for s, jobs in vendor.boards.items()]
        assert (
            scenario.start("add", *map(vendor.board_url, vendor.boards), clock_off_by=300).wait()
            == 0
        )
        together = [
            scenario.start("sweep", clock_off_by=-300),
            scenario.start("check", *urls, clock_off_by=300),
        ]
        scenario.wait_for_requests(4, lanes=["greenhouse"])
        scenario.refuse("greenhouse", 5)
        assert [each.wait(120) for each in together] == [0, 0]
        assert scenario.pauses and scenario.politeness_violations() == []
        assert len(live.rows("jobs")) == 4 * 4
