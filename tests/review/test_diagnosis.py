"""The diagnosis of employers, lanes and overdue jobs, through the real checker."""

import re
import shlex
from ipaddress import ip_network
from pathlib import Path

import pytest
from sqlalchemy import update
from yarl import URL

from stillopen.model.diagnosis import problem_of
from stillopen.model.observations import Outcome
from stillopen.model.problems import Problem, advice_for, title_of
from stillopen.model.symptoms import Look
from stillopen.model.times import DAY, HOUR, MINUTE, parse_time
from stillopen.model.vendors import VENDORS
from stillopen.service import boards, diagnoses, employers, following, status
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Greenhouse, Lever
from stillopen.sim.web import Reply, bot_wall, html_reply, json_reply, redirect
from stillopen.store import chores, tables
from stillopen.store.reports import symptoms
from tests.review.helpers import findings, follow
from tests.review.troubled_web import troubled_employers

on_both = pytest.mark.engines("sqlite", "postgres")


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


@pytest.fixture
def vendor(world):
    return Greenhouse(world.web)


def failing(world):
    with world.db.reading() as conn:
        return {row["url"]: row for row in status.failing(conn, world.settings, world.now())[1]}


def problems(world):
    return {url: row["problem"] for url, row in failing(world).items()}


def headline(world):
    with world.db.reading() as conn:
        return str(diagnoses.census(conn, world.settings, world.now()))


def beat(world):
    world.db.transact(chores.record_heartbeat, "worker", world.now())


def carry_out(world, advice, name, new_url=None):
    """Runs the command of this name that the advice gives."""
    _, url, *_ = shlex.split(re.search(f"`stillopen ({name} [^`]*)`", advice)[1])
    if name == "remove":
        assert [each.outcome for each in following.remove(world.db, [url], world.now)] == [
            "removed"
        ]
    elif name == "move":
        boards.move(world.db, world.settings, boards.board_at(world.db, url), new_url, world.now)
    else:
        boards.retry(world.db, boards.board_at(world.db, url), world.now)


@pytest.fixture
def cases(world, vendor):
    cases = troubled_employers(world.web, vendor)
    world.add(*(case.url for case in cases.values()), vendor.open_board("fine", "Cook"))
    world.sweep()
    return cases


@on_both
def test_one_sweep_gives_each_failing_employer_its_own_problem(world, cases):
    assert problems(world) == {case.url: problem for problem, case in cases.items()}
    assert headline(world) == f"1 employer working, {len(cases)} need you"
    for row in failing(world).values():
        assert parse_time(row["since"]) <= world.now() < parse_time(row["next_try_at"]) + 5 * MINUTE
    reviewed = {x.facts["problem"]: x.facts["boards"] for x in findings(world, "failing_employers")}
    assert reviewed == {problem: [case.url] for problem, case in cases.items()}


@pytest.mark.parametrize("step", ["retry", slow("move"), slow("remove")])
@pytest.mark.slow
def test_following_the_advice_clears_the_entry(world, vendor, cases, step):
    advised = {url for url, row in failing(world).items() if f"stillopen {step} " in row["advice"]}
    world.configure(allow_networks=(*world.settings.allow_networks, ip_network("10.0.0.0/8")))
    mended = {case.url for case in cases.values() if case.mend and step == "retry"}
    before = failing(world)
    for number, case in enumerate(cases.values()):
        if case.url in advised:
            if case.url in mended:
                case.mend()
            new_url = vendor.open_board(f"new{number}", "Cook")
            carry_out(world, before[case.url]["advice"], step, new_url)
    world.sweep(everything=False)
    assert len(advised) > 8
    assert failing(world).keys() == before.keys() - advised


@pytest.mark.slow
def test_an_entry_clears_by_itself_once_the_employer_has_mended_it(world, cases):
    for case in cases.values():
        if case.mend:
            case.mend()
    world.sweep_after(DAY + HOUR)
    assert failing(world).keys() == {case.url for case in cases.values() if not case.mend}


def test_every_problem_is_in_the_manual_and_has_advice_that_is_safe_to_paste():
    manual = (Path(__file__).parents[2] / "docs" / "monitoring.md").read_text()
    url = "https://acme.example/it's?a=$(b)&c={d}"
    for problem in Problem:
        assert title_of(problem)
        assert f"`{problem}`" in manual
        for command in re.findall(r"`(stillopen [^`]*)`", advice_for(problem, url, "a lane")):
            assert "acme" not in command or url in shlex.split(command)


