import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Place, Posting
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.jazzhr import locate
from tests.sources.fakes import Web, redirect, reply
from tests.sources.fixtures.jazzhr import APPLY, JAZZHR
from tests.support.samples import SAMPLES, needs_samples

BOARD, CODE = JAZZHR.board, JAZZHR.job_id
INACTIVE = reply("<html><head><title>JazzHR - Inactive Career Page</title></head></html>")


@pytest.mark.parametrize(
    ("path", "handle"),
    [("", None), ("/jobs", None), (f"/{CODE}/Head-Cook", CODE), (f"/jobs/details/{CODE}?&", CODE)],
)
def test_every_form_of_address_names_the_board_and_keeps_the_case_of_the_code(path, handle):
    found = locate(URL(APPLY + path))
    assert (found.board.key, found.handle) == ("acme", handle)


def test_the_vendors_own_host_names_no_board():
    with pytest.raises(BadInputError):
        locate(URL("https://app.applytojob.com/notfound.html"))


def test_every_field_of_a_row_is_read_once_although_the_page_shows_it_twice():
    assert JAZZHR.posting() == Posting(
        external_id=CODE,
        title="Head Cook",
        url=f"{APPLY}/{CODE}",
        location="Reno, NV",
        places=(Place("Reno, NV"),),
        department="Kitchen",
        partial=True,
    )


def test_a_board_of_thousands_is_read_whole():
    listing = JAZZHR.serving(*map(JAZZHR.other, range(4000))).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (4000, None)


@pytest.mark.parametrize(
    "answer",
    [
        INACTIVE,
        redirect("https://info.jazzhr.com/job-seekers.html"),
        redirect("https://app.applytojob.com/notfound.html"),
    ],
)
def test_a_lapsed_board_is_gone_and_not_empty(answer):
    web = Web(otherwise=answer)
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.urls == [JAZZHR.list_url]


def test_a_table_without_the_jobs_that_the_page_links_to_is_no_empty_board():
    page = f'<table id="jobs_table"></table><a href="/apply/jobs/details/{CODE}">Cook</a>'
    assert Web(otherwise=reply(page)).read(BOARD).outcome is Outcome.ERROR


def test_a_row_without_a_code_makes_the_listing_incomplete():
    assert "no usable id" in JAZZHR.serving(JAZZHR.row | {"id": ""}).read(BOARD).incomplete


def test_a_closed_job_answers_410():
    assert Web(otherwise=reply(status=410)).probe(BOARD, CODE).observation.outcome is Outcome.GONE


@pytest.mark.parametrize("holder", ["job-description", "resumator-job-description"])
def test_a_live_page_needs_no_job_markup(holder):
    page = (
        '<html><h1>Head Cook</h1><p id="resumator-job-employment">Contracted</p>'
        f'<div id="{holder}"><p>Run the grill.</p></div></html>'
    )
    result = Web(otherwise=reply(page)).probe(BOARD, CODE)
    assert result.observation.outcome is Outcome.OPEN
    assert (result.posting.title, result.posting.description_html) == (
        "Head Cook",
        "<p>Run the grill.</p>",
    )
    assert result.posting.employment_type is EmploymentType.CONTRACT


def recorded(name):
    return Web(otherwise=reply((SAMPLES / name).read_bytes()))


@needs_samples
def test_the_recorded_table_gives_its_values():
    listing = recorded("jazzhr/jobs-table.html").read(BOARD)
    first = listing.postings[0]
    assert (len(listing.postings), listing.incomplete) == (4, None)
    assert (first.external_id, first.title) == ("oVX1rAxJJi", "Business Development Manager")
    assert (first.location, first.department) == ("Summerville, SC", "Marketing and Sales")


@needs_samples
def test_the_recorded_themed_page_is_not_mistaken_for_an_empty_table():
    assert recorded("jazzhr/careers-page-2019.html").read(BOARD).outcome is Outcome.ERROR


@needs_samples
@pytest.mark.parametrize("name", ["jazzhr/job-2019.html", "career-sites/ted-jazzhr.html"])
def test_the_recorded_job_gives_its_values_but_not_the_templates_deadline(name):
    job = recorded(name).probe(BOARD, "K3CE94iWzh").posting
    assert (job.title, job.company) == ("Contract Technical Production", "TED Conferences LLC")
    assert job.location == "North Vancouver, British Columbia, Canada"
    assert (job.posted_at, job.expires_at) == (1_560_124_800, None)
