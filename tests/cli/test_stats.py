from stillopen.model.times import DAY, HOUR
from stillopen.sim.vendors import Greenhouse


def test_stats_prints_each_week_and_says_what_it_leaves_out(cli, world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook", "Clerk"))
    world.sweep()
    vendor.post("acme", "Baker")
    world.sweep_after(HOUR)
    vendor.boards["acme"].pop()
    world.sweep_after(4 * DAY, HOUR)

    lines = [" ".join(line.split()) for line in cli("stats", "--weeks", 2).out.splitlines()]
    assert lines[1:4] == ["2027-01-11 1 0", "2027-01-18 0 1", "Total 1 1"]
    assert "median 4.0" in lines[-2] and "first looked: 2 jobs" in lines[-1]
    [found] = cli("stats", "--title", "cook", "--json").rows
    assert (len(found["weeks"]), found["opened"], found["already_open"]) == (12, 0, 1)
    assert cli("stats", "--kind", "pool", code=2).err.startswith("stillopen: --kind: 'pool'")
