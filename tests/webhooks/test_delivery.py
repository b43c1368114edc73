"""Delivery on virtual time."""

import asyncio
import json
from itertools import pairwise

import pytest

from stillopen.aio import stop_all
from stillopen.gate.network import Network
from stillopen.model.times import DAY, HOUR, MINUTE, format_time
from stillopen.service import following, webhooks
from stillopen.service.changes import current_cursor
from stillopen.service.delivery import WebhookSender
from stillopen.service.saved_filters import query_from_text
from stillopen.service.webhooks import message_body
from stillopen.sim.memory import MemoryTransport
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply, redirect
from stillopen.store import webhooks as stored_webhooks
from stillopen.store.checking.claims import LEASE


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme"))
    return vendor


def subscribe(world, host="hooks.example", events=(), since=None):
    with world.db.exclusive() as conn:
        webhooks.add(conn, f"https://{host}/in", events, since, world.settings, world.now())
    return world.web.serve(host, handler=lambda hit: Reply(204))


def post_jobs(world, vendor, count):
    for _ in range(count):
        vendor.post("acme", f"Role {len(vendor.boards['acme']) + 1}")
    world.sweep()


def new_sender(world):
    network = Network(world.web, MemoryTransport(world.web), world.now)
    return WebhookSender(world.db, network, world.settings)


def deliver(world):
    return world.run(new_sender(world).run_once())


def deliver_for(world, seconds, workers=1, poll=1.0):
    async def work():
        tasks = [asyncio.create_task(new_sender(world).run(poll)) for _ in range(workers)]
        await asyncio.sleep(seconds)
        assert not any(task.done() for task in tasks)
        await stop_all(tasks)

    world.run(work())


def sequence(hit):
    return json.loads(hit.body)["data"]["sequence"]


def accepted(server):
    return [sequence(hit) for hit in server.log if hit.status == 204]


def summary(world):
    with world.db.reading() as conn:
        return webhooks.summaries(conn, world.now())[0]


def replay(world, since=None):
    with world.db.exclusive() as conn:
        return webhooks.replay(conn, "1", since, world.now())["waiting"]


def test_a_jobs_whole_life_arrives_in_order(world, vendor):
    server = subscribe(world)
    post_jobs(world, vendor, 2)
    job = vendor.boards["acme"][0]
    job.title = "Baker"
    world.sweep()
    vendor.boards["acme"].remove(job)
    world.sweep_after(HOUR, HOUR)
    deliver(world)
    closed = json.loads(server.log[-1].body)["data"]["job"]
    assert (closed["title"], closed["status"]) == ("Baker", "closed")
    vendor.boards["acme"].append(job)
    world.sweep_after(HOUR)
    list(following.remove(world.db, [vendor.board_url("acme")], world.now))
    deliver(world)

    bodies = [json.loads(hit.body) for hit in server.log]
    own = [body["type"] for body in bodies if body["data"]["job"]["id"] == closed["id"]]
    assert own == ["job.created", "job.updated", "job.delisted", "job.created", "job.withdrawn"]
    assert accepted(server) == [1, 2, 3, 4, 5, 6, 7]
    assert {(hit.method, hit.path) for hit in server.log} == {("POST", "/in")}
    assert len({hit.headers["webhook-id"] for hit in server.log}) == 7
    assert list(world.lanes()) == ["greenhouse"]


def test_an_endpoint_gets_only_its_types_and_only_from_when_it_was_added(world, vendor):
    post_jobs(world, vendor, 2)
    new = subscribe(world)
    closures = subscribe(world, "closures.example", ["job.delisted"])
    past = subscribe(world, "past.example", since="2020-01-01")
    del vendor.boards["acme"][0]
    world.sweep_after(HOUR, HOUR)
    post_jobs(world, vendor, 1)
    deliver(world)
    assert [accepted(each) for each in (new, closures, past)] == [[3, 4], [3], [1, 2, 3, 4]]
    assert world.db.read_on_loop(stored_webhooks.due_endpoints, world.now()) == []


