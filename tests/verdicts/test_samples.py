import json
from urllib.parse import urljoin

import pytest

from stillopen.model.http import Response
from stillopen.model.jobs import Period, Posting, Remote, Salary, slugify
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.jobposting import read_postings
from tests.support.samples import SAMPLES, needs_samples
from tests.verdicts.pages import SITE, answer, verdict

pytestmark = needs_samples


def last_response(case: dict) -> Response:
    # The cases give no URL, so each gets a typical job URL.
    urls = [f"{SITE}/jobs/8841-{slugify(case['title'])}"]
    *redirects, last = case["responses"]
    for redirect in redirects:
        urls.append(urljoin(urls[-1], redirect["headers"]["Location"]))
    headers = {name.lower(): value for name, value in last["headers"].items()}
    return Response(urls[-1], last["status"], headers, last["body"].encode(), tuple(urls[:-1]))


def career_page(name: str) -> Response:
    return answer((SAMPLES / "career-sites" / f"{name}.html").read_bytes())


def postings(name: str) -> tuple[Posting, ...]:
    return read_postings(Document(career_page(name)))


@pytest.mark.parametrize("knows_title", [True, False])
def test_every_recorded_case_gets_its_verdict(knows_title):
    lines = (SAMPLES / "pages" / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]

    verdicts = {
        case["name"]: verdict(last_response(case), case["title"] if knows_title else None)
        for case in cases
    }

    assert verdicts
    assert verdicts == {case["name"]: case["verdict"] for case in cases}


@pytest.mark.parametrize(
    ("name", "title", "company", "location"),
    [
        (
            "ted-jazzhr",
            "Contract Technical Production",
            "TED Conferences LLC",
            "North Vancouver, British Columbia, Canada",
        ),
        ("fermi-paylocity", "Corporate Tax Director", "Fermi LLC", "Dallas, TX, US"),
        (
            "sendcutsend-paylocity",
            "Production Technician - Swing Shift",
            "SendCutSend Inc",
            "Paris, KY, US",
        ),
        ("elevenyellow-weworkremotely", "Solidity Engineer", "ElevenYellow Pte Ltd", "Remote"),
        (
            "meta-careers",
            "Software Engineer, Infrastructure",
            "Meta",
            "Sunnyvale, CA; Bellevue, WA; Redmond, WA; Austin, TX; Menlo Park, CA; Seattle, WA; "
            "Burlingame, CA; Remote, US; New York, NY",
        ),
        (
            "neura-robotics",
            "Manager Ecosystem Integration & Certification (Human)",
            "Neura Robotics GmbH",
            "Metzingen, DE",
        ),
    ],
)
def test_a_real_job_page_is_open_and_gives_its_values(name, title, company, location):
    (posting,) = postings(name)

    assert (posting.title, posting.company, posting.location) == (title, company, location)
    assert posting.posted_at
    assert "&lt;" not in posting.description_html
    assert "\\n" not in posting.description_html
    assert verdict(career_page(name), title) == verdict(career_page(name), None) == "open"


def test_real_pages_give_their_pay_and_remoteness():
    assert postings("sendcutsend-paylocity")[0].salary == Salary(22, 40, "USD", Period.HOUR)
    assert postings("elevenyellow-weworkremotely")[0].remote is Remote.REMOTE


def test_a_real_list_gives_nine_jobs_each_with_its_own_link():
    document = Document(career_page("avalanche-energy-listing"))

    jobs = read_postings(document)

    assert len({job.url for job in jobs}) == len(jobs) == 9
    assert {(job.url, job.title) for job in jobs} <= {(one.url, one.text) for one in document.links}
    assert (jobs[0].company, jobs[0].location) == ("Avalanche Energy", "Seattle, WA, US")
    assert verdict(document.response, jobs[0].title) == "unknown"
