"""The `lists` command, and the steps of `add --sync`: preview, ask, and apply."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import notify, print_json, print_table
from stillopen.model.errors import BadInputError
from stillopen.util import counted, storable

if TYPE_CHECKING:
    from stillopen.service.following import ListOf
    from stillopen.service.importing.rows import SheetRow
    from stillopen.service.lists import Plan
    from stillopen.store.database import Database

_REMOVALS_SHOWN = 50


class Answer(NamedTuple):
    """What the flags say about removals."""

    dry_run: bool
    yes: bool
    force: bool


def lists(
    invocation: Invocation,
    forget: Annotated[
        str | None, typer.Option(metavar="NAME", help="Delete this list, but keep its boards.")
    ] = None,
    json: Json = False,
) -> None:
    """Show the lists that `add --from` has read, and how many boards each holds."""
    from stillopen.service import lists
    from stillopen.service.importing.list_names import list_name

    with invocation.existing_database() as db:
        if forget is not None:
            held = lists.forget(db, list_name(forget), db.clock, by=invocation.actor)
            notify(f"Forgot the list, and kept its {counted(held, 'board')}.")
        elif json:
            print_json({"name": name, "boards": size} for name, size in lists.sizes(db).items())
        else:
            print_table(("List", "Boards"), lists.sizes(db).items(), "There are no lists yet.")


def naming(given: str | None, *, is_needed: bool) -> "ListOf":
    """A pipe has no name, so without `given` its rows count as added by hand."""
    from stillopen.service.importing.list_names import list_name

    name = None if given is None else list_name(given)

    @cache
    def name_for(file: str) -> str | None:
        path = Path(file)
        if path.is_file() and path.parts[:2] not in (("/", "dev"), ("/", "proc")):
            return list_name(storable(path.name).strip() or "list")
        if is_needed:
            raise BadInputError(f"--sync needs --list NAME to read from {file}")
        return None

    return lambda row: None if row.file is None else name or name_for(row.file)


def sync(
    invocation: Invocation,
    db: "Database",
    rows: list["SheetRow"],
    list_of: "ListOf",
    answer: Answer,
    show: Callable[..., None],
) -> None:
    from stillopen.service import lists

    settings = invocation.settings
    plan = lists.preview(db, settings, rows, db.clock, list_of)
    for name in plan.new_lists if plan.other_lists else ():
        others = ", ".join(plan.other_lists[:10])
        notify(f"note: the list {name!r} is new; --list NAME syncs one of the others: {others}")
    if not answer.dry_run:
        _confirm(plan, answer)
        confirmed = [each.id for each in plan.removals]
        by = invocation.actor
        plan = lists.sync(db, settings, rows, db.clock, list_of, confirmed=confirmed, by=by)
    elif plan.warning:
        notify(f"warning: {plan.warning}", level="warning")
    show(
        plan.results,
        always_shown=(lists.RENAMED, lists.UPDATED, lists.REMOVED, lists.KEPT, lists.HELD_BACK),
    )
    if any(each.outcome == lists.HELD_BACK for each in plan.dropped):
        raise typer.Exit(2)


def _confirm(plan: "Plan", answer: Answer) -> None:
    """Raises unless the removals may go ahead."""
    removals = plan.removals
    if not removals or (answer.yes and (answer.force or not plan.warning)):
        return
    for each in removals[:_REMOVALS_SHOWN]:
        name = each.board.company or each.board.name
        notify(f"to remove: {each.board.url} ({name}); {each.reason}")
    if len(removals) > _REMOVALS_SHOWN:
        notify(f"and {len(removals) - _REMOVALS_SHOWN:,} more, which --dry-run lists")
    what = counted(len(removals), "board")
    if answer.yes or not (sys.stdin and sys.stdin.isatty()):
        why = plan.warning or f"this would remove {what}"
        flags = "--yes --force" if plan.warning else "--yes"
        raise BadInputError(f"nothing was changed: {why}; to go ahead, give {flags}")
    if plan.warning:
        notify(f"warning: {plan.warning}", level="warning")
    jobs = counted(sum(each.live_jobs for each in removals), "live job")
    print(f"Remove {what}, and withdraw {jobs}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise BadInputError("nothing was changed")