@pytest.mark.slow
def test_a_message_is_retried_under_one_id_then_given_up_then_replayed(world, vendor):
    server = subscribe(world)
    server.fail(Reply(500))
    post_jobs(world, vendor, 1)
    deliver_for(world, 20)
    deliver_for(world, 5 * DAY, poll=MINUTE)
    gaps = [5, 5 * MINUTE, 30 * MINUTE, *(hours * HOUR for hours in (2, 5, 10, 14, 20, 24))]
    for (before, after), gap in zip(pairwise(server.log), gaps, strict=True):
        assert gap <= after.at - before.at <= gap * 1.2 + MINUTE
    assert (summary(world)["waiting"], summary(world)["failed"]) == (0, 1)

    server.faults.clear()
    assert replay(world) == 1
    deliver(world)
    assert accepted(server) == [1]
    assert len({hit.headers["webhook-id"] for hit in server.log}) == 1
    assert len({hit.headers["webhook-timestamp"] for hit in server.log}) == 11
    assert summary(world).items() >= {"state": "ok", "failed": 0, "last_error": None}.items()


@pytest.mark.slow
def test_a_dead_endpoint_is_spared_holds_up_nobody_and_loses_nothing(world, vendor):
    dead, well = subscribe(world), subscribe(world, "well.example")
    dead.fail(Reply(500, delay=600))
    post_jobs(world, vendor, 120)
    deliver_for(world, 5)
    assert accepted(well) == list(range(1, 121))
    deliver_for(world, 4 * DAY, poll=5 * MINUTE)
    assert len(dead.log) <= 12 + 4 * 24
    assert "did not answer in time" in summary(world)["last_error"]
    assert (summary(world)["waiting"], summary(world)["failed"]) == (120, 0)

    dead.faults.clear()
    deliver_for(world, 2 * HOUR, poll=MINUTE)
    assert sorted(accepted(dead)) == list(range(1, 121))


def test_one_rejected_message_does_not_hold_up_the_rest(world, vendor):
    server = subscribe(world)
    server.faults.append(lambda hit: Reply(422) if sequence(hit) == 2 else None)
    post_jobs(world, vendor, 5)
    assert str(deliver(world)) == "Delivered 4 webhook messages; 1 attempt failed."
    assert accepted(server) == [1, 3, 4, 5]
    while len(server.log) < 10:
        world.wait(HOUR)
        deliver(world)
    post_jobs(world, vendor, 1)
    assert deliver(world).delivered == 1


def test_retry_after_holds_the_whole_endpoint_even_for_a_new_process(world, vendor):
    server = subscribe(world)
    server.fail(Reply(429, headers={"Retry-After": "900"}), times=1)
    post_jobs(world, vendor, 3)
    deliver(world)
    deliver_for(world, 890, poll=10)
    assert (len(server.log), summary(world)["state"]) == (1, "paused")
    deliver_for(world, 20)
    assert sorted(accepted(server)) == [1, 2, 3]


def test_410_disables_until_enabled_and_nothing_is_lost(world, vendor):
    server = subscribe(world)
    server.fail(Reply(410), times=1)
    post_jobs(world, vendor, 2)
    deliver_for(world, DAY, poll=HOUR)
    post_jobs(world, vendor, 1)
    deliver(world)
    assert (len(server.log), summary(world)["state"]) == (1, "disabled")
    with world.db.exclusive() as conn:
        stored_webhooks.enable(conn, 1)
    deliver(world)
    assert accepted(server) == [1, 2, 3]


def test_a_redirect_is_a_failure_and_is_not_followed(world, vendor):
    server, elsewhere = subscribe(world), world.web.serve("elsewhere.example")
    server.fail(redirect("https://elsewhere.example/", 307))
    post_jobs(world, vendor, 1)
    assert deliver(world).failed == 1
    assert elsewhere.log == []
    assert summary(world)["last_error"] == "HTTP 307; redirects are not followed"


