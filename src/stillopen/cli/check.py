"""The `check` command, which says whether given jobs are open now."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.check_cost import check_progress, print_estimate
from stillopen.cli.check_output import Format, Ignore, Output, Where
from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.cli.output import notify
from stillopen.cli.run import warn_without_contact
from stillopen.model.checks import CheckResult, JobLink, parse_confirm
from stillopen.model.errors import BadInputError

if TYPE_CHECKING:
    from stillopen.service.check import Emit, OnProgress
    from stillopen.store.database import Database

_FLUSH_EVERY = 0.1

Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Keep what was answered, in a .warc.gz file.")
]
Replay = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Judge a WARC file again, with no network.")
]
Confirm = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Look again at each gone job after TIME, with a control."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say how many requests and how long; send none.")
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
    confirm: Confirm = None,
    dry_run: DryRun = False,
) -> None:
    """Are these jobs open now? Exits 0 if all are, 1 if some are gone, 3 if some are unknown."""
    from stillopen.aio import run_until_one_ends
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.databases import open_without_creating

    if save and replay:
        raise BadInputError("give --save or --replay, not both")
    if dry_run and replay:
        raise BadInputError("give --dry-run or --replay, not both; a replay sends no request")
    wait = None if confirm is None else parse_confirm(confirm)
    output = Output(form, json, where or [], ignore or [], is_replay=replay is not None)
    links = output.read(urls, from_)
    if dry_run:
        print_estimate(links, invocation.settings, wait, json=json)
        output.say_what_was_left_out()
        return
    verdicts: Counter[str] = Counter()

    def show(position: int, result: CheckResult) -> None:
        verdicts[result.verdict] += 1
        output.add(position, result)

    with ExitStack() as stack:
        if replay:
            work = _replay(invocation, replay, links, show, wait)
        else:
            location = invocation.settings.db
            db = stack.enter_context(
                open_without_creating(location) if wait else invocation.open_database()
            )
            warn_without_contact(invocation)
            on_progress = stack.enter_context(check_progress())
            work = _check(invocation, db, save, links, show, wait, on_progress)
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
    wait: float | None,
    on_progress: "OnProgress",
) -> None:
    from stillopen.service.confirm import new_check

    async with invocation.open_network() as network:
        if save is None:
            await new_check(db, network, invocation.settings, show, wait, on_progress).run(links)
        else:
            from stillopen.service.replay import check_and_save

            await check_and_save(
                save, db, network, invocation.settings, links, show, wait, on_progress
            )


async def _replay(
    invocation: Invocation, file: Path, links: Iterable[JobLink], show: "Emit", wait: float | None
) -> None:
    from stillopen.service.replay import replay

    await replay(file, invocation.settings, links, show, confirm=wait is not None)


async def _keep_flushing() -> None:
    """Flushes on a timer, so that rows reach a pipe promptly without a system call for each."""
    import asyncio

    while True:
        await asyncio.sleep(_FLUSH_EVERY)
        sys.stdout.flush()
