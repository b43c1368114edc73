"""Every count on the operator's pages links to a list of that length, whatever has happened."""

import random
from collections import Counter
from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import diagnoses, following
from stillopen.service.reviews import review
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Ashby, Greenhouse, Lever
from stillopen.sim.web import Reply, bot_wall
from stillopen.web.ops import views
from tests.review.troubled_web import SHELL, troubled_employers
from tests.web.bad_day import simulate_bad_day
from tests.web.test_metrics import Scrape

PAGES = ("", "/lanes", "/overdue", "/pauses", "/holds", "/review", "/boards", "/employers")
ITEMS = {"/ops/review": ".finding", "/ops/holds": ".incident"}
# These columns measure traffic, of which there is no list.
MEASURES = ("Requests", "Peak of budget")
FAULTS = (
    *(Reply(403), Reply(404), Reply(500), bot_wall(), SHELL),
    Reply(429, headers={"Retry-After": "80000"}),
)


@pytest.fixture
def ops(serve, new_key, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 10)
    client = serve(new_key(scope=Scope.ADMIN))
    client.timeout = 60
    return client


def parsed(ops, address):
    answer = ops.get(address)
    assert answer.status_code == 200, address
    return LexborHTMLParser(answer.text)


def length_of(ops, address):
    items, length = ITEMS.get(urlsplit(address).path, "main tbody tr"), 0
    while address:
        shown = parsed(ops, address)
        length += len(shown.css(items))
        following = shown.css_first("a[rel=next]")
        address = following and following.attributes["href"]
    return length


def assert_counts_hold(world, ops):
    counts = set()
    for path in (*PAGES, *(f"/lanes/{lane}" for lane in list(world.lanes())[:3])):
        shown = parsed(ops, f"/ops{path}")
        for link in shown.css("a[data-count]"):
            count, around = int(link.attributes["data-count"]), link.parent.parent
            assert str(count) in (around if link.parent.tag == "dt" else link).text()
            counts.add((link.attributes["href"], count))
        for cell in shown.css(".stack td.num:not(:has(form)), .bands td.num"):
            is_measure = cell.attributes.get("data-label") in MEASURES
            assert is_measure or cell.text().strip() == "0" or cell.css("a[data-count]"), cell.html
    assert {(address, length_of(ops, address)) for address, _ in counts} == counts

    # The census takes a short cut past healthy boards, and must agree with a full diagnosis.
    with world.db.reading() as conn:
        found = diagnoses.list_employers(conn, world.settings, world.now(), span=(0, 1000))
    assert all(found.census.state_of(each.id) is each.diagnosis.state for each in found.rows)
    assert Counter(each.diagnosis.state for each in found.rows) == Counter(found.census.counts)
    metric = Scrape(ops)
    assert metric("employers") == len(found.rows)
    assert metric("failing_employers") == metric("employers", state="needs_you")
    rows = parsed(ops, "/ops/overdue")
    if not rows.css("a[rel=next]"):
        overdue = sum(int(cell.text()) for cell in rows.css("td.num"))
        assert overdue == metric("overdue_jobs")


def live_through(world, luck):
    """Yields after each of a few random turns of events."""
    vendors = [kind(world.web) for kind in (Greenhouse, Lever, Ashby)]
    first = CareerSite(world.web, "site0.example", "Cook", "Baker")
    sites = [first, CareerSite(world.web, "site1.example", "Clerk", address=first.server.address)]
    sites += [CareerSite(world.web, f"site{n}.example", "Nurse", "Porter") for n in (2, 3)]
    urls = [each.open_board(f"firm{n}", *"ABC"[:n]) for each in vendors for n in range(4)]
    signpost, tracked = CareerSite(world.web, "acme.example"), CareerSite(world.web, "t.example")
    found = vendors[0].open_board("acme", "Welder")
    signpost.pages["/careers"] = page("Careers", link_list([(found, "Our jobs")]))
    urls += [site.url for site in (*sites, signpost)]
    world.add(*urls)
    world.track(tracked.url_of(tracked.post("Driver")), "https://nowhere.example/jobs/1")
    servers = [each.server for each in (*vendors, *sites, signpost, tracked)]
    world.sweep()
    for turn in range(3):
        luck.choice(servers).faults.clear()
        for server in luck.sample(servers, 2):
            server.fail(luck.choice(FAULTS), path=luck.choice(["", "", "/careers/"]))
        vendor = luck.choice(vendors)
        vendor.boards.pop(luck.choice(sorted(vendor.boards)))
        del luck.choice(sites).jobs[luck.randrange(2) :]
        list(following.remove(world.db, [luck.choice(urls)], world.now))
        world.sweep_after(*luck.choices([31 * MINUTE, 5 * HOUR, 19 * HOUR], k=2))
        world.add(vendor.open_board(f"new{turn}", "Cook"))
        world.wait(luck.choice([0, 0, 15 * HOUR, 4 * DAY]))
        review(world.db, world.settings, world.now())
        yield


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_counts_hold_over_random_histories(world, ops, seed):
    for _ in live_through(world, random.Random(seed)):
        assert_counts_hold(world, ops)


@pytest.mark.slow
def test_counts_hold_on_a_bad_day(world, ops):
    simulate_bad_day(world)
    assert_counts_hold(world, ops)


@pytest.mark.slow
@pytest.mark.engines("sqlite")
def test_the_overview_names_the_failing_employers_from_the_first_read(world, ops):
    cases = troubled_employers(world.web)
    world.add(
        *(case.url for case in cases.values()), CareerSite(world.web, "ok.example", "Cook").url
    )
    world.sweep()
    home, metric = parsed(ops, "/ops"), Scrape(ops)
    assert home.css_first("#census").text().strip() == f"1 employer working, {len(cases)} need you"
    causes = home.css(".causes a")
    assert [length_of(ops, each.attributes["href"]) for each in causes] == [1] * len(cases)
    for row in world.boards():
        notice = parsed(ops, views.board_url(row["lane"], row["url"])).css_first(".callout")
        assert (notice and notice.attributes["data-problem"]) == row["problem"]
    assert all(metric("failing_employers", problem=problem) == 1 for problem in cases)


@pytest.mark.engines("sqlite")
def test_a_paused_lane_without_boards_is_counted_among_the_lanes(world, ops):
    world.web.serve("acme.example").fail(Reply(429, headers={"Retry-After": "7200"}))
    world.fetch("https://acme.example/")
    assert parsed(ops, "/ops").css(".stat dd")[2].text(separator=" ").split() == ["1", "of", "1"]
