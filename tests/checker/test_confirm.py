"""`check --confirm` calls a job gone only if it is, whatever else happens to its site."""

import asyncio
from random import Random

import pytest

from stillopen.model.checks import JobLink
from stillopen.model.times import DAY, MINUTE
from stillopen.service.check_estimate import estimate
from stillopen.service.confirm import new_check
from stillopen.service.replay import check_and_save, replay
from stillopen.settings import Settings
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply, bot_wall, busiest, html_reply, redirect
from tests.support.urls import job_url

WAIT = 10 * MINUTE
VENDORS = [Greenhouse, Lever, Ashby, Recruitee, Personio]
ROLES = ["Baker", "Cook", "Welder", "Nurse", "Driver"]
NOT_FOUND = Reply(404, b"Not Found")
DEFAULT_PAGE = html_reply("<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1>")
NOTICE = page("Sorry", "<p>This position has been filled.</p>")


def confirm(world, *urls, wait=WAIT):
    """Each link's verdict, or for an unknown one its rule."""
    results = world.check(*urls, confirm=wait)
    return [each.rule if each.verdict == "unknown" else each.verdict for each in results]


def new_site(world, jobs=3, host="acme.example"):
    site = CareerSite(world.web, host, *(ROLES[n % 5] for n in range(jobs)))
    return site, [site.url_of(job) for job in site.jobs]


def new_board(vendor, slug="acme", jobs=3):
    vendor.open_board(slug, *(ROLES[n % 5] for n in range(jobs)))
    return [job_url(vendor, slug, job) for job in vendor.boards[slug]]


def fail_between(world, server, start, end, reply, path="/"):
    began_at = world.now()

    def fault(hit):
        is_hit = hit.path != "/robots.txt" and hit.path.startswith(path)
        return reply if is_hit and start <= hit.at - began_at < end else None

    server.faults.append(fault)


def test_a_removed_job_is_looked_at_twice_and_nothing_is_stored(world):
    site, urls = new_site(world)
    del site.jobs[0]
    results = world.check(*urls, confirm=WAIT)
    assert [each.verdict for each in results] == ["gone", "open", "open"]
    assert "seen twice" in results[0].reason and results[0].rule == "http_404"
    first, second = (hit.at for hit in site.server.log if "1001" in hit.path)
    assert WAIT <= second - first < WAIT + MINUTE
    assert world.rows("jobs") == world.rows("boards") == world.rows("observations") == []


def test_there_is_no_wait_if_no_job_seems_gone(world):
    _, urls = new_site(world)
    began_at = world.now()
    assert confirm(world, *urls, "nobody.example/jobs/1") == ["open"] * 3 + ["no_such_host"]
    assert world.now() - began_at < 10


@pytest.mark.parametrize("listed", [1, 2])
def test_a_job_on_the_careers_page_is_the_control_if_the_list_has_no_live_one(world, listed):
    site, urls = new_site(world)
    del site.jobs[:2]
    assert confirm(world, *urls[:listed]) == ["gone"] * listed


def test_a_careers_page_that_shows_no_jobs_has_dropped_them_all(world):
    site, urls = new_site(world)
    site.jobs.clear()
    assert confirm(world, *urls) == ["gone"] * 3


def test_a_site_that_is_back_by_the_second_look_has_lost_only_what_it_removed(world):
    site, urls = new_site(world)
    del site.jobs[0]
    fail_between(world, site.server, 0, WAIT / 2, NOT_FOUND)
    assert confirm(world, *urls) == ["gone", "open", "open"]


