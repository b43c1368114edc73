"""The daily review, and its webhook."""

import asyncio
import base64
import json
from datetime import UTC, datetime
from ipaddress import ip_network

import pytest
from standardwebhooks import Webhook

from stillopen.aio import stop_all
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.model.webhooks import new_secret
from stillopen.service import planning, reviews
from stillopen.service.delivery import post_due_reviews
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply
from stillopen.store import reviews as stored_reviews
from tests.review.helpers import findings, follow


def run_workers(world, seconds, count=1):
    async def work():
        tasks = [
            asyncio.create_task(reviews.review_for_ever(world.db, world.network(), world.settings))
            for _ in range(count)
        ]
        await asyncio.sleep(seconds)
        assert not any(task.done() for task in tasks)
        await stop_all(tasks)

    world.run(work())


def after_sweep(world):
    world.run(reviews.review_after_sweep(world.db, world.network(), world.settings))


@pytest.fixture
def hook(world):
    """A review webhook, and an overloaded lane so that the review has a finding to post."""
    world.configure(review_webhook="https://hooks.example/in?token=t0k3n", rate=0.005, target=HOUR)
    follow(world, Greenhouse(world.web), 20)
    return world.web.serve("hooks.example", handler=lambda hit: Reply(204))


@pytest.mark.engines("sqlite", "postgres")
def test_several_workers_make_and_post_one_review_a_day(world, hook):
    run_workers(world, HOUR, count=3)
    world.wait(22 * HOUR)
    run_workers(world, 3 * HOUR, count=3)

    first, second = world.rows("reviews")
    assert second.at - first.at == pytest.approx(DAY, abs=10 * MINUTE)
    assert [json.loads(hit.body)["data"]["id"] for hit in hook.log] == [first.id, second.id]


def test_a_daily_cron_job_gets_a_review_though_it_is_a_little_early(world):
    for wait in (0, HOUR, 22 * HOUR + 50 * MINUTE):
        world.wait(wait)
        after_sweep(world)

    assert len(world.rows("reviews")) == 2


def test_a_review_that_breaks_is_tried_again_and_stops_nothing(world, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(planning, "plan", lambda *_: 1 / 0)
        run_workers(world, 15 * MINUTE)
    assert "a bug stopped the daily review" in caplog.text

    run_workers(world, HOUR)

    assert len(world.rows("reviews")) == 1


def test_only_the_newest_reviews_are_kept(world):
    for number in range(stored_reviews.KEPT + 3):
        world.db.transact(stored_reviews.save, number, [])

    assert [row.at for row in world.rows("reviews")] == list(range(3, stored_reviews.KEPT + 3))


@pytest.mark.parametrize("secret", [new_secret(), "pässword", "whsec_!"], ids=range(3))
def test_the_post_is_signed_as_a_standard_webhook(world, hook, secret):
    world.configure(review_secret=secret)
    after_sweep(world)
    [hit] = hook.log

    is_standard = len(secret) > 40
    key = secret if is_standard else base64.b64encode(secret.encode()).decode()
    sent_at = datetime.fromtimestamp(int(hit.headers["webhook-timestamp"]), UTC)
    expected = Webhook(key).sign(hit.headers["webhook-id"], sent_at, hit.body.decode())
    assert hit.headers["webhook-signature"] == expected
    message = json.loads(hit.body)
    assert (message["type"], message["data"]["serious"]) == ("review.completed", True)
    assert message["data"]["findings"][0]["kind"] == "over_capacity"


def test_a_review_that_finds_nothing_is_not_posted(world, hook):
    world.configure(rate=1.0)
    after_sweep(world)

    assert len(world.rows("reviews")) == 1
    assert not hook.log


def test_a_failed_post_is_retried_after_a_restart_under_the_same_id(world, hook, caplog):
    hook.fail(Reply(500), times=2)
    after_sweep(world)
    run_workers(world, 2 * HOUR)

    assert [hit.status for hit in hook.log] == [500, 500, 204]
    assert len({hit.headers["webhook-id"] for hit in hook.log}) == 1
    assert "HTTP 500" in caplog.text
    assert "t0k3n" not in caplog.text


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), (500, 10)])
def test_a_post_is_given_up_in_the_end(world, hook, status, attempts):
    hook.fail(Reply(status))
    assert findings(world)
    for _ in range(12):
        world.run(post_due_reviews(world.db, world.network(), world.settings))
        world.wait(2 * DAY)

    assert len(hook.log) == attempts


def test_the_webhook_cannot_reach_an_address_that_is_not_public(world, hook, caplog):
    world.configure(allow_networks=(ip_network("192.0.2.0/24"),))
    after_sweep(world)

    assert not hook.log
    assert "allow_networks" in caplog.text
