import asyncio
import threading

import pytest

from stillopen.model.times import HOUR, MINUTE
from stillopen.service import health
from stillopen.service.worker import sending_heartbeats
from stillopen.store import chores
from tests.support.live import until


def statuses(client):
    return [client.get(path).status_code for path in ("/healthz", "/readyz", "/healthz/checker")]


def test_a_checker_counts_from_its_start_to_its_stop(world, serve):
    client = serve()
    assert statuses(client) == [200, 200, 503]

    async def check():
        async with sending_heartbeats(world.db, world.now), sending_heartbeats(world.db, world.now):
            assert client.get("/healthz/checker").json()["running"] == 2
            await asyncio.sleep(3 * MINUTE)
            assert client.get("/healthz/checker").json()["running"] == 2

    world.run(check())
    assert client.get("/healthz/checker").json()["status"] == "no_checker"
    world.wait(HOUR)
    assert client.get("/healthz/checker?within=2h").status_code == 200
    assert client.get("/healthz/checker?within=30m").status_code == 503
    assert client.get("/healthz/checker?within=soon").json()["error"] == "bad_within"


@pytest.mark.engines("sqlite")
def test_a_killed_checker_is_missed_after_a_minute(world, serve):
    client = serve()
    world.db.transact(chores.record_heartbeat, "killed", world.now())
    world.wait(59)
    assert statuses(client) == [200, 200, 200]
    world.wait(2)
    assert statuses(client) == [200, 200, 503]
    world.wait(-HOUR)
    assert client.get("/healthz/checker?within=2h").status_code == 503


@pytest.mark.engines("postgres")
@pytest.mark.slow
def test_without_its_database_a_server_is_alive_but_not_ready(serve, cluster):
    client = serve()
    cluster.stop()
    assert statuses(client) == [200, 503, 503]
    assert client.get("/readyz").json() == {"status": "no_database"}
    cluster.start()
    until(lambda: client.get("/readyz").status_code == 200)


@pytest.mark.engines("sqlite")
def test_a_hung_database_is_not_ready_and_is_asked_once(serve, monkeypatch):
    client, asked, thawed = serve(), [], threading.Event()
    monkeypatch.setattr(health, "TIMEOUT", 0.05)
    monkeypatch.setattr(chores, "checker_status", lambda *_: asked.append(1) or thawed.wait(60))
    try:
        assert statuses(client) == [200, 503, 503]
        assert until(lambda: asked) == [1]
    finally:
        thawed.set()


@pytest.mark.engines("sqlite")
def test_only_a_browser_outside_the_api_gets_errors_as_pages(serve):
    client = serve()
    for path, accept, kind in (
        ("/nowhere", "text/html", "text/html"),
        ("/nowhere", "*/*", "application/json"),
        ("/v1/nowhere", "text/html", "application/json"),
    ):
        answer = client.get(path, headers={"Accept": accept})
        assert (answer.status_code, answer.headers["content-type"].split(";")[0]) == (404, kind)
