import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.jobvite import SOURCE, locate
from tests.sources.fakes import Web, job_page, redirect, reply
from tests.sources.fixtures.jobvite import JOBVITE, PAGE, search

BOARD, ID, ROW = JOBVITE.board, JOBVITE.job_id, JOBVITE.row


@pytest.mark.parametrize(
    ("path", "handle"),
    [("Acme/jobs", None), ("careers/acme/search", None), (f"careers/acme/job/{ID}/apply", ID)],
)
def test_every_form_of_address_names_the_board_and_keeps_the_case_of_the_id(path, handle):
    found = locate(URL(f"https://jobs.jobvite.com/{path}"))
    assert (found.board, found.handle) == (BOARD, handle)


@pytest.mark.parametrize("url", ["www.jobvite.com/support", "jobs.jobvite.com/__assets__/a.js"])
def test_the_vendors_own_pages_name_no_board(url):
    with pytest.raises(BadInputError):
        locate(URL(f"https://{url}"))


def test_an_old_link_that_names_no_board_is_left_to_be_read_as_a_page():
    assert locate(URL(f"https://app.jobvite.com/CompanyJobs/Job.aspx?j={ID}")) is None


def test_the_widget_names_the_board():
    widget = b'<div class="jv-careersite" data-careersite="acme"></div>'
    assert SOURCE.embeds(Response("https://acme.example/", 200, body=widget)) == [BOARD]


def test_a_template_whose_link_holds_the_whole_row_is_read():
    template = (
        '<li><a href="/acme/job/{id}"><div class="jv-job-list-name">{title}</div>'
        '<div class="jv-job-list-location">{location}</div></a></li>'
    )
    [job] = JOBVITE.answering(reply(search([ROW], template=template))).read(BOARD).postings
    assert (job.title, job.location) == ("Head Cook", "Reno, Nevada")


def test_a_count_of_places_is_no_place():
    assert JOBVITE.posting(location="3 Locations").places == ()


def test_repeated_rows_count_toward_a_total_in_the_thousands():
    listing = JOBVITE.serving(ROW, ROW, *map(JOBVITE.other, range(1010))).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (1011, None)


@pytest.mark.parametrize("legend", ["1-2 of 2", ""])
def test_a_page_that_does_not_account_for_its_rows_is_incomplete(legend):
    page = search([ROW]).replace("1-1 of 1", legend)
    assert JOBVITE.answering(reply(page)).read(BOARD).incomplete


def test_an_unknown_board_is_not_an_empty_one():
    support = "https://www.jobvite.com/support/job-seeker-support/?invalid=1"
    web = Web({support: reply(search([]))}, otherwise=redirect(support))
    assert web.read(BOARD).outcome is Outcome.GONE


@pytest.mark.parametrize("status", [302, 303])
def test_a_removed_job_is_known_by_where_it_redirects(status):
    web = Web({PAGE: redirect("/careers/acme/jobs?error=404", status)}, job_page("Head Cook"))
    assert (web.probe(BOARD, ID).observation.outcome, web.urls) == (Outcome.GONE, [PAGE])


@pytest.mark.parametrize("answer", [reply(status=404), redirect("/support?invalid=1")])
def test_no_other_answer_proves_a_job_gone(answer):
    assert Web({PAGE: answer}).probe(BOARD, ID).observation.outcome is Outcome.UNCLEAR


@pytest.mark.parametrize("path", ["/job/v2-", "/opening/"])
def test_a_new_template_is_not_an_empty_board(path):
    page = search([ROW]).replace("/job/", path).replace("jv-pagination-text", "count")
    assert JOBVITE.answering(reply(page)).read(BOARD).outcome is Outcome.ERROR


def test_a_page_without_markup_is_read_from_its_template():
    page = (
        '<html><body><h1>Acme</h1><h2 class="jv-header">Head Cook</h2>'
        '<div class="jv-job-detail-description"><p>Hello</p></div></body></html>'
    )
    job = Web({PAGE: reply(page)}).probe(BOARD, ID).posting
    assert (job.title, job.description_html) == ("Head Cook", "<p>Hello</p>")
    assert job.url == f"{BOARD.url}/job/{ID}"
