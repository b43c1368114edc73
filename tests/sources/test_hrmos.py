import csv

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, board_at, job_page, named_by, reply
from tests.sources.fixtures.hrmos import HRMOS, JOBS, NO_JOBS
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = HRMOS.board


@pytest.mark.parametrize(
    ("url", "found"),
    [
        ("https://hrmos.co/pages/acme", ("acme", None)),
        ("https://hrmos.co/pages/1218/jobs?category=5", ("1218", None)),
        (f"{JOBS}/0041/apply", ("acme", "0041")),
        (f"{JOBS}/Eng_01", ("acme", "Eng_01")),
    ],
)
def test_every_form_of_address_names_its_board(url, found):
    assert named_by(url)[1:] == found


def test_the_vendors_own_pages_name_no_board():
    with pytest.raises(BadInputError):
        board_at("https://hrmos.co/terms/")


def test_every_field_of_a_row_is_read_and_its_text_stays_text():
    assert HRMOS.posting() == Posting(
        external_id="0041",
        title="Head Cook",
        url=f"{JOBS}/0041",
        location="東京都港区",
        places=(Place("東京都港区", country="JP"),),
        description_html="<p>焼く &lt;b&gt; 煮る</p>",
        partial=True,
    )


def test_a_page_past_the_end_is_no_empty_board():
    page = f'<html>{NO_JOBS}<nav class="pg-pagenation"><a href="?page=1">1</a></nav></html>'
    assert Web(otherwise=reply(page)).read(BOARD).outcome is Outcome.ERROR


def test_the_deadline_that_moves_with_every_read_is_dropped():
    page = job_page("Cook").body.replace(b'"title"', b'"validThrough": "2031-01-02", "title"')
    assert Web(otherwise=reply(page)).probe(BOARD, "0041").posting.expires_at is None


def test_a_job_for_new_graduates_is_open_without_markup():
    page = (
        '<html><h1 class="sg-corporate-name">新卒</h1><div class="pg-markdown"><p>焼く</p></div>'
        '<input id="jsi-published-date-start" value="2026-01-02T00:00:00.000Z"></html>'
    )
    job = Web(otherwise=reply(page)).probe(BOARD, "0041").posting
    assert (job.title, job.description_html, job.posted_at) == ("新卒", "<p>焼く</p>", JAN_2)


@pytest.mark.parametrize(("link", "is_open"), [("https://acme.example/", True), ("#", False)])
def test_a_closed_button_is_ignored_only_if_the_job_says_to_apply_elsewhere(link, is_open):
    page = (
        f'<html><h1>新卒</h1><div class="pg-markdown">応募方法 <a href="{link}">こちら</a></div>'
        '<a class="sg-button l disabled">募集終了</a><input id="jsi-published-date-start"></html>'
    )
    result = Web(otherwise=reply(page)).probe(BOARD, "0041")
    assert (result.observation.outcome is Outcome.OPEN) is is_open


def recorded(name):
    return Web(otherwise=reply((SAMPLES / "hrmos" / name).read_bytes()))


@needs_samples
def test_the_recorded_lists_give_their_values():
    listing = recorded("list.html").read(BOARD)
    first, *_, last = listing.postings
    assert (len(listing.postings), listing.incomplete) == (9, None)
    assert (first.external_id, last.external_id) == ("0000381", "2070775774525682036")
    assert first.title == "特許スペシャリスト／法務室 知的財産グループ"
    assert recorded("list-past-end.html").read(BOARD).outcome is Outcome.ERROR


@needs_samples
def test_the_recorded_jobs_give_their_values():
    job = recorded("job.html").probe(BOARD, "0000381").posting
    assert (job.external_id, job.employment_type) == ("0000381", EmploymentType.FULL_TIME)
    assert job.salary == Salary(6_000_000, 10_000_000, "JPY", Period.YEAR)
    assert (job.posted_at, job.expires_at) == (1_759_382_056, None)
    assert [place.country for place in job.places] == ["JP"]
    graduate = recorded("job-no-jsonld.html").probe(BOARD, "2167257001778999340")
    assert graduate.observation.outcome is Outcome.OPEN
    assert graduate.posting.title.startswith("【28新卒")
    assert graduate.posting.company == "ラクスル株式会社"


@needs_samples
def test_the_catalogues_rows_become_their_boards():
    rows = list(csv.DictReader((SAMPLES / "catalogue/hrmos.csv").read_text().splitlines()))
    assert [board_at(row["url"]).key for row in rows] == [row["slug"] for row in rows]
