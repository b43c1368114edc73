import math
import random
from collections import Counter

import pytest

from stillopen.model.schedule import (
    Activity,
    IntervalPolicy,
    Timing,
    after_read,
    interval,
    plan_intervals,
    plan_read,
    staggered,
)
from stillopen.model.times import DAY, HOUR

TIMING = Timing()


def intervals(boards, per_day, timing=TIMING):
    policy = plan_intervals(boards, per_day / DAY, timing)
    return [interval(board, policy, timing) for board in boards]


def requests_a_day(boards, gaps):
    return sum(board.read_cost * DAY / gap for board, gap in zip(boards, gaps, strict=True))


def test_a_lane_with_budget_to_spare_reads_every_board_at_the_shortest_interval():
    assert intervals([Activity(0), Activity(3), Activity(900, 10)], 86_400) == [HOUR] * 3


def test_four_times_the_jobs_is_read_twice_as_often_and_four_times_the_cost_half_as_often():
    small, large, dear = intervals([Activity(4), Activity(16), Activity(16, 4)] * 100, 4000)[:3]
    assert HOUR < large < small < TIMING.longest / 2
    assert (small / large, dear / large) == pytest.approx((2, 2))


def test_a_boards_own_record_outweighs_its_size_in_time():
    busy = quiet = after_read(None, 0, 10, 1, changes=10)
    assert busy.changes == 0
    for _ in range(60):
        busy = after_read(busy, 6 * HOUR, 10, 1, changes=2)
        quiet = after_read(quiet, 6 * HOUR, 10, 1, changes=0)
    often, seldom = intervals([busy, quiet] * 100, 2500)[:2]
    assert seldom > 2 * often


def test_a_burst_counts_for_little_and_a_large_boards_turnover_in_full():
    assert after_read(Activity(500), HOUR, 0, 1, changes=500).changes == 10
    assert after_read(Activity(9000), 12 * HOUR, 9000, 1, changes=400).changes == 400


def test_an_outage_on_every_board_of_a_young_lane_leaves_a_fifth_of_its_budget_to_reads():
    boards = [Activity(30, 1, 10, HOUR)] * 3000
    assert requests_a_day(boards, intervals(boards, 86_400)) == pytest.approx(17_280, rel=0.05)


def test_old_changes_fade():
    assert after_read(Activity(5, 1, 40, DAY), 28 * DAY, 5, 1, 0).changes == pytest.approx(10)


def test_what_a_board_cannot_use_goes_to_the_others():
    boards = [Activity(1000), *[Activity(2)] * 100]
    gaps = intervals(boards, 1200)
    assert gaps[0] == HOUR
    # Confirming and describing 80 changes a day comes out of the budget first.
    assert requests_a_day(boards, gaps) == pytest.approx(1200 - 80, rel=0.03)


def test_a_lane_that_cannot_meet_its_target_treats_all_boards_alike():
    assert set(intervals([Activity(0), Activity(1), Activity(500)] * 100, 300)) == {TIMING.longest}


def test_a_board_with_jobs_is_read_twice_within_the_target_if_the_lane_can_afford_it():
    boards = [Activity(0), Activity(1), Activity(200)] * 100
    empty, single, _ = intervals(boards, 3500)[:3]
    assert (empty, single) == (TIMING.longest, TIMING.longest / 2)
    assert intervals(boards, 2200)[1] > TIMING.longest / 2


def test_a_surge_of_robots_txt_slows_the_large_boards_and_leaves_the_small_their_two_reads():
    boards = [Activity(1), Activity(50)] * 100
    calm, busy = (plan_intervals(boards, 2000 / DAY, TIMING, surge) for surge in (0, 600 / DAY))
    assert interval(boards[0], calm, TIMING) == interval(boards[0], busy, TIMING)
    assert interval(boards[1], busy, TIMING) > 1.5 * interval(boards[1], calm, TIMING)


