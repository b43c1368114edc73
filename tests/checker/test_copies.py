"""One job on several boards is served once."""

import json

import pytest

from stillopen.model.copies import Account, key_of
from stillopen.model.times import HOUR
from stillopen.service import curation
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Recruitee
from stillopen.sim.web import Reply, json_reply
from stillopen.store.checking.jobs import load_records
from stillopen.store.search import terms
from tests.sources.fixtures import oracle
from tests.support.postings import Site
from tests.support.samples import SAMPLES, needs_samples


class Workday:
    """`sites` holds each site's rows, under its tenant's name and its own."""

    def __init__(self, world, sites):
        self.sites = sites
        world.web.serve("*.wd1.myworkdayjobs.com", handler=self.answer)
        world.add(*(f"https://{tenant}.wd1.myworkdayjobs.com/{site}" for tenant, site in sites))
        world.sweep()

    def answer(self, hit):
        if hit.path == "/robots.txt":
            return Reply(body=b"User-agent: *\nAllow: /\n")
        rows = self.sites.get(hit.url.parts[3:5])
        if hit.method == "POST" and rows is not None:
            return json_reply({"total": len(rows), "jobPostings": rows})
        for each in rows or ():
            if hit.url.name == each["externalPath"].rpartition("/")[2]:
                info = {"title": each["title"], "location": each["locationsText"]}
                info |= {"jobPostingId": hit.url.name, "jobDescription": "<p>Come</p>"}
                return json_reply({"jobPostingInfo": info | each["detail"] | {"canApply": True}})
        return json_reply({"errorCode": "S21", "httpStatus": 404, "message": "not found"}, 404)


def row(title, requisition, suffix="", place="Denver, CO"):
    return {
        "title": title,
        "externalPath": f"/job/Somewhere/{title}_{requisition}{suffix}",
        "locationsText": place,
        "bulletFields": ["Full time", requisition],
        "detail": {"jobReqId": requisition},
    }


def changes(world, title):
    return [change for change, name in world.events() if name == title and change != "updated"]


@needs_samples
def test_the_recorded_tenant_has_each_requisition_once(world):
    sample = json.loads((SAMPLES / "faults" / "workday-sites-duplicate.json").read_text())
    Workday(world, {("kiln", site): rows for site, rows in sample["sites"].items()})
    assert len(world.jobs()) == len(set(world.titles())) == sample["want_jobs"]


def test_a_copy_takes_over_and_the_job_closes_only_with_the_last_one(world):
    sites = {
        ("acme", site): [row("Cook", "R-7", suffix), row(site, f"R-{site}")]
        for site, suffix in (("External", ""), ("Campus", "-1"), ("Partners", "-2"))
    }
    Workday(world, sites)
    first = world.job("Cook")
    assert changes(world, "Cook") == ["created"]

    del sites["acme", first["url"].split("/")[3]][0]
    world.sweep_after(HOUR, HOUR)
    assert world.job("Cook")["id"] != first["id"]
    assert (world.job("Cook")["status"], world.titles("closed")) == ("live", [])
    assert changes(world, "Cook") == ["created", "withdrawn", "created"]

    for rows in sites.values():
        del rows[:-1]
    world.sweep_after(HOUR, HOUR)
    assert world.titles("closed") == ["Cook"]
    assert changes(world, "Cook") == ["created", "withdrawn", "created", "delisted"]
    world.assert_consistent()


def test_a_copy_takes_over_from_one_whose_closing_is_held(world):
    jobs = [(f"Role{number}", f"R-{number}") for number in range(3)]
    sites = {("acme", "External"): [row(*each) for each in jobs]}
    Workday(world, sites)
    sites["acme", "Campus"] = [row(*each, "-1") for each in jobs]
    world.add("https://acme.wd1.myworkdayjobs.com/Campus")
    world.sweep()

    del sites["acme", "External"]
    world.sweep_after(HOUR, HOUR, HOUR)

    assert sum(board["held_jobs"] for board in world.boards()) == 3
    assert ["/Campus/" in job["url"] for job in world.jobs()] == [True] * 3
    world.assert_consistent()


def test_look_alikes_stay_apart(world):
    sites = {
        ("acme", "External"): [row("Cook", "2026-1"), row("Nurse", "R-9"), row("Usher", "R-5")],
        ("acme", "Campus"): [row("Cook", "2026-2"), row("Nurse", "R-9", "-1", "Austin, TX")],
        ("bolt", "External"): [row("Usher", "R-5")],
    }
    Workday(world, sites)
    assert world.titles() == ["Cook", "Cook", "Nurse", "Nurse", "Usher", "Usher"]


