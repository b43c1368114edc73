from hypothesis import given
from hypothesis import strategies as st

from stillopen.checker.fleet.balance import (
    MAX_LANES,
    MIN_LANES,
    LaneShare,
    fair_share,
    next_room,
)


def test_what_a_slow_worker_has_no_room_for_goes_to_the_others():
    assert fair_share(90, 100, [100, 100]) == LaneShare(30)
    assert fair_share(90, 100, [100, 20]) == LaneShare(35)
    assert fair_share(90, 20, [100, 100]) == LaneShare(20)


@given(st.integers(0, 400), st.lists(st.integers(1, 100), min_size=1, max_size=6))
def test_no_lane_waits_while_any_worker_has_room(lanes, rooms):
    shares = [fair_share(lanes, room, rooms[:n] + rooms[n + 1 :]) for n, room in enumerate(rooms)]
    assert all(share.lanes <= room for share, room in zip(shares, rooms, strict=True))
    assert sum(share.lanes for share in shares) >= min(lanes, sum(rooms))
    assert {share.is_crowded for share in shares} == {lanes > sum(rooms)}


def test_room_grows_with_demand_until_the_worker_runs_late():
    def rooms(lateness_with):
        room = MIN_LANES
        for _ in range(60):
            yield (room := next_room(room, room, lateness_with(room)))

    assert [*rooms(lambda _: 0.0)][-1] == MAX_LANES
    assert set(rooms(lambda _: 1.0)) == {MIN_LANES}
    settled = [*rooms(lambda lanes: lanes / 2000)][20:]
    assert min(settled) >= 150 and max(settled) <= 255
