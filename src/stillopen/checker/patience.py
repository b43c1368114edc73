"""Keeps a listing of many pages from being lost to one short pause."""

import asyncio

from stillopen.model.http import Fetch, PausedError, Request, Response
from stillopen.model.times import MINUTE, Clock

LONGEST_WAIT = 2 * MINUTE
_PAGES_WORTH_KEEPING = 2
_MOST_WAITS = 5


def patient(fetch: Fetch, clock: Clock) -> Fetch:
    pages = waits = 0

    async def fetch_page(request: Request) -> Response:
        nonlocal pages, waits
        refused = None
        while True:
            may_wait = pages >= _PAGES_WORTH_KEEPING and waits < _MOST_WAITS
            try:
                response = await fetch(request)
            except PausedError as pause:
                if may_wait and pause.until - clock() <= LONGEST_WAIT:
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
