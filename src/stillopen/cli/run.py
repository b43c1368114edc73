"""The commands that check boards or serve the API: `run`, `serve`, `worker` and `sweep`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli import following, logs
from stillopen.cli.keys import address_for_browsers, announce_sign_in_link
from stillopen.cli.options import Host, Invocation, Json, Port, Urls
from stillopen.cli.output import notify, print_json, progress
from stillopen.model.times import format_time
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.service.delivery import Sent
    from stillopen.store.database import Database

_EMPLOYERS_NAMED = 20


def run(invocation: Invocation, urls: Urls = None, host: Host = None, port: Port = None) -> None:
    """Check continuously, and serve the API and pages."""
    invocation.flags |= {"host": host, "port": port}
    _keep_running(invocation, urls, checker=True, server=True)


def serve(invocation: Invocation, host: Host = None, port: Port = None) -> None:
    """Serve the API and pages, without checking."""
    invocation.flags |= {"host": host, "port": port}
    _keep_running(invocation, checker=False, server=True)


def worker(invocation: Invocation) -> None:
    """Check continuously, without serving. Several workers may share one database."""
    _keep_running(invocation, checker=True, server=False)


def sweep(
    invocation: Invocation,
    everything: Annotated[
        bool, typer.Option("--all", help="Take every board, whether due, backed off or not.")
    ] = False,
    json: Json = False,
) -> None:
    """Check what is due once, then exit. For cron."""
    from stillopen.checker.report import Summary
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.worker import sweep_once

    logs.use_format(invocation.settings.log_format)
    warn_without_contact(invocation)
    summary, reporter = Summary(), _SweepOutput()
    with invocation.open_database() as db:
        signal = run_until_stopped(
            sweep_once(
                db,
                invocation.open_network,
                invocation.settings,
                summary,
                reporter,
                everything=everything,
            )
        )
        counts = summary.as_json() | ({} if signal else _report_employers(db, invocation))
    message = f"Stopped early. {summary}" if signal else str(summary)
    notify(message, level="info", event="summary", **counts)
    if json:
        print_json([counts])
    if signal:
        raise typer.Exit(128 + signal)


def _report_employers(db: "Database", invocation: Invocation) -> dict[str, int]:
    """Names the employers that need a person, and returns the counts of all."""
    from stillopen.service import diagnoses

    with db.reading() as conn:
        census, needing = diagnoses.needing(conn, invocation.settings, db.clock())
        named = [each.as_json() for each in islice(needing, _EMPLOYERS_NAMED)]
    for each in named:
        message = f"{each['url']} needs you ({each['problem']}): {each['diagnosis']}"
        notify(
            message, level="warning", event="needs_you", board=each["url"], problem=each["problem"]
        )
    if census.total:
        more = " `stillopen boards --failing` says what to do." if named else ""
        notify(f"{census}.{more}", event="employers")
    return {f"employers_{state}": count for state, count in census.counts.items()}


def warn_without_contact(invocation: Invocation) -> None:
    if not invocation.settings.contact:
        advice = "set --contact to a URL or e-mail address, so that servers can reach you"
        notify(f"warning: {advice}", level="warning")


class _SweepOutput:
    """The `SweepReporter` that writes to standard error."""

    def progress(self, boards_due: int) -> AbstractContextManager[Callable[[], None]]:
        return progress("Boards", boards_due)

    def not_checked(self, lane: str, boards: int, paused_until: float | None) -> None:
        why = f"is paused until {format_time(paused_until)}" if paused_until else "met a pause"
        message = f"{counted(boards, 'board')} not checked: lane {lane} {why}"
        notify(message, level="warning", event="not_checked", lane=lane, boards=boards)

    def webhooks_sent(self, sent: "Sent") -> None:
        if sent.delivered or sent.failed:
            notify(str(sent))


def _keep_running(
    invocation: Invocation, urls: Urls = None, *, checker: bool, server: bool
) -> None:
    from stillopen.aio import run_until_one_ends
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.databases import open_when_available

    logs.use_format(invocation.settings.log_format)
    with open_when_available(invocation.settings.db) as db, ExitStack() as stack:
        if urls:
            following.add(invocation, urls)
        work = []
        if server:
            from stillopen.service import servers
            from stillopen.web import server as http
            from stillopen.web.app import create_app

            listener = stack.enter_context(
                http.listen(invocation.settings.host, invocation.settings.port)
            )
            app = create_app(
                db, invocation.settings, db.clock, open_network=invocation.open_network
            )
            work.append(http.serve(app, listener))
            public = address_for_browsers(invocation.settings, *listener.getsockname()[:2])
            registration = stack.enter_context(servers.registered(db, public))
            work.append(servers.stay_registered(db, registration))
            address = http.address_of(listener)
            keys = "API keys: `stillopen keys create NAME`"
            notify(f"Serving on {address} ({keys})", event="serving", address=address)
            announce_sign_in_link(db, public)
        if checker:
            from stillopen.service.worker import check_for_ever

            warn_without_contact(invocation)
            notify(f"Checking the boards in {db.name}. Ctrl-C stops.", event="checking")
            work.append(check_for_ever(db, invocation.open_network, invocation.settings))
        else:
            from stillopen.service.reindexing import reindex_for_ever

            work.append(reindex_for_ever(db, db.clock))
        run_until_stopped(run_until_one_ends(*work))
    notify("Stopped.", event="stopped")
