import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.jobs import EmploymentType, Place, Posting
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.homerun import SOURCE, locate
from tests.sources.fakes import Web, redirect, reply
from tests.sources.fixtures.homerun import HOMERUN, PAGE
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = HOMERUN.board


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("acme.homerun.co/nl", None),
        ("acme.homerun.co/head-cook/en/apply", "head-cook"),
        ("feed.homerun.co/acme", None),
    ],
)
def test_every_form_of_address_names_the_board(url, handle):
    found = locate(URL(f"https://{url}"))
    assert (found.board, found.handle) == (BOARD, handle)


@pytest.mark.parametrize("host", ["www.homerun.co", "404.homerun.co", "feed.homerun.co"])
def test_the_vendors_own_host_names_no_board(host):
    with pytest.raises(BadInputError):
        locate(URL(f"https://{host}"))


def test_a_custom_host_is_known_by_its_link_to_the_feed():
    head = b'<link rel="alternate" href="https://feed.homerun.co/acme_atom_8d48e0.xml">'
    assert SOURCE.embeds(Response("https://jobs.acme.example/", 200, body=head)) == [BOARD]


def test_an_entry_gives_its_own_link_and_its_whole_text():
    assert HOMERUN.posting() == Posting(
        external_id="job_41",
        title="Head Cook",
        url=PAGE,
        handle="head-cook",
        company="Acme",
        location="Delft",
        places=(Place("Delft"),),
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        description_html="<p>Hello</p>",
        updated_at=JAN_2,
    )


def test_the_redirect_to_the_404_host_is_an_unknown_board_but_proves_no_job_gone():
    web = Web(otherwise=redirect("https://404.homerun.co/"))
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.probe(BOARD, "cook", url=f"{BOARD.url}/cook").observation.outcome is Outcome.UNCLEAR


@needs_samples
def test_the_recorded_feed():
    listing = Web(otherwise=reply((SAMPLES / "homerun/feed.xml").read_bytes())).read(BOARD)
    first, second = listing.postings
    assert (first.external_id, first.title) == ("job_SfDfyDBNEHW6kKpAodc7", "Shopify Consultant")
    assert first.url == "https://jobs.flatlineagency.com/shopify-consultant"
    assert (first.salary_text, second.salary_text) == (None, "€36000.00 per year")
    assert listing.incomplete is None
