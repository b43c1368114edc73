"""`review`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import print_json, print_table, say, tell
from stillopen.model.errors import BadInputError
from stillopen.model.times import format_time
from stillopen.util import counted

if TYPE_CHECKING:
    from stillopen.model.findings import Review
    from stillopen.store.database import Database

_NONE_YET = "No review is stored yet; `stillopen review` makes one."


def review(
    call: Invocation,
    last: Annotated[bool, typer.Option("--last", help="Show the newest stored review.")] = False,
    history: Annotated[bool, typer.Option("--history", help="List the stored reviews.")] = False,
    audit_all: Annotated[
        bool, typer.Option("--all", help="Audit every closed job, however many there are.")
    ] = False,
    json: Json = False,
) -> None:
    """Look for trouble in the last day's checking. Exits 1 if any is serious."""
    from stillopen.service import reviews

    if last + history + audit_all > 1:
        raise BadInputError("give only one of --last, --history and --all")
    with call.open_database() as db:
        if history:
            _list(reviews.history(db), json)
            return
        if last:
            made = reviews.latest(db)
            if made is None:
                tell(_NONE_YET)
                return
            _show(made, json)
        else:
            made = reviews.review(db, call.settings, db.clock(), audit_all=audit_all)
            _show(made, json)
            _post(call, db)
    if made.serious:
        raise typer.Exit(1)


def _show(made: "Review", json: bool) -> None:

    if json:
        print_json({"at": format_time(made.at), **asdict(each)} for each in made.findings)
    else:
        for finding in made.findings:
            say(f"{'SERIOUS' if finding.serious else 'warning'} ({finding.kind}) {finding.summary}")
            say(f"  Next: {finding.advice}")
            for line in (finding.setting or "").splitlines():
                say(f"    {line}")
            say("")
    serious = sum(each.serious for each in made.findings)
    found = f"{counted(len(made.findings), 'finding')}, {serious} serious"
    tell(f"Reviewed at {format_time(made.at)}: {found if made.findings else 'nothing found'}.")


def _list(stored: "list[Review]", json: bool) -> None:
    if json:
        print_json(each.as_json() for each in stored)
        return
    rows = (
        (
            format_time(each.at),
            len(each.findings),
            sum(finding.serious for finding in each.findings),
            ", ".join(dict.fromkeys(finding.kind for finding in each.findings)),
        )
        for each in stored
    )
    print_table(("At", "Findings", "Serious", "Kinds"), rows, _NONE_YET)


def _post(call: Invocation, db: "Database") -> None:
    if not call.settings.review_webhook:
        return
    from stillopen.cli.event_loop import run_until_stopped
    from stillopen.service.delivery import post_due_reviews

    async def work() -> None:
        async with call.open_network() as network:
            await post_due_reviews(db, network, call.settings)

    if signal := run_until_stopped(work()):
        raise typer.Exit(128 + signal)
