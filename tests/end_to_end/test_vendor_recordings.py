"""Each vendor's recorded responses, through the real checker, gate and store.

A route that has no recording answers 404, so a source that needlessly insists on one fails here.
"""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

import pytest

from stillopen.model.times import HOUR
from stillopen.sim.jobs import SimJob
from stillopen.sim.web import Reply, html_reply, json_reply, redirect
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples


@dataclass
class Case:
    """Each route pairs a pattern for a request's URL and body with the response to send."""

    board: str
    listing: tuple
    count: int
    first: dict
    """Values of the first job, which is the one taken out."""
    job: str
    """The address to check and track."""
    row: str
    """Where the list keeps its rows: keys into JSON, or a pattern for the first job's markup."""
    probe: tuple = ("$^", None)
    gone: object = None
    other_title: str = ""
    """Set where `job` is not the first job, whose own detail was not recorded."""
    total: str = "$^"
    """A pattern for the text before the listing's stated number of jobs."""
    complete: bool = True
    described: bool = True
    others: dict = field(default_factory=dict)
    robots: str = ""


def job(external_id, title, location="", **values):
    return {"external_id": external_id, "title": title, "location": location, **values}


def disallow(paths):
    return "".join(f"Disallow: {path}\n" for path in paths.split())


ORACLE = "fa-euwp-saasfaprod1.fa.ocs.oraclecloud.com/hcmUI/CandidateExperience/en/sites/Mayo-US"
WORKDAY = "trendmicro.wd3.myworkdayjobs.com/External"
DEVOPS = "144f31c4-38a4-4666-97b4-2c88a3f123da"
EQUINOX = {"744000137225639": "Locker Room Associate", "744000137225640": "Trainer"}
CASES = {
    "bamboohr": Case(
        "curtinmaritime.bamboohr.com/careers",
        ("/careers/list$", "list.json"),
        21,
        job("201", "Vessel Chef", "Long Beach, California", posted_at="2025-04-22"),
        "curtinmaritime.bamboohr.com/careers/201",
        "result",
        ("/careers/201/detail$", "detail.json"),
        (404, "detail_404.json"),
        total='"totalCount": ',
        robots=disallow("/jobs/embed.php /jobs/embed2.php"),
    ),
    "breezy": Case(
        "thirdandgrove.breezy.hr",
        (r"/json\?verbose=true$", "list-verbose.json"),
        2,
        job("1cb893fe33d9", "Project Manager", "United States", company="Third and Grove"),
        "thirdandgrove.breezy.hr/p/1cb893fe33d9-project-manager",
        "",
        robots=disallow("/css /fonts /stylesheets /javascripts"),
    ),
    "eightfold": Case(
        "morganstanley.eightfold.ai/careers?domain=morganstanley.com",
        (r"/api/pcsx/search\?domain=morganstanley.com&start=0$", "search.json"),
        10,
        job("549798858854", "Vice President - Prin Software Eng", "Bengaluru"),
        "morganstanley.eightfold.ai/careers/job/549798858854?domain=morganstanley.com",
        "data positions",
        (r"/position_details\?position_id=549798858854&domain=morganstanley.com$", "detail.json"),
        (404, "detail-404.json"),
        total=r'"count": (?=1330)',
        complete=False,
        robots="Disallow: /\nAllow: /careers\nAllow: /api/apply\nAllow: /api/pcsx",
    ),
    "gem": Case(
        "jobs.gem.com/gem",
        ("^api.gem.com/job_board/v0/gem/job_posts/$", "list.json"),
        2,
        job("4965519002", "Software Engineer", "San Francisco"),
        "jobs.gem.com/gem/4965519002",
        "",
        others={"^api.gem.com/robots.txt": Reply(403)},
    ),
    "icims": Case(
        "careers-buspatrol.icims.com",
        (r"/jobs/search\?(?=.*in_iframe=1)(?=.*pr=0)", "search.html"),
        3,
        job("1977", "Senior Product Manager", "Austin", salary_min="190000", salary_max="200000"),
        "careers-buspatrol.icims.com/jobs/1977/senior-product-manager/job",
        '<li class="iCIMS_JobCardItem">.*?</li>',
        (r"/jobs/1977/senior-product-manager/job\?in_iframe=1$", "job.html"),
        (410, "job-410.html"),
    ),
    "jazzhr": Case(
        "restopros.applytojob.com/apply",
        ("/apply/jobs$", "jobs-table.html"),
        4,
        job("oVX1rAxJJi", "Business Development Manager", "Summerville, SC"),
        "tedconferencesllc.applytojob.com/apply/K3CE94iWzh/Contract-Technical-Production",
        '<tr id="row_job_.*?</tr>',
        ("/apply/oVX1rAxJJi", None),
        Reply(410),
        other_title="Contract Technical Production",
        described=False,
        others={
            "^tedconferencesllc.*/apply/K3CE94iWzh": "job-2019.html",
        },
        robots=disallow("/cb"),
    ),
    "join": Case(
        "join.com/companies/routinelabs",
        ("/candidate-api/graphql.*companyId:172617", "graphql.json"),
        3,
        job("15393396", "Senior Software Engineer (Backend/LLM Infrastructure)", "Berlin"),
        "join.com/companies/routinelabs/16397229-senior-software-engineer"
        "-backend-llm-infrastructure",
        "data publicJobs items",
        ("/companies/routinelabs/16397229-", "job.html"),
        total='"rowCount": ',
        others={"/companies/routinelabs$": "company.html"},
        robots=disallow("/*/lp/"),
    ),
    "oracle": Case(
        ORACLE,
        (r"/recruitingCEJobRequisitions\?.*siteNumber=CX_1,.*offset=0", "search.json"),
        3,
        job("361564", "Cardiologist - Echo / Imaging"),
        f"{ORACLE}/job/386920",
        "items 0 requisitionList",
        ('Id="361564"', None),
        "detail-not-found.json",
        other_title="Senior Analyst - ATS",
        total='"TotalJobsCount": ',
        complete=False,
        described=False,
        others={"/Mayo-US$": "careers-page.html", 'Id="386920",siteNumber=CX_1': "detail.json"},
    ),
    "paylocity": Case(
        "recruiting.paylocity.com/recruiting/jobs/All/add565e9-4cee-4334-8182-9de221ffb9e4",
        ("/All/add565e9-", "board-fermi.html"),
        18,
        job("4248451", "Corporate Tax Director", "Dallas, TX", posted_at="2026-06-11T21:42:33Z"),
        "recruiting.paylocity.com/Recruiting/Jobs/Details/4248451",
        r'\{"JobId":4248451,.*?(?=\{"JobId")',
        ("/Details/4248451", "job-fermi.html"),
        redirect("/Recruiting/Jobs/JobNotFound"),
        others={"/JobNotFound": html_reply("<html><body></body></html>")},
    ),
    "pinpoint": Case(
        "ctidigital.pinpointhq.com",
        ("/postings.json$", "postings.json"),
        2,
        job("555767", "Sales Development Representative", "Manchester"),
        "ctidigital.pinpointhq.com/en/postings/d8a87bd6-278b-455d-b70f-e91feab579d0",
        "data",
        robots=disallow("/mydata /admin /companies"),
    ),
    "rippling": Case(
        "ats.rippling.com/pythian/jobs",
        ("/v1/board/pythian/jobs$", "list-v1.json"),
        12,
        job(DEVOPS, "DevOps Engineer", "India", posted_at="2026-06-25"),
        f"ats.rippling.com/pythian/jobs/{DEVOPS}",
        "",
        ("/v1/board/pythian/jobs/144f31c4-", "detail-v1.json"),
        (404, "job-404.json"),
    ),
    # These pages are hand-written, since the only recordings are of an API that robots.txt forbids.
    "smartrecruiters": Case(
        "careers.smartrecruiters.com/Equinox",
        (
            r"/Equinox/api/more\?page=0$",
            html_reply(
                "".join(
                    f'<a href="https://jobs.smartrecruiters.com/Equinox/{n}"><h4>{title}</h4></a>'
                    for n, title in EQUINOX.items()
                )
            ),
        ),
        2,
        job("744000137225639", "Locker Room Associate"),
        "api.smartrecruiters.com/v1/companies/Equinox/postings/744000137225639",
        "<a .*?</a>",
        ("^jobs.*/744000137225639", SimJob(1, "Locker Room Associate", "Equinox").page()),
        html_reply('<html><body><div class="jobad--empty-state">Expired</div></body></html>'),
        complete=False,
        others={
            "^api.*/robots.txt": Reply(body=b"User-agent: *\nDisallow: /"),
            "^api.*/postings/744000137225639": "detail.json",
            "^api.*/postings": "list.json",
        },
    ),
    "successfactors": Case(
        "jobs.sap.com/search/",
        (r"/search/(\?q=&startrow=0)?$", "search.html"),
        25,
        job("1414343333", "Developer Associate", "Bangalore", posted_at="2026-07-13"),
        "jobs.sap.com/job/Bangalore-Developer-Associate-560066/1414343333/",
        '<tr class="data-row">.*?</tr>',
        ("/job/.*/1414343333/$", "job.html"),
        redirect("/errorpage/?errortype=404"),
        total="</b> of <b>",
        complete=False,
        others={"/errorpage/": "error-page.html"},
        robots=disallow("/services/ /talentcommunity/ /applybutton/ /preapply/"),
    ),
    "teamtailor": Case(
        "knaufsemea.teamtailor.com",
        ("/jobs.json$", "feed_eu.json"),
        3,
        job(
            "a97df59d-7a99-4387-8956-8e032e8bf793",
            "Electromécanicien de maintenance (H/F/X)",
            "Engis",
        ),
        "knaufsemea.teamtailor.com/jobs/7890179-electromecanicien-de-maintenance-h-f-x",
        "items",
        ("/jobs/7890179", None),
        Reply(410),
        robots=disallow("/app/ /messages/ /messenger/ /facebook/tab/ /jobs/internal/"),
    ),
    "workable": Case(
        "apply.workable.com/crewai",
        (r"/v1/widget/accounts/crewai\?details=true$", "widget.json"),
        4,
        job("3862836931", "Customer Success Manager, LATAM", "São Paulo", company="CrewAI"),
        "apply.workable.com/blueground/j/B02DA69C8F/",
        "jobs",
        ("/v2/accounts/crewai/jobs/3862836931", None),
        Reply(404, b"Job not found"),
        other_title="Senior Software Engineer, iOS",
        others={"/v2/accounts/blueground/jobs/B02DA69C8F$": "detail_v2.json"},
    ),
    "workday": Case(
        WORKDAY,
        ('/wday/cxs/trendmicro/External/jobs.*"offset": 0', "list_search.json"),
        5,
        job(
            "XMLNAME--Sr--Backend-Engineer_R0006260-1",
            "(Sr.) Backend Engineer",
            "Taipei",
            posted_at="2024-05-29",
        ),
        f"{WORKDAY}/job/Taipei/XMLNAME--Sr--Backend-Engineer_R0006260-1",
        "jobPostings",
        ("/wday/cxs/trendmicro/External/job/Taipei/.*_R0006260-1$", "detail.json"),
        json_reply({"errorCode": "S22"}, 403),
        total='"total": ',
        complete=False,
        robots="Allow: /External/\nDisallow: /refreshFacet/",
    ),
}


