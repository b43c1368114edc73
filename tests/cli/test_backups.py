import os
import sqlite3
import stat
from contextlib import closing

import pytest

from stillopen.model.errors import StorageError
from stillopen.sim.vendors import Greenhouse
from stillopen.store import backup
from stillopen.store.database import Database


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook"))
    world.sweep()
    return vendor


def titles(cli, db):
    return sorted(job["title"] for job in cli("jobs", "--db", db, "--json").rows)


def leftovers(folder):
    return [path.name for path in folder.iterdir() if not path.name.startswith("test.db")]


@pytest.mark.engines("sqlite", "postgres")
def test_a_backup_is_one_private_file_that_is_replaced_only_on_request(
    world, vendor, cli, tmp_path
):
    name = "my 'copy' #1?%20.db"
    assert cli("backup", name, "--json").rows == [{"to": name, "boards": 1, "jobs": 2}]
    assert leftovers(tmp_path) == [name]
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    vendor.post("acme", "Waiter")
    world.sweep()

    first = (tmp_path / name).read_bytes()
    assert "--force" in cli("backup", name, code=2).err
    assert (tmp_path / name).read_bytes() == first
    cli("backup", name, "--force")
    assert titles(cli, name) == ["Baker", "Cook", "Waiter"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["backup", "copy.db", "--db", "tset.db"], "there is no database at"),
        (["backup", "test.db", "--force"], "is the database itself"),
        (["backup", "test.db-wal", "--force"], "is the database itself"),
        (["backup", "no/copy.db"], "there is no folder"),
        (["backup", ".", "--force"], "is a folder"),
        (["backup", "-"], "goes to a file"),
        (["backup", "postgresql://me:hunter2@db.example/jobs"], "goes to a file"),
        (["restore", "missing.db", "--db", "new.db"], "there is no database at"),
        (["restore", "test.db"], "is not empty"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_named_and_creates_nothing(vendor, cli, tmp_path, arguments, cause):
    err = cli(*arguments, code=2).err
    assert cause in err and "hunter2" not in err
    assert leftovers(tmp_path) == []


def test_a_pipe_and_a_database_in_use_are_not_replaced(vendor, cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a file" in cli("backup", "pipe", "--force", code=2).err
    cli("backup", "copy.db")
    assert "is open" in cli("backup", "test.db", "--force", "--db", "copy.db", code=2).err


def test_the_log_of_a_lost_database_is_not_played_into_a_restored_one(vendor, cli, tmp_path):
    (tmp_path / "new.db-wal").write_bytes(b"left behind")
    assert "new.db-wal" in cli("restore", "test.db", "--db", "new.db", code=2).err
    assert leftovers(tmp_path) == ["new.db-wal"]


@pytest.mark.slow
def test_an_empty_postgresql_database_is_not_backed_up_or_written_to(cli, cluster, tmp_path):
    url = cluster.new_database(empty=True)
    err = cli("backup", "copy.db", "--db", url, code=2).err
    assert "is empty" in err and cluster.password not in err
    assert cluster.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'", url) == []
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("harm", ["cut short", "text", "empty", "index", "orphan"])
@pytest.mark.slow
def test_a_damaged_backup_is_not_restored(vendor, cli, tmp_path, harm):
    cli("backup", "copy.db")
    path = tmp_path / "copy.db"
    scripts = {
        "orphan": "DELETE FROM boards",
        "index": "PRAGMA writable_schema = ON; UPDATE sqlite_master "
        "SET sql = replace(sql, '(url)', '(title)') WHERE name = 'ix_jobs_url'",
    }
    if harm in scripts:
        with closing(sqlite3.connect(path)) as conn:
            conn.executescript(scripts[harm])
    else:
        whole = path.read_bytes()
        path.write_bytes({"cut short": whole[:-9000], "text": b"notes " * 999, "empty": b""}[harm])
    for name in ("new.db", "used.db"):
        if name == "used.db":
            Database(name).close()
        err = cli("restore", "copy.db", "--db", name, code=2 if harm == "empty" else 1).err
        assert err.count("\n") == 1
    assert sorted(leftovers(tmp_path)) == ["copy.db", "used.db"]
    assert titles(cli, "used.db") == []


def test_a_backup_that_fails_its_check_leaves_the_earlier_one(vendor, cli, tmp_path, monkeypatch):
    def fail(draft, name):
        raise StorageError("damaged")

    (tmp_path / "copy.db").write_text("last night's")
    monkeypatch.setattr(backup, "verify", fail)
    cli("backup", "copy.db", "--force", code=1)
    assert (tmp_path / "copy.db").read_text() == "last night's"
    assert leftovers(tmp_path) == ["copy.db"]


@pytest.mark.engines("postgres")
@pytest.mark.slow
def test_a_backup_is_one_snapshot_while_the_checker_goes_on(world, vendor, cli, monkeypatch):
    copy_table = backup._copy_table

    def after_more_checking(source, target, table, progress):
        if table.name in ("jobs", "events"):
            vendor.post("acme", f"Before the {table.name}")
            world.sweep()
        copy_table(source, target, table, progress)

    monkeypatch.setattr(backup, "_copy_table", after_more_checking)
    cli("backup", "copy.db")
    assert (len(world.jobs()), titles(cli, "copy.db")) == (4, ["Baker", "Cook"])
