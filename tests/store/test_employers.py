"""Which jobs belong to one employer, and what happens to them when it changes."""

import pytest
from sqlalchemy import delete, update

from stillopen.model.boards import Board, Listing
from stillopen.model.times import HOUR
from stillopen.service import boards, employer_jobs, employers
from stillopen.service.filters import parse_filters
from stillopen.service.importing.rows import SheetRow
from stillopen.service.jobs import count_jobs
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse, Lever
from stillopen.sim.web import redirect
from stillopen.store import reindexing, tables
from stillopen.store.checking.recording import record_reading
from stillopen.store.employers import records, slugs, updating
from stillopen.store.search import indexing
from tests.store.test_concurrency import at_once
from tests.web.boards import Employer

on_sqlite = pytest.mark.engines("sqlite")


class Named(Employer):
    """A board with one job for each name. None stands for a job that states no company."""

    def __init__(self, world, key, *names, source="lever", url=None, **board):
        self.world, self.listed = world, {}
        url = url or f"https://jobs.lever.co/{key}"
        host = url.split("/")[2]
        name = host if source in ("site", "page") else key.title()
        self.board = Board(source=source, key=key, host=host, url=url, name=name, **board)
        self.follow()
        self.name(*names)

    def name(self, *names, **content):
        for name in names:
            stated = {"company": name, "published": ["company"]} if name else {}
            self.post(f"{self.board.key} {len(self.listed)}", **stated, **content)
        if names:
            self.read()
        return self


def shown(world, field="company_slug"):
    return [job[field] for job in sorted(world.jobs(), key=lambda job: job["title"])]


def count(world, **filters):
    return count_jobs(world.db, parse_filters(filters))


@on_sqlite
@pytest.mark.parametrize("together", [True, False])
def test_one_boards_spellings_are_one_employer_and_other_names_are_not(world, together):
    cases = {
        "x": (["X", "X GmbH", "X, Inc.", "x", "X GmbH & Co. KG", None], 1),
        "acme": (["Acme UK Ltd", "ACME Deutschland GmbH", "The Acme Group", "Acme EMEA"], 1),
        "romashka": (["ООО «Ромашка»", "Ромашка", "АО Ромашка"], 1),
        "raksul": (["ラクスル株式会社", "ラクスル"], 1),
        "bakers": (["Müller & Söhne", "Muller and Sohne S.à r.l."], 1),
        "agency": (["Air France", "Air Canada", "Ромашка IT", "Василёк IT", "🚀", "🌱"], 6),
        "virgin": (["Virgin Atlantic", "Virgin Media", "Virgin Media Ltd"], 2),
    }
    found = {}
    for key, (names, _) in cases.items():
        board = Named(world, key)
        for some in [names] if together else [[name] for name in names]:
            board.name(*some)
        jobs = [job for job in world.jobs() if job["title"].startswith(f"{key} ")]
        found[key] = len({job["company_id"] for job in jobs})
        assert len({job["company_slug"] for job in jobs}) == found[key]
        assert {job["company"] for job in jobs} >= set(filter(None, names))
    assert found == {key: number for key, (_, number) in cases.items()}


def test_boards_are_joined_by_their_website_and_never_by_a_name_alone(world):
    Named(world, "a", "Mercury")
    Named(world, "b", "Mercury")
    Named(world, "c", "Ørsted", website="https://orsted.example")
    Named(world, "d", "Ørsted Wind A/S", website="https://www.orsted.example")
    Named(world, "e", "Ørsted", website="https://other.example")
    Named(world, "f", "Solar", website="https://orsted.example")
    assert shown(world) == ["mercury", "mercury-2", "orsted", "orsted", "orsted-2", "solar"]


@on_sqlite
def test_a_shared_host_joins_nobody(world):
    for key, host in zip("abcd", ["facebook.com", "sites.google.com"] * 2, strict=True):
        Named(world, key, "Mercury", website=f"https://{host}")
    for key in "ef":
        Named(world, key).name("Mercury", employer_website=f"https://hub.example/mercury-{key}")
    for key in ("globex", "initech"):
        Named(world, key, None, source="site", url=f"https://hub.example/{key}/jobs")
    for key in "gh":
        Named(world, key, "Mercury", source="site", url="https://192.0.2.7/careers")
    vendor = Greenhouse(world.web)
    for key in "ij":
        page = f"https://pages.example/{key}-profile"
        world.add(SheetRow(vendor.open_board(key, key), company="Mercury", website=page))
    world.sweep(everything=False)
    assert len(set(shown(world))) == 12


