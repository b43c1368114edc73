"""The `check` command, which says whether given jobs are open now."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.check_output import Format, Ignore, Output, Where
from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.cli.output import notify, progress
from stillopen.cli.run import warn_without_contact
from stillopen.model.checks import CheckResult, JobLink
from stillopen.model.errors import BadInputError

if TYPE_CHECKING:
    from stillopen.service.check import Emit
    from stillopen.store.database import Database

_FLUSH_EVERY = 0.1

Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Keep what was answered, in a .warc.gz file.")
]
Replay = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Judge a WARC file again, with no network.")
]


def check(
    invocation: Invocation,
    urls: Urls = None,
    from_: From = None,
    json: Json = False,
    form: Format = None,
    where: Where = None,
    ignore: Ignore = None,
    save: Save = None,
    replay: Replay = None,
) -> None:
    """Are these jobs open now? Exits 0 if all are, 1 if some are gone, 3 if some are unknown."""
    from stillopen.aio import run_until_one_ends
    from stillopen.cli.event_loop import run_until_stopped

    if save and replay:
        raise BadInputError("give --save or --replay, not both")
    output = Output(form, json, where or [], ignore or [], is_replay=replay is not None)
    links = output.read(urls, from_)
    verdicts: Counter[str] = Counter()

    def show(position: int, result: CheckResult) -> None:
        verdicts[result.verdict] += 1
        advance()
        output.add(position, result)

    with ExitStack() as stack:
        if replay:
            work = _replay(invocation, replay, links, show)
        else:
            db = stack.enter_context(invocation.open_database())
            warn_without_contact(invocation)
            work = _check(invocation, db, save, links, show)
        advance = stack.enter_context(progress("Checked"))
        signal = run_until_stopped(run_until_one_ends(work, _keep_flushing()))
    output.finish()
    notify(", ".join(f"{verdicts[name]:,} {name}" for name in ("open", "gone", "unknown")))
    if signal:
        raise typer.Exit(128 + signal)
    raise typer.Exit(1 if verdicts["gone"] else 3 if verdicts["unknown"] else 0)


async def _check(
    invocation: Invocation,
    db: "Database",
    save: Path | None,
    links: Iterable[JobLink],
    show: "Emit",
) -> None:
    from stillopen.service.check import Check

    async with invocation.open_network() as network:
        if save is None:
            await Check(db, network, invocation.settings, show).run(links)
        else:
            from stillopen.service.replay import check_and_save

            await check_and_save(save, db, network, invocation.settings, links, show)


async def _replay(
    invocation: Invocation, file: Path, links: Iterable[JobLink], show: "Emit"
) -> None:
    from stillopen.service.replay import replay

    await replay(file, invocation.settings, links, show)


async def _keep_flushing() -> None:
    """Flushes on a timer, so that rows reach a pipe promptly without a system call for each."""
    import asyncio

    while True:
        await asyncio.sleep(_FLUSH_EVERY)
        sys.stdout.flush()
