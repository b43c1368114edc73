"""What a server does about times in the future, with no checker to repair them."""

from stillopen.model.api_limits import Scope
from stillopen.model.times import DAY
from stillopen.sim.vendors import Greenhouse
from stillopen.store import chores, clock_repair


def test_times_in_the_future_are_reported_and_make_nothing_fresh(world, serve, new_key):
    api = serve(new_key(scope=Scope.ADMIN))
    world.add(Greenhouse(world.web).open_board("acme", "Cook"))
    world.db.transact(chores.record_stop, "sweep", world.now())
    world.sweep_after(7 * DAY)
    world.wait(-7 * DAY)

    [job] = api.get("/v1/jobs").json()["data"]
    assert (job["verification"]["state"], job["last_verified_at"]) == ("unverified", None)
    assert api.get(f"/jobs/{job['slug']}").status_code == 200
    assert world.lanes()["greenhouse"]["overdue_boards"] == 1
    health = api.get("/healthz/checker?within=2h")
    assert (health.status_code, health.json()["status"]) == (503, "clock_set_back")
    assert "lie up to 7d in the future" in api.get("/ops").text

    with world.db.exclusive() as conn:
        clock_repair.repair(conn, world.now())
    health = api.get("/healthz/checker?within=2h")
    assert health.status_code == 200 and health.json()["clock"]["repaired_at"]
    assert "were repaired" in api.get("/ops").text


def test_a_limit_that_was_reached_in_the_future_locks_nobody_out(world, serve, new_key):
    def statuses():
        return [api.get("/v1/jobs").status_code for _ in range(3)]

    api = serve(new_key(per_minute=2))
    for jump in (7 * DAY, -7 * DAY, 60):
        world.wait(jump)
        assert statuses() == [200, 200, 429]
