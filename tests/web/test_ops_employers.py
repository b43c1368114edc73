import io

import pytest
from openpyxl import Workbook

from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply
from stillopen.web.ops import imports, views
from tests.web.ops_client import sign_in

on_sqlite = pytest.mark.engines("sqlite")


@pytest.fixture
def home(world, serve):
    return sign_in(world, serve())


@pytest.fixture
def vendor(world):
    return Greenhouse(world.web)


def changes(world):
    return [row.action for row in world.rows("audit_log") if row.actor.startswith("browser")]


def test_pasted_addresses_are_previewed_and_added_once(world, home, vendor):
    url = vendor.open_board("acme", "Cook")
    preview = home.submit("Preview", urls=f"{url}\r\nnot an address\r\nexample.org\r\n{url}/")
    assert "This adds 2 employers. 1 row cannot be used." in preview.text
    assert preview.all("tbody .badge") == ["Skipped", "New", "New, own site", "Already followed"]
    assert preview.follow("Skipped 1").all("tbody th") == ["not an address"]
    assert "not an address" in preview.follow("Go back").all("textarea")[0]
    assert world.boards() == []

    for _ in range(2):
        assert "Added 2 employers." in preview.submit("Confirm").text
    assert changes(world) == ["add", "add"]
    assert "No checker is running" in preview.open(preview.path).text
    world.sweep()
    assert "Every board has had its first read" in preview.open(preview.path).text
    assert world.titles() == ["Cook"]
    assert "by sign-in link" in home.open("/ops/changes").rows[0]


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@on_sqlite
@pytest.mark.slow
def test_a_sheet_gives_the_same_rows_however_it_was_saved(home):
    rows = [("Company", "Careers URL", "Notes"), ("Bäckerei <b>", "bakery.example/jobs", "call")]
    text = "\r\n".join(map(";".join, rows))
    saved = {
        "a.xlsx": workbook(*rows),
        "b.csv": text.encode("utf-8-sig"),
        "c.txt": text.encode("utf-16"),
    }
    for name, content in saved.items():
        preview = home.submit("Preview", {"sheet": (name, content)})
        assert preview.all("tbody th") == ["Bäckerei <b> bakery.example/jobs"], name
    pasted = home.submit("Preview", urls="\r\n".join(map("\t".join, rows)))
    assert pasted.rows == preview.rows


@on_sqlite
def test_what_cannot_be_read_is_named_and_the_form_is_kept(home):
    assert "Paste at least one address" in home.submit("Preview", urls=" ").text
    page = home.submit("Preview", {"sheet": ("../notes.csv", b"")}, urls="\nexample.org")
    assert page.status == 422
    assert page.all("[role=alert]")[0].startswith("../notes.csv ")
    assert page.all("textarea") == ["example.org"]
    assert home.open("/ops/employers/add/import-unknown%00").status == 404


@on_sqlite
@pytest.mark.slow
def test_only_an_operator_may_upload_more_than_a_megabyte(home, serve, monkeypatch):
    sheet = {"sheet": ("big.csv", b"url,notes\nexample.org," + b"x" * 99 + b"\n" * 2**20)}
    assert "This adds 1 employer" in home.submit("Preview", sheet).text
    assert serve().post(imports.UPLOAD_PATH, files=sheet).status_code == 413
    monkeypatch.setattr(imports, "MAX_UPLOAD_BYTES", 1000)
    assert "so nothing was changed. Split it" in home.submit("Preview", sheet).text


@pytest.mark.slow
def test_each_count_leads_to_its_employers_and_a_search_to_its_matches(
    world, home, vendor, monkeypatch
):
    world.add(*(vendor.open_board(f"firm-{n}", "Cook") for n in range(3)), vendor.board_url("gone"))
    world.sweep()
    world.add(vendor.open_board("late", "Cook"))
    page = home.follow("Employers")
    assert page.all(".switch a") == ["All 5", "Need you 1", "Waiting 1", "Working 3"]
    for label in page.all(".switch a"):
        assert len(page.follow(label).rows) == int(label.split()[-1])
    assert "Board not found" in page.follow("Need you").follow("Board not found 1").rows[0]
    assert len(page.open("/ops/employers?q=FIRM&state=nonsense&page=x").rows) == 3
    assert page.open("/ops/employers?q=%25").rows == []
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    assert len(page.follow("Working").follow("Next").rows) == 1


