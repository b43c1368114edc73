"""Boards that move from an employer's pages to a vendor's source, and those that fall back."""

from contextlib import contextmanager
from html import escape
from unittest.mock import AsyncMock, patch

import pytest
from yarl import URL

from stillopen.checker.adoption import Adoption
from stillopen.model.checks import JobLink
from stillopen.model.http import Request
from stillopen.model.times import DAY, HOUR
from stillopen.service import following, lists
from stillopen.service.addresses import job_id_at
from stillopen.service.importing.rows import SheetRow
from stillopen.sim.web import Reply, html_reply
from stillopen.sources.registry import SOURCES
from tests.sources.fakes import UNREACHABLE, job_page
from tests.sources.fixtures.zohorecruit import PAGE
from tests.sources.test_zohorecruit import Tenant
from tests.sources.vendors import all_vendors

VENDORS = {each.name: each for each in all_vendors()}
NEW = """adp adp_myjobs amazon applicantpro avature careerplug cornerstone coveto dayforce hireology
hiringthing homerun hrmdirect hrmos jobvite manatal pandape phenom radancy softgarden taleo trakstar
ukg"""
CNAMES = {"phenom": "acme.phenompeople.com", "radancy": "acme.talentbrew.com"}
MARKS = '<script src="https://tbcdn.talentbrew.com/a.js"></script><a href="/search-jobs">All</a>'


@contextmanager
def without_sources():
    """Behaves as a version that has no source for the vendor."""
    never = AsyncMock(return_value=False)
    with (
        patch.multiple(Adoption, by_address=never, by_marks=never, after_read=never),
        patch("stillopen.sources.locate.locate", return_value=None),
        patch("stillopen.sources.careers.discovery.locate_custom", return_value=None),
        patch("stillopen.sources.careers.discovery.SOURCES", {}),
    ):
        yield


class Employer:
    """A vendor's fixture, with plain pages for its jobs. `route` replaces the vendor's answers."""

    def __init__(self, world, name, *, by_dns=True):
        self.vendor = vendor = VENDORS[name]
        self.url, self.marks, self.has_source, self.route = vendor.board.url, "", False, None
        self.rows = [vendor.row, vendor.other() | {vendor.title_key: "Night Porter"}]
        if name == "homerun":
            self.rows = [vendor.row | {"page": f"{self.url}/head-cook"}]
        elif len({each.url for each in self.postings()}) == 1:
            self.rows.pop()  # This fixture gives all of its rows one address.
        self.pages = {each.url: each.title for each in self.postings()}
        self.world = world
        urls = (self.url, vendor.list_url, *vendor.setup, *self.pages)
        hosts = {vendor.board.host, *(URL(url).host for url in urls)}
        if by_dns and name in CNAMES:
            world.web.cname(vendor.board.host, CNAMES[name])
            hosts = {CNAMES[name]}
        world.web.serve(*hosts, handler=self.answer)

    def postings(self):
        return self.vendor.serving(*self.rows).read(self.vendor.board).postings

    def answer(self, hit):
        url, web = URL(str(hit.url)), self.vendor.serving(*self.rows)
        known = {URL(each): answer for each, answer in web.answers.items()}
        is_list = hit.path == URL(self.vendor.list_url).path
        pages = {URL(each): title for each, title in self.pages.items()}
        if url in pages:
            return html_reply(job_page(pages[url]).body.decode() + self.marks)
        if url == URL(self.url) and not (self.has_source and (is_list or url in known)):
            links = (f'<li><a href="{escape(u)}">{t}</a>' for u, t in self.pages.items())
            words = "<p>We are a family firm, and we look for people who like to cook.</p>" * 5
            return html_reply(f"<h1>Jobs at Acme</h1>{words}<ul>{''.join(links)}</ul>{self.marks}")
        if self.route and is_list:
            return self.route
        if not self.has_source or hit.path == "/robots.txt":
            return None
        found = known.get(url, web.otherwise if is_list or hit.path == "/search-jobs" else None)
        if callable(found):
            found = found(Request(str(hit.url), body=hit.body, headers=hit.headers))
        return found and Reply(found.status, found.body, found.headers)

    def store(self, how):
        with without_sources():
            if how == "site":
                self.world.add(self.url)
                self.world.sweep()
            self.world.track(*(JobLink(url, None, title) for url, title in self.pages.items()))
            self.world.sweep()
        self.has_source = True
        assert {row["source"] for row in self.world.boards()} == {how}
        assert len(names(self.world)) == len(self.pages)
        return names(self.world)


