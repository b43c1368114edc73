import csv
import json
import sys
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from stillopen.model.errors import StorageError
from stillopen.model.times import HOUR
from stillopen.service.changes import current_cursor
from stillopen.service.export import snapshot
from stillopen.sim.vendors import Greenhouse


@pytest.fixture(autouse=True)
def vendor(world, monkeypatch):
    """Three live jobs and a closed one, with sizes set so that an export takes several batches."""
    monkeypatch.setattr(snapshot, "_KEYS_PER_SEARCH", 2)
    monkeypatch.setattr(snapshot, "_JOBS_PER_BATCH", 1)
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker", "Night Baker"))
    vendor.post("acme", "Driver", city="Berlin, Germany")
    world.sweep()
    del vendor.boards["acme"][0]
    world.sweep_after(HOUR, HOUR)
    return vendor


def titles(result):
    return sorted(json.loads(line)["title"] for line in result.out.splitlines())


def test_by_default_the_live_jobs_go_to_stdout_and_the_cursor_to_stderr(cli, world):
    result = cli("export", "--include-description")
    assert result.out == cli("jobs", "--json").out
    assert (
        result.err == f"Exported 3 jobs. Change cursor: {world.db.read_on_loop(current_cursor)}\n"
    )


def test_the_apis_filters_are_flags(cli):
    assert titles(cli("export", "--q", "baker", "--title-exclude", "night")) == ["Baker"]
    assert titles(cli("export", "--country", "de", "--country", "AT,CH")) == ["Driver"]
    assert titles(cli("export", "--status", "closed")) == ["Cook"]
    assert titles(cli("export", "--closed-after", "2020-01-01")) == ["Cook"]
    assert "--min-salary" in cli("export", "--help").out


@pytest.mark.slow
def test_the_files_ending_or_the_flag_names_the_format(cli, tmp_path):
    for name in ("jobs.CSV", "jobs.parquet"):
        assert cli("export", "--output", name).out == ""
    cli("export", "-o", "feed", "--format", "xml")
    with (tmp_path / "jobs.CSV").open(encoding="utf-8-sig", newline="") as file:
        ids = [row["id"] for row in csv.DictReader(file)]
    feed = ElementTree.parse(tmp_path / "feed")
    assert len(ids) == 3
    assert pq.read_table(tmp_path / "jobs.parquet")["id"].to_pylist() == ids
    assert [each.text for each in feed.iter("referencenumber")] == ids
    assert feed.findtext("job/description").startswith("<p>Acme is looking")


def test_a_failure_midway_leaves_the_earlier_file(cli, tmp_path, monkeypatch):
    def failing(*_):
        raise StorageError("the database is damaged")

    cli("export", "-o", "feed.xml")
    before = (tmp_path / "feed.xml").read_bytes()
    monkeypatch.setattr(snapshot, "jobs_with_keys", failing)
    assert "damaged" in cli("export", "-o", "feed.xml", code=1).err
    assert [each.read_bytes() for each in tmp_path.glob("*feed*")] == [before]


def test_parquet_without_its_extra_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install 'stillopen[parquet]'" in cli("export", "-o", "jobs.parquet", code=1).err
    assert not (tmp_path / "jobs.parquet").exists()


@pytest.mark.engines("sqlite")
def test_bad_input_is_named_in_one_line(cli):
    causes = [
        (["--format", "xlsx"], "no format 'xlsx'"),
        (["-o", "jobs.txt"], "give --format"),
        (["-o", "nowhere/jobs.csv"], "no folder nowhere"),
        (["-o", ".", "--format", "csv"], "is a folder"),
        (["-o", "test.db", "--format", "csv"], "the database itself"),
        (["-o", "test.db-wal", "--format", "csv"], "the database itself"),
        (["--posted-after", "soon"], "--posted-after: 'soon' is not a time"),
        (["--format", "xml", "--status", "any"], "--status: xml holds live jobs only"),
        (["--contry", "DE"], "--contry"),
    ]
    for arguments, cause in causes:
        result = cli("export", *arguments, code=2)
        [line] = result.err.splitlines()
        assert cause in line
        assert result.out == ""
