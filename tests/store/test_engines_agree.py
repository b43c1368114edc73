"""SQLite and PostgreSQL give the same results for extreme values."""

import random
import string
from functools import reduce
from operator import and_, or_

import pytest
from sqlalchemy import func, select

from stillopen.model.checks import JobLink
from stillopen.model.query import Order
from stillopen.model.times import FreshPeriod
from stillopen.service import following
from stillopen.service.filters import parse_filters
from stillopen.service.jobs import all_jobs
from stillopen.sim.vendors import Greenhouse
from stillopen.store import keys, tables, webhooks
from stillopen.store.checking import tracking
from stillopen.store.search import fts
from stillopen.store.search.matches import AllOf, AnyOf, Search

HAN = [chr(code) for code in range(0x4E00, 0x9FA0)]


def noise(length, letters=string.ascii_lowercase):
    """Returns random text, which the database cannot compress."""
    return "".join(random.Random(length).choices(letters, k=length))


def titles(world, **params):
    return [
        job["title"]
        for job in all_jobs(world.db, parse_filters(params), FreshPeriod(world.now(), 0))
    ]


def test_the_longest_urls_are_followed_tracked_and_told_apart(world):
    one, other = (f"https://acme.example/{noise(3700)}{end}" for end in "ab")
    outcomes = [each.outcome for each in world.add(one, other) + world.add(one)]
    assert outcomes == ["awaiting_discovery", "awaiting_discovery", "already_followed"]
    one, other = one + "/job-123", other + "/job-123"
    results = world.track(JobLink(one, id=noise(200, HAN)), other) + world.track(other)
    assert [each.outcome for each in results] == ["tracked", "tracked", "already_tracked"]
    assert [each.outcome for each in following.remove(world.db, [one], world.now)] == ["untracked"]
    assert [job["url"] for job in world.jobs()] == [other]
    with world.db.exclusive() as conn:
        assert webhooks.add(conn, one, "secret", ["created"], 0, 0) == 1


def test_a_job_id_that_no_vendor_would_give_is_refused(world):
    url = "https://acme.applytojob.com/apply/jobs/details/" + noise(3000)
    assert [each.outcome for each in world.track(url, url[:100])] == ["needs_a_look", "tracked"]


@pytest.mark.slow
def test_a_job_with_huge_fields_is_stored_and_found(world):
    vendor, city, advert = Greenhouse(world.web), noise(3000, HAN), noise(190_000, HAN)
    world.add(vendor.open_board("acme", "Cook"))
    vendor.post("acme", "Baker", city=city, advert=f"<p>sourdough {advert}</p>")
    world.sweep()
    assert titles(world, description_contains="sourdough", q=city[:4]) == ["Baker"]
    assert titles(world, provider="greenhouse", title="baker") == ["Baker"]


def test_a_nul_in_a_name_finds_nothing(world):
    world.track(JobLink("https://acme.example/jobs/123", id="7"))
    assert world.db.read_on_loop(tracking.job_of_caller, "7")
    assert world.db.read_on_loop(tracking.job_of_caller, "7\0") is None


def test_sums_and_averages_are_plain_numbers(world):
    with world.db.exclusive() as conn:
        for name in "ab":
            keys.create(conn, name, 0)
        found = conn.execute(select(func.sum(tables.api_keys.c.id), func.avg(tables.api_keys.c.id)))
        assert [(type(each), each) for each in found.one()] == [(int, 3), (float, 1.5)]


@pytest.mark.parametrize("order", Order)
@pytest.mark.slow
def test_the_index_gives_the_highest_matching_keys(world, order):
    def any_match(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([*shares, "absent"])
        parts = [any_match(depth - 1) for _ in range(chance.randint(1, 3))]
        if chance.random() < 0.2:
            return AnyOf([*parts, *(f"absent{number}" for number in range(40))])
        return AnyOf(parts) if chance.random() < 0.5 else AllOf(parts[:2], parts[2:])

    def matching(match):
        if isinstance(match, str):
            return {key for key, terms in documents.items() if match in terms}
        if isinstance(match, AnyOf):
            return reduce(or_, map(matching, match.parts), set())
        return reduce(and_, map(matching, match.parts)) - matching(AnyOf(match.but_not))

    chance = random.Random(1)
    shares = {"t:c++": 0.9, "w:.net_c#": 0.5, "東_京": 0.1, "city:" + "%E6" * 800: 0.01, "7": 0.002}
    # The keys form dense clusters with gaps of every size.
    spread = {2**52 + chance.getrandbits(chance.randint(8, 56)) for _ in range(3000)}
    documents = {k: ["any", *(t for t, p in shares.items() if chance.random() < p)] for k in spread}
    with world.db.exclusive() as conn:
        rows = [(key, " ".join(terms)) for key, terms in documents.items()]
        fts.index_of(conn).replace(conn, order, [], rows)
    with world.db.reading() as conn:
        for _ in range(50):
            match, limit = any_match(2), chance.choice([1, 25, 500])
            least, below = chance.choice([(0, 2**63 - 1), sorted(chance.sample(sorted(spread), 2))])
            search = Search(order, match, least, below, lambda key: [key % 3 > 0])
            found = sorted(
                (k for k in matching(match) if least <= k < below and k % 3), reverse=True
            )
            assert list(fts.index_of(conn).find(conn, search, limit)) == found[:limit]
            assert sorted(conn.scalars(fts.index_of(conn).matching(conn, search))) == sorted(found)
