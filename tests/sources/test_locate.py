import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url
from stillopen.sources.locate import locate_job
from stillopen.sources.registry import SOURCES, locate
from tests.sources.fakes import Web, board_at
from tests.sources.vendors import UUID

FORMS = {
    ("greenhouse", "acme", None): [
        "job-boards.greenhouse.io/acme",
        "HTTP://Boards.Greenhouse.IO/ACME/?gh_src=x#top",
        "job-boards.eu.greenhouse.io/acme/jobs",
        "boards.eu.greenhouse.io/acme",
        "job-boards.anz.greenhouse.io//acme/",
        "boards.greenhouse.io/embed/job_board?for=acme",
        "boards.greenhouse.io/embed/job_board/js?for=Acme",
        "boards-api.greenhouse.io/v1/boards/acme/jobs?content=true",
        "api.greenhouse.io/v1/boards/acme",
    ],
    ("greenhouse", "acme", "123"): [
        "job-boards.greenhouse.io/acme/jobs/123",
        "boards.greenhouse.io/Acme/Jobs/123/?gh_jid=123#app",
        "boards.greenhouse.io/acme?gh_jid=123",
        "boards.greenhouse.io/embed/job_app?for=acme&token=123",
        "job-boards.greenhouse.io/embed/job_app?token=123&amp;for=acme",
        "boards-api.greenhouse.io/v1/boards/acme/jobs/123",
    ],
    ("lever", "Acme.io", None): [
        "jobs.lever.co/Acme.io",
        "JOBS.EU.LEVER.CO/Acme.io/?team=Sales",
        "api.lever.co/v0/postings/Acme.io?mode=json",
    ],
    ("lever", "acme", UUID): [
        f"jobs.lever.co/acme/{UUID}",
        f"jobs.eu.lever.co/acme/{UUID.upper()}/apply?lever-source=x",
        f"api.eu.lever.co/v0/postings/acme/{UUID}",
    ],
    ("lever", "1840&co", None): ["jobs.lever.co/1840&co", "jobs.lever.co/1840%26co"],
    ("ashby", "acme co", None): [
        "jobs.ashbyhq.com/Acme%20Co",
        "jobs.ashbyhq.com/acme co/",
        "jobs.ashbyhq.com/acme%20co/embed?version=2",
        "api.ashbyhq.com/posting-api/job-board/ACME%20CO?includeCompensation=true",
    ],
    ("ashby", "acme", UUID): [
        f"jobs.ashbyhq.com/acme/{UUID}",
        f"jobs.ashbyhq.com/Acme/{UUID}/application?utm_source=x",
        f"jobs.ashbyhq.com/acme?ashby_jid={UUID}",
    ],
    ("recruitee", "acme", None): [
        "ACME.recruitee.com",
        "www.acme.recruitee.com/l/nl/",
        "acme.recruitee.com/api/offers/",
        "acme.recruitee.com/api/feeds/offers.xml",
    ],
    ("recruitee", "acme", "head-cook"): [
        "acme.recruitee.com/o/head-cook/",
        "acme.recruitee.com/l/nl/O/Head-Cook/c/new?source=x",
        "acme.recruitee.com/api/offers/head-cook",
    ],
    ("personio", "acme", None): ["acme.jobs.personio.de", "Acme.jobs.personio.com/xml?language=en"],
    ("personio", "acme", "41"): [
        "acme.jobs.personio.de/job/41?language=en#apply",
        "acme.jobs.personio.com/Job/41/apply",
    ],
    ("workable", "acme", None): [
        "apply.workable.com/Acme",
        "apply.workable.com/acme/?not_found=true#jobs",
        "apply.workable.com/acme/jobs.md",
        "acme.workable.com",
        "www.workable.com/api/accounts/acme?details=true",
        "apply.workable.com/api/v1/widget/accounts/acme",
        "apply.workable.com/api/v3/accounts/acme/jobs",
    ],
    ("workable", "-our-home", None): ["apply.workable.com/-our-home"],
    ("workable", "acme", "0A1B2C3D4E"): [
        "apply.workable.com/acme/j/0A1B2C3D4E/",
        "apply.workable.com/acme/j/0a1b2c3d4e/apply/",
        "acme.workable.com/j/0A1B2C3D4E",
        "apply.workable.com/api/v2/accounts/acme/jobs/0A1B2C3D4E",
    ],
    ("workable", "acme", "jobs/123"): ["acme.workable.com/jobs/123/candidates/new"],
    ("bamboohr", "acme", None): [
        "Acme.bamboohr.com",
        "acme.bamboohr.com/careers/list",
        "acme.bamboohr.com/jobs/",
        "acme.bamboohr.com/jobs/embed2.php",
        "acme.bamboohr.com/js/embed.js",
    ],
    ("bamboohr", "acme", "41"): [
        "acme.bamboohr.com/careers/41?source=x",
        "acme.bamboohr.com/careers/41/detail",
        "acme.bamboohr.com/jobs/view.php?id=41",
    ],
    ("rippling", "acme", None): [
        "ats.rippling.com/Acme",
        "ats.rippling.com/acme/jobs?page=1",
        "ats.us1.rippling.com/en-GB/acme/jobs",
        "ats.rippling.com/es-419/acme",
        "api.rippling.com/platform/api/ats/v2/board/acme/jobs",
    ],
    ("rippling", "go-ai", None): ["ats.rippling.com/go-ai/jobs", "ats.rippling.com/de/go-ai/jobs"],
    ("rippling", "jobs", None): ["ats.rippling.com/jobs/jobs", "ats.rippling.com/en-US/jobs/jobs"],
    ("rippling", "acme", UUID): [
        f"ats.rippling.com/acme/jobs/{UUID}",
        f"ats.rippling.com/fr-CA/acme/jobs/{UUID.upper()}/apply",
        f"api.rippling.com/platform/api/ats/v1/board/acme/jobs/{UUID}",
    ],
    ("breezy", "acme", None): ["Acme.breezy.hr", "acme.breezy.hr/json?verbose=true"],
    ("breezy", "acme", "0a1b2c3d4e5f"): [
        "acme.breezy.hr/p/0a1b2c3d4e5f",
        "acme.breezy.hr/p/0A1B2C3D4E5F-head-cook/apply",
    ],
    ("pinpoint", "acme", None): ["Acme.pinpointhq.com/en", "acme.pinpointhq.com/postings.json"],
    ("pinpoint", "acme", UUID): [
        f"acme.pinpointhq.com/en/postings/{UUID}",
        f"acme.pinpointhq.com/postings/{UUID.upper()}/applications/new",
    ],
    ("gem", "acme-", None): ["jobs.gem.com/Acme-/", "api.gem.com/job_board/v0/acme-/job_posts/"],
    ("gem", "acme", "4965"): ["jobs.gem.com/acme/4965?source=x"],
    ("gem", "acme", "am9icG9zdDpDb29r_Xy-"): ["jobs.gem.com/acme/am9icG9zdDpDb29r_Xy-"],
    ("dayforce", "us-hr/candidateportal", None): ["jobs.dayforcehcm.com/us-hr/CANDIDATEPORTAL"],
    ("eightfold", "acme", "41"): ["acme.eightfold.ai/careers/job?domain=acme.example&pid=41"],
    ("join", "acme", None): ["Acme.join.com/", "www.acme.join.com/jobs"],
    ("join", "acme", "41-cook"): ["acme.join.com/jobs/41-cook"],
    ("oracle", "acme.fa.oraclecloud.com/cx_1", "41"): [
        "acme.fa.oraclecloud.com/hcmUI/CandidateExperience/en/sites/CX_1/requisitions/job/41",
        "acme.fa.oraclecloud.com/hcmUI/CandidateExperience/en/sites/CX_1/jobs/job/41/apply",
    ],
    ("successfactors", "acme.jobs.hr.cloud.sap", "41"): ["acme.jobs.hr.cloud.sap/job/Cook/41/"],
    ("successfactors", "acme.jobs2web.sapsf.cn", "41"): ["acme.jobs2web.sapsf.cn/job/Cook/41/"],
    ("successfactors", "career4.successfactors.com/acme", "41"): [
        "career4.successfactors.com/sfcareer/jobreqcareerpvt?jobId=41&company=ACME",
        "career4.successfactors.com/sfcareer/jobreqcareer?jobId=41&company=acme&username=",
        "career4.successfactors.com/career?career_company=acme&career_job_req_id=41",
    ],
    ("successfactors", "performancemanager4.successfactors.com/acme", None): [
        "performancemanager4.successfactors.com/career?company=acme"
    ],
    ("workday", "acme.wd1/job", "Cook_R41"): ["acme.wd1.myworkdayjobs.com/job/job/Leeds/Cook_R41"],
    ("workday", "acme.wd1/jobs", "Cook_R41"): [
        "acme.wd1.myworkdayjobs.com/en-US/Jobs/jobs/job/Leeds/Cook_R41",
        "acme.wd1.myworkdayjobs.com/en-US/Jobs/en-US/Jobs/en-US/Jobs/job/Leeds/Cook_R41",
    ],
}


