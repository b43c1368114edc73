"""`kill -9` at random points, judged by the servers' logs and by a consumer of the API."""

import signal

import pytest

from tests.support.fault_scenario import FaultScenario
from tests.support.live import until


@pytest.mark.timeout(400)
def test_workers_killed_in_mid_transaction_lose_nothing_and_keep_the_budget(live):
    with FaultScenario(live, live.folder / "jobs.db", seed=1) as scenario:
        scenario.begin()
        server = scenario.serve()
        for _ in range(4):
            doomed = [
                scenario.start(
                    "worker", lease=2, killed_at_write=scenario.random.randrange(20, 400)
                )
                for _ in range(2)
            ]
            assert [each.wait(60) for each in doomed] == [-signal.SIGKILL] * 2
        server.kill()
        scenario.serve("run")
        until(scenario.closures, 120)

        assert scenario.settle() == []
        assert {"created", "delisted"} == {each["change"] for each in scenario.changes}
