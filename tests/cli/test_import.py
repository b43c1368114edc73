import csv

import pytest

from stillopen.model import vendors
from tests.support.samples import SAMPLES, needs_samples

SHEET = """Employers, December
Company;Careers URL;Website
Acme; jobs.lever.co/acme ;www.acme.example

=Globex;;globex.example
Acme again;https://jobs.lever.co/acme/;
Initech;https://www.linkedin.com/company/initech;
Hooli;n/a;
Nobody;;
"""
OUTCOMES = ["added", "awaiting_discovery", "already_followed", *["needs_a_look"] * 3]


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    return "sheet.csv"


def test_each_row_gets_an_outcome_in_json_and_in_the_report(cli, sheet, tmp_path):
    rows = cli("add", "--from", sheet, "--report", "report.csv", "--json").rows
    assert [row["outcome"] for row in rows] == OUTCOMES
    assert [row["row"] for row in rows] == [3, 5, 6, 7, 8, 9]
    assert "aggregator" in rows[3]["reason"] and "Nobody" in rows[5]["reason"]
    with (tmp_path / "report.csv").open(encoding="utf-8-sig") as file:
        reported = list(csv.DictReader(file))
    assert [row["outcome"] for row in reported] == OUTCOMES
    assert reported[1]["name"] == "'=Globex"
    assert [(b["name"], b["website"], b["discovery"]) for b in cli("boards", "--json").rows] == [
        ("=Globex", "https://globex.example", "awaiting_discovery"),
        ("Acme", "https://acme.example", None),
    ]


def test_repeating_an_import_changes_nothing(cli, sheet, world):
    cli("add", "--from", sheet)
    before = world.rows("boards")
    rows = cli("add", "--from", sheet, "--json").rows
    assert [row["outcome"] for row in rows[:3]] == ["already_followed"] * 3
    assert world.rows("boards") == before


def test_a_dry_run_says_the_same_and_changes_nothing(cli, sheet, world, tmp_path):
    for db in (world.settings.db, "new.db"):
        rows = cli("add", "--from", sheet, "--dry-run", "--json", "--db", db).rows
        assert [row["outcome"] for row in rows] == OUTCOMES
    cli("track", "acme.example/jobs/1", "--dry-run")
    assert world.rows("boards") == world.rows("jobs") == [] and not (tmp_path / "new.db").exists()


def test_the_report_never_overwrites_the_sheet(cli, sheet, tmp_path):
    cli("add", "--from", sheet, "--report", f"./{sheet}", code=2)
    assert (tmp_path / sheet).read_text() == SHEET


@needs_samples
@pytest.mark.parametrize(
    "vendor",
    ["ashby", "gem", "greenhouse", "lever", "rippling", "smartrecruiters", "workable", "workday"],
)
@pytest.mark.slow
def test_the_public_board_lists_import_whole(cli, vendor):
    rows = cli("add", "--from", SAMPLES / f"board-lists/{vendor}.csv", "--json").rows
    assert len(rows) == 400
    assert all(row["source"] == vendor or row["reason"] for row in rows)
    assert sum(row["source"] == vendor for row in rows) >= 396


def test_a_name_is_stored_composed_and_with_plain_spaces(cli, tmp_path):
    (tmp_path / "sheet.csv").write_text("name,url\nMu\u0308ller\u00a0GmbH,acme.example", "utf-8")
    assert cli("add", "--from", "sheet.csv", "--json").rows[0]["name"] == "M\u00fcller GmbH"


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "lists").mkdir()
    for name in ("a.csv", "b.csv", "README.md", ".hidden.csv", "~$a.xlsx"):
        (tmp_path / "lists" / name).write_text(f"name,url\nFirm,jobs.lever.co/{name[0]}\nNobody,\n")
    return tmp_path / "lists"


@pytest.mark.parametrize(
    "arguments",
    ["lists", "lists/a.csv lists/b.csv", "lists/a.csv --from lists/b.csv", "lists lists/b.csv"],
)
def test_several_files_are_read_once_each_and_named_in_the_outcomes(cli, lists, arguments):
    rows = cli("add", "--from", *arguments.split(), "--json").rows
    assert [(row["file"], row["row"]) for row in rows] == [
        (f"lists/{name}.csv", number) for name in "ab" for number in (2, 3)
    ]


@pytest.mark.parametrize(
    "arguments", ["c.example --from lists/a.csv", "--from lists/a.csv c.example"]
)
def test_a_url_beside_a_file_stays_a_url(cli, lists, tmp_path, arguments):
    (tmp_path / "c.example").mkdir()
    rows = cli("add", *arguments.split(), "--json").rows
    assert [row["url"] for row in rows] == ["c.example", "jobs.lever.co/a", ""]


def test_unreadable_files_are_reported_and_lose_nothing_else(cli, lists, world):
    (lists / "a2.xlsx").write_bytes(b"PK\x03\x04...")
    errors = cli("add", "--from", "lists", "missing.csv", code=2).err
    for said in ("a2.xlsx is a zip", "read missing.csv", "b.csv, row 3", "skipped lists/README.md"):
        assert said in errors
    assert len(world.rows("boards")) == 2


def test_the_report_never_overwrites_a_file_in_a_folder(cli, lists):
    cli("add", "--from", "lists", "--report", "lists/b.csv", code=2)
    assert "Nobody" in (lists / "b.csv").read_text()


@pytest.mark.parametrize("command", ["add", "track"])
def test_a_site_that_was_stored_before_it_was_known_as_an_aggregator_can_be_removed(
    cli, monkeypatch, command
):
    url = "https://lists.example/jobs/41"
    cli(command, url)
    monkeypatch.setitem(vendors._AGGREGATOR_DOMAINS, "lists.example", "Lists")
    [row] = cli("remove", url, "--json").rows
    assert row["outcome"] == {"add": "removed", "track": "untracked"}[command]
