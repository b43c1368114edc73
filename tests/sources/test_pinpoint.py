from stillopen.model.boards import Unchanged
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.registry import locate_custom
from tests.sources.fakes import Web, after, job_page, redirect, reply
from tests.sources.fixtures.pinpoint import PAGE, PINPOINT
from tests.sources.vendors import JAN_2, UUID

BOARD = PINPOINT.board


def test_every_published_field_is_read_and_both_id_and_uuid_are_kept():
    assert PINPOINT.posting() == Posting(
        external_id="41",
        handle=UUID,
        title="Head Cook",
        url=PAGE,
        location="Head office",
        places=(Place("Leeds, United Kingdom", city="Leeds"),),
        remote=Remote.ON_SITE,
        employment_type=EmploymentType.FULL_TIME,
        department="Kitchen",
        salary=Salary(30000, 40000, "GBP", Period.YEAR),
        salary_text="£30,000 - £40,000 / year",
        description_html="<p>Hello</p>\n<h3>Duties</h3><p>Fry</p>\n<h3>Perks</h3><p>Lunch</p>",
        expires_at=JAN_2,
    )


def test_pay_that_the_employer_hides_stays_hidden():
    posting = PINPOINT.posting(compensation_visible=False)
    assert (posting.salary, posting.salary_text) == (None, None)


def test_pay_for_two_weeks_is_not_called_weekly():
    assert PINPOINT.posting(compensation_frequency="two_weeks").salary.period is None


def test_an_empty_list_is_believed_only_when_it_repeats():
    empty = PINPOINT.serving(etag='"0"')
    first = empty.read(BOARD)
    second = empty.read(after(BOARD, first))
    assert first.incomplete and first.interrupted
    assert (second.postings, second.incomplete) == ((), None)
    assert isinstance(empty.read(after(BOARD, second)), Unchanged)


def test_two_empty_lists_with_jobs_between_are_each_doubted():
    board, doubted = BOARD, []
    for rows in ([PINPOINT.row], [], [PINPOINT.row], []):
        listing = PINPOINT.serving(*rows).read(board)
        board = after(board, listing)
        doubted.append(listing.incomplete is not None)
    assert doubted == [False, True, False, True]


def test_a_renamed_board_is_read_under_its_new_name():
    renamed = "https://acme-group.pinpointhq.com/postings.json"
    feed = reply(PINPOINT.body(PINPOINT.row))
    listing = Web({PINPOINT.list_url: redirect(renamed, 301), renamed: feed}).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (1, None)


def test_the_probe_asks_for_html_and_names_no_id_that_it_cannot_know():
    web = Web(PINPOINT.detail)
    result = web.probe(BOARD, UUID)
    assert (result.observation.outcome, result.posting) == (Outcome.OPEN, None)
    assert web.requests[0].headers == {"Accept": "text/html"}


def test_a_job_on_an_employers_own_host_is_probed_there_in_its_own_language():
    page = f"https://careers.acme.example/fr/postings/{UUID}"
    found = locate_custom("pinpoint", parse_url(page))
    result = Web({page: job_page("Head Cook")}).probe(found.board, found.handle, url=page)
    assert result.observation.outcome is Outcome.OPEN
