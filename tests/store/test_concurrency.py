"""Concurrent writers, each with its own connections, give the same result as serial ones."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from threading import Barrier

import pytest
from sqlalchemy import select

from stillopen.checker import saving
from stillopen.enrich.describe import describe
from stillopen.model.boards import Listing, Probe
from stillopen.model.budget import Charge, Slot
from stillopen.model.checks import JobLink
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.query import Facet
from stillopen.model.schedule import Timing
from stillopen.model.times import DAY
from stillopen.model.urls import parse_url
from stillopen.service import following, repair
from stillopen.sources.locate import locate_board
from stillopen.store import budgets, events, locks, tables
from stillopen.store.checking import boards, claims, details
from stillopen.store.checking.recording import CheckContext, record_probe
from stillopen.store.checking.repair import Selection
from stillopen.store.database import Database
from stillopen.store.search import counts

TIMING = Timing(confirm_after=0)
GONE = Probe(Observation(Outcome.GONE, "http_404", "404"))


def at_once(world, *works):
    """Runs the functions concurrently, each with its own `Database`."""

    def run(work):
        with Database(world.settings.db) as db:
            start.wait(60)
            return work(db)

    start = Barrier(len(works))
    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))


def overlapping(world, *works):
    """Runs transactions so that none commits until all the others are done or await a lock."""

    def is_anyone_working():
        with world.db.reading() as conn:
            waiting = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
            return len(done) + conn.exec_driver_sql(waiting).scalar() < len(works)

    def linger(conn, work):
        work(conn)
        done.add(work)
        while world.db.url and is_anyone_working():
            time.sleep(0.01)

    done = set()
    at_once(world, *(lambda db, work=work: db.transact(linger, work) for work in works))


def board_at(url):
    return locate_board(parse_url(url)).board


def reading(world, url, names, now, **more):
    """Returns a transaction function that stores a listing."""
    board = board_at(url)
    postings = tuple(
        Posting(external_id=name, title=f"Role {name}", url=f"{url}/{name}", company="Acme")
        for name in names
    )
    listing = Listing(url=url, status=200, postings=postings, **more)
    contents = {each.external_id: describe(each, board, now) for each in postings}

    def record(conn):
        board_id = boards.find_board(conn, board, removed_too=True)
        claim = claims.Claim(board_id, "lever", board, True, False, False, False, None, 0)
        check = CheckContext(board_id, now, now, TIMING, True)
        saving.save_reading(conn, claim, check, listing, saving.Described(contents), world.settings)

    return record


def follow(world, number):
    urls = [f"https://jobs.lever.co/firm-{n}" for n in range(number)]
    world.add(*urls)
    return urls


@pytest.mark.slow
def test_no_slot_is_given_twice(world):
    def take(db):
        charges = [Charge("lane:a", 0.001), Charge("endpoint:b", 0.001)]
        return [db.transact(budgets.take_slot, charges, world.now) for _ in range(25)]

    slots = [slot for each in at_once(world, *[take] * 4) for slot in each]
    assert all(isinstance(slot, Slot) for slot in slots)
    assert min(b - a for a, b in pairwise(sorted(slot.at for slot in slots))) > 0.0009


def test_no_board_is_claimed_twice(world):
    def claim_all(db):
        request = claims.ClaimRequest("lever", str(id(db)), world.now(), TIMING)
        return [
            each.id for each in iter(lambda: db.transact(claims.claim, request, world.now()), None)
        ]

    follow(world, 40)
    claimed = [board for each in at_once(world, *[claim_all] * 4) for board in each]
    assert sorted(claimed) == list(range(1, 41))


def test_one_listing_stored_by_several_workers_creates_its_jobs_once(world):
    [url] = follow(world, 1)
    overlapping(world, *(reading(world, url, "abc", world.now()) for _ in range(3)))
    assert sorted(world.events()) == [("created", f"Role {name}") for name in "abc"]


def test_boards_that_are_lost_at_once_open_one_incident(world):
    urls = follow(world, 6)
    for url in urls:
        world.db.transact(reading(world, url, "a", world.now()))
    overlapping(world, *(reading(world, url, "", world.now() + 1) for url in urls))
    assert len(world.rows("incidents")) == 1


def test_a_board_that_two_sites_point_to_at_once_is_followed_once(world):
    sites, found = ["https://a.example", "https://b.example"], board_at("https://jobs.lever.co/x")
    world.add(*sites)
    overlapping(world, *(reading(world, url, "", world.now(), boards=(found,)) for url in sites))
    assert len(world.rows("boards")) == 3
    assert len(world.rows("discoveries")) == 2


def test_a_job_seen_at_once_on_a_site_and_on_its_board_is_served_once(world):
    site, url = "https://a.example", "https://jobs.lever.co/x"
    world.add(site, url)
    points = reading(world, site, "a", world.now(), boards=(board_at(url),))
    overlapping(world, points, reading(world, url, "a", world.now()))
    assert [job["source"] for job in world.jobs()] == ["lever"]


def test_a_job_that_is_being_verified_is_not_withdrawn_as_stale(world):
    [url] = follow(world, 1)
    world.db.transact(reading(world, url, "a", world.now()))
    later, verified = world.now() + 31 * DAY, Barrier(2)

    def verify(conn):
        reading(world, url, "a", later)(conn)
        if locks.are_needed(conn):
            verified.wait(60)

    def withdraw(conn):
        if locks.are_needed(conn):
            verified.wait(60)
        boards.withdraw_stale(conn, [1], later)

    overlapping(world, verify, withdraw)
    assert world.titles() == ["Role a"]


def test_a_detail_that_comes_late_does_not_replace_a_newer_one(world):
    def queue(title):
        row = Posting(external_id="a", title=title, url=f"{url}/a", partial=True)
        world.db.transact(details.queue, 1, [row], {"a": title})
        return world.db.read_on_loop(details.due, 1, world.now(), 1)[0]

    def settle(wanted):
        content = describe(wanted.row, board_at(url), world.now())
        world.db.transact(details.record_detail, wanted, content, TIMING, world.now(), failed=False)
        return world.titles()

    [url] = follow(world, 1)
    world.db.transact(reading(world, url, "a", world.now()))
    old, new = queue("Old"), queue("New")
    assert [settle(old), settle(new), settle(old)] == [["Role a"], ["New"], ["New"]]


@pytest.mark.slow
def test_workers_and_the_operator_together_lose_and_double_nothing(world):
    urls, ticks, feed, busy = follow(world, 4), count(), [], {0, 1, 2, "operator"}

    def clock():
        return world.now() + next(ticks)

    def check(db, chance):
        url = chance.choice(urls)
        db.transact(reading(world, url, chance.sample("abcdef", 3), clock()))
        with db.reading() as conn:
            doubted = conn.execute(select(tables.jobs).where(tables.jobs.c.gone > 0)).all()
        for job in chance.sample(doubted, min(len(doubted), 2)):
            probe(db, job)

    def probe(db, job):
        now = clock()
        db.transact(
            record_probe, CheckContext(job.board_id, now, now, TIMING, True), job.id, GONE, None
        )

    def operate(db, chance):
        url, board_id = chance.choice(urls), chance.randint(1, 4)
        list(following.remove(db, [url], clock))
        list(following.add(db, world.settings, [url], clock))
        link = JobLink(f"{url}/00000000-0000-0000-0000-00000000000{board_id}")
        list(following.track(db, [link], world.settings, clock))
        repair.release_board(db, board_id, TIMING, clock)
        repair.retract(db, Selection(board_id=board_id, outcome=Outcome.GONE), clock, dry_run=False)

    def close_a_job():
        """In some orders the operator undoes every doubt, so one job closes after the race."""
        for names in ("abcdefg", "abcdef", "abcdef"):
            world.db.transact(reading(world, urls[0], names, clock()))
        probe(world.db, next(job for job in world.rows("jobs") if job.external_id == "g"))

    def repeating(step, name, times):
        def work(db):
            chance = random.Random(name)
            try:
                for _ in range(times):
                    step(db, chance)
                finished.wait()
            except BaseException:
                finished.abort()
                raise
            finally:
                busy.remove(name)

        return work

    def follow_feed(db):
        is_last = False
        while not is_last:
            is_last = not busy
            with db.reading() as conn:
                feed.extend(events.events_after(conn, feed[-1].number if feed else 0, 10_000))
            time.sleep(0.005)

    # Every board has jobs from the start, so the operator withdraws some whenever it runs.
    for url in urls:
        world.db.transact(reading(world, url, "abc", clock()))
    finished = Barrier(4, action=close_a_job)
    workers = [repeating(check, name, 15) for name in range(3)]
    at_once(world, *workers, repeating(operate, "operator", 4), follow_feed)

    world.assert_consistent()
    assert [event.number for event in feed] == list(range(1, len(world.rows("events")) + 1))
    assert {"created", "delisted", "withdrawn"} <= {event.change for event in feed}
    stored = world.rows("jobs")
    live = [job for job in stored if job.standing == "live"]
    assert {job["id"] for job in world.jobs()} == {job.public_id for job in live}
    assert len(world.jobs("closed")) == len({job.closed_at_ms for job in stored} - {None})
    assert world.db.read_on_loop(counts.overall, Facet.STANDING) == Counter(
        j.standing for j in stored
    )
    roles = Counter({row.slug: row.open_roles for row in world.rows("companies")})
    assert roles == Counter(job.company_slug for job in live)


def test_two_sites_that_are_read_at_once_serve_their_shared_jobs_once(world):
    urls = [f"https://acme.wd1.myworkdayjobs.com/{site}" for site in ("External", "Campus")]
    world.add(*urls)
    # Their employer is stored first, so that creating it does not keep the two apart.
    for url in urls:
        world.db.transact(reading(world, url, [], world.now()))
        world.db.transact(reading(world, url, [url[-6:]], world.now() + 1))
    shared = ["Cook_R-101", "Baker_R-102"]
    overlapping(world, *(reading(world, url, [url[-6:], *shared], world.now() + 2) for url in urls))
    assert (len(world.rows("jobs")), len(world.jobs())) == (6, 4)
    world.assert_consistent()
