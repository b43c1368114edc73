"""URLs that hold a vendor's id for a job, but do not name its board."""

import pytest

from stillopen.sim.sites import CareerSite, page
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply, bot_wall, html_reply, json_reply, redirect

FORM = "https://boards.greenhouse.io/embed/job_app?token={}"
EMBED = "https://acme.example/careers?gh_jid={}"
HOUR = 3600


@pytest.fixture
def site(world):
    """The careers page names its board only inside a script of its own."""
    site = CareerSite(world.web, "acme.example")
    site.server.fail(page("Careers", '<script src="/app.js"></script>'), path="/careers")
    return site


@pytest.fixture
def greenhouse(world, site):
    def form(hit):
        job = hit.url.query.get("token")
        if job in ("1001", "1002") and "for" not in hit.url.query:
            return redirect(f"https://job-boards.greenhouse.io/embed/job_app?for=acme&token={job}")
        return None

    vendor = Greenhouse(world.web)
    vendor.open_board("acme", "Baker", "Cook")
    vendor.server.faults.append(form)
    return vendor


def verdicts(world, *urls):
    return [result.verdict for result in world.check(*urls)]


@pytest.mark.parametrize("url", [FORM, EMBED])
def test_the_forms_redirect_names_the_board_and_without_one_nothing_is_gone(world, greenhouse, url):
    del greenhouse.boards["acme"][1]
    assert verdicts(world, *map(url.format, (1001, 1002, 7))) == ["open", "gone", "unknown"]


@pytest.mark.parametrize("url", [FORM, EMBED])
def test_the_form_is_not_requested_if_robots_txt_forbids_it(world, greenhouse, url):
    greenhouse.robots = "User-agent: *\nDisallow: /embed/\n"
    assert verdicts(world, url.format(1001)) == ["unknown"]
    assert {hit.path for hit in greenhouse.server.log} == {"/robots.txt"}


def test_the_vendor_answers_for_a_page_behind_a_bot_wall(world, site, greenhouse):
    site.server.faults.clear()
    site.server.fail(bot_wall())
    [result] = world.check(EMBED.format(1001))
    assert result.verdict == "open"


def test_a_short_link_to_the_employers_page_keeps_the_jobs_id(world, greenhouse):
    world.web.serve("grnh.se").fail(redirect(EMBED.format(1001)))
    assert verdicts(world, "https://grnh.se/abc123") == ["open"]


@pytest.mark.parametrize("url", [FORM, EMBED])
def test_a_tracked_job_closes_by_its_board_and_never_for_want_of_one(world, greenhouse, url):
    world.track(url.format(1001), url.format(1002))
    world.sweep()
    assert sorted(world.titles()) == ["Baker", "Cook"]
    del greenhouse.boards["acme"][1]
    world.sweep_after(HOUR, HOUR, HOUR)
    assert world.titles("closed") == ["Cook"]
    greenhouse.server.faults.clear()
    world.sweep_after(*[18 * HOUR] * 6)
    assert world.titles("closed") == ["Cook"]


def test_adding_a_form_follows_the_board_that_it_leads_to(world, greenhouse):
    world.add(FORM.format(1001))
    world.sweep_after(0, HOUR)
    assert sorted(world.titles()) == ["Baker", "Cook"]


@pytest.mark.parametrize("path", ["/jobs/#en/sites/jobs/job/{}/", "/en/sites/jobs/job/{}"])
def test_oracle_answers_for_a_job_on_an_employers_own_host(world, path):
    def api(hit):
        is_open = '"41"' in hit.url.query["finder"]
        return json_reply({"items": [{"Id": "41", "Title": "Cook"}] if is_open else []})

    def answer(hit):
        if hit.path == "/robots.txt":
            return None
        if "recruitingCEJobRequisitions" in hit.path:
            return json_reply({"items": [{"TotalJobsCount": 0}]})
        return api(hit) if "Details" in hit.path else shell

    shell = html_reply(
        '<html><head><base href="/en/sites/jobs" data-sitenumber="CX_1" '
        'data-apibaseurl="https://acme.fa.us2.oraclecloud.com"></head><body></body></html>'
    )
    world.web.serve("acme.fa.us2.oraclecloud.com", handler=answer)
    world.web.serve("careers.acme.example", handler=answer)
    urls = [f"https://careers.acme.example{path.format(job)}" for job in (41, 7)]
    assert verdicts(world, *urls) == ["open", "gone"]


def test_a_page_that_never_saw_the_jobs_id_cannot_say_that_it_is_gone(world):
    world.web.serve("careers.acme.example").fail(Reply(404, b"Not Found"))
    [result] = world.check("https://careers.acme.example/jobs/#en/sites/jobs/job/41")
    assert (result.verdict, result.rule) == ("unknown", "no_board")
