"""The `employers` commands: list, edit and merge."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Invocation, Json, with_settings
from stillopen.cli.output import echo, print_json, print_table
from stillopen.model.errors import BadInputError

if TYPE_CHECKING:
    from stillopen.service.employers import Employer

_WHO = "Its slug or id, or the address of its board."


def list_employers(
    invocation: Invocation,
    words: Annotated[
        str | None, typer.Argument(metavar="[WORDS]", help="The starts of words in the name.")
    ] = None,
    json: Json = False,
) -> None:
    """List employers with their slugs, tags and boards."""
    from stillopen.service import employers

    with invocation.existing_database() as db:
        _print(employers.all_employers(db, words), json)


def edit(
    invocation: Invocation,
    employer: Annotated[str, typer.Argument(metavar="EMPLOYER", help=_WHO)],
    name: Annotated[str | None, typer.Option(help="A new name, for all its jobs.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help='Parted by commas, or "" for none.')
    ] = None,
    logo: Annotated[
        str | None, typer.Option(metavar="URL", help='An image, or "" for the published one.')
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Go back to the sheet's tags and logo.")
    ] = False,
    json: Json = False,
) -> None:
    """Set an employer's name, tags or logo. Its old slug keeps working."""
    from stillopen.service import boards, employers

    changes = employers.Changes(tags=None, logo=None) if reset else employers.Changes()
    if name is not None:
        changes["name"] = name
    if tags is not None:
        changes["tags"] = ",".join(tags)
    if logo is not None:
        changes["logo"] = logo
    if not changes:
        raise BadInputError("give --name, --tags, --logo or --reset")
    with invocation.existing_database() as db:
        by = invocation.actor
        if name is not None or reset or not employers.is_board_address(employer):
            _print([employers.edit(db, employer, changes, db.clock, by=by)], json)
            return
        board_id = boards.board_at(db, employer, moved_too=True)
        employers.label_board(db, board_id, changes, db.clock, by=by)
        with db.reading() as conn:
            found = employers.of_board(conn, board_id, 1000)
    if found or json:
        _print(found, json)
    else:
        echo("Saved. The board has had no job yet; its jobs will show this once it is read.")


def merge(
    invocation: Invocation,
    employer: Annotated[str, typer.Argument(metavar="EMPLOYER", help=_WHO)],
    into: Annotated[str, typer.Argument(metavar="INTO", help="The one whose name is kept.")],
    json: Json = False,
) -> None:
    """Make two employers one. Both slugs keep working. It cannot be undone."""
    from stillopen.service import employers

    with invocation.existing_database() as db:
        _print([employers.merge(db, employer, into, db.clock, by=invocation.actor)], json)


def commands() -> typer.Typer:
    group = typer.Typer(help="List, rename, tag and merge employers.")
    group.callback()(with_settings(lambda invocation: None))
    for command in (list_employers, edit, merge):
        group.command(command.__name__.removesuffix("_employers"))(with_settings(command))
    return group


def _print(found: Iterable["Employer"], json: bool) -> None:
    if json:
        print_json(found)
        return
    cells = [
        [e["slug"], e["name"], e["open_roles"], ", ".join(e["tags"]), " ".join(e["boards"])]
        for e in found
    ]
    empty = (
        "No employer found. After `add` or an upgrade, they appear once `sweep` or `run` has run."
    )
    print_table(("Slug", "Name", "Live", "Tags", "Boards"), cells, empty)
