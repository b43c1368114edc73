"""The `retract` and `release` commands, which correct wrong evidence and lift holds."""

from typing import Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import echo, notify, print_json
from stillopen.model.errors import BadInputError
from stillopen.model.observations import Outcome
from stillopen.model.times import parse_moment
from stillopen.util import counted

_REOPENED_SHOWN = 20

Lane = Annotated[str | None, typer.Option(metavar="NAME", help="As `lanes` shows it.")]
BoardUrl = Annotated[str | None, typer.Option(metavar="URL", help="As `boards` shows it.")]
TimeOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2026-12-01T09:30Z, or 2h for 2 h ago.")
]


def retract(
    invocation: Invocation,
    lane: Lane = None,
    board: BoardUrl = None,
    outcome: Annotated[Outcome | None, typer.Option(case_sensitive=False)] = None,
    since: TimeOption = None,
    until: TimeOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the effect.")] = False,
    json: Json = False,
) -> None:
    """Void the observations that match all that is given, and reopen what they wrongly closed."""
    from stillopen.service import repair

    with invocation.existing_database() as db:
        window = (
            _parse_time_flag(since, "--since", db.clock()),
            _parse_time_flag(until, "--until", db.clock()),
        )
        selection = repair.select_observations(db, lane, board, outcome, *window)
        result = repair.retract(db, selection, db.clock, dry_run=dry_run, by=invocation.actor)
    if json:
        print_json([result])
        return
    for job in result.reopened[:_REOPENED_SHOWN]:
        echo(f"{'would reopen' if dry_run else 'reopened'}: {job['id']}  {job['title']}")
    voided, reopened = ("Would void", "reopen") if dry_run else ("Voided", "reopened")
    echo(
        f"{voided} {counted(result.observations, 'observation')} "
        f"on {counted(result.boards, 'board')}, "
        f"and {reopened} {counted(len(result.reopened), 'job')}."
    )


def release(
    invocation: Invocation,
    what: Annotated[
        str | None,
        typer.Argument(metavar="[LANE or URL]", help="A lane, a board, or one of its jobs."),
    ] = None,
    lane: Lane = None,
    board: BoardUrl = None,
    json: Json = False,
) -> None:
    """Lift holds, and end a lane's incident. The next check closes what is still gone."""
    from stillopen.service import repair

    if sum(each is not None for each in (what, lane, board)) != 1:
        raise BadInputError("name one lane or one board to release")
    with invocation.existing_database() as db:
        if what is not None:
            lane, board = (what, None) if repair.names_a_lane(db, what) else (None, what)
        timing, by = invocation.settings.timing, invocation.actor
        if board is None:
            result = repair.release_lane(db, lane or "", timing, db.clock, by=by)
        else:
            result = repair.release_board_at(db, board, timing, db.clock, by=by)
    if json:
        print_json([result])
    elif result.jobs or result.incident_ended:
        ended = "Ended the incident. " if result.incident_ended else ""
        echo(
            f"{ended}Released {counted(result.jobs, 'job')}; the next check closes any still gone."
        )
    else:
        notify("Nothing is held there.")


def _parse_time_flag(text: str | None, flag: str, now: float) -> float | None:
    try:
        return None if text is None else parse_moment(text, now)
    except BadInputError as error:
        raise BadInputError(f"{flag}: {error}") from None
