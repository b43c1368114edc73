import pytest

from stillopen.model.checks import JobLink
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service import following, jobs
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import Reply
from tests.support.urls import job_url

CONFIRM = 31 * MINUTE


@pytest.fixture
def site(world):
    site = CareerSite(world.web, "acme.example", "Baker", "Cook", "Driver")
    world.track(*(JobLink(site.url_of(job), id=f"ours-{job.number}") for job in site.jobs))
    return site


@pytest.fixture(autouse=True)
def consistent_afterwards(world):
    yield
    world.assert_consistent()


def test_tracked_pages_keep_their_ids_and_close_by_the_same_rules(world, site):
    assert site.server.log == []
    assert [job["last_verified_at"] for job in world.jobs()] == [None] * 3
    world.sweep()
    assert len(site.server.log) == 1 + 3
    cook = site.jobs.pop(1)

    world.sweep_after(HOUR)
    assert world.titles() == ["Baker", "Cook", "Driver"]
    world.sweep_after(CONFIRM)
    assert [(job["title"], job["caller_ids"]) for job in world.jobs("closed")] == [
        ("Cook", ["ours-1002"])
    ]

    site.jobs.append(cook)
    world.check_for(DAY, poll=10 * MINUTE)
    assert world.jobs("closed") == []


def test_an_hour_of_404s_closes_nothing(world, site):
    world.sweep()
    outage = site.server.fail(Reply(404))
    world.sweep()
    world.check_for(HOUR)
    [board] = world.boards()
    assert (board["held_jobs"], board["hold"]) == (3, "no_control")
    assert world.lanes()["acme.example"]["held_until"] == board["held_until"] is not None

    site.server.faults.remove(outage)
    world.check_for(2 * HOUR)
    assert len(world.jobs()) == 3 and not world.boards()[0]["held_jobs"]
    assert "delisted" not in dict(world.events())


def test_a_live_sibling_is_a_control_where_there_is_no_home_page(world, site):
    site.pages["/"] = Reply(404)
    world.sweep()
    site.jobs.pop()
    world.sweep_after(HOUR, CONFIRM)
    assert world.titles("closed") == ["Driver"]


def test_a_site_that_really_emptied_closes_all_its_jobs(world, site):
    site.jobs.clear()
    world.sweep_after(0, CONFIRM)
    assert len(world.jobs("closed")) == 3


@pytest.mark.slow
def test_a_closed_page_is_looked_at_ever_more_rarely_and_then_left_alone(world, site):
    site.jobs.clear()
    world.check_for(90 * DAY, poll=6 * HOUR)
    looks = [hit.at for hit in site.server.log if hit.path == "/careers/1001-baker"]
    assert 4 < len(looks) < 12 and world.now() - looks[-1] > 20 * DAY


def test_tracking_again_is_harmless_and_a_second_id_joins_the_first(world, site):
    url = site.url_of(site.jobs[0])
    links = [
        JobLink(url + "?utm_source=x", id="ours-1001"),
        JobLink(url + "/", id="other"),
        "nonsense",
    ]
    assert [each.outcome for each in world.track(*links)] == [
        "already_tracked",
        "tracked",
        "needs_a_look",
    ]
    world.sweep()
    assert world.job("Baker")["caller_ids"] == ["ours-1001", "other"]
    with world.db.reading() as conn:
        assert jobs.job_id_at(conn, url.replace("https://", "http://") + "?gclid=1") == 1
        assert jobs.job_id_of_caller(conn, "other") == 1
        assert jobs.job_id_at(conn, "nonsense") is None


def test_untracking_withdraws_one_job_and_tracking_restores_it(world, site):
    world.sweep()
    url = site.url_of(site.jobs[0])
    assert [each.outcome for each in following.remove(world.db, [url], world.now)] == ["untracked"]
    world.sweep()
    assert world.titles("any") == ["Cook", "Driver"]
    world.track(url)
    world.sweep(everything=False)
    assert world.titles() == ["Baker", "Cook", "Driver"]


@pytest.mark.parametrize("kind", [Greenhouse, Lever, Ashby, Recruitee, Personio])
def test_a_vendors_urls_are_tracked_through_one_listing(world, kind):
    vendor = kind(world.web)
    board = vendor.open_board("acme", "Baker", "Cook", "Driver", "Untracked")
    world.track(*(job_url(vendor, "acme", job) for job in vendor.boards["acme"][:3]))
    world.sweep()
    assert world.titles() == ["Baker", "Cook", "Driver"]
    assert len(vendor.server.log) == 2

    del vendor.boards["acme"][0]
    world.sweep_after(HOUR, CONFIRM)
    assert world.titles("closed") == ["Baker"]

    assert world.add(board)[0].outcome == "added"
    world.sweep()
    assert world.titles() == ["Cook", "Driver", "Untracked"]


def test_a_url_tracked_later_is_found_on_a_board_that_has_not_changed(world):
    vendor = Lever(world.web)
    vendor.open_board("acme", "Baker", "Cook")
    for job in vendor.boards["acme"]:
        world.track(job_url(vendor, "acme", job))
        world.sweep(everything=False)
    assert world.titles() == ["Baker", "Cook"]
    assert world.why("Cook").counters["gone"] == 0


def test_tracking_a_job_of_a_followed_board_only_adds_the_id(world):
    vendor = Recruitee(world.web)
    world.add(vendor.open_board("acme", "Cook"))
    world.sweep()
    world.track(JobLink(job_url(vendor, "acme", vendor.boards["acme"][0]) + "/c/new", id="7"))
    assert [job["caller_ids"] for job in world.jobs("any")] == [["7"]]


def test_a_custom_domain_is_tracked_through_its_vendor(world):
    vendor = Recruitee(world.web)
    vendor.open_board("acme", "Baker", "Cook")
    host = vendor.custom_domain("acme", "jobs.acme.example")
    world.track(JobLink(f"{host}/o/job-1001", id="7"))
    world.sweep()
    [job] = world.jobs("any")
    assert (job["title"], job["source"], job["caller_ids"]) == ("Baker", "recruitee", ["7"])


def test_many_urls_that_were_dead_from_the_start_are_no_incident(world):
    vendor = Greenhouse(world.web)
    world.track(*(f"{vendor.open_board(f'firm-{n}', 'Cook')}/jobs/7" for n in range(8)))
    world.sweep_after(0, CONFIRM)
    assert len(world.jobs("closed")) == 8