def names(world, status="live"):
    return sorted((job["id"], job["slug"], job["caller_ids"]) for job in world.jobs(status))


def sources(world):
    return [row["source"] for row in world.boards()]


def assert_undisturbed(world, before):
    assert names(world) == before
    assert [change for change, _ in world.events() if change != "updated"] == ["created"] * len(
        before
    )
    world.assert_consistent()


@pytest.mark.parametrize("how", ["site", "page"])
@pytest.mark.parametrize("name", NEW.split())
def test_stored_jobs_move_to_their_vendors_source(world, name, how):
    employer = Employer(world, name)
    before = employer.store(how)

    world.sweep_after(HOUR)

    assert [(row["source"], row["fallback"]) for row in world.boards()] == [(name, None)]
    assert_undisturbed(world, before)
    listed = {each.external_id for each in employer.postings()}
    assert {row.external_id for row in world.rows("jobs")} == listed


@pytest.mark.parametrize("how", ["site", "page"])
def test_marks_in_the_pages_show_a_custom_domain(world, how):
    employer = Employer(world, "radancy", by_dns=False)
    before = employer.store(how)
    employer.marks = MARKS

    world.sweep_after(HOUR, HOUR)

    assert sources(world) == ["radancy"]
    assert_undisturbed(world, before)
    [removed] = following.remove(world.db, [employer.url], world.now)
    assert removed.reason == "live jobs withdrawn: 2"


@pytest.mark.parametrize("was_known", [False, True])
def test_a_site_that_has_moved_to_its_vendors_source_stays_on_its_list(world, was_known):
    def sync(url):
        arguments = (world.db, world.settings, [SheetRow(url)], world.now, lambda _: "employers")
        done = lists.sync(*arguments, confirmed=range(10))
        return [each.outcome for each in done.results]

    employer = Employer(world, "jobvite")
    if was_known:
        world.add(employer.url)
        list(following.remove(world.db, [employer.url], world.now))
    with without_sources():
        sync(employer.url)
        world.sweep()
    employer.has_source = True
    world.sweep_after(HOUR)

    assert (sources(world), sync(employer.url)) == (["jobvite"], ["already_followed"])
    assert sync("jobs.lever.co/other") == ["added", "removed"]
    assert (sources(world), names(world, "any")) == (["lever"], [])


def test_jobs_at_other_addresses_are_matched_by_title_or_left_to_their_pages(world):
    employer = Employer(world, "phenom")
    old = {f"{employer.url}/jobs/{t.replace(' ', '-')}": t for t in employer.pages.values()}
    employer.pages = old | {f"{employer.url}/jobs/baker": "Baker"}
    before = employer.store("site")

    world.sweep_after(HOUR, DAY, DAY)

    assert sources(world) == ["phenom"]
    assert_undisturbed(world, before)
    del employer.pages[f"{employer.url}/jobs/baker"]
    world.sweep_after(DAY, HOUR)
    assert world.titles("closed") == ["Baker"]


def test_an_address_with_another_number_than_the_list_has_is_matched_by_title(world):
    employer = Employer(world, "careerplug")
    employer.pages.popitem()
    employer.pages[f"{employer.url.removesuffix('/jobs')}/jobs/777"] = "Night Porter"
    before = employer.store("site")

    world.sweep_after(HOUR, HOUR, DAY)

    assert sources(world) == ["careerplug"]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["site", "page"])
