"""The `check` command, which says whether given jobs are open now."""

import sys
from collections import Counter

import typer

from stillopen.cli.following import read_given_links
from stillopen.cli.logs import printable
from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.cli.output import notify, print_json, progress
from stillopen.cli.run import warn_without_contact
from stillopen.model.checks import CheckResult

_FLUSH_EVERY = 0.1


def check(
    invocation: Invocation, urls: Urls = None, from_: From = None, json: Json = False
) -> None:
    """Are these jobs open now? Exits 0 if all are, 1 if some are gone, 3 if some are unknown."""
    from stillopen.aio import run_until_one_ends
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.check import Check

    links = read_given_links(urls, from_)
    verdicts: Counter[str] = Counter()

    def show(_: int, result: CheckResult) -> None:
        verdicts[result.verdict] += 1
        advance()
        if json:
            print_json([result])
        else:
            cells = (result.url, result.verdict, result.outcome, result.reason, result.id)
            print("\t".join(printable(cell) for cell in cells if cell is not None))

    async def work() -> None:
        async with invocation.open_network() as network:
            await run_until_one_ends(
                Check(db, network, invocation.settings, show).run(links), _keep_flushing()
            )

    with invocation.open_database() as db, progress("Checked") as advance:
        warn_without_contact(invocation)
        signal = run_until_stopped(work())
    sys.stdout.flush()
    notify(", ".join(f"{verdicts[name]:,} {name}" for name in ("open", "gone", "unknown")))
    if signal:
        raise typer.Exit(128 + signal)
    raise typer.Exit(1 if verdicts["gone"] else 3 if verdicts["unknown"] else 0)


async def _keep_flushing() -> None:
    """Flushes on a timer, so that rows reach a pipe promptly without a system call for each."""
    import asyncio

    while True:
        await asyncio.sleep(_FLUSH_EVERY)
        sys.stdout.flush()
