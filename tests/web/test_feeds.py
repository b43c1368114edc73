import random
from collections import Counter

import pytest

from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR, format_time
from stillopen.service import changes, repair
from stillopen.store.checking import boards
from stillopen.store.checking.repair import Selection
from tests.web.boards import Employer, at


class Mirror:
    """A consumer that keeps its own copy of the live list, a page at a time."""

    def __init__(self, api, **params):
        self.api, self.params, self.seen = api, params, Counter()
        self.jobs, self.since = {}, "2020-01-01"

    def follow(self, limit):
        asked = {"since": self.since, "limit": limit, **self.params}
        feed = self.api.get("/v1/changes", params=asked).json()
        for row in feed["data"]:
            self.seen[row["change"]] += 1
            if row["change"] in ("created", "updated"):
                self.jobs[row["job"]["id"]] = row["job"]
            else:
                self.jobs.pop(row["job"]["id"], None)
        self.since = feed["next_since"]
        return feed["count"] == limit

    def assert_ends_with_the_live_list(self):
        while self.follow(50):
            pass
        live = self.api.get("/v1/jobs", params={"limit": 200, **self.params}).json()["data"]
        assert contents(self.jobs.values()) == contents(live)


def contents(jobs):
    return {job["id"]: (job["title"], job["locations"], job["status"]) for job in jobs}


def random_change(chance, world, employer):
    """Makes one random change to the jobs. Returns how many a retraction reopened."""
    name = chance.choice("abcde")
    match chance.choices(("post", "close", "unfollow", "go stale", "retract"), (8, 4, 1, 1, 1))[0]:
        case "post":
            countries = chance.sample(("DE", "FR", "US"), chance.choice((1, 1, 2)))
            employer.follow()
            employer.post(name, title=chance.choice("xy"), **at(*countries)).read()
        case "close" if name in employer.listed:
            employer.close(name)
        case "unfollow":
            employer.unfollow()
        case "go stale":
            world.wait(31 * DAY)
            with world.db.exclusive() as conn:
                boards.withdraw_stale(conn, boards.find_stale(conn, world.now()), world.now())
        case "retract":
            selection = Selection(board_id=employer.id, outcome=Outcome.GONE)
            return len(repair.retract(world.db, selection, world.now, dry_run=False).reopened)
    return 0


@pytest.mark.slow
def test_a_consumer_that_lags_behind_the_writer_ends_with_the_live_list(api, world, engine):
    chance, reopened = random.Random(int(engine == "postgres")), 0
    employers = [Employer(world), Employer(world, "globex")]
    mirrors = [Mirror(api), Mirror(api, country="DE"), Mirror(api, country="FR,US")]
    for turn in range(1, 151):
        world.wait(HOUR)
        reopened += random_change(chance, world, chance.choice(employers))
        chance.choice(mirrors).follow(chance.randint(1, 6))
        if turn % 30 == 0:
            for mirror in mirrors:
                mirror.assert_ends_with_the_live_list()
    late = Mirror(api, country="DE")
    late.assert_ends_with_the_live_list()
    assert reopened and all(len(mirror.seen) == 4 for mirror in mirrors)


def test_a_reverification_is_no_change_and_other_countries_stay_out(api, world):
    employer = Employer(world).post("Cook", **at("FR"))
    employer.read()
    with world.db.reading() as conn:
        since = changes.current_cursor(conn)
    world.wait(HOUR)
    employer.read_unchanged()
    employer.read()
    for path, given in (
        ("changes", since),
        ("changes", format_time(world.now())),
        ("jobs/expired", "2020-01-01"),
        ("jobs/withdrawn", "2020-01-01"),
    ):
        feed = api.get(f"/v1/{path}", params={"since": given}).json()
        assert feed == {"data": [], "next_since": given, "count": 0}
    assert api.get("/v1/changes?since=2020-01-01&country=DE").json()["count"] == 0


def test_feeds_are_not_cut_to_the_page_size(api, world):
    employer = Employer(world)
    for number in range(210):
        employer.post(str(number))
    employer.read()
    employer.unfollow()
    assert api.get("/v1/changes?since=2020-01-01&limit=99999").json()["count"] == 420
    assert api.get("/v1/jobs/withdrawn?since=2020-01-01&limit=205").json()["count"] == 205


def test_the_expired_cursor_can_be_built_by_the_client(api, world):
    employer = Employer(world).post("a").post("b").post("c")
    employer.read()
    employer.close("b", "c", "a")
    since, seen = "2020-01-01T00:00:00.000Z", []
    while (feed := api.get("/v1/jobs/expired", params={"since": since, "limit": 1}).json())["data"]:
        [row] = feed["data"]
        assert feed["next_since"] == f"{row['closed_at']}|{row['id']}"
        seen.append(row["id"])
        since = f"{row['closed_at'][:23]}Z|{row['id']}"
    assert seen == [world.job(title)["id"] for title in "bca"]
    assert row["closed_at"] == "2027-01-15T09:00:00.002000Z"
    assert api.get("/v1/jobs/expired?since=2027-01-15T09:00:00.0001+00:00").json()["count"] == 2


def test_the_withdrawn_feed_leaves_out_what_has_come_back(api, world):
    employer = Employer(world).post("a", **at("DE")).post("b", **at("DE")).post("c", **at("FR"))
    employer.read()
    gone = world.job("b")["id"]
    employer.unfollow()
    employer.follow()
    del employer.listed["b"], employer.listed["c"]
    employer.read()
    feed = api.get("/v1/jobs/withdrawn?since=2020-01-01&country=DE").json()
    assert [row["id"] for row in feed["data"]] == [gone]
