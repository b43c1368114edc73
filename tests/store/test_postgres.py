"""PostgreSQL's own failures: refused connections, restarts and a frozen client's locks."""

import asyncio
import signal
import socket
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest
from sqlalchemy import func, select, update

from stillopen.model.budget import Charge, Slot
from stillopen.model.errors import BadInputError, StillopenError, StorageError, UnavailableError
from stillopen.store import budgets, chores, keys, locks, tables
from stillopen.store.database import Database
from stillopen.store.engines import postgres
from tests.support.live import until
from tests.support.world import World

pytestmark = pytest.mark.engines("postgres")


def refusal(location):
    with pytest.raises(StillopenError) as caught:
        Database(location)
    return caught.value, "".join(traceback.format_exception(caught.value))


def names(conn):
    return [key.name for key in keys.list_all(conn)]


def hang_up(conn, cluster):
    pid = conn.scalar(select(func.pg_backend_pid()))
    cluster.execute(f"SELECT pg_terminate_backend({pid}, 60000)")


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg"])
def test_the_name_is_the_url_without_its_password(cluster, postgres_url, scheme):
    plain = postgres_url.replace(f":{cluster.password}", "")
    for url in (postgres_url, f"{plain}?password={cluster.password}"):
        with Database(url.replace("postgresql", scheme)) as db:
            assert db.name == plain


@pytest.mark.parametrize(
    "location",
    [
        "postgresql://me:hunter@two@127.0.0.1:1/jobs",
        "postgresql://me:1/hunter@127.0.0.1:1/jobs",
        "postgresql://me:hunter%zz@127.0.0.1:1/jobs",
        "postgresql://me:hunter\udcff@127.0.0.1:1/jobs",
        "postgresql://me:hunter/jobs",
        "postgresql://me:hunter@[::1/jobs",
        "postgresql://127.0.0.1:1/jobs?password=one&hunter",
        "postgresql:/me:hunter@127.0.0.1:1/jobs",
        "me:hunter@127.0.0.1:1/jobs",
        "mysql://me:hunter@127.0.0.1:1/jobs",
        "host=127.0.0.1 password=hunter",
    ],
)
def test_a_mistyped_url_is_refused_without_repeating_it(location):
    error, told = refusal(location)
    assert isinstance(error, BadInputError)
    assert "a URL like postgresql://" in str(error)
    assert "hunter" not in told


def test_a_refusal_names_its_cause_and_is_not_worth_waiting_out(cluster, postgres_url):
    foreign = cluster.new_database(empty=True)
    cluster.execute("CREATE TABLE recipes (name text)", foreign)
    cluster.execute("UPDATE stillopen_version SET version_num = '9999'", postgres_url)
    cluster.execute("CREATE ROLE guest LOGIN PASSWORD 'hunter'")
    closed = cluster.new_database(empty=True)
    cluster.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC", closed)
    for url, cause in {
        postgres_url.replace(cluster.password, "hunter"): "refused the login",
        cluster.url("elsewhere"): "does not exist; create it first",
        cluster.new_database(empty=True, options="ENCODING LATIN1"): "LATIN1, not UTF-8",
        foreign: "belongs to another program",
        postgres_url: "newer stillopen",
        closed.replace(f"stillopen:{cluster.password}", "guest:hunter"): "permission denied",
        postgres_url + "?sslmode=require": "cannot be reached as its URL says",
    }.items():
        error, told = refusal(url)
        assert cause in str(error)
        assert not isinstance(error, UnavailableError)
        assert cluster.password not in told and "hunter" not in told


def test_a_server_that_is_down_is_unavailable():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}/jobs"
        error, told = refusal(f"postgresql://me:hunter@{address}")
    assert isinstance(error, UnavailableError)
    assert f"postgresql://me@{address} cannot be reached (Connection refused)" in str(error)
    assert "hunter" not in told


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, postgres.__name__)
    assert "stillopen[postgres]" in str(refusal("postgresql://127.0.0.1:1/jobs")[0])


