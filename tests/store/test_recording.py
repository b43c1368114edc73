import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from stillopen.enrich.describe import describe
from stillopen.model.boards import Listing, Probe, Unchanged
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import Timing
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.model.urls import parse_url
from stillopen.service import following, repair
from stillopen.sim.vendors import Greenhouse
from stillopen.sources.locate import locate_board
from stillopen.store import tables
from stillopen.store.checking.recording import CheckContext, record_probe, record_reading
from stillopen.store.checking.repair import Selection
from stillopen.store.search.matches import TABLES
from tests.support.world import World

URL = "https://jobs.lever.co/acme"
BOARD = locate_board(parse_url(URL)).board
IDS = st.frozensets(st.sampled_from("abc"))
FAILURES = st.sampled_from([Outcome.GONE, Outcome.BLOCKED, Outcome.ERROR, Outcome.UNCLEAR])
MOVES = st.one_of(
    st.tuples(st.just("listing"), IDS, st.booleans()),
    st.tuples(st.just("unchanged")),
    st.tuples(st.just("failure"), FAILURES),
    st.tuples(st.just("probe"), st.sampled_from("abc"), st.sampled_from(Outcome)),
    st.tuples(st.just("refollow")),
    st.tuples(st.just("track"), st.sampled_from("abc")),
    st.tuples(st.just("release")),
    st.tuples(
        st.just("retract"), st.none() | st.sampled_from(Outcome), st.sampled_from([HOUR, 9 * DAY])
    ),
)
WAITS = st.sampled_from([1, 10 * MINUTE, 31 * MINUTE, 25 * HOUR, 4 * DAY])


def listing(ids, complete=True):
    postings = tuple(Posting(external_id=n, title=n, url=f"{URL}/{n}") for n in sorted(ids))
    return Listing(url=URL, status=200, postings=postings, incomplete=None if complete else "cut")


def read(world, reading, started_at=None, trusted=True):
    now = world.now()
    contents = {p.external_id: describe(p, BOARD, now) for p in getattr(reading, "postings", ())}
    with world.db.exclusive() as conn:
        record_reading(
            conn, CheckContext(1, started_at or now, now, Timing(), trusted), reading, contents
        )


def play(world, move, trusted):
    match move:
        case ("listing", ids, complete):
            read(world, listing(ids, complete), trusted=trusted)
        case ("unchanged",):
            read(world, Unchanged(URL, 304), trusted=trusted)
        case ("failure", outcome):
            read(world, Observation(outcome, "rule", "detail"), trusted=trusted)
        case ("probe", name, outcome):
            check = CheckContext(1, world.now(), world.now(), Timing(), trusted)
            for job in [row.id for row in world.rows("jobs") if row.external_id == name]:
                with world.db.exclusive() as conn:
                    record_probe(conn, check, job, Probe(Observation(outcome, "r", "d")), None)
        case ("refollow",):
            list(following.remove(world.db, [URL], world.now))
            world.add(URL)
        case ("track", name):
            world.track(f"{URL}/{uuid.UUID(int=ord(name))}")
        case ("release",):
            repair.release_board(world.db, 1, Timing(), world.now)
        case ("retract", outcome, back):
            closed = {job["id"] for job in world.jobs("closed")}
            selection = Selection(outcome=outcome, since=world.now() - back)
            repair.retract(world.db, selection, world.now, dry_run=False)
            assert {job["id"] for job in world.jobs("closed")} <= closed


@pytest.mark.engines("sqlite")
@settings(max_examples=80)
@given(moves=st.lists(st.tuples(WAITS, MOVES), min_size=6, max_size=25), trusted=st.booleans())
@pytest.mark.slow
def test_replaying_the_evidence_gives_the_stored_state(world, engine, moves, trusted):
    with world.db.exclusive() as conn:
        for table in reversed(tables.metadata.sorted_tables):
            conn.execute(table.delete())
        conn.execute(tables.counter.insert(), {"id": 1})
        for name in TABLES.values() if engine == "postgres" else ():
            conn.exec_driver_sql(f"DELETE FROM {name}; ALTER SEQUENCE boards_id_seq RESTART")
    world.add(URL)
    read(world, listing("ab"), trusted=trusted)
    for wait, move in moves:
        world.wait(wait)
        play(world, move, trusted)
        world.assert_consistent()
    numbers = [row.number for row in world.rows("events")]
    assert numbers == list(range(1, len(numbers) + 1))


def test_a_listing_that_started_before_the_newest_is_discarded(world):
    world.add(URL)
    slow_start = world.now()
    world.wait(5)
    read(world, listing("ab"))
    read(world, listing("a"), started_at=slow_start)
    assert len(world.rows("observations")) == 1
    assert world.why("b").counters["gone"] == 0


def test_an_unchanged_board_costs_the_same_writes_however_many_jobs_it_has(tmp_path):
    def rows_written(jobs):
        with World(tmp_path / f"{jobs}.db") as world:
            vendor = Greenhouse(world.web)
            vendor.sends_etags = False
            world.add(vendor.open_board("acme", *(f"Role {n}" for n in range(jobs))))
            world.sweep()
            counts = []

            def count(conn, cursor, *_):
                counts.append(max(cursor.rowcount, 0))

            event.listen(Engine, "after_cursor_execute", count)
            world.sweep_after(MINUTE)
            event.remove(Engine, "after_cursor_execute", count)
            return sum(counts)

    assert 0 < rows_written(300) == rows_written(2)


def test_search_row_ids_are_unique_and_follow_the_posting_date(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme"))
    jobs = [vendor.post("acme", str(n), posted_at=1_700_000_000 + n % 3) for n in range(9)]
    world.sweep()
    jobs[0].posted_at += 100
    world.sweep()
    assert [job["title"] for job in world.jobs()] == list("085274163")
