"""A connection that goes silent behind a relay ends in an error, and slow work does not."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import insert

from stillopen.checker.fleet.queue import LaneQueue
from stillopen.model.errors import UnavailableError
from stillopen.store import budgets, keys, tables
from stillopen.store.database import Database
from stillopen.store.engines import watchdog
from tests.support.live import until
from tests.support.relay import Relay

pytestmark = pytest.mark.slow


@pytest.fixture
def relay(cluster, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 0.3)
    with Relay(cluster.port) as relay:
        yield relay


@pytest.fixture
def db(relay, postgres_url):
    with Database(relay.url_for(postgres_url) + "?connect_timeout=2") as db:
        db.read_on_loop(keys.list_all)
        yield db


async def read_on_loop(db):
    return db.read_on_loop(keys.list_all)


async def write_on_loop(db):
    return await db.write_on_loop(budgets.load, ["lane:a"])


async def write(db):
    return await db.write(keys.list_all)


async def use_queue(db):
    with closing(LaneQueue(db.url, uuid.uuid4().hex)) as queue:
        await queue.heartbeat()


def succeeds(way, db):
    try:
        asyncio.run(way(db))
    except UnavailableError:
        return False
    return True


@pytest.mark.parametrize("way", [read_on_loop, write_on_loop, write, use_queue])
def test_a_silent_server_is_unavailable_until_it_answers(db, relay, way):
    relay.fall_silent()
    with pytest.raises(UnavailableError, match=r"silent|timeout"):
        asyncio.run(way(db))
    relay.recover()
    until(lambda: succeeds(way, db))


def test_only_the_first_caller_waits_for_a_silent_server(db, relay, monkeypatch):
    relay.fall_silent()
    assert not succeeds(read_on_loop, db)
    for name in ("PATIENCE", "_PATIENCE_ON_LOOP", "_CONNECT_TIMEOUT_ON_LOOP"):
        monkeypatch.setattr(watchdog, name, 3600)
    assert not any(succeeds(way, db) for way in (read_on_loop, write_on_loop, write, use_queue))


def test_a_lost_connection_is_replaced_while_the_server_answers(db, relay):
    relay.lose_connections()
    assert all(succeeds(way, db) for way in (read_on_loop, write_on_loop, write))


def test_a_batch_that_is_lost_is_written_again_but_a_lost_commit_is_not(db, relay):
    def batch(conn):
        tries.append("batch")
        if len(tries) == 1:
            relay.lose_connections()
        conn.execute(insert(tables.chores), [{"name": name, "due_at": 0} for name in "ab"])

    def commit(conn):
        tries.append("commit")
        relay.lose_connections()

    tries = []
    db.transact(batch)
    with pytest.raises(UnavailableError):
        db.transact(commit)
    assert tries == ["batch", "batch", "commit"]


def test_a_statement_may_take_as_long_as_the_server_works_on_it(db):
    def slow(conn):
        return conn.exec_driver_sql("SELECT 7 FROM pg_sleep(2)").scalar()

    async def on_loop():
        return db.read_on_loop(slow)

    with ThreadPoolExecutor() as pool, db.exclusive(for_long=True) as conn:
        assert (pool.submit(asyncio.run, on_loop()).result(), slow(conn)) == (7, 7)