def test_boards_that_were_read_together_spread_over_their_period_and_then_keep_to_it():
    period, policy = TIMING.longest / 2, IntervalPolicy(scale=1.0)
    times = [1_800_000_000.0] * 600
    for _ in range(4):
        gaps = [staggered(period, board, at, policy, TIMING) for board, at in enumerate(times)]
        times = [at + gap + 5 for at, gap in zip(times, gaps, strict=True)]
        assert all(period / 2 < gap <= period for gap in gaps)
    assert min(gaps) > 0.99 * period
    assert max(Counter(int(at % period / period * 6) for at in times).values()) <= 105


@pytest.mark.parametrize("scale", [0.0, math.inf])
def test_nothing_is_staggered_where_there_is_budget_to_spare_or_none_at_all(scale):
    assert staggered(TIMING.longest, 7, 1e9, IntervalPolicy(scale=scale), TIMING) == TIMING.longest


def test_a_board_near_the_longest_interval_is_staggered_and_others_get_what_that_saves():
    boards = [Activity(0), Activity(2), Activity(9), Activity(30)] * 100
    rounded = 0
    for per_day in range(2000, 7000, 200):
        gaps = intervals(boards, per_day)
        assert not 0.75 * TIMING.longest <= gaps[0] < TIMING.longest
        assert not 0.75 * TIMING.longest / 2 <= gaps[1] < TIMING.longest / 2
        assert requests_a_day(boards, gaps) == pytest.approx(per_day - 275, rel=0.06)
        rounded += gaps[0] == TIMING.longest
    assert 0 < rounded < 25


def test_on_a_full_lane_a_board_joins_the_queue_early_or_else_passes_it():
    boards = [Activity(4), Activity(30), Activity(900)] * 100
    policy = plan_intervals(boards, 11_500 / DAY, TIMING)
    small, middling, _ = (interval(board, policy, TIMING) for board in boards[:3])
    assert HOUR < middling < 1.5 * HOUR < small
    assert [plan_read(board, 1, 0, policy, TIMING) for board in boards[:3]] == [
        (small - HOUR / 2, TIMING.longest / 2),
        (HOUR, middling),
        (HOUR, HOUR),
    ]


@pytest.mark.parametrize(("scale", "due_in"), [(0.0, HOUR), (math.inf, TIMING.longest)])
def test_no_read_is_hurried_where_there_is_budget_to_spare_or_none_at_all(scale, due_in):
    planned = plan_read(Activity(5), 7, 1e9, IntervalPolicy(scale=scale), TIMING)
    assert planned == (due_in, TIMING.longest)


def test_the_target_wins_over_a_longer_min_interval():
    assert interval(Activity(5), IntervalPolicy(), Timing(target=10, min_interval=HOUR)) == 8


@pytest.mark.parametrize("seed", range(40))
def test_any_lane_stays_within_its_limits_and_its_budget(seed):
    dice = random.Random(seed)
    timing = Timing(dice.choice([60, 6 * HOUR, 18 * HOUR]), dice.choice([0, 1, HOUR]))
    boards = [
        Activity(
            int(dice.lognormvariate(0, 1.5)),
            dice.choice([1, 1, 2.5, 40]),
            dice.choice([0, 0, 3, 50]),
            dice.uniform(0, 20 * DAY),
        )
        for _ in range(dice.choice([0, 1, 5, 300]))
    ]
    per_day = math.exp(dice.uniform(3, 14)) * dice.choice([1, 1, 1, -1])
    gaps = intervals(boards, per_day, timing)
    assert all(min(timing.min_interval, timing.longest) <= gap <= timing.longest for gap in gaps)
    assert requests_a_day(boards, gaps) <= 1.03 * per_day or set(gaps) <= {timing.longest}
    policy = plan_intervals(boards, per_day / DAY, timing)
    for number, board in enumerate(boards):
        due_in, urgent_in = plan_read(board, number, 1e9, policy, timing)
        assert min(timing.min_interval, timing.longest) <= due_in <= urgent_in <= timing.longest
