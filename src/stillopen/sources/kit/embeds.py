"""Recognises markup which shows that an employer's page embeds a vendor's board, or is one.

Every source searches every page, so each search starts with a cheap test for a substring, `hint`.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from yarl import URL

from stillopen.model.boards import Board, Located
from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.urls import parse_url
from stillopen.model.vendors import vendor_of

Embeds = Callable[[Response], list[Board]]

# A name that is followed by a template's placeholder, as in `acme-${region}`, is incomplete.
SLUG = r"[\w.%-]{1,255}+(?![\w$<{])"
LABEL = r"[\w-]{1,63}"
_MAX_MATCHES = 200


def embeds_by_name(
    locate: Callable[[URL], Located | None], hint: str, pattern: str, address: str = "{}"
) -> Embeds:
    """Finds boards that a page names. The pattern's one group, put into `address`, is located."""

    def embeds(page: Response) -> list[Board]:
        boards: dict[str, Board] = {}
        for name in dict.fromkeys(match[1].decode() for match in _find(page, hint, pattern)):
            try:
                found = locate(parse_url(address.format(name)))
            except BadInputError:
                continue
            if found:
                boards.setdefault(found.board.key, found.board)
        return list(boards.values())

    return embeds


def embeds_on_own_host(locate_custom: Callable[[URL], Located], hint: str, job_path: str) -> Embeds:
    """Detects a board on a custom domain: a page whose URL, or a link on it, has `job_path`."""

    def embeds(page: Response) -> list[Board]:
        if hint.encode() not in page.body:
            return []
        try:
            url = parse_url(page.url)
        except BadInputError:
            return []
        host = url.raw_host or ""
        link = rf"""href=["'](?:(?:https?:)?//{re.escape(host)})?{job_path}"""
        is_board = re.match(job_path, url.raw_path) or any(_find(page, hint, link))
        return [locate_custom(url).board] if is_board and not vendor_of(host) else []

    return embeds


def combine(*searches: Embeds) -> Embeds:
    return lambda page: list({each.key: each for find in searches for each in find(page)}.values())


def _find(page: Response, hint: str, pattern: str) -> Iterator[re.Match[bytes]]:
    if hint.encode() not in page.body:
        return iter(())
    # JSON inside a script often has its slashes escaped.
    body = page.body.replace(b"\\/", b"/")
    return islice(re.finditer(pattern.encode(), body), _MAX_MATCHES)