def test_an_employer_is_corrected_renamed_and_removed_from_its_page(world, home, vendor):
    url = vendor.open_board("acme-inc", "Cook")
    world.add(vendor.board_url("acme"))
    world.sweep()
    page = home.follow("Employers").follow("Fix")
    assert "Find the board on the employer's site, and give that address. If" in page.text

    refused = page.submit("Change the address", url="not an address")
    assert "not an address" in refused.all("[role=alert]")[0]
    assert refused.tree.css_first("#url").attributes["value"] == "not an address"
    for _ in range(2):
        moved = page.submit("Change the address", url=url)
    world.sweep()
    for _ in range(2):
        renamed = moved.submit("Rename", name=" Acme & Sons ")
    assert renamed.all("h1") == ["Acme & Sons"] == [job["company"] for job in world.jobs()]

    question = renamed.follow("Remove")
    assert "It has 1 live job" in question.text
    assert "withdrew 1 job" in question.submit("Remove").text
    assert "no longer followed" in question.submit("Remove").text
    assert world.jobs("any") == []
    assert changes(world) == ["move", "rename", "remove"]
    assert (
        renamed.open(renamed.path).status == renamed.open(f"/ops/employers/{10**30}").status == 404
    )
    assert "No followed board has that id" in renamed.submit("Rename", name="Late").text


@on_sqlite
def test_a_retry_reads_a_mended_site_at_once(world, home):
    site = CareerSite(world.web, "firm.example", "Cook")
    site.server.fail(Reply(404))
    world.add(site.url)
    world.sweep()
    site.server.faults.clear()
    listed = home.open("/ops/employers?state=needs_you").submit("Retry now")
    assert (listed.path, listed.all("[role=status]")) == (
        "/ops/employers?state=needs_you",
        [f"{site.url} is due now."],
    )
    world.sweep(everything=False)
    assert "No employer needs you" in listed.open(listed.path).text


def sheet_of(vendor, **names):
    rows = (f"{name},{vendor.board_url(slug)},x" for slug, name in names.items())
    return {"sheet": ("Members.csv", "\n".join(["Company,URL,Notes", *rows]).encode())}


def test_a_sheet_as_the_source_of_truth_removes_only_what_was_confirmed(world, home, vendor):
    for slug in "abcde":
        vendor.open_board(slug, f"Cook {slug}")
    first = home.submit("Preview", sheet_of(vendor, a="A", b="B", c="C", d="D", e="E"))
    assert "Members.csv: columns not used: Notes." in first.text
    first.submit("Confirm")
    world.add(vendor.board_url("d"))
    world.sweep()

    shorter = sheet_of(vendor, a="Alpha", b="B", c="C")
    preview = home.submit("Preview", shorter, sync="on")
    assert "This adds 0 employers, renames 1 and removes 1." in preview.text
    assert preview.all("[aria-labelledby=dropped] .badge") == ["To remove", "Kept"]
    assert "Its removal was not confirmed" in preview.submit("without removals").text
    assert (len(world.jobs()), world.job("Cook a")["company"]) == (5, "Alpha")

    done = home.submit("Preview", shorter, sync="on").submit("and remove 1")
    assert "renamed 0 and removed 1" in done.text
    assert world.titles("any") == [f"Cook {slug}" for slug in "abcd"]
    misnamed = {"sheet": ("Members (1).csv", shorter["sheet"][1])}
    assert "give its name: members." in home.submit("Preview", misnamed, sync="on").text
    assert "name their list" in home.submit("Preview", urls="example.org", sync="on").text


@on_sqlite
@pytest.mark.slow
def test_removing_most_of_a_list_needs_a_tick(world, home, vendor):
    home.submit("Preview", sheet_of(vendor, **{f"f{n}": n for n in range(30)})).submit("Confirm")
    preview = home.submit("Preview", sheet_of(vendor, f0=0), sync="on")
    assert "may be cut short" in preview.all("[role=alert]")[0]
    assert "Tick the box" in preview.submit("and remove 29").text
    assert len(world.boards()) == 30
    preview.submit("and remove 29", sure="on")
    assert len(world.boards()) == 1
