"""The `rename`, `move` and `retry` commands, and `history`, which says who changed what."""

from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import echo, print_json, print_table
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.service.boards import Changed

_AS_SHOWN = "As `boards` shows it."
BoardUrl = Annotated[str, typer.Argument(metavar="URL", help=_AS_SHOWN)]


def rename(
    invocation: Invocation,
    url: BoardUrl,
    name: Annotated[str, typer.Argument(help='The new name, or "" for the published one.')],
    json: Json = False,
) -> None:
    """Rename a board's employer, on all its jobs."""
    from stillopen.service import boards

    with invocation.existing_database() as db:
        done = boards.rename(db, boards.board_at(db, url), name, db.clock, by=invocation.actor)
    note = counted(done.jobs, "job") if name.strip() else "each job takes it when it is next read"
    _report(done, note, json)


def move(
    invocation: Invocation,
    url: BoardUrl,
    new_url: Annotated[str, typer.Argument(metavar="NEW_URL", help="Where its jobs are now.")],
    json: Json = False,
) -> None:
    """Correct a board's address. Its jobs are replaced: none is closed, and none is doubled."""
    from stillopen.service import boards

    with invocation.existing_database() as db:
        board_id = boards.board_at(db, url, moved_too=True)
        done = boards.move(
            db, invocation.settings, board_id, new_url, db.clock, by=invocation.actor
        )
    withdrawn = f"{counted(done.jobs, 'job')} withdrawn at the old address; " if done.jobs else ""
    _report(done, f"{withdrawn}the next check reads it", json)


def retry(
    invocation: Invocation,
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help=_AS_SHOWN)],
    json: Json = False,
) -> None:
    """Make boards due now, even if they are backing off. A paused lane stays paused."""
    from stillopen.service import boards

    with invocation.existing_database() as db:
        for board_id in [boards.board_at(db, url) for url in urls]:
            done = boards.retry(db, board_id, db.clock, by=invocation.actor)
            paused = done.not_before and f"its lane is paused until {done.not_before}"
            _report(done, paused or "the next check reads it", json)


def history(
    invocation: Invocation,
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="Only this board's changes.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many.")] = 50,
    json: Json = False,
) -> None:
    """List who changed what, newest first: by a command, an API key or the operator's pages."""
    from stillopen.service import audit_log, boards

    with invocation.existing_database() as db:
        board_id = None if url is None else boards.board_at(db, url, moved_too=True)
        with db.reading() as conn:
            entries = audit_log.history(conn, limit, board_id=board_id)
    if json:
        print_json(entries)
    else:
        cells = [list(entry.values())[1:] for entry in entries]
        print_table(("When", "Who", "Did", "To", "Detail"), cells, "Nothing has been changed yet.")


def _report(done: "Changed", note: str, json: bool) -> None:
    from stillopen.service.boards import UNCHANGED

    if json:
        print_json([done])
    else:
        echo(f"{done.outcome}: {done.url}" + ("" if done.outcome == UNCHANGED else f"; {note}"))
