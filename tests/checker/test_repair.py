import pytest

from stillopen.model.observations import Outcome
from stillopen.model.times import HOUR, MINUTE
from stillopen.service import repair
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Personio, Recruitee
from stillopen.sim.web import Reply
from stillopen.store.checking.repair import Selection

CONFIRM = 31 * MINUTE


@pytest.fixture(autouse=True)
def consistent_afterwards(world):
    yield
    world.assert_consistent()


@pytest.fixture
def fault_began_at(world):
    """Each of two vendors closed one job rightly, and later one more through a fault."""
    vendors = [Greenhouse(world.web), Personio(world.web)]
    for vendor in vendors:
        name = type(vendor).__name__[0]
        world.add(vendor.open_board("acme", f"{name} stays", f"{name} wrong", f"{name} right"))
    world.sweep()
    for _ in range(2):
        began_at = world.now()
        for vendor in vendors:
            vendor.boards["acme"].pop()
        world.sweep_after(HOUR, CONFIRM)
    return began_at


def retract(world, dry_run=False, **selection):
    done = repair.retract(world.db, Selection(**selection), world.now, dry_run=dry_run)
    return sorted(job["title"] for job in done.reopened)


def test_each_filter_narrows_what_is_reopened_and_a_dry_run_changes_nothing(world, fault_began_at):
    before = [world.rows(table) for table in ("jobs", "observations", "events", "boards")]
    assert retract(world, True, since=fault_began_at) == ["G wrong", "P wrong"]
    assert retract(world, True, since=fault_began_at, lane="personio") == ["P wrong"]
    assert retract(world, True, board_id=1, outcome=Outcome.GONE) == ["G right", "G wrong"]
    assert retract(world, True, outcome=Outcome.GONE, lane="personio") == ["P right", "P wrong"]
    assert retract(world, True, outcome=Outcome.BLOCKED) == []
    assert retract(world, True, until=fault_began_at, lane="greenhouse") == ["G right"]
    assert [world.rows(table) for table in ("jobs", "observations", "events", "boards")] == before


def test_retracting_reopens_with_events_keeps_the_evidence_and_can_be_repeated(
    world, fault_began_at
):
    count, verified_at = len(world.rows("observations")), world.job("G stays")["last_verified_at"]
    assert retract(world, since=fault_began_at, outcome=Outcome.GONE) == ["G wrong", "P wrong"]
    assert world.events()[-2:] == [("created", "G wrong"), ("created", "P wrong")]
    assert world.job("G wrong")["closed_at"] is None
    assert world.job("G stays")["last_verified_at"] == verified_at
    assert len(world.rows("observations")) == count
    assert world.why("G wrong").evidence[-1].void
    assert retract(world, since=fault_began_at, outcome=Outcome.GONE) == []


def test_a_job_that_really_is_gone_closes_again_on_new_evidence(world, fault_began_at):
    retract(world, since=fault_began_at)
    world.sweep(everything=False)
    assert len(world.jobs("closed")) == 2
    world.sweep_after(CONFIRM)
    assert len(world.jobs("closed")) == 4


def test_retracting_the_answer_that_reopened_a_job_does_not_close_it(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook"))
    world.sweep()
    cook = vendor.boards["acme"].pop()
    world.sweep_after(HOUR, CONFIRM)
    since = world.now() + 1
    vendor.boards["acme"].append(cook)
    world.sweep_after(HOUR)
    retract(world, since=since)
    assert world.titles() == ["Baker", "Cook"]


def release(world, lane):
    return repair.release_lane(world.db, lane, world.settings.timing, world.now)


@pytest.mark.parametrize("kind", [Greenhouse, Recruitee])
@pytest.mark.parametrize("how", ["emptied", "vanished"])
def test_a_release_ends_incident_and_holds_and_the_next_check_decides(world, kind, how):
    vendor = kind(world.web)
    world.add(*(vendor.open_board(f"firm-{n}", f"Cook {n}") for n in range(6)))
    world.sweep()
    recovered = {"firm-0": vendor.boards["firm-0"]}
    vendor.boards = dict.fromkeys(vendor.boards if how == "emptied" else (), ())
    world.sweep_after(HOUR, CONFIRM)

    assert release(world, kind.__name__.lower()) == repair.Released(jobs=6, incident_ended=True)
    assert world.jobs("closed") == []
    vendor.boards |= recovered
    world.sweep(everything=False)
    assert world.titles() == ["Cook 0"]


def test_a_release_covers_tracked_urls_but_one_miss_still_closes_nothing(world):
    site = CareerSite(world.web, "acme.example", "Baker")
    world.track(site.url_of(site.jobs[0]))
    site.server.fail(Reply(404))
    world.sweep()
    release(world, "acme.example")
    world.sweep()
    assert world.jobs("closed") == []
    world.sweep_after(CONFIRM)
    assert len(world.jobs("closed")) == 1
