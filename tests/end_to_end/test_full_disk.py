"""Real processes that run out of disk space, and the state that they leave behind."""

import json
import sqlite3
from contextlib import closing

import pytest

from stillopen.sim.vendors import Greenhouse
from tests.support.world import World

ROLES = 150


@pytest.fixture
def stored(live):
    with World(live.folder / "stillopen.db") as world:
        yield world


@pytest.fixture
def vendor(live, stored):
    """One board that has been read, and then posts more jobs than the disk will hold."""
    vendor = Greenhouse(live.web)
    live.run("add", vendor.open_board("acme", "Baker", "Cook"))
    live.run("sweep", "--min-interval", "0.1s", "--target", "0.2s")
    for number in range(ROLES):
        vendor.post("acme", f"Role {number}")
    make_room(stored)
    return vendor


def make_room(stored):
    """Empties the write-ahead log, and ends any claim that a process could not release."""
    with closing(sqlite3.connect(stored.db.path, isolation_level=None)) as conn:
        conn.execute("UPDATE boards SET claimed_until = 0 WHERE claimed_by IS NOT NULL")
        conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def run_on_full_disk(live, *arguments, room=200_000):
    """Runs a command on a full disk, and returns the line that says why it stopped."""
    normal_launcher, live.launcher = live.launcher, "tests.support.faulty_launch"
    live.env["INJECTED_FAULTS"] = json.dumps({"file_size_limit": room})
    *earlier, last = live.run(*arguments, code=1).stderr.splitlines()
    live.launcher = normal_launcher
    assert last.startswith("stillopen: ")
    assert not [line for line in earlier if "disk" in line or "rror" in line]
    return last


def assert_intact(stored):
    with stored.db.reading() as conn:
        assert conn.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    stored.assert_consistent()
    assert stored.titles("closed") == []


def test_the_checker_stops_with_the_cause_and_goes_on_once_there_is_room(live, vendor, stored):
    for command in (("run", "--port", 0), ("worker",), ("sweep", "--all")):
        assert "disk" in run_on_full_disk(live, *command)
        assert_intact(stored)
        assert stored.titles() == ["Baker", "Cook"]
        # A full disk is our fault, so it must not be recorded as evidence about the board.
        assert [row.outcome for row in stored.rows("observations")] == ["open"]
        make_room(stored)

    live.run("sweep")
    assert len(stored.titles()) == ROLES + 2
    assert_intact(stored)


def test_add_export_and_backup_stop_with_the_cause_and_leave_no_half_file(live, vendor, stored):
    urls = live.folder / "urls.txt"
    urls.write_text("".join(f"https://jobs.lever.co/firm-{n}\n" for n in range(1500)))
    assert "disk" in run_on_full_disk(live, "add", "--from", urls)
    assert_intact(stored)

    for name in ("jobs.jsonl", "backup.db"):
        (live.folder / name).write_text("last night's")
    before = sorted(live.folder.iterdir())
    assert "cannot write jobs.jsonl" in run_on_full_disk(
        live, "export", "-o", "jobs.jsonl", room=1000
    )
    error = run_on_full_disk(live, "backup", "backup.db", "--force", room=50_000)
    assert "cannot write backup.db" in error and "disk" in error
    assert sorted(live.folder.iterdir()) == before
    assert {(live.folder / n).read_text() for n in ("jobs.jsonl", "backup.db")} == {"last night's"}

    live.run("add", "--from", urls)
    assert len(stored.rows("boards")) == 1501
