import json

from yarl import URL

from stillopen.model.http import Response
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.phenom import embeds, locate_custom
from tests.sources.fakes import Web, reply
from tests.sources.fixtures.phenom import HOME, HOST, PHENOM, ROW, widgets
from tests.sources.vendors import JAN_2

BOARD = PHENOM.board


def test_only_a_page_whose_search_is_on_its_own_host_marks_a_board():
    assert embeds(Response(f"{HOST}/global/en", 200, body=HOME.encode())) == [BOARD]
    assert embeds(Response("https://www.acme.example/", 200, body=HOME.encode())) == []


def test_an_address_names_no_job_since_its_number_may_not_be_the_id():
    assert locate_custom(URL(f"{HOST}/global/en/job/{ROW['jobSeqNo']}/Cook")).handle is None


def test_the_search_is_sent_the_sites_own_locale_and_token():
    web = PHENOM.serving(ROW)
    web.read(BOARD)
    search = web.requests[-1]
    assert json.loads(search.body).items() >= {"lang": "en_global", "country": "global"}.items()
    assert search.headers["X-CSRF-Token"] == "t0ken"


def test_a_row_gives_neither_its_teaser_nor_its_department():
    job = PHENOM.posting()
    assert (job.url, job.apply_url) == (f"{HOST}/global/en/job/R41", ROW["applyUrl"])
    assert (job.department, job.description_html, job.posted_at) == ("Kitchen", None, JAN_2)


def test_a_board_beyond_the_cap_gives_what_it_can_and_is_incomplete():
    rows = [{"jobId": number, "title": "Cook"} for number in range(10_200)]
    listing = PHENOM.answering(lambda request: reply(widgets(rows, request.body))).read(BOARD)
    assert (len(listing.postings), listing.interrupted) == (9_999, False)
    assert "only 9,999" in listing.incomplete


def test_an_answer_without_a_job_proves_nothing():
    assert Web(PHENOM.detail).probe(BOARD, "R0").observation.outcome is Outcome.UNCLEAR
