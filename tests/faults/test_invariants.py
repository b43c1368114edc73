"""The invariant checks that the fault tests rely on do report violations."""

import math

from hypothesis import given
from hypothesis import strategies as st

from stillopen.model.times import format_time
from tests.support import invariants
from tests.support.invariants import Arrival

REMOVED_AT = 1_800_000_000


def change(kind, title, closed_at=None):
    closed_at = closed_at and format_time(closed_at)
    return {"change": kind, "job": {"id": title, "title": title, "closed_at": closed_at}}


@given(st.lists(st.integers(0, 160), max_size=12))
def test_the_budget_is_judged_in_every_window(sixteenths):
    times, rate = sorted(each / 16 for each in sixteenths), 2
    is_over = any(
        last - first + 1 > math.ceil(rate * (times[last] - times[first])) + 1
        for last in range(len(times))
        for first in range(last)
    )
    assert bool(invariants.over_budget("lane", [Arrival(at, at) for at in times], rate)) == is_over


def test_a_request_during_a_pause_is_noticed():
    arrivals = [Arrival(at, at) for at in (1, 5, 9)]
    assert invariants.during_pause("lane", arrivals, 2, 8)
    assert not invariants.during_pause("lane", arrivals, 6, 8)


def test_lost_doubled_and_false_events_are_noticed():
    def complaints(*changes):
        return invariants.wrong_events(changes, {"Cook": None, "Baker": REMOVED_AT}, 30)

    cook, baker = change("created", "Cook"), change("created", "Baker")
    closed = change("delisted", "Baker", REMOVED_AT + 30)
    assert not complaints(cook, baker, closed)
    assert complaints(baker, closed)
    assert complaints(cook, cook, baker, closed)
    assert complaints(cook, baker)
    assert complaints(cook, baker, closed, closed)
    assert complaints(cook, baker, change("delisted", "Baker", REMOVED_AT + 5))
    assert complaints(cook, baker, closed, change("delisted", "Cook"), cook)
