import csv

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.http import UnreachableError
from stillopen.model.jobs import Place
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.registry import SOURCES, locate
from tests.sources.fakes import NOT_FOUND, Web, redirect, reply
from tests.sources.fixtures.smartrecruiters import (
    CAREERS,
    JOB_ID,
    JOB_URL,
    JOBS,
    SMARTRECRUITERS,
    fragment,
    groups,
    job_ad,
)
from tests.sources.vendors import UUID
from tests.support.samples import SAMPLES, needs_samples

BOARD, FIRST_PAGE = SMARTRECRUITERS.board, SMARTRECRUITERS.list_url
HOST = "https://jobs.smartrecruiters.com"
EXPIRED = reply('<html><h1>Cook</h1><div class="jobad--empty-state"><h2>Abgelaufen</h2></div>')


def outcome(answer, **others):
    web = Web({JOB_URL: answer}, **others)
    return web.probe(BOARD, JOB_ID, "An older title", JOB_URL).observation.outcome


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        (f"{CAREERS}/kitchen-jobs", None),
        (f"{HOST}/ACME", None),
        (f"{JOBS}/{JOB_ID}", JOB_ID),
        (f"{JOB_URL}-?trid=1", JOB_ID),
        (f"https://www.smartrecruiters.com/Acme/{JOB_ID}-cook", JOB_ID),
        (f"https://api.smartrecruiters.com/v1/companies/acme/postings/{JOB_ID}", JOB_ID),
        (f"{HOST}/oneclick-ui/company/Acme/publication/{UUID}/expired", f"form-{UUID}"),
        (f"{HOST}/external-referrals/company/Acme/publication/{UUID}", f"form-{UUID}"),
        (f"{HOST}/oneclick-ui/company/Acme/job/3065227050", "form-3065227050"),
    ],
)
def test_every_form_of_address_names_its_company_and_job(url, handle):
    found = locate(parse_url(url))
    assert (found.board.key, found.handle) == ("acme", handle)


@pytest.mark.parametrize(
    "url",
    [HOST, f"{HOST}/my-applications/1", f"{HOST}/oneclick-ui", "www.smartrecruiters.com/pricing"],
)
def test_the_vendors_own_pages_are_refused(url):
    with pytest.raises(BadInputError, match="names no board"):
        locate(parse_url(url))


def test_the_widget_names_a_board_only_beside_the_vendors_script():
    call = '<script>widget({"company_code": "Acme"})</script>'
    script = '<script src="https://static.smartrecruiters.com/job-widget/1/widget.js"></script>'
    embeds = SOURCES["smartrecruiters"].embeds
    assert (embeds(reply(script + call * 2)), embeds(reply(call))) == ([BOARD], [])


def test_every_page_is_read_from_the_career_host_and_counted_against_its_groups():
    web = SMARTRECRUITERS.serving(*map(SMARTRECRUITERS.other, range(11)))
    listing = web.read(BOARD)
    assert (len(listing.postings), listing.incomplete) == (11, None)
    assert web.urls == [*(f"{CAREERS}/api/more?page={number}" for number in range(4)), CAREERS]


@pytest.mark.parametrize(
    ("first", "second", "is_complete"),
    [
        (groups(1, 1, pages=2), groups(1), True),
        (groups(1, 1, pages=2), groups(2), False),
        (groups(3, pages=2), NOT_FOUND, False),
        (groups(3, pages=2), reply("<ul></ul>"), False),
        (groups(3, ""), NOT_FOUND, False),
        (redirect("https://acme.example/careers"), NOT_FOUND, False),
    ],
)
def test_a_listing_is_complete_only_if_every_group_is_counted(first, second, is_complete):
    rows = reply(fragment(map(SMARTRECRUITERS.other, range(3))))
    web = Web({FIRST_PAGE: rows, CAREERS: first, f"{CAREERS}/api/groups?page=1": second})
    listing = web.read(BOARD)
    assert (len(listing.postings), listing.incomplete is None) == (3, is_complete)


