"""A process with too much to do must still get some of it done."""

import asyncio
import threading

import pytest

from stillopen.checker.context import Admission
from stillopen.gate.gate import Caller
from stillopen.gate.loop_lag import LoopLag
from stillopen.model.http import Request
from stillopen.sim.web import Reply, busiest


def test_a_loop_that_always_wakes_too_late_for_its_slots_still_sends(world, monkeypatch):
    server = world.web.serve("*.acme.example", handler=lambda hit: Reply())
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(seconds + 0.6))

    async def work():
        fetch = world.context().gate.fetcher(Caller("board"))
        async with asyncio.timeout(600):
            await asyncio.gather(*(fetch(Request(f"https://{n}.acme.example/")) for n in range(20)))

    world.run(work())
    assert len(server.log) == 40
    assert busiest(server.log, 10) <= 11


@pytest.mark.engines("sqlite")
def test_tiny_writes_stay_on_the_loop_while_the_writer_thread_has_a_queue(world):
    def thread_of(conn):
        return threading.get_ident()

    async def work():
        long = [asyncio.create_task(world.db.write(thread_of)) for _ in range(50)]
        await asyncio.sleep(0)
        tiny = await asyncio.gather(*(world.db.write_on_loop(thread_of) for _ in range(50)))
        assert not long[-1].done()
        assert set(tiny) == {threading.get_ident()}
        assert threading.get_ident() not in await asyncio.gather(*long)

    world.run(work())


def test_lanes_are_taken_on_slowly_while_writes_queue_up_but_never_shut_out(world):
    async def seconds_for_forty():
        admission, began_at = Admission(world.db, world.web.clock), world.web.clock()
        await asyncio.gather(*(admission.wait() for _ in range(40)))
        return world.web.clock() - began_at

    assert world.run(seconds_for_forty()) < 0.1
    world.db.queued = 100
    assert 5 < world.run(seconds_for_forty()) < 15


@pytest.mark.parametrize(("answer_takes", "gap"), [(0.1, 0.1), (5.0, 0.4)])
def test_a_lagging_loop_overlaps_requests_only_if_the_server_is_slower_still(
    world, answer_takes, gap
):
    lag, starts = LoopLag(world.now), []

    async def request():
        async with lag.one_by_one("acme.example"):
            starts.append(world.now())
            await asyncio.sleep(answer_takes)

    async def work():
        assert not lag.is_significant()
        world.wait(0.05)
        await asyncio.gather(request(), request())
        world.wait(10)
        assert not lag.is_significant()

    world.run(work())
    assert starts[1] - starts[0] == pytest.approx(gap, abs=0.001)
