"""Public lists of boards, as people would import them."""

import csv
import re
from urllib.parse import unquote, urlsplit

import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url
from stillopen.sources.locate import locate_board
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

# For each list: its number of boards, and the placeholders used in rows that have no name.
LISTS = {
    "ashby": (400, set()),
    "gem": (400, set()),
    "greenhouse": (400, set()),
    "lever": (399, set()),
    "rippling": (396, {"en-au", "en-ca", "en-gb", "en-us"}),
    "smartrecruiters": (36, set()),
    "workable": (400, set()),
    "workday": (363, set()),
}


def key_in(source, url):
    parts = urlsplit(unquote(url).lower())
    first, *rest = parts.path[1:].split("/")
    if source == "workday":
        # A URL with only a locale or the API prefix names the tenant. Its robots.txt lists the
        # sites.
        tenant = parts.hostname.removesuffix(".myworkdayjobs.com")
        return tenant if re.fullmatch("wday|es|[a-z]{2}-[a-z]{2}", first) else f"{tenant}/{first}"
    return rest[1] if first in ("oneclick-ui", "external-referrals") else first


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
            refused.add(key_in(source, url))
            continue
        assert (board.source, board.key.lower()) == (source, key_in(source, url))
        assert locate_board(parse_url(board.url)).board.key == board.key
        keys.add(board.key)
    assert (len(keys), refused) == LISTS[source]
