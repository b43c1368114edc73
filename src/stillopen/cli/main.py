"""The `stillopen` command."""

import io
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli import (
    backups,
    check,
    demo,
    export,
    following,
    keys,
    plan,
    repair,
    review,
    run,
    show,
    webhooks,
)
from stillopen.cli.logs import start_logging
from stillopen.cli.options import Invocation, with_settings
from stillopen.cli.output import say, tell
from stillopen.cli.process import collect_seldom
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.version import __version__

if TYPE_CHECKING:
    from stillopen.gate.network import OpenNetwork

Command = Callable[..., None]

_UNDECODED = re.compile("[\udc80-\udcff]")
_KEYS: dict[str, Command] = {
    "create": keys.create,
    "list": keys.list_keys,
    "revoke": keys.revoke,
    "link": keys.link,
}
_PANELS: dict[str, tuple[Command, ...]] = {
    "Follow": (following.add, following.track, following.remove),
    "Check": (run.run, run.serve, run.worker, run.sweep, check.check),
    "Repair": (repair.retract, repair.release, backups.backup, backups.restore),
    "Look": (show.jobs, show.boards, show.lanes, show.why),
    "Watch": (plan.plan, review.review),
}


def _show_version(asked: bool) -> None:
    if asked:
        say(f"stillopen {__version__}")
        raise typer.Exit


def _root(
    call: Invocation,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Read employers' own job boards politely, and know when a job is gone."""


def _build(arguments: Sequence[str] = ()) -> typer.Typer:
    """Only the commands that `arguments` may mean, since building them all slows every start."""
    commands = {
        each.__name__.replace("_", "-"): (each, panel)
        for panel, some in _PANELS.items()
        for each in some
    }
    names = {*commands, "demo", "keys", "webhooks", "export"}
    wanted = names if "--help" in arguments else names.intersection(arguments) or names
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback()(with_settings(_root))
    for name, (command, panel) in commands.items():
        if name in wanted:
            app.command(rich_help_panel=panel)(with_settings(command))
    if "demo" in wanted:
        app.command()(demo.demo)
    if "keys" in wanted:
        app.add_typer(_key_commands(), name="keys")
    if "webhooks" in wanted:
        app.add_typer(webhooks.commands(), name="webhooks")
    if "export" in wanted:
        export.register(app)
    return app


def _key_commands() -> typer.Typer:
    group = typer.Typer(help="Create, list and revoke API keys, and get a link to /ops.")
    group.callback()(with_settings(lambda call: None))
    for name, command in _KEYS.items():
        group.command(name)(with_settings(command))
    return group


def main(argv: list[str] | None = None, network: "OpenNetwork | None" = None) -> int:
    collect_seldom()
    start_logging()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title in another script must not end the command in a narrow locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        app = _build(arguments)
        code = app(arguments, "stillopen", standalone_mode=False, obj=Invocation(network))
        sys.stdout.flush()
    except typer.TyperException as error:
        tell(f"stillopen: {' '.join(error.format_message().split())}", level="error")
        return 2
    except StillopenError as error:
        tell(f"stillopen: {error}", level="error")
        return 2 if isinstance(error, BadInputError) else 1
    except UnicodeEncodeError:
        # Such bytes are fine in most files' names, so they are not refused beforehand.
        if not (odd := next(filter(_UNDECODED.search, arguments), None)):
            raise
        tell(f"stillopen: the argument {odd!r} is not UTF-8 text", level="error")
        return 2
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Keep Python's last flush quiet.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return code if isinstance(code, int) else 0
