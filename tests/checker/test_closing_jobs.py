"""The closing rules, from the vendor's answers to the stored job."""

import pytest

from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import following
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply, bot_wall, html_reply, json_reply

CONFIRM = 31 * MINUTE
TRUSTED = [Greenhouse, Lever, Ashby]
UNTRUSTED = [Recruitee, Personio]


@pytest.fixture(autouse=True)
def consistent_afterwards(world):
    yield
    world.assert_consistent()


def follow(world, kind, *titles):
    vendor = kind(world.web)
    world.add(vendor.open_board("acme", *titles))
    world.sweep()
    assert world.titles() == sorted(titles)
    return vendor


@pytest.mark.parametrize("kind", TRUSTED + UNTRUSTED)
def test_a_removed_job_closes_at_the_second_look_and_reopens_under_its_id(world, kind):
    vendor = follow(world, kind, "Baker", "Cook")
    cook, job_id = vendor.boards["acme"].pop(), world.job("Cook")["id"]

    world.sweep_after(HOUR, 29 * MINUTE)
    assert world.titles() == ["Baker", "Cook"]
    world.wait(2 * MINUTE)
    world.sweep(everything=False)
    closed = world.job("Cook")
    assert closed["status"] == "closed"
    assert closed["closed_reason"] == ("expired_upstream" if kind in TRUSTED else "not_seen")

    vendor.boards["acme"].append(cook)
    world.sweep()
    back = world.job("Cook")
    assert (back["id"], back["status"], back["closed_at"]) == (job_id, "live", None)
    assert world.events()[2:] == [("delisted", "Cook"), ("created", "Cook")]


@pytest.mark.parametrize("kind", TRUSTED + UNTRUSTED)
@pytest.mark.slow
def test_an_unlisted_job_whose_address_works_stays_live_until_that_goes_too(world, kind):
    vendor = follow(world, kind, "Baker", "Cook")
    vendor.boards["acme"][1].listed = False

    world.check_for(5 * DAY, poll=10 * MINUTE)
    assert world.titles() == ["Baker", "Cook"]
    assert "unverified" not in world.why("Cook").summary
    probes = [row for row in world.rows("observations") if row.kind == "probe"]
    assert 5 * DAY / (18 * HOUR) - 1 <= len(probes) <= 10

    vendor.boards["acme"].pop()
    world.check_for(30 * HOUR, poll=10 * MINUTE)
    assert world.titles() == ["Baker"]


@pytest.mark.parametrize(
    ("reply", "counter"),
    [(Reply(403), "blocked"), (bot_wall(), "blocked"), (Reply(500), "error"), (Reply(), "error")],
)
def test_any_number_of_failed_checks_and_one_miss_close_nothing(world, reply, counter):
    vendor = follow(world, Greenhouse, "Baker", "Cook")
    verified_at = world.job("Cook")["last_verified_at"]
    fault = vendor.server.fail(reply)
    world.sweep_after(*[DAY] * 6)
    assert world.why("Cook").counters == {
        "gone": 0,
        "blocked": 0,
        "error": 0,
        "unclear": 0,
        counter: 6,
    }
    assert world.job("Cook")["last_verified_at"] == verified_at

    vendor.server.faults.remove(fault)
    vendor.boards["acme"].pop()
    world.sweep()
    vendor.server.fail(reply)
    world.sweep_after(*[DAY] * 6)
    assert world.titles() == ["Baker", "Cook"]
    assert world.why("Cook").counters["gone"] == 1


def test_a_probe_without_a_control_does_not_confirm(world):
    vendor = follow(world, Greenhouse, "Baker", "Cook")
    vendor.boards["acme"][1].listed = False
    world.sweep()
    outage = vendor.server.fail(json_reply({"status": 404, "error": "Job not found"}, 404))

    world.sweep_after(CONFIRM, CONFIRM, HOUR)
    assert world.titles() == ["Baker", "Cook"]

    vendor.server.faults.remove(outage)
    world.sweep_after(CONFIRM, CONFIRM)
    assert world.titles() == ["Baker", "Cook"]
    assert world.why("Cook").counters["gone"] == 0


@pytest.mark.parametrize("kind", TRUSTED + UNTRUSTED)
def test_a_false_empty_list_closes_nothing(world, kind):
    vendor = follow(world, kind, "Baker", "Cook")
    for job in vendor.boards["acme"]:
        job.listed = False
    world.sweep_after(HOUR, CONFIRM, CONFIRM, DAY, 3 * DAY)
    assert world.titles() == ["Baker", "Cook"]


@pytest.mark.parametrize("kind", TRUSTED)
@pytest.mark.slow
def test_a_board_that_really_emptied_closes_all_its_jobs(world, kind):
    vendor = follow(world, kind, *(f"Role {n}" for n in range(60)))
    vendor.boards["acme"].clear()
    world.sweep_after(HOUR, CONFIRM)
    assert len(world.jobs("closed")) == 60
    assert len({row.closed_at_ms for row in world.rows("jobs")}) == 60


@pytest.mark.parametrize("kind", UNTRUSTED)
@pytest.mark.parametrize(
    ("had", "kept", "held"), [(1, 0, True), (10, 4, True), (10, 5, False), (9, 1, False)]
)
def test_without_a_probe_a_collapse_is_held_for_a_day(world, kind, had, kept, held):
    vendor = follow(world, kind, *(f"Role {n}" for n in range(had)))
    del vendor.boards["acme"][kept:]
    world.sweep()

    world.check_for(23.9 * HOUR, poll=5 * MINUTE)
    assert len(world.jobs()) == (had if held else kept)
    assert world.boards()[0]["hold"] == ("collapse" if held else None)
    world.check_for(0.3 * HOUR)
    assert len(world.jobs()) == kept


