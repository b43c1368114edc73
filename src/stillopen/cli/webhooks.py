"""`webhooks add`, `list`, `remove`, `enable`, `disable`, `replay` and `deliver`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from stillopen.cli.options import Invocation, Json, with_settings
from stillopen.cli.output import print_json, print_table, say, tell
from stillopen.util import counted

Which = Annotated[str, typer.Argument(metavar="WEBHOOK", help="Its number or its URL.")]


def add(
    call: Invocation,
    url: Annotated[str, typer.Argument(help="Where to post.")],
    events: Annotated[
        list[str] | None,
        typer.Option(
            "--events",
            "--event",
            metavar="TYPES",
            help="Of job.created, job.updated, job.delisted and job.withdrawn. Default: all",
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Start at a time or a change cursor. Default: now"),
    ] = None,
) -> None:
    """Add an endpoint, and print the secret that signs its messages."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.exclusive() as conn:
        added = webhooks.add(conn, url, events or [], since, call.settings, db.clock())
    say(added.secret)
    tell(f"Added webhook {added.id}. `run`, `worker`, `sweep` and `webhooks deliver` post to it.")
    if added.warning:
        tell(f"warning: {added.warning}")


def list_webhooks(call: Invocation, json: Json = False) -> None:
    """List the endpoints, and what each is still owed."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.reading() as conn:
        found = webhooks.summaries(conn, db.clock())
    if json:
        print_json(found)
        return
    columns = ("id", "url", "state", "delivered", "waiting", "failed")
    rows = ([*map(each.get, columns), ", ".join(each["events"]), _notes(each)] for each in found)
    headings = ("Id", "URL", "State", "Delivered", "Waiting", "Failed", "Events", "Notes")
    print_table(headings, rows, "There are no webhooks yet; see `stillopen webhooks add`.")


def remove(call: Invocation, which: Which) -> None:
    """Remove an endpoint, and drop what it was still owed."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.exclusive() as conn:
        number = webhooks.remove(conn, which)
    tell(f"Removed webhook {number}.")


def enable(call: Invocation, which: Which) -> None:
    """Resume a disabled or paused endpoint, with everything that it missed."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.exclusive() as conn:
        number = webhooks.enable(conn, which)
    tell(f"Enabled webhook {number}.")


def disable(call: Invocation, which: Which) -> None:
    """Stop posting to an endpoint. Its messages wait for `enable`."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.exclusive() as conn:
        number = webhooks.disable(conn, which, db.clock())
    tell(f"Disabled webhook {number}.")


def replay(
    call: Invocation,
    which: Which,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Everything after a time or a change cursor instead."),
    ] = None,
) -> None:
    """Queue an endpoint's failed messages again."""
    from stillopen.service import webhooks

    with call.open_database() as db, db.exclusive() as conn:
        after = webhooks.replay(conn, which, since, db.clock())
    tell(f"Webhook {after['id']} now has {counted(after['waiting'], 'message')} waiting.")
    if after["state"] == "disabled":
        tell(f"warning: it is disabled; see `stillopen webhooks enable {after['id']}`")


def deliver(call: Invocation, json: Json = False) -> None:
    """Post what is due once, then exit. For cron."""
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.delivery import WebhookSender

    async def work() -> None:
        async with call.open_network() as network:
            sent = await WebhookSender(db, network, call.settings).run_once()
        tell(str(sent))
        if json:
            print_json([asdict(sent)])

    with call.open_database() as db:
        if signal := run_until_stopped(work()):
            tell("Stopped early.")
            raise typer.Exit(128 + signal)


def commands() -> typer.Typer:
    group = typer.Typer(help="Post changes to your own endpoints, as Standard Webhooks.")
    group.callback()(with_settings(lambda call: None))
    for command in (add, list_webhooks, remove, enable, disable, replay, deliver):
        group.command(command.__name__.removesuffix("_webhooks"))(with_settings(command))
    return group


def _notes(summary: dict[str, Any]) -> str:
    until = summary["paused_until"] and f"paused until {summary['paused_until']}"
    return "; ".join(filter(None, (summary["last_error"], until)))
