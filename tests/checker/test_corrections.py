"""Renaming, moving, retrying and removing a board, and the log of who did it."""

import asyncio
import threading

import pytest

from stillopen.model.api_limits import Limits, Scope
from stillopen.model.checks import JobLink
from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import audit_log, boards, following, keys, repair
from stillopen.service.parameters import BadParameterError
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Lever
from stillopen.sim.web import redirect
from stillopen.store import locks
from stillopen.store.checking.repair import Selection

pytestmark = pytest.mark.engines("sqlite", "postgres")

ACME = "https://job-boards.greenhouse.io/acme"


@pytest.fixture
def vendor(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook"))
    world.sweep()
    yield vendor
    world.assert_consistent()


def move(world, old, new):
    board_id = boards.board_at(world.db, old, moved_too=True)
    return boards.move(world.db, world.settings, board_id, new, world.now)


def history(world):
    with world.db.reading() as conn:
        return [(each["actor"], each["action"]) for each in audit_log.history(conn, 50)][::-1]


def test_a_rename_reaches_the_jobs_at_once_lasts_and_can_be_undone(world, vendor):
    done = boards.rename(world.db, 1, "  Zenith\tFoods ", world.now, by="ann")
    assert (done.outcome, done.jobs) == ("renamed", 2)
    assert {job["company"] for job in world.jobs()} == {"Zenith Foods"}
    assert boards.rename(world.db, 1, "Zenith Foods", world.now).outcome == "unchanged"
    world.sweep_after(HOUR)
    assert [change for change, _ in world.events()] == ["created"] * 2 + ["updated"] * 2
    assert history(world)[1:] == [("ann", "rename")]

    boards.rename(world.db, 1, "", world.now)
    world.sweep(everything=False)
    assert {job["company"] for job in world.jobs()} == {"Acme"}


@pytest.mark.slow
def test_renaming_a_site_renames_the_board_that_was_found_on_it(world):
    site = CareerSite(world.web, "acme.example")
    site.pages["/careers"] = redirect(Lever(world.web).open_board("holdings", "Cook"))
    world.add("acme.example")
    world.sweep()
    boards.rename(world.db, boards.board_at(world.db, "acme.example"), "Zenith", world.now)
    assert world.job("Cook")["company"] == "Zenith"


@pytest.mark.parametrize("old_still_answers", [False, True])
def test_a_move_closes_and_doubles_nothing_and_an_old_sheet_does_not_undo_it(
    world, vendor, old_still_answers
):
    boards.rename(world.db, 1, "Zenith", world.now)
    world.track(JobLink(world.job("Cook")["url"], id="mine"))
    vendor.boards["zenith"] = vendor.boards["acme"]
    if not old_still_answers:
        del vendor.boards["acme"]
    world.sweep_after(HOUR, HOUR)

    assert move(world, ACME, vendor.board_url("zenith")).outcome == "moved"
    assert boards.move(
        world.db, world.settings, 1, vendor.board_url("zenith"), world.now
    ).outcome == ("unchanged")
    assert [each.outcome for each in world.add(ACME)] == ["already_followed"]
    world.sweep_after(MINUTE, DAY, DAY)

    assert (world.titles(), world.titles("closed")) == (["Baker", "Cook"], [])
    assert (world.job("Cook")["caller_ids"], world.job("Baker")["company"]) == (["mine"], "Zenith")
    assert [board["url"] for board in world.boards()] == [vendor.board_url("zenith")]


def test_a_move_to_a_mistyped_address_closes_nothing_and_moving_back_restores_the_ids(
    world, vendor
):
    ids = {job["id"] for job in world.jobs()}
    world.track(JobLink(world.job("Cook")["url"], id="mine"))
    move(world, ACME, vendor.board_url("acne"))
    world.sweep_after(MINUTE, DAY, DAY)
    assert world.titles("any") == []
    move(world, vendor.board_url("acne"), ACME)
    world.sweep()
    assert {job["id"] for job in world.jobs()} == ids
    assert world.job("Cook")["caller_ids"] == ["mine"]


@pytest.mark.slow
def test_a_board_of_tracked_jobs_moves_with_them_alone(world):
    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Cook", "Baker")
    world.track(JobLink(f"{ACME}/jobs/1001", id="mine"))
    world.sweep()
    vendor.boards["zenith"] = vendor.boards.pop("acme")
    move(world, ACME, vendor.board_url("zenith"))
    world.sweep_after(MINUTE, DAY)
    assert [(job["title"], job["caller_ids"]) for job in world.jobs("any")] == [("Cook", ["mine"])]
    [result] = following.remove(world.db, [world.job("Cook")["url"]], world.now)
    assert (result.outcome, world.titles("any")) == ("untracked", [])
    world.assert_consistent()


@pytest.mark.slow
def test_a_move_to_another_vendor_replaces_the_jobs(world, vendor):
    move(world, ACME, Lever(world.web).open_board("acme", "Cook", "Driver"))
    world.sweep_after(MINUTE, DAY)
    assert (world.titles(), world.titles("closed")) == (["Cook", "Driver"], [])


@pytest.mark.slow
def test_a_site_that_still_links_to_the_old_address_does_not_bring_it_back(world):
    site, lever = CareerSite(world.web, "acme.example"), Lever(world.web)
    site.pages["/careers"] = redirect(old := lever.open_board("old", "Cook"))
    world.add("acme.example")
    world.sweep()
    move(world, old, lever.open_board("new", "Cook"))
    world.sweep_after(MINUTE, DAY, 8 * DAY)
    assert world.titles("any") == ["Cook"]
    assert "/new/" in world.job("Cook")["url"]


@pytest.mark.parametrize("url", ["", "not a url", "https://www.linkedin.com/company/acme/jobs"])
@pytest.mark.slow
def test_a_bad_address_names_its_field_and_changes_nothing(world, vendor, url):
    with pytest.raises(BadParameterError) as caught:
        move(world, ACME, url)
    assert caught.value.parameter == "url"
    assert world.titles() == ["Baker", "Cook"]


def test_a_retry_reads_a_board_that_is_backing_off(world):
    vendor = Greenhouse(world.web)
    world.add(ACME)
    world.sweep_after(MINUTE, HOUR, HOUR)
    vendor.open_board("acme", "Cook")
    world.sweep(everything=False)
    assert world.titles() == []
    assert boards.retry(world.db, 1, world.now).not_before is None
    world.sweep(everything=False)
    assert world.titles() == ["Cook"]


@pytest.mark.slow
def test_a_retry_makes_a_running_checker_fetch_a_changed_robots_txt(world):
    vendor = Greenhouse(world.web)
    vendor.robots = "User-agent: *\nDisallow: /\n"
    world.add(vendor.open_board("acme", "Cook"))

    async def lift_the_ban():
        await asyncio.sleep(5 * MINUTE)
        assert world.titles() == []
        vendor.robots = ""
        boards.retry(world.db, 1, world.now)

    world.check_for(8 * MINUTE, lift_the_ban())
    assert world.titles() == ["Cook"]


def test_removing_twice_withdraws_once(world, vendor):
    done = [boards.remove(world.db, 1, world.now, by="ann") for _ in range(2)]
    assert [(each.outcome, each.jobs) for each in done] == [("removed", 2), ("unchanged", 0)]
    assert (world.titles("any"), history(world)[1:]) == ([], [("ann", "remove")])
    with pytest.raises(boards.BoardNotFoundError):
        boards.rename(world.db, 1, "Zenith", world.now)


@pytest.mark.engines("postgres")
@pytest.mark.slow
def test_no_change_waits_for_a_lock_on_another_board(world, vendor):
    world.add(other := vendor.open_board("other", "Driver"))
    db, now, timing = world.db, world.now, world.settings.timing

    def change_everything():
        boards.rename(db, 1, "Zenith", now)
        boards.retry(db, 1, now)
        repair.release_board(db, 1, timing, now)
        repair.release_lane(db, "greenhouse", timing, now)
        repair.retract(db, Selection(board_id=1, outcome=Outcome.OPEN), now, dry_run=False)
        keys.revoke(db, keys.create(db, "k", Scope.READ, Limits()))
        world.track(f"{ACME}/jobs/1001")
        move(world, ACME, vendor.board_url("zenith"))
        list(following.remove(db, [vendor.board_url("zenith")], now))
        world.add(ACME)

    def while_locked(conn):
        locks.lock_boards(conn, [boards.board_at(db, other)])
        thread = threading.Thread(target=change_everything)
        thread.start()
        while thread.is_alive():
            thread.join(0.5)
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            assert conn.exec_driver_sql(waiting).scalar() == 0

    db.transact(while_locked)
    assert [action for _, action in history(world)][2:] == [
        *("rename", "retry", "retract", "keys create", "keys revoke"),
        *("track", "move", "remove", "add"),
    ]
