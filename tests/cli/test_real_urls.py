"""Where the addresses in public lists go. Nothing here sends a request."""

import csv
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url
from stillopen.sources.locate import hosted_by, locate_board, locate_job
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples
LABELS = {"jibe": "icims", "recruiterbox": "trakstar", "zoho": "zohorecruit"}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def destination(row, locate):
    try:
        located = locate(parse_url(row["url"]))
    except BadInputError as error:
        return "aggregator" if "is an aggregator" in str(error) else "refused"
    if vendor := hosted_by(located.board):
        label = row["platform"].removeprefix("own:").replace("-", "_")
        assert LABELS.get(label, label).startswith((vendor, "other")), row
        assert unquote(located.handle or "").lower() in unquote(row["url"]).lower(), row
    return "vendor" if vendor else "page"


def test_few_real_urls_are_refused_and_most_jobs_go_to_a_vendors_source():
    jobs, careers = Counter(), Counter()
    for row in rows_of(SAMPLES / "job-urls" / "urls.csv"):
        is_careers = row["origin"].startswith("careers:")
        weights, locate = (careers, locate_board) if is_careers else (jobs, locate_job)
        weights[destination(row, locate)] += float(row["weight"])
    for name, weights in {"jobs": jobs, "careers pages": careers, "all": jobs + careers}.items():
        print(name, {to: f"{weight / weights.total():.2%}" for to, weight in weights.items()})
    assert jobs["refused"] + careers["refused"] < 0.002 * jobs.total()
    assert jobs["vendor"] >= 0.85 * jobs.total()


def test_each_row_of_the_catalogue_becomes_a_board_of_its_own_at_its_files_vendor(cli, tmp_path):
    # Paycom's lists are not read, and only a request shows that an employer's host is Phenom's.
    sources = LABELS | {"paycom": "site", "phenom": "site"}
    folder = SAMPLES / "catalogue"
    cli("add", "--from", str(folder), "--dry-run", "--report", "report.csv")
    rows = rows_of(tmp_path / "report.csv")
    assert len({row["board"] for row in rows}) == len(rows) == 240
    for row in rows:
        platform = Path(row["file"]).stem
        assert row["source"] == sources.get(platform, platform), row
        assert row["outcome"] == ("awaiting_discovery" if platform == "phenom" else "added"), row