def test_a_full_disk_is_explained_and_not_tried_again(world):
    def fill(conn):
        tries.append(keys.create(conn, "lost", 0))
        conn.exec_driver_sql("DO $$ BEGIN RAISE disk_full; END $$")

    tries = []
    with pytest.raises(StorageError, match="the disk is full"):
        world.db.transact(fill)
    assert (len(tries), world.rows("api_keys")) == (1, [])


def test_processes_that_start_on_an_empty_database_migrate_it_once(cluster, live):
    live.env["STILLOPEN_DB"] = cluster.new_database(empty=True)
    for process in [live.start("keys", "create", f"key-{n}") for n in range(3)]:
        live.finish(process)
    with Database(live.env["STILLOPEN_DB"]) as db:
        assert sorted(db.read_on_loop(names)) == ["key-0", "key-1", "key-2"]


def test_a_schema_of_its_own_lets_it_share_a_database(cluster):
    url = cluster.new_database(empty=True)
    cluster.execute("CREATE TABLE jobs (name text); CREATE SCHEMA ours", url)
    with World(url + "?options=-csearch_path%3Dours") as world:
        world.track("https://acme.example/jobs/123")
        assert len(world.jobs()) == 1
    assert cluster.execute("SELECT * FROM jobs", url) == []


def test_text_sorts_by_bytes_whatever_the_servers_locale(cluster):
    words = ["B", "a", "a-z", "aa", "é"]
    url = cluster.new_database(empty=True, options="LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    with Database(url) as db, db.exclusive() as conn:
        for word in words:
            chores.claim_chore(conn, word, 0, 1)
        name = tables.chores.c.name
        assert conn.scalars(select(name).order_by(name)).all() == words


@pytest.mark.parametrize("mode", ["fast", "immediate"])
@pytest.mark.slow
def test_the_same_database_works_again_after_a_restart(cluster, world, mode):
    def within(transaction):
        with transaction() as conn:
            return names(conn)

    db = world.db
    ways = [
        lambda: db.read_on_loop(names),
        lambda: world.run(db.write_on_loop(budgets.load, ["lane:a"])),
        lambda: world.run(db.write(names)),
        lambda: within(db.reading),
        lambda: within(db.exclusive),
    ]
    db.transact(keys.create, "kept", 0)
    before = [way() for way in ways]
    cluster.restart(mode)
    assert [way() for way in reversed(ways)] == before[::-1]
    cluster.stop(mode)
    for way in ways:
        with pytest.raises(UnavailableError):
            way()
    cluster.start()
    assert [way() for way in ways] == before


@pytest.mark.parametrize("way", ["write", "write_on_loop"])
def test_a_write_that_is_cut_off_is_run_again_unless_it_may_have_committed(cluster, world, way):
    def cut_off_once(conn):
        tries.append(keys.create(conn, "once", 0))
        if len(tries) == 1:
            hang_up(conn, cluster)
        budgets.load(conn, ["lane:a"])

    def cut_off_at_the_end(conn):
        tries.append(keys.create(conn, "unsure", 0))
        hang_up(conn, cluster)

    tries = []
    world.run(getattr(world.db, way)(cut_off_once))
    with pytest.raises(UnavailableError):
        world.run(getattr(world.db, way)(cut_off_at_the_end))
    assert (len(tries), world.db.read_on_loop(names)) == (3, ["once"])


def test_both_sides_of_a_deadlock_are_written_once(world):
    def count_on(conn, ids, waits):
        for board_id in ids:
            board = update(tables.boards).where(tables.boards.c.id == board_id)
            conn.execute(board.values(failures=tables.boards.c.failures + 1))
            if waits:
                waits.pop()(60)

    world.add("https://jobs.lever.co/a", "https://jobs.lever.co/b")
    both = Barrier(2)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda ids: world.db.transact(count_on, ids, [both.wait]), ([1, 2], [2, 1])))
    assert [row.failures for row in world.rows("boards")] == [2, 2]


def test_slots_wait_neither_for_the_operator_nor_for_a_write_that_does(world):
    async def take_slot():
        with world.db.exclusive():
            waiting = asyncio.ensure_future(world.db.write(locks.lock_boards, [1]))
            await asyncio.sleep(0)
            charges = [Charge("lane:a", 1.0)]
            slot = await world.db.write_on_loop(budgets.take_slot, charges, time.time)
            assert not waiting.done()
        await waiting
        return slot

    assert isinstance(asyncio.run(take_slot()), Slot)


