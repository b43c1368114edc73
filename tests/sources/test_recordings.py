"""Real answers, against the values noted beside them."""

import csv

import pytest

from stillopen.model.jobs import Period, Remote, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, board_at, reply
from tests.sources.fixtures.ashby import ASHBY
from tests.sources.fixtures.greenhouse import GREENHOUSE
from tests.sources.fixtures.lever import LEVER
from tests.sources.fixtures.personio import PERSONIO
from tests.sources.fixtures.recruitee import RECRUITEE_XML
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

BOARDS = {
    vendor.board.source: vendor.board
    for vendor in (ASHBY, GREENHOUSE, LEVER, PERSONIO, RECRUITEE_XML)
}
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
}


def replaying(name):
    return Web(otherwise=reply((SAMPLES / name).read_bytes())), BOARDS[name.partition("/")[0]]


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
    assert all(posting.posted_at for posting in listing.postings)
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
    look = web.probe(board, listed.external_id)
    assert (look.observation.outcome, look.posting) == (Outcome.OPEN, listed)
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


@pytest.mark.parametrize(("source", "count"), [("ashby", 400), ("greenhouse", 400), ("lever", 399)])
def test_every_url_in_a_public_list_of_boards_is_located(source, count):
    with (SAMPLES / "board-lists" / f"{source}.csv").open(newline="", encoding="utf-8") as file:
        boards = [board_at(row["url"]) for row in csv.DictReader(file)]
    assert {board.source for board in boards} == {source}
    assert len({board.key for board in boards}) == count