@pytest.mark.parametrize(
    ("typed", "expected"), [(typed, named) for named, forms in FORMS.items() for typed in forms]
)
def test_every_spelling_names_the_same_board_and_job(typed, expected):
    found = locate(parse_url(typed))
    assert (found.board.source, found.board.key, found.handle) == expected
    assert board_at(found.board.url).key == found.board.key


@pytest.mark.parametrize(
    "typed",
    [
        "www.greenhouse.io/pricing",
        "boards.greenhouse.io",
        "boards.greenhouse.io/embed/job_app?token=x",
        "www.join.com/jobs/12-cook",
        "app.join.com",
        "boards.greenhouse.io/embed/job_board?for=..",
        "boards-api.greenhouse.io/v1/boards",
        "jobs.lever.co/",
        "jobs.lever.co/robots.txt",
        "jobs.lever.co/a%00b",
        "hire.lever.co/acme",
        "jobs.ashbyhq.com/api/non-user-graphql",
        "app.ashbyhq.com/acme",
        "recruitee.com/careers_not_hosted",
        "www.recruitee.com",
        "api.recruitee.com/c/1",
        "jobs.personio.de",
        "acme.personio.de",
        "apply.workable.com",
        "apply.workable.com/j",
        "apply.workable.com/api/v1/widget",
        "www.workable.com/assets/embed.js",
        "jobs.workable.com/view/abc/head-cook",
        "www.bamboohr.com/careers",
        "resources.bamboohr.com",
        "ats.rippling.com/en-gb/jobs",
        "ats.rippling.com/es-419/jobs",
        "ats.rippling.com/internal/health",
        "app.rippling.com/acme/jobs",
        "breezy.hr",
        "app.breezy.hr/signin",
        "www.pinpointhq.com",
        "jobs.gem.com/api/public/graphql/batch",
        "www.gem.com/acme",
    ],
)
def test_a_vendors_url_that_names_no_board_says_what_to_paste(typed):
    with pytest.raises(BadInputError, match="names no board; paste an address like https://"):
        locate(parse_url(typed))