def test_a_non_public_address_is_refused_unless_allowed(world, vendor):
    server = subscribe(world)
    post_jobs(world, vendor, 1)
    world.configure(allow_networks=())
    deliver(world)
    assert server.log == []
    assert "not public; the setting allow_networks" in summary(world)["last_error"]


def test_several_workers_send_each_message_once_and_one_at_a_time(world, vendor):
    server = subscribe(world)
    server.latency = LEASE + 10
    post_jobs(world, vendor, 6)
    deliver_for(world, 200, workers=3)
    assert accepted(server) == [1, 2, 3, 4, 5, 6]
    assert all(b.at - a.at >= server.latency for a, b in pairwise(server.log))


def test_a_worker_that_lost_its_claim_changes_nothing(world, vendor):
    server = subscribe(world)
    post_jobs(world, vendor, 3)
    with world.db.exclusive() as conn:
        assert stored_webhooks.claim(conn, 1, "frozen", world.now(), world.now() + LEASE)
        under_way = stored_webhooks.next_delivery(
            conn, 1, "frozen", 3, world.now(), query_from_text
        )
    assert deliver(world).delivered == 0
    world.wait(LEASE)
    deliver(world)
    with world.db.exclusive() as conn:
        stored_webhooks.record_success(conn, under_way)
        assert (
            stored_webhooks.next_delivery(conn, 1, "frozen", 3, world.now(), query_from_text)
            is None
        )
    deliver(world)
    assert (accepted(server), summary(world)["delivered"]) == ([1, 2, 3], 3)


def test_replay_goes_back_to_a_time_or_a_cursor_and_never_forwards(world, vendor):
    server = subscribe(world)
    post_jobs(world, vendor, 2)
    world.wait(HOUR)
    cursor, time = world.db.read_on_loop(current_cursor), format_time(world.now())
    world.wait(HOUR)
    post_jobs(world, vendor, 1)
    assert replay(world, cursor) == 3
    deliver(world)
    for since in (cursor, time):
        assert replay(world, since) == 1
        deliver(world)
    assert accepted(server) == [1, 2, 3, 3, 3]
    assert json.loads(server.log[1].body)["data"]["cursor"] == cursor


@pytest.mark.parametrize("status", [204, 500])
def test_a_replay_during_a_request_is_not_undone_by_its_answer(world, vendor, status):
    server = subscribe(world)
    post_jobs(world, vendor, 3)

    def replaying(hit):
        if len(server.log) == 3:
            replay(world, "2020-01-01")
            return Reply(status)
        return None

    server.faults.append(replaying)
    deliver_for(world, MINUTE)
    assert list(map(sequence, server.log)) == [1, 2, 3, 1, 2, 3]


def test_removing_an_endpoint_stops_a_round_under_way(world, vendor):
    server = subscribe(world)
    post_jobs(world, vendor, 3)

    def removing(hit):
        with world.db.exclusive() as conn:
            stored_webhooks.remove(conn, 1)
        return Reply(500)

    server.faults.append(removing)
    deliver(world)
    assert (len(server.log), world.rows("webhook_retries")) == (1, [])


def test_a_fault_of_ours_in_one_message_stops_nothing(world, vendor, monkeypatch):
    def faulty(conn, event, *others):
        return 1 / 0 if event.number == 1 else message_body(conn, event, *others)

    monkeypatch.setattr(webhooks, "message_body", faulty)
    server = subscribe(world)
    post_jobs(world, vendor, 2)
    deliver_for(world, 10)
    assert (accepted(server), summary(world)["waiting"]) == ([2], 1)


@pytest.mark.parametrize(("address", "delivered"), [("127.1.9.9", [1]), ("10.0.0.1", [])])
def test_a_host_of_one_label_is_accepted_and_guarded(world, vendor, address, delivered):
    server = subscribe(world, "n8n")
    server.address = address
    post_jobs(world, vendor, 1)
    deliver(world)
    assert accepted(server) == delivered
