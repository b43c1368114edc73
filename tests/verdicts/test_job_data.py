"""A job's record in the page's embedded data opens or closes it, and no other record does."""

import pytest

from stillopen.model.jobs import EmploymentType, JobRef
from stillopen.model.observations import Outcome
from stillopen.parsing.html.document import Document
from stillopen.sources.careers.fetching import FetchedPage, as_probe
from stillopen.verdicts.job_data import embedded_job_links
from stillopen.verdicts.page import judge
from tests.verdicts.pages import (
    ADDRESS,
    DUTIES,
    SITE,
    TITLE,
    answer,
    data_shell,
    job,
    markup,
    next_data,
    page,
)

RECORD = {"id": 48213, "title": TITLE, "description": DUTIES, "location": "Leeds"}
CLOSED = RECORD | {"status": "closed"}


def rule(body, title=None, **where):
    return judge(answer(body, **where), title=title).observation.rule


def test_a_shell_with_the_jobs_record_is_open_and_gives_its_posting():
    record = RECORD | {"employment_type": "FULL_TIME", "department": {"name": "Finance"}}
    probe = judge(answer(data_shell(job=record)))
    assert (probe.observation.outcome, probe.observation.rule) == (Outcome.OPEN, "job_data")
    assert (probe.observation.url, probe.observation.status) == (ADDRESS, 200)
    posting = probe.posting
    assert (posting.title, posting.location, posting.department) == (TITLE, "Leeds", "Finance")
    assert (posting.employment_type, posting.description_html) == (EmploymentType.FULL_TIME, DUTIES)


def test_a_record_completes_the_posting_that_the_page_shows():
    assert judge(answer(job(after=next_data(job=RECORD)))).posting.location == "Leeds"


def test_a_record_from_a_content_management_system_is_read():
    runs = [{"text": "You will run <weekly> pay "}, {"text": "for four hundred colleagues. " * 2}]
    fields = {"title": {"rendered": TITLE}, "body": [{"_type": "block", "children": runs}]}
    posting = judge(
        answer(data_shell(vacancy={"data": {"id": 48213, "attributes": fields}}))
    ).posting
    assert posting.description_html.startswith("<p>You will run &lt;weekly&gt; pay for four")


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/jobs/48213-payroll-specialist", {}),
        ("/jobs/payroll-specialist-48213/apply", {}),
        ("/jobs/48213/payroll-specialist", {}),
        ("/jobs/view?jobId=48213&page=2", {}),
        ("/jobs/7", {"id": 7}),
        ("/jobs/payroll_JR-1234", {"id": "JR-1234"}),
        ("/jobs/payroll-specialist", {"slug": "payroll-specialist"}),
        ("/companies/acme/payroll-specialist", {"slug": "payroll-specialist"}),
        ("/jobs/x7Kq-payroll", {"url": "/jobs/x7Kq-payroll"}),
        ("/jobs/k%C3%B6chin", {"slug": "köchin"}),
    ],
)
def test_a_record_is_tied_by_id_slug_or_url(path, fields):
    assert rule(data_shell(job=RECORD | fields), at=SITE + path) == "job_data"
    assert rule(data_shell(job=CLOSED | fields), at=SITE + path) == "job_status"


