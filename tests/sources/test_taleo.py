from functools import partial

import pytest
from yarl import URL

from stillopen.model.jobs import EmploymentType
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.taleo import locate
from tests.sources.fakes import Web, redirect, reply
from tests.sources.fixtures.taleo import BUSINESS, DETAIL, ENTERPRISE, SITE, pages, results
from tests.sources.vendors import JAN_2

BOARD, TBE = ENTERPRISE.board, "tbe.taleo.net/acme/1"


@pytest.mark.parametrize(
    ("url", "key", "handle"),
    [
        ("acme.taleo.net/careersection/EX/moresearch.ftl?lang=en", "acme/ex", None),
        ("acme.taleo.net/careersection/ex/jobapply.ftl?job=26AB&tz=GMT", "acme/ex", "26AB"),
        ("jobs.acme.example/careersection/2/jobdetail.ftl?job=7", "jobs.acme.example/2", "7"),
        ("phf.tbe.taleo.net/phf02/ats/careers/v2/viewRequisition?org=Acme&cws=1&rid=7", TBE, "7"),
        ("phe.tbe.taleo.net/phe01/ats/careers/requisition.jsp?org=ACME&cws=1&rid=7", TBE, "7"),
        ("phe.tbe.taleo.net/phe01/ats/careers/v2/jobSearch?org=ACME&amp;cws=1", TBE, None),
    ],
)
def test_every_form_of_address_names_its_board(url, key, handle):
    found = locate(URL(f"https://{url}"))
    assert (found.board.key, found.handle) == (key, handle)


@pytest.mark.parametrize(
    "url", ["acme.taleo.net/careersection/jobdetail.ftl?job=7", "acme.example/careersection/2"]
)
def test_an_address_that_names_no_section_is_left_to_be_read_as_a_page(url):
    assert locate(URL(f"https://{url}")) is None


def test_the_places_are_an_array_inside_a_string():
    assert ENTERPRISE.posting().location == "Reno; Oslo"


@pytest.mark.parametrize(
    ("jobs", "hidden", "is_complete"),
    [(110, 0, True), (110, 5, False), (25, 1, False), (0, 2, False)],
)
def test_a_listing_that_differs_from_its_total_is_incomplete(jobs, hidden, is_complete):
    rows = list(map(ENTERPRISE.other, range(jobs)))
    listing = ENTERPRISE.answering(partial(pages, rows, hidden=hidden)).read(BOARD)
    assert (len(listing.postings), listing.incomplete is None) == (jobs, is_complete)


@pytest.mark.parametrize(
    "change", [lambda rows: rows.pop(0), lambda rows: rows.insert(9, rows.pop())]
)
def test_a_list_that_shifts_between_pages_is_incomplete(change):
    rows = list(map(ENTERPRISE.other, range(30)))

    def answer(request):
        page = pages(rows, request)
        change(rows)
        return page

    assert "changed" in ENTERPRISE.answering(answer).read(BOARD).incomplete


def test_an_unavailable_section_is_not_an_empty_board():
    paging = {"totalCount": 0, "pageSize": 25}
    answer = {"careerSectionUnAvailable": True, "requisitionList": [], "pagingData": paging}
    assert ENTERPRISE.answering(reply(answer)).read(BOARD).outcome is Outcome.ERROR


@pytest.mark.parametrize("number", ["2600AB", "977"])
def test_a_job_page_is_read_by_its_labels_under_either_number(number):
    job = Web(otherwise=reply(DETAIL)).probe(BOARD, number).posting
    assert job.description_html == "<p>You'll cook: daily</p>\n<h3>Qualifications</h3><p>Knives</p>"
    assert (job.employment_type, job.posted_at) == (EmploymentType.PART_TIME, JAN_2)


def test_a_page_with_another_jobs_data_is_unclear():
    assert Web(otherwise=reply(DETAIL)).probe(BOARD, "1").observation.outcome is Outcome.UNCLEAR


def test_a_theme_without_a_total_is_read_by_its_next_links():
    link = '<a class="jscroll-next" href="searchResults?next&amp;rowFrom=1">next</a>'
    first = reply(f"<html><body>{results([BUSINESS.row])}{link}</body></html>")
    web = Web({BUSINESS.list_url: first}, otherwise=reply(results([BUSINESS.other()])))
    listing = web.read(BUSINESS.board)
    assert (len(listing.postings), listing.incomplete) == (2, None)
    assert web.urls[1].endswith("/v2/searchResults?next&rowFrom=1")


@pytest.mark.parametrize(("jobs", "is_complete"), [(9, True), (10, False)])
def test_a_full_first_page_needs_a_total_or_a_next_link(jobs, is_complete):
    page = reply(f"<html>{results(map(BUSINESS.other, range(jobs)))}</html>")
    assert (Web(otherwise=page).read(BUSINESS.board).incomplete is None) is is_complete


def test_a_site_that_shows_only_its_form_is_asked_again_after_the_form():
    form = reply("<html><body><form></form></body></html>")
    answers = iter([form, form, reply(BUSINESS.body(BUSINESS.row))])
    web = Web(otherwise=lambda _: next(answers))
    assert len(web.read(BUSINESS.board).postings) == 1
    assert web.urls[1] == SITE.format("jobSearch")


def test_a_moved_tenant_is_followed_and_an_inactive_one_is_gone():
    moved = "https://phg.tbe.taleo.net/dispatcher/servlet/DispatcherServlet?org=ACME"
    web = Web({moved: reply(BUSINESS.body(BUSINESS.row))}, otherwise=redirect(moved))
    assert len(web.read(BUSINESS.board).postings) == 1
    inactive = Web(otherwise=redirect("INACTIVEcareers/v2/searchResults"))
    assert inactive.read(BUSINESS.board).outcome is Outcome.GONE
