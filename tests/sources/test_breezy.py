import pytest

from stillopen.model.jobs import EmploymentType, Place, Posting, Remote
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.registry import locate_custom
from tests.sources.fakes import Web, job_page, redirect, reply
from tests.sources.fixtures.breezy import BREEZY, PAGE
from tests.sources.vendors import JAN_2

BOARD, ID = BREEZY.board, BREEZY.job_id


def test_every_published_field_is_read_with_the_primary_place_first():
    assert BREEZY.posting() == Posting(
        external_id=ID,
        title="Head Cook",
        url=PAGE,
        apply_url=f"{PAGE}/apply",
        company="Acme Ltd",
        company_logo="https://acme.example/logo.png",
        location="Salem, OR",
        places=(Place("Salem, OR", "Salem", "Oregon", "US"), Place("Canada", country="CA")),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        salary_text="$25 – $30 / hour",
        description_html="<p>Hello</p>",
        posted_at=JAN_2 + 0.5,
    )


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ({"is_remote": True, "remote_details": {"value": "hybrid"}}, Remote.HYBRID),
        ({"is_remote": True}, Remote.REMOTE),
        ({"is_remote": False}, None),
    ],
)
def test_a_hybrid_job_is_not_remote_though_its_flag_says_so(place, expected):
    assert BREEZY.posting(location=place).remote is expected


@pytest.mark.parametrize(
    "answer", [reply("Career portal not found", 404), redirect("https://breezy.hr/")]
)
def test_an_unknown_board_is_gone_and_not_empty(answer):
    web = Web(otherwise=answer)
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.urls == [BREEZY.list_url]


def test_an_employers_own_host_serves_the_same_paths():
    found = locate_custom("breezy", parse_url(f"jobs.acme.example/p/{ID}-head-cook/apply"))
    web = Web({"https://jobs.acme.example/json?verbose=true": reply(BREEZY.body(BREEZY.row))})
    assert web.read(found.board).postings[0].external_id == found.handle == ID


def test_a_pasted_application_form_is_probed_at_the_jobs_page():
    result = Web(BREEZY.detail).probe(BOARD, ID, url=f"{PAGE}/apply?source=x")
    assert (result.observation.outcome, result.posting.external_id) == (Outcome.OPEN, ID)


@pytest.mark.parametrize(
    ("name", "outcome"), [(f"{ID}-chef", Outcome.OPEN), ("ffffffffffff-head-cook", Outcome.UNCLEAR)]
)
def test_a_redirect_vouches_for_the_job_only_if_it_keeps_the_id(name, outcome):
    target = f"https://acme.breezy.hr/p/{name}"
    web = Web({PAGE: redirect(target), target: job_page("Head Cook")})
    assert web.probe(BOARD, ID, "Head Cook", PAGE).observation.outcome is outcome
