"""The `export` command."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.filter_flags import CommandWithFilters, blaming_flags, given_filters
from stillopen.cli.options import Invocation, with_settings
from stillopen.cli.output import notify
from stillopen.cli.process import exit_on_sigterm
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.model.query import JobQuery
    from stillopen.service.export.formats import Format


def export(
    invocation: Invocation,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output")
    ] = "-",
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="jsonl, csv, parquet or xml. Default: the file's ending, or jsonl",
        ),
    ] = None,
) -> None:
    """Write every matching job, from one snapshot, and name the change cursor that matches it."""
    from stillopen.service.export.files import write_whole
    from stillopen.service.export.formats import choose_format
    from stillopen.service.export.snapshot import open_export

    path = None if output == "-" else Path(output)
    file_format = choose_format(format_name, path)
    query = _query(invocation, file_format)
    if path is None and file_format.name == "parquet" and sys.stdout.isatty():
        raise BadInputError("Parquet is not for a terminal; give --output FILE")
    with invocation.existing_database() as db:
        if path and path.resolve() in (*db.files, Path(invocation.settings.db).resolve()):
            raise BadInputError(f"{path} is the database itself")
        with open_export(
            db, file_format, query, invocation.settings.target, db.clock()
        ) as snapshot:
            if path is None:
                _write_to_stdout(snapshot.chunks)
            else:
                with exit_on_sigterm():
                    write_whole(path, snapshot.chunks)
    notify(f"Exported {counted(snapshot.total, 'job')}. Change cursor: {snapshot.cursor}")


def register(app: typer.Typer) -> None:
    app.command(cls=CommandWithFilters, rich_help_panel="Look")(with_settings(export))


def _query(invocation: Invocation, file_format: "Format") -> "JobQuery":
    from stillopen.service.export.snapshot import query_for
    from stillopen.service.filters import parse_filters

    with blaming_flags():
        return query_for(file_format, parse_filters(given_filters(invocation)))


def _write_to_stdout(chunks: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StillopenError(f"cannot write to standard output: {error.strerror}") from None
