import json

import pytest

from stillopen.model.jobs import Period, Remote, Salary
from stillopen.model.observations import Outcome
from stillopen.model.times import HOUR
from stillopen.sim.web import Reply, html_reply
from tests.sources.fakes import Web, named_by, reply
from tests.sources.fixtures.ukg import JOB, PAGE, ROW, UKG, job_html
from tests.sources.vendors import UUID
from tests.support.samples import SAMPLES, needs_samples

ROBOTS = b"User-agent: *\nDisallow: /\nAllow: */JobBoard/\nDisallow: */JobBoardView\n"


def notice(name):
    return f'<html><h3 data-i18n="Opportunity.OpportunityError.{name}Message"></h3></html>'


def probe(page, status=200, job_id=ROW["Id"]):
    return Web(otherwise=reply(page, status)).probe(UKG.board, job_id)


@pytest.mark.parametrize("host", ["recruiting2.ultipro.com", "recruiting.ultipro.ca"])
def test_an_address_keeps_its_host(host):
    key, url = f"{host}/acm1000/{UUID}", JOB.replace("recruiting.ultipro.com", host)
    assert named_by(f"{url.upper()}&postingId=1") == ("ukg", key, ROW["Id"])
    assert named_by(url.partition("?")[0]) == ("ukg", key, None)


def test_a_row_gives_its_fields():
    job = UKG.posting()
    assert (job.location, job.remote) == ("Reno, United States", Remote.HYBRID)


def test_a_pay_range_is_shown_only_if_visible():
    pay = {"PayRange": {"PayRangeMinimum": 20}, "PayRangeCurrencyCode": "USD"}
    assert probe(job_html(**pay, PayRangeVisible=False)).posting.salary is None
    assert probe(job_html(**pay, PayRangeVisible=True)).posting.salary.minimum == 20
    hourly = probe(job_html(CompensationHourlyMaximum=30)).posting
    assert hourly.salary == Salary(None, 30, None, Period.HOUR)


@pytest.mark.parametrize(
    ("page", "status", "outcome"),
    [
        (job_html(OpportunityIsClosed=True), 200, Outcome.GONE),
        (notice("OpportunityUnavailable"), 200, Outcome.GONE),
        (notice("NotFoundError"), 200, Outcome.UNCLEAR),
        (notice("OpportunityUnavailable") + job_html(), 200, Outcome.OPEN),
        (notice("OpportunityUnavailable") + job_html()[:-30], 200, Outcome.ERROR),
        (job_html(UKG.other(), OpportunityIsClosed=True), 200, Outcome.UNCLEAR),
        ("Not Found", 404, Outcome.UNCLEAR),
    ],
)
def test_only_the_vendors_own_page_says_that_a_job_is_gone(page, status, outcome):
    assert probe(page, status).observation.outcome is outcome


def test_under_robots_txt_featured_jobs_are_found_and_close_only_by_their_pages(world):
    rows = [ROW, UKG.other(2) | {"Title": "Porter"}, UKG.other(3) | {"Title": "Baker"}]
    featured, jobs = list(rows), {row["Id"]: job_html(row) for row in rows}

    def answer(hit):
        if hit.path == "/robots.txt":
            return Reply(body=ROBOTS)
        if job_id := hit.url.query.get("opportunityId"):
            return html_reply(jobs[job_id])
        model = f"{{initialFeaturedOpportunities: {json.dumps(featured)}, user: load()}}"
        return html_reply(f"<script>new US.Opportunity.OpportunitiesViewModel({model})</script>")

    server = world.web.serve("recruiting.ultipro.com", handler=answer)
    world.add(PAGE)
    world.sweep()
    del featured[1:]
    jobs[rows[2]["Id"]] = notice("OpportunityUnavailable")
    world.sweep_after(HOUR, HOUR, HOUR)

    assert (world.titles(), world.titles("closed")) == (["Head Cook", "Porter"], ["Baker"])
    assert "robots.txt forbids its list" in world.boards()[0]["detail"]
    assert not any("JobBoardView" in hit.path for hit in server.log)


@needs_samples
def test_the_recordings_give_their_noted_values():
    search, job, unknown = (
        (SAMPLES / "ukg" / name).read_bytes()
        for name in ("search.json", "job.html", "job-unknown-id.html")
    )
    listing = Web(otherwise=reply(search)).read(UKG.board)
    assert listing.postings[0].external_id == "015f6d1c-4d62-40dc-8b8c-1bd4646fd4d7"
    assert listing.postings[0].title == "Finance Assistant- Maternity Cover (4 months)"
    assert listing.incomplete == "it states 90 jobs, but 20 were read"
    posting = probe(job, job_id="0b81b2f5-ffe3-4604-93b8-19d912c2424f").posting
    assert posting.title == "Conseiller Senior en Partenariat-BeniBiz"
    assert probe(unknown).observation.rule == "not_proof"
