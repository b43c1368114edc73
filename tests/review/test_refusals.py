"""Spikes of refusals, and lanes that are refused together."""

import random

import pytest

from stillopen.model.lanes import LaneSetting
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.model.traffic import PERIOD, Traffic
from stillopen.review.findings.refusals import refused_groups, spikes
from stillopen.settings import Settings
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Recruitee
from stillopen.sim.web import Reply, bot_wall
from tests.review.helpers import apply_setting, findings, follow

SLOW_DOWN = Reply(429, headers={"Retry-After": "300"})


def refusals(server, status=429):
    return sum(hit.status == status for hit in server.log)


@pytest.mark.parametrize("days_before", [0, 2])
@pytest.mark.slow
def test_the_vendor_behind_nine_tenths_of_the_429s_is_named(world, tmp_path, days_before):
    world.configure(min_interval=6 * HOUR)
    recruitee, greenhouse = Recruitee(world.web), Greenhouse(world.web)
    follow(world, recruitee, 6)
    follow(world, greenhouse, 3)
    for _ in range(days_before):
        greenhouse.server.fail(SLOW_DOWN, times=1)
        world.sweep_after(DAY)
    world.wait(DAY)
    recruitee.server.fail(SLOW_DOWN, times=18)
    greenhouse.server.fail(SLOW_DOWN, times=2)
    world.check_for(12 * HOUR, poll=600)

    [found] = findings(world)

    assert (found.kind, found.serious, found.lane) == ("refusal_spike", True, "recruitee")
    assert "90% from recruitee, 10% from greenhouse" in found.summary
    assert ("no earlier day" in found.summary) == (not days_before)
    assert found.facts["vendors"][0] == {"vendor": "recruitee", "count": 18, "share": 0.9}
    assert found.facts["lanes"][1] == {"lane": "greenhouse", "count": 2, "share": 0.1}
    apply_setting(world, tmp_path, found.setting)
    assert world.settings.rate_of("recruitee") == 0.5


@pytest.mark.parametrize("is_install_old", [False, True])
@pytest.mark.slow
def test_a_vendor_that_throttles_from_its_first_hour_is_not_its_own_excuse(world, is_install_old):
    if is_install_old:
        follow(world, Greenhouse(world.web), 1)
        world.sweep_after(0, 3 * DAY)
    vendor = Recruitee(world.web)
    follow(world, vendor, 12, jobs=0)
    for _ in range(9):
        vendor.server.fail(Reply(429, headers={"Retry-After": "5"}), times=1)
        world.sweep()
        world.wait(2.9 * HOUR)

    [found] = findings(world, "refusal_spike")

    assert "100% from recruitee" in found.summary


def test_a_vendor_s_share_is_summed_over_its_lanes(world):
    lanes = {f"part{n}": LaneSetting(hosts=(f"firm{n}.recruitee.com",)) for n in range(3)}
    world.configure(lanes=lanes, min_interval=6 * HOUR)
    vendor = Recruitee(world.web)
    for slug in follow(world, vendor, 3):
        vendor.server.fail(SLOW_DOWN, host=f"{slug}.recruitee.com", times=4)
    world.check_for(4 * HOUR, poll=600)

    [found] = findings(world, "refusal_spike")

    assert "100% from recruitee. recruitee is spread over 3 lanes" in found.summary
    assert [each["count"] for each in found.facts["lanes"]] == [4, 4, 4]


@pytest.mark.slow
def test_a_bot_wall_is_a_spike_too(world):
    vendor = Greenhouse(world.web)
    follow(world, vendor, 10)
    world.sweep()
    vendor.server.fail(bot_wall())
    world.check_for(8 * HOUR, poll=600)

    [found] = findings(world, "refusal_spike")

    assert found.serious
    assert found.facts["outcome"] == "refused"
    assert found.facts["count"] == refusals(vendor.server, 403)


def at_vendor(**counts):
    return {("lever", "lever"): Traffic(**counts)}


def at_sites(number, **counts):
    return {(f"{n}.example", "site"): Traffic(**counts) for n in range(number)}


@pytest.mark.parametrize(
    ("today", "week", "serious"),
    [
        (at_vendor(answered=80_000, throttled=8), {}, True),
        (at_vendor(answered=10, throttled=7), {}, None),
        (at_vendor(answered=1000, throttled=20), at_vendor(answered=7000, throttled=70), None),
        (at_vendor(answered=1000, throttled=35), at_vendor(answered=7000, throttled=70), True),
        # Ten times the requests, after an import.
        (at_vendor(answered=10_000, throttled=90), at_vendor(answered=7000, throttled=70), None),
        # A vendor first read just before the day began, and one that has always throttled us.
        (at_vendor(answered=1000, throttled=30), at_vendor(answered=40, throttled=3), True),
        (at_vendor(answered=180, throttled=20), at_vendor(answered=1260, throttled=140), True),
        (at_vendor(answered=80_000, refused=200), {}, None),
        (at_vendor(answered=100, failed=24), {}, None),
        (at_vendor(answered=100, failed=25), {}, False),
        (at_sites(1, answered=5, throttled=12), {}, False),
        (at_sites(30, answered=20, throttled=1), {}, True),
        (at_sites(30, answered=200, throttled=1), {}, None),
    ],
)
def test_what_counts_as_a_spike(today, week, serious):
    found = spikes(today, week, 7.0 if week else 0.0, {}, Settings())

    assert [each.serious for each in found] == ([] if serious is None else [serious])


@pytest.mark.parametrize(("rate", "advised"), [(1, "0.5"), (0.008, "0.005")])
def test_the_advised_rate_is_lower_and_allowed(rate, advised):
    [found] = spikes(at_vendor(throttled=9), {}, 0.0, {}, Settings(rate=rate))

    assert found.setting.endswith(f"rate = {advised}")


