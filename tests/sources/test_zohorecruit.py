import pytest

from stillopen.model.http import Response
from stillopen.model.observations import Outcome
from stillopen.model.times import HOUR
from stillopen.service import following
from stillopen.sim.web import html_reply, redirect
from stillopen.sources.vendors.zohorecruit import embeds
from tests.sources.fakes import Web, named_by, reply
from tests.sources.fixtures.zohorecruit import PAGE, ROW, ZOHO, board_html, job_html, sorry_html

CLOSED = sorry_html("Dieses Jobangebot ist nicht mehr verfügbar.")


class Tenant:
    """A board that lists jobs 1 to `size` for ever, whether or not they are open."""

    def __init__(self, world, size, closed=()):
        self.rows = {
            str(n): ZOHO.other(str(n)) | {"Posting_Title": f"Cook {n}"} for n in range(1, size + 1)
        }
        self.listed, self.closed = list(self.rows.values()), set(closed)
        self.server = world.web.serve("acme.zohorecruit.eu", handler=self._answer)

    def _answer(self, hit):
        job_id = hit.path.rpartition("/")[2]
        if job_id in self.rows:
            return html_reply(CLOSED if job_id in self.closed else job_html(self.rows[job_id]))
        return html_reply(board_html(self.listed)) if job_id == "Careers" else None


@pytest.mark.parametrize(
    ("url", "key", "handle"),
    [
        ("Acme.zohorecruit.com/careers", "acme.zohorecruit.com/careers", None),
        ("acme.zohorecruit.com.au/jobs/Sales/rss", "acme.zohorecruit.com.au/sales", None),
        (f"{PAGE}/{ROW['id']}/Cook-20260000000000", "acme.zohorecruit.eu/careers", ROW["id"]),
    ],
)
def test_each_form_of_address_names_the_board(url, key, handle):
    assert named_by(url) == ("zohorecruit", key, handle)


def test_the_boards_page_is_recognised_on_an_employers_own_host():
    [board] = embeds(Response("https://jobs.acme.example/jobs/Sales", 200, body=ZOHO.body(ROW)))
    assert board.url == "https://jobs.acme.example/jobs/Sales"


def test_a_job_comes_from_its_own_page():
    job = ZOHO.posting()
    assert (job.company, job.description_html) == ("Acme Inc", "<p>It's hot</p>")


@pytest.mark.parametrize("flag", [{"Is_Locked": True}, {"Publish": False}])
def test_a_locked_or_unpublished_row_is_skipped(flag):
    web = ZOHO.serving(ROW | flag)
    assert (web.read(ZOHO.board).found, web.urls) == ((), [PAGE])


def test_an_unknown_board_is_a_200():
    page = '<html><div class="cl-error-block">Page does not exist</div></html>'
    assert Web(otherwise=reply(page)).read(ZOHO.board).outcome is Outcome.GONE


@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        (CLOSED, Outcome.GONE),
        (CLOSED + job_html(ROW).replace("var jobs", "var job"), Outcome.ERROR),
        (sorry_html("This page is currently\nunavailable."), Outcome.BLOCKED),
    ],
)
def test_the_notice_is_proof_only_without_a_record_or_the_words_for_throttling(page, outcome):
    assert Web(otherwise=reply(page)).probe(ZOHO.board, ROW["id"]).observation.outcome is outcome


def test_a_notice_on_another_page_of_the_site_is_no_proof():
    moved = {f"{PAGE}/1": reply(status=302, location="/html/maintenance.html")}
    assert Web(moved, reply(CLOSED)).probe(ZOHO.board, "1").observation.outcome is Outcome.ERROR


def test_job_pages_that_cannot_be_read_are_reported():
    web = Web({PAGE: reply(ZOHO.body(ROW))}, reply("<html>A new design</html>"))
    assert web.read(ZOHO.board).rule == "malformed"


def test_a_page_that_keeps_failing_does_not_hold_up_other_jobs(world):
    Tenant(world, 3).server.fail(html_reply("Oops", 500), path="/jobs/Careers/1")
    world.add(PAGE)
    world.sweep_after(0, HOUR)
    assert world.titles() == ["Cook 2", "Cook 3"]


def test_only_a_jobs_own_page_opens_or_closes_it(world):
    tenant = Tenant(world, 23, closed=["1"])
    world.add(PAGE)
    world.sweep()
    assert len(world.jobs()) == 22 and "Cook 1" not in world.titles("any")

    tenant.closed = {"2"}
    del tenant.listed[5:]
    world.sweep_after(HOUR, HOUR, HOUR)
    assert (len(world.jobs()), world.titles("closed")) == (22, ["Cook 2"])
    world.assert_consistent()


def test_a_board_that_is_added_again_finds_its_jobs_again(world):
    Tenant(world, 2)
    world.add(PAGE)
    world.sweep()
    list(following.remove(world.db, [PAGE], world.now))
    world.add(PAGE)
    world.sweep_after(HOUR)
    assert len(world.jobs()) == 2


def test_a_checked_or_tracked_job_costs_no_other_jobs_pages(world):
    tenant = Tenant(world, 5, closed=["1"])
    assert [each.verdict for each in world.check(f"{PAGE}/1", f"{PAGE}/2")] == ["gone", "open"]
    world.track(f"{PAGE}/1", f"{PAGE}/2")
    world.sweep_after(0, HOUR, HOUR)
    assert world.titles() == ["Cook 2"]
    assert not any(hit.path.endswith("/3") for hit in tenant.server.log)


@pytest.mark.parametrize(
    "throttle",
    [redirect("/html/portal.html"), html_reply(sorry_html("this page is currently unavailable."))],
)
def test_throttling_pauses_the_lane_and_is_not_gone(world, throttle):
    Tenant(world, 1).server.fail(throttle)
    world.track(f"{PAGE}/1")
    world.sweep()
    assert world.lanes()["zohorecruit"]["paused_until"]
    assert {row.outcome for row in world.rows("observations")} - {None} == {"blocked"}
