"""`kill -9` at random points, judged by the servers' logs and by a consumer of the API."""

import signal

import pytest

from tests.support.live import until
from tests.support.trial import Trial


@pytest.mark.timeout(400)
def test_workers_killed_in_mid_transaction_lose_nothing_and_keep_the_budget(live):
    with Trial(live, live.folder / "jobs.db", seed=1) as trial:
        trial.begin()
        server = trial.serve()
        for _ in range(4):
            doomed = [
                trial.start("worker", lease=2, killed_at_write=trial.random.randrange(20, 400))
                for _ in range(2)
            ]
            assert [each.wait(60) for each in doomed] == [-signal.SIGKILL] * 2
        server.kill()
        trial.serve("run")
        until(trial.closures, 120)

        assert trial.settle() == []
        assert {"created", "delisted"} == {each["change"] for each in trial.changes}
