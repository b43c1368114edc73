"""A clock that was wrong, and is corrected, hides nothing and delays nothing."""

import asyncio
import random
from contextlib import nullcontext
from unittest.mock import MagicMock

import pytest

from stillopen.aio import run_until_one_ends
from stillopen.checker.report import Summary
from stillopen.model.findings import Topic
from stillopen.model.query import JobQuery
from stillopen.model.times import DAY, HOUR, MINUTE, FreshPeriod, parse_time
from stillopen.service import changes, reviews
from stillopen.service.jobs import all_jobs
from stillopen.service.worker import check_for_ever, sweep_once
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Lever
from stillopen.sim.web import Reply
from stillopen.store import clock_repair

WEEK = 7 * DAY


def sweep(world, after=1.0):
    """Takes only what is due, as the command does."""
    world.wait(after)
    network = nullcontext(world.network())
    world.run(
        sweep_once(
            world.db, lambda: network, world.settings, Summary(), MagicMock(), everything=False
        )
    )


def with_worker(world, story):
    network = nullcontext(world.network())
    world.run(run_until_one_ends(check_for_ever(world.db, lambda: network, world.settings), story))


def findings(world):
    found = reviews.review(world.db, world.settings, world.now(), audit_all=True).findings
    return {each.kind: each.serious for each in found}


def states(world):
    return {job["verification"]["state"] for job in world.jobs()}


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker", "Porter"))
    sweep(world)
    return vendor


@pytest.mark.engines("sqlite", "postgres")
@pytest.mark.parametrize("error", [3 * HOUR, WEEK, 3650 * DAY])
@pytest.mark.slow
def test_checking_goes_on_after_a_sweep_with_a_fast_clock(world, vendor, error, caplog):
    sweep(world, after=error)
    world.wait(-error)
    del vendor.boards["acme"][0]
    assert states(world) == {"unverified"}
    assert findings(world)[Topic.CLOCK] is True

    sweep(world)
    assert caplog.text.count("in the future, and were repaired") == 1
    sweep(world, after=31 * MINUTE)
    assert (world.titles(), states(world)) == (["Baker", "Porter"], {"fresh"})
    assert findings(world) == {Topic.CLOCK: False}
    assert len(world.rows("clock_repairs")) == 1
    world.assert_consistent()
    sweep(world, after=DAY)
    assert findings(world) == {}


def test_a_small_step_is_no_fault(world, vendor, caplog):
    sweep(world, after=-30)
    assert (states(world), findings(world), world.rows("clock_repairs")) == ({"fresh"}, {}, [])
    assert "clock" not in caplog.text


def test_a_doubt_from_the_future_starts_again(world, vendor):
    del vendor.boards["acme"][0]
    sweep(world, after=WEEK)
    sweep(world, after=-WEEK)
    sweep(world, after=20 * MINUTE)
    assert "Cook" in world.titles()
    sweep(world, after=11 * MINUTE)
    assert world.titles("closed") == ["Cook"]
    assert Topic.MISSING_EVIDENCE not in findings(world)
    world.assert_consistent()


def test_a_job_that_cannot_be_checked_is_not_fresh_when_the_clock_catches_up(world, vendor):
    sweep(world, after=WEEK)
    vendor.server.fail(Reply(500))
    sweep(world, after=-WEEK)
    world.wait(WEEK + HOUR)
    assert states(world) == {"unverified"}
    world.assert_consistent()


@pytest.mark.parametrize("error", [2 * HOUR, WEEK])
def test_a_pause_asked_for_under_a_fast_clock_lasts_as_long_as_was_asked(world, vendor, error):
    vendor.server.fail(Reply(429, headers={"Retry-After": str(20 * 3600)}), times=1)
    sweep(world, after=error)
    vendor.server.log.clear()
    sweep(world, after=-error)
    sweep(world, after=19.9 * HOUR)
    assert vendor.server.log == []
    sweep(world, after=0.2 * HOUR)
    assert states(world) == {"fresh"}


def test_a_repair_leaves_a_pause_that_the_right_clock_timed(world, vendor):
    vendor.server.fail(Reply(429, headers={"Retry-After": str(20 * 3600)}), times=1)
    sweep(world, after=2 * HOUR)
    paused = world.context().penalty("greenhouse")
    world.add(Lever(world.web).open_board("globex", "Welder"))
    sweep(world, after=5 * HOUR)
    sweep(world, after=-5 * HOUR)
    assert len(world.rows("clock_repairs")) == 1
    assert world.context().penalty("greenhouse") == paused