class Vendor:
    def __init__(self, world, name):
        self.name, self.case = name, (case := CASES[name])
        robots = case.robots and Reply(body=f"User-agent: *\n{case.robots}".encode())
        routes = [*case.others.items(), ("/robots.txt$", robots), case.listing, case.probe]
        self.routes = {pattern: self._reply(answer) for pattern, answer in routes}
        domain = ".".join(case.board.partition("/")[0].split(".")[-2:])
        self.server = world.web.serve(domain, f"*.{domain}", handler=self._answer)

    def asked(self, pattern):
        return [hit for hit in self.server.log if self._matches(pattern, hit)]

    def take_out_first_job(self):
        """The rest of the recorded page becomes the whole board."""
        case, listing = self.case, self.routes[self.case.listing[0]]
        text = listing.body.decode()
        if text.lstrip().startswith("<"):
            text = re.sub(case.row, "", text, count=1, flags=re.DOTALL)
        else:
            rows = document = json.loads(text)
            for key in case.row.split():
                rows = rows[int(key) if key.isdigit() else key]
            # Rippling has a row for each of a job's places.
            rows[:] = [r for r in rows[1:] if r.get("uuid") != case.first["external_id"]]
            text = json.dumps(document)
        text = re.sub(rf"({case.total})\d+", rf"\g<1>{case.count - 1}", text)
        text = text.replace("1 – 25", "1 – 24")
        self.routes[case.listing[0]] = Reply(200, text.encode(), listing.headers)
        self.routes[case.probe[0]] = self._reply(case.gone)

    def _reply(self, answer):
        if not answer or isinstance(answer, Reply):
            return answer or None
        status, file = answer if isinstance(answer, tuple) else (200, answer)
        kind = "application/json" if file.endswith(".json") else "text/html; charset=utf-8"
        return Reply(status, (SAMPLES / self.name / file).read_bytes(), {"Content-Type": kind})

    def _answer(self, hit):
        return next((r for each, r in self.routes.items() if self._matches(each, hit)), None)

    @staticmethod
    def _matches(pattern, hit):
        return re.search(pattern, hit.host + unquote(hit.url.raw_path_qs) + hit.body.decode())


