"""Lanes, pauses, redirects and robots.txt, on virtual time."""

import asyncio
from contextlib import suppress
from email.utils import formatdate
from itertools import pairwise

import pytest

from stillopen.gate.gate import Caller
from stillopen.model.http import PausedError, Request, UnreachableError
from stillopen.model.lanes import LaneSetting
from stillopen.model.times import DAY, HOUR
from stillopen.sim.web import Reply, bot_wall, busiest, redirect
from stillopen.version import __version__


def site(world, *names, robots=None, address=""):
    def answer(hit):
        if hit.path != "/robots.txt":
            return Reply(body=b"fine")
        return robots and Reply(body=robots.encode())

    return world.web.serve(*names, handler=answer, address=address)


def fetch_all(world, urls, processes=1):
    gates = [world.context().gate for _ in range(processes)]

    async def one(number, url):
        with suppress(PausedError):
            return await gates[number % processes].fetcher(Caller(str(number)))(Request(url))

    async def work():
        return await asyncio.gather(*(one(*each) for each in enumerate(urls)))

    return world.run(work())


def failure(world, url):
    with pytest.raises(UnreachableError) as caught:
        world.fetch(url)
    return caught.value.observation


def gaps(hits):
    return [round(after.at - before.at, 2) for before, after in pairwise(hits)]


@pytest.mark.parametrize("processes", [1, 3])
@pytest.mark.parametrize("rate", [0.1, 1, 20])
def test_subdomains_share_one_budget_and_use_it_all(world, rate, processes):
    world.configure(rate=rate)
    server = site(world, "*.vendor.example")
    server.latency = 2 / rate
    fetch_all(world, [f"https://t{n}.vendor.example/" for n in range(20)], processes)
    assert len(server.log) == 40
    assert min(gaps(server.log)) >= round(1 / rate, 2)
    assert 39 / rate / (server.log[-1].at - server.log[0].at) > 0.9


def test_the_user_agent_is_honest_and_cannot_be_overridden(world):
    world.configure(contact="https://jobs.example/about")
    server = site(world, "a.example")
    world.fetch("https://a.example/", headers={"User-Agent": "Mozilla/5.0"})
    agents = {hit.headers["user-agent"] for hit in server.log}
    assert agents == {f"stillopen/{__version__} (+https://jobs.example/about)"}


def test_a_lanes_setting_gathers_hosts_and_sets_their_rate_and_requests_in_flight(world):
    world.configure(lanes={"both": LaneSetting(10, 2, ("a.example", "b.example"))})
    first, second = site(world, "a.example"), site(world, "b.example")
    first.latency = second.latency = 1
    fetch_all(world, [f"https://{host}.example/{n}" for host in "ab" for n in range(5)])
    assert busiest([*first.log, *second.log], 1) == 2
    assert list(world.lanes()) == ["both"]


@pytest.mark.parametrize(
    ("status", "retry_after", "pause"),
    [(429, "90", 90), (429, "date", 90), (429, None, 60), (429, "0", 60), (503, "90", 90)],
)
def test_one_tenants_refusal_pauses_the_vendor_and_nobody_else(world, status, retry_after, pause):
    server = site(world, "*.vendor.example")
    site(world, "other.example")
    world.web.cname("careers.acme.example", "edge.vendor.example")
    value = formatdate(world.now() + 91, usegmt=True) if retry_after == "date" else retry_after
    server.fail(Reply(status, headers={"Retry-After": value} if value else {}), times=1)

    assert world.fetch("https://globex.vendor.example/").status == status
    with pytest.raises(PausedError) as paused:
        world.fetch("https://careers.acme.example/")
    assert paused.value.until == pytest.approx(server.log[-1].at + pause, abs=0.01)
    assert world.fetch("https://other.example/").status == 200
    assert len(server.log) == 2


def test_slots_already_taken_are_given_up_when_a_pause_begins(world):
    world.configure(rate=10)
    server = site(world, "a.example")
    server.fail(Reply(429), path="/3")
    fetch_all(world, [f"https://a.example/{n}" for n in range(20)], processes=2)
    assert server.log[-1].status == 429


def test_after_a_pause_comes_one_trial_then_half_rate_and_a_gradual_return(world):
    server = site(world, "a.example")
    server.fail(Reply(429), times=1)
    world.fetch("https://a.example/")
    world.wait(60)
    server.fail(Reply(delay=10), times=1)
    fetch_all(world, [f"https://a.example/{n}" for n in range(60)], processes=2)
    trial, *rest = gaps(server.log[2:])
    assert trial >= 10
    assert rest[0] == 2 and 1.2 < rest[25] < 1.8 and rest[-1] == 1


@pytest.mark.parametrize("reply", [Reply(403), Reply(502), Reply(delay=99), bot_wall()])
def test_a_run_of_refusals_pauses_the_lane_though_robots_txt_is_served(world, reply):
    server = site(world, "*.vendor.example", robots="User-agent: *")
    server.fail(reply)
    for number in range(5):
        with suppress(UnreachableError):
            world.fetch(f"https://t{number}.vendor.example/", board=str(number))
    assert world.lanes()["vendor.example"]["state"] == "paused"


def test_a_403_that_the_source_reads_as_an_answer_is_no_refusal(world):
    site(world, "a.example").fail(Reply(403))
    for number in range(6):
        world.fetch("https://a.example/", board=str(number), is_answer=lambda response: True)
    assert world.lanes()["a.example"]["state"] == "ok"


