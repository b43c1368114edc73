import json

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Place, Posting, Remote
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.locate import locate_board
from tests.sources.fakes import Web, board_at, job_page, named_by, reply
from tests.sources.fixtures.pandape import PANDAPE, SITE, page

BOARD, ROW = PANDAPE.board, PANDAPE.row
ELSEWHERE = "https://acme.pandape.computrabajo.com"


@pytest.mark.parametrize(
    ("url", "found"),
    [
        (f"{SITE}/detail/41?utm=x", ("acme", "41")),
        ("https://acme.pandape.catho.com.br/Detail/41", ("acme", "41")),
        (ELSEWHERE, ("acme.pandape.computrabajo.com", None)),
    ],
)
def test_every_form_of_address_names_its_board(url, found):
    assert named_by(url)[1:] == found


def test_a_board_under_an_aggregators_domain_is_still_the_employers():
    assert locate_board(parse_url(SITE)).board == BOARD
    with pytest.raises(BadInputError, match="aggregator"):
        locate_board(parse_url("https://www.infojobs.com.br/vaga-de-cozinheiro.aspx"))


def test_every_fact_of_a_card_is_read_by_its_icon():
    assert PANDAPE.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{SITE}/Detail/41",
        location="Belém - PA",
        places=(Place("Belém - PA", "Belém", "PA", "BR"),),
        remote=Remote.HYBRID,
        employment_type=EmploymentType.FULL_TIME,
        partial=True,
    )
    assert PANDAPE.posting(**{"location-pin-1": ""}).location is None


@pytest.mark.parametrize(
    "answers",
    [
        [page([ROW], total=2)],
        [page([ROW], is_last=False)],
        [page([ROW], total=10_001, is_last=False), {"isLast": True}],
    ],
    ids=["short of its total", "not the last page", "past the pager's limit"],
)
def test_a_list_is_complete_only_when_both_its_total_and_its_last_page_say_so(answers):
    pages = map(reply, answers)
    listing = Web(otherwise=lambda _: next(pages)).read(BOARD)
    assert listing.postings and listing.incomplete and not listing.interrupted


def test_outside_brazil_the_markups_place_pay_and_hours_are_not_believed():
    wrong = {
        "employmentType": "PART_TIME",
        "baseSalary": {"currency": "BRL", "value": {"minValue": 1500, "unitText": "MONTH"}},
        "jobLocation": {"address": {"addressLocality": "Lim", "addressCountry": "BR"}},
    }
    body = job_page("Cook").body.replace(b'"title"', f'{json.dumps(wrong)[1:-1]}, "title"'.encode())
    web = Web(otherwise=reply(body))
    job = web.probe(board_at(ELSEWHERE), "41").posting
    assert (job.places, job.salary, job.employment_type) == ((), None, None)
    assert web.probe(BOARD, "41").posting.salary.currency == "BRL"


@pytest.mark.parametrize(("shown", "outcome"), [(41, Outcome.OPEN), (42, Outcome.UNCLEAR)])
def test_a_page_without_markup_must_carry_the_jobs_id(shown, outcome):
    body = (
        f'<html><h1>Cozinheiro</h1><input type="hidden" id="HdnIdVacancy" value="{shown}">'
        '<div id="description"><p>Preparar os pratos.</p></div></html>'
    )
    assert Web(otherwise=reply(body)).probe(BOARD, "41").observation.outcome is outcome
