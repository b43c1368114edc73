"""API limits, with separate state and connections standing in for each process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from stillopen.model.api_limits import Limits, LimitWindow
from stillopen.service.access import ONE_REQUEST, Authenticator, LimitError
from stillopen.store.database import Database

NOW = 1_800_000_010.0

pytestmark = pytest.mark.engines("sqlite", "postgres")


@pytest.mark.parametrize(
    ("limits", "more"),
    [
        (Limits(per_minute=10), ONE_REQUEST),
        (Limits(per_minute=100, per_day=10), ONE_REQUEST),
        (Limits(per_month=75), {LimitWindow.MONTH: 7}),
    ],
)
@pytest.mark.slow
def test_a_limit_is_met_exactly_by_processes_that_race_for_it(location, limits, more):
    def admitted(doorkeeper, who):
        try:
            return bool(doorkeeper.spend(who, limits, more))
        except LimitError:
            return False

    with ExitStack() as stack, ThreadPoolExecutor(6) as threads:
        doors = [
            Authenticator(stack.enter_context(Database(location)), lambda: NOW) for _ in range(6)
        ]
        for who in ("key:1", "visitor:192.0.2.1", "sign-up:192.0.2.1"):
            assert sum(threads.map(admitted, doors * 4, [who] * 24)) == 10
            assert doors[0].used_by(who) == {meter: 10 * more[meter] for meter in more}


def test_what_has_no_limit_adds_up_across_processes(location):
    with Database(location) as one, Database(location) as other:
        doors = [Authenticator(db, lambda: NOW) for db in (one, other)]
        for door in doors * 3:
            door.spend("key:1", Limits(), ONE_REQUEST)
            door.flush()
        assert doors[0].used_by("key:1") == {LimitWindow.MINUTE: 6, LimitWindow.DAY: 6}
