from stillopen.model.jobs import EmploymentType, Place, Posting, Remote
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, reply
from tests.sources.fixtures.gem import GEM, PAGE
from tests.sources.vendors import DAY, JAN_2


def test_every_published_field_is_read_and_the_text_is_not_unescaped():
    assert GEM.posting() == Posting(
        external_id="am9icG9zdDpDb29r_Xy-",
        title="Head Cook",
        url=PAGE,
        location="Leeds",
        places=(Place("Leeds"), Place("Oslo")),
        remote=Remote.ON_SITE,
        employment_type=EmploymentType.FULL_TIME,
        department="Kitchen",
        description_html="<p>Under &lt;5 min</p>",
        posted_at=JAN_2,
        updated_at=JAN_2 + DAY,
    )


def test_ids_that_differ_only_in_case_are_two_jobs():
    listing = GEM.serving(GEM.row, GEM.row | {"id": GEM.job_id.lower()}).read(GEM.board)
    assert len(listing.postings) == 2


def test_an_unknown_board_is_gone_though_its_answer_is_json():
    assert Web(otherwise=reply({"code": 404}, 404)).read(GEM.board).outcome is Outcome.GONE


def test_a_page_left_to_its_script_says_nothing_of_the_job():
    shell = reply('<html><body><div id="root"></div><script src="/a.js"></script></body></html>')
    result = Web(otherwise=shell).probe(GEM.board, GEM.job_id, "Head Cook")
    assert result.observation.outcome is Outcome.UNCLEAR
