"""Vendors that are recognised, but whose lists of jobs we may not read."""

import pytest

from stillopen.sim.jobs import SimJob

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
