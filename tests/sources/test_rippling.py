import pytest

from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, reply
from tests.sources.fixtures.rippling import DETAIL, PAGE, RIPPLING
from tests.sources.vendors import JAN_2, UUID

BOARD = RIPPLING.board
NO_JOB = reply({"ok": False, "error": "There was a client validation error"}, 404)
NO_BOARD = reply({"error_code": "RESOURCE_NOT_FOUND", "message": "Job Board not found"}, 404)


def probed(answer):
    return Web(otherwise=answer).probe(BOARD, UUID)


def test_a_job_repeated_for_each_place_is_one_partial_posting():
    listing = RIPPLING.serving(RIPPLING.row, RIPPLING.row | {"workLocation": {"label": "Oslo"}})
    assert listing.read(BOARD).postings == (
        Posting(
            external_id=UUID,
            title="Head Cook",
            url=PAGE,
            location="Leeds",
            places=(Place("Leeds"), Place("Oslo")),
            department="Food",
            partial=True,
        ),
    )


def test_the_detail_gives_every_published_field():
    assert probed(reply(DETAIL)).posting == Posting(
        external_id=UUID,
        title="Head Cook",
        url=PAGE,
        company="Acme Ltd",
        location="Leeds",
        places=(Place("Leeds"), Place("Oslo")),
        employment_type=EmploymentType.FULL_TIME,
        department="Food",
        team="Kitchen",
        salary=Salary(30000, 40000, "GBP", Period.YEAR),
        description_html="<p>We cook</p>\n<p>Hello</p>",
        posted_at=JAN_2 + 0.5,
    )


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ({"label": None, "id": "Contractor"}, EmploymentType.CONTRACT),
        ({"label": "SALARIED_FT", "id": "Crew"}, EmploymentType.FULL_TIME),
        (None, None),
    ],
)
def test_the_employment_type_is_read_from_its_words_or_its_code(kind, expected):
    assert probed(reply(DETAIL | {"employmentType": kind})).posting.employment_type is expected


def test_a_job_that_is_unlisted_from_search_is_open():
    assert probed(reply(DETAIL | {"unlistedFromSearch": True})).observation.outcome is Outcome.OPEN


def test_the_two_404s_are_told_apart_and_neither_proves_a_job_gone():
    no_job, no_board = probed(NO_JOB).observation, probed(NO_BOARD).observation
    assert (no_job.outcome, no_board.outcome) == (Outcome.UNCLEAR, Outcome.UNCLEAR)
    assert "board" in no_board.detail
    assert "board" not in no_job.detail


def test_an_unknown_board_is_gone():
    assert Web(otherwise=NO_BOARD).read(BOARD).outcome is Outcome.GONE