@on_sqlite
def test_a_host_of_tracked_pages_has_an_employer_for_each_tenant(world):
    host = Named(world, "hub", None, source="page", url="https://hub.example/")
    host.name("Globex").name("Initech").name("Globex Inc").name(None)
    host.name("Mercury", employer_website="https://bank.example")
    host.name("Mercury", employer_website="https://boats.example")
    assert shown(world) == [
        *("hub-example", "globex", "initech", "globex", "hub-example", "mercury", "mercury-2")
    ]


@on_sqlite
def test_a_tenants_sites_are_one_employer(world):
    for key in ("acme/external", "acme/campus", "other/external"):
        url = f"https://{key.split('/')[0]}.wd1.myworkdayjobs.com/{key.split('/')[1]}"
        Named(world, key, "Acme", source="workday", url=url)
    assert shown(world) == ["acme", "acme", "acme-2"]


def test_an_employer_keeps_its_id_as_it_gains_and_changes_its_name(world):
    board = Named(world, "xq7", None, None)
    [employer_id] = set(shown(world, "company_id"))
    board.post("xq7 0", company="Twitter", description="Text", description_length=4).read()
    world.reindex()
    assert shown(world) == ["twitter", "twitter"]
    board.post("xq7 0", company="Y Corp").post("xq7 1", company="Y Corp").read()
    assert shown(world) == ["y-corp", "y-corp"]
    assert set(shown(world, "company_id")) == {employer_id}
    assert [count(world, company=old) for old in ("xq7", "twitter", employer_id)] == [2, 2, 2]


@on_sqlite
def test_a_website_that_is_learnt_later_joins_two_employers(world):
    Named(world, "a", "Acme", website="https://acme.example")
    other = Named(world, "b", "Acme", "Acme")
    other.post("b 0", company="Acme", employer_website="https://acme.example/").read()
    world.reindex()
    assert shown(world) == ["acme"] * 3
    assert count(world, company="acme-2") == 3


def test_a_boards_rename_goes_through_its_employer(world):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook"), vendor.open_board("zenith", "Driver"))
    world.sweep()
    ids = shown(world, "company_id")
    board_id = boards.board_at(world.db, vendor.board_url("acme"))
    for name, slug in (("Zenith", "zenith-2"), ("Ångström", "angstrom"), (None, "acme")):
        boards.rename(world.db, board_id, name, world.now)
        world.sweep_after(HOUR)
        assert shown(world) == [slug, "zenith"]
        assert shown(world, "company") == [name or "Acme", "Zenith"]
        assert shown(world, "company_id") == ids
    assert [count(world, company=old) for old in ("acme", "zenith-2", "angstrom")] == [1, 1, 1]


def test_a_sites_tags_and_logo_reach_the_board_found_on_it_and_survive_a_move(world):
    lever = Lever(world.web)
    site = CareerSite(world.web, "acme.example")
    site.pages["/careers"] = redirect(lever.open_board("holdings", "Cook"))
    world.add(SheetRow("acme.example", tags="food", logo="https://cdn.example/acme.png"))
    world.sweep()
    job = world.job("Cook")
    assert (job["tags"], job["company_logo"]) == (["food"], "https://cdn.example/acme.png")

    site_id = boards.board_at(world.db, "acme.example")
    boards.move(world.db, world.settings, site_id, lever.open_board("acme", "Baker"), world.now)
    world.sweep()
    assert [(job["title"], job["tags"]) for job in world.jobs()] == [("Baker", ["food"])]


def test_a_recruiters_tags_reach_its_clients_and_its_logo_does_not(world):
    agency = Named(world, "agency", None, "Globex", "Initech")
    changes = {"tags": "temp", "logo": "https://cdn.example/agency.png"}
    employers.label_board(world.db, agency.id, changes, world.now)
    assert shown(world, "tags") == [["temp"]] * 3
    assert shown(world, "company_logo") == [changes["logo"], None, None]


def test_the_published_logo_returns_when_the_operators_is_taken_away(world):
    Named(world, "acme").name("Acme", company_logo="https://acme.example/own.png")
    for logo, expected in (("cdn.example/a.png", "https://cdn.example/a.png"), ("", None)):
        done = employers.edit(world.db, "acme", {"logo": logo}, world.now)
        assert [done["logo"]] == shown(world, "company_logo")
        assert done["logo"] == (expected or "https://acme.example/own.png")


