import csv
import json
from collections import Counter

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Place, Posting, Remote
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.registry import locate
from tests.sources.fakes import Web, after, board_at, redirect, reply
from tests.sources.fixtures.workday import API, HOST, PATH, ROBOTS, WORKDAY, detail, pages
from tests.sources.vendors import DAY, JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD, JOB = WORKDAY.board, WORKDAY.job_id
S22 = reply({"errorCode": "S22", "httpStatus": 403}, 403)
SHARED = "https://wd5.myworkdaysite.com"


def result(answer, listing=None):
    listing = listing or reply(WORKDAY.body())
    web = Web({**WORKDAY.setup, API + PATH: answer, WORKDAY.list_url: listing})
    return web.probe(BOARD, JOB, url=f"{HOST}/External{PATH}"), web


def rows(count):
    return [WORKDAY.other(number) for number in range(count)]


def faceted(count, *, obeys=True, **values_of):
    """A tenant whose results are capped. Each facet maps a job's number to its values."""
    everything = rows(count)

    def answer(request):
        query = json.loads(request.body)
        applied = query["appliedFacets"] if obeys else {}
        numbers = range(count)
        for name, [value] in applied.items():
            numbers = [number for number in numbers if value in values_of[name](number)]
        facets = []
        for name, values in values_of.items() if not query["offset"] else ():
            counts = Counter(value for number in numbers for value in values(number))
            listed = [{"id": value, "count": size} for value, size in counts.items()]
            facet = {"facetParameter": name, "values": listed}
            group = {"facetParameter": "locationMainGroup", "values": [facet]}
            facets.append(group if name == "locations" else facet)
        return pages([everything[number] for number in numbers], request, facets=facets)

    return WORKDAY.answering(answer)


@pytest.mark.parametrize(
    ("url", "site", "handle"),
    [
        (f"{HOST}/External/", "external", None),
        (f"{HOST}/en-us/EXTERNAL?q=cook", "external", None),
        (f"{HOST}/es/jobs", "jobs", None),
        (f"{HOST}/us", "us", None),
        (f"{HOST}/hp-jobs", "hp-jobs", None),
        (f"{HOST}/de/job/Cook_R1", "de", "Cook_R1"),
        (f"{HOST}/External/job/Cook_R1/apply", "external", "Cook_R1"),
        (f"{HOST}/fr-CA/External/job/A%2FB/Cook_R1/apply/applyManually", "external", "Cook_R1"),
        (f"{HOST}/External/details/Cook_R1", "external", "Cook_R1"),
        (f"{API}/jobs", "external", None),
        (f"{API}/job/Leeds/Cook_R1", "external", "Cook_R1"),
        (f"{SHARED}/recruiting/acme/External", "external", None),
        (f"{SHARED}/en-US/recruiting/Acme/External/job/Leeds/Cook_R1", "external", "Cook_R1"),
    ],
)
def test_every_form_of_address_names_its_site_and_job(url, site, handle):
    found = locate(parse_url(url))
    assert (found.board.key, found.handle) == (f"acme.wd5/{site}", handle)
    assert found.board.host == BOARD.host


@pytest.mark.parametrize("url", [SHARED, f"{SHARED}/recruiting", "www.myworkdayjobs.com/External"])
def test_an_address_without_a_tenant_is_refused(url):
    with pytest.raises(BadInputError, match="names no board"):
        locate(parse_url(url))


@pytest.mark.parametrize("path", ["", "/en-us", "/es", "/zh-Hans", "/wday", "/robots.txt"])
def test_an_address_without_a_site_leads_to_the_sites_in_robots_txt(path):
    robots = (
        f"User-agent: *\nAllow: /External/\nAllow: /es/\nDisallow: /Staff/\nAllow: /wday/\n"
        f"Sitemap: {HOST}/External/siteMap.xml\nSitemap: {HOST}/staff/siteMap.xml\n"
        f"Sitemap: {HOST}/Campus/siteMap.xml"
    )
    listing = Web({ROBOTS: reply(robots)}).read(board_at(HOST + path))
    assert [board.url for board in listing.boards] == [BOARD.url, f"{HOST}/es", f"{HOST}/Campus"]
    assert listing.boards[0] == BOARD
    assert listing.incomplete and "Campus" in listing.summary


def test_a_tenant_whose_robots_txt_names_no_site_is_unclear():
    observation = Web({ROBOTS: reply("User-agent: *")}).read(board_at(HOST))
    assert (observation.outcome, observation.rule) == (Outcome.UNCLEAR, "no_site")


