"""Parses recorded responses, and compares the results with known values."""

from collections import Counter

import pytest

from stillopen.model.jobs import EmploymentType, Period, Remote, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, reply
from tests.sources.vendors import all_vendors
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

BOARDS = {vendor.name: vendor.board for vendor in all_vendors()}
BOARDS["recruitee"] = BOARDS["recruitee-json"]
RIPPLING_JOB = "144f31c4-38a4-4666-97b4-2c88a3f123da"
# The number of jobs, then the start of the first one's id and title, and its location.
LISTINGS = {
    "greenhouse/list_plain.json": (7, "5019966007", "GTM and Business Operations", "Miami"),
    "greenhouse/list_content.json": (2, "8636903002", "Customer Data Scientist", "London, UK"),
    "lever/list_leverdemo.json": (3, "33538a2f", "AbelsonTaylor Writer", "Arlington, TX"),
    "lever/list_idealist.json": (2, "a24ec4e5", "(1099 Contract) Nonprofit", "Chicago, IL"),
    "ashby/list_browserbase.json": (5, "7724fbe3", "Software Engineer (Agent", "San Francisco"),
    "ashby/list_weaviate_nulls.json": (4, "9f1dc66e", "Developer Marketing Manager", "Europe"),
    "ashby/list_highlightta.json": (2, "90fb3621", "Senior Technical Recruiter", "Canada"),
    "recruitee/offers_bunq.json": (
        4,
        "2675345",
        "Fraud Ops Expert",
        "Sofia, Sofia (stolitsa), Bulgaria",
    ),
    "recruitee/offers_aikido.json": (3, "2707521", "Customer Success Engineer", "Remote job"),
    "personio/feed_demo_account.xml": (11, "2140231", "Copy of Junior Compliance", "London"),
    "personio/feed_no_description.xml": (1, "1834171", "Staff Software Engineer", "Munich"),
    "workable/widget.json": (
        4,
        "3862836931",
        "Customer Success Manager, LATAM",
        "São Paulo, State of São Paulo, Brazil",
    ),
    "workable/widget_repeated_shortcode.json": (1, "DD136DD7E7", "Business Analyst", "Spain"),
    "bamboohr/list.json": (21, "201", "Vessel Chef", "Long Beach, California"),
    "rippling/list-v1.json": (12, "144f31c4", "DevOps Engineer", "Poland"),
    "breezy/list-verbose.json": (2, "1cb893fe33d9", "Project Manager", "United States"),
    "pinpoint/postings.json": (2, "555767", "Sales Development Representative", "Manchester"),
    "gem/list.json": (2, "4965519002", "Software Engineer", "San Francisco, United States"),
}


def replaying(name, status=200):
    return Web(otherwise=reply((SAMPLES / name).read_bytes(), status)), BOARDS[
        name.partition("/")[0]
    ]


def read(name):
    web, board = replaying(name)
    return web.read(board)


@pytest.mark.parametrize("name", LISTINGS)
def test_a_recorded_listing_gives_its_noted_values(name):
    count, job_id, title, location = LISTINGS[name]
    listing = read(name)
    first = listing.postings[0]
    assert (len(listing.postings), first.location) == (count, location)
    assert first.external_id.startswith(job_id)
    assert first.title.startswith(title)
    undated = name.startswith(("bamboohr", "rippling", "pinpoint"))
    assert all((posting.posted_at is None) == undated for posting in listing.postings)
    assert bool(listing.incomplete) == (name == "greenhouse/list_content.json")


def test_the_recorded_greenhouse_detail_gives_its_pay():
    web, board = replaying("greenhouse/detail_pay.json")
    posting = web.probe(board, "4461450008").posting
    assert posting.title == "Account Executive, AI Native"
    assert [place.text for place in posting.places] == ["San Francisco, CA", "New York City, NY"]
    assert posting.salary == Salary(222_800, 290_000, "USD", Period.YEAR)


def test_the_recorded_lever_detail_is_the_listed_job():
    listed = read("lever/list_leverdemo.json").postings[0]
    web, board = replaying("lever/detail_leverdemo.json")
    result = web.probe(board, listed.external_id)
    assert (result.observation.outcome, result.posting) == (Outcome.OPEN, listed)
    assert listed.posted_at == 1553186035.299


def test_recorded_ashby_pay_and_workplaces_are_read():
    salary = read("ashby/list_browserbase.json").postings[0].salary
    assert salary == Salary(132_000, 330_000, "USD", Period.YEAR)
    assert read("ashby/list_weaviate_nulls.json").postings[0].salary is None
    assert read("ashby/list_highlightta.json").postings[1].remote is Remote.HYBRID


def test_recorded_recruitee_cities_and_pay_are_read():
    aikido = read("recruitee/offers_aikido.json").postings
    assert aikido[0].places[0].city == "Tel Aviv"
    assert aikido[2].salary == Salary(75, 95, "USD", Period.YEAR)
    assert read("recruitee/offers_bunq.json").postings[0].places[0].city == "Sofia"


def test_recorded_personio_offices_and_pay_are_read():
    [bare] = read("personio/feed_no_description.xml").postings
    assert [place.text for place in bare.places] == ["Munich", "Berlin"]
    assert bare.description_html is None
    salary = read("personio/feed_demo_account.xml").postings[0].salary
    assert salary == Salary(100_000, None, "GBP", Period.YEAR)


@pytest.mark.parametrize(
    ("name", "handle", "title", "location"),
    [
        (
            "workable/detail_v2.json",
            "B02DA69C8F",
            "Senior Software Engineer, iOS",
            "Athens, Greece",
        ),
        ("bamboohr/detail.json", "201", "Vessel Chef", "Long Beach, California, United States"),
        ("rippling/detail-v1.json", RIPPLING_JOB, "DevOps Engineer", "India"),
    ],
)
def test_a_recorded_detail_gives_its_noted_values(name, handle, title, location):
    web, board = replaying(name)
    posting = web.probe(board, handle).posting
    assert (posting.external_id, posting.title, posting.location) == (handle, title, location)
    assert posting.description_html and posting.posted_at
    assert posting.employment_type is EmploymentType.FULL_TIME


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("bamboohr/detail_404.json", Outcome.GONE, "not_found"),
        ("rippling/job-404.json", Outcome.UNCLEAR, "HTTP 404"),
        ("rippling/unknown-board-404.json", Outcome.UNCLEAR, "board"),
    ],
)
def test_a_recorded_404_is_read_by_its_body(name, outcome, words):
    web, board = replaying(name, 404)
    observation = web.probe(board, "1").observation
    assert observation.outcome is outcome
    assert words in observation.detail


def test_recorded_rows_of_one_job_are_merged_into_its_places():
    [analyst] = read("workable/widget_repeated_shortcode.json").postings
    assert (analyst.company, [each.country for each in analyst.places]) == ("Zaelab", ["ES", "PT"])
    assert sum(len(each.places) for each in read("rippling/list-v1.json").postings) == 33


def test_recorded_bamboohr_workplaces_are_read():
    ways = Counter(posting.remote for posting in read("bamboohr/list.json").postings)
    assert ways == {Remote.ON_SITE: 11, Remote.REMOTE: 3, Remote.HYBRID: 7}
