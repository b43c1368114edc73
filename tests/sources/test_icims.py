import json

import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response, UnreachableError
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.vendors.icims import embeds, locate, locate_custom
from tests.sources.fakes import Web, after, job_page, reply
from tests.sources.fixtures.icims import ICIMS, JIBE, JIBE_SITE, JOB, PORTAL, SEARCH, search_page
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = ICIMS.board
FORBIDDEN = UnreachableError(Observation(Outcome.BLOCKED, "robots", "forbidden"))
OWN = "https://careers.acme.example"


@pytest.mark.parametrize(
    ("url", "key", "handle"),
    [
        (f"{PORTAL}/jobs/intro", "careers-acme", None),
        (f"{SEARCH}2", "careers-acme", None),
        ("https://uscareers-acme.icims.com/jobs/41/cook/job?mobile=false", "uscareers-acme", "41"),
        (f"{JIBE_SITE}/careers-home/jobs/41?lang=en-us", "acme.jibeapply.com", "41"),
    ],
)
def test_every_form_of_address_names_its_board_by_the_whole_label(url, key, handle):
    found = locate(URL(url))
    assert (found.board.key, found.board.name, found.handle) == (key, "Acme", handle)


@pytest.mark.parametrize("host", ["www.icims.com", "cdn02.icims.com", "jibeapply.com"])
def test_the_vendors_own_hosts_name_no_board(host):
    with pytest.raises(BadInputError):
        locate(URL(f"https://{host}/"))


@pytest.mark.parametrize(
    ("markup", "urls"),
    [
        ('<script src="https://app.jibecdn.com/prod/search/4/main.js">', [OWN]),
        ('<img src="https://app.jibecdn.com/prod/search/logo.png">', []),
    ],
)
def test_a_jibe_site_is_known_by_its_program_and_not_by_an_image(markup, urls):
    page = Response(f"{OWN}/careers-home", 200, body=markup.encode())
    assert [board.url for board in embeds(page)] == urls


def test_every_field_of_a_card_is_read_and_none_changes_with_its_age():
    assert ICIMS.posting(age="4 weeks ago") == Posting(
        external_id="41",
        title="Head Cook",
        url=JOB,
        location="Winston-Salem, NC, US; Leeds, UK",
        places=(
            Place("Winston-Salem, NC, US", "Winston-Salem", "NC", "US"),
            Place("Leeds, UK", "Leeds", None, "UK"),
        ),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        posted_at=JAN_2,
        partial=True,
    )


def test_no_page_past_the_last_is_asked_for_and_no_validator_covers_several():
    web = ICIMS.serving(*map(ICIMS.other, range(1, 41)))
    assert (web.read(BOARD).validator, web.urls) == (None, [f"{SEARCH}0", f"{SEARCH}1"])


@pytest.mark.parametrize("second", [search_page([]), search_page([ICIMS.other()], "Page 1 of 2")])
def test_a_second_page_that_is_empty_or_misnumbered_leaves_the_listing_incomplete(second):
    first = reply(search_page([ICIMS.row], "Page 1 of 2"))
    assert Web({f"{SEARCH}0": first, f"{SEARCH}1": reply(second)}).read(BOARD).incomplete


def test_a_page_that_does_not_count_the_pages_is_incomplete():
    assert Web(otherwise=reply(search_page([ICIMS.row], "Results"))).read(BOARD).incomplete


def test_a_portal_that_robots_txt_forbids_is_not_read_another_way():
    web = Web(otherwise=FORBIDDEN)
    with pytest.raises(UnreachableError):
        web.read(BOARD)
    assert len(web.urls) == 1


def test_a_probe_asks_for_the_framed_page_and_reports_the_plain_one():
    web = Web(ICIMS.detail)
    assert web.probe(BOARD, "41", url=f"{JOB}?mobile=true").posting.url == JOB
    assert web.urls == [f"{JOB}?in_iframe=1"]


