"""`run`, `serve`, `worker` and `sweep`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli import following, logs, webhooks
from stillopen.cli.keys import announce_sign_in_link
from stillopen.cli.options import Host, Invocation, Json, Port, Urls
from stillopen.cli.output import print_json, progress, tell

if TYPE_CHECKING:
    from stillopen.checker.context import Context
    from stillopen.checker.report import Summary, VisitReport


def run(call: Invocation, urls: Urls = None, host: Host = None, port: Port = None) -> None:
    """Check continuously, and serve the API and pages."""
    call.flags |= {"host": host, "port": port}
    _keep_running(call, urls, checker=True, server=True)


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
    from stillopen.checker.report import Summary
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.reviews import review_after_sweep
    from stillopen.service.upkeep import keep_up_if_due
    from stillopen.service.worker import sending_heartbeats

    logs.use_format(call.settings.log_format)
    tally = Summary()

    async def work() -> None:
        async with call.open_network() as network:
            context = Context(db, network, call.settings)
            async with sending_heartbeats(db, context.clock):
                await _sweep(context, tally, everything)
            await webhooks.deliver_after_sweep(call, db, network)
            await review_after_sweep(db, network.timed_by(db.clock), call.settings)
            await keep_up_if_due(db, call.settings, context.clock)

    warn_without_contact(call)
    with call.open_database() as db:
        signal = run_until_stopped(work())
    summary = f"Stopped early. {tally}" if signal else str(tally)
    tell(summary, level="info", event="summary", **tally.as_json())
    if json:
        print_json([tally.as_json()])
    if signal:
        raise typer.Exit(128 + signal)


def warn_without_contact(call: Invocation) -> None:
    if not call.settings.contact:
        advice = "set --contact to a URL or e-mail address, so that servers can reach you"
        tell(f"warning: {advice}", level="warning")


async def _sweep(context: "Context", tally: "Summary", everything: bool) -> None:
    from stillopen.checker.sweep import Sweep
    from stillopen.model.times import format_time
    from stillopen.util import counted

    def on_report(report: "VisitReport") -> None:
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
        why = f"is paused until {format_time(until)}" if until > context.clock() else "met a pause"
        message = f"{counted(count, 'board')} not checked: lane {lane} {why}"
        tell(message, level="warning", event="not_checked", lane=lane, boards=count)


def _keep_running(call: Invocation, urls: Urls = None, *, checker: bool, server: bool) -> None:
    from stillopen.aio import run_until_one_ends
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.store.outages import open_with_retries

    logs.use_format(call.settings.log_format)
    with open_with_retries(call.open_database) as db, ExitStack() as stack:
        if urls:
            following.add(call, urls)
        work = []
        if server:
            from stillopen.web import server as http
            from stillopen.web.app import create_app

            listener = stack.enter_context(http.listen(call.settings.host, call.settings.port))
            work.append(http.serve(create_app(db, call.settings, db.clock), listener))
            address = http.address_of(listener)
            keys = "API keys: `stillopen keys create NAME`"
            tell(f"Serving on {address} ({keys})", event="serving", address=address)
            announce_sign_in_link(db, call.settings, *listener.getsockname()[:2])
        if checker:
            from stillopen.service.worker import check_for_ever

            warn_without_contact(call)
            tell(f"Checking the boards in {db.name}. Ctrl-C stops.", event="checking")
            work.append(check_for_ever(db, call.open_network, call.settings))
        run_until_stopped(run_until_one_ends(*work))
    tell("Stopped.", event="stopped")