@pytest.mark.parametrize("reply", [Reply(500), DEFAULT_PAGE, redirect("/")])
def test_a_job_that_seems_gone_only_once_its_site_is_back_still_gets_two_looks(world, reply):
    (site, urls), (other, [removed, _]) = new_site(world), new_site(world, 2, "globex.example")
    del site.jobs[0], other.jobs[0]
    fail_between(world, site.server, 0, WAIT / 2, reply, "/careers/")
    assert confirm(world, *urls, removed) == ["gone", "open", "open", "gone"]
    first, second = (hit.at for hit in site.server.log if hit.status == 404 and "1001" in hit.path)
    assert second - first >= WAIT


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize(
    ("pages", "rule"),
    [
        ({"/": NOT_FOUND}, "no_control"),
        ({"/careers": NOT_FOUND}, "no_control"),
        ({"/careers/": NOT_FOUND}, "contradiction"),
        ({"/careers": NOT_FOUND, "/": DEFAULT_PAGE}, "no_control"),
        (
            {"/careers": NOT_FOUND, "/": html_reply("<h1>Hotel Wi-Fi</h1><p>Enjoy</p>")},
            "no_control",
        ),
    ],
    ids=["whole site", "careers part", "job pages", "default page", "portal"],
)
def test_an_outage_that_answers_404_is_unknown(world, jobs, pages, rule):
    site, urls = new_site(world)
    for path, reply in pages.items():
        site.server.fail(reply, path=path)
    assert confirm(world, *urls[:jobs]) == [rule] * jobs


@pytest.mark.parametrize("wait", [WAIT, 4 * DAY])
def test_all_jobs_lost_behind_a_list_that_scripts_draw_are_unknown_after_any_wait(world, wait):
    site, urls = new_site(world)
    site.pages["/careers"] = page("Careers", "<p>Come and work with us.</p>")
    site.server.fail(NOT_FOUND, path="/careers/")
    assert confirm(world, *urls, wait=wait) == ["total_loss"] * 3


def test_one_job_is_unknown_if_the_jobs_that_its_site_lists_are_gone_too(world):
    site, urls = new_site(world)
    site.jobs[0].listed = False
    site.server.fail(NOT_FOUND, path="/careers/")
    assert confirm(world, urls[0]) == ["total_loss"]


def test_one_job_is_unknown_if_those_that_showed_at_first_have_gone_too(world):
    site, urls = new_site(world)
    site.pages["/careers"] = page("Careers", "<p>Come and work with us.</p>")
    site.server.fail(NOT_FOUND, path="/careers/1001")
    fail_between(world, site.server, WAIT / 2, DAY, NOT_FOUND, "/careers/")
    assert confirm(world, *urls) == ["total_loss", "open", "open"]


def test_a_closing_notice_is_believed_although_the_site_links_to_the_job(world):
    site, urls = new_site(world, 2)
    site.server.fail(NOTICE, path="/careers/")
    assert confirm(world, *urls) == ["gone", "gone"]


def test_the_list_above_a_job_contradicts_it_in_any_language(world):
    site, _ = new_site(world, 2)
    urls = [f"https://acme.example/lavori/{n}" for n in (1001, 1002)]
    shown = site.jobs[1].page()
    site.pages["/lavori/1002"] = html_reply(shown.body.decode() + '<a href="/lavori">Su</a>')
    site.pages["/lavori"] = page("Lavori", link_list([(url, "Fornaio") for url in urls]))
    assert confirm(world, *urls) == ["contradiction", "open"]


def test_an_outage_that_begins_just_after_the_control_is_noticed(world):
    site, urls = new_site(world)
    site.jobs[0].listed = False
    looks = []

    def fault(hit):
        looks.extend([hit] if "1001" in hit.path else [])
        return NOT_FOUND if "1001" in hit.path or len(looks) > 1 else None

    site.server.faults.append(fault)
    assert confirm(world, *urls) == ["no_control", "open", "open"]


def test_a_control_is_renewed_while_a_slow_site_is_looked_at(world):
    site, urls = new_site(world, 25)
    site.pages["/robots.txt"] = Reply(body=b"User-agent: *\nCrawl-delay: 60")
    del site.jobs[:24]
    assert confirm(world, *urls) == ["gone"] * 24 + ["open"]


@pytest.mark.parametrize(("reply", "rule"), [(bot_wall(), "bot_wall"), (Reply(500), "http_5xx")])
def test_a_failure_at_the_second_look_is_unknown(world, reply, rule):
    site, urls = new_site(world)
    del site.jobs[0]
    fail_between(world, site.server, WAIT / 2, DAY, reply)
    [result, *_] = world.check(*urls, confirm=WAIT)
    assert result.verdict == "unknown" and result.reason.startswith("not confirmed")
    assert result.rule in (rule, "paused")