def test_a_list_that_lacks_every_open_job_moves_none(world, how):
    employer = Employer(world, "hireology")
    before = employer.store(how)
    employer.rows.clear()

    world.sweep_after(HOUR, DAY, DAY, DAY)

    assert sources(world) == [how]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["site", "page"])
def test_held_jobs_that_the_vendor_lists_are_open_again(world, how):
    employer = Employer(world, "hireology")
    before = employer.store(how)
    pages, employer.pages = employer.pages, {}
    employer.route = Reply(500)
    employer.url = "https://nowhere.example"
    world.sweep_after(HOUR, HOUR)
    assert all(row.hold for row in world.rows("jobs"))

    employer.pages, employer.route = pages, None
    world.sweep_after(2 * HOUR)

    assert sources(world) == ["hireology"]
    assert not any(row.hold for row in world.rows("jobs"))
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["site", "page"])
def test_jobs_move_to_a_source_that_finds_them_as_a_crawl_does(world, how):
    host = "acme.zohorecruit.eu"
    employer = Employer(world, "hireology")
    employer.url, employer.pages = PAGE, {f"{PAGE}/{n}/Cook-{n}": f"Cook {n}" for n in (1, 2)}
    world.web.serve(host, handler=employer.answer)
    before = employer.store(how)
    tenant = Tenant(world, 2)

    world.sweep_after(HOUR, HOUR)

    assert sources(world) == ["zohorecruit"]
    assert_undisturbed(world, before)
    tenant.closed.add("2")
    world.sweep_after(HOUR, HOUR)
    assert world.titles("closed") == ["Cook 2"]


def test_a_job_is_found_by_the_address_that_it_had(world):
    employer = Employer(world, "phenom")
    old = f"{employer.url}/jobs/head-cook"
    employer.pages = {old: "Head Cook"}
    with without_sources():
        world.add(employer.url)
        world.sweep()
    employer.has_source = True
    world.sweep_after(HOUR)

    assert world.job("Head Cook")["url"] != old
    with world.db.reading() as conn:
        assert job_id_at(conn, f"{old}?utm_source=mail") == 1


@pytest.mark.parametrize("how", ["site", "page"])
def test_a_board_that_is_added_again_takes_over_the_jobs(world, how):
    employer = Employer(world, "careerplug")
    before = employer.store(how)

    world.add(employer.url)
    world.sweep(everything=False)

    assert sources(world) == ["careerplug"]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["site", "page"])
def test_of_a_job_that_both_boards_serve_the_older_stays(world, how):
    employer = Employer(world, "hireology")
    before = employer.store(how)
    world.add(employer.url)
    with without_sources():
        world.sweep()
    assert len(names(world)) == 4

    world.sweep_after(HOUR, HOUR)

    assert (sources(world), names(world), world.titles("closed")) == (["hireology"], before, [])
    world.assert_consistent()


def test_tenants_of_one_host_get_a_board_each(world):
    employer = Employer(world, "jobvite")
    [url, _] = employer.pages
    employer.pages = {url.replace("/acme/", f"/acme{n}/"): "Head Cook" for n in range(7)}
    before = employer.store("page")
    listing = Reply(200, employer.vendor.body(employer.vendor.row))
    plain = employer.answer

    def answer(hit):
        tenant = hit.path.split("/")[1]
        if "/job/" in hit.path or tenant in ("robots.txt", "acme0"):
            return plain(hit)
        return Reply(200, listing.body.replace(b"/acme/", f"/{tenant}/".encode()))

    world.web.serve(employer.vendor.board.host, handler=answer)
    world.sweep_after(HOUR, HOUR)

    assert sorted(sources(world)) == ["jobvite"] * 6 + ["page"]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["site", "page"])
