import asyncio
import logging
from pathlib import Path

import pytest
from sqlalchemy import insert, update

from stillopen.aio import stop_all
from stillopen.model.api_limits import LimitWindow
from stillopen.model.times import DAY, HOUR
from stillopen.service import upkeep
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.store import backup, chores, keys, tables, webhooks


def run_upkeep(world):
    return world.run(upkeep.run_upkeep_if_due(world.db, world.settings, world.now, rest=0))


def column(world, table, name):
    return sorted(getattr(row, name) for row in world.rows(table))


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook"))
    world.sweep()
    return vendor


def check_once(world, host):
    site = CareerSite(world.web, host, "Baker")
    world.check(site.url_of(site.jobs[0]))
    return site


def test_it_is_done_once_a_day_and_only_to_what_is_old_enough(world, vendor):
    world.sweep_after(*[HOUR] * 5)
    assert run_upkeep(world) == {}
    world.configure(thin_after=1.0)
    world.wait(HOUR)
    assert run_upkeep(world) is None
    world.wait(DAY)
    assert run_upkeep(world) == {"observations": 4}


def test_what_one_off_checks_left_goes_and_what_boards_use_stays(world, vendor, monkeypatch):
    monkeypatch.setattr(upkeep, "_ROWS_PER_STEP", 2)
    hosts, events = column(world, "hosts", "host"), world.rows("events")
    for number in range(3):
        check_once(world, f"once-{number}.example")
    again = check_once(world, "again.example")
    world.wait(29 * DAY)
    world.check(again.url_of(again.jobs[0]))
    assert run_upkeep(world).keys() == {"traffic"}

    world.wait(2 * DAY)
    run_upkeep(world)
    assert column(world, "hosts", "host") == sorted([*hosts, "again.example"])
    assert column(world, "robots", "origin") == ["https://again.example"]
    lanes = [key for key in column(world, "budgets", "key") if key.startswith("lane:")]
    assert lanes == ["lane:again.example", "lane:greenhouse"]
    assert world.rows("events") == events


def test_a_pause_is_never_forgotten_even_if_it_begins_during_the_search(world):
    check_once(world, "once.example")
    world.wait(40 * DAY)
    [idle] = [each for each in chores.expiries(world.now()) if each.table is tables.budgets]
    with world.db.exclusive() as conn:
        found = chores.find_expired(conn, idle, None, 10)
        conn.execute(update(tables.budgets).values(paused_until=world.now() + HOUR))
        assert found and chores.delete_expired(conn, idle, found) == 0
    run_upkeep(world)
    assert len(world.rows("budgets")) == len(found)
    assert column(world, "hosts", "host") == ["once.example"]


def test_traffic_is_kept_for_two_weeks_and_usage_while_it_counts(world, vendor):
    with world.db.exclusive() as conn:
        now = int(world.now())
        windows = {
            ("old", LimitWindow("day"), now + 60): 1,
            ("new", LimitWindow("month"), now + 30 * 86400): 1,
        }
        keys.add_usage(conn, windows, now)
    world.wait(13.5 * DAY)
    assert run_upkeep(world) == {"usage": 1}
    assert column(world, "usage", "who") == ["new"]
    world.sweep_after(DAY)
    assert run_upkeep(world) == {"traffic": 1}
    assert len(world.rows("traffic")) == 1


def test_only_an_enabled_webhooks_given_up_messages_are_forgotten(world, vendor):
    with world.db.exclusive() as conn:
        for name in ("on", "off"):
            number = webhooks.add(conn, f"https://{name}.example/", "s", ["created"], 2, 0)
            for event, due_at in ((1, None), (2, world.now())):
                retry = {"webhook_id": number, "event": event, "due_at": due_at}
                conn.execute(insert(tables.webhook_retries), retry)
        webhooks.disable(conn, number, world.now())
    world.wait(29 * DAY)
    assert "webhook_retries" not in run_upkeep(world)
    world.wait(2 * DAY)
    run_upkeep(world)
    assert sorted(row[:2] for row in world.rows("webhook_retries")) == [(1, 2), (2, 1), (2, 2)]


def test_a_fault_is_logged_and_the_next_day_tries_again(world, monkeypatch, caplog):
    days = []

    def broken(db, thin_after, now):
        days.append(now)
        raise KeyError("a fault of our own")

    async def two_workers():
        work = (upkeep.upkeep_for_ever(world.db, world.settings, world.now) for _ in range(2))
        tasks = list(map(asyncio.create_task, work))
        await asyncio.sleep(1.5 * DAY)
        await stop_all(tasks)

    monkeypatch.setattr(upkeep, "steps", broken)
    monkeypatch.setattr(upkeep, "_POLL", 6 * HOUR)
    with caplog.at_level(logging.ERROR):
        world.run(two_workers())
    assert len(days) == caplog.text.count("upkeep failed") == 2


@pytest.mark.engines("sqlite")
def test_a_log_that_a_reader_let_grow_is_emptied_once_it_has_gone(world, monkeypatch):
    monkeypatch.setattr(backup, "MAX_WAL_BYTES", 100_000)
    log = Path(f"{world.db.path}-wal")
    with world.db.reading() as reader:
        keys_before = reader.execute(tables.api_keys.select()).all()
        for number in range(20):
            world.db.transact(keys.create, f"key {number}", 0)
        backup.truncate_wal(world.db.path)
        assert log.stat().st_size > 100_000
        assert reader.execute(tables.api_keys.select()).all() == keys_before
    backup.truncate_wal(world.db.path)
    assert log.stat().st_size == 0
    assert len(world.rows("api_keys")) == 20
