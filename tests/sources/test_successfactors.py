import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response, UnreachableError
from stillopen.model.jobs import Place, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.vendors.successfactors import embeds, locate, locate_custom
from tests.sources.fakes import UNREACHABLE, Web, after, job_page, redirect, reply
from tests.sources.fixtures.successfactors import (
    BOARD,
    FEED,
    JOB,
    LEGACY,
    LEGACY_FEED,
    LEGACY_XML,
    SEARCH,
    SEARCH_PAGES,
    SITE,
    search_page,
    site_page,
)
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

SITEMAP = reply(f"<urlset><url><loc>{JOB}</loc></url></urlset>")
RSS = FEED.body(FEED.row)
ROWS = reply(search_page([SEARCH_PAGES.row]))


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        ("/search/?q=cook", None),
        ("/go/Kitchen-Jobs/900/", None),
        ("/brand/job/Bonn-Cook-53111/41/", "41"),
        ("/job/Cook/41-de_DE", "41"),
        ("/talentcommunity/apply/41/?locale=en_US", "41"),
    ],
)
def test_every_form_of_address_on_an_employers_host_names_its_job(path, handle):
    found = locate_custom(URL(SITE + path))
    assert (found.board, found.handle) == (BOARD, handle)


def test_a_host_under_jobs2web_is_a_site():
    assert locate(URL("https://acme.jobs2web.com/job/Cook/41/")).handle == "41"


@pytest.mark.parametrize(
    "url", ["https://career5.successfactors.eu/career", "https://rmkcdn.successfactors.com/a.jpg"]
)
def test_an_address_without_a_company_names_no_board(url):
    with pytest.raises(BadInputError):
        locate(URL(url))


@pytest.mark.parametrize(
    ("markup", "boards"),
    [
        (site_page(""), [BOARD]),
        ('<img src="https://rmkcdn.successfactors.com/1/logo.png">', []),
        ('<link href="https://other.example/platform/css/j2w/site.css">', []),
    ],
)
def test_a_hosted_site_is_told_from_a_page_that_borrows_from_one(markup, boards):
    assert embeds(Response(f"{SITE}/", 200, body=markup.encode())) == boards


def test_every_field_of_the_feed_is_read_and_the_place_is_cut_from_the_title():
    assert FEED.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=JOB,
        apply_url=f"{SITE}/talentcommunity/apply/41/",
        company="Acme SE",
        location="Bonn, DE",
        places=(Place("Bonn, DE"),),
        department="Kitchen",
        description_html="<p>Hello</p>",
    )


@pytest.mark.parametrize("path", ["/sitemal.xml", "/googlefeed.xml"])
def test_a_true_sitemap_is_no_listing_and_the_feed_that_works_is_remembered(path):
    web = Web({f"{SITE}/sitemap.xml": SITEMAP, SITE + path: reply(RSS)})
    board = after(BOARD, web.read(BOARD))
    web.urls.clear()
    web.read(board)
    assert web.urls == [SITE + path]


@pytest.mark.parametrize(
    "feed",
    [
        reply(RSS[:-20]),
        UnreachableError(Observation(Outcome.ERROR, "too_large", "over 64 MB")),
        UnreachableError(Observation(Outcome.BLOCKED, "robots", "forbidden")),
    ],
)
def test_a_feed_that_is_cut_off_too_large_or_forbidden_gives_way_to_the_search(feed):
    listing = Web({f"{SEARCH}0": ROWS}, otherwise=feed).read(BOARD)
    [row] = listing.postings
    assert (row.external_id, row.url, row.location) == ("41", JOB, "Bonn, DE")
    assert listing.incomplete is None


def test_a_slow_feed_leads_straight_to_the_search_and_is_not_asked_for_again():
    web = Web({f"{SEARCH}0": ROWS}, otherwise=UNREACHABLE)
    web.read(after(BOARD, web.read(BOARD)))
    assert web.urls == [f"{SITE}/sitemap.xml", f"{SEARCH}0", f"{SEARCH}0"]


def test_the_feeds_moving_expiry_changes_nothing():
    assert FEED.posting(expiration_date="2026-01-03") == FEED.posting()


def test_the_total_is_found_in_a_language_that_puts_it_first():
    page = search_page([SEARCH_PAGES.row]).replace("Results <b>1 – 1</b> of", "30 件中 1 –")
    assert "30 jobs" in Web({f"{SEARCH}0": reply(page), f"{SEARCH}1": ROWS}).read(BOARD).incomplete


def test_a_total_with_a_thousands_separator_is_read_whole():
    web = Web({f"{SEARCH}0": reply(search_page([SEARCH_PAGES.row], 1001)), f"{SEARCH}1": ROWS})
    assert "1,001" in web.read(BOARD).incomplete


@pytest.mark.parametrize("search", [site_page("<div id='app'></div>"), search_page([])])
def test_a_site_without_feed_or_rows_is_crawled_and_its_jobs_keep_their_numbers(search):
    home = reply(site_page("<h1>Work with us</h1>"))
    pages = {SITE: home, f"{SITE}/sitemap.xml": SITEMAP, JOB: job_page("Head Cook")}
    listing = Web({f"{SEARCH}0": reply(search), **pages}).read(BOARD)
    assert listing.incomplete
    assert [find.posting.external_id for find in listing.found] == ["41"]


