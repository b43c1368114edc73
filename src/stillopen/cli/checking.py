"""`run`, `serve`, `worker` and `sweep`."""

import logging
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli import following, webhooks
from stillopen.cli.options import Host, Invocation, Json, Port, Urls
from stillopen.cli.output import print_json, progress, tell

if TYPE_CHECKING:
    from stillopen.checker.context import Context
    from stillopen.checker.tally import Tally
    from stillopen.checker.visit import Report
    from stillopen.store.database import Database

log = logging.getLogger(__name__)

_SUMMARY_EVERY = 60.0


def run(call: Invocation, urls: Urls = None, host: Host = None, port: Port = None) -> None:
    """Check continuously, and serve the API and pages."""
    call.flags |= {"host": host, "port": port}
    if urls:
        following.add(call, urls)
    _keep_running(call, checker=True, server=True)


def serve(call: Invocation, host: Host = None, port: Port = None) -> None:
    """Serve the API and pages, without checking."""
    call.flags |= {"host": host, "port": port}
    _keep_running(call, checker=False, server=True)


def worker(call: Invocation) -> None:
    """Check continuously, without serving. Several workers may share one database."""
    _keep_running(call, checker=True, server=False)


def sweep(
    call: Invocation,
    everything: Annotated[
        bool, typer.Option("--all", help="Take every board, whether due, backed off or not.")
    ] = False,
    json: Json = False,
) -> None:
    """Check what is due once, then exit. For cron."""
    from stillopen.checker.context import Context
    from stillopen.checker.tally import Tally
    from stillopen.cli.running import run_until_stopped

    tally = Tally()

    async def work() -> None:
        async with call.open_network() as network:
            await _sweep(Context(db, network, call.settings), tally, everything)
            await webhooks.deliver_after_sweep(call, db, network)

    warn_without_contact(call)
    with call.open_database() as db:
        signal = run_until_stopped(work())
    tell(f"Stopped early. {tally}" if signal else str(tally))
    if json:
        print_json([tally.as_json()])
    if signal:
        raise typer.Exit(128 + signal)


def warn_without_contact(call: Invocation) -> None:
    if not call.settings.contact:
        tell("warning: set --contact to a URL or e-mail address, so that servers can reach you")


async def _sweep(context: "Context", tally: "Tally", everything: bool) -> None:
    from stillopen.checker.sweep import Sweep
    from stillopen.model.times import format_time
    from stillopen.service.wording import counted

    def on_report(report: "Report") -> None:
        before = tally.boards
        tally.count(report)
        if tally.boards > before:
            advance()

    turn = Sweep(context, on_report)
    with progress("Boards", await turn.prepare(everything=everything)) as advance:
        await turn.run()
    for lane, count in turn.not_checked().items():
        tally.not_checked += count
        until = context.penalty(lane).paused_until
        why = f"is paused until {format_time(until)}" if until > time.time() else "met a pause"
        tell(f"{counted(count, 'board')} not checked: lane {lane} {why}")


def _keep_running(call: Invocation, *, checker: bool, server: bool) -> None:
    from stillopen.cli.running import run_until_stopped, side_by_side

    with call.open_database() as db, ExitStack() as stack:
        work = []
        if server:
            from stillopen.web import server as http
            from stillopen.web.app import create_app

            listener = stack.enter_context(http.listen(call.settings.host, call.settings.port))
            work.append(http.serve(create_app(db, call.settings), listener))
            tell(f"Serving on {http.address_of(listener)} (API keys: `stillopen keys create NAME`)")
        if checker:
            warn_without_contact(call)
            work.append(_check_for_ever(call, db))
        run_until_stopped(side_by_side(*work))
    tell("Stopped.")


async def _check_for_ever(call: Invocation, db: "Database") -> None:
    import asyncio

    from stillopen.checker.context import Context
    from stillopen.checker.runner import Runner
    from stillopen.checker.tally import Tally
    from stillopen.cli.running import side_by_side

    tally = Tally()

    async def summarise() -> None:
        nonlocal tally
        wait = 5.0  # The first comes soon, to show that work has begun.
        while True:
            await asyncio.sleep(wait)
            wait = min(wait * 2, _SUMMARY_EVERY)
            if tally.boards:
                log.info("%s", tally)
                tally = Tally()

    async with call.open_network() as network:
        runner = Runner(Context(db, network, call.settings), lambda report: tally.count(report))
        tell(f"Checking the boards in {db.path}. Ctrl-C stops.")
        await side_by_side(runner.run(), summarise(), webhooks.deliver_for_ever(call, db, network))