@pytest.mark.parametrize(
    ("posting_id", "requisition"),
    [
        ("Cook_R-40011", "R-40011"),
        ("Cook_R-40011-1", "R-40011"),
        ("Chef-2_JR_104-12", "JR_104"),
        ("Cook_R-12", "R-12"),
        ("Cook_REQ-2026-12", "REQ-2026-12"),
        ("Cook_2026-12", "2026-12"),
    ],
)
def test_a_job_stored_without_its_requisition_has_it_in_its_id(posting_id, requisition):
    account = Account("workday", "acme.wd1")
    assert key_of(account, posting_id, None, "") == key_of(account, "other", requisition, "")


def test_an_oracle_site_under_its_name_its_number_and_the_employers_domain(world):
    stranger = "https://wxyz.fa.us2.oraclecloud.com"

    def answer(hit):
        if hit.path.startswith("/hcmUI"):
            api = stranger if hit.host in stranger else oracle.HOST
            return Reply(body=oracle.shell(hit.path, api).body)
        if "Details" in hit.path:
            return json_reply({"items": [oracle.DETAIL]})
        is_search = "Requisitions" in hit.path
        return json_reply(json.loads(oracle.search([oracle.ROW], 1))) if is_search else Reply(404)

    world.web.serve("*.fa.us2.oraclecloud.com", "jobs.acme.example", handler=answer)
    hosts = (oracle.HOST, "https://jobs.acme.example", stranger)
    world.add(oracle.PAGE, *(f"{host}{oracle.SITES}/CX_7" for host in hosts))
    world.sweep()
    assert len(world.rows("jobs")) == 4
    assert sorted(stranger in job["url"] for job in world.jobs()) == [False, True]


def test_a_board_on_the_vendors_host_and_on_the_employers_domain(world):
    vendor = Recruitee(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker"), vendor.open_board("bolt"))
    vendor.boards["bolt"] = vendor.boards["acme"][1:]
    world.sweep()
    world.add(vendor.custom_domain("acme", "jobs.acme.example"))
    world.sweep_after(HOUR, HOUR)
    assert len(world.rows("jobs")) == 5
    assert world.titles() == ["Baker", "Baker", "Cook"]

    vendor.boards["acme"][0].title = "Chef"
    world.sweep_after(HOUR)
    assert changes(world, "Chef") == ["created"]


@pytest.fixture
def sites(world):
    return [
        Site(world, "cornerstone", f"acme/{n}").post("7", "Cook").post(f"0{n}", "Other").read()
        for n in (1, 2)
    ]


def test_a_copy_that_was_only_missed_takes_over_when_it_is_seen_again(world, sites):
    sites[1].drop("7")
    sites[0].close("7")
    assert "Cook" not in world.titles()
    sites[1].post("7", "Cook").read()
    assert [job["url"] for job in world.jobs() if job["title"] == "Cook"] == [sites[1].url("7")]
    world.assert_consistent()


def test_the_copy_whose_url_is_tracked_is_the_one_served(world, sites):
    world.track(sites[1].url("7"))
    assert world.job("Cook")["url"] == sites[1].url("7")


def test_an_edit_holds_for_a_copy_that_comes_later(world, sites):
    curation.edit(world.db, sites[0].url("7"), {"title": "Chef"}, [], world.now)
    later = Site(world, "cornerstone", "acme/3").post("7", "Cook").read()
    for site in sites:
        site.unfollow()
    assert world.job("Chef")["url"] == later.url("7")


def test_a_page_is_checked_against_the_employers_title_and_not_the_edited_one(world):
    world.add(CareerSite(world.web, "acme.example", "Cook", "Baker").url)
    world.sweep()
    curation.edit(world.db, world.job("Cook")["id"], {"title": "Zookeeper"}, [], world.now)
    world.sweep_after(24 * HOUR, 24 * HOUR)
    assert world.job("Zookeeper")["verification"]["state"] == "fresh"
    with world.db.reading() as conn:
        assert sorted(each.ref.title for each in load_records(conn)) == ["Baker", "Cook"]


def test_copies_that_an_older_version_stored_are_found_by_reindexing(world, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("stillopen.model.copies.account_of", lambda *_: None)
        sites = [Site(world, "cornerstone", f"acme/{n}").post("7", "Cook").read() for n in (1, 2)]
    assert world.titles() == ["Cook", "Cook"]
    monkeypatch.setattr(terms, "INDEX_VERSION", terms.INDEX_VERSION + 1)
    world.reindex()
    assert world.job("Cook")["url"] == sites[0].url("7")
    world.assert_consistent()
