"""Public lists of boards, as people would import them."""

import csv
from urllib.parse import unquote, urlsplit

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url
from stillopen.sources.lookup import locate_board
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

# How many boards each list holds, and the first segments of the rows that name none.
LISTS = {
    "ashby": (400, set()),
    "gem": (400, set()),
    "greenhouse": (400, set()),
    "lever": (399, set()),
    "rippling": (396, {"en-au", "en-ca", "en-gb", "en-us"}),
    "workable": (400, set()),
}


def named_in(url):
    """The words that the row's board must be known by."""
    return [unquote(urlsplit(url).path.split("/")[1]).lower()]


@pytest.mark.parametrize("source", LISTS)
def test_every_row_becomes_the_right_board_or_gets_a_reason(source):
    with (SAMPLES / "board-lists" / f"{source}.csv").open(newline="", encoding="utf-8") as file:
        urls = [row["url"] for row in csv.DictReader(file)]
    keys, refused = set(), set()
    for url in urls:
        try:
            board = locate_board(parse_url(url)).board
        except BadInputError as reason:
            assert "names no board" in str(reason)
            refused.update(named_in(url))
            continue
        assert (board.source, [board.key.lower()]) == (source, named_in(url))
        assert locate_board(parse_url(board.url)).board.key == board.key
        keys.add(board.key)
    assert (len(keys), refused) == LISTS[source]
