import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.urls import parse_url
from stillopen.sources.locate import locate_board
from stillopen.sources.vendors.hireology import SOURCE
from tests.sources.fakes import board_at, named_by, reply
from tests.sources.fixtures.hireology import HIREOLOGY, SITE
from tests.sources.vendors import JAN_2

BOARD, ROW = HIREOLOGY.board, HIREOLOGY.row


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("https://careers.hireology.com/Acme?widget=t", None),
        (f"{SITE}/41/description?source=x", "41"),
        ("https://acme.hireology.careers/", None),
        ("https://acme.hireology.careers/41/description", "41"),
        (HIREOLOGY.list_url, None),
    ],
)
def test_every_form_of_address_names_its_board(url, handle):
    assert named_by(url)[1:] == ("acme", handle)


def test_the_vendors_own_pages_name_no_board():
    assert locate_board(parse_url("https://www.hireology.com/careers")).board.source == "site"
    with pytest.raises(BadInputError):
        board_at("https://careers.hireology.com/sitemap.xml")


def test_every_field_of_a_row_is_read_but_not_the_employers_token():
    assert HIREOLOGY.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{SITE}/41/description",
        company="Acme of Reno",
        location="Reno, NV",
        places=(Place("Reno, NV", "Reno", "NV"),),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.FULL_TIME,
        department="Kitchen",
        salary=Salary(21.5, 21.5, None, Period.HOUR),
        description_html="<p>Hello</p>",
        posted_at=JAN_2,
    )


@pytest.mark.parametrize(("low", "salary"), [("0.0", None), ("18", Salary(18, None, None, "hour"))])
def test_an_unused_amount_is_no_pay(low, salary):
    pay = ROW["compensation"] | {"is_comp_range": True, "comp_range_min": low}
    assert HIREOLOGY.posting(compensation=pay).salary == salary


def test_a_job_with_an_unknown_status_is_neither_imported_nor_absent():
    listing = HIREOLOGY.serving(ROW | {"status": "On Hold"}).read(BOARD)
    assert (listing.postings, listing.also_listed) == ((), {"41"})


def test_a_board_on_the_employers_domain_is_named_in_its_script():
    data = '{"apiUrl":"https://api.hireology.com/v2","careersPath":"acme"}'
    assert SOURCE.embeds(reply(f"<script>startingData = {data}</script>")) == [BOARD]
