"""Cookies within a visit, and what is passed on through a redirect."""

import pytest

from stillopen.gate.gate import Caller
from stillopen.model.http import Request, UnreachableError
from stillopen.model.times import DAY, HOUR
from stillopen.sim.sites import CareerSite
from stillopen.sim.web import Reply, redirect


def visit(world, *urls, source=""):
    fetch = world.context().gate.fetcher(Caller("board", source=source))
    return [world.run(fetch(Request(url))) for url in urls]


@pytest.mark.parametrize(
    ("cookie", "url", "is_sent"),
    [
        ("id=1", "https://www.a.co.uk/jobs/2", True),
        ("id=1", "https://www.a.co.uk/other", False),
        ("id=1; Path=/", "https://deep.www.a.co.uk/", False),
        ("id=1; Path=/", "https://sso.a.co.uk/", False),
        ("id=1; Path=/; Domain=a.co.uk; SameSite=Lax; Partitioned", "https://sso.a.co.uk/", True),
        ("id=1; Path=/; Domain=co.uk", "https://b.co.uk/", False),
        ("id=1; Path=/; Domain=b.co.uk", "https://b.co.uk/", False),
        ("id=1; Secure", "http://www.a.co.uk/jobs/2", False),
        ("id=1; Max-Age=0", "https://www.a.co.uk/jobs/2", False),
        ("id=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "https://www.a.co.uk/jobs/2", False),
        ("id=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT", "https://www.a.co.uk/jobs/2", True),
        ("id=1; Expires=never; Version=1", "https://www.a.co.uk/jobs/2", True),
        ("id=1\x01", "https://www.a.co.uk/jobs/2", False),
    ],
)
def test_a_cookie_goes_where_a_browser_would_send_it(world, cookie, url, is_sent):
    server = world.web.serve("*.co.uk")
    server.fail(Reply(cookies=[cookie]), times=1)
    visit(world, "https://www.a.co.uk/jobs/1", url)
    assert server.log[-1].cookies == ({"id": "1"} if is_sent else {})


@pytest.mark.parametrize(("source", "kept"), [("", {"a": "x=,y", "b": '"2"'}), ("workday", {})])
def test_cookies_last_for_one_visit_unless_the_vendor_wants_none(world, source, kept):
    server = world.web.serve("a.example")
    server.fail(Reply(cookies=["a=x=,y", 'b="2"']))
    first, _ = visit(world, "https://a.example/", "https://a.example/", source=source)
    visit(world, "https://a.example/", source=source)
    assert first.cookies == {"a": "x=,y", "b": '"2"'}
    assert [hit.cookies for hit in server.log[1:]] == [{}, kept, {}]


@pytest.mark.parametrize("source", ["", "workday"])
def test_a_redirect_to_itself_with_a_new_cookie_is_no_loop(world, source):
    bounce = Reply(302, headers={"Location": "/job"}, cookies=["seen=1"])
    world.web.serve("a.example", handler=lambda hit: Reply() if hit.cookies else bounce)
    assert visit(world, "https://a.example/job", source=source)[0].status == 200


@pytest.mark.parametrize("flag", ["", "?checked=1"])
def test_behind_a_cookie_check_a_new_title_is_still_only_an_edit(world, flag):
    site = CareerSite(world.web, "acme.example", "Baker", "Driver")

    def cookie_check(hit):
        if hit.path.startswith("/careers/1001") and "seen" not in hit.cookies:
            return Reply(302, headers={"Location": hit.path + flag}, cookies=["seen=1"])
        return None

    site.server.faults.append(cookie_check)
    world.add(site.url)
    world.sweep()
    site.jobs[0].title, site.jobs[0].listed = "Kiln Operator", False
    world.sweep_after(DAY, HOUR, HOUR)
    assert world.titles() == ["Driver", "Kiln Operator"]


def test_a_redirect_to_itself_with_the_same_cookie_is_a_loop(world):
    server = world.web.serve("a.example")
    server.fail(Reply(302, headers={"Location": "/job"}, cookies=["seen=1"]))
    with pytest.raises(UnreachableError, match="redirected 2 times"):
        world.fetch("https://a.example/job")


@pytest.mark.parametrize(
    ("start", "target", "is_kept"),
    [
        ("https://a.example/1", "/2", True),
        ("http://a.example/1", "https://a.example/2", True),
        ("https://a.example/1", "http://a.example/2", False),
        ("https://a.example/1", "https://a.example:8443/2", False),
        ("https://a.example/1", "https://www.a.example/2", False),
    ],
)
def test_a_sources_headers_stay_with_their_host(world, start, target, is_kept):
    server = world.web.serve("a.example", "www.a.example")
    server.fail(redirect(target), path="/1")
    secrets = {"authorization": "Bearer t", "x-csrf-token": "t", "cookie": "own=t"}
    world.fetch(start, headers={**secrets, "Accept": "text/html"})
    sent = server.log[-1].headers
    assert sent["accept"] == "text/html"
    assert {name: sent[name] for name in secrets if name in sent} == (secrets if is_kept else {})
