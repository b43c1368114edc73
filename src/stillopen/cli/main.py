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
    boards,
    check,
    curation,
    demo,
    employers,
    export,
    following,
    keys,
    lists,
    plan,
    repair,
    review,
    run,
    show,
    stats,
    webhooks,
)
from stillopen.cli.logs import start_logging
from stillopen.cli.options import Invocation, with_settings
from stillopen.cli.output import echo, notify
from stillopen.cli.process import tune_garbage_collector
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.version import __version__

if TYPE_CHECKING:
    from stillopen.gate.network import OpenNetwork

Command = Callable[..., None]

_VERSION = f"stillopen {__version__}"
# Python represents the undecodable bytes of an argument as these surrogates.
_UNDECODED = re.compile("[\udc80-\udcff]")
_KEY_COMMANDS: dict[str, Command] = {
    "create": keys.create,
    "list": keys.list_keys,
    "revoke": keys.revoke,
    "link": keys.link,
}
_PANELS: dict[str, tuple[Command, ...]] = {
    "Follow": (
        following.add,
        following.track,
        following.remove,
        boards.rename,
        boards.move,
        lists.lists,
    ),
    "Check": (run.run, run.serve, run.worker, run.sweep, check.check),
    "Repair": (boards.retry, repair.retract, repair.release, backups.backup, backups.restore),
    "Curate": (curation.hide, curation.unhide, curation.edit, curation.unlisted),
    "Look": (show.jobs, show.boards, show.lanes, show.why, boards.history),
    "Watch": (plan.plan, review.review),
}


def _show_version(requested: bool) -> None:
    if requested:
        echo(_VERSION)
        raise typer.Exit


def _root(
    invocation: Invocation,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Read employers' own job boards politely, and know when a job is gone."""


def _build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Builds only the commands named in `arguments`, since building all of them is slow."""
    commands = {
        each.__name__.replace("_", "-"): (each, panel)
        for panel, members in _PANELS.items()
        for each in members
    }
    names = {*commands, "demo", "employers", "keys", "webhooks", "export", "stats"}
    needed = names.intersection(arguments)
    if "--help" in arguments or not (needed or "--version" in arguments):
        needed = names
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    has_flags_first = not names.intersection(arguments[:1])
    app.callback()(with_settings(_root) if has_flags_first else lambda: None)
    for name, (command, panel) in commands.items():
        if name in needed:
            app.command(rich_help_panel=panel)(with_settings(command))
    if "demo" in needed:
        app.command()(demo.demo)
    if "employers" in needed:
        app.add_typer(employers.commands(), name="employers", rich_help_panel="Follow")
    if "keys" in needed:
        app.add_typer(_key_commands(), name="keys")
    if "webhooks" in needed:
        app.add_typer(webhooks.commands(), name="webhooks")
    if "export" in needed:
        export.register(app)
    if "stats" in needed:
        stats.register(app)
    return app


def _key_commands() -> typer.Typer:
    group = typer.Typer(help="Create, list and revoke API keys, and get a link to /ops.")
    group.callback()(with_settings(lambda invocation: None))
    for name, command in _KEY_COMMANDS.items():
        group.command(name)(with_settings(command))
    return group


def _run(arguments: list[str], network: "OpenNetwork | None") -> object:
    if arguments == ["--version"]:
        # Building any command loads Typer's validators, which would double the time.
        echo(_VERSION)
        return 0
    return _build_app(arguments)(
        arguments, "stillopen", standalone_mode=False, obj=Invocation(network)
    )


def main(argv: list[str] | None = None, network: "OpenNetwork | None" = None) -> int:
    tune_garbage_collector()
    start_logging()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title that the terminal's encoding cannot represent must not crash the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        code = _run(arguments, network)
        sys.stdout.flush()
    except typer.TyperException as error:
        notify(f"stillopen: {' '.join(error.format_message().split())}", level="error")
        return 2
    except StillopenError as error:
        notify(f"stillopen: {error}", level="error")
        return 2 if isinstance(error, BadInputError) else 1
    except UnicodeEncodeError:
        # Bytes that are not UTF-8 are valid in file names, so we cannot reject them up front.
        if not (invalid := next(filter(_UNDECODED.search, arguments), None)):
            raise
        notify(f"stillopen: the argument {invalid!r} is not UTF-8 text", level="error")
        return 2
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. This stops Python's final flush from failing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return code if isinstance(code, int) else 0
