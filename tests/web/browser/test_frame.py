"""The layout and behaviour that all pages share."""

import asyncio

import pytest

from tests.support.browser import expect, opened


def test_the_first_tab_stop_skips_to_the_content(visit, serve, world):
    page = visit(serve().base_url)
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    # The checker's own event loop still runs beside the browser.
    assert world.run(asyncio.sleep(0, "ran")) == "ran"


def test_the_policy_stops_a_script_and_the_fixture_notices(browser, serve):
    with (
        pytest.raises(AssertionError, match="Content Security Policy"),
        opened(browser, serve().base_url) as page,
    ):
        page.goto("/")
        with page.expect_console_message(lambda message: "Policy" in message.text):
            page.evaluate("""() => {
                document.body.setAttribute("onclick", "document.title = 'ran'");
                document.body.click();
            }""")