@pytest.fixture(params=CASES)
def vendor(request, world):
    vendor = Vendor(world, request.param)
    yield vendor
    assert vendor.asked("^api.smartrecruiters.com") == []
    world.assert_consistent()


def by_id(world, status="live"):
    return {each["external_id"]: each for each in world.jobs(status)}


def test_a_recorded_board_is_served_and_only_the_job_taken_out_closes(world, vendor):
    case, first_id = vendor.case, vendor.case.first["external_id"]
    world.add(case.board)
    world.sweep()
    # As in a real sweep: if one detail has named the employer, its other jobs now follow.
    world.reindex()
    jobs = by_id(world)
    first = jobs[first_id]
    assert len(jobs) == case.count and {each["source"] for each in jobs.values()} == {vendor.name}
    assert {name: str(first[name])[: len(text)] for name, text in case.first.items()} == case.first
    assert first["has_description"] == case.described
    [board] = [each for each in world.boards() if each["source"] == vendor.name]
    assert (board["state"] != "incomplete") == case.complete

    events = world.events()
    vendor.server.log.clear()
    world.sweep_after(HOUR)
    assert vendor.asked(case.listing[0]) and world.events() == events
    assert [hit for hit in vendor.asked(case.probe[0]) if hit.status == 200] == []

    vendor.take_out_first_job()
    assert [each.verdict for each in world.check(case.job)] == [
        "open" if case.other_title else "gone"
    ]
    world.sweep_after(HOUR)
    assert world.jobs("closed") == []
    world.sweep_after(HOUR)
    assert by_id(world, "closed").keys() == {first_id}
    assert by_id(world).keys() == jobs.keys() - {first_id}


def test_one_job_is_checked_and_tracked(world, vendor):
    case = vendor.case
    assert [each.verdict for each in world.check(case.job)] == ["open"]
    world.track(case.job)
    world.sweep()
    [tracked] = world.jobs()
    assert tracked["title"] == (case.other_title or case.first["title"])
    assert tracked["has_description"]
