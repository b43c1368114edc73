"""The read-only commands: `jobs`, `boards`, `lanes` and `why`."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from stillopen.cli.diagnoses import lines_of
from stillopen.cli.options import Invocation, Json
from stillopen.cli.output import echo, notify, print_json, print_table
from stillopen.model.errors import BadInputError
from stillopen.model.times import FreshPeriod

_JOBS_SHOWN = 50
_NOTHING_FOLLOWED = "Nothing is followed yet; start with `stillopen add URL`."


def jobs(
    invocation: Invocation,
    status: Literal["live", "closed", "any"] = "live",
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**12, metavar="N", help="Default: 50 in a table, all with --json."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """List jobs, newest first."""
    from stillopen.model.query import JobQuery, Status
    from stillopen.service.jobs import all_jobs

    with invocation.existing_database() as db:
        found = all_jobs(
            db,
            JobQuery(Status(status), with_description=json),
            FreshPeriod(db.clock(), invocation.settings.target),
        )
        if json:
            print_json(islice(found, limit))
            return
        rows = (
            (
                job["id"][:8],
                job["title"],
                job["company"],
                job["location"],
                f"closed {job['closed_at']} ({job['closed_reason']})"
                if job["closed_at"]
                else f"live, seen {job['last_verified_at'] or 'never'}",
            )
            for job in islice(found, limit or _JOBS_SHOWN)
        )
        if_empty = "No jobs." if status == "any" else f"No {status} jobs."
        print_table(("Id", "Title", "Company", "Location", "Status"), rows, if_empty)
        if next(found, None):
            notify("There are more: use --limit or --json.")


def boards(
    invocation: Invocation,
    failing: Annotated[
        bool, typer.Option("--failing", help="Only employers that need you, with what to do.")
    ] = False,
    json: Json = False,
) -> None:
    """List the followed boards, and how each one's last check went."""
    from stillopen.service import status

    if failing:
        _failing(invocation, json)
        return
    with invocation.existing_database() as db, db.reading() as conn:
        found = status.boards(conn, invocation.settings, db.clock())
        if json:
            print_json(found)
            return
        columns = ("url", "lane", "state", "live_jobs", "closed_jobs", "last_checked_at")
        rows = ([*(board[name] for name in columns), _notes(board)] for board in found)
        headings = ("Board", "Lane", "State", "Live", "Closed", "Checked", "Notes")
        print_table(headings, rows, _NOTHING_FOLLOWED)


def lanes(
    invocation: Invocation,
    explain: Annotated[
        str | None, typer.Option(metavar="HOST", help="Show why this host is in its lane.")
    ] = None,
    json: Json = False,
) -> None:
    """List the lanes: one for each server, with its budget and any pause."""
    from stillopen.service import status

    if explain is not None:
        _explain(invocation, explain, json)
        return
    with invocation.existing_database() as db, db.reading() as conn:
        found = status.lanes(conn, invocation.settings, db.clock())
        if json:
            print_json(found)
            return
        columns = ("lane", "state", "rate", "hosts", "boards", "live_jobs", "requests")
        rows = ([*(lane[name] for name in columns), _notes(lane)] for lane in found)
        headings = ("Lane", "State", "Rate/s", "Hosts", "Boards", "Live", "Requests", "Notes")
        print_table(headings, rows, _NOTHING_FOLLOWED)


def why(
    invocation: Invocation,
    job: Annotated[
        str,
        typer.Argument(
            help="A job's id, its start, slug or URL, or your own id; or an employer's URL or name."
        ),
    ],
    json: Json = False,
) -> None:
    """Tell a job's story from its evidence, or what is wrong with an employer."""
    from stillopen.service import diagnoses
    from stillopen.service.why import look_up_job, story_of

    with invocation.existing_database() as db, db.reading() as conn:
        try:
            row = look_up_job(conn, job)
        except BadInputError:
            if employers := diagnoses.look_up(conn, invocation.settings, db.clock(), job):
                _tell_of([each.as_json() for each in employers], json)
                return
            raise
        story = story_of(conn, row, invocation.settings.target, db.clock())
    if json:
        print_json([story])
        return
    echo(f"{story.title} at {story.company} ({story.id})")
    echo(story.url)
    echo(story.summary)
    for line in lines_of(story.overdue) if story.overdue else ():
        echo(line)
    for edit in story.edits:
        echo(f"  {edit['field']}: {edit['value']} (was: {edit['original'] or 'none'})")
    echo("")
    for chapter in story.evidence:
        repeats = f"({chapter.times} times, until {chapter.last_at})" if chapter.times > 1 else ""
        words = (chapter.says, repeats, chapter.effect, "[retracted]" if chapter.void else "")
        echo(f"{chapter.at}  {chapter.outcome or '':<7}  {' '.join(filter(None, words))}")


def _failing(invocation: Invocation, json: bool) -> None:
    from stillopen.service import status

    with invocation.existing_database() as db, db.reading() as conn:
        census, rows = status.failing(conn, invocation.settings, db.clock())
        _tell_of(rows, json)
    waiting = " `stillopen boards` says what they wait for." if census.waiting else ""
    notify(f"{census}.{waiting}" if census.total else _NOTHING_FOLLOWED)


def _tell_of(employers: Iterable[dict[str, Any]], json: bool) -> None:
    if json:
        print_json(employers)
        return
    for number, employer in enumerate(employers):
        if number:
            echo("")
        echo(f"{employer['name']} ({employer['url']})")
        for line in lines_of(employer):
            echo(f"  {line}")


def _explain(invocation: Invocation, host: str, json: bool) -> None:
    import asyncio

    from stillopen.service.status import explain_lane

    async def explain() -> dict[str, Any]:
        async with invocation.open_network() as network:
            return await explain_lane(db, network, invocation.settings, host)

    with invocation.existing_database() as db:
        found = asyncio.run(explain())
    if json:
        print_json([found])
        return
    echo(f"{found['host']} is in lane {found['lane']}, because {found['why']}.")
    echo(f"DNS:      {' -> '.join(found['chain'])} -> {', '.join(found['addresses'])}")
    if found["endpoint"]:
        echo(f"Endpoint: {found['endpoint']}, whose budget it shares with any lane that ends there")
    else:
        echo(f"Endpoint: none, as {found['shared_edge']} is a shared edge")
    echo(f"Rate:     {found['rate']:g} a second")
    if found["paused_until"]:
        echo(f"Paused:   until {found['paused_until']}")
    if found["from_memory_because"]:
        notify(f"This is as it was last seen: {found['from_memory_because']}")


def _notes(row: dict[str, Any]) -> str:
    # The diagnosis quotes whatever the last read said of a problem.
    is_diagnosed = row["problem"] is not None
    notes = {
        "discovery": (row.get("discovery") or "").replace("_", " "),
        "detail": "{detail}" if row.get("discovery") and not is_diagnosed else "",
        "problem": "{problem}: {diagnosis}",
        "fallback": "{fallback}" if row["problem"] != "fallback" else "",
        "failing_boards": "boards that need you: {failing_boards}",
        "overdue": "unverified for longer than the target",
        "overdue_boards": "boards over the target: {overdue_boards}",
        "held_jobs": "{held_jobs} held until {held_until} ({hold}): {held_because}",
        "own_trouble_until": "this machine's network seems to be at fault: nothing closes until "
        "{own_trouble_until} at the latest",
        "incident_until": "incident: nothing closes until {incident_until} at the latest",
    }
    shown = (note.format(**row) for name, note in notes.items() if note and row.get(name))
    return "; ".join(note.removesuffix(".") for note in shown)