@pytest.mark.parametrize("site", ["External", "external"])
def test_a_site_that_robots_txt_forbids_is_not_read_through_the_api(site):
    web, board = Web({ROBOTS: reply("User-agent: *\nDisallow: /External/")}), f"{HOST}/{site}"
    results = [web.read(board_at(board)), web.probe(board_at(board), JOB).observation]
    assert {(observation.outcome, observation.rule) for observation in results} == {
        (Outcome.BLOCKED, "robots")
    }
    assert set(web.urls) == {ROBOTS}


def test_a_row_holds_nothing_that_changes_by_itself():
    assert WORKDAY.posting(postedOn="Posted 2 Days Ago", bulletFields=["x"]) == WORKDAY.posting()


@pytest.mark.parametrize("path", ["/job/Cook_R1", "/job/A/B/Cook_R1", "/job/K%C3%B6ln/Cook_R1"])
def test_the_id_is_the_last_segment_of_the_path(path):
    posting = WORKDAY.posting(externalPath=path)
    assert (posting.external_id, posting.url) == ("Cook_R1", BOARD.url + path)
    assert locate(parse_url(posting.url)).handle == "Cook_R1"


def test_a_count_of_locations_is_no_location():
    posting = WORKDAY.posting(locationsText="2 Locations")
    assert (posting.location, posting.places) == (None, ())


def test_a_detail_gives_every_published_field():
    assert result(detail())[0].posting == Posting(
        external_id=JOB,
        title="Head Cook",
        url=f"{HOST}/External{PATH}",
        apply_url=f"{HOST}/External{PATH}/apply",
        location="Leeds",
        places=(Place("Leeds", country="GB"), Place("Oslo")),
        remote=Remote.HYBRID,
        employment_type=EmploymentType.PART_TIME,
        description_html="<p>Hello</p>",
        posted_at=JAN_2,
        expires_at=JAN_2 + 2 * DAY - 1,
    )


def test_a_full_last_page_with_a_pathless_row_does_not_page_for_ever():
    web = WORKDAY.serving(*rows(39), {"title": "Cook"})
    listing = web.read(BOARD)
    assert (len(listing.postings), len(web.urls)) == (39, 4)
    assert listing.incomplete


def test_a_tenant_without_the_cap_is_simply_paged():
    everything = rows(2_010)
    listing = WORKDAY.answering(lambda request: pages(everything, request, cap=None)).read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (2_010, None)


@pytest.mark.parametrize("count", [2_000, 2_100])
def test_a_capped_board_is_read_whole_by_a_facet_that_does_not_overlap(count):
    web = faceted(count, locations=lambda n: "xy", jobFamilyGroup=lambda n: "ab"[n % 2])
    listing = web.read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (count, None)
    assert len(web.urls) <= count / 20 + 4


def test_a_slice_that_is_still_capped_is_split_by_a_nested_facet():
    web = faceted(
        2_100, timeType=lambda n: "ab"[n < 10], locations=lambda n: "xy" if n < 9 else "xy"[n % 2]
    )
    listing = web.read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (2_100, None)


def test_a_facet_that_misses_jobs_is_passed_over_for_one_that_has_them_all():
    web = faceted(
        2_100,
        jobFamilyGroup=lambda n: "ab"[n % 2] if n < 2_050 else "",
        workerSubType=lambda n: "abc"[n % 3],
    )
    listing = web.read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (2_100, None)


def test_jobs_that_no_slice_holds_leave_the_listing_incomplete():
    web = faceted(2_100, timeType=lambda n: "a", locations=lambda n: "xy"[n % 2] * (n < 2_050))
    listing = web.read(BOARD)
    assert len(listing.postings) == 2_050 and "2,100" in listing.incomplete


@pytest.mark.parametrize("facets", [{}, {"timeType": lambda n: "ab"[n % 2]}])
def test_a_cap_that_no_filter_gets_past_gives_what_it_shows_as_incomplete(facets):
    web = faceted(2_100, obeys=False, **facets)
    listing = web.read(BOARD)
    assert len(listing.postings) == 2_000 and listing.incomplete
    assert len(web.urls) < 110


def test_a_hyphen_in_the_host_is_an_underscore_in_the_tenant():
    url = "https://osv-acme.wd5.myworkdayjobs.com/wday/cxs/osv_acme/Jobs/jobs"
    board = board_at(f"{SHARED}/recruiting/osv_acme/Jobs")
    assert Web({url: reply(WORKDAY.body())}).read(board).incomplete is None


