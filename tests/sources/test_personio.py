import pytest

from stillopen.model.boards import Unchanged
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import NOT_FOUND, UNREACHABLE, Web, after, job_page, redirect, reply
from tests.sources.fixtures.personio import PERSONIO
from tests.sources.vendors import JAN_2

BOARD = PERSONIO.board
DE, COM = "https://acme.jobs.personio.de", "https://acme.jobs.personio.com"
FEED = reply(PERSONIO.body(PERSONIO.row))
AWAY = redirect("https://www.personio.com/", 307)


def test_every_published_field_is_read_and_a_sections_name_is_not_the_title():
    assert PERSONIO.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{DE}/job/41",
        company="Acme GmbH & Co. KG",
        location="Köln",
        places=(Place("Köln"), Place("Bonn"), Place("Remote")),
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        salary=Salary(30000, None, "EUR", Period.YEAR),
        description_html="<h3>Your mission</h3><p>Hello</p>",
        posted_at=JAN_2,
    )


def test_a_position_needs_only_an_id_and_a_name():
    listing = PERSONIO.serving({"id": 1, "name": "Cook"}).read(BOARD)
    assert listing.postings == (Posting(external_id="1", title="Cook", url=f"{DE}/job/1"),)


def test_a_main_office_called_remote_is_a_remote_job():
    assert PERSONIO.posting(office="Remote").remote is Remote.REMOTE


@pytest.mark.parametrize("broken", [NOT_FOUND, AWAY, UNREACHABLE, reply("<html/>")])
def test_the_other_ending_is_tried_and_then_remembered(broken):
    web = Web({f"{DE}/xml": broken, f"{COM}/xml": FEED})
    listing = web.read(BOARD)
    assert listing.postings[0].url == f"{COM}/job/41"
    assert isinstance(web.read(after(BOARD, listing)), Unchanged)
    assert web.urls == [f"{DE}/xml", f"{COM}/xml", f"{COM}/xml"]


@pytest.mark.parametrize("silent", [DE, COM])
def test_a_404_is_not_gone_while_the_other_ending_cannot_be_asked(silent):
    assert Web({f"{silent}/xml": UNREACHABLE}).read(BOARD).outcome is Outcome.ERROR


def test_an_unknown_account_is_gone_without_a_visit_to_the_marketing_site():
    web = Web(otherwise=AWAY)
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.urls == [f"{DE}/xml", f"{COM}/xml", f"{DE}/"]


@pytest.mark.parametrize("live", [DE, COM])
def test_a_board_with_its_feed_off_is_incomplete_rather_than_gone(live):
    listing = Web({f"{live}/": reply("<html><h1>Jobs at Acme</h1></html>")}).read(BOARD)
    assert listing.postings == ()
    assert "feed is switched off" in listing.incomplete


def test_a_404_is_not_gone_while_the_careers_page_is_walled():
    wall = reply("<title>Vercel Security Checkpoint</title>", 429)
    assert Web({f"{DE}/": wall}).read(BOARD).outcome is Outcome.BLOCKED


@pytest.mark.parametrize("answer", [NOT_FOUND, AWAY])
def test_a_missing_page_does_not_outvote_the_feed(answer):
    web = Web(otherwise=answer)
    assert web.probe(BOARD, "41", "Head Cook").observation.outcome is Outcome.UNCLEAR
    assert web.urls == [f"{DE}/job/41"]


def test_a_page_that_shows_the_job_gives_it_under_the_feeds_id():
    result = Web({f"{DE}/job/41": job_page("Head Cook")}).probe(BOARD, "41", "Head Cook")
    assert result.observation.outcome is Outcome.OPEN
    assert result.posting.external_id == "41"


def feed_with(*texts):
    rows = (
        {"id": number, "name": "Cook", "jobDescriptions": {"jobDescription": {"value": text}}}
        for number, text in enumerate(texts, 1)
    )
    return reply(PERSONIO.body(*rows))


def in_three_languages():
    feeds = {
        f"{DE}/xml": feed_with("Hallo", "", ""),
        f"{DE}/xml?language=en": feed_with("Hi", "Hello", ""),
        f"{DE}/xml?language=nl": feed_with("", "", "Hoi"),
    }
    return Web(feeds, otherwise=feed_with("", "", ""))


def test_other_languages_fill_the_gaps_and_only_those_that_did_are_read_again():
    web = in_three_languages()
    board = after(BOARD, web.read(BOARD))
    web.urls.clear()
    web.answers[f"{DE}/xml?language=nl"] = feed_with("", "", "Dag")
    assert [job.description_html for job in web.read(board).postings] == ["Hallo", "Hello", "Dag"]
    assert web.urls == list(web.answers)


def test_a_language_that_fails_wipes_no_description():
    web = in_three_languages()
    board = after(BOARD, web.read(BOARD))
    web.answers[f"{DE}/xml?language=nl"] = reply(status=503)
    listing = web.read(board)
    assert (len(listing.postings), listing.also_listed, listing.interrupted) == (2, {"3"}, True)
    assert after(board, listing).memo == board.memo


def test_a_job_with_no_text_in_any_language_is_searched_for_once():
    web = Web(otherwise=feed_with(""))
    board = after(BOARD, web.read(BOARD))
    web.urls.clear()
    assert isinstance(web.read(board), Unchanged) and web.urls == [f"{DE}/xml"]


def test_with_the_feed_off_the_pages_own_links_are_the_jobs():
    page = reply(
        '<a class="job-box" href="/job/41?language=en"><h3>Head Cook</h3><span>Bonn</span></a>'
        f'<a href="{COM}/job/42">Baker</a><a href="https://other.jobs.personio.de/job/43">Spy</a>'
    )
    listing = Web({f"{DE}/": page}).read(BOARD)
    assert [(job.external_id, job.title, job.partial) for job in listing.postings] == [
        ("41", "Head Cook", True),
        ("42", "Baker", True),
    ]
    assert listing.incomplete