def test_a_410_is_gone_although_its_page_lists_jobs():
    web = Web(otherwise=reply(search_page([ICIMS.other()]), 410))
    assert web.probe(BOARD, "41").observation.outcome is Outcome.GONE


def test_every_jibe_field_is_read_and_no_section_twice():
    assert JIBE.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{JIBE_SITE}/jobs/41",
        location="Reno, Nevada, United States",
        places=(Place("Reno, Nevada, United States", "Reno", "Nevada", "United States"),),
        description_html="<p>Hello</p><p>Cook</p>\n<h3>Qualifications</h3><p>Knives</p>",
        posted_at=JAN_2,
    )


def test_jibe_counts_a_row_for_each_language_even_over_a_page_of_translations_alone():
    rows = [
        {"data": JIBE.other(number) | {"language": language}}
        for language in ("en-us", "fr-ca", "es-mx")
        for number in range(100)
    ]

    def page(request):
        start = (int(URL(request.url).query["page"]) - 1) * 100
        return reply({"jobs": rows[start:][:100], "totalCount": 300})

    listing = Web(otherwise=page).read(JIBE.board)
    assert (len(listing.postings), listing.incomplete) == (100, None)
    rows[250] = rows[150]
    assert "300 jobs, but 299" in Web(otherwise=page).read(JIBE.board).incomplete


@pytest.mark.parametrize(
    ("written", "posted"), [("2026-01-02T00:00:00.000Z", JAN_2), ("2024-01-02T09:14:07.318Z", None)]
)
def test_a_job_pages_invented_dates_are_dropped(written, posted):
    dates = json.dumps({"datePosted": written, "validThrough": "2099-01-02T00:00:00.000Z"})
    page = job_page("Head Cook").body.replace(b"{", f"{dates[:-1]}, ".encode(), 1)
    job = Web(otherwise=reply(page)).probe(BOARD, "41").posting
    assert (job.posted_at, job.expires_at) == (posted, None)


def test_a_missing_jibe_page_proves_nothing():
    assert Web().probe(JIBE.board, "41").observation.outcome is Outcome.UNCLEAR


@pytest.mark.parametrize("api", [reply(status=404), FORBIDDEN])
def test_an_employers_host_may_be_a_portal_and_that_is_remembered(api):
    board, search = locate_custom(URL(OWN)).board, f"{OWN}/jobs/search?ss=1&in_iframe=1&pr=0"
    web = Web({search: reply(ICIMS.body(ICIMS.row))}, otherwise=api)
    web.read(after(board, web.read(board)))
    assert web.urls == [f"{OWN}/api/jobs?page=1&limit=100", search, search]


def recorded(name, status=200):
    return Web(otherwise=reply((SAMPLES / "icims" / name).read_bytes(), status))


@needs_samples
@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("search.html", 3, [("1977", "Senior Product Manager", "Austin, TX, US", None)]),
        (
            "search-dated.html",
            1,
            [("167924", "Digital Forensics Examiner", "Lorton, VA, US", 1_782_404_100)],
        ),
        ("search-no-results.html", 0, []),
    ],
)
def test_the_recorded_searches_give_their_values(name, count, first):
    listing = recorded(name).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (count, None)
    rows = [(job.external_id, job.title, job.location, job.posted_at) for job in listing.postings]
    assert rows[:1] == first


@needs_samples
def test_the_recorded_job_gives_its_values_and_the_pay_written_as_a_currency():
    job = recorded("job.html").probe(BOARD, "1977").posting
    assert (job.title, job.company) == ("Senior Product Manager", "BusPatrol")
    assert (job.department, job.company_website) == ("Technology - Product Management", None)
    assert job.salary == Salary(190_000, 200_000, "USD", Period.YEAR)


@needs_samples
def test_the_recorded_unknown_job_and_unknown_board_are_gone():
    assert recorded("job-410.html", 410).probe(BOARD, "9").observation.outcome is Outcome.GONE
    assert recorded("unknown-board-404.html", 404).read(BOARD).outcome is Outcome.GONE
