import pytest
from yarl import URL

from stillopen.model.boards import Listing, Unchanged
from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.teamtailor import embeds, locate, locate_custom
from tests.sources.fakes import Web, after, job_page, redirect, reply
from tests.sources.fixtures.teamtailor import ITEM, SITE, TEAMTAILOR, feed, rss
from tests.sources.vendors import DAY, JAN_2, UUID
from tests.support.samples import SAMPLES, needs_samples

BOARD, JSON, RSS = TEAMTAILOR.board, f"{SITE}/jobs.json", f"{SITE}/jobs.rss"
PAGE_2 = f"{JSON}?page=2&per_page=100"
ONE_JOB = reply(feed([TEAMTAILOR.row]))
HUNDRED = [TEAMTAILOR.other(number) for number in range(100, 200)]


@pytest.mark.parametrize(
    ("url", "key", "handle"),
    [
        (SITE, "acme", None),
        (f"{SITE}/jobs.rss", "acme", None),
        (f"{SITE}/en-GB/jobs/41-head-cook/applications/new", "acme", "41"),
        ("https://acme.na.teamtailor.com/jobs/41?utm_source=x", "acme.na", "41"),
    ],
)
def test_every_form_of_address_names_its_board_and_job(url, key, handle):
    found = locate(URL(url))
    assert (found.board.key, found.handle) == (key, handle)
    assert found.board.host == f"{key}.teamtailor.com"


@pytest.mark.parametrize("host", ["", "www.", "api.", "na.", "a.b."])
def test_the_vendors_own_hosts_name_no_board(host):
    with pytest.raises(BadInputError):
        locate(URL(f"https://{host}teamtailor.com/"))


def test_an_employers_host_is_a_board_of_its_own():
    found = locate_custom(URL("https://careers.acme.example/jobs/41-cook"))
    assert (found.board.host, found.handle) == ("careers.acme.example", "41")


@pytest.mark.parametrize(
    ("markup", "hosts"),
    [
        ('<script src="https://assets.teamtailor-cdn.com/assets/careersite-1.js">', ["a.example"]),
        ('<img src="https://assets.teamtailor-cdn.com/assets/logo.png">', []),
        ('<script src="https://scripts.teamtailor-cdn.com/widgets/jobs.js">', []),
    ],
)
def test_a_hosted_site_is_told_from_a_page_with_an_image_or_a_widget(markup, hosts):
    page = Response("https://a.example/jobs", 200, body=markup.encode())
    assert [board.host for board in embeds(page)] == hosts


def test_every_published_field_is_read_from_the_two_feeds():
    [posting] = Web({JSON: ONE_JOB, RSS: rss(ITEM)}).read(BOARD).postings
    assert posting == Posting(
        external_id=UUID,
        handle="41",
        title="Head Cook",
        url=f"{SITE}/jobs/41-head-cook",
        company="Acme AB",
        location="Lund, SE",
        places=(Place("Lund, SE", "Lund", None, "SE"), Place("NO", country="NO")),
        remote=Remote.HYBRID,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        team="Grill",
        salary=Salary(30000, 35000, "SEK", Period.MONTH),
        description_html="<p>Hello</p>",
        posted_at=JAN_2,
        expires_at=JAN_2 + DAY,
    )


def test_a_single_figure_is_both_ends_of_the_salary():
    stated = {"baseSalary": {"currency": "EUR", "value": {"value": "20", "unitText": "HOUR"}}}
    assert TEAMTAILOR.posting(_jobposting=stated).salary == Salary(20, 20, "EUR", Period.HOUR)


@pytest.mark.parametrize("more", [{}, {"next_url": PAGE_2}, {"next_url": "https://other.example"}])
def test_a_full_page_is_never_taken_for_the_last(more):
    listing = Web({JSON: reply(feed(HUNDRED, **more)), PAGE_2: ONE_JOB}).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (101, None)


def test_the_first_page_does_not_vouch_for_the_second():
    web = Web({JSON: reply(feed(HUNDRED), etag='"1"'), PAGE_2: ONE_JOB})
    assert web.read(BOARD).validator is None


def test_a_page_that_repeats_the_first_leaves_the_listing_incomplete():
    full = reply(feed(HUNDRED))
    assert "nothing new" in Web({JSON: full, PAGE_2: full}).read(BOARD).incomplete


def test_the_rss_feed_stands_in_for_the_json_and_is_paged_by_offset():
    items = [ITEM | {"guid": number} for number in range(100)]
    listing = Web({RSS: rss(*items), f"{RSS}?offset=100&per_page=100": rss(ITEM)}).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (101, None)
    assert (listing.postings[-1].external_id, listing.postings[-1].handle) == (UUID, "41")


def test_a_stray_400_from_the_rss_feed_is_tried_again():
    replies = iter([reply(status=400), rss(ITEM)])
    web = Web({JSON: ONE_JOB, RSS: lambda request: next(replies)})
    assert web.read(BOARD).postings[0].department == "Kitchen"


def test_a_failing_rss_feed_loses_no_job_and_is_made_up_for_next_time():
    listing = Web({JSON: ONE_JOB, RSS: reply(status=400)}).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (1, None)
    healthy = Web({JSON: ONE_JOB, RSS: rss(ITEM)})
    again = healthy.read(after(BOARD, listing))
    assert isinstance(again, Listing)
    assert isinstance(healthy.read(after(BOARD, again)), Unchanged)


def test_an_unlisted_job_is_open_while_its_page_works():
    page = f"{SITE}/jobs/41-head-cook"
    web = Web({f"{SITE}/jobs/41": redirect(page), page: job_page("Chef")})
    assert web.probe(BOARD, "41", "Head Cook").observation.outcome is Outcome.OPEN


def test_a_removed_job_answers_410():
    assert Web(otherwise=reply(status=410)).probe(BOARD, "41").observation.outcome is Outcome.GONE


def test_a_redirect_to_another_job_says_nothing_of_this_one():
    other = f"{SITE}/jobs/42-head-cook"
    web = Web({other: job_page("Head Cook")}, otherwise=redirect(other))
    assert web.probe(BOARD, "41", "Head Cook").observation.outcome is Outcome.UNCLEAR


@needs_samples
@pytest.mark.parametrize(
    ("name", "url", "count", "job_id", "number", "title", "city"),
    [
        ("feed_eu.json", JSON, 3, "a97df59d-7a99", "7890179", "Electromécanicien de", "Engis"),
        ("feed_na.json", JSON, 2, "f3d44a3f-d698", "661904", "Experienced Real Estate", None),
        ("feed.rss", RSS, 1, "cc57b148-23fe", "613760", "Full Stack Software", "San Francisco"),
    ],
)
def test_the_recorded_feeds_give_their_values(name, url, count, job_id, number, title, city):
    listing = Web({url: reply((SAMPLES / "teamtailor" / name).read_bytes())}).read(BOARD)
    first = listing.postings[0]
    assert (len(listing.postings), listing.incomplete, first.handle) == (count, None, number)
    assert first.external_id.startswith(job_id)
    assert first.title.startswith(title)
    assert [place.city for place in first.places] == ([city] if city else [])
    assert all(each.description_html and each.posted_at for each in listing.postings)
    assert name != "feed_na.json" or listing.postings[1].salary.minimum
