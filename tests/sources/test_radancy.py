import pytest
from yarl import URL

from stillopen.model.http import Response, UnreachableError
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.vendors.radancy import SOURCE, locate_custom
from tests.sources.fakes import Web, reply
from tests.sources.fixtures.radancy import HOST, RADANCY, ROW, job_url, search, sitemap
from tests.support.samples import SAMPLES, needs_samples

BOARD, SEARCH = RADANCY.board, f"{HOST}/search-jobs"
SITEMAP = reply(sitemap([ROW]))


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        ("job/-/-/185/67481707328", "67481707328"),
        ("nl/banen/delft/kok/185/674817073281?x=1", "674817073281"),
        ("location/reno-jobs/185/6252001-5509151/4", None),
    ],
)
def test_a_job_is_known_by_the_shape_of_its_address(path, handle):
    found = locate_custom(URL(f"{HOST}/{path}"))
    assert (found.board, found.handle) == (BOARD, handle)


@pytest.mark.parametrize(("link", "boards"), [("/en/search-jobs", [BOARD]), ("/about", [])])
def test_a_site_is_marked_by_its_assets_together_with_its_own_search(link, boards):
    page = f'<img src="//tbcdn.talentbrew.com/logo.png"><a href="{link}">Jobs</a>'
    assert SOURCE.embeds(Response(f"{HOST}/", 200, body=page.encode())) == boards


def test_a_sitemap_that_stops_short_of_the_total_is_incomplete():
    listing = Web({RADANCY.list_url: SITEMAP, SEARCH: reply(search(2))}).read(BOARD)
    assert (len(listing.postings), listing.interrupted) == (1, False)
    assert "states 2" in listing.incomplete


@pytest.mark.parametrize(
    ("answer", "is_retried"),
    [
        (UnreachableError(Observation(Outcome.BLOCKED, "robots", "no")), False),
        (reply("", 503), True),
    ],
)
def test_without_the_total_the_jobs_are_kept_but_prove_nothing(answer, is_retried):
    listing = Web({RADANCY.list_url: SITEMAP, SEARCH: answer}).read(BOARD)
    assert listing.postings and listing.incomplete and listing.interrupted is is_retried


def test_the_sitemap_may_be_the_one_that_robots_txt_names():
    other = f"{HOST}/en/sitemap.xml"
    robots = {f"{HOST}/robots.txt": reply(f"Sitemap: {other}")}
    assert Web({**robots, other: SITEMAP, SEARCH: reply(search(1))}).read(BOARD).incomplete is None


def test_a_page_without_markup_is_read_from_its_tags():
    page = (
        '<html><head><meta name="gtm_tbcn_jobtitle" content="Head Cook (m/f)">'
        '<meta name="gtm_tbcn_location" content="Reno~Nevada~United States"></head><body>'
        '<div class="ats-description"><p>Hello</p></div>'
        '<a data-apply-url="https://ats.example/41">Apply</a></body></html>'
    )
    job = Web(otherwise=reply(page)).probe(BOARD, RADANCY.job_id, url=job_url(ROW)).posting
    assert (job.title, job.location) == ("Head Cook (m/f)", "Reno, Nevada, United States")
    assert job.apply_url == "https://ats.example/41"


@needs_samples
def test_the_recorded_job():
    url = "https://careers.synopsys.com/job/bengaluru/staff-software-engineer/44408/93498496944"
    page = Response(url, 200, body=(SAMPLES / "radancy/job.html").read_bytes())
    [board] = SOURCE.embeds(page)
    job = Web({url: page}).probe(board, "93498496944", url=url).posting
    assert (job.external_id, job.title) == ("93498496944", "Staff Software Engineer")
    assert (job.places[0].city, job.places[0].country) == ("Bengaluru", "India")
    assert (job.posted_at, job.salary) == (1_775_001_600, None)
    assert job.apply_url.startswith("https://synopsys.avature.net/careers/Login?jobId=16567")
