"""The `backup` and `restore` commands."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import notify, print_json, progress
from stillopen.cli.process import exit_on_sigterm
from stillopen.model.errors import BadInputError
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.service.backups import Copied


def backup(
    invocation: Invocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="The SQLite file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write one verified snapshot of the database, while everything keeps running."""
    from stillopen.service.backups import back_up

    if file == "-" or "://" in file:
        raise BadInputError("a backup goes to a file; `restore` copies into another database")
    with exit_on_sigterm(), progress("Batches") as advance:
        copied = back_up(
            invocation.settings.db, Path(file).expanduser(), overwrite=force, progress=advance
        )
    _report("Backed up", copied, json)


def restore(
    invocation: Invocation,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A backup, or any database: a file or a URL.")
    ],
    json: Json = False,
) -> None:
    """Copy SOURCE into a new or empty --db. This also moves between SQLite and PostgreSQL."""
    from stillopen.service import backups

    with exit_on_sigterm(), progress("Batches") as advance:
        copied = backups.restore(source, invocation.settings.db, time.time, advance)
    _report("Restored", copied, json)


def _report(verb: str, copied: "Copied", json: bool) -> None:
    contents = f"{counted(copied.boards, 'board')} and {counted(copied.jobs, 'job')}"
    notify(f"{verb} {contents} to {copied.to}.")
    if json:
        print_json([copied])
