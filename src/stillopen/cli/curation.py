"""The commands that curate single jobs: `hide`, `unhide`, `edit` and `unlisted`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import echo, notify, print_json, print_table
from stillopen.model.errors import BadInputError

if TYPE_CHECKING:
    from stillopen.service.curation import Curated

_JOB_HELP = "A job's id, its start, slug or URL, or your own id."
Jobs = Annotated[list[str], typer.Argument(metavar="JOB...", help=_JOB_HELP)]


def _field(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Fields")


def hide(invocation: Invocation, jobs: Jobs, json: Json = False) -> None:
    """Take jobs off every list. They are still checked."""
    _set_hidden(invocation, jobs, json, hidden=True)


def unhide(invocation: Invocation, jobs: Jobs, json: Json = False) -> None:
    """List hidden jobs again."""
    _set_hidden(invocation, jobs, json, hidden=False)


def edit(
    invocation: Invocation,
    job: Annotated[str, typer.Argument(help=_JOB_HELP)],
    title: Annotated[str | None, _field("The title.")] = None,
    location: Annotated[str | None, _field("Such as 'Leeds, UK'. Filters follow it.")] = None,
    salary: Annotated[str | None, _field("Such as '€60,000 to €70,000 a year'.")] = None,
    remote: Annotated[str | None, _field("remote, hybrid or on_site.", "NAME")] = None,
    employment_type: Annotated[str | None, _field("Such as Part-time.", "NAME")] = None,
    seniority: Annotated[str | None, _field("Such as Senior.", "NAME")] = None,
    category: Annotated[str | None, _field("Such as Engineering.", "NAME")] = None,
    kind: Annotated[str | None, _field("job, talent_pool or test.", "NAME")] = None,
    department: Annotated[str | None, _field("The department.")] = None,
    apply_url: Annotated[str | None, _field("Where to apply.", "URL")] = None,
    undo: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Serve the employer's value again. Repeat it for more."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Undo all of the job's edits.")] = False,
    json: Json = False,
) -> None:
    """Correct a job's fields. An edit stays, whatever the employer publishes later."""
    from stillopen.service import curation
    from stillopen.service.audit_log import by_command
    from stillopen.service.edits import EDITABLE

    given = {
        "title": title,
        "location": location,
        "salary": salary,
        "remote": remote,
        "employment_type": employment_type,
        "seniority": seniority,
        "category": category,
        "kind": kind,
        "department": department,
        "apply_url": apply_url,
    }
    values = {name: value for name, value in given.items() if value is not None}
    named = [name.strip().replace("-", "_") for each in undo or () for name in each.split(",")]
    if not (values or named or reset):
        raise BadInputError("give a field to change, such as --title TEXT, or --undo or --reset")
    with invocation.existing_database() as db:
        undone = list(EDITABLE) if reset else named
        result = curation.edit(db, job, values, undone, db.clock, by_command())
    if json:
        print_json([result])
        return
    echo(f"{'Edited' if result['changed'] else 'Nothing changed in'} {_name(result)}")
    for each in result["edits"]:
        echo(f"  {each['field']}: {each['value']} (was: {each['original'] or 'none'})")
    _say_if_unlisted(result)


def unlisted(
    invocation: Invocation,
    reason: Annotated[
        Literal["hidden", "rules", "copy"] | None, typer.Option(help="Default: all three")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, metavar="N")] = 50,
    json: Json = False,
) -> None:
    """List the open jobs that are not listed, and why."""
    from stillopen.service.unlisted import unlisted_jobs

    with invocation.existing_database() as db, db.reading() as conn:
        found = unlisted_jobs(conn, [reason] if reason else [], 0, limit + 1)
    if json:
        print_json(found[:limit])
    else:
        rows = (
            (job["id"][:8], job["title"], job["company"], job["not_listed"]["detail"])
            for job in found[:limit]
        )
        print_table(("Id", "Title", "Company", "Why"), rows, "There are no such jobs.")
    if len(found) > limit:
        notify("There are more: use --limit.")


def _set_hidden(invocation: Invocation, names: list[str], json: bool, *, hidden: bool) -> None:
    from stillopen.service import curation
    from stillopen.service.audit_log import by_command
    from stillopen.service.why import look_up_job

    change = curation.hide if hidden else curation.unhide
    done, needless = ("Hid", "Already hidden:") if hidden else ("Unhid", "Was not hidden:")
    with invocation.existing_database() as db:
        # One mistyped name changes nothing.
        with db.reading() as conn:
            ids = [look_up_job(conn, name).public_id for name in names]
        for job_id in ids:
            result = change(db, job_id, db.clock, by_command())
            if json:
                print_json([result])
                continue
            echo(f"{done if result['changed'] else needless} {_name(result)}")
            if not hidden:
                _say_if_unlisted(result)


def _name(job: "Curated") -> str:
    return f"{job['title']} at {job['company']} ({job['id'][:8]})"


def _say_if_unlisted(job: "Curated") -> None:
    if job["not_listed"]:
        notify(f"It is not listed. {job['not_listed']['detail']}")