@pytest.mark.parametrize(
    ("outcome", "rule", "status", "problem"),
    [
        ("error", "dns_failed", None, "dns_failure"),
        ("error", "proxy", None, "proxy"),
        ("error", "robots_unreachable", 500, "server_error"),
        ("blocked", "robots_unreachable", 429, "rate_limited"),
        ("blocked", "http_451", 451, "refused"),
        ("error", "maintenance", 200, "server_error"),
        ("gone", "unknown_tenant", 200, "board_missing"),
        ("unclear", "not_found_elsewhere", 404, "board_missing"),
        ("unclear", "a_rule_of_a_later_version", 200, "unreadable"),
    ],
)
def test_a_rule_comes_down_to_one_problem(outcome, rule, status, problem):
    assert problem_of(Look(Outcome(outcome), rule, status, ""), at_vendor=True) == problem


@pytest.mark.parametrize(
    ("status", "unread", "health", "problem"),
    [
        (403, 1, "working", "incomplete_listing"),
        (500, 1, "working", "incomplete_listing"),
        (403, 3, "needs_you", "job_pages_refused"),
    ],
)
def test_a_crawl_that_finds_jobs_tells_of_the_pages_that_it_cannot_read(
    world, status, unread, health, problem
):
    site = CareerSite(world.web, "acme.example", "Cook", "Baker", "Porter", "Driver")
    paths = [URL(site.url_of(job)).path for job in site.jobs[:unread]]
    site.server.faults.append(lambda hit: Reply(status) if hit.path in paths else None)
    world.add(site.url)
    for _ in range(2):
        world.sweep_after(DAY)
        [row] = world.boards()
        assert (row["health"], row["problem"], len(world.jobs())) == (health, problem, 4 - unread)
        assert f"({unread}, such as https://acme.example/" in row["diagnosis"]
        assert bool(failing(world)) == (health == "needs_you")

    site.server.faults.clear()
    boards.retry(world.db, 1, world.now)
    world.sweep_after(DAY)
    assert (world.boards()[0]["problem"], len(world.jobs())) == (None, 4)


def test_a_site_that_now_leads_to_another_has_moved(world):
    old = CareerSite(world.web, "acme.example", "Cook")
    world.add(old.url)
    world.sweep()
    buyer = CareerSite(world.web, "globex.example")
    old.server.fail(redirect(buyer.url))
    world.sweep_after(DAY)
    assert problems(world) == {old.url: "moved"}

    buyer.post("Cook")
    carry_out(world, failing(world)[old.url]["advice"], "move", buyer.url)
    world.sweep_after(HOUR)
    assert (problems(world), world.titles("any")) == ({}, ["Cook"])


def test_a_board_that_a_newer_version_stored_needs_an_upgrade(world, vendor):
    world.add(url := vendor.open_board("acme", "Cook"))
    world.sweep()
    with world.db.exclusive() as conn:
        conn.execute(update(tables.boards).values(source="a_later_vendor"))
    world.sweep_after(HOUR)
    assert (problems(world), world.titles()) == ({url: "needs_upgrade"}, ["Cook"])


def test_a_vendor_that_is_recognised_but_not_read_says_so(world):
    domain = next(each.domains[0] for each in VENDORS.values() if each.not_read_because)
    world.web.serve(f"acme.{domain}")
    world.add(f"https://acme.{domain}/jobs")
    world.sweep()
    assert list(problems(world).values()) == ["vendor_not_read"]


@on_both
def test_an_employer_without_openings_is_working(world, vendor):
    told, emptied = (
        CareerSite(world.web, "told.example"),
        CareerSite(world.web, "was.example", "Cook"),
    )
    told.pages["/careers"] = page("Careers", "<p>We currently have no open positions.</p>")
    world.add(vendor.open_board("idle"), "https://told.example", emptied.url)
    assert headline(world) == "0 employers working, 3 waiting"
    world.sweep()
    emptied.jobs.clear()
    world.sweep_after(HOUR, HOUR, DAY, DAY)
    assert not world.jobs()
    assert headline(world) == "3 employers working"


@on_both
def test_a_site_and_its_boards_are_one_employer(world, vendor):
    site, board = CareerSite(world.web, "acme.example"), vendor.open_board("acme", "Cook")
    site.pages["/careers"] = page("Careers", link_list([(board, "See our jobs")]))
    world.add(site.url)
    world.sweep()
    wall = site.server.fail(bot_wall())
    world.sweep_after(HOUR)
    assert (len(world.boards()), headline(world)) == (2, "1 employer working")

    site.server.faults.remove(wall)
    del vendor.boards["acme"]
    world.sweep_after(HOUR)
    [row] = failing(world).values()
    assert (row["url"], row["problem"], row["problem_url"]) == (site.url, "board_missing", board)

    # The site still links to the old address, which must not undo the correction.
    carry_out(world, row["advice"], "move", vendor.open_board("acme-inc", "Cook"))
    world.sweep_after(HOUR, HOUR)
    assert headline(world) == "1 employer working"


