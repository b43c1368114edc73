"""`backup` and `restore`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import print_json, progress, tell
from stillopen.cli.process import unwinding_on_sigterm
from stillopen.model.errors import BadInputError
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.service.backups import Copied


def backup(
    call: Invocation,
    file: Annotated[str, typer.Argument(metavar="FILE", help="The SQLite file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write one verified snapshot of the database, while everything keeps running."""
    from stillopen.service.backups import back_up

    if file == "-" or "://" in file:
        raise BadInputError("a backup goes to a file; `restore` copies into another database")
    with unwinding_on_sigterm(), progress("Batches") as advance:
        done = back_up(call.settings.db, Path(file).expanduser(), overwrite=force, progress=advance)
    _report("Backed up", done, json)


def restore(
    call: Invocation,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A backup, or any database: a file or a URL.")
    ],
    json: Json = False,
) -> None:
    """Copy SOURCE into a new or empty --db. This also moves between SQLite and PostgreSQL."""
    from stillopen.service import backups

    with unwinding_on_sigterm(), progress("Batches") as advance:
        done = backups.restore(source, call.settings.db, time.time, advance)
    _report("Restored", done, json)


def _report(verb: str, done: "Copied", json: bool) -> None:

    tell(f"{verb} {counted(done.boards, 'board')} and {counted(done.jobs, 'job')} to {done.to}.")
    if json:
        print_json([done])
