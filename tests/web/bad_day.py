"""Simulates a day with every kind of problem that the operator's pages can show."""

from stillopen.model.lanes import LaneSetting
from stillopen.model.times import HOUR, MINUTE
from stillopen.service.reviews import review
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply


def simulate_bad_day(world, title="Baker", lane="lever"):
    """Ends with 11 boards and 11 live jobs, of which one is overdue and 8 are held.

    Greenhouse has closed a job and is paused, Ashby is in an incident, a Personio board is
    missing, and the board at Lever, which is in `lane`, has failed for longer than the target.
    """
    world.configure(lanes={lane: LaneSetting(hosts=("lever.co",))})
    greenhouse, lever, ashby, personio, recruitee = (
        kind(world.web) for kind in (Greenhouse, Lever, Ashby, Personio, Recruitee)
    )
    world.add(greenhouse.open_board("acme", "Cook", title), lever.open_board("walled", "Porter"))
    world.add(personio.open_board("missing", "Clerk"), recruitee.open_board("fine", "Nurse"))
    world.add(*(ashby.open_board(f"firm-{n}", f"Driver {n}") for n in range(7)))
    world.sweep()
    greenhouse.boards["acme"].pop()
    lever.server.fail(Reply(403))
    world.sweep_after(2 * HOUR, 31 * MINUTE, 14 * HOUR)
    del personio.boards["missing"]
    for jobs in ashby.boards.values():
        jobs.clear()
    world.sweep_after(2 * HOUR, 31 * MINUTE)
    greenhouse.server.fail(Reply(429, headers={"Retry-After": "7200"}))
    world.sweep_after(2 * HOUR)
    return review(world.db, world.settings, world.now())