def test_a_board_that_its_site_has_dropped_for_another_needs_nobody(world, vendor):
    site, lever = CareerSite(world.web, "acme.example"), Lever(world.web)
    site.pages["/careers"] = page(
        "Careers", link_list([(vendor.open_board("acme", "Cook"), "Jobs")])
    )
    world.add(site.url)
    world.sweep()
    del vendor.boards["acme"]
    site.pages["/careers"] = page(
        "Careers", link_list([(lever.open_board("acme", "Chef"), "Jobs")])
    )
    world.sweep_after(HOUR, HOUR)
    assert headline(world) == "1 employer working"


def test_a_server_that_worked_gets_three_tries_and_only_the_last_is_quoted(world, vendor):
    follow(world, vendor, 1)
    world.sweep()
    vendor.server.fail(Reply(500), times=2)
    vendor.server.fail(Reply(502))
    world.sweep_after(HOUR)
    began_at = world.now()
    assert headline(world) == "0 employers working, 1 waiting"
    world.sweep_after(HOUR, HOUR)
    [row] = failing(world).values()
    assert row["diagnosis"] == "Its last 3 reads failed. The latest: the server answered HTTP 502."
    assert parse_time(row["since"]) == pytest.approx(began_at, abs=MINUTE)


@on_both
def test_job_pages_that_are_refused_beside_a_working_careers_page(world):
    site = CareerSite(world.web, "acme.example", "Cook", "Baker")
    world.add(site.url)
    world.sweep()
    site.server.fail(Reply(403), path="/careers/")
    world.sweep_after(19 * HOUR)
    row, job = failing(world)[site.url], world.why("Cook").overdue
    assert row["problem"] == job["problem"] == "job_pages_refused"
    assert "2 of its 2 jobs" in row["diagnosis"]
    assert "HTTP 403" in job["diagnosis"]
    [late] = findings(world, "over_target")
    assert late.advice == row["advice"]

    site.server.faults.clear()
    carry_out(world, row["advice"], "retry")
    world.sweep(everything=False)
    assert (failing(world), world.why("Cook").overdue) == ({}, None)


def test_job_pages_that_robots_txt_forbids_are_named_by_every_crawl(world):
    site = CareerSite(world.web, "acme.example", "Cook", "Baker")
    site.pages["/robots.txt"] = Reply(body=b"User-agent: *\nDisallow: /careers/\n")
    world.add(site.url)
    for _ in range(2):
        world.sweep_after(HOUR)
        assert problems(world) == {site.url: "robots_txt"}


def test_tracked_pages_are_diagnosed_by_their_own_answers(world):
    walled, fine = CareerSite(world.web, "walled.example"), CareerSite(world.web, "fine.example")
    world.track(*(site.url_of(site.post("Cook")) for site in (walled, fine)))
    walled.server.fail(bot_wall())
    assert headline(world) == "0 employers working, 2 waiting"
    world.sweep()
    assert problems(world) == {"https://walled.example/": "bot_wall"}
    assert headline(world) == "1 employer working, 1 needs you"
    [row] = failing(world).values()
    assert "stillopen move" not in row["advice"]
    carry_out(world, row["advice"], "remove")
    assert headline(world) == "1 employer working"


@on_both
def test_a_host_whose_tracked_job_seems_gone_at_once_is_not_called_unread(world):
    site = CareerSite(world.web, "acme.example")
    world.track(f"{site.url}/1001-cook")
    beat(world)
    assert world.boards()[0]["problem"] == "not_read_yet"
    world.sweep()
    beat(world)
    assert world.boards()[0]["problem"] == "missed"
    world.sweep_after(HOUR)
    assert world.boards()[0]["problem"] is None


@on_both
def test_an_employer_is_found_by_the_name_that_its_jobs_show(world, vendor):
    def found(name):
        with world.db.reading() as conn:
            named = diagnoses.look_up(conn, world.settings, world.now(), name)
            searched = diagnoses.list_employers(conn, world.settings, world.now(), search=name)
        assert [each.id for each in named] == [each.id for each in searched.rows]
        return len(named)

    site = CareerSite(world.web, "bramble-foods.example", "Cook")
    world.add(site.url, vendor.open_board("acme", "Welder"))
    world.sweep()
    assert (found("bramble foods"), found("Thorn")) == (1, 0)
    employers.edit(world.db, "bramble-foods", {"name": "Thorn"}, world.now)
    assert found("Thorn") == 1
    employers.merge(world.db, "acme", "thorn", world.now)
    assert found("Thorn") == 2


@on_both
def test_a_job_waits_for_its_turn_only_while_a_checker_runs(world, vendor):
    follow(world, vendor, 1)
    world.sweep()
    world.wait(19 * HOUR)
    assert world.why("firm0 role 0").overdue["problem"] == "no_checker"
    assert world.boards()[0]["problem"] == "no_checker"
    beat(world)
    assert world.why("firm0 role 0").overdue["problem"] == world.boards()[0]["problem"] == "queued"


