import math

import pytest

from stillopen.model.schedule import Timing
from stillopen.model.times import DAY, HOUR
from stillopen.store.checking import claims
from tests.support.founding.comparison import Comparison
from tests.support.founding.scoring import Record, goals, score
from tests.support.founding.workload import Workload


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_founding_workload_at_a_hundredth_of_its_size_and_rate(tmp_path, monkeypatch):
    # At this rate, renewing the one worker's claims every five seconds would be most of the work.
    monkeypatch.setattr(claims, "LEASE", HOUR)
    comparison = Comparison(tmp_path, scale=0.01, days=1)
    first_pass = comparison.warm_up()
    healthy = comparison.healthy()
    runs = healthy, comparison.with_faults(), first_pass, comparison.passes()
    # Each request takes 100 seconds here, so a board waits longer for its turn.
    checks = goals(comparison, *runs, most_unverified=8)
    # A dozen removals give a noisy mean, so it is only compared with the baseline.
    assert [each for each in checks if each[1] > each[2] and "mean" not in each[0]] == []
    assert healthy.mean_served < 0.6 * comparison.request_per_job().mean_served


def test_the_judge_notices_a_burst_a_long_gap_a_live_job_closed_and_a_dead_one_served():
    workload = Workload(0.02, 0, 2 * DAY, seed=1)
    live = next(job for job in workload.jobs if job.removed_at > 2 * DAY)
    record = Record([10.0, 10.1, 10.2], closings=[(live.number, HOUR)])
    for board in workload.boards:
        record.listings[board] += [0, 5 * HOUR, 16 * HOUR]
    result = score(workload, record, 0, DAY, DAY)
    assert (result.over_budget, result.live_jobs_closed, result.mean_served) == (1.5, 1, math.inf)
    assert result.longest_unverified == pytest.approx(11)


def test_the_expected_time_served_is_half_an_interval_and_a_confirmation():
    workload = Workload(0.02, 0, 2 * DAY, seed=1)
    record = Record([0.0])
    for board in workload.boards:
        record.listings[board] += range(0, int(2 * DAY), int(4 * HOUR))
    for job in workload.jobs:
        missed_at = math.ceil(job.removed_at / (4 * HOUR)) * 4 * HOUR
        record.closings.append((job.number, missed_at + HOUR / 2))
    assert score(workload, record, 0, DAY, DAY).expected_served == pytest.approx(2.5, abs=0.01)
    workload.rate = 1.0
    assert workload.least_served(0, Timing()) == 1.0
