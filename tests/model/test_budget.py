import math
from heapq import heappop, heappush
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from stillopen.model.budget import Budget, Charge, Slot, Wait, may_send, reserve
from stillopen.model.penalties import LONGEST_PAUSE, Penalty, ReplyKind, Signal, after_reply

# Each request has a time, a lane, and how late the worker wakes, measured in gaps between slots.
ASKS = st.tuples(
    st.floats(0, 12), st.sampled_from("ab"), st.sampled_from([0, 0, 0.2, 0.49, 0.6, 3, 50])
)


@settings(max_examples=300)
@given(st.sampled_from([0.3, 1, 2.5, 20, 100]), st.lists(ASKS, min_size=10, max_size=40))
def test_no_schedule_breaks_the_budget(rate, asks):
    """Two lanes end at one endpoint, with any number of workers asking, sleeping and freezing."""
    gap = 1 / rate
    budgets = {key: Budget() for key in ("a", "b", "endpoint")}
    queue, sent = [], []
    for number, (start, _, _) in enumerate(asks):
        heappush(queue, (1000 + start * gap, number, None))
    while queue:
        now, number, slot = heappop(queue)
        _, lane, overslept = asks[number]
        charges = [Charge(lane, gap), Charge("endpoint", gap)]
        if slot is not None:
            sent += [now] if may_send(slot, budgets, charges, now) else []
        elif isinstance(answer := reserve(budgets, charges, now), Wait):
            heappush(queue, (answer.until, number, None))
        else:
            assert now <= answer.at <= now + 1
            budgets |= answer.budgets
            heappush(queue, (answer.at + overslept * gap, number, answer))

    assert len(sent) >= sum(overslept < 0.5 for _, _, overslept in asks)
    for (first, start), (last, end) in combinations(enumerate(sent), 2):
        assert last - first + 1 <= math.ceil(rate * (end - start) + 1e-6) + 1


def test_a_clock_set_back_does_not_stall_the_lane():
    budgets = {"lane": Budget(slot_at=5000, next_at=5001)}
    assert isinstance(reserve(budgets, [Charge("lane", 1)], now=1400), Slot)


def refused(penalty, now, reply=ReplyKind.THROTTLED, board="a", retry_after=None, sent_at=None):
    return after_reply(penalty, Signal(reply, sent_at or now, board, "why", retry_after), now, 60)


def test_pauses_double_up_to_a_day():
    penalty, now, lengths = Penalty(), 1.0, []
    for _ in range(40):
        penalty = refused(penalty, now)
        lengths.append(penalty.paused_until - now)
        now = penalty.paused_until
    assert lengths[:3] == [60, 120, 240] and max(lengths) == lengths[-1] == LONGEST_PAUSE


def test_requests_in_flight_are_one_strike_but_may_lengthen_the_pause():
    penalty = refused(Penalty(), 10)
    assert refused(penalty, 11, sent_at=9) == penalty
    assert refused(penalty, 80, ReplyKind.SERVED, sent_at=9).on_trial
    longer = refused(penalty, 11, retry_after=500, sent_at=9)
    assert (longer.strikes, longer.paused_until) == (1, 511)


def test_strikes_are_forgiven_after_a_quiet_half_hour():
    recovered = refused(refused(Penalty(), 10), 100, ReplyKind.SERVED)
    assert refused(recovered, 200).paused_until == 200 + 120
    assert refused(recovered, 5000).paused_until == 5000 + 60


def test_a_run_is_five_refusals_in_a_row_over_three_boards():
    def pauses(run):
        penalty = Penalty()
        for now, board in enumerate(run, 1):
            reply = {"+": ReplyKind.SERVED, ".": ReplyKind.NEUTRAL}.get(board, ReplyKind.REFUSED)
            penalty = refused(penalty, now, reply, board)
        return penalty.strikes == 1

    assert pauses("abcaa") and pauses("a.b.c.d.e") and pauses("aaaaaabc")
    assert not (pauses("abcd") or pauses("abababab") or pauses("abc+de"))