@pytest.mark.parametrize("end", [reply(), reply("<ul></ul>"), NOT_FOUND, None])
def test_any_page_that_adds_nothing_ends_the_listing(end):
    first = reply(fragment([SMARTRECRUITERS.row]))
    listing = Web({FIRST_PAGE: first}, end or first).read(BOARD)
    assert (len(listing.postings), listing.interrupted) == (1, False)


def test_a_job_without_a_title_is_listed_and_another_companys_is_not():
    links = f'<a href="{JOBS}/7"></a><a href="{HOST}/Other/8"><h4>Cook</h4></a>'
    listing = Web({FIRST_PAGE: reply(links)}).read(BOARD)
    assert (listing.postings, listing.also_listed) == ((), {"7"})


def test_an_empty_list_proves_nothing_and_says_what_it_may_mean():
    listing = SMARTRECRUITERS.serving().read(BOARD)
    assert listing.incomplete and "does not exist" in listing.summary


@pytest.mark.parametrize(
    "answer",
    [
        redirect("https://acme.example/careers"),
        UnreachableError(Observation(Outcome.BLOCKED, "robots", "robots.txt forbids it")),
        reply("<html><body>We will be right back</body></html>"),
        reply("{}"),
        reply(bytes(range(256))),
    ],
)
def test_a_board_that_cannot_be_read_says_so_and_the_api_is_not_tried(answer):
    web = Web({FIRST_PAGE: answer})
    observation = web.read(BOARD)
    assert observation.outcome is not Outcome.GONE and observation.detail.startswith(
        "the board cannot be read"
    )
    assert web.urls == [FIRST_PAGE]


def test_the_empty_state_is_gone_in_any_language():
    assert outcome(EXPIRED) is Outcome.GONE


@pytest.mark.parametrize(
    "extra",
    ["<style>.jobad--empty-state {margin: 0}</style>", '<p class="jobad--empty-state" hidden></p>'],
)
def test_a_live_page_that_only_holds_the_class_name_is_open(extra):
    assert outcome(job_ad(extra)) is Outcome.OPEN


@pytest.mark.parametrize("landing", [EXPIRED, NOT_FOUND, job_ad()])
def test_a_redirect_to_another_job_says_nothing_of_this_one(landing):
    assert outcome(redirect(f"{JOBS}/2-cook"), otherwise=landing) is Outcome.UNCLEAR


def test_a_redirect_to_the_jobs_new_slug_is_followed():
    assert outcome(redirect(f"{JOBS}/{JOB_ID}-chef"), otherwise=job_ad()) is Outcome.OPEN


@pytest.mark.parametrize("body", ["", "{}", "<html><h1>Page not found</h1></html>", "\0\1"])
def test_a_page_with_neither_job_nor_mark_settles_nothing(body):
    assert outcome(reply(body)) in (Outcome.ERROR, Outcome.UNCLEAR)


def test_an_application_forms_id_is_never_probed_as_a_postings():
    web = Web()
    assert web.probe(BOARD, "form-3065227050").observation.outcome is Outcome.UNCLEAR
    assert web.urls == []


def test_the_pages_microdata_gives_the_posting():
    posting = Web(SMARTRECRUITERS.detail).probe(BOARD, JOB_ID, url=JOB_URL).posting
    assert (posting.company, posting.posted_at) == ("Acme Ltd", 1_767_312_000)
    assert posting.places == (Place("Leeds, England, GB", "Leeds", "England", "GB"),)


@needs_samples
def test_every_listed_address_is_a_job_of_its_company():
    with (SAMPLES / "board-lists" / "smartrecruiters.csv").open() as file:
        found = [locate(parse_url(row["url"])) for row in csv.DictReader(file)]
    assert len({each.board.key for each in found}) == 36
    assert sum(each.handle.isdigit() for each in found) == 289