def test_the_event_loop_runs_on_while_a_quick_write_waits_for_a_lock(world):
    async def wait_for_counter():
        with world.db.exclusive() as conn:
            conn.execute(update(tables.counter).values(last_event=7))
            waiting = asyncio.ensure_future(world.db.write_on_loop(locks.lock_counter))
            await asyncio.sleep(0)
            assert not waiting.done()
        return await waiting

    assert asyncio.run(wait_for_counter()).last_event == 7


FREEZING = """
import os, signal, sys
from stillopen.store.database import Database
from stillopen.store.engines import postgres

def rows(driver):
    yield ()
    if not frozen:
        driver.pgconn.send_flush_request()
        driver.pgconn.flush()
        freeze()

def freeze():
    frozen.append(True)
    os.kill(os.getpid(), signal.SIGSTOP)

def work(conn):
    driver = conn.connection.driver_connection
    driver.execute("UPDATE counter SET last_event = last_event * 2")
    if sys.argv[2] == "in a batch":
        driver.cursor().executemany("SELECT 1", rows(driver))
    elif not frozen:
        freeze()
    driver.execute("SELECT 1")

frozen = []
with Database(sys.argv[1]) as db:
    postgres.LONGEST_SILENCE = 1.0
    db.transact(work)
"""


@pytest.mark.slow
@pytest.mark.parametrize("when", ["between statements", "in a batch"])
def test_a_frozen_writer_loses_its_locks_and_starts_over(world, monkeypatch, when):
    def state():
        return subprocess.check_output(["ps", "-o", "stat=", "-p", str(process.pid)], text=True)

    monkeypatch.setattr(postgres, "LONGEST_SILENCE", 1.0)
    with subprocess.Popen([sys.executable, "-c", FREEZING, world.settings.db, when]) as process:
        try:
            until(lambda: state().strip()[0] in "TZ")
            world.db.transact(lambda conn: conn.execute(update(tables.counter), {"last_event": 5}))
        finally:
            process.send_signal(signal.SIGCONT)
    assert (process.returncode, world.rows("counter")[0].last_event) == (0, 10)


def test_a_slow_export_or_copy_is_not_taken_for_frozen(world, monkeypatch):
    monkeypatch.setattr(postgres, "LONGEST_SILENCE", 0.05)
    with world.db.reading() as reader, world.db.exclusive(for_long=True) as writer:
        assert names(reader) == []
        keys.create(writer, "slow", 0)
        time.sleep(0.3)
        assert (names(reader), names(writer)) == ([], ["slow"])


def test_a_write_that_is_merely_slow_gets_longer_each_time(world, monkeypatch):
    def slow(conn):
        time.sleep(0.3)
        keys.create(conn, "slow", 0)

    monkeypatch.setattr(postgres, "LONGEST_SILENCE", 0.25)
    world.db.transact(slow)
    assert world.db.read_on_loop(names) == ["slow"]


def test_the_clock_is_the_servers_even_while_it_is_down(cluster, postgres_url, monkeypatch):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + 3600)
    with Database(postgres_url) as db:
        assert true_time() - 60 < db.clock() < true_time() + 60
        cluster.stop()
        monkeypatch.setattr(time, "time", lambda: true_time() + 7200)
        assert true_time() - 60 < db.clock() < true_time() + 60


def test_asking_the_time_never_waits_for_the_server(postgres_url, monkeypatch):
    true_time, set_clock = time.time, postgres.Postgres.set_clock
    may_answer, asked = Event(), []

    def slowly(engine, conn):
        asked.append(conn)
        may_answer.wait(5)
        set_clock(engine, conn)

    with Database(postgres_url) as db:
        monkeypatch.setattr(postgres.Postgres, "set_clock", slowly)
        # Simulate an hour's suspend, during which the monotonic clock stood still.
        db._engine._offset -= 3600
        monkeypatch.setattr(time, "time", lambda: true_time() + 3600)
        assert all(db.clock() < true_time() - 3000 for _ in range(3))
        may_answer.set()
        until(lambda: abs(db.clock() - true_time()) < 60)
    assert len(asked) == 1
