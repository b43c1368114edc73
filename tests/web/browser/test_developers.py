"""Getting a key, and trying it in the API's documentation."""

import re

import pytest

from stillopen.service import keys
from tests.support.browser import expect, overflow
from tests.web.boards import Employer


def test_a_double_click_a_reload_and_going_back_spend_one_key(visit, serve, world):
    page = visit(serve(sign_up=True).base_url)
    page.goto("/signup")
    page.get_by_label("What is it for?").fill("my board")
    page.get_by_role("button", name="Get a key").dblclick()
    key = page.locator("#key").inner_text()
    page.reload()
    expect(page.locator("#key")).to_have_text(key)
    page.go_back()
    page.get_by_role("button", name="Get a key").click()
    expect(page.locator("#key")).to_have_text(key)
    assert [each["name"] for each in keys.summaries(world.db)] == ["sign-up: my board"]


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_route_can_be_tried_in_the_docs_with_nothing_from_elsewhere(
    visit, serve, world, new_key, phone
):
    employer = Employer(world)
    employer.post("1", title="Lighthouse keeper")
    employer.read()
    page = visit(serve().base_url, phone=phone)
    page.goto("/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("Value").fill(new_key())
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).click()
    page.locator('.opblock-get [data-path="/v1/jobs"]').click()
    expect(page.locator(".opblock-tag").first).to_contain_text("Start here")
    expect(page.locator(".responses-table")).to_contain_text("Senior Data Engineer")
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".request-url pre")).to_have_text(re.compile(r"/v1/jobs\?limit=5$"))
    expect(page.locator(".live-responses-table")).to_contain_text("Lighthouse keeper")
    assert overflow(page) == 0