def test_rate_limit_headers_slow_us_and_never_speed_us_up(world):
    server = site(world, "a.example")
    server.fail(Reply(headers={"RateLimit": '"x";r=1000;t=1'}), times=2)
    server.fail(Reply(headers={"RateLimit": '"x";r=4;t=20'}), times=1)
    server.fail(Reply(), times=1)
    server.fail(Reply(headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "500"}), times=1)
    for _ in range(5):
        world.fetch("https://a.example/")
    assert gaps(server.log) == [1, 1, 1, 5, 5]
    with pytest.raises(PausedError):
        world.fetch("https://a.example/")


def test_robots_txt_is_fetched_once_a_day_for_each_origin_across_processes(world):
    server = site(world, "a.example", robots="User-agent: *\nDisallow: /private")
    fetch_all(world, [f"https://a.example/{n}" for n in range(5)])
    world.wait(23 * HOUR)
    assert failure(world, "https://a.example/private").outcome == "blocked"
    world.fetch("http://a.example/")
    world.wait(2 * HOUR)
    world.fetch("https://a.example/")
    asked = [hit.url.scheme for hit in server.log if hit.path == "/robots.txt"]
    assert asked == ["https", "http", "https"]
    assert "/private" not in [hit.path for hit in server.log]


@pytest.mark.parametrize(
    ("reply", "readable"),
    [
        (Reply(401), True),
        (Reply(403), True),
        (redirect("https://lapsed.example/robots.txt"), True),
        (redirect("/robots.txt"), True),
        (Reply(500), False),
        (Reply(429), False),
        (Reply(delay=99), False),
    ],
)
def test_what_a_failing_robots_txt_means(world, reply, readable):
    server = site(world, "a.example")
    server.fail(reply, path="/robots.txt")
    with suppress(UnreachableError):
        world.fetch("https://a.example/jobs")
    assert (server.log[-1].path == "/jobs") is readable


def test_an_unreachable_robots_txt_falls_back_on_a_copy_for_30_days(world):
    server = site(world, "a.example", robots="User-agent: *\nDisallow: /private")
    world.fetch("https://a.example/")
    server.fail(Reply(500), path="/robots.txt")
    world.wait(29 * DAY)
    assert world.fetch("https://a.example/").status == 200
    assert failure(world, "https://a.example/private").rule == "robots"
    world.wait(2 * DAY)
    assert failure(world, "https://a.example/").rule == "robots_unreachable"


def test_a_redirected_robots_txt_binds_the_first_host(world):
    site(world, "a.example").fail(redirect("https://b.example/robots.txt"), path="/robots.txt")
    site(world, "b.example", robots="User-agent: *\nDisallow: /")
    assert failure(world, "https://a.example/").rule == "robots"


def test_crawl_delay_slows_its_host_without_idling_the_lane(world):
    world.configure(rate=10)
    slow = site(world, "slow.vendor.example", robots="User-agent: *\nCrawl-delay: 7")
    quick = site(world, "quick.vendor.example")
    urls = [
        f"https://{host}.vendor.example/{n}"
        for host, count in (("slow", 6), ("quick", 100))
        for n in range(count)
    ]
    fetch_all(world, urls, processes=2)
    assert min(gaps([hit for hit in slow.log if hit.path != "/robots.txt"])) >= 7
    assert slow.log[2].at - slow.log[1].at >= 7
    assert quick.log[-1].at - quick.log[0].at < 11.5


def test_each_redirect_hop_pays_its_own_lane_and_obeys_its_robots_txt(world):
    target = site(world, "b.example", robots="User-agent: *\nDisallow: /private")
    for n in range(8):
        site(world, f"a{n}.example").fail(redirect(f"https://b.example/{n or 'private'}"))
    assert failure(world, "https://a0.example/").rule == "robots"
    answers = fetch_all(world, [f"https://a{n}.example/" for n in range(1, 8)])
    assert (answers[0].url, answers[0].history) == ("https://b.example/1", ("https://a1.example/",))
    assert min(gaps(target.log)) >= 1


def test_a_hop_into_a_paused_lane_defers(world):
    site(world, "a.example").fail(redirect("https://b.example/"))
    site(world, "b.example").fail(Reply(429))
    world.fetch("https://b.example/")
    with pytest.raises(PausedError, match=r"b\.example"):
        world.fetch("https://a.example/")


def test_ten_redirects_are_followed_and_no_more(world):
    def countdown(hit):
        left = hit.path[1:]
        return redirect(f"/{int(left) - 1}") if left.isdigit() and int(left) else Reply()

    world.web.serve("a.example", handler=countdown)
    assert len(world.fetch("https://a.example/10").history) == 10
    assert failure(world, "https://a.example/11").rule == "redirect_loop"


@pytest.mark.parametrize(
    ("target", "rule"),
    [
        ("https://inside.example/", "non_public_address"),
        ("http://10.0.0.1/", "non_public_address"),
        ("http://[::ffff:10.0.0.1]/", "non_public_address"),
        ("file:///etc/hosts", "bad_redirect"),
        ("https://user:word@a.example/", "bad_redirect"),
    ],
)
def test_a_redirect_to_where_we_may_not_go_is_an_error(world, target, rule):
    site(world, "a.example").fail(redirect(target))
    inside = site(world, "inside.example", "10.0.0.1", address="10.0.0.1")
    seen = failure(world, "https://a.example/")
    assert (seen.outcome, seen.rule, inside.log) == ("error", rule, [])


def test_a_vendors_published_limit_holds_whatever_the_rate(world):
    world.configure(rate=50)
    server = site(world, "api.rippling.com")
    fetch_all(world, [f"https://api.rippling.com/{n}" for n in range(200)], processes=2)
    assert 95 <= busiest(server.log, 600) <= 100 and busiest(server.log, 5) >= 40
