"""Several workers claiming boards from one PostgreSQL server."""

import asyncio
import uuid
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest

from stillopen.model.errors import UnavailableError

lane_queue = pytest.importorskip("stillopen.checker.fleet.queue")

LANES = [f"lane-{number}.example" for number in range(7)]


@pytest.fixture
def join(postgres_url):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(
            closing(lane_queue.LaneQueue(postgres_url, uuid.uuid4().hex))
        )


async def take(queue, silence=lane_queue.HEARTBEAT_TIMEOUT):
    limits = {lane_queue.ENTRYPOINT: lane_queue.EntrypointExecutionParameter(0)}
    return await queue.dequeue(50, limits, queue.worker, 1000, silence)


def test_the_migration_makes_what_pgqueuer_expects_whatever_its_variables_say(join, monkeypatch):
    monkeypatch.setenv("PGQUEUER_PREFIX", "other_")
    monkeypatch.setenv("QUEUE_TABLE", "other")
    lacking = asyncio.run(join().plan_upgrade()).statements
    assert [each for each in lacking if "pgqueuer_changed" not in each] == []


def test_each_lane_is_queued_once_and_no_worker_takes_more_than_its_share(join):
    async def shares():
        queues = [join() for _ in range(3)]
        await asyncio.gather(*(queue.heartbeat() for queue in queues))
        await asyncio.gather(*(queue.offer(LANES) for queue in queues))
        return [await take(queue) + await take(queue) for queue in queues]

    taken = asyncio.run(shares())
    assert [len(jobs) for jobs in taken] == [3, 3, 1]
    assert sorted(job.payload.decode() for jobs in taken for job in jobs) == LANES


def test_a_worker_that_thaws_cannot_end_the_jobs_of_its_successor(join):
    async def scene():
        frozen, successor = join(), join()
        await frozen.offer(LANES[:2])
        first, second = await take(frozen)
        await take(successor, silence=timedelta(0))
        await frozen.log_jobs([(first, "successful", None)])
        await frozen.retry_job(second, timedelta(hours=1), None)
        await frozen.leave()
        assert await successor.held() == {first.id, second.id}

    asyncio.run(scene())


def test_one_worker_looks_for_due_lanes_at_a_time(join):
    async def turns():
        queues = [join(), join()]
        await asyncio.gather(*(queue.heartbeat() for queue in queues))
        return [await queue.claim_scan(50) for queue in queues]

    assert asyncio.run(turns()) == [True, False]


def test_the_log_is_pruned(join, cluster, postgres_url):
    async def scene():
        queue = join()
        await queue.offer(LANES)
        cluster.execute("UPDATE pgqueuer_log SET created = now() - interval '1 h'", postgres_url)
        await queue.offer(["new.example"])
        await queue.prune()

    asyncio.run(scene())
    assert cluster.execute("SELECT count(*) FROM pgqueuer_log", postgres_url) == [(1,)]


def test_a_killed_connection_is_an_outage_that_a_new_queue_survives(join, cluster):
    async def scene():
        queue = join()
        await queue.heartbeat()
        ours = "FROM pg_stat_activity WHERE application_name = 'stillopen queue'"
        cluster.execute(f"SELECT pg_terminate_backend(pid, 30000) {ours}")
        for _ in range(2):
            with pytest.raises(UnavailableError):
                await queue.heartbeat()
        await join().heartbeat()

    asyncio.run(scene())
