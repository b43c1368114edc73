"""Workers on PostgreSQL are killed and frozen, and the database restarts under them.

How soon they recover is a matter of speed: see `benchmarks/faults.py`.
"""

import signal

import pytest

from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply
from tests.support.live import until
from tests.support.trial import Trial, is_stopped

WORKERS = "SELECT count(*) FROM workers"
BUSY_WORKERS = "SELECT count(DISTINCT queue_manager_id) FROM pgqueuer"


@pytest.mark.timeout(400)
def test_a_fleet_keeps_its_promises_through_a_kill_a_freeze_and_a_crash(live, cluster):
    url = cluster.new_database(empty=True)
    with Trial(live, url, rate=2, boards_each=3, seed=2) as trial:
        killed = trial.start("worker")
        frozen = trial.start("worker", frozen_with_locks=True, clock_off_by=-300)
        hardy = trial.start("worker", clock_off_by=300)
        for worker in (killed, frozen, hardy):
            trial.wait_to_hear(worker, "Checking the boards")
        until(lambda: cluster.execute(WORKERS, url) == [(3,)])
        trial.serve()
        trial.begin()
        until(lambda: cluster.execute(BUSY_WORKERS, url) == [(3,)])
        until(lambda: cluster.execute("SELECT id FROM reviews", url))

        frozen.send_signal(signal.SIGUSR1)
        until(lambda: is_stopped(frozen))
        killed.kill()
        trial.wait_for_requests(8)
        frozen.send_signal(signal.SIGCONT)
        until(lambda: cluster.execute(BUSY_WORKERS, url) == [(2,)])

        # The refusal reaches a worker who cannot store it.
        trial.refuse("greenhouse", 10, meanwhile=lambda: cluster.stop("immediate"))
        trial.wait_to_hear(hardy, "waiting for it")
        cluster.start()

        assert trial.settle() == []
        assert {"created", "delisted"} == {each["change"] for each in trial.changes}
        # At most the message under way at each fault, not one for each worker.
        assert trial.deliveries().total() - len(trial.changes) <= 3
        assert cluster.execute("SELECT count(*) FROM reviews", url) == [(1,)]
        assert frozen.poll() is None and hardy.poll() is None
        assert cluster.password not in str(trial.said.values())


def test_a_worker_waits_for_the_database_to_start_and_leaves_it_tidy(live, cluster, postgres_url):
    with Trial(live, postgres_url, boards_each=1) as trial:
        cluster.stop()
        worker = trial.start("worker")
        trial.wait_to_hear(worker, "waiting for it")
        cluster.start()
        until(lambda: cluster.execute(WORKERS, postgres_url) == [(1,)])
        trial.servers["lever"].fail(Reply(delay=600))
        trial.follow()
        trial.wait_for_requests(2)

        worker.terminate()
        assert worker.wait(60) == 0
    for left in ("workers", "pgqueuer", "boards WHERE claimed_by IS NOT NULL"):
        assert cluster.execute(f"SELECT count(*) FROM {left}", postgres_url) == [(0,)]


def test_check_and_sweep_share_a_budget_and_a_pause_whatever_their_clocks_say(live, postgres_url):
    with Trial(live, postgres_url, rate=1, boards_each=4, sites=0) as trial:
        vendor = trial.vendors[Greenhouse]
        urls = [f"{vendor.board_url(s)}/jobs/{jobs[0].number}" for s, jobs in vendor.boards.items()]
        assert (
            trial.start("add", *map(vendor.board_url, vendor.boards), clock_off_by=300).wait() == 0
        )
        together = [
            trial.start("sweep", clock_off_by=-300),
            trial.start("check", *urls, clock_off_by=300),
        ]
        trial.wait_for_requests(4, lanes=["greenhouse"])
        trial.refuse("greenhouse", 5)
        assert [each.wait(120) for each in together] == [0, 0]
        assert trial.pauses and trial.rudeness() == []
        assert len(live.rows("jobs")) == 4 * 4
