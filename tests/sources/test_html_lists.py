import asyncio

import pytest

from stillopen.model.jobs import Posting
from stillopen.model.observations import Outcome
from stillopen.sources.kit import html
from stillopen.sources.kit.html_lists import HtmlList
from tests.sources.fakes import Web, board_at, reply

LIST = HtmlList(
    page_url=lambda board, number, offset: f"{board.url}/{number}/{offset}",
    rows="li",
    to_row=lambda node: {"id": node.text()},
    to_posting=lambda board, job_id, row: Posting(external_id=job_id, title="Cook", url=board.url),
    is_empty=lambda tree: html.text(tree, "p") == "none",
    total=lambda tree: int(stated) if (stated := html.text(tree, "b")) else None,
    has_next=lambda tree: {"more": True, "last": False}.get(html.text(tree, "p")),
)
BOARD = board_at("https://acme.breezy.hr")


def read(first, second="<li>z"):
    pages = {f"{BOARD.url}/1/0": first, f"{BOARD.url}/2/2": second}
    web = Web({url: reply(f"<html>{page}</html>") for url, page in pages.items()})
    return asyncio.run(LIST.read(web, BOARD))


@pytest.mark.parametrize(
    ("pages", "found", "complete"),
    [
        (["<b>3</b><li>a<li>b", "<li>c"], "abc", True),
        (["<p>more</p><li>a<li>b", "<p>last</p><li>c"], "abc", True),
        (["<p>none</p>"], "", True),
        (["<b>3</b><li>a<li>b", "<li>b"], "ab", False),
        (["<b>1</b><li>a<li>b"], "ab", False),
        (["<b>1</b><p>none</p>"], "", False),
        (["<li>a<li>b"], "ab", False),
        (["<p>more</p><li>a<li>b", "<p>none</p>"], "ab", False),
    ],
)
def test_a_list_is_complete_only_by_its_total_or_its_last_page(pages, found, complete):
    listing = read(*pages)
    assert "".join(posting.external_id for posting in listing.postings) == found
    assert (listing.incomplete is None) is complete


def test_a_page_without_rows_is_no_empty_board_unless_it_says_so():
    assert read("<p>Welcome</p>").outcome is Outcome.ERROR
