"""Listing rules, hiding and edits, as the API's readers and the operator see them."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.enrich import describe
from stillopen.model.api_limits import Scope
from stillopen.model.jobs import Place, Remote
from stillopen.service.edits import EDITABLE
from stillopen.web.api.curation import JobEdits
from tests.support.postings import Site
from tests.web.boards import titles


@pytest.fixture
def site(world):
    site = Site(world)
    site.post("1", "Cook", location="Berlin, Germany").post("2", "Baker", location="Paris, France")
    return site.post("3", "Sales Clerk", location="Berlin, Germany").read()


@pytest.fixture
def ids(world, site):
    return {job["title"]: job["id"] for job in world.jobs()}


@pytest.fixture
def admin(serve, new_key):
    return serve(new_key(scope=Scope.ADMIN))


def look_up(api, url):
    [found] = api.post("/v1/jobs/lookup", json={"urls": [url]}).json()["data"]
    return found


def test_a_job_that_is_not_listed_is_nowhere_and_everything_says_why(world, site, ids, admin):
    world.list_only(country="DE,AT", title_exclude="driver")
    assert admin.post(f"/v1/jobs/{ids['Sales Clerk']}/hide").json()["data"]["changed"]

    assert titles(admin) == titles(admin, status="any") == ["Cook"]
    assert admin.get("/v1/jobs", params={"q": "baker"}).json()["data"] == []
    assert admin.get("/v1/companies").json()["data"][0]["open_roles"] == 1
    for path in ("/", "/companies/acme", "/sitemap-0.xml", "/v1/export"):
        text = admin.get(path).text
        assert [title for title, job in ids.items() if job[:8] in text] == ["Cook"], path
    for title, number, reason, says in (
        ("Baker", "2", "rules", "keep it out: country = DE,AT."),
        ("Sales Clerk", "3", "hidden", "The operator hid it at 2027"),
    ):
        gone, page = admin.get(f"/v1/jobs/{ids[title]}"), admin.get(f"/jobs/{ids[title]}")
        assert (gone.status_code, gone.json()["not_listed"]) == (410, reason)
        assert (page.status_code, title in page.text) == (410, False)
        found = look_up(admin, site.url(number))
        assert (found["status"], found["job"]) == ("withdrawn", None)
        assert says in found["not_listed"]["detail"]
        story = admin.get(f"/v1/jobs/{ids[title]}/checks").json()["data"]
        assert (story["status"], says in story["summary"]) == ("live", True)
    unlisted = admin.get("/v1/unlisted").json()
    assert [job["title"] for job in unlisted["data"]] == ["Baker", "Sales Clerk"]
    assert unlisted["counts"] == {"hidden": 1, "rules": 1, "copy": 0}


def test_an_unlisted_job_closes_unseen_and_is_closed_when_it_is_listed_again(world, site, admin):
    world.list_only(country="DE")
    site.close("2")
    expired = {"since": "2020-01-01"}
    assert titles(admin, "/v1/jobs/closed") == []
    assert admin.get("/v1/jobs/expired", params=expired).json()["data"] == []

    world.list_only()

    assert titles(admin, "/v1/jobs/closed") == ["Baker"]
    assert [change for change, title in world.events() if title == "Baker"] == [
        "created",
        "withdrawn",
    ]


def test_the_rules_apply_to_new_and_edited_jobs_at_once(world, site):
    world.list_only(country="DE")
    before = len(world.events())
    site.post("1", "Cook", location="Oslo, Norway").post("2", "Baker", location="Bonn, Germany")
    site.post("4", "Porter", location="Lyon, France").read()
    assert world.events()[before:] == [("withdrawn", "Cook"), ("created", "Baker")]


def test_an_edit_outlives_the_employers_and_is_undone_to_their_newest(world, site, ids, admin):
    path = f"/v1/jobs/{ids['Cook']}"
    edit = {"title": "Head Cook", "location": "Leeds, UK", "salary": "£40,000 a year"}
    assert admin.patch(path, json=edit).status_code == 200
    assert titles(admin, country="GB", min_salary=40_000, title="head") == ["Head Cook"]

    before = len(world.events())
    site.post("1", "Chef", places=(Place(city="Bonn", country="DE"),), location="Bonn").read()
    assert world.events()[before:] == []
    site.post("1", "Chef", location="Bonn, Germany", remote=Remote.HYBRID).read()
    job = admin.get(path).json()["data"]
    assert (job["title"], job["city"], job["remote"]) == ("Head Cook", "Leeds", "hybrid")
    assert job["field_sources"]["location"] == "inferred"
    edits = admin.get(f"{path}/checks").json()["data"]["edits"]
    assert edits[0] == {"field": "title", "value": "Head Cook", "original": "Chef"}

    admin.patch(path, json={"location": None, "salary": None})
    job = admin.get(path).json()["data"]
    assert (job["title"], job["city"], job["salary_min"]) == ("Head Cook", "Bonn", None)
    assert job["field_sources"]["location"] == "published"


def test_edits_and_hiding_outlive_an_upgrade(world, ids, admin, monkeypatch):
    admin.patch(f"/v1/jobs/{ids['Cook']}", json={"location": "Leeds, UK", "category": "design"})
    admin.post(f"/v1/jobs/{ids['Baker']}/hide")
    before = (world.jobs(), world.events())
    monkeypatch.setattr(describe, "ENRICHMENT_VERSION", describe.ENRICHMENT_VERSION + 1)
    world.reindex()
    assert (world.jobs(), world.events()) == before


def test_a_repost_links_to_the_earlier_posting_only_while_that_is_listed(world, site, admin):
    advert = {"description_html": "<p>Carry the bags.</p>"}
    site.post("4", "Porter", **advert).read()
    earlier = world.job("Porter")["id"]
    site.close("4")
    world.wait(60)
    site.post("5", "Porter", **advert).read()
    [repost] = [job for job in world.jobs() if job["repost_of"] == earlier]
    assert earlier in admin.get(f"/jobs/{repost['slug']}").text
    admin.post(f"/v1/jobs/{earlier}/hide")
    page = admin.get(f"/jobs/{repost['slug']}").text
    assert "Reposted once" in page
    assert earlier not in page


def test_a_bad_edit_is_named_and_changes_nothing(ids, admin, api):
    path = f"/v1/jobs/{ids['Cook']}"
    for field, value in (
        ("remote", "sometimes"),
        ("apply_url", "javascript:alert(1)"),
        ("title", " \n"),
        ("title", "x" * 501),
        ("company", "Other"),
    ):
        answer = admin.patch(path, json={"department": "Kitchen", field: value})
        assert (answer.status_code, field in answer.json()["message"]) == (422, True)
    assert admin.get(path).json()["data"]["department"] is None
    assert admin.patch("/v1/jobs/ffffffff", json={"title": "Chef"}).status_code == 404
    assert api.patch(path, json={"title": "Chef"}).status_code == 403
    assert api.post(f"{path}/hide").status_code == api.get("/v1/unlisted").status_code == 403
    assert JobEdits.model_fields.keys() == EDITABLE.keys()


def test_a_copy_leads_to_the_job_that_is_served(world, admin):
    first, second = (Site(world, "cornerstone", f"acme/{n}") for n in (1, 2))
    for each in (first, second):
        each.post("7", "Cook").read()
    served = world.job("Cook")
    [copy] = admin.get("/v1/unlisted", params={"reason": "copy"}).json()["data"]

    found = look_up(admin, second.url("7"))
    assert (found["status"], found["job"]["id"]) == ("live", served["id"])
    assert found["not_listed"]["copy_of"] == served["id"]
    assert admin.get(f"/jobs/{copy['id']}").headers["location"] == f"/jobs/{served['slug']}"


def test_the_operator_hides_and_edits_with_forms(world, ids, admin):
    def post(action, **fields):
        path, origin = f"/ops/jobs/{ids['Cook']}/{action}", str(admin.base_url).rstrip("/")
        return admin.post(path, data=fields, headers={"Origin": origin})

    assert post("hide").status_code == 303
    assert "Cook" not in world.titles()
    rows = LexborHTMLParser(admin.get("/ops/unlisted").text).css("tbody tr")
    assert [row.css_first("button").text() for row in rows] == ["Unhide Cook"]
    post("unhide")

    refused = post("edit", title="<b>Chef</b>", apply_url="nowhere")
    form = LexborHTMLParser(refused.text)
    assert refused.status_code == 422
    assert form.css_first("#title").attributes["value"] == "<b>Chef</b>"
    post("edit", title="<b>Chef</b>", apply_url="")
    assert "<b>Chef</b>" in world.titles()
    assert "<b>Chef" not in admin.get(f"/ops/jobs/{ids['Cook']}").text
    post("edit", title="")
    assert "Cook" in world.titles()
    assert [row.action for row in world.rows("audit_log")] == ["hide", "unhide", "edit", "edit"]
