import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.paylocity import locate
from tests.sources.fakes import Web, board_at, redirect, reply
from tests.sources.fixtures.paylocity import JOB, PAYLOCITY, SITE
from tests.sources.vendors import JAN_2, UUID
from tests.support.samples import SAMPLES, needs_samples

BOARD = PAYLOCITY.board


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        (f"/Recruiting/Jobs/all/{UUID.upper()}/Acme-Inc", None),
        (f"/recruiting/jobs/Details/41/{UUID}", "41"),
    ],
)
def test_an_address_with_the_boards_id_names_it_in_any_case(path, handle):
    found = locate(URL(SITE + path))
    assert (found.board.key, found.board.url, found.handle) == (UUID, BOARD.url, handle)


@pytest.mark.parametrize("url", [JOB, f"{JOB}/Acme/Head-Cook", f"{SITE}/Recruiting/Jobs/Apply/41"])
def test_a_job_that_names_no_board_is_left_to_be_judged_as_a_page(url):
    assert locate(URL(url)) is None


@pytest.mark.parametrize("url", ["https://www.paylocity.com", f"{SITE}/recruiting/jobs/All/x"])
def test_any_other_address_of_the_vendors_is_refused(url):
    with pytest.raises(BadInputError):
        locate(URL(url))


def test_a_numbered_host_has_its_own_boards_and_jobs():
    board = board_at(f"https://2000recruiting.paylocity.com/recruiting/jobs/All/{UUID}")
    [posting] = Web(otherwise=reply(PAYLOCITY.body(PAYLOCITY.row))).read(board).postings
    assert board.key != BOARD.key
    assert posting.url.startswith("https://2000recruiting.")


def test_every_field_of_a_row_is_read_but_not_its_teaser():
    assert PAYLOCITY.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=JOB,
        apply_url=f"{SITE}/Recruiting/Jobs/Apply/41",
        company="Acme Inc",
        location="Reno, NV, USA",
        places=(Place("Reno, NV, USA", "Reno", "NV", "USA"),),
        remote=Remote.REMOTE,
        department="Kitchen",
        posted_at=JAN_2,
        partial=True,
    )


def test_an_internal_job_is_not_listed():
    listing = PAYLOCITY.serving(PAYLOCITY.row | {"IsInternal": True}).read(BOARD)
    assert (listing.postings, listing.also_listed, listing.incomplete) == ((), set(), None)


def test_the_not_found_page_means_a_gone_job_or_a_gone_board_and_never_an_empty_one():
    web = Web(otherwise=redirect("/Recruiting/Jobs/JobNotFound"))
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.probe(BOARD, "41").observation.outcome is Outcome.GONE


def test_a_live_page_without_job_markup_is_read_by_its_headings():
    parts = {
        "Job Type": "Part-time",
        "Description": "<p>Run the grill.</p>",
        "Requirements": "<p>Knives</p>",
        "Salary Description": "$20 an hour",
    }
    body = "".join(
        f'<div class="job-listing-header">{name}</div> <div>{said}</div>'
        for name, said in parts.items()
    )
    page = f'<html><span class="job-preview-title">Head Cook</span>{body}</html>'
    job = Web({JOB: reply(page)}).probe(BOARD, "41").posting
    assert (job.title, job.salary_text) == ("Head Cook", "$20 an hour")
    assert job.employment_type is EmploymentType.PART_TIME
    assert job.description_html == "<p>Run the grill.</p>\n<h3>Requirements</h3><p>Knives</p>"


def recorded(name):
    return Web(otherwise=reply((SAMPLES / "paylocity" / name).read_bytes()))


@needs_samples
@pytest.mark.parametrize(
    ("name", "count", "job_id", "title", "company", "salary"),
    [
        ("fermi", 18, "4248451", "Corporate Tax Director", "Fermi LLC", None),
        (
            "sendcutsend",
            7,
            "4272751",
            "Production Technician - Swing Shift",
            "SendCutSend Inc",
            Salary(22, 40, "USD", Period.HOUR),
        ),
    ],
)
def test_the_recordings_give_their_values_and_only_the_list_gives_the_date(
    name, count, job_id, title, company, salary
):
    listing = recorded(f"board-{name}.html").read(BOARD)
    row = listing.postings[0]
    job = recorded(f"job-{name}.html").detail(BOARD, row).posting
    assert (len(listing.postings), listing.incomplete) == (count, None)
    assert {(each.external_id, each.title, each.company) for each in (row, job)} == {
        (job_id, title, company)
    }
    assert (job.salary, job.posted_at) == (salary, None)
    assert row.posted_at
    assert len(job.description_html) > 1000
