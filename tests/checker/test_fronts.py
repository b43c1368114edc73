"""A job on both a front and the board behind it is served once."""

import pytest

from stillopen.model.times import DAY, HOUR
from stillopen.service import following
from stillopen.sim.vendors import Lever
from stillopen.sim.web import Reply, html_reply
from tests.sources.fakes import job_page
from tests.sources.fixtures import phenom, radancy


class Employer:
    """Has two jobs at Lever. Its front shows those, and one that names no original."""

    def __init__(self, world, vendor):
        self.lever = Lever(world.web)
        self.board = self.lever.open_board("acme", "Cook", "Baker")
        links = {job.title: f"{self.board}/{job.uuid}/apply" for job in self.lever.boards["acme"]}
        self.rows = [
            {"id": 10**10 + n, "jobId": f"R{n}", "title": title, "applyUrl": links.get(title)}
            for n, title in enumerate(["Cook", "Baker", "Porter"])
        ]
        self.front = {"phenom": phenom, "radancy": radancy}[vendor].HOST
        world.web.serve(self.front.removeprefix("https://"), handler=getattr(self, f"_{vendor}"))

    def _phenom(self, hit):
        if hit.path == "/widgets":
            return Reply(body=phenom.widgets(self.rows, hit.body).encode())
        return None if hit.path == "/robots.txt" else html_reply(phenom.HOME)

    def _radancy(self, hit):
        for row in self.rows:
            if str(hit.url) == radancy.job_url(row):
                button = f'data-apply-url="{row["applyUrl"]}" href='
                return html_reply(job_page(row["title"]).body.decode().replace("href=", button))
        home = (
            '<html><img src="//tbcdn.talentbrew.com/a.png"><a href="/search-jobs">Jobs</a></html>'
        )
        pages = {
            "/": home,
            "/sitemap.xml": radancy.sitemap(self.rows),
            "/search-jobs": radancy.search(len(self.rows)),
        }
        return html_reply(pages[hit.path]) if hit.path in pages else None


@pytest.fixture(params=["phenom", "radancy"])
def employer(world, request):
    yield Employer(world, request.param)
    world.assert_consistent()


def follow(world, *urls):
    for url in urls:
        world.add(url)
        world.sweep()


def from_lever(world):
    return sorted(job["title"] for job in world.jobs() if "lever.co" in job["url"])


@pytest.mark.parametrize("order", [1, -1], ids=["front first", "original first"])
def test_a_job_is_served_from_its_original_whichever_was_added_first(world, employer, order):
    follow(world, *[employer.front, employer.board][::order])
    assert (world.titles(), from_lever(world)) == (["Baker", "Cook", "Porter"], ["Baker", "Cook"])
    events = world.events()
    world.sweep_after(HOUR, DAY)
    assert (world.events(), world.titles("closed")) == (events, [])


def test_the_copy_is_served_while_the_originals_board_is_not_followed(world, employer):
    follow(world, employer.front)
    ids = {job["id"] for job in world.jobs()}
    follow(world, employer.board)
    list(following.remove(world.db, [employer.board], world.now))
    world.sweep(everything=False)
    assert ({job["id"] for job in world.jobs()}, len(ids)) == (ids, 3)
    assert world.titles("closed") == []


def test_a_job_closes_once_even_if_the_front_lags(world, employer):
    follow(world, employer.board, employer.front)
    del employer.lever.boards["acme"][0]
    world.sweep_after(HOUR, HOUR, HOUR)
    assert (world.titles(), world.titles("closed")) == (["Baker", "Porter"], ["Cook"])
    del employer.rows[0]
    world.sweep_after(HOUR, HOUR, DAY, DAY)
    assert (world.titles(), world.titles("closed")) == (["Baker", "Porter"], ["Cook"])


def test_a_front_that_drops_a_copy_closes_nothing(world, employer):
    follow(world, employer.board, employer.front)
    del employer.rows[0]
    world.sweep_after(HOUR, HOUR, DAY, DAY)
    assert (world.titles(), world.titles("closed")) == (["Baker", "Cook", "Porter"], [])


@pytest.mark.parametrize("order", [1, -1], ids=["front first", "original first"])
@pytest.mark.slow
def test_boards_that_are_published_in_batches_are_matched_too(world, order):
    employer = Employer(world, "phenom")
    for number in range(110):
        link = f"{employer.board}/{employer.lever.post('acme', 'Waiter').uuid}"
        employer.rows.append({"jobId": f"W{number}", "title": "Waiter", "applyUrl": link})
    follow(world, *[employer.front, employer.board][::order])
    assert (len(world.jobs()), len(from_lever(world))) == (113, 112)
    world.assert_consistent()
