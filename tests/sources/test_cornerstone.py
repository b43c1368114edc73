import json

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, named_by, reply
from tests.sources.fixtures.cornerstone import CORNERSTONE, PAGE, service, shell
from tests.sources.vendors import JAN_2

BOARD = CORNERSTONE.board


@pytest.mark.parametrize(
    ("path", "site", "handle"),
    [
        ("", 1, None),
        ("ux/ats/careersite/16/home?c=acme&lang=de-DE", 16, None),
        ("ux/ats/careersite/4/home/requisition/41/application?c=acme", 4, "41"),
        ("ats/careersite/JobDetails.aspx?site=4&id=41", 4, "41"),
    ],
)
def test_each_form_of_address_names_the_board(path, site, handle):
    assert named_by(f"Acme.csod.com/{path}") == ("cornerstone", f"acme/{site}", handle)


@pytest.mark.parametrize("url", ["acme.csod.com/LMS/catalog/Welcome.aspx", "uk.api.csod.com"])
def test_the_training_portal_and_the_api_name_no_board(url):
    with pytest.raises(BadInputError):
        named_by(url)


def test_the_search_uses_the_pages_token_and_culture_and_the_boards_site():
    web = CORNERSTONE.serving(CORNERSTONE.row)
    web.read(BOARD)
    search = json.loads(web.requests[-1].body)
    assert web.requests[-1].headers["Authorization"] == "Bearer visitor"
    assert (search["careerSiteId"], search["cultureId"]) == (4, 2)


def test_the_token_is_sent_to_no_other_host():
    web = Web({PAGE: shell(cloud="https://csod.com.example/")})
    assert (web.read(BOARD).rule, web.urls) == ("malformed", [PAGE])


@pytest.mark.parametrize(("culture", "date"), [("en-US", "1/2/2026"), ("en-GB", "02/01/2026")])
def test_a_date_is_read_in_the_sites_culture(culture, date):
    search = reply(CORNERSTONE.body(CORNERSTONE.row | {"postingEffectiveDate": date}))
    [job] = Web({PAGE: shell(culture=culture)}, search).read(BOARD).postings
    assert job.posted_at == JAN_2


def test_only_a_placeholder_description_costs_a_detail():
    assert CORNERSTONE.posting().partial
    assert not CORNERSTONE.posting(externalDescription="You will cook. " * 20).partial


def test_a_job_that_takes_no_applications_is_left_to_the_listing():
    result = CORNERSTONE.answering(service(applyStatus=0)).probe(BOARD, "41")
    assert result.observation.outcome is Outcome.UNCLEAR
