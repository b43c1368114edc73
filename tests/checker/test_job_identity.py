"""One job under several addresses, and several jobs under one title or number."""

import json

import pytest
from sqlalchemy import update

from stillopen.model.checks import JobLink
from stillopen.model.duplicates import JobSummary, Numbering, find_twins
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.web import Reply, redirect
from stillopen.store.tables import boards

CONFIRM = 31 * MINUTE
JOBS = {"5301": "Miller", "5302": "Weaver", "5303": "Tailor"}
LOCALES = ("global/en", "de/de", "fr/fr", "es/es")


def advert(title, number=None, head="", city="Leeds"):
    markup = {
        "@type": "JobPosting",
        "title": title,
        "description": "<p>You will do good work, with people who care about it.</p>",
        "jobLocation": {"address": {"addressLocality": city}},
        "identifier": {"@type": "PropertyValue", "value": number},
    }
    head += f'<script type="application/ld+json">{json.dumps(markup)}</script>'
    return page(title, markup["description"], head)


def publish(site, pages, unlinked=None):
    site.pages = {**pages, **(unlinked or {})}
    site.pages["/careers"] = page("Careers", link_list([(path, "More") for path in pages]))


def translated(*, numbers=True, hreflang=True):
    pages = {}
    for number, title in JOBS.items():
        paths = {one: f"/{one}/job/{title}-{one[-2:]}" for one in LOCALES}
        links = "".join(
            f'<link rel="alternate" hreflang="{one[-2:]}" href="{path}">'
            for one, path in paths.items()
        )
        for one, path in paths.items():
            name = title if one == LOCALES[0] else f"{title} {one[-2:].upper()}"
            head = f'<link rel="canonical" href="{path}">' + links * hreflang
            pages[path] = advert(name, number if numbers else None, head)
    return pages


def numbered(stated=lambda number: number):
    return {f"/jobs/{n}/{title.lower()}": advert(title, stated(n)) for n, title in JOBS.items()}


def ids(world):
    return {job["title"]: (job["id"], job["slug"]) for job in world.jobs()}


@pytest.fixture
def site(world):
    site = CareerSite(world.web, "acme.example")
    world.add(site.url)
    yield site
    world.assert_consistent()


@pytest.mark.parametrize("signs", [{}, {"numbers": False}, {"hreflang": False}], ids=str)
def test_translations_are_one_job_and_are_fetched_once(world, site, signs):
    publish(site, translated(**signs))
    world.sweep()
    before = ids(world)
    assert sorted(before) == sorted(JOBS.values())
    world.sweep_after(HOUR, DAY)
    assert ids(world) == before and len(world.events()) == 3
    assert sum(hit.path.startswith("/de/") for hit in site.server.log) == 3


def test_a_job_lives_on_in_a_translation_when_its_own_page_goes(world, site):
    pages = translated()
    publish(site, pages)
    world.sweep()
    job_id = world.job("Miller")["id"]
    del pages["/global/en/job/Miller-en"]
    publish(site, pages)
    world.sweep_after(HOUR, CONFIRM, CONFIRM)
    assert job_id in {job["id"] for job in world.jobs()} and len(world.jobs("any")) == 3

    publish(site, {path: reply for path, reply in pages.items() if "Miller" not in path})
    world.sweep_after(HOUR, CONFIRM, CONFIRM)
    assert [job["id"] for job in world.jobs("closed")] == [job_id]


NEW = "/jobs/5301/head-miller"


@pytest.mark.parametrize("stated", [lambda n: n, lambda n: None, lambda n: "77"], ids="nas")
@pytest.mark.parametrize("old", ["redirects", "canonical", "any slug", "not found"])
def test_a_retitled_job_keeps_its_id(world, site, old, stated):
    pages = numbered(stated)
    publish(site, pages)
    world.sweep()
    job_id, number = world.job("Miller")["id"], stated("5301")
    del pages["/jobs/5301/miller"]
    pages[NEW] = advert("Head Miller", number)
    reply = {
        "redirects": redirect(NEW, 301),
        "canonical": advert("Head Miller", number, f'<link rel="canonical" href="{NEW}">'),
        "any slug": pages[NEW],
        "not found": Reply(404),
    }[old]
    publish(site, pages, {"/jobs/5301/miller": reply})
    world.sweep_after(HOUR, CONFIRM, CONFIRM)
    assert world.titles() == ["Head Miller", "Tailor", "Weaver"]
    assert world.job("Head Miller")["apply_url"].endswith(NEW)
    if old != "not found" or number == "5301":
        assert world.job("Head Miller")["id"] == job_id and len(world.jobs("any")) == 3


@pytest.mark.parametrize("path", ["/jobs/{}/driver", "/jobs/driver?depot={}"])
def test_two_requisitions_with_one_title_are_two_jobs(world, site, path):
    publish(site, {path.format(n): advert("Driver", f"R-{n}") for n in (11, 12)})
    world.sweep_after(0, HOUR)
    assert world.titles() == ["Driver", "Driver"]


def test_an_identifier_that_is_on_every_job_joins_none(world, site):
    pages = {}
    for title, city in [("Driver", "Leeds"), ("Driver", "York"), ("Miller", "Leeds")]:
        pages[f"/4711/jobs/{title}-{city}"] = advert(title, "4711", city=city)
        publish(site, pages)
        world.sweep_after(HOUR)
    assert world.titles() == ["Driver", "Driver", "Miller"]
    publish(site, {"/4711/jobs/weaver": advert("Weaver", "4711")})
    world.sweep_after(HOUR, CONFIRM, CONFIRM)
    assert (world.titles(), len(world.jobs("closed"))) == (["Weaver"], 3)


def test_stored_doubles_are_withdrawn_and_a_tracked_one_is_kept(world, site, monkeypatch):
    publish(site, translated())
    with monkeypatch.context() as by_address_alone:
        by_address_alone.setattr(Numbering, "is_one_job", lambda *_: False)
        world.sweep()
    world.track(JobLink("https://acme.example/fr/fr/job/Tailor-fr", id="mine"))
    before = ids(world)
    assert len(before) == 12
    forget_identities(world)
    world.sweep_after(HOUR, CONFIRM, DAY, DAY)
    assert ids(world) == {title: before[title] for title in ("Miller", "Weaver", "Tailor FR")}
    assert world.job("Tailor FR")["caller_ids"] == ["mine"]
    assert [change for change, _ in world.events()[12:]] == ["withdrawn"] * 9


def forget_identities(world):
    """Leaves the memo as the first release wrote it."""
    crawl = json.loads(world.rows("boards")[0].memo["crawl"])
    memo = {"crawl": json.dumps({key: crawl[key] for key in ("crawls", "home", "known")})}
    world.run(world.db.write(lambda conn: conn.execute(update(boards).values(memo=memo))))


def test_one_job_on_a_board_is_the_twin_of_only_one_requisition():
    on_site = [JobSummary(n, "Driver", "Leeds", f"/{n}", f"/{n}") for n in (1, 2)]
    assert find_twins(on_site, [JobSummary(9, "Driver", None, "/9", "/9")]) == {1: 9}