@on_both
@pytest.mark.slow
def test_a_vendor_that_refuses_everything_is_paused_and_no_board_is_blamed(world, vendor):
    follow(world, vendor, 6)
    world.sweep()
    world.wait(HOUR)
    vendor.server.fail(Reply(403))
    began_at = world.now()
    world.sweep_after(0, *[4 * HOUR] * 10)
    lane = world.lanes()["greenhouse"]
    assert (lane["state"], lane["problem"]) == ("paused", "lane_refusing")
    assert parse_time(lane["since"]) == pytest.approx(began_at, abs=10 * MINUTE)
    assert lane["next_try_at"] == min(row["next_try_at"] for row in world.boards())
    assert list(problems(world).values()) == ["lane_refusing"] * 6
    assert not any("stillopen remove" in each.advice for each in findings(world))

    vendor.server.faults.clear()
    world.sweep_after(HOUR)
    assert headline(world) == "6 employers working"


@on_both
def test_a_pause_of_a_shared_server_stops_its_other_lanes(world):
    one = CareerSite(world.web, "one.example", "Cook")
    other = CareerSite(world.web, "other.example", "Baker", address=one.server.address)
    world.add(other.url)
    world.sweep()
    world.wait(2 * HOUR)
    one.server.fail(Reply(429, headers={"Retry-After": "7200"}))
    world.fetch(one.url)
    lane, [board] = world.lanes()["other.example"], world.boards()
    assert (lane["state"], lane["problem"]) == ("paused", "server_paused")
    assert board["next_try_at"] == lane["next_try_at"]
    assert parse_time(board["next_try_at"]) == pytest.approx(world.now() + 2 * HOUR, abs=MINUTE)


def test_rate_limit_headers_show_as_a_slowed_lane(world):
    quota = {"RateLimit-Remaining": "100", "RateLimit-Reset": "3000"}
    world.web.serve("acme.example").fail(html_reply("Hello", headers=quota))
    world.fetch("https://acme.example/")
    lane = world.lanes()["acme.example"]
    assert (lane["state"], lane["problem"]) == ("slowed", "lane_slowed")
    assert "one request every 30s" in lane["diagnosis"]
    world.wait(HOUR)
    assert world.lanes()["acme.example"]["problem"] is None


def test_our_own_trouble_is_not_blamed_on_employers(world):
    sites = [CareerSite(world.web, f"firm{n}.example", "Cook") for n in range(3)]
    world.add(*(site.url for site in sites), "https://mistyped.example")
    world.sweep()
    for site in sites:
        site.server.fail(Reply(502))
    world.sweep_after(3 * HOUR)
    expected = {site.url: "own_network" for site in sites}
    assert problems(world) == {**expected, "https://mistyped.example/": "no_such_host"}


def test_counting_employers_reads_the_details_of_no_healthy_board(world, vendor, monkeypatch):
    follow(world, vendor, 5)
    world.add(vendor.board_url("renamed"), CareerSite(world.web, "acme.example", "Cook").url)
    world.sweep()
    read, of_boards = [], symptoms.of_boards
    monkeypatch.setattr(symptoms, "of_boards", lambda c, ids: read.extend(ids) or of_boards(c, ids))
    assert headline(world) == "6 employers working, 1 needs you"
    world.wait(DAY)
    assert headline(world) == "0 employers working, 1 needs you, 6 waiting"
    assert len(read) == 2


def test_a_list_that_is_not_proved_complete_is_noted_but_needs_nobody(world, vendor):
    follow(world, vendor, 1)
    rows = [{"id": 1, "title": "Cook", "absolute_url": f"{vendor.board_url('firm0')}/jobs/1"}]
    vendor.server.fail(json_reply({"jobs": rows, "meta": {"total": 5}}), times=1)
    world.sweep()
    [board] = world.boards()
    assert (board["health"], board["problem"]) == ("working", "incomplete_listing")


@pytest.mark.parametrize(("jobs", "health"), [(["Cook"], "working"), ([], "needs_you")])
def test_a_board_that_fell_back_needs_you_only_if_its_pages_yield_nothing(world, jobs, health):
    site = CareerSite(world.web, "acme.example", *jobs)
    if not jobs:
        site.pages["/careers"] = page("Careers", "<p>We like our work.</p>")
    world.add(site.url)
    world.sweep()
    with world.db.exclusive() as conn:
        conn.execute(update(tables.boards).values(fallback="it is read as a career site"))
    [board] = world.boards()
    assert (board["health"], board["problem"]) == (health, "fallback")