@pytest.mark.parametrize("misses", [1, 4])
def test_a_doubted_or_closed_job_keeps_its_history(world, how, misses):
    employer = Employer(world, "hireology")
    employer.store(how)
    employer.pages.popitem()
    employer.rows.pop()
    with without_sources():
        world.sweep_after(*[DAY] * misses)
    porter = world.job("Night Porter")
    assert porter["status"] == ("live" if misses == 1 else "closed")

    world.sweep_after(HOUR, HOUR, DAY, DAY)

    assert sources(world) == ["hireology"]
    assert [job["id"] for job in world.jobs("closed")] == [porter["id"]]
    assert world.events().count(("delisted", "Night Porter")) == 1
    assert "http_404" in {each.rule for each in world.why("Night Porter").evidence}
    assert "moved" in {each.rule for each in world.why("Head Cook").evidence}
    world.assert_consistent()


def test_a_page_can_be_tracked_again_after_its_job_has_moved(world):
    employer = Employer(world, "radancy")
    employer.store("page")
    world.sweep_after(HOUR)
    list(following.remove(world.db, employer.pages, world.now))

    world.track(*employer.pages)
    world.sweep_after(HOUR)

    assert world.titles() == ["Head Cook", "Night Porter"]
    world.assert_consistent()


@pytest.mark.parametrize("how", ["site", "page"])
@pytest.mark.parametrize("route", [Reply(200, b"<p>Hello"), Reply(500)])
def test_pages_are_read_until_the_route_has_parsed(world, how, route):
    employer = Employer(world, "radancy")
    before = employer.store(how)
    employer.route = route

    world.sweep_after(HOUR, HOUR, DAY)

    [board] = world.boards()
    assert board["source"] == how
    assert "radancy's list" in board["fallback"]
    assert {job["verification"]["state"] for job in world.jobs()} == {"fresh"}
    employer.route = None
    world.sweep_after(DAY, HOUR)
    assert sources(world) == ["radancy"]
    assert_undisturbed(world, before)


def test_a_site_that_waits_for_its_route_can_still_lead_to_another_vendor(world):
    employer = Employer(world, "careerplug")
    employer.store("site")
    employer.has_source = False
    employer.marks = '<iframe src="https://jobs.lever.co/acme"></iframe>'

    with patch.object(Adoption, "_try", AsyncMock(return_value=UNREACHABLE.observation)):
        world.sweep_after(HOUR)

    assert sorted(sources(world)) == ["lever", "site"]


def test_a_site_that_has_left_its_vendor_stops_waiting_for_the_route(world):
    employer = Employer(world, "radancy", by_dns=False)
    before = employer.store("site")
    employer.marks, employer.route = MARKS, Reply(200, b"<p>Hello")
    world.sweep_after(HOUR, DAY, HOUR)
    assert [bool(row["fallback"]) for row in world.boards()] == [True]

    employer.marks = ""
    world.sweep_after(DAY)

    assert [row["fallback"] for row in world.boards()] == [None]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("how", ["add", "track"])
@pytest.mark.parametrize("route", [Reply(200, b"<p>Hello"), Reply(404), Reply(405)])
def test_a_route_that_does_not_parse_falls_back_until_it_does(world, caplog, how, route):
    employer = Employer(world, "hireology")
    employer.has_source, employer.route = True, route
    world.add(employer.url) if how == "add" else world.track(*employer.pages)

    world.sweep_after(0, HOUR, DAY, DAY)

    before, [board] = names(world), world.boards()
    assert world.titles() == ["Head Cook", "Night Porter"]
    assert board["state"] in ("ok", "tracking", "incomplete")
    for told in (board["fallback"], world.why("Head Cook").summary, caplog.text):
        assert "read as a career site" in told
    employer.route = None
    world.sweep_after(DAY, HOUR)
    employer.route = route
    world.sweep_after(HOUR)
    assert [row["fallback"] for row in world.boards()] == [None]
    assert_undisturbed(world, before)


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_a_refusal_an_outage_or_an_unknown_board_is_no_reason_to_fall_back(world, status):
    board = VENDORS["hireology"].board
    assert SOURCES[board.source].from_description
    hosts = {board.host, URL(board.url).host}
    world.web.serve(*hosts, handler=lambda hit: None if "robots" in hit.path else Reply(status))
    world.add(board.url)

    world.sweep()

    [row] = world.boards()
    assert (row["fallback"], row["failures"] > 0) == (None, True)