@pytest.fixture
def sites(world):
    """Three domains at three addresses, each with a few tracked jobs."""
    sites = [CareerSite(world.web, f"jobs.{name}.example") for name in ("ash", "elm", "oak")]
    world.track(*(site.url_of(site.post(f"Role {n}")) for site in sites for n in range(2)))
    world.sweep()
    return sites


def refuse_for_a_while(world, sites, reply):
    world.wait(2 * HOUR)
    world.sweep()
    for site in sites:
        site.server.fail(reply)
    world.sweep_after(*[20 * MINUTE] * 3)
    for site in sites:
        site.server.faults.clear()
    world.sweep_after(20 * MINUTE)


def test_the_suggested_setting_gives_lanes_refused_together_one_budget(world, sites, tmp_path):
    refuse_for_a_while(world, sites[:2], SLOW_DOWN)

    [found] = findings(world, "refused_together")
    apply_setting(world, tmp_path, found.setting)

    assert found.facts["lanes"] == ["ash.example", "elm.example"]
    assert not findings(world, "refused_together")
    world.sweep()
    assert sorted(board["lane"] for board in world.boards()) == ["ash.example"] * 2 + [
        "oak.example"
    ]


def test_a_site_that_is_refused_with_a_vendor_joins_the_vendor_s_lane(world, sites, tmp_path):
    world.configure(lanes={"greenhouse": LaneSetting(rate=0.5, hosts=("old.example",))})
    vendor = Greenhouse(world.web)
    follow(world, vendor, 1)
    refuse_for_a_while(world, [sites[0], vendor], SLOW_DOWN)

    [found] = findings(world, "refused_together")
    apply_setting(world, tmp_path, found.setting)

    assert world.settings.lanes == {
        "greenhouse": LaneSetting(rate=0.5, hosts=("jobs.ash.example", "old.example"))
    }


def limit(world, most):
    """Returns a handler that answers 429 beyond `most` requests in 20 seconds."""
    seen = []

    def answer(hit):
        seen.append(world.now())
        return Reply(429) if sum(at > world.now() - 20 for at in seen) > most else None

    return answer


@pytest.mark.engines("sqlite", "postgres")
@pytest.mark.slow
def test_a_shared_limit_that_every_sweep_meets_links_its_lanes_and_no_others(world):
    sites = [CareerSite(world.web, f"{name}.example") for name in ("ash", "elm", "oak")]
    world.track(*(site.url_of(site.post(f"Role {n}")) for site in sites for n in range(8)))
    shared = limit(world, 6)
    for site, its_limit in zip(sites, (shared, shared, limit(world, 7)), strict=True):
        site.server.faults.append(its_limit)
    world.sweep_after(0, HOUR, HOUR)

    [found] = findings(world, "refused_together")

    assert refusals(sites[2].server) >= 3
    assert found.facts["lanes"] == ["ash.example", "elm.example"]


@pytest.mark.slow
def test_lanes_that_refuse_at_different_times_are_not_linked(world, sites):
    refuse_for_a_while(world, sites[:1], SLOW_DOWN)
    refuse_for_a_while(world, sites[1:2], SLOW_DOWN)

    assert not findings(world, "refused_together")


@pytest.mark.engines("sqlite", "postgres")
@pytest.mark.parametrize(("turns", "is_found"), [([(0, 1)], True), ([(0,), (1,)], False)])
def test_within_one_period_the_exact_times_decide(world, sites, turns, is_found):
    for turn in turns:
        for number in turn:
            sites[number].server.fail(Reply(429, headers={"Retry-After": "10"}))
        world.sweep_after(20, 20)
        for number in turn:
            sites[number].server.faults.clear()

    assert len({row.at for row in world.rows("traffic")}) == 1
    assert min(refusals(site.server) for site in sites[:2]) >= 3
    assert bool(findings(world, "refused_together")) == is_found


@pytest.mark.parametrize("reply", [Reply(403), Reply(502), Reply(delay=60)])
def test_our_own_network_going_down_links_no_lanes(world, sites, reply):
    refuse_for_a_while(world, sites, reply)

    assert not findings(world, "refused_together")


@pytest.mark.slow
def test_sites_that_never_let_us_in_are_not_linked(world, sites):
    walled = [CareerSite(world.web, f"{name}.example") for name in ("fir", "yew")]
    for site in walled:
        site.server.fail(bot_wall())
        world.add(site.url)
    world.sweep_after(*[20 * MINUTE] * 5)

    assert not findings(world, "refused_together")


def history(*starts):
    """A day of successful traffic, except for three throttled periods from each start."""
    refused = {start + step for start in starts for step in range(3)}
    return {
        n * PERIOD: Traffic(throttled=1) if n in refused else Traffic(answered=1)
        for n in range(144)
    }


def test_among_many_lanes_it_takes_more_than_one_coincidence():
    luck = random.Random(1)
    lanes = {f"{n}.example": history(luck.randrange(1, 140)) for n in range(200)}
    lanes |= {name: history(9, 30, 52, 80, 101, 130) for name in ("a.test", "b.test")}

    assert [group.lanes for group in refused_groups(lanes, {})] == [("a.test", "b.test")]


@pytest.mark.parametrize("each_visit", [Traffic(5, refused=1), Traffic(5, throttled=1)])
def test_sites_on_one_schedule_that_refuse_a_part_of_every_visit_are_not_linked(each_visit):
    visits = dict.fromkeys((hour * HOUR for hour in range(24)), each_visit)

    assert not refused_groups({"a.test": visits, "b.test": visits}, {})


def test_two_vendors_are_never_taken_for_one_server():
    assert not refused_groups({name: history(9, 52, 80) for name in ("lever", "ashby")}, {})
