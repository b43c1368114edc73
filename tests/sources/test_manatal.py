import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Salary
from stillopen.model.observations import Outcome
from stillopen.sim.web import html_reply
from tests.sources.fakes import Web, named_by, reply
from tests.sources.fixtures.manatal import MANATAL, PAGE, body
from tests.support.samples import SAMPLES, needs_samples

SITE_API = "https://www.careers-page.com/api/v1.0/c/acme/jobs/?page=1"


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("careers-page.com/Acme/#openings", None),
        ("core.api.manatal.com/open/v3/career-page/acme/jobs/?page=2", None),
        (SITE_API, None),
        (f"{PAGE}/job/qx41/apply?utm_source=x", "QX41"),
    ],
)
def test_each_form_of_address_names_the_board(url, handle):
    assert named_by(url) == ("manatal", "acme", handle)


def test_the_bare_site_names_no_board():
    with pytest.raises(BadInputError):
        named_by("www.careers-page.com")


def test_a_tenants_subdomain_is_discovered_as_a_career_site(world):
    page = '<html><title>Acme</title><a href="https://acme.careers-page.com/">Careers</a></html>'
    world.web.serve("acme.example", handler=lambda hit: html_reply(page))
    world.add("acme.example")
    world.sweep()
    assert ("site", "acme.careers-page.com") in {(b.source, b.key) for b in world.rows("boards")}


def test_pay_has_no_period_and_is_shown_only_if_visible():
    posting = MANATAL.posting()
    assert posting.salary == Salary(40, 45.5, "USD", None)
    assert (posting.employment_type, posting.remote) == (EmploymentType.FULL_TIME, None)
    assert MANATAL.posting(is_salary_visible=False).salary is None


def test_a_page_past_the_end_is_not_an_unknown_board():
    first = {MANATAL.list_url: reply(body([MANATAL.row], 2))}
    listing = Web(first, reply({"detail": "Invalid page."}, 404)).read(MANATAL.board)
    assert listing.postings and listing.incomplete


def test_the_career_sites_list_stands_in_for_the_api():
    listing = Web({SITE_API: reply(body([MANATAL.row]))}).read(MANATAL.board)
    assert (listing.postings, listing.incomplete) == ((MANATAL.posting(),), None)


def test_a_past_deadline_on_the_page_does_not_make_a_job_gone():
    page = MANATAL.detail[f"{PAGE}/job/QX41"].body
    page = page.replace(b'"title":', b'"validThrough": "2020-01-01", "title":')
    answer = reply(page, date="Fri, 02 Jan 2026 00:00:00 GMT")
    assert (
        Web(otherwise=answer).probe(MANATAL.board, "QX41").observation.outcome is not Outcome.GONE
    )


@needs_samples
@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("complete", 6, ("3226536", "RY684VW6", "Administrative Support")),
        ("page1", 10, ("3164048", "RY6X46WX", "Automation and Controls Engineer")),
    ],
)
def test_a_recording_gives_its_noted_values(name, count, first):
    recorded = reply((SAMPLES / f"manatal/site-api-{name}.json").read_bytes())
    listing = Web({SITE_API: recorded}).read(MANATAL.board)
    job = listing.postings[0]
    assert (len(listing.postings), (job.external_id, job.handle, job.title)) == (count, first)
    assert (listing.incomplete is None) == (name == "complete")
