"""The public Python API. Everything else in the package may change between releases."""

import os
import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypedDict, Unpack

from stillopen.model.checks import CheckResult, JobLink, parse_confirm
from stillopen.model.errors import BadInputError

Urls = str | Iterable[str | JobLink]
_Placed = tuple[int, CheckResult]
_Run = Callable[[Callable[[int, CheckResult], None]], Coroutine[Any, Any, None]]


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
    confirm: str | timedelta | None
    """Look again at each gone job after this long, with a control. No database is created."""
    progress: bool
    """Show a progress bar on standard error."""


def check(urls: Urls, **options: Unpack[Options]) -> list[CheckResult]:
    """Are these jobs open now? Returns one result for each URL, in the order given.

    A URL that is unusable or cannot be checked gives the verdict `unknown`, not an exception.
    Raises `BadInputError` for a bad setting, and `StillopenError` if the database fails.
    """
    results = dict(_on_a_thread(_prepare(urls, options)))
    return [results[position] for position in range(len(results))]


async def check_async(urls: Urls, **options: Unpack[Options]) -> list[CheckResult]:
    """`check`, for asynchronous programs."""
    results: dict[int, CheckResult] = {}
    await _prepare(urls, options)(results.__setitem__)
    return [results[position] for position in range(len(results))]


def check_each(urls: Urls, **options: Unpack[Options]) -> Generator[CheckResult, None, None]:
    """Like `check`, but yields each result when it is ready. Closing it stops the check."""
    run = _prepare(urls, options)

    def results() -> Generator[CheckResult, None, None]:
        with closing(_on_a_thread(run)) as placed:
            for _, result in placed:
                yield result

    return results()


async def check_each_async(
    urls: Urls, **options: Unpack[Options]
) -> AsyncGenerator[CheckResult, None]:
    """`check_each`, for asynchronous programs."""
    import asyncio

    from stillopen.aio import stop_all

    ready: asyncio.Queue[CheckResult | None] = asyncio.Queue()
    task = asyncio.create_task(_prepare(urls, options)(lambda _, result: ready.put_nowait(result)))
    task.add_done_callback(lambda _: ready.put_nowait(None))
    try:
        while result := await ready.get():
            yield result
        await task
    finally:
        await stop_all([task])


def _prepare(urls: Urls, options: Options) -> _Run:
    """Reports any bad argument now, and returns the check for a loop to run."""
    from stillopen.gate import internet
    from stillopen.service import check_progress
    from stillopen.service.confirm import new_check
    from stillopen.service.databases import open_without_creating
    from stillopen.settings import load_settings
    from stillopen.store.database import Database

    if unknown := options.keys() - Options.__optional_keys__:
        raise BadInputError(f"there is no option {min(unknown)!r}")
    links, settings, confirm = _links_in(urls), load_settings(options), options.get("confirm")
    if isinstance(confirm, timedelta):
        confirm = f"{confirm.total_seconds():f}s"
    wait = None if confirm is None else parse_confirm(str(confirm))

    async def run(emit: Callable[[int, CheckResult], None]) -> None:
        with ExitStack() as stack:
            db = stack.enter_context((open_without_creating if wait else Database)(settings.db))
            show = None
            if options.get("progress") and (sys.stderr.isatty() or "ipykernel" in sys.modules):
                show = stack.enter_context(check_progress.as_bar(transient=False))
            elif options.get("progress"):
                say = partial(print, file=sys.stderr, flush=True)
                show = check_progress.as_lines(say, says_end=True)
            async with internet.open_internet() as network:
                await new_check(db, network, settings, emit, wait, show).run(links)

    return run


def _links_in(urls: Urls) -> list[JobLink]:
    # Looping over a table gives its columns or their names, and those would be checked as URLs.
    if hasattr(type(urls), "columns") or getattr(urls, "ndim", 1) > 1:
        kind = type(urls).__name__
        raise BadInputError(f'give one column of URLs, such as table["url"], not a whole {kind}')
    given = [urls] if isinstance(urls, str | JobLink) else urls
    return [each if isinstance(each, JobLink) else JobLink(str(each)) for each in given]


def _on_a_thread(run: _Run) -> Generator[_Placed, None, None]:
    """A notebook's thread already has a running loop, and a slow reader must delay no request."""
    import asyncio
    from concurrent.futures import Future
    from queue import SimpleQueue
    from threading import Thread

    ready: SimpleQueue[_Placed | BaseException | None] = SimpleQueue()
    started: Future[asyncio.Task[None]] = Future()

    async def main() -> None:
        task = asyncio.create_task(run(lambda *placed: ready.put(placed)))
        started.set_result(task)
        with suppress(asyncio.CancelledError):
            await task

    def work() -> None:
        try:
            asyncio.run(main())
        except BaseException as error:
            if not started.done():
                started.set_exception(error)
            ready.put(error)
        ready.put(None)

    def stop() -> None:
        task = started.result()
        with suppress(RuntimeError):  # The check has ended, and its loop is closed.
            task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()

    def arriving() -> Generator[_Placed, None, None]:
        while each := ready.get():
            if isinstance(each, BaseException):
                raise each
            yield each

    thread = Thread(target=work, name="stillopen-check", daemon=True)
    thread.start()
    try:
        yield from arriving()
    except KeyboardInterrupt:
        # The jobs that were waiting for their second look are still reported, as unknown.
        stop()
        ready.put(None)
        yield from arriving()
        raise
    finally:
        stop()
