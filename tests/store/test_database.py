import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations

from stillopen.model.errors import StillopenError, StorageError
from stillopen.store import keys, schema, tables
from stillopen.store.database import Database
from stillopen.store.search.matches import TABLES

FOR_LONG_TEXT = {
    *("uq_boards_source_key", "pk_board_aliases", "uq_tracked_url_caller_id", "uq_webhooks_url"),
    *("ix_boards_key", "ix_board_aliases_key", "ix_tracked_url"),
}
"""What PostgreSQL indexes in its own way."""


def is_on_both(name, kind, _):
    return kind != "table" or not name.startswith((*TABLES.values(), "pgqueuer", "workers"))


def test_the_migrations_build_exactly_the_tables(world):
    with world.db.reading() as conn:
        options = {"version_table": schema.VERSION_TABLE, "include_name": is_on_both}
        context = MigrationContext.configure(conn, opts=options)
        differences = compare_metadata(context, tables.metadata)
        expected = FOR_LONG_TEXT if world.db.url else set()
        assert {getattr(each[1], "name", repr(each)) for each in differences} == expected
        assert context.get_current_revision() == schema.REVISIONS[-1]


@pytest.mark.engines("sqlite")
def test_processes_that_create_one_database_together_all_succeed(live):
    for process in [live.start("keys", "create", f"key-{n}") for n in range(4)]:
        live.finish(process)
    assert len(live.rows("keys", "list")) == 4


@pytest.mark.engines("sqlite")
def test_a_current_file_loads_neither_alembic_nor_anything_for_postgres(world):
    code = f"""
import sys
from stillopen.store.database import Database
Database({world.settings.db!r}).close()
sys.exit(bool({{"alembic", "psycopg", "sqlalchemy.dialects.postgresql"}} & sys.modules.keys()))"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE recipes (name)", "belongs to another program"),
        ("CREATE TABLE stillopen_version AS SELECT '9999' AS version_num", "newer stillopen"),
    ],
)
def test_a_database_that_is_not_ours_to_open_is_refused(tmp_path, script, cause):
    with closing(sqlite3.connect(tmp_path / "other.db")) as conn:
        conn.executescript(script)
    with pytest.raises(StillopenError, match=cause):
        Database(str(tmp_path / "other.db"))


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("precious " * 100)
    with pytest.raises(StillopenError, match="is not a SQLite database"):
        Database(str(path))
    assert path.read_text() == "precious " * 100


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("no/x.db", "no folder")])
def test_an_impossible_path_is_explained(tmp_path, name, cause):
    with pytest.raises(StillopenError, match=cause):
        Database(str(tmp_path / name))


@pytest.mark.engines("sqlite")
def test_a_full_disk_is_explained_and_the_transaction_undone(world):
    with pytest.raises(StillopenError, match="disk is full"), world.db.exclusive() as conn:
        conn.exec_driver_sql("PRAGMA max_page_count = 1")
        for number in range(1000):
            keys.create(conn, f"key {number}", 0)
    assert world.rows("api_keys") == []


def test_a_read_that_stopped_early_does_not_keep_its_snapshot(world):
    with world.db.exclusive() as conn:
        for name in "abc":
            keys.create(conn, name, 0)
    with world.db.reading() as conn:
        unfinished = conn.execute(tables.api_keys.select())
        next(unfinished)
    with Database(world.settings.db) as other, other.exclusive() as conn:
        keys.create(conn, "d", 0)
    # Every pooled connection must see the other writer's commit, not an old snapshot.
    for name in "efg":
        with world.db.exclusive() as conn:
            keys.create(conn, name, 0)
    assert len(world.rows("api_keys")) == 7


@pytest.mark.engines("sqlite", "postgres")
def test_keys_from_before_the_metrics_flag_keep_the_access_that_they_had(location):
    allowed = ["prometheus", "sign-ups", "Sign-up: me", "sign-up desk", "my sign-up: key"]
    with Database(str(location)) as db, db.exclusive() as conn:
        for name in ("sign-up", "sign-up: Ada", "sign-up:", *allowed):
            keys.create(conn, name, 0)
        conn.exec_driver_sql("ALTER TABLE api_keys DROP COLUMN may_read_metrics")
        with Operations.context(MigrationContext.configure(conn)):
            import_module("stillopen.store.migrations.versions.0008_metrics_access").upgrade()
        assert [key.name for key in keys.list_all(conn) if key.may_read_metrics] == allowed


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.35"):
        Database(str(tmp_path / "old.db"))
    assert not (tmp_path / "old.db").exists()


def test_live_jobs_that_were_left_unwatched_are_watched_again(world):
    world.track("https://acme.example/jobs/1", "https://acme.example/jobs/2")
    with world.db.exclusive() as conn:
        conn.exec_driver_sql("UPDATE jobs SET watch = 'none'")
        conn.exec_driver_sql("UPDATE jobs SET standing = 'removed' WHERE id = 2")
        with Operations.context(MigrationContext.configure(conn)):
            import_module("stillopen.store.migrations.versions.0027_watch_live_jobs").upgrade()
    watches = {job.standing: job.watch for job in world.rows("jobs")}
    assert watches == {"live": "own", "removed": "none"}


def add_chore(conn, name):
    conn.execute(tables.chores.insert().values(name=name, due_at=0))
    if name == "faulty":
        raise ValueError(name)
    return name


def write_together(world, names, *, cancelled=()):
    """Returns what each small write gave, and the names that were stored."""

    async def work():
        tasks = {name: asyncio.create_task(world.db.write_small(add_chore, name)) for name in names}
        await asyncio.sleep(0)
        for name in cancelled:
            tasks[name].cancel()
        return await asyncio.gather(*tasks.values(), return_exceptions=True)

    return world.run(work()), {row.name for row in world.rows("chores")}


def test_small_writes_at_once_each_get_their_own_result(world):
    names = [f"chore {n}" for n in range(40)]
    assert write_together(world, names) == (names, set(names))


def test_a_small_write_that_fails_takes_no_other_with_it(world):
    (first, failure, last), stored = write_together(world, ["first", "faulty", "last"])
    assert (first, repr(failure), last) == ("first", "ValueError('faulty')", "last")
    assert stored == {"first", "last"}


@pytest.mark.engines("sqlite")
def test_a_small_write_that_is_cancelled_leaves_the_others_to_be_stored(world):
    results, stored = write_together(world, ["first", "second", "third"], cancelled=["first"])
    assert (results[1:], stored) == (["second", "third"], {"second", "third"})


@pytest.mark.engines("sqlite")
def test_small_writes_at_once_share_a_transaction(world):
    def stored_before(conn, name):
        add_chore(conn, name)
        return len(world.rows("chores"))

    async def work():
        return await asyncio.gather(*(world.db.write_small(stored_before, each) for each in "abc"))

    assert world.run(work()) == [0, 0, 0]
    assert len(world.rows("chores")) == 3


@pytest.mark.engines("sqlite")
def test_small_writes_wait_for_another_process_that_holds_the_lock(world):
    with closing(sqlite3.connect(world.db.path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.1, other.commit).start()
        assert write_together(world, ["a", "b"]) == (["a", "b"], {"a", "b"})
