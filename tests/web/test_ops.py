import pytest
from selectolax.lexbor import LexborHTMLParser

from stillopen.model.api_limits import Scope
from stillopen.model.checks import JobLink
from stillopen.model.times import HOUR
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply
from stillopen.web.ops import views
from tests.web.bad_day import simulate_bad_day


@pytest.fixture
def ops(serve, new_key):
    return serve(new_key(scope=Scope.ADMIN))


def read(client, path, selector="main", **params):
    answer = client.get(path, params=params or None, follow_redirects=True)
    assert answer.status_code == 200
    nodes = LexborHTMLParser(answer.text).css(selector)
    return [" ".join(node.text(separator=" ").split()) for node in nodes]


def test_our_own_trouble_is_named_on_the_pages_and_in_the_metrics(world, ops):
    sites = [CareerSite(world.web, f"firm{n}.example", "Cook") for n in range(3)]
    world.add(*(site.url for site in sites))
    world.sweep()
    for site in sites:
        site.server.fail(Reply(502))
    world.sweep_after(HOUR)
    for path in ("/ops", "/ops/holds", "/ops/lanes/firm0.example"):
        assert "network seems to be at fault. 3 lanes are failing" in read(ops, path)[0]
    assert "stillopen_own_trouble_lanes 3" in ops.get("/metrics").text


@pytest.mark.slow
def test_the_pages_tell_what_happened(world, ops):
    review = simulate_bad_day(world)
    held = sum(each["held_jobs"] for each in world.lanes().values())
    assert read(ops, "/ops", ".stat dd") == [
        "90.9% of 11 live jobs",
        "1 of 11",
        "1 of 5",
        f"{held} 1 incident",
    ]
    assert read(ops, "/ops", ".bands .num") == ["1", "1", "8", "0", "0", "1", "0"]
    assert "No checker is running" in read(ops, "/ops")[0]
    assert read(ops, "/ops/lanes", "tbody th")[:3] == ["ashby", "greenhouse", "lever"]

    [late] = read(ops, "/ops/overdue", "tbody tr")
    assert "jobs.lever.co/walled lever 1 21 hours Its last 6 reads failed" in late
    [paused] = read(ops, "/ops/pauses", "tbody tr")
    assert paused.startswith("greenhouse Paused 1 Lane greenhouse is paused until 16 January")
    assert "HTTP 429. Since 16 January 2027, 05:00 UTC" in paused
    assert "Next try: in 1 hour" in paused
    [holds] = read(ops, "/ops/holds")
    assert "stillopen release --lane ashby" in holds
    assert "The whole board is missing" in holds
    assert len(read(ops, "/ops/review", ".finding")) == len(review.findings)
    assert "stillopen release --lane ashby" in read(ops, "/ops/review", ".finding code")

    sent = len(world.web.look_up("api.greenhouse.io")[1].log)
    legend = read(ops, "/ops/lanes/greenhouse", ".legend b")
    assert legend == [str(sent - 1), "1", "0", "0", "1 a second"]
    assert read(ops, "/ops/lanes/greenhouse", "text.budget", window="6h") == ["Budget: 600"]
    board = views.board_url("greenhouse", "https://job-boards.greenhouse.io/acme")
    assert read(ops, board, "tbody th") == ["Cook", "Baker"]

    told = read(ops, f"/ops/jobs/{world.job('Baker')['id']}", ".evidence li")
    chapters = world.why("Baker").evidence[::-1]
    assert all(each.says in text for each, text in zip(chapters, told, strict=True))
    assert "Closed (expired_upstream)" in told[0]


@pytest.mark.engines("sqlite")
def test_a_job_is_found_by_whatever_is_known_of_it(world, ops):
    vendor = Greenhouse(world.web)
    board = vendor.open_board("acme", "Cook", "Baker")
    world.track(JobLink(f"{board}/jobs/1002", None, "mine-7"), f"{board}/jobs/1001")
    world.sweep()
    job = world.job("Baker")
    names = [job["id"], job["id"][:8], job["slug"], f" {board}/jobs/1002?utm_source=x ", "mine-7"]
    for name in (*names, f"https://jobs.example/jobs/{job['slug']}"):
        assert read(ops, "/ops/jobs", "h1", q=name) == ["Baker"]
    for name in (f"{board}/jobs/9", "http://[", "x" * 9000, "%"):
        assert ops.get("/ops/jobs", params={"q": name}).status_code == 404


def test_a_tracked_job_that_cannot_be_checked_is_listed_as_overdue(world, ops):
    world.web.serve("firm.example").fail(Reply(500))
    world.track("https://firm.example/jobs/1")
    world.sweep_after(0, 19 * HOUR)
    [row] = read(ops, "/ops/overdue", "tbody tr")
    assert "firm.example 1 19 hours" in row


def test_long_lists_come_a_page_at_a_time_and_can_be_searched(world, ops, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 4)
    lanes = [f"firm-{number}.example" for number in range(9)]
    world.add(*lanes, *(f"https://jobs.lever.co/firm-{number}" for number in range(5)))
    pages = [read(ops, "/ops/lanes", "tbody th", sort="name", page=n) for n in (1, 2, 3, 4)]
    assert pages == [lanes[:4], lanes[4:8], [lanes[8], "lever"], []]
    assert read(ops, "/ops/lanes", ".turn a", page=3) == ["Previous"]
    assert read(ops, "/ops/lanes", "tbody th", sort="boards")[0] == "lever"
    assert read(ops, "/ops/lanes", "tbody th", q="FIRM-7") == ["firm-7.example"]

    def boards(**params):
        return read(ops, "/ops/lanes/lever", "[aria-labelledby=boards] .address", **params)

    assert (len(boards()), len(boards(page=2)), boards(q="%")) == (4, 1, [])
    assert boards(q="Firm-3") == ["https://jobs.lever.co/firm-3"]


def test_nonsense_in_the_address_is_no_error_of_ours(world, ops):
    world.add("https://jobs.lever.co/acme")
    for value in ("9" * 30, "²", "\0'"):
        params = dict.fromkeys(("page", "window", "sort", "q", "id", "lane", "url"), value)
        for path in ("", "/lanes", "/lanes/lever", "/holds", "/review", "/board", "/lanes/%00"):
            assert ops.get(f"/ops{path}", params=params).status_code in (200, 404)


def test_a_share_is_never_rounded_to_all_or_nothing():
    shown = [views.percent(share) for share in (0, 1e-7, 0.5, 0.99999, 1, -2.5)]
    assert shown == ["0%", "<0.1%", "50%", ">99.9%", "100%", "-250%"]


def test_a_lane_s_page_says_when_its_backlog_of_details_will_end(world, ops, monkeypatch):
    monkeypatch.setattr("stillopen.sources.kit.listings.MAX_LISTING_BYTES", 2000)
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker", "Porter", "Waiter"))
    vendor.server.fail(Reply(500), path="/v1/boards/acme/jobs/")
    world.sweep()
    assert "4 details to fetch, done in 4" in read(ops, "/ops/lanes/greenhouse")[0]
