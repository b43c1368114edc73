import pytest

from stillopen.model.times import HOUR, MINUTE
from stillopen.sim.vendors import Greenhouse, Recruitee
from stillopen.sim.web import Reply

CONFIRM = 31 * MINUTE


def follow_many(world, kind, count):
    vendor = kind(world.web)
    world.add(*(vendor.open_board(f"firm-{n}", "Baker", "Cook", "Driver") for n in range(count)))
    world.sweep()
    return vendor


def empty(vendor, count):
    taken = {f"firm-{n}": vendor.boards[f"firm-{n}"] for n in range(count)}
    vendor.boards |= {slug: [] for slug in taken}
    return taken


@pytest.mark.parametrize(
    ("boards", "lost", "incident"), [(10, 5, True), (10, 4, False), (25, 5, False), (24, 5, True)]
)
@pytest.mark.slow
def test_an_incident_takes_five_boards_and_over_a_fifth_of_those_read(
    world, boards, lost, incident
):
    vendor = follow_many(world, Greenhouse, boards)
    empty(vendor, lost)
    world.sweep_after(2 * HOUR, CONFIRM, CONFIRM)
    assert len(world.jobs("closed")) == (0 if incident else 3 * lost)
    assert bool(world.lanes()["greenhouse"]["incident_until"]) == incident
    world.assert_consistent()


@pytest.mark.slow
def test_recovery_ends_an_incident_and_what_really_went_then_closes(world):
    vendor = follow_many(world, Greenhouse, 10)
    taken = empty(vendor, 10)
    world.check_for(12 * HOUR)
    assert world.jobs("closed") == []

    taken["firm-0"].pop()
    vendor.boards |= taken
    world.check_for(12 * HOUR)
    assert world.titles("closed") == ["Driver"]
    assert world.lanes()["greenhouse"]["incident_until"] is None
    world.assert_consistent()


@pytest.mark.slow
def test_a_listing_that_answers_is_not_held_for_want_of_a_control(world):
    vendor = follow_many(world, Greenhouse, 6)
    empty(vendor, 6)
    world.check_for(12 * HOUR)
    assert world.lanes()["greenhouse"]["incident_until"]
    assert [board["hold"] for board in world.boards()] == [None] * 6
    world.assert_consistent()


@pytest.mark.slow
def test_what_really_went_closes_as_soon_as_a_long_incident_ends(world):
    vendor = follow_many(world, Greenhouse, 6)
    taken = empty(vendor, 6)
    world.check_for(20 * HOUR)
    taken["firm-0"].pop()
    vendor.boards |= taken
    world.check_for(1.5 * HOUR)
    assert world.titles("closed") == ["Driver"]


@pytest.mark.slow
def test_an_incident_that_never_recovers_ends_after_three_days(world):
    vendor = follow_many(world, Greenhouse, 6)
    empty(vendor, 6)
    world.sweep()
    world.check_for(71.5 * HOUR, poll=10 * MINUTE)
    assert world.jobs("closed") == []
    world.check_for(HOUR)
    assert len(world.jobs("closed")) == 18
    world.assert_consistent()


@pytest.mark.slow
def test_a_quiet_lane_reads_its_other_boards_when_one_loses_everything(world):
    vendor = Greenhouse(world.web)
    for number in range(8):
        world.add(vendor.open_board(f"firm-{number}", "Baker", "Cook", "Driver"))
        world.check_for(50 * MINUTE)
    empty(vendor, 8)
    world.check_for(12 * HOUR)
    assert world.jobs("closed") == []


@pytest.mark.parametrize("kind", [Greenhouse, Recruitee])
@pytest.mark.slow
def test_an_hour_of_404s_closes_nothing_and_costs_no_probes(world, kind):
    vendor = follow_many(world, kind, 12)
    outage = vendor.server.fail(Reply(404))
    world.sweep()
    world.check_for(HOUR)
    vendor.server.faults.remove(outage)
    world.check_for(2 * HOUR)
    assert len(world.jobs()) == 36
    assert all(board["state"] == "ok" and not board["held_jobs"] for board in world.boards())
    assert not [row for row in world.rows("observations") if row.kind == "probe"]
    world.assert_consistent()
