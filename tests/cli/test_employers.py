"""A sheet's tags, logos, companies and dates, and the `employers` commands."""

import json
from pathlib import Path

import pytest

from stillopen.model.times import HOUR, DateOrder, format_time
from stillopen.service.importing.dates import with_dates
from stillopen.service.importing.labels import labels_in
from stillopen.service.importing.rows import SheetRow, read_links
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from tests.support.world import EPOCH

ACME, BOLT = (f"https://job-boards.greenhouse.io/{slug}" for slug in ("acme", "bolt"))
LOGO = "https://cdn.example/acme.png"


def sheet(*lines, name="sheet.csv"):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


def labels(world):
    return {job["title"]: (job["tags"], job["company_logo"]) for job in world.jobs()}


@pytest.fixture
def vendor(world, cli):
    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Cook")
    vendor.open_board("bolt", "Driver")
    return vendor


@pytest.mark.parametrize(
    "text",
    [
        f'url,tags,logo\n{ACME},"climate, B Corp",{LOGO}',
        f"url,tags,logo\n{ACME},climate, B Corp,{LOGO}",
        f"url,logo,tags\n{ACME},{LOGO},climate,B Corp,Climate",
        f'Logo URL;Careers URL;Banner;Tags\n=IMAGE("{LOGO}");{ACME};{LOGO}?b;climate,,B\xa0Corp',
        f'url\tLabels\tcompany_logo\n{ACME}\t["climate","B Corp"]\t![]({LOGO})',
        json.dumps([{"url": ACME, "tags": ["climate", "B Corp"], "logo": LOGO}]),
    ],
)
def test_tags_and_a_logo_are_read_however_the_sheet_was_written(cli, text):
    [row] = read_links(sheet(text))
    assert (row.url, labels_in(row)) == (ACME, ({"tags": ["climate", "B Corp"], "logo": LOGO}, []))


@pytest.mark.engines("sqlite", "postgres")
def test_tags_and_logos_are_filled_in_by_add_and_changed_by_sync(world, cli, vendor):
    cli("add", "--from", sheet("url", ACME, BOLT))
    world.sweep()
    done = cli("add", "--from", sheet("url,tags,logo", f"{ACME},food,{LOGO}", f"{BOLT},cars,soon"))
    assert 'row 3: its logo cell was not used: "soon"' in done.err
    first = {"Cook": (["food"], LOGO), "Driver": (["cars"], None)}
    assert labels(world) == first

    rows = ("url,tags,logo", f"{ACME},drink,", f"{ACME},bread,", f"{BOLT},cars,")
    cli("add", "--from", sheet(*rows))
    preview = cli("add", "--from", sheet(*rows), "--sync", "--dry-run", "--json")
    assert [row["outcome"] for row in preview.rows] == ["updated", *["already_followed"] * 2]
    cli("add", "--from", sheet("url", ACME, BOLT), "--sync")
    assert labels(world) == first

    cli("employers", "edit", "bolt", "--tags", "vans")
    cli("add", "--from", sheet(*rows), "--sync")
    vendor.boards["acme"][0].city = "Lund"
    world.sweep_after(HOUR)
    assert labels(world) == {"Cook": (["drink", "bread"], None), "Driver": (["vans"], None)}
    cli("employers", "edit", "bolt", "--reset")
    assert labels(world)["Driver"] == (["cars"], None)
    world.assert_consistent()


def test_employers_are_tagged_before_their_first_read_and_merged_by_address(world, cli, vendor):
    cli("add", ACME, BOLT)
    assert "once it is read" in cli("employers", "edit", BOLT, "--tags", "cars").out
    assert "has had no job yet" in cli("employers", "merge", BOLT, ACME, code=2).err
    world.sweep()
    assert "no employer has the slug" in cli("employers", "merge", "bolt", "acne", code=2).err
    cli("employers", "merge", BOLT, "acme")
    [acme] = cli("employers", "list", "--json").rows
    assert (acme["boards"], acme["former_slugs"], acme["tags"]) == (
        [ACME, BOLT],
        ["bolt"],
        ["cars"],
    )

    cli("remove", BOLT)
    world.reindex()
    assert labels(world) == {"Cook": ([], None)}


@pytest.mark.engines("sqlite", "postgres")
def test_track_keeps_the_sheets_company_and_date_through_every_check(world, cli, vendor):
    site = CareerSite(world.web, "hub.example", "Baker", "Miller")
    urls = [*map(site.url_of, site.jobs), f"{ACME}/jobs/1001"]
    rows = [f"{urls[0]},Globex,03/04/2026", f"{urls[1]},↳,2026-01-02", f"{urls[2]},Ørsted,"]
    done = cli("track", "--from", sheet("Link,Company,Date posted", *rows))
    assert 'row 2: its date was not kept: "03/04/2026"' in done.err and "--dates dmy" in done.err
    world.sweep()
    cli("track", "--from", "sheet.csv", "--dates", "dmy")
    site.jobs[0].city = vendor.boards["acme"][0].city = "Lund"
    world.sweep_after(HOUR)

    jobs = {job["title"]: (job["company_slug"], job["posted_at"][:10]) for job in world.jobs()}
    assert jobs == {
        "Baker": ("globex", "2026-04-03"),
        "Miller": ("globex", "2026-01-02"),
        "Cook": ("orsted", "2026-05-28"),
    }
    assert (world.job("Cook")["company"], world.job("Cook")["city"]) == ("Ørsted", "Lund")
    world.assert_consistent()


def test_a_lone_name_column_does_not_become_a_tracked_jobs_company(world, cli):
    cli("track", "--from", sheet("name,url", "Head Baker,https://acme.example/jobs/7"))
    assert [job["company"] for job in world.jobs()] == ["acme.example"]


@pytest.mark.parametrize(
    ("cells", "order", "days"),
    [
        (["2026-03-04", "2026-03-04 00:00:00", "4 March 2026", "Mar 4, 2026"], None, ["03-04"] * 4),
        (["4.3.2026", "4-Mar-26", "46085", "20260304", "1772582400"], None, ["03-04"] * 5),
        (["03/04/2026", "03/03/2026", "3-4-26"], None, [None, "03-03", None]),
        (["03/04/2026", "25/04/2026 09:30"], None, ["04-03", "04-25"]),
        (["4/25/26", "3/4/26"], None, ["04-25", "03-04"]),
        (["25/04/2026", "03/04/2026", "04/25/2026"], None, ["04-25", None, "04-25"]),
        (["03/04/2026"], DateOrder.MONTH_FIRST, ["03-04"]),
        (["soon", "Mar 4", "31/02/2026", "13/13/2026", "2099-01-01", "3d"], None, [None] * 6),
    ],
)
def test_a_date_is_read_or_reported_and_never_guessed(cells, order, days):
    rows = [SheetRow("acme.example/jobs/7", file="jobs.csv", posted=cell) for cell in cells]
    read = list(with_dates(rows, EPOCH, order))
    found = [each.posted_at and format_time(each.posted_at)[:10] for each in read]
    assert found == [day and f"2026-{day}" for day in days]
    assert [bool(each.problem) for each in read] == [day is None for day in days]
