import time

import pytest
from sqlalchemy import delete

from stillopen.model.times import HOUR
from stillopen.sim.vendors import Greenhouse
from stillopen.store.tables import observations
from tests.review.helpers import advised_command, findings, follow
from tests.support.world import EPOCH


def test_a_what_if_needs_no_database_and_makes_none(cli, tmp_path):
    asked = ("--vendor", "Recruitee", "--boards", 17_651, "--jobs", 41_760)

    [lane] = cli("plan", *asked, "--db", tmp_path / "new.db", "--json").rows

    assert (lane["boards"], lane["jobs"], lane["cold_requests"]) == (17_651, 41_760, 35_302)
    assert (round(lane["hours"], 2), round(lane["cold_hours"], 2)) == (6.13, 9.81)
    assert not (tmp_path / "new.db").exists()


def test_a_lane_that_cannot_meet_its_target_says_so(cli, tmp_path):
    (tmp_path / "stillopen.toml").write_text("[lanes.lever]\nrate = 2")
    asked = ("plan", "--lane", "jobs.lever.co", "--boards", 100_000)

    assert "cannot meet" not in cli(*asked).out
    for what_if in (("--rate", 1), ("--target", "10h"), ("--latency", "3s")):
        assert "Lane lever cannot meet its target" in cli(*asked, *what_if).out


def test_urls_are_planned_as_add_would_take_them(cli, world, tmp_path):
    cli("add", "https://jobs.lever.co/old")
    urls = ["jobs.lever.co/old", "jobs.lever.co/new", "https://jobs.lever.co/new/", "acme.example"]
    (tmp_path / "list.txt").write_text("\n".join([*urls, "https://www.linkedin.com/jobs/view/1"]))

    done = cli("plan", "--from", "list.txt", "--json")

    assert {row["lane"]: row["boards"] for row in done.rows} == {"lever": 2, "acme.example": 1}
    assert "2 boards were added; 2 already followed; 1 unusable" in done.err
    assert len(world.rows("boards")) == 1


def test_urls_of_other_lanes_are_said_to_be_left_out(cli):
    done = cli("plan", "--lane", "lever", "jobs.lever.co/new", "acme.example", "--json")

    assert [row["boards"] for row in done.rows] == [1]
    assert "2 boards were added; 1 in other lanes" in done.err


def test_no_latency_and_no_limit_are_what_ifs_too(cli, world):
    world.wait(time.time() - EPOCH - HOUR)
    vendor = Greenhouse(world.web)
    vendor.server.latency = 6.0
    follow(world, vendor, 2, jobs=0)
    world.sweep()

    assert cli("plan", "--json").rows[0]["limited_by"] != "rate"
    [lane] = cli("plan", "--latency", 0, "--rate", "1e308", "--json").rows
    assert (lane["latency"], lane["limited_by"], lane["meets_target"]) == (0, "rate", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("plan --boards 5", "--lane"),
        ("plan --vendor workdy", "did you mean workday?"),
        ("plan --vendor lever --jobs 5", "--boards"),
        ("plan --vendor lever --boards -1", "--boards"),
        ("plan --latency fast", "--latency"),
        ("plan ftp://acme.example", "ftp"),
        ("plan --lane caf\udce9", "not UTF-8"),
        ("release caf\udce9", "not UTF-8"),
        ("keys revoke caf\udce9", "not UTF-8"),
        (f"jobs --limit {10**30}", "--limit"),
        ("review --last --history", "only one"),
    ],
)
def test_misuse_names_its_cause(cli, arguments, cause):
    assert cause in cli(*arguments.split(), code=2).err


def test_reviews_are_stored_and_a_serious_one_exits_1(cli):
    assert "No review" in cli("review", "--last").err
    cli("add", *(f"https://jobs.lever.co/firm{n}" for n in range(3)))
    assert "nothing found" in cli("review").err

    [found] = cli("review", "--target", "2s", "--json", code=1).rows
    shown = cli("review", "--last", code=1).out

    assert (found["kind"], found["lane"]) == ("over_capacity", "lever")
    assert f"SERIOUS (over_capacity) {found['summary']}" in shown
    assert "    [lanes.lever]\n" in shown
    assert [row["serious"] for row in cli("review", "--history", "--json").rows] == [True, False]


@pytest.mark.parametrize("kind", ["closure_rate", "missing_evidence"])
@pytest.mark.slow
def test_the_advised_retraction_reopens_the_jobs(cli, world, kind):
    world.wait(time.time() - EPOCH - 3 * HOUR)
    vendor = Greenhouse(world.web)
    follow(world, vendor, 1, jobs=21)
    world.sweep()
    del vendor.boards["firm0"][1:]
    world.sweep_after(HOUR, HOUR)
    if kind == "missing_evidence":
        with world.db.exclusive() as conn:
            conn.execute(delete(observations).where(observations.c.kind == "probe"))
    [found] = findings(world, kind)

    cli(*(word for word in advised_command(found, "retract") if word != "--dry-run"))

    assert len(world.jobs()) == 21
    assert not findings(world, kind)
