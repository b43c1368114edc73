"""Webhooks with the API's filters."""

import pytest

from stillopen.model.times import MINUTE
from stillopen.service import webhooks
from stillopen.service.changes import current_cursor
from stillopen.store import webhook_filters
from tests.support.postings import Site
from tests.support.receiver import Receiver

BERLIN, PARIS = {"location": "Berlin, Germany"}, {"location": "Paris, France"}


@pytest.fixture
def site(world):
    return Site(world).post("1", "Cook", **BERLIN).post("2", "Baker", **PARIS).read()


def subscribe(world, events=(), since=None):
    receiver, filters = Receiver(world), {"country": "DE"}
    with world.db.exclusive() as conn:
        webhooks.add(conn, receiver.url, events, since, world.settings, world.now(), filters)
    return receiver


def summary(world):
    with world.db.reading() as conn:
        return webhooks.summaries(conn, world.now())[0]


def test_an_edit_moves_a_job_in_or_out_and_other_jobs_are_never_heard_of(world, site):
    receiver = subscribe(world)
    site.post("1", "Cook", **PARIS).post("2", "Baker", **BERLIN).post("3", "Porter", **PARIS).read()
    assert summary(world)["waiting"] == 2
    assert receiver.deliver() == [("withdrawn", "Cook"), ("created", "Baker")]

    site.post("1", "Chef", **PARIS).post("2", "Head Baker", **BERLIN).read()
    site.close("3")
    site.close("2")
    assert receiver.deliver() == [("updated", "Head Baker"), ("delisted", "Head Baker")]
    assert (summary(world)["waiting"], summary(world)["delivered"]) == (0, 4)


def test_a_job_that_left_the_filters_since_an_export_is_withdrawn(world, site):
    with world.db.reading() as conn:
        cursor = current_cursor(conn)
    site.post("1", "Cook", **PARIS).post("3", "Porter", **PARIS).post("4", "Usher", **BERLIN).read()
    assert subscribe(world, since=cursor).deliver() == [("withdrawn", "Cook"), ("created", "Usher")]


def test_event_types_go_by_what_the_change_is_to_the_endpoint(world, site):
    receiver = subscribe(world, ["job.created"])
    for place in (BERLIN, PARIS, BERLIN):
        site.post("2", "Baker", **place).read()
        receiver.deliver()
    assert receiver.heard == [("created", "Baker")] * 2


def test_neither_a_retry_nor_a_replay_brings_back_a_job_that_has_left(world, site):
    receiver = subscribe(world)
    receiver.status = 500
    site.post("2", "Baker", **BERLIN).read()
    receiver.deliver()
    receiver.status = 204
    site.post("2", "Baker", **PARIS).read()
    world.wait(MINUTE)
    assert set(receiver.deliver()) == {("withdrawn", "Baker")}

    with world.db.exclusive() as conn:
        webhooks.replay(conn, "1", "c0", world.now())
    assert set(receiver.deliver()) == {("created", "Cook"), ("withdrawn", "Baker")}
    site.post("2", "Baker", **BERLIN).read()
    assert receiver.deliver() == [("created", "Baker")]


def test_a_long_run_of_other_jobs_is_passed_over(world, site, monkeypatch):
    monkeypatch.setattr(webhook_filters, "_MOST_AT_ONCE", 3)
    receiver = subscribe(world)
    for number in range(10):
        site.post(f"other-{number}", "Porter", **PARIS)
    site.read().post("3", "Usher", **BERLIN).read()
    assert receiver.deliver() == [("created", "Usher")]
    with world.db.exclusive() as conn:
        webhooks.remove(conn, "1", world.now())
    assert world.rows("webhook_jobs") == []