@pytest.mark.parametrize(
    ("path", "props"),
    [
        ("/jobs/48214", {"job": CLOSED}),
        ("/jobs/148213", {"job": CLOSED}),
        ("/jobs?page=48213", {"jobs": [CLOSED]}),
        ("/jobs/page/2", {"jobs": [CLOSED | {"id": 2}]}),
        ("/jobs/48213/99999", {"job": CLOSED}),
        ("/jobs/payroll-2", {"jobs": [CLOSED | {"id": 2}]}),
        ("/jobs/555/payroll", {"jobs": [CLOSED | {"slug": "payroll"}]}),
        ("/jobs/pay", {"jobs": [CLOSED | {"slug": "pay"}, RECORD | {"id": 2, "slug": "pay"}]}),
        ("/jobs/48213", {"similarJobs": [CLOSED]}),
        ("/jobs/48213", {"messages": {"job": CLOSED}}),
        ("/jobs/48213", {"article": CLOSED}),
        ("/jobs/48213", {"jobCategory": CLOSED}),
        ("/jobs/48213", {"post": CLOSED | {"__typename": "BlogPosting", "salary": "a survey"}}),
        ("/shop/48213", {"position": CLOSED | {"price": 5}}),
        ("/people/48213", {"member": CLOSED | {"jobTitle": "Director", "department": "Sales"}}),
        ("/jobs/48213", {"job": None, "error": {"status": "expired"}}),
        ("/jobs/48213", {"job": RECORD | {"status": "pending_review"}}),
        ("/jobs/48213", {"job": {"id": 48213, "title": TITLE}}),
    ],
)
def test_other_records_prove_nothing(path, props):
    assert rule(data_shell(**props), at=SITE + path) == "needs_javascript"


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "EXPIRED"},
        {"job_status": "on_hold"},
        {"state": "draft"},
        {"status": {"name": "Paused"}},
        {"status": "published", "isExpired": True},
    ],
)
def test_the_records_status_closes_a_job_that_the_page_still_shows(fields):
    probe = judge(answer(job(head=markup(), after=next_data(job=RECORD | fields))))
    assert (probe.observation.outcome, probe.observation.rule) == (Outcome.GONE, "job_status")
    assert as_probe(FetchedPage(probe), JobRef("id", ADDRESS)).by_status


@pytest.mark.parametrize(
    "fields",
    [
        {"isExpired": False, "state": "TX"},
        {"isOpen": False, "hasDraft": True},
        {"applicationStatus": "closed", "company": {"status": "inactive"}},
        {"validThrough": "2001-01-01"},
    ],
)
def test_other_fields_close_nothing(fields):
    assert rule(data_shell(job=RECORD | fields)) == "job_data"


def test_a_contradicted_status_is_unclear():
    assert rule(data_shell(job=RECORD | {"status": "open", "closed": True})) == "doubtful_status"
    assert rule(job(after=next_data(job=RECORD | {"isActive": False}))) == "doubtful_status"
    assert rule(data_shell(job=RECORD | {"isActive": False})) == "job_status"


def test_a_record_does_not_outweigh_a_notice_a_wall_or_the_known_title():
    live = next_data(job=RECORD | {"status": "open"})
    assert rule(page("<h1>This job has been filled</h1>", after=live)) == "closing_notice"
    assert rule(data_shell(job=CLOSED), status=403) == "http_403"
    assert rule(data_shell(job=CLOSED), title="Forklift Driver") == "different_job"


def test_a_record_of_another_title_does_not_close_the_job_that_the_page_shows():
    assert rule(job(after=next_data(job=CLOSED | {"title": "Forklift Driver"}))) == "job_shown"


def test_the_status_of_the_job_that_we_were_redirected_to_closes_nothing():
    assert rule(data_shell(job=CLOSED), at=f"{SITE}/jobs/11111", to="/jobs/48213") != "job_status"


def test_an_embedded_list_gives_the_links_to_its_live_jobs():
    jobs = [
        {"title": "Cook", "url": "/openings/cook"},
        {"title": "Baker", "id": 5, "slug": "baker"},
        {"title": "Porter", "id": 6},
        {"title": "Waiter", "id": 7, "status": "closed"},
    ]
    body = data_shell(jobs=jobs, posts=[{"title": "Our year", "url": "/blog/our-year"}])
    links = embedded_job_links(Document(answer(body, at=f"{SITE}/jobs/?q=")))
    assert [(link.text, link.url.removeprefix(SITE)) for link in links] == [
        ("Cook", "/openings/cook"),
        ("Baker", "/jobs/baker"),
        ("Porter", "/jobs/6"),
    ]