def test_a_board_whose_ids_all_changed_is_held_like_a_collapse(world):
    vendor = follow(world, Personio, *(f"Old {n}" for n in range(12)))
    vendor.open_board("acme", *(f"New {n}" for n in range(30)))
    world.sweep_after(HOUR, CONFIRM, CONFIRM)
    assert world.jobs("closed") == []
    world.sweep_after(12 * HOUR, 12 * HOUR)
    assert len(world.jobs("closed")) == 12


@pytest.mark.slow
def test_inconclusive_probes_hold_a_missing_job_for_three_days(world):
    vendor = follow(world, Ashby, "Baker", "Cook")
    vendor.boards["acme"].pop()
    vendor.server.fail(html_reply("<html><body>Hello</body></html>"), host="jobs.ashbyhq.com")
    world.sweep()

    world.check_for(71.9 * HOUR, poll=10 * MINUTE)
    assert world.titles() == ["Baker", "Cook"]
    assert "Held until" in world.why("Cook").summary
    world.check_for(0.3 * HOUR)
    assert world.job("Cook")["closed_reason"] == "not_seen"


@pytest.mark.parametrize("kind", TRUSTED + UNTRUSTED)
def test_a_vanished_board_is_held_for_three_days_and_its_return_reopens_it(world, kind):
    vendor = follow(world, kind, "Baker", "Cook")
    jobs = vendor.boards.pop("acme")
    world.sweep()

    world.check_for(71.9 * HOUR, poll=10 * MINUTE)
    assert world.titles() == ["Baker", "Cook"]
    assert world.boards()[0]["hold"] == "board_gone"
    world.check_for(0.3 * HOUR)
    assert world.titles("closed") == ["Baker", "Cook"]

    vendor.boards["acme"] = jobs
    world.check_for(18 * HOUR, poll=10 * MINUTE)
    assert world.titles() == ["Baker", "Cook"]


def test_a_job_absent_from_a_cut_short_list_is_probed_not_missed(world):
    vendor = follow(world, Greenhouse, "Baker", "Cook", "Driver")
    vendor.server.fail(json_reply({"jobs": [], "meta": {"total": 3}}), path="/v1/boards/acme/jobs")
    cut_short = vendor.server.faults.pop()
    vendor.server.faults.append(lambda hit: cut_short(hit) if hit.path.endswith("jobs") else None)
    vendor.boards["acme"].pop()

    world.sweep()
    assert [world.why(title).counters["gone"] for title in ("Baker", "Cook", "Driver")] == [0, 0, 1]
    world.sweep_after(CONFIRM)
    assert world.titles() == ["Baker", "Cook"]


def test_a_deadline_prompts_a_check_but_only_absence_closes(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker"))
    vendor.post("acme", "Cook", deadline=world.now() + 2 * HOUR)
    world.check_for(2.1 * HOUR)
    assert world.now() - vendor.server.log[-1].at < 7 * MINUTE
    assert world.titles() == ["Baker", "Cook"]

    vendor.boards["acme"].pop()
    world.sweep_after(0, CONFIRM)
    assert world.job("Cook")["closed_reason"] == "deadline_passed"


def test_a_job_unverified_for_30_days_is_withdrawn_not_closed_and_comes_back(world):
    vendor = follow(world, Lever, "Cook")
    wall = vendor.server.fail(bot_wall())
    world.sweep_after(29 * DAY)
    assert world.titles() == ["Cook"]
    world.sweep_after(2 * DAY)
    assert (world.titles(), world.titles("closed"), world.titles("any")) == ([], [], ["Cook"])

    vendor.server.faults.remove(wall)
    world.sweep()
    assert [change for change, _ in world.events()] == ["created", "withdrawn", "created"]


def test_removing_a_board_withdraws_its_jobs_and_adding_it_again_restores_them(world):
    vendor = follow(world, Recruitee, "Cook")
    job_id, url = world.job("Cook")["id"], vendor.board_url("acme")
    list(following.remove(world.db, [url], world.now))
    seen = len(vendor.server.log)
    world.sweep()
    assert (world.jobs("any"), len(vendor.server.log)) == ([], seen)

    world.add(url)
    world.sweep()
    assert world.job("Cook")["id"] == job_id
    assert [change for change, _ in world.events()] == ["created", "withdrawn", "created"]


def test_an_edit_is_an_event_and_a_mere_verification_is_none(world):
    vendor = follow(world, Greenhouse, "Baker", "Cook")
    first_seen = world.job("Cook")["last_verified_at"]
    world.sweep_after(HOUR)
    assert len(world.events()) == 2
    assert world.job("Cook")["last_verified_at"] > first_seen

    vendor.boards["acme"][1].title = "Head Cook"
    world.sweep()
    assert world.events()[2:] == [("updated", "Head Cook")]


def test_a_job_that_leaves_a_jibe_listing_is_not_held_for_a_probe_that_cannot_decide(world):
    rows = [{"data": {"slug": str(n), "title": f"Cook {n}"}} for n in range(1, 5)]

    def answer(hit):
        return (
            json_reply({"jobs": rows, "totalCount": len(rows)}) if hit.path == "/api/jobs" else None
        )

    world.web.serve("*.jibeapply.com", handler=answer)
    world.add("https://acme.jibeapply.com")
    world.sweep()
    rows.pop()
    world.sweep_after(3600, 3600, 3600)
    assert world.titles("closed") == ["Cook 4"]
