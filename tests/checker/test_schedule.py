from collections import Counter
from itertools import pairwise

import pytest
from sqlalchemy import update

from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import following
from stillopen.sim.vendors import Ashby
from stillopen.sim.web import Reply, busiest
from stillopen.store import tables
from stillopen.store.checking import claims, due

# Time is scaled down from a day to an hour, so that a few boards fill a lane.
BRISK = {"target": 45 * MINUTE, "min_interval": MINUTE, "confirm_after": MINUTE}


def open_boards(world, vendor, name, count, jobs):
    titles = [f"Role {n}" for n in range(jobs)]
    world.add(*(vendor.open_board(f"{name}-{n}", *titles) for n in range(count)))


def reads(vendor, since=0):
    times = {}
    for hit in vendor.server.log:
        if hit.at >= since and hit.path.count("/") == 3:
            times.setdefault(hit.url.name, []).append(hit.at)
    return times


@pytest.mark.slow
def test_a_full_lane_favours_large_boards_and_still_meets_its_target(world):
    world.configure(rate=0.1, **BRISK)
    vendor = Ashby(world.web)
    for name, jobs in (("empty", 0), ("small", 1), ("large", 16)):
        open_boards(world, vendor, name, 15, jobs)
    world.check_for(HOUR / 2)
    since = world.now()
    world.check_for(1.5 * HOUR, poll=10)
    counts = Counter()
    for slug, times in reads(vendor, since).items():
        counts[slug.partition("-")[0]] += len(times)
        assert max(b - a for a, b in pairwise([since, *times, world.now()])) < 45 * MINUTE
    assert counts["large"] > 2.5 * counts["small"] > 2.5 * counts["empty"]
    assert sum(hit.at >= since for hit in vendor.server.log) > 0.85 * 0.1 * 1.5 * HOUR


@pytest.mark.slow
def test_a_lane_that_cannot_keep_up_takes_turns_says_so_and_never_speeds_up(world):
    world.configure(rate=0.01, **BRISK)
    vendor = Ashby(world.web)
    open_boards(world, vendor, "small", 30, 1)
    open_boards(world, vendor, "large", 6, 30)
    world.check_for(1.5 * HOUR)
    open_boards(world, vendor, "late", 4, 1)
    world.check_for(2 * HOUR)
    since = world.now()
    world.check_for(2 * HOUR)
    counts = [len(times) for times in reads(vendor, since).values()]
    assert len(counts) == 40 and max(counts) - min(counts) <= 1
    assert busiest(vendor.server.log, 1000) <= 11
    assert world.lanes()["ashby"]["overdue_boards"] > 0


@pytest.mark.slow
def test_followed_boards_go_ahead_of_a_large_import_once_they_are_urgent(world):
    world.configure(rate=0.05, **BRISK)
    vendor = Ashby(world.web)
    open_boards(world, vendor, "old", 5, 1)
    world.sweep()
    open_boards(world, vendor, "new", 100, 1)
    world.check_for(HOUR / 2)
    times = reads(vendor)
    assert 50 < len(times) < 105
    assert [len(times[f"old-{n}"]) for n in range(5)] == [2] * 5


@pytest.mark.slow
def test_a_confirmation_goes_before_a_backlog_even_on_a_very_slow_lane(world):
    world.configure(rate=0.005)
    vendor = Ashby(world.web)
    open_boards(world, vendor, "old", 1, 2)
    world.sweep()
    vendor.boards["old-0"].pop()
    world.sweep()
    open_boards(world, vendor, "new", 60, 1)
    world.check_for(1.5 * HOUR)
    assert world.titles("closed") == ["Role 1"]
    assert len(reads(vendor)) < 40


def add_again(world, vendor):
    list(following.remove(world.db, [vendor.board_url("large-0")], world.now))
    world.add(vendor.board_url("large-0"))


def lose_all(world, vendor):
    vendor.boards["large-0"] = []


@pytest.mark.parametrize("burst", [add_again, lose_all])
@pytest.mark.slow
def test_one_boards_burst_of_changes_does_not_slow_a_lane_with_budget_to_spare(world, burst):
    world.configure(rate=0.02, confirm_after=DAY)
    vendor = Ashby(world.web)
    open_boards(world, vendor, "large", 1, 200)
    open_boards(world, vendor, "small", 1, 1)
    world.sweep()
    burst(world, vendor)
    world.sweep()
    world.sweep()
    since = world.now()
    world.check_for(1.1 * HOUR)
    assert reads(vendor, since).keys() == {"large-0", "small-0"}