@pytest.mark.parametrize("start", [0, WAIT])
@pytest.mark.parametrize("at_vendor", [False, True])
def test_a_429_at_either_look_is_waited_out_for_as_long_as_the_wait(world, start, at_vendor):
    if at_vendor:
        host = Greenhouse(world.web)
        urls, jobs = new_board(host), host.boards["acme"]
    else:
        host, urls = new_site(world)
        jobs = host.jobs
    del jobs[0]
    refusal = Reply(429, headers={"Retry-After": "300"})
    fail_between(world, host.server, start, start + 100, refusal)
    assert confirm(world, *urls) == ["gone", "open", "open"]
    [refused] = [hit for hit in host.server.log if hit.status == 429]
    assert not [hit for hit in host.server.log if 0 < hit.at - refused.at < 300]


@pytest.mark.parametrize("reply", [NOT_FOUND, Reply(502)])
def test_unrelated_sites_that_fail_together_point_to_this_machine(world, reply):
    sites = [new_site(world, 2, f"firm-{n}.example") for n in range(3)]
    for site, _ in sites:
        del site.jobs[0]
        fail_between(world, site.server, WAIT / 2, DAY, reply)
    urls = [url for _, each in sites for url in each]
    assert confirm(world, *urls) == ["own_trouble", "open"] * 3


@pytest.mark.parametrize("answer", [redirect("/"), page("Hoppla", "<p>Tyhjä paikka on.</p>")])
def test_a_soft_404_is_gone_if_a_made_up_address_answers_alike(world, answer):
    site, urls = new_site(world)
    usual = site.server.handler
    site.server.handler = lambda hit: usual(hit) or (None if "robots" in hit.path else answer)
    del site.jobs[0]
    site.server.fail(answer, path="/careers/1002")
    results = world.check(*urls, confirm=WAIT)
    assert [each.verdict for each in results] == ["gone", "unknown", "open"]
    assert results[0].rule == "like_made_up" and "still links" in results[1].reason


@pytest.mark.parametrize("is_removed", [False, True])
def test_an_outage_page_is_not_the_first_of_two_soft_404s(world, is_removed):
    site, urls = new_site(world)
    answer, usual = page("Hoppla", "<p>Tyhjä paikka on.</p>"), site.server.handler
    site.server.handler = lambda hit: usual(hit) or (None if "robots" in hit.path else answer)
    site.jobs[0].listed = False
    fail_between(world, site.server, 0, WAIT / 2, page("Huolto", "<p>Palaamme pian.</p>"))
    end = DAY if is_removed else 1.5 * WAIT
    fail_between(world, site.server, WAIT / 2, end, answer, "/careers/1001")
    assert confirm(world, urls[0]) == ["gone" if is_removed else "open"]


def test_the_same_redirect_twice_needs_no_third_look(world):
    site, urls = new_site(world)
    answer, usual = redirect("/"), site.server.handler
    site.server.handler = lambda hit: usual(hit) or (None if "robots" in hit.path else answer)
    del site.jobs[0]
    began_at = world.now()
    assert confirm(world, urls[0]) == ["gone"]
    assert world.now() - began_at < 2 * WAIT


@pytest.mark.parametrize("kind", VENDORS)
@pytest.mark.parametrize("links", [1, 3])
def test_a_vendors_removed_job_is_gone_and_its_renamed_board_is_a_broken_link(world, kind, links):
    vendor = kind(world.web)
    urls = new_board(vendor)[:links] + new_board(vendor, "globex")[:links]
    del vendor.boards["acme"][0]
    vendor.boards["globex-inc"] = vendor.boards.pop("globex")
    expected = ["gone", "open", "open"][:links] + ["board_missing"] * links
    assert confirm(world, *urls) == confirm(world, *urls, wait=None) == expected