@pytest.mark.parametrize(
    "typed",
    [
        "grnh.se/abc123",
        "boards.greenhouse.io/embed/job_app?token=123",
        "careers.acme.example/jobs/#en/sites/jobs/job/41/",
        "acme.example/Careers/SearchJobs",
        "apply.workable.com/j/0A1B2C3D4E/apply",
        "acme.example/careers?gh_jid=123",
        "www.greenhouse.io/careers?gh_jid=123",
        f"acme.example/?ashby_jid={UUID}",
        f"www.ashbyhq.com/careers?ashby_jid={UUID}",
        "jobs.clever.co/acme",
        "acme.recruitee.com.example/o/cook",
    ],
)
def test_other_addresses_are_left_to_be_read_as_pages(typed):
    assert locate(parse_url(typed)) is None


@pytest.mark.parametrize(
    "typed",
    [
        "simplify.jobs/p/41",
        "app.ripplematch.com/v2/public/job/41",
        "www.workatastartup.com/jobs/41",
        "www.ycombinator.com/companies/acme/jobs/41-cook",
        "www.infojobs.com.br/vaga-41.aspx",
    ],
)
def test_an_aggregators_job_is_refused(typed):
    with pytest.raises(BadInputError, match="is an aggregator"):
        locate_job(parse_url(typed))


def test_avatures_search_page_is_known_on_an_employers_host():
    assert board_at("jobs.acme.example/careers/SearchJobs").key == "jobs.acme.example/careers"


def test_a_board_is_named_after_its_slug():
    assert board_at("jobs.lever.co/big_sky-AI").name == "Big Sky AI"


def test_a_custom_domain_is_its_own_recruitee_board():
    found = SOURCES["recruitee"].locate_custom(parse_url("Careers.Acme.example/l/en/o/cook"))
    assert found.board.key == found.board.host == "careers.acme.example"
    assert (found.board.name, found.handle) == ("Acme", "cook")


@given(
    host=st.sampled_from(
        [
            "boards.greenhouse.io",
            "jobs.lever.co",
            "jobs.ashbyhq.com",
            "apply.workable.com",
            "ats.rippling.com",
            "jobs.gem.com",
        ]
    ),
    slug=st.text("aZ1/?#%&) .é\\", min_size=1, max_size=8).map(lambda tail: f"x{tail}x"),
)
def test_a_slug_stays_one_segment_of_the_request(host, slug):
    escaped = "".join(f"%{byte:02X}" for byte in slug.encode())
    board, web = board_at(f"{host}/{escaped}"), Web()
    web.read(board)
    assert web.urls[0].isascii()
    assert slug.lower() in [part.lower() for part in URL(web.urls[0], encoded=True).parts]
