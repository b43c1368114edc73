"""The `stats` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.filter_flags import CommandWithFilters, blaming_flags, given_filters
from stillopen.cli.options import Invocation, Json, with_settings
from stillopen.cli.output import echo, print_json, print_table
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.service.stats import Stats


def stats(
    invocation: Invocation,
    weeks: Annotated[
        str, typer.Option(metavar="N", help="How many weeks, up to this one. Default: 12")
    ] = "",
    json: Json = False,
) -> None:
    """Count the matching jobs that opened and closed in each week, and how long they were open."""
    from stillopen.service.parameters import read
    from stillopen.service.stats import PARAMETERS, stats_of

    with blaming_flags():
        values = read(PARAMETERS, {**given_filters(invocation), "weeks": weeks})
        with invocation.existing_database() as db, db.reading() as conn:
            found = stats_of(conn, values, db.clock())
    if json:
        print_json([found])
    else:
        _print(found)


def register(app: typer.Typer) -> None:
    app.command(cls=_StatsCommand, rich_help_panel="Look")(with_settings(stats))


class _StatsCommand(CommandWithFilters):
    left_out = ("include_description", "sort")


def _print(found: "Stats") -> None:
    rows = [(each["week"], f"{each['opened']:,}", f"{each['closed']:,}") for each in found["weeks"]]
    total = ("Total", f"{found['opened']:,}", f"{found['closed']:,}")
    print_table(("Week from", "Opened", "Closed"), [*rows, total], "")
    echo("")
    took = found["time_to_close"]
    if took["jobs"]:
        echo(
            f"Time to close, in days: median {took['median_days']}, middle half "
            f"{took['p25_days']} to {took['p75_days']} ({counted(took['jobs'], 'job')})."
        )
    else:
        echo("Time to close: unknown, as no job that we saw open up has closed in these weeks.")
    if found["already_open"]:
        echo(
            f"Already open when we first looked: {counted(found['already_open'], 'job')}. "
            "Such a job counts when it closes, but not as opened or in the time to close."
        )