def test_a_missing_board_costs_a_few_requests_however_many_links_it_has(world):
    vendor = Greenhouse(world.web)
    urls = new_board(vendor, jobs=50)
    del vendor.boards["acme"]
    assert set(confirm(world, *urls, wait=None)) == {"board_missing"}
    assert len(vendor.server.log) == 5


def test_jobs_that_show_although_their_listing_is_missing_are_all_looked_at(world):
    vendor = Personio(world.web)
    urls = new_board(vendor, jobs=6)
    vendor.server.fail(NOT_FOUND, path="/xml")
    assert confirm(world, *urls, wait=None) == ["open"] * 6


@pytest.mark.parametrize(("refusals", "expected"), [(1, "board_missing"), (None, "http_429")])
def test_a_429_does_not_hide_that_a_board_is_missing(world, refusals, expected):
    vendor, refused = Greenhouse(world.web), []

    def fault(hit):
        if hit.path.endswith("/jobs") and len(refused) != refusals:
            refused.append(hit)
            return Reply(429, headers={"Retry-After": "5"})
        return None

    vendor.server.faults.append(fault)
    assert confirm(world, f"{vendor.board_url('acme')}/jobs/7", wait=None) == [expected]


@pytest.mark.parametrize("kind", VENDORS)
def test_a_vendor_that_answers_404_for_everything_at_the_second_look_closes_nothing(world, kind):
    vendor = kind(world.web)
    urls = new_board(vendor)
    del vendor.boards["acme"][0]
    fail_between(world, vendor.server, WAIT / 2, DAY, NOT_FOUND)
    assert confirm(world, *urls) == ["board_missing", "open", "open"]


@pytest.mark.parametrize(
    ("kind", "boards", "jobs", "expected"),
    [
        (Greenhouse, 1, 2, "gone"),
        (Greenhouse, 1, 3, "total_loss"),
        (Greenhouse, 5, 1, "incident"),
        (Personio, 1, 1, "collapse"),
    ],
)
def test_an_emptied_board_is_believed_only_if_it_is_small_and_alone(
    world, kind, boards, jobs, expected
):
    vendor = kind(world.web)
    urls = [url for n in range(boards) for url in new_board(vendor, f"firm{n}", jobs)]
    for each in vendor.boards.values():
        each.clear()
    assert set(confirm(world, *urls)) == {expected}


def test_an_embedded_jobs_control_is_its_vendors_board(world):
    vendor, site = Greenhouse(world.web), CareerSite(world.web, "acme.example")
    vendor.open_board("acme", "Baker")
    script = '<script src="https://boards.greenhouse.io/embed/job_board/js?for=acme"></script>'
    site.server.fail(page("Careers", f'<div id="grnhse_app"></div>{script}'))
    urls = [f"{site.url}?gh_jid={number}" for number in (1001, 7, 8)]
    assert confirm(world, *urls) == ["open", "gone", "gone"]
    del vendor.boards["acme"]
    assert confirm(world, *urls) == ["board_missing"] * 3


def test_an_interrupt_during_the_wait_reports_the_unconfirmed_as_unknown(world):
    site, urls = new_site(world, 2)
    del site.jobs[0]
    results, stages = {}, []
    check = new_check(
        world.db, world.network(), world.settings, results.__setitem__, WAIT, stages.append
    )
    links = map(JobLink, [*urls, "nobody.example/jobs/1"])
    with pytest.raises(TimeoutError):
        world.run(asyncio.wait_for(check.run(links), WAIT / 2))
    assert [(results[n].verdict, results[n].rule) for n in range(3)] == [
        ("unknown", "unconfirmed"),
        ("open", "job_markup"),
        ("unknown", "no_such_host"),
    ]
    assert stages[-1].stage == "waiting" and abs(stages[-1].done - WAIT / 2) < 10


def test_a_confirmed_check_replays_with_its_controls(world, tmp_path):
    (site, urls), (down, more) = new_site(world), new_site(world, 1, "globex.example")
    del site.jobs[0]
    down.server.fail(NOT_FOUND)
    file, saved, links = tmp_path / "a.warc.gz", {}, list(map(JobLink, urls + more))
    network = world.network()
    world.run(check_and_save(file, world.db, network, world.settings, links, saved.__setitem__, 60))

    def replayed(**options):
        results = {}
        asyncio.run(replay(file, Settings(), [], results.__setitem__, **options))
        return [results[n].rule for n in range(4)]

    rules = ["http_404", "job_markup", "job_markup", "no_control"]
    assert [saved[n].rule for n in range(4)] == replayed(confirm=True) == rules
    assert replayed()[3] == "http_404"


