"""A worker freezes just as it is about to store an answer, and others carry on."""

import asyncio

from stillopen.checker.sweep import Sweep
from stillopen.model.times import HOUR
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.store.checking import claims, due
from stillopen.store.checking.recording import CheckContext


class Freezer:
    """Acts like a frozen worker's database: evidence writes block, and claims are not renewed."""

    def __init__(self, db):
        self._db = db
        self.frozen, self.thawed = asyncio.Event(), asyncio.Event()

    def __getattr__(self, name):
        found = getattr(self._db, name)

        async def write(work, *args, **kwargs):
            if work is claims.renew or any(isinstance(each, CheckContext) for each in args):
                self.frozen.set()
                await self.thawed.wait()
            return await found(work, *args, **kwargs)

        return write if asyncio.iscoroutinefunction(found) else found


def freeze(world):
    """Freezes the worker, and returns a function that resumes it."""
    context = world.context()
    freezer = context.db = Freezer(world.db)
    world.wait(60)
    world.db.transact(due.wake_all, world.now(), 0)
    sweeping = world.loop.create_task(Sweep(context).run())
    world.run(freezer.frozen.wait())
    world.run(asyncio.sleep(3))

    def thaw():
        world.wait(HOUR)
        freezer.thawed.set()
        world.run(sweeping)
        world.assert_consistent()

    return thaw


def openings_and_closings(world, title):
    return [change for change, of in world.events() if of == title and change != "updated"]


def tracked_site(world):
    site = CareerSite(world.web, "www.acme.example", "Cook", "Baker")
    world.track(*map(site.url_of, site.jobs))
    world.sweep()
    return site


def test_an_old_listing_does_not_reopen_a_job_that_has_closed_since(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Baker"))
    world.sweep()
    vendor.post("acme", "Driver")
    thaw = freeze(world)
    del vendor.boards["acme"][0]
    world.sweep_after(60, HOUR)
    thaw()
    assert openings_and_closings(world, "Cook") == ["created", "delisted"]


def test_nor_does_an_old_probe(world):
    site = tracked_site(world)
    thaw = freeze(world)
    del site.jobs[0]
    world.sweep_after(60, HOUR)
    thaw()
    assert openings_and_closings(world, "Cook") == ["created", "delisted"]


def test_an_old_gone_casts_no_doubt_on_a_job_seen_open_since(world):
    site = tracked_site(world)
    cook = site.jobs.pop(0)
    thaw = freeze(world)
    site.jobs.append(cook)
    world.sweep_after(60)
    thaw()
    assert [row.gone for row in world.rows("jobs")] == [0, 0]
