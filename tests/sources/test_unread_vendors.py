"""Vendors that are recognised, but whose lists of jobs we may not read."""

import pytest

from stillopen.model.times import HOUR
from stillopen.sim.jobs import SimJob
from stillopen.sim.web import html_reply
from stillopen.sources.careers import site

PAYCOM = f"https://www.paycomonline.net/v4/ats/web.php/portal/{'0a' * 16}"
PAYCOR = f"https://recruitingbypaycor.com/career/CareerHome.action?clientId={'0a' * 16}"


@pytest.mark.parametrize(
    ("url", "why"),
    [
        (f"{PAYCOM}/career-page", "Paycom's robots.txt"),
        (PAYCOR, "Paycor's robots.txt"),
        ("https://acme.gupy.io", "Gupy's terms"),
    ],
)
def test_the_operator_is_told_why_and_nothing_is_requested(world, url, why):
    server = world.web.serve(url.split("/")[2])
    [added] = world.add(url)
    world.sweep()
    assert why in added.reason and why in world.boards()[0]["detail"]
    assert server.log == []


def test_a_single_job_can_still_be_checked(world):
    page = SimJob(1, "Head Cook", "Acme").page()
    world.web.serve(
        "www.paycomonline.net", handler=lambda hit: page if "jobs" in hit.path else None
    )
    assert [each.verdict for each in world.check(f"{PAYCOM}/jobs/1")] == ["open"]


def test_jobs_that_an_earlier_version_found_still_close(world, monkeypatch):
    titles = {"/jobs/1": "Head Cook", "/jobs/2": "Night Porter"}

    def answer(hit):
        if hit.path in titles:
            return SimJob(int(hit.path[-1]), titles[hit.path], "Acme").page()
        links = "".join(f'<a href="{path}">{title}</a>' for path, title in titles.items())
        return html_reply(f"<title>Jobs at Acme</title>{links}") if hit.path == "/" else None

    world.web.serve("acme.gupy.io", handler=answer)
    with monkeypatch.context() as earlier:
        earlier.setattr(site, "why_not_read", lambda host: None)
        world.add("https://acme.gupy.io")
        world.sweep()
    del titles["/jobs/2"]
    titles["/jobs/3"] = "Baker"
    world.sweep_after(HOUR, HOUR, HOUR)
    assert (world.titles(), world.titles("closed")) == (["Head Cook"], ["Night Porter"])