@pytest.mark.parametrize("all_gone", [False, True])
def test_the_estimate_is_close_to_what_a_check_costs(world, all_gone):
    (site, urls), vendor = new_site(world, 13), Greenhouse(world.web)
    urls = urls[:12] + new_board(vendor, jobs=6)[:5] + new_board(vendor, "globex")[:1]
    if all_gone:
        del site.jobs[:12], vendor.boards["acme"][:5], vendor.boards["globex"][0]
    found, began_at = estimate(map(JobLink, urls), world.settings, WAIT), world.now()
    assert set(confirm(world, *urls)) == {"gone" if all_gone else "open"}
    cost = found.if_all_gone if all_gone else found.if_all_open
    assert cost.requests == pytest.approx(len(site.server.log + vendor.server.log), abs=1)
    assert cost.seconds == pytest.approx(world.now() - began_at, abs=3)


OUTAGES = [
    (NOT_FOUND, "/"),
    (NOT_FOUND, "/careers"),
    (NOT_FOUND, "/careers/"),
    (Reply(410, b"Gone"), "/careers/"),
    (Reply(503), "/"),
    (DEFAULT_PAGE, "/"),
    (redirect("/"), "/careers/"),
    (page("Page not found", ""), "/careers"),
]


@pytest.mark.parametrize(
    ("seed", "size"),
    [(0, 10), *(pytest.param(seed, 50, marks=pytest.mark.slow) for seed in range(1, 9))],
)
def test_a_list_through_an_outage_a_429_and_a_renamed_board_loses_only_its_removed_jobs(
    world, seed, size
):
    """The list has 20 employers with `size` links each."""
    chance, vendors = Random(seed), [kind(world.web) for kind in VENDORS]
    sites = [new_site(world, size, f"firm-{n}.example") for n in range(10)]
    employers = [(site.jobs, urls) for site, urls in sites]
    for n in range(10):
        urls = new_board(vendors[n % 5], f"firm{n}", size)
        employers.append((vendors[n % 5].boards[f"firm{n}"], urls))
    removed = set()
    for jobs, urls in employers:
        for at in sorted(chance.sample(range(size), chance.randint(1, size // 4)), reverse=True):
            del jobs[at]
            removed.add(urls[at])

    (down, in_outage), (brief, _), (busy, _) = sites[:3]
    fail_between(world, down.server, 0, DAY, *OUTAGES[seed % len(OUTAGES)])
    fail_between(world, brief.server, chance.uniform(0, size), WAIT / 2, *chance.choice(OUTAGES))
    for server in (busy.server, chance.choice(vendors).server):
        refusal = Reply(429, headers={"Retry-After": str(chance.choice([5, 100, 400]))})
        start = chance.choice([0, WAIT])
        server.faults.append(once_after(world.now() + start, refusal))
    n = chance.randrange(10)
    vendors[n % 5].boards["renamed"] = vendors[n % 5].boards.pop(f"firm{n}")
    renamed = set(employers[10 + n][1])
    links = [url for _, urls in employers for url in urls]
    chance.shuffle(links)

    found = dict(zip(links, confirm(world, *links), strict=True))

    def having(verdict):
        return {url for url in links if found[url] == verdict}

    assert having("gone") == removed - renamed - set(in_outage)
    assert having("board_missing") == renamed
    assert having("open") == set(links) - removed - renamed - set(in_outage)
    servers = [each.server for each in vendors] + [site.server for site, _ in sites]
    assert sum(hit.status == 429 for server in servers for hit in server.log) == 2
    assert max(busiest(server.log, 10) for server in servers) <= 11


def once_after(start, reply):
    replies = iter([reply])
    return lambda hit: next(replies, None) if hit.at >= start else None
