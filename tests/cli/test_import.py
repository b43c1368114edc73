import csv

import pytest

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
def test_the_public_board_lists_import_whole(cli, vendor):
    rows = cli("add", "--from", SAMPLES / f"board-lists/{vendor}.csv", "--json").rows
    assert len(rows) == 400
    assert all(row["source"] == vendor or row["reason"] for row in rows)
    assert sum(row["source"] == vendor for row in rows) >= 396


def test_a_name_is_stored_composed_and_with_plain_spaces(cli, tmp_path):
    (tmp_path / "sheet.csv").write_text("name,url\nMu\u0308ller\u00a0GmbH,acme.example", "utf-8")
    assert cli("add", "--from", "sheet.csv", "--json").rows[0]["name"] == "M\u00fcller GmbH"