def test_a_tenant_of_another_name_is_learnt_from_its_page_once():
    web = Web(
        {
            WORKDAY.list_url: reply(status=422),
            BOARD.url: reply('<script>window.workday = {tenant: "acme2", siteId: "External"}'),
            f"{HOST}/wday/cxs/acme2/External/jobs": reply(WORKDAY.body(WORKDAY.row)),
        }
    )
    assert web.read(after(BOARD, web.read(BOARD))).postings
    assert web.urls.count(BOARD.url) == 1


def test_a_tenant_that_migrated_is_an_error_that_says_so():
    web = WORKDAY.answering(reply(status=422))
    for observation in (web.read(BOARD), web.probe(BOARD, JOB).observation):
        assert (observation.outcome, observation.rule) == (Outcome.ERROR, "unknown_tenant")


def test_maintenance_is_no_evidence_and_is_not_followed():
    web = WORKDAY.answering(redirect("https://community.workday.com/maintenance-page", 303))
    for observation in (web.read(BOARD), web.probe(BOARD, JOB).observation):
        assert (observation.outcome, observation.rule) == (Outcome.ERROR, "maintenance")
    assert all(url.startswith(HOST) for url in web.urls)


def test_s22_is_gone_while_the_site_lists_and_is_no_refusal():
    probe, web = result(S22)
    assert probe.observation.outcome is Outcome.GONE
    is_answer = web.requests[1].is_answer
    assert is_answer(S22) and not is_answer(reply({"errorCode": "S23"}, 403))


@pytest.mark.parametrize("listing", [S22, reply(status=401), reply(status=500), reply("<html>")])
def test_s22_is_not_gone_when_the_site_does_not_list(listing):
    assert result(S22, listing)[0].observation.outcome.is_failure


def test_a_404_is_gone():
    assert result(reply(status=404))[0].observation.outcome is Outcome.GONE


@pytest.mark.parametrize("change", [{"posted": False}, {"canApply": False}, {"jobPostingId": "x"}])
def test_a_detail_that_is_not_this_job_on_offer_is_unclear(change):
    assert result(detail(**change))[0].observation.outcome is Outcome.UNCLEAR


@pytest.mark.parametrize(
    ("url", "path"),
    [
        (f"{HOST}/en-US/External{PATH}/apply?source=x", PATH),
        (f"{SHARED}/recruiting/acme/External{PATH}", PATH),
        (f"{HOST}/External/details/{JOB}", f"/job/{JOB}"),
    ],
)
def test_a_pasted_address_is_probed_at_its_own_path(url, path):
    assert Web({API + path: detail()}).probe(BOARD, JOB, url=url).posting.external_id == JOB


def recorded(name):
    return reply((SAMPLES / "workday" / name).read_bytes())


@needs_samples
def test_the_recorded_search_gives_its_noted_values():
    listing = WORKDAY.answering(recorded("list_search.json")).read(BOARD)
    first = listing.postings[0]
    assert first.external_id == "XMLNAME--Sr--Backend-Engineer_R0006260-1"
    assert (first.title, first.location) == ("(Sr.) Backend Engineer", "Taipei")
    assert listing.incomplete == "it states 42 jobs, but 5 were read"


@needs_samples
def test_the_recorded_capped_search_is_split_by_job_family():
    def answer(request):
        is_slice = json.loads(request.body)["appliedFacets"]
        return reply(WORKDAY.body()) if is_slice else recorded("list_capped_facets.json")

    web = WORKDAY.answering(answer)
    listing = web.read(BOARD)
    assert listing.postings[0].external_id.endswith("Engineer---Earth-2_JR2012860")
    assert listing.incomplete == "its filters count 2,548 jobs, but 1 were read"
    applied = [list(json.loads(each.body)["appliedFacets"]) for each in web.requests[2:]]
    assert applied == [["jobFamilyGroup"]] * 14


@needs_samples
def test_the_recorded_detail_gives_its_noted_values():
    web = WORKDAY.answering(recorded("detail.json"))
    posting = web.probe(BOARD, "XMLNAME--Sr--Backend-Engineer_R0006260-1").posting
    assert (posting.title, posting.posted_at) == ("(Sr.) Backend Engineer", 1_716_940_800)
    assert posting.places == (Place("Taipei", country="TW"),)


@needs_samples
def test_every_listed_address_is_a_site_or_a_tenant():
    with (SAMPLES / "board-lists" / "workday.csv").open() as file:
        urls = [row["url"] for row in csv.DictReader(file)]
    boards = {url: board_at(url) for url in urls}
    tenants = [url for url, board in boards.items() if "/" not in board.key]
    assert len(tenants) == 213  # 212 locales, and one `/wday`.
    assert all(board.url == url for url, board in boards.items() if url not in tenants)
