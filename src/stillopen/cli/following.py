"""The `add`, `track` and `remove` commands."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import SheetRow

if TYPE_CHECKING:
    from stillopen.store.database import Database

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
Report = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write each row's outcome as CSV.")
]


def add(
    invocation: Invocation,
    urls: Urls = None,
    from_: From = None,
    report: Report = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Follow boards, career sites or bare domains. Sends nothing: the checker reads them."""
    from stillopen.cli import outcomes
    from stillopen.service import following

    rows = read_given_links(urls, from_, report)
    with database_for(invocation, dry_run) as db:
        results = following.add(db, invocation.settings, rows, db.clock, dry_run=dry_run)
        outcomes.report(results, json=json, strict=from_ is None, file=report, dry_run=dry_run)


def track(
    invocation: Invocation,
    urls: Urls = None,
    from_: From = None,
    report: Report = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Follow just these jobs. A file's `id` column is kept with each, and its `title` helps."""
    from stillopen.cli import outcomes
    from stillopen.service import following

    rows = read_given_links(urls, from_, report)
    with database_for(invocation, dry_run) as db:
        results = following.track(db, rows, invocation.settings, db.clock, dry_run=dry_run)
        outcomes.report(results, json=json, strict=from_ is None, file=report, dry_run=dry_run)


def remove(
    invocation: Invocation, urls: Urls = None, from_: From = None, json: Json = False
) -> None:
    """Stop following boards or tracked jobs. Jobs are withdrawn; the evidence is kept."""
    from stillopen.cli import outcomes
    from stillopen.service import following

    links = (row.url for row in read_given_links(urls, from_))
    with invocation.open_database() as db:
        outcomes.report(following.remove(db, links, db.clock), json=json, strict=from_ is None)


def read_given_links(
    urls: list[str] | None, file: str | None, report: str | None = None
) -> Iterable[SheetRow]:
    from stillopen.service.importing.rows import read_links

    if not urls and file is None:
        raise BadInputError("give at least one URL, or --from FILE")
    if file and report and Path(file).resolve() == Path(report).resolve():
        raise BadInputError("--report would overwrite the file that --from names")
    return chain(map(SheetRow, urls or ()), () if file is None else read_links(file))


def database_for(invocation: Invocation, dry_run: bool) -> AbstractContextManager["Database"]:
    """A dry run must not create the database file."""
    from stillopen.service.databases import open_without_creating

    return open_without_creating(invocation.settings.db) if dry_run else invocation.open_database()
