"""`export`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.filter_flags import WithFilters, flag_of, given_filters
from stillopen.cli.options import Invocation, with_settings
from stillopen.cli.output import tell
from stillopen.cli.process import unwinding_on_sigterm
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.model.query import JobQuery
    from stillopen.service.export.formats import Format


def export(
    call: Invocation,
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
    form = choose_format(format_name, path)
    query = _query(call, form)
    if path is None and form.name == "parquet" and sys.stdout.isatty():
        raise BadInputError("Parquet is not for a terminal; give --output FILE")
    with call.open_database() as db:
        if path and path.resolve() in db.files:
            raise BadInputError(f"{path} is the database itself")
        with open_export(db, form, query, call.settings.target, db.clock()) as made:
            if path is None:
                _print(made.pieces)
            else:
                with unwinding_on_sigterm():
                    write_whole(path, made.pieces)
    tell(f"Exported {counted(made.total, 'job')}. Change cursor: {made.cursor}")


def register(app: typer.Typer) -> None:
    app.command(cls=WithFilters, rich_help_panel="Look")(with_settings(export))


def _query(call: Invocation, form: "Format") -> "JobQuery":
    from stillopen.service.export.snapshot import query_for
    from stillopen.service.filters import parse_filters
    from stillopen.service.parameters import BadParameterError

    try:
        return query_for(form, parse_filters(given_filters(call)))
    except BadParameterError as error:
        why = str(error).removeprefix(error.parameter)
        raise BadInputError(flag_of(error.parameter) + why) from None


def _print(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StillopenError(f"cannot write to standard output: {error.strerror}") from None