def test_a_crawl_gets_every_second_turn_on_a_lane_that_cannot_keep_up(world):
    open_boards(world, Ashby(world.web), "firm", 3, 1)
    now, timing = world.now(), world.settings.timing
    crawling = {"read_due_at": now - DAY, "read_by": now + timing.longest}

    def next_board(conn, turn):
        conn.execute(update(tables.boards).values(read_due_at=now - HOUR, read_by=now - HOUR))
        conn.execute(update(tables.boards).where(tables.boards.c.id == 1).values(crawling))
        claims.release_all(conn, "worker")
        return claims.claim(conn, claims.ClaimRequest("ashby", "worker", now, timing, turn), now).id

    assert [world.db.transact(next_board, turn) == 1 for turn in range(4)].count(True) == 2


def test_boards_that_pass_the_queue_cannot_keep_a_new_board_out(world):
    vendor = Ashby(world.web)
    open_boards(world, vendor, "busy", 2, 1)
    world.sweep()
    open_boards(world, vendor, "new", 1, 1)
    timing, busy = world.settings.timing, update(tables.boards).where(tables.boards.c.id < 3)

    def next_board(conn, turn, read_at):
        now = read_at + HOUR
        conn.execute(busy.values(read_at=read_at, read_due_at=now, read_by=now))
        claims.release_all(conn, "worker")
        return claims.claim(conn, claims.ClaimRequest("ashby", "worker", now, timing, turn), now).id

    def turns_of_the_new_board(read_at):
        return [world.db.transact(next_board, turn, read_at) for turn in range(4)].count(3)

    assert turns_of_the_new_board(read_at=world.now() - MINUTE) == 0
    assert turns_of_the_new_board(read_at=world.now() + MINUTE) == 2


@pytest.mark.engines("sqlite", "postgres")
@pytest.mark.parametrize(
    ("read_hours_ago", "probe_waited_hours", "first"),
    [(16, 0, "probe"), (17, 0, "read"), (17, 4, "probe"), (19, 0, "probe")],
)
def test_probes_give_way_briefly_to_a_board_that_can_still_meet_the_target(
    world, read_hours_ago, probe_waited_hours, first
):
    open_boards(world, Ashby(world.web), "firm", 2, 1)
    world.sweep()
    world.wait(read_hours_ago * HOUR)
    now = world.now()
    doubted = {"read_due_at": now + HOUR, "probe_due_at": now - probe_waited_hours * HOUR}

    def next_claim(conn):
        conn.execute(update(tables.boards).where(tables.boards.c.id == 1).values(doubted))
        request = claims.ClaimRequest("ashby", "worker", now, world.settings.timing)
        return claims.claim(conn, request, now)

    claim = world.db.transact(next_claim)
    assert (claim.probes_due, claim.read_due) == (first == "probe", first == "read")


@pytest.mark.parametrize(("hours_late", "is_first"), [(1, True), (5, False)])
def test_a_board_that_fails_keeps_its_place_until_it_has_missed_the_target(
    world, hours_late, is_first
):
    vendor = Ashby(world.web)
    open_boards(world, vendor, "failing", 1, 1)
    world.sweep()
    world.wait(MINUTE)
    open_boards(world, vendor, "waiting", 1, 1)
    world.sweep(everything=False)
    world.db.transact(due.postpone, 2, world.now() + (14 + hours_late) * HOUR, read=True)
    world.wait((14 + hours_late) * HOUR - MINUTE)
    vendor.server.fail(Reply(500))
    world.sweep(everything=False)
    world.wait(10 * MINUTE)
    request = claims.ClaimRequest("ashby", "worker", world.now(), world.settings.timing, turn=0)
    assert [row.failures for row in world.rows("boards")] == [1, 0]
    assert (world.db.transact(claims.claim, request, world.now()).id == 1) is is_first


def test_a_removed_board_is_no_longer_among_the_urgent(world):
    vendor = Ashby(world.web)
    open_boards(world, vendor, "firm", 1, 1)
    world.sweep()
    list(following.remove(world.db, [vendor.board_url("firm-0")], world.now))
    assert [row.read_by for row in world.rows("boards")] == [None]
