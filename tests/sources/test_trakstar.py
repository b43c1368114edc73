import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.jobs import EmploymentType, Remote
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.trakstar import SOURCE, locate
from tests.sources.fakes import Web, reply
from tests.sources.fixtures.trakstar import TRAKSTAR, openings

BOARD = TRAKSTAR.board


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("acme.hire.trakstar.com/jobs", None),
        ("acme.hire.trakstar.com/jobs/fk41/?apply=true", "fk41"),
        ("acme.recruiterbox.com/jobs/fk41", "fk41"),
        ("jsapi.recruiterbox.com/v1/openings?client_name=Acme", None),
    ],
)
def test_both_domains_name_one_board(url, handle):
    found = locate(URL(f"https://{url}"))
    assert (found.board, found.handle) == (BOARD, handle)


@pytest.mark.parametrize("host", ["hire.trakstar.com", "jsapi.recruiterbox.com"])
def test_the_vendors_own_host_names_no_board(host):
    with pytest.raises(BadInputError):
        locate(URL(f"https://{host}"))


def test_a_script_that_calls_the_api_names_the_board():
    script = b"$.get('https://jsapi.recruiterbox.com/v1/openings?client_name=acme')"
    assert SOURCE.embeds(Response("https://acme.example/", 200, body=script)) == [BOARD]


def test_a_rows_fields_are_read():
    job = TRAKSTAR.posting()
    assert (job.location, job.department) == ("Reno, NV, United States", "Kitchen")
    assert (job.remote, job.employment_type) == (Remote.REMOTE, EmploymentType.PART_TIME)


@pytest.mark.parametrize(("total", "is_complete"), [(1, True), (2, False)])
def test_the_documentations_spelling_of_the_total_counts_too(total, is_complete):
    listing = TRAKSTAR.answering(reply(openings([TRAKSTAR.row], total, "total_count"))).read(BOARD)
    assert (listing.incomplete is None) is is_complete


def test_an_unknown_board_is_a_400_in_the_vendors_words():
    web = Web(otherwise=reply({"client_name": "Invalid client name"}, 400))
    assert web.read(BOARD).outcome is Outcome.GONE


def test_a_lapsed_accounts_notice_shows_no_job_open():
    notice = reply("<html><body><h1>Acme is no longer using Trakstar Hire</h1></body></html>")
    seen = Web(otherwise=notice).probe(BOARD, "fk41", "Head Cook").observation
    assert seen.outcome is Outcome.UNCLEAR
