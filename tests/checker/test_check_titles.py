"""A list's title for a job is often not the employer's own."""

import pytest

from stillopen.model.checks import JobLink
from stillopen.sim.sites import CareerSite, link_list, page
from stillopen.sim.vendors import Ashby, Greenhouse, Lever, Personio, Recruitee
from stillopen.sim.web import redirect
from stillopen.verdicts.titles import may_be_reworded
from tests.support.urls import job_url

REWORDED = [
    ("SWE Intern 🛂", "Software Engineering Intern - Summer 2027"),
    ("Intern", "2027 Summer Internship Programme, Platform Infrastructure"),
    ("Software Engineer Intern - Multiple Te...", "Internship: Backend, Payments (Dublin)"),
    ("ML Eng", "Machine Learning Specialist, Ranking"),
    ("New Grad 2027", "Software Developer (University Graduate)"),
    ("PM", "Senior Product Manager, Growth"),
    ("Quant Trader", "Quantitative Trading Analyst"),
    ("RN, nights", "Registered Nurse"),
    ("Entwickler", "Senior Softwareentwicklerin (m/w/d)"),
    ("営業", "法人営業担当マネージャー"),
    ("🔥", "Baker"),
]


@pytest.mark.parametrize(
    ("given", "shown"),
    [("Tax Lawyer", "Baker"), ("Nurse 2027", "Welder 2027"), ("Cook", "Data Engineer")],
)
def test_titles_with_nothing_in_common_are_different_jobs(given, shown):
    assert not may_be_reworded(given, shown)


@pytest.mark.parametrize("has_markup", [True, False])
def test_a_live_page_is_open_under_a_reworded_title_at_no_extra_request(world, has_markup):
    site = CareerSite(world.web, "acme.example", *(shown for _, shown in REWORDED))
    links = []
    for job, (given, shown) in zip(site.jobs, REWORDED, strict=True):
        if not has_markup:
            advert = f'{job.description}<a href="#apply">Apply now</a>'
            site.pages[f"/careers/{job.number}"] = page(shown, advert)
        links.append(JobLink(f"{site.url}/{job.number}", given))
    results = world.check(*links)
    assert [each.reason for each in results if each.verdict != "open"] == []
    assert len(site.server.log) == 1 + len(links)


@pytest.mark.parametrize("kind", [Greenhouse, Lever, Ashby, Recruitee, Personio])
def test_a_vendors_live_job_is_open_under_a_reworded_title_even_if_unlisted(world, kind):
    vendor, (given, shown) = kind(world.web), REWORDED[0]
    vendor.open_board("acme", shown, shown)
    vendor.boards["acme"][0].listed = False
    links = [JobLink(job_url(vendor, "acme", job), given) for job in vendor.boards["acme"]]
    assert [each.verdict for each in world.check(*links)] == ["open", "open"]


def test_a_job_that_a_list_words_differently_is_not_absent_from_it(world):
    site = CareerSite(world.web, "acme.example")
    rows = [("/careers/software-engineering-intern", "Software Engineering Intern")]
    rows += [("/careers/head-cook", "Head Cook"), ("/careers/bus-driver", "Bus Driver")]
    site.pages["/careers"] = page("Careers", f"<p>3 open positions</p>{link_list(rows)}")
    site.pages["/old/software-engineering-intern-2027"] = redirect("/careers")
    site.pages["/old/night-porter"] = redirect("/careers")
    moved = JobLink("acme.example/old/software-engineering-intern-2027", "SWE (Summer)")
    removed = JobLink("acme.example/old/night-porter", "Porter, nights")
    assert [each.verdict for each in world.check(moved, removed)] == ["unknown", "gone"]


def test_a_removed_job_is_still_gone_under_a_reworded_title(world):
    site = CareerSite(world.web, "acme.example")
    site.pages["/careers/7"] = page("Software Engineer", "<p>This position has been filled.</p>")
    assert world.check(JobLink(f"{site.url}/7", "SWE"))[0].verdict == "gone"
