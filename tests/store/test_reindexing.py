"""After an upgrade, stored jobs are enriched and indexed again in batches."""

import asyncio

import pytest

from stillopen.enrich import describe, seniority
from stillopen.model.query import Facet, JobQuery
from stillopen.service import reindexing as chore
from stillopen.service.filters import parse_filters
from stillopen.service.jobs import count_jobs
from stillopen.sim.vendors import Greenhouse
from stillopen.store import reindexing
from stillopen.store.search import counts, indexing, terms

TITLES = ("Master Baker", "Cook", "Master Brewer", "Clerk", "Master Mason")


@pytest.fixture
def vendor(world, monkeypatch):
    monkeypatch.setattr(reindexing, "BATCH_SIZE", 2)
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", *TITLES))
    world.sweep()
    return vendor


@pytest.fixture
def new_rule(vendor, monkeypatch):
    """A new version, in which a master is senior."""
    monkeypatch.setattr(seniority, "seniority_of", lambda t: "Senior" if "Master" in t else None)
    monkeypatch.setattr(describe, "ENRICHMENT_VERSION", describe.ENRICHMENT_VERSION + 1)


def progress(world):
    with world.db.reading() as conn:
        return reindexing.progress(conn)


def seniors(world):
    with world.db.reading() as conn:
        counted = counts.overall(conn, Facet.SENIORITY)
    assert counted.total() == count_jobs(world.db, JobQuery()) == len(world.jobs())
    assert counted["Senior"] == count_jobs(world.db, parse_filters({"seniority": "Senior"}))
    return counted["Senior"]


def updated(world):
    return sorted(title for change, title in world.events() if change == "updated")


def test_each_batch_leaves_search_whole_and_only_changed_jobs_get_events(world, vendor, new_rule):
    requests, seen = len(vendor.server.log), []
    for _ in range(4):
        world.reindex(for_at_most=0)
        at = progress(world)
        seen.append((seniors(world), len(world.jobs()), at and at.jobs_done))

    assert seen == [(1, 5, 2), (2, 5, 4), (3, 5, None), (3, 5, None)]
    assert updated(world) == ["Master Baker", "Master Brewer", "Master Mason"]
    assert len(vendor.server.log) == requests
    world.assert_consistent()


def test_a_closed_job_is_enriched_without_an_event(world, vendor, new_rule):
    del vendor.boards["acme"][0]
    world.sweep_after(3600, 3600)
    world.reindex()

    closed = parse_filters({"seniority": "Senior", "closed_after": "2020-01-01"})
    assert count_jobs(world.db, closed) == 1
    assert updated(world) == ["Master Brewer", "Master Mason"]


def test_a_new_index_version_changes_no_field(world, vendor, monkeypatch):
    monkeypatch.setattr(seniority, "seniority_of", lambda title: "Senior")
    monkeypatch.setattr(indexing, "terms_of", lambda *job: terms.terms_of(*job) + " novel")
    monkeypatch.setattr(terms, "INDEX_VERSION", terms.INDEX_VERSION + 1)
    world.reindex()

    assert count_jobs(world.db, JobQuery(description_contains="novel")) == len(TITLES)
    assert (seniors(world), updated(world)) == (0, [])


def test_another_process_takes_over_only_when_the_lease_has_ended(world, new_rule):
    at = world.db.transact(reindexing.claim, "frozen", world.now())
    world.reindex()
    assert seniors(world) == 0

    world.wait(reindexing.LEASE + 1)
    world.reindex(for_at_most=0)
    late = world.db.transact(reindexing.save_batch, "frozen", at, [5, 4], None, world.now())
    assert (late, progress(world).jobs_done) == (None, 2)


def test_two_processes_do_each_job_once(world, new_rule):
    async def both():
        await asyncio.gather(*(chore.reindex_if_needed(world.db, world.now) for _ in "ab"))

    world.run(both())
    assert (seniors(world), len(updated(world)), progress(world)) == (3, 3, None)


def test_a_batch_that_fails_is_done_again(world, new_rule, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(indexing, "_save_tallies", lambda *_: 1 / 0)
        world.reindex()
    assert (seniors(world), progress(world).jobs_done) == (0, 0)

    world.reindex()
    assert (seniors(world), len(updated(world))) == (3, 3)


def test_an_edit_that_comes_while_a_batch_is_prepared_is_kept(world, vendor, new_rule):
    at = world.db.transact(reindexing.claim, "worker", world.now())
    job_ids, batch = chore._prepare(world.db, at)
    vendor.boards["acme"][-1].title = "Bricklayer"
    world.sweep()
    world.db.transact(reindexing.save_batch, "worker", at, job_ids, batch, world.now())
    assert world.job("Bricklayer")["seniority"] is None


def test_a_job_that_the_rules_fail_on_is_reported_and_passed(world, new_rule, monkeypatch, caplog):
    monkeypatch.setattr(seniority, "seniority_of", lambda t: 1 / 0 if t == "Cook" else "Senior")
    world.reindex()
    assert seniors(world) == len(TITLES) - 1
    assert world.job("Cook")["url"] in caplog.text


def test_an_older_process_leaves_the_work_to_a_newer_one(world, new_rule, monkeypatch):
    world.db.transact(reindexing.plan)
    monkeypatch.setattr(describe, "ENRICHMENT_VERSION", describe.ENRICHMENT_VERSION - 1)
    world.reindex()
    assert progress(world).jobs_done == 0
