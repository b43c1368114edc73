"""The public Python API. Everything else in the package may change between releases."""

import os
from collections.abc import Iterable
from typing import TypedDict, Unpack

from stillopen.model.checks import CheckResult, JobLink
from stillopen.model.errors import BadInputError

Urls = str | Iterable[str | JobLink]


class Options(TypedDict, total=False):
    """Settings, written as on the command line. The rest come from `STILLOPEN_*` and the file."""

    db: str | os.PathLike[str]
    """The database. Processes that use the same one share their request budgets and pauses."""
    contact: str
    rate: float
    first_pause: str
    allow_networks: str | list[str]
    render: str
    chromium: str | os.PathLike[str]
    closing_phrases: str | list[str]


def check(urls: Urls, **options: Unpack[Options]) -> list[CheckResult]:
    """Are these jobs open now? Returns one result for each URL, in the order given.

    A URL that is unusable or cannot be checked gives the verdict `unknown`, not an exception.
    Raises `BadInputError` for a bad setting, and `StillopenError` if the database fails.
    """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(check_async(urls, **options))
    # A notebook already has a loop running on this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, check_async(urls, **options)).result()


async def check_async(urls: Urls, **options: Unpack[Options]) -> list[CheckResult]:
    """`check`, for asynchronous programs."""
    from stillopen.gate import internet
    from stillopen.service.check import Check
    from stillopen.settings import load_settings
    from stillopen.store.database import Database

    if unknown := options.keys() - Options.__optional_keys__:
        raise BadInputError(f"there is no option {min(unknown)!r}")
    given = [urls] if isinstance(urls, str) else urls
    links = [each if isinstance(each, JobLink) else JobLink(str(each)) for each in given]
    settings = load_settings(options)
    results: dict[int, CheckResult] = {}
    with Database(settings.db) as db:
        async with internet.open_internet() as network:
            await Check(db, network, settings, results.__setitem__).run(links)
    return [results[position] for position in range(len(links))]