def test_every_job_is_found_throughout_a_merge_and_an_interrupted_one_is_finished(
    world, monkeypatch
):
    monkeypatch.setattr(updating, "BATCH_SIZE", 2)
    Named(world, "a", "Acme")
    labs = Named(world, "b", *["Labs"] * 6)
    labs.close("b 5")
    ids, first_event = shown(world, "id"), len(world.events())
    with world.db.exclusive() as conn:
        records.merge(conn, *(slugs.employer_with(conn, each) for each in ("labs", "acme")))
    assert next(employer_jobs.updating_steps(world.db, world.now)) == 2
    assert shown(world).count("labs") == 3
    assert count(world, company="acme") == count(world, company="labs") == 6

    world.reindex()
    assert (shown(world), shown(world, "id")) == (["acme"] * 6, ids)
    assert [change for change, _ in world.events()[first_event:]] == ["updated"] * 5
    assert [job["company_slug"] for job in world.jobs("closed")] == ["acme"]
    assert {row.slug: row.open_roles for row in world.rows("companies")} == {"acme": 6, "labs": 0}
    assert shown(labs.name("Labs").world)[-1] == "acme"
    world.assert_consistent()


def as_released(world, old_slugs):
    """Takes the employers away, and gives the jobs the slugs that release 0.1.0 made."""
    with world.db.exclusive() as conn:
        for name, slug in old_slugs.items():
            jobs = update(tables.jobs).where(tables.jobs.c.company == name)
            conn.execute(jobs.values(company_slug=slug, employer_id=None))
        for table in (tables.employer_names, tables.employer_slugs, tables.employers):
            conn.execute(delete(table))
        indexing.refresh(conn, conn.scalars(tables.jobs.select()).all())
        conn.execute(delete(tables.companies).where(tables.companies.c.open_roles == 0))
        conn.execute(update(tables.reindexing).values(index_version=0))


@pytest.mark.slow
def test_an_upgrade_splits_and_joins_the_old_companies_and_their_slugs_keep_working(
    world, monkeypatch
):
    monkeypatch.setattr(reindexing, "BATCH_SIZE", 2)
    old = {"Ромашка IT": "it", "Василёк IT": "it", "Ørsted": "rsted", "Mercury": "mercury"}
    old |= {"X": "x", "X GmbH": "x-gmbh", "X, Inc.": "x-inc"}
    for key, name in zip("abcde", [*list(old)[:4], "Mercury"], strict=True):
        Named(world, key, name)
    Named(world, "f", "X", "X GmbH", "X, Inc.")
    ids = shown(world, "id")
    as_released(world, old)
    assert count(world, company="it") == 2
    Named(world, "g", "Mercury")

    world.reindex()
    assert shown(world, "id")[:-1] == ids
    new = shown(world)
    assert new[:3] + new[5:] == ["romashka-it", "vasilek-it", "orsted", "x", "x", "x", "mercury-2"]
    assert sorted(new[3:5]) == ["mercury", "mercury-3"]
    found = {slug: count(world, company=slug) for slug in (*old.values(), "romashka-it")}
    assert found == {
        "it": 2,
        "rsted": 1,
        "mercury": 1,
        "romashka-it": 1,
        **dict.fromkeys(("x", "x-gmbh", "x-inc"), 3),
    }
    world.assert_consistent()


@pytest.mark.engines("postgres")
def test_boards_that_are_read_at_once_take_different_slugs_and_share_a_website(world):
    def reading(key, website):
        board = Named(world, key, website=website)
        board.post(key, company="Mercury")

        def work(db):
            postings = tuple(posting for posting, _ in board.listed.values())
            contents = {name: content for name, (_, content) in board.listed.items()}
            listing = Listing(url=board.board.url, status=200, postings=postings)
            db.transact(record_reading, board._now(), listing, contents)

        return work

    websites = [None, None, "https://mercury.example", "https://mercury.example"]
    at_once(world, *map(reading, "abcd", websites))
    assert sorted(set(shown(world))) == ["mercury", "mercury-2", "mercury-3"]
    assert shown(world)[2] == shown(world)[3]


@on_sqlite
def test_a_website_that_a_sheet_adds_later_joins_two_boards(world):
    vendor = Greenhouse(world.web)
    urls = [vendor.open_board("acme", "Cook"), vendor.open_board("acme-labs", "Driver")]
    world.add(*urls)
    world.sweep()
    assert shown(world) == ["acme", "acme-labs"]
    world.add(*(SheetRow(url, website="acme.example") for url in urls))
    world.sweep()
    world.reindex()
    assert shown(world) == ["acme", "acme"]