def test_a_retired_site_is_gone_and_saps_own_site_is_not_asked():
    web = Web(otherwise=redirect("https://www.sap.com/products/hcm.html"))
    assert (web.read(BOARD).outcome, len(web.urls)) == (Outcome.GONE, 1)


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (redirect("/errorpage/?errortype=Exception"), Outcome.GONE),
        (reply(site_page("<p>Sorry, this position has been filled.</p>")), Outcome.GONE),
        (reply(site_page('<h1 itemprop="title"></h1>')), Outcome.UNCLEAR),
    ],
)
def test_an_unknown_or_filled_job_is_gone_but_a_blank_page_proves_nothing(answer, outcome):
    assert Web({JOB: answer}).probe(BOARD, "41", url=JOB).observation.outcome is outcome


def test_the_longest_of_several_descriptions_is_the_jobs():
    page = site_page(
        '<div itemscope itemtype="http://schema.org/JobPosting"><h1 itemprop="title">Cook</h1>'
        '<p itemprop="description">About us</p><p itemprop="description">Run the grill</p></div>'
    )
    job = Web({f"{SITE}/job/41/41/": reply(page)}).probe(BOARD, "41").posting
    assert job.description_html == "Run the grill"


def test_every_field_of_a_legacy_feed_is_read():
    assert LEGACY_XML.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{LEGACY}&career_ns=job_listing&career_job_req_id=41",
        description_html="<p>Hello</p>",
        posted_at=JAN_2,
    )


def test_a_legacy_feed_with_nameless_elements_gives_its_places_and_fills_its_placeholders():
    feed = """<Job-Listing>
      <Job><ReqId>1</ReqId><JobTitle>Cook</JobTitle><>N</><Location>Bonn</Location>
        <filter1><label>Shift</label><value>Day &amp; night</value></filter1>
        <Job-Description><![CDATA[<p>[[title]] [[id]]: [[filter1]][[pay]] a <> b</p>]]>
        </Job-Description></Job>
      <Job><ReqId>2</ReqId><JobTitle>Baker</JobTitle>
        <mfield2><label>Posting Location</label><value>Graz</value></mfield2></Job>
    </Job-Listing>"""
    cook, baker = Web({LEGACY_FEED: reply(feed)}).read(LEGACY_XML.board).postings
    assert (cook.places, baker.places) == ((Place("Bonn"),), (Place("Graz"),))
    assert cook.description_html.strip() == "<p>Cook 1: Day &amp; night a <> b</p>"


def test_every_language_of_a_legacy_site_is_read_even_while_its_page_is_down():
    default, french = (reply(LEGACY_XML.body(LEGACY_XML.other(number))) for number in (1, 2))
    web = Web(
        {
            LEGACY: reply('<input type="hidden" id="rcmlocales" value="en_US,fr_FR">'),
            LEGACY_FEED: default,
            f"{LEGACY_FEED}&lang=en_US": default,
            f"{LEGACY_FEED}&lang=fr_FR": french,
        }
    )
    board = after(LEGACY_XML.board, web.read(LEGACY_XML.board))
    web.answers[LEGACY] = UNREACHABLE
    listing = web.read(board)
    assert ([job.external_id for job in listing.postings], listing.incomplete) == (["1", "2"], None)
    web.answers[f"{LEGACY_FEED}&lang=fr_FR"] = reply(status=500)
    assert "a page failed" in web.read(board).incomplete


@pytest.mark.parametrize("web", [Web(), LEGACY_XML.serving(LEGACY_XML.other())])
def test_a_probe_on_a_legacy_host_never_says_gone(web):
    assert web.probe(LEGACY_XML.board, "41").observation.outcome is Outcome.UNCLEAR


def recorded(name):
    return reply((SAMPLES / "successfactors" / name).read_bytes())


@needs_samples
def test_the_recorded_search_gives_its_values_and_is_only_the_first_page():
    web = Web({f"{SEARCH}0": recorded("search.html"), f"{SEARCH}25": recorded("search.html")})
    listing = web.read(BOARD)
    first = listing.postings[0]
    assert (first.external_id, first.title) == ("1414343333", "Developer Associate")
    assert first.location == "Bangalore, IN, 560066"
    assert "633 jobs, but 25" in listing.incomplete


@needs_samples
def test_the_recorded_empty_search_empties_a_site_that_had_rows():
    listing = Web(otherwise=recorded("search-no-results.html")).read(SEARCH_PAGES.board)
    assert (listing.postings, listing.incomplete) == ((), None)


@needs_samples
def test_the_recorded_job_gives_its_values_and_shows_its_vendor():
    page = recorded("job.html")
    job = Web(otherwise=page).probe(BOARD, "1414343333").posting
    assert (job.title, job.company, job.posted_at) == ("Developer Associate", "SAP", 1_783_900_800)
    assert job.department == "Software-Design and Development"
    assert embeds(Response(JOB, 200, body=page.body)) == [BOARD]


@needs_samples
def test_the_recorded_error_page_is_not_a_job():
    result = Web(otherwise=recorded("error-page.html")).probe(BOARD, "999999999")
    assert (result.observation.outcome, result.posting) == (Outcome.UNCLEAR, None)
