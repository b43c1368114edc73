"""Rules, hiding and edits hold when an employer is renamed or merged, or a job changes boards."""

import pytest

from stillopen.model.times import DAY, HOUR
from stillopen.service import boards, curation, employers, webhooks
from stillopen.service.companies import find_company
from stillopen.service.filters import parse_filters
from stillopen.service.jobs import count_jobs
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Greenhouse
from tests.support.postings import Site
from tests.support.receiver import Receiver

on_sqlite = pytest.mark.engines("sqlite")


def two_employers(world):
    Site(world).post("1", "Cook").read()
    Site(world, key="bolt", name="Bolt").post("1", "Welder").read()


def hide(world, title):
    curation.hide(world.db, world.job(title)["id"], world.now)


def edit(world, name, **values):
    curation.edit(world.db, world.job(name)["id"], values, [], world.now)


@on_sqlite
def test_a_rule_about_an_employer_holds_through_its_rename(world):
    world.list_only(company="acme")
    two_employers(world)
    employers.edit(world.db, "acme", {"name": "Zenith"}, world.now)
    assert world.events() == [("created", "Cook"), ("updated", "Cook")]


@on_sqlite
def test_a_webhook_about_an_employer_hears_of_the_one_that_it_is_merged_into(world):
    two_employers(world)
    receiver, filters = Receiver(world), {"company": "acme"}
    with world.db.exclusive() as conn:
        webhooks.add(conn, receiver.url, (), None, world.settings, world.now(), filters)
    employers.merge(world.db, "acme", "bolt", world.now)
    assert receiver.deliver() == [("updated", "Cook"), ("created", "Welder")]


@on_sqlite
def test_an_employer_that_never_had_a_listed_job_is_not_known(world):
    world.list_only(title="cook")
    two_employers(world)
    hide(world, "Cook")
    with world.db.reading() as conn:
        assert find_company(conn, "bolt") is None
        assert find_company(conn, "acme")["open_roles"] == 0


@on_sqlite
def test_an_edited_field_counts_as_stated_in_filters(world):
    site = Site(world).post("1", "Cook", salary_text="€30,000 a year")
    site.post("2", "Remote Baker", location="Remote").post("3", "Porter").read()
    edit(world, "Cook", salary="€50,000 a year")
    edit(world, "Porter", salary="By agreement")
    edit(world, "Remote Baker", remote="remote")

    def count(**filters):
        return count_jobs(world.db, parse_filters(filters))

    assert (count(has_salary="true"), count(has_salary="structured")) == (2, 1)
    assert (count(min_salary="45000"), count(max_salary="45000")) == (1, 0)
    assert count(remote_confirmed="true") == 1


def test_hiding_and_edits_outlive_a_move(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Baker", "Cook", "Porter"))
    world.sweep()
    hide(world, "Baker")
    edit(world, "Cook", title="Head Cook")
    vendor.boards["zenith"] = vendor.boards.pop("acme")
    boards.move(world.db, world.settings, 1, vendor.board_url("zenith"), world.now)
    before = len(world.events())
    world.sweep_after(HOUR)
    assert sorted(world.events()[before:]) == [("created", "Head Cook"), ("created", "Porter")]
    curation.edit(world.db, world.job("Head Cook")["id"], {}, ["title"], world.now)
    assert world.titles() == ["Cook", "Porter"]
    world.assert_consistent()


@on_sqlite
def test_a_tracked_job_stays_hidden_when_its_site_is_moved(world):
    old, new = (CareerSite(world.web, f"{name}.example", "Cook") for name in ("old", "new"))
    world.add(old.url)
    world.sweep()
    new.jobs.clear()
    world.track(world.job("Cook")["url"])
    hide(world, "Cook")
    boards.move(world.db, world.settings, 1, new.url, world.now)
    world.sweep_after(HOUR)
    assert [row.not_listed for row in world.rows("jobs") if row.standing == "live"] == ["hidden"]


@on_sqlite
def test_hiding_and_edits_pass_between_a_sites_job_and_its_twin(world):
    site, vendor = CareerSite(world.web, "acme.example"), Greenhouse(world.web)
    titles = ("Baker", "Cook", "Porter")
    links = [(site.url_of(site.post(title)), title) for title in titles]
    world.add(site.url)
    world.sweep()
    hide(world, "Baker")
    edit(world, "Cook", title="Head Cook")
    board = vendor.open_board("acme", *titles)
    site.pages["/careers"] = page("Careers", link_list([*links, (board, "All jobs")]))
    world.sweep_after(HOUR, HOUR)
    assert {job["source"] for job in world.jobs()} == {"greenhouse"}
    assert world.titles() == ["Head Cook", "Porter"]

    hide(world, "Porter")
    boards.remove(world.db, boards.board_at(world.db, board), world.now)
    world.sweep_after(HOUR, DAY)
    assert [(job["title"], job["source"]) for job in world.jobs()] == [("Head Cook", "site")]
    world.assert_consistent()
