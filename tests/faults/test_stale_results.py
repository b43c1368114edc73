"""A worker freezes with an answer in its hands, and others carry on."""

import pytest

from stillopen.model.boards import Probe
from stillopen.model.observations import Observation, Outcome
from stillopen.model.times import HOUR
from stillopen.sim.sites import CareerSite
from stillopen.store.occasions import Occasion
from stillopen.store.probing import record_probe


@pytest.fixture
def site(world):
    site = CareerSite(world.web, "www.acme.example", "Cook", "Baker")
    world.track(*map(site.url_of, site.jobs))
    world.sweep()
    world.wait(60)
    return site


def thaw(world, started_at, outcome):
    [job] = [row for row in world.rows("jobs") if row.title == "Cook"]
    world.wait(HOUR)
    occasion = Occasion(job.board_id, started_at, world.now(), world.settings.timing, True, False)
    with world.db.writing() as conn:
        record_probe(conn, occasion, job.id, Probe(Observation(outcome, "status", "")), None)
    world.assert_consistent()


def test_an_old_open_does_not_reopen_a_job_that_has_closed_since(world, site):
    started_at = world.now()
    del site.jobs[0]
    world.sweep_after(60, HOUR)
    thaw(world, started_at, Outcome.OPEN)
    assert world.titles("closed") == ["Cook"]


def test_an_old_gone_does_not_confirm_a_newer_one(world, site):
    del site.jobs[0]
    started_at = world.now()
    world.sweep_after(20)
    thaw(world, started_at, Outcome.GONE)
    assert world.titles() == ["Baker", "Cook"]
