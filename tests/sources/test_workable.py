import pytest

from stillopen.model.jobs import EmploymentType, Place, Posting, Remote
from stillopen.model.observations import Outcome
from tests.sources.fakes import NOT_FOUND, Web, redirect, reply
from tests.sources.fixtures.workable import DETAIL, DETAIL_URL, LEEDS, WORKABLE
from tests.sources.vendors import JAN_2

BOARD, CODE = WORKABLE.board, WORKABLE.job_id
PLACE = Place("Leeds, England, United Kingdom", "Leeds", "England", "GB")
NORWAY = {"city": "", "region": None, "country": "Norway", "countryCode": "NO"}
LEGACY = "https://acme.workable.com/jobs/123"
SHELL = reply('<html><body><div id="app"></div><script src="/app.js"></script></body></html>')


def probed(answer):
    return Web({DETAIL_URL: answer}).probe(BOARD, CODE)


def test_every_published_field_is_read():
    assert WORKABLE.posting() == Posting(
        external_id=CODE,
        title="Head Cook",
        url=f"https://apply.workable.com/j/{CODE}",
        apply_url=f"https://apply.workable.com/j/{CODE}/apply",
        company="Acme Ltd",
        location=PLACE.text,
        places=(PLACE,),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        description_html="<p>Hello</p>",
        posted_at=JAN_2,
    )


def test_a_job_repeated_for_each_place_is_one_job_in_all_of_them():
    rows = [WORKABLE.row, WORKABLE.other(), WORKABLE.row | {"locations": [NORWAY]}]
    merged, other = WORKABLE.serving(*rows).read(BOARD).postings
    assert merged.places == (PLACE, Place("Norway", country="NO"))
    assert other.places == (PLACE,)


def test_a_shortcode_of_digits_keeps_its_leading_zero():
    assert WORKABLE.posting(shortcode="0123456789").external_id == "0123456789"


def test_a_job_that_is_not_remote_may_be_hybrid_so_nothing_is_said():
    assert WORKABLE.posting(telecommuting=False).remote is None


def test_the_flat_place_stands_in_for_a_missing_list():
    assert WORKABLE.posting(locations=None).location == PLACE.text


def test_a_hidden_place_gives_way_to_a_shown_one():
    assert WORKABLE.posting(locations=[NORWAY | {"hidden": True}, LEEDS]).places == (PLACE,)


def test_the_detail_is_read_by_its_own_field_names():
    posting = probed(reply(DETAIL)).posting
    assert (posting.external_id, posting.location) == (CODE, "Leeds, United Kingdom")
    assert (posting.remote, posting.employment_type) == (Remote.ON_SITE, EmploymentType.FULL_TIME)
    assert (posting.department, posting.posted_at) == ("Kitchen", JAN_2)
    assert posting.description_html == "<p>Hello</p>\n<p>Knives</p>"


def test_the_details_state_is_never_taken_for_a_region():
    assert probed(reply(DETAIL | {"locations": []})).posting.places == ()


@pytest.mark.parametrize(
    ("answer", "outcome", "by_status"),
    [
        (reply("Job not found\n", 404), Outcome.GONE, False),
        (NOT_FOUND, Outcome.UNCLEAR, False),
        (reply(DETAIL | {"state": "archived"}), Outcome.GONE, True),
        (reply(DETAIL | {"state": "novel"}), Outcome.UNCLEAR, False),
        (reply(DETAIL | {"shortcode": "FFFFFFFFFF"}), Outcome.UNCLEAR, False),
    ],
)
def test_a_job_is_gone_only_in_workables_own_words(answer, outcome, by_status):
    result = probed(answer)
    assert (result.observation.outcome, result.by_status) == (outcome, by_status)


@pytest.mark.parametrize(
    ("target", "outcome"),
    [
        (f"https://apply.workable.com/acme/j/{CODE}/", Outcome.OPEN),
        ("https://apply.workable.com/acme/?not_found=true", Outcome.GONE),
        ("https://apply.workable.com/acme/", Outcome.UNCLEAR),
    ],
)
def test_a_legacy_number_is_followed_and_never_asked_for_as_a_shortcode(target, outcome):
    web = Web({LEGACY: redirect(target), target: SHELL, DETAIL_URL: reply(DETAIL)})
    assert web.probe(BOARD, "jobs/123").observation.outcome is outcome
    assert not any("/api/" in url and "123" in url for url in web.urls)


def test_a_legacy_address_that_is_missing_proves_nothing():
    assert Web().probe(BOARD, "jobs/123").observation.outcome is Outcome.UNCLEAR