def test_a_job_first_seen_in_the_future_does_not_stay_on_top(world, vendor):
    vendor.post("acme", "Early", posted_at=0)
    sweep(world, after=WEEK)
    sweep(world, after=-WEEK)
    vendor.post("acme", "Late", posted_at=0)
    sweep(world, after=2 * HOUR)
    assert [job["title"] for job in world.jobs()][:2] == ["Late", "Early"]
    found = all_jobs(world.db, JobQuery(posted_after=world.now()), FreshPeriod(world.now(), 0))
    assert list(found) == []


def test_a_clock_that_was_never_set_rewrites_no_history(world, vendor):
    del vendor.boards["acme"][0]
    sweep(world, after=2 * HOUR)
    sweep(world, after=HOUR)
    before = {job["title"]: (job["status"], job["first_seen_at"]) for job in world.jobs("any")}
    sweep(world, after=-20 * 365 * DAY)
    sweep(world, after=20 * 365 * DAY)
    assert {j["title"]: (j["status"], j["first_seen_at"]) for j in world.jobs("any")} == before
    assert states(world) == {"fresh"}
    world.assert_consistent()


def test_a_running_worker_goes_on_when_its_clock_steps_back(world, vendor):
    async def story():
        await asyncio.sleep(10)
        world.wait(WEEK)
        await asyncio.sleep(10)
        world.wait(-WEEK)
        del vendor.boards["acme"][0]
        await asyncio.sleep(90)

    world.configure(confirm_after=MINUTE)
    with_worker(world, story())
    assert (world.titles(), states(world)) == (["Baker", "Porter"], {"fresh"})


def test_a_worker_repairs_what_another_process_stored(world, vendor):
    async def story():
        await asyncio.sleep(10)
        world.db.transact(lambda conn: conn.exec_driver_sql(ahead))
        del vendor.boards["acme"][0]
        await asyncio.sleep(150)

    times = ("read_at", "read_due_at", "verified_at")
    ahead = "UPDATE boards SET " + ", ".join(f"{name} = {name} + {WEEK}" for name in times)
    world.configure(confirm_after=MINUTE)
    with_worker(world, story())
    assert world.titles() == ["Baker", "Porter"]


def test_a_sweep_ends_though_its_clock_steps_back(world, vendor):
    def step_back(hit):
        vendor.server.faults.clear()
        world.wait(-WEEK)

    vendor.server.faults.append(step_back)
    vendor.server.log.clear()
    sweep(world, after=WEEK)
    assert len(vendor.server.log) < 10
    assert states(world) == {"fresh"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_no_run_of_jumps_closes_a_live_job_keeps_a_dead_one_or_skips_a_closure(world, seed):
    chance, titles = random.Random(seed), [f"Cook {n}" for n in range(8)]
    vendor, site = Greenhouse(world.web), CareerSite(world.web, "www.globex.example", *titles[4:])
    world.add(vendor.open_board("acme", *titles[:4]), site.url)
    sweep(world)
    employers, error = (vendor.boards["acme"], site.jobs), 0.0
    cursor, told = "1970-01-01", []

    def check(after):
        nonlocal cursor
        sweep(world, after)
        assert {job.title for jobs in employers for job in jobs} <= {*world.titles()}
        with world.db.reading() as conn:
            assert clock_repair.time_ahead(conn, world.now()) == 0
            feed = changes.closures_since(conn, cursor, 100)
        cursor = feed["next_since"]
        told.extend(each["id"] for each in feed["data"])
        for job in world.jobs():
            assert parse_time(job["last_verified_at"]) < world.now() + 2 * MINUTE

    for _ in range(10):
        if chance.random() < 0.5 and len(jobs := chance.choice(employers)) > 2:
            jobs.pop(chance.randrange(len(jobs)))
        was, error = (
            error,
            chance.choice([0, 0, 20, HOUR, WEEK, 400 * DAY]) * chance.choice([1, -1]),
        )
        check(error - was + chance.choice([MINUTE, HOUR, DAY]))
    for after in (HOUR - error, 15 * HOUR, 15 * HOUR, HOUR):
        check(after)

    assert world.titles() == sorted(job.title for jobs in employers for job in jobs)
    assert sorted(told) == sorted(job["id"] for job in world.jobs("closed"))
    assert states(world) == {"fresh"}
    assert Topic.MISSING_EVIDENCE not in findings(world)
    world.assert_consistent()
