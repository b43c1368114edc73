"""Waiting out a lane's pause, where it is short enough to be worth it."""

import asyncio

from stillopen.model.http import Fetch, PausedError, Request, Response
from stillopen.model.times import MINUTE, Clock

_MAX_WAIT = 2 * MINUTE
_PAGES_WORTH_KEEPING = 2
_MAX_WAITS_PER_LISTING = 5


def is_short_wait(until: float, now: float) -> bool:
    """Whether work that is under way should wait until then, rather than give up."""
    return until - now <= _MAX_WAIT


def retry_after_pause(fetch: Fetch, clock: Clock) -> Fetch:
    """Wraps `fetch` for one listing, so that a short pause does not lose the pages already read.

    A page that gets a 429 is retried once.
    """
    pages = waits = 0

    async def fetch_page(request: Request) -> Response:
        nonlocal pages, waits
        refused = None
        while True:
            may_wait = pages >= _PAGES_WORTH_KEEPING and waits < _MAX_WAITS_PER_LISTING
            try:
                response = await fetch(request)
            except PausedError as pause:
                if may_wait and is_short_wait(pause.until, clock()):
                    waits += 1
                    await asyncio.sleep(pause.until - clock())
                    continue
                if refused is None:
                    raise
                return refused
            if response.status != 429 or refused or not may_wait:
                pages += response.status == 200
                return response
            refused = response

    return fetch_page
