from functools import partial

import pytest
from yarl import URL

from stillopen.model.http import PausedError, Response
from stillopen.model.observations import Outcome
from stillopen.sim.web import Reply
from stillopen.sources.vendors.avature import embeds, locate
from tests.sources.fakes import Web, board_at, redirect, reply
from tests.sources.fixtures.avature import AVATURE, HEAD, PAGE, PORTAL, pages, search
from tests.support.samples import SAMPLES, needs_samples

BOARD = AVATURE.board


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        ("careers/SearchJobs/?jobOffset=12", None),
        ("en_US/Careers/JobDetail/Cook-2027/41?jobId=41#/", "41"),
        ("careers/JobDetail/41", "41"),
        ("careers/JobDetail?source=x&jobId=41", "41"),
        ("careers/FolderDetail/Cook/41", "41"),
        ("careers/ProjectDetail?projectId=41", "41"),
        ("careers/Login?jobId=41&source=", "41"),
    ],
)
def test_every_form_of_address_names_the_portal_whatever_its_locale(path, handle):
    found = locate(URL(f"https://acme.avature.net/{path}"))
    assert (found.board.key, found.handle) == ("acme/careers", handle)


def test_an_employers_host_is_known_by_a_locale_in_its_path_or_by_its_tags():
    board = locate(URL("https://jobs.acme.example/en_GB/careers/SearchJobs")).board
    assert embeds(Response(f"{board.url}/Home", 200, body=HEAD.encode())) == [board]
    assert locate(URL("https://acme.example/careers/JobDetail/41")) is None


@pytest.mark.parametrize(
    ("named", "chosen"), [(["talent", "careers"], "careers"), (["jobs"], "jobs"), ([], "careers")]
)
def test_a_bare_tenant_points_to_one_portal(named, chosen):
    lines = (f"Sitemap: https://acme.avature.net/{name}/sitemap_index.xml" for name in named)
    listing = Web(otherwise=reply("\n".join(lines))).read(board_at("https://acme.avature.net"))
    assert [board.key for board in listing.boards] == [f"acme/{chosen}"]
    assert listing.incomplete


def test_a_portal_that_robots_txt_omits_is_taken_from_the_home_page():
    home = {"https://acme.avature.net/": reply('<a href="/en_US/main/SearchJobs">Jobs</a>')}
    [portal] = Web(home).read(board_at("https://acme.avature.net")).boards
    assert portal.url == "https://acme.avature.net/en_US/main"


@pytest.mark.parametrize(
    ("jobs", "total", "is_complete"),
    [(8, 8, True), (8, 9, False), (999, 999, False), (1003, 999, True)],
)
def test_the_total_must_be_reached_unless_it_may_be_a_ceiling(jobs, total, is_complete):
    rows = list(map(AVATURE.other, range(jobs)))
    listing = AVATURE.answering(partial(pages, rows, total=total)).read(BOARD)
    assert (len(listing.postings), listing.incomplete is None) == (jobs, is_complete)


def test_a_link_to_another_host_is_not_taken_for_the_next_page():
    web = Web({AVATURE.list_url: reply(search([AVATURE.row], "", "https://other.example/"))})
    assert web.read(BOARD).incomplete
    assert web.urls[1] == f"{PORTAL}/SearchJobs?jobOffset=1"


def test_a_search_page_that_shows_nothing_is_not_an_empty_board():
    page = search([]).replace("No jobs found", "Loading")
    assert AVATURE.answering(reply(page)).read(BOARD).outcome is Outcome.ERROR


@pytest.mark.parametrize(("url", "outcome"), [(PAGE, Outcome.GONE), (PORTAL, Outcome.UNCLEAR)])
def test_the_error_page_proves_a_job_gone_only_from_its_own_address(url, outcome):
    web = Web({f"{PORTAL}/Error": reply(status=404)}, otherwise=redirect("/careers/Error"))
    assert web.probe(BOARD, "41", url=url).observation.outcome is outcome


@pytest.mark.parametrize("answer", [redirect("/careers/Login?jobId=41"), reply(status=202)])
def test_a_private_portal_or_a_challenge_is_a_failed_check(answer):
    web = Web({PAGE: answer}, otherwise=reply("<html><body><h1>Log in</h1></body></html>"))
    assert web.probe(BOARD, "41", url=PAGE).observation.outcome.is_failure


def test_a_404_that_is_not_the_error_page_is_no_proof():
    web = Web({PAGE: redirect("/careers/Login")}, otherwise=reply(status=404))
    assert web.probe(BOARD, "41", url=PAGE).observation.outcome is Outcome.UNCLEAR


def test_a_new_template_is_neither_an_empty_board_nor_a_short_one():
    rows = list(map(AVATURE.other, range(6)))
    new_links = search(rows).replace("JobDetail", "Role").replace("Head Cook", "No results")
    assert AVATURE.answering(reply(new_links)).read(BOARD).outcome is Outcome.ERROR
    new_pager = search(rows, next_page="?page=2").replace("paginationNextLink", "next")
    assert "more pages" in AVATURE.answering(reply(new_pager)).read(BOARD).incomplete


def test_a_page_without_markup_is_read_from_its_labelled_fields():
    name = "article__content__view__field"
    page = (
        '<html><head><meta property="og:title" content="Head Cook"></head><body>'
        f'<div class="{name}"><div class="{name}__label">Location</div>'
        f'<div class="{name}__value">Reno</div></div>'
        f'<div class="{name}"><div class="{name}__value"><p>Hello</p></div></div></body></html>'
    )
    job = Web({PAGE: reply(page)}).probe(BOARD, "41", url=PAGE).posting
    assert (job.title, job.location, job.description_html) == ("Head Cook", "Reno", "<p>Hello</p>")


def test_one_406_pauses_every_tenant_for_four_minutes(world):
    world.web.serve(
        "*.avature.net", handler=lambda hit: None if hit.path == "/robots.txt" else Reply(406)
    )
    world.fetch(PAGE)
    with pytest.raises(PausedError) as paused:
        world.fetch("https://globex.avature.net/careers")
    assert paused.value.until - world.now() >= 239


def recorded(name, status=200):
    return reply((SAMPLES / "avature" / name).read_bytes(), status)


@needs_samples
@pytest.mark.parametrize(
    ("name", "portal", "count", "first"),
    [
        ("search.html", "bloomberg.avature.net/careers", 12, "20873"),
        ("search-no-total.html", "koch.avature.net/en_US/careers", 6, "189618"),
    ],
)
def test_the_recorded_searches(name, portal, count, first):
    web = Web({f"https://{portal}/SearchJobs": recorded(name)})
    listing = web.read(board_at(f"https://{portal}"))
    assert (len(listing.postings), listing.postings[0].external_id) == (count, first)
    assert web.urls[1].endswith(f"jobOffset={count}")


@needs_samples
def test_the_recorded_job_and_error_page():
    url = f"{PORTAL}/JobDetail/A-Job/20873"
    job = Web({url: recorded("job.html")}).probe(BOARD, "20873", url=url).posting
    assert job.title == (
        "Enterprise Services - FXGO Tradedesk, Client Services Specialist - Singapore"
    )
    assert (job.company, job.location) == ("Bloomberg", "Singapore")
    assert "global leader in business" in job.description_html
    web = Web({url: redirect("/careers/Error")}, otherwise=recorded("error.html", 404))
    assert web.probe(BOARD, "20873", url=url).observation.outcome is Outcome.GONE
