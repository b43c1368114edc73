"""The `add`, `track` and `remove` commands."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillopen.cli.options import From, Invocation, Json, Urls
from stillopen.cli.output import notify
from stillopen.model.errors import BadInputError
from stillopen.model.times import DateOrder
from stillopen.service.importing.cells import Wanted
from stillopen.service.importing.folders import is_folder, is_named_file, is_path, lists_in
from stillopen.service.importing.rows import OnHeader, ReadTable, SheetRow, read_links
from stillopen.service.importing.unused_columns import UNUSED_BY_ADD, UNUSED_BY_TRACK, UnusedColumns

if TYPE_CHECKING:
    from stillopen.store.database import Database

Unreadable = Callable[[BadInputError], None]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
Report = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write each row's outcome as CSV.")
]
ListName = Annotated[
    str | None, typer.Option("--list", metavar="NAME", help="The list's name. Default: its file's.")
]
Sync = Annotated[
    bool, typer.Option("--sync", help="Also rename, and remove what the list no longer holds.")
]
Yes = Annotated[bool, typer.Option("--yes", help="With --sync, remove without asking.")]
Force = Annotated[bool, typer.Option("--force", help="With --yes, even remove most of a list.")]


def add(
    invocation: Invocation,
    urls: Urls = None,
    from_: From = None,
    report: Report = None,
    dry_run: DryRun = False,
    json: Json = False,
    list_: ListName = None,
    sync: Sync = False,
    yes: Yes = False,
    force: Force = False,
) -> None:
    """Follow boards, career sites or bare domains. Sends nothing: the checker reads them."""
    from stillopen.cli import lists, outcomes
    from stillopen.service import following

    urls, from_ = urls_and_paths(urls, from_)
    if from_ is None and (sync or list_ is not None):
        raise BadInputError("--sync and --list need --from FILE")
    if (yes or force) and not sync:
        raise BadInputError("--yes and --force need --sync")
    list_of, unused = lists.naming(list_, is_needed=sync), UnusedColumns(UNUSED_BY_ADD)
    show = partial(outcomes.report, json=json, strict=from_ is None, file=report, dry_run=dry_run)
    if sync:
        # Every file is read to its end first, since a row that was not reached would be removed.
        every_row = list(read_given_links(urls, from_, report, on_header=unused, wanted="careers"))
        _say_unused(unused)
        with database_for(invocation, dry_run) as db:
            answer = lists.Answer(dry_run, yes, force)
            lists.sync(invocation, db, every_row, list_of, answer, show)
        return
    with (
        _rows_despite_bad_files(urls, from_, report, unused, "careers") as rows,
        database_for(invocation, dry_run) as db,
    ):
        settings, by = invocation.settings, invocation.actor
        show(following.add(db, settings, rows, db.clock, dry_run=dry_run, by=by, list_of=list_of))


def track(
    invocation: Invocation,
    urls: Urls = None,
    from_: From = None,
    report: Report = None,
    dates: Annotated[
        DateOrder | None, typer.Option(help="Whether 03/04/2026 has the day or the month first.")
    ] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Follow just these jobs. A file's `id`, `company` and `posted` are kept; `title` helps."""
    from stillopen.cli import outcomes
    from stillopen.service import following

    urls, from_ = urls_and_paths(urls, from_)
    with (
        _rows_despite_bad_files(urls, from_, report, UnusedColumns(UNUSED_BY_TRACK)) as rows,
        database_for(invocation, dry_run) as db,
    ):
        results = following.track(
            db,
            rows,
            invocation.settings,
            db.clock,
            dry_run=dry_run,
            by=invocation.actor,
            date_order=dates,
        )
        outcomes.report(results, json=json, strict=from_ is None, file=report, dry_run=dry_run)


def remove(
    invocation: Invocation, urls: Urls = None, from_: From = None, json: Json = False
) -> None:
    """Stop following boards or tracked jobs. Jobs are withdrawn; the evidence is kept."""
    from stillopen.cli import outcomes
    from stillopen.service import following

    urls, from_ = urls_and_paths(urls, from_)
    with _rows_despite_bad_files(urls, from_) as rows, invocation.existing_database() as db:
        results = following.remove(db, (row.url for row in rows), db.clock, by=invocation.actor)
        outcomes.report(results, json=json, strict=from_ is None)


def urls_and_paths(
    arguments: list[str] | None, paths: list[str] | None
) -> tuple[list[str], list[str] | None]:
    """Moves the files among the arguments to those that `--from` names."""
    # An option takes one value, so the rest of `--from *.csv` arrives among the arguments.
    more = [each for each in arguments or () if is_named_file(each) or (paths and is_path(each))]
    urls = [each for each in arguments or () if each not in more]
    return urls, [*(paths or ()), *more] or None


def read_given_links(
    urls: list[str] | None,
    paths: list[str] | None,
    report: str | None = None,
    unreadable: Unreadable | None = None,
    on_header: OnHeader | None = None,
    wanted: Wanted = "job",
    read_table: ReadTable | None = None,
) -> Iterable[SheetRow]:
    """The rows of every argument. A bad file raises, unless `unreadable` takes one of several."""
    urls, paths = urls_and_paths(urls, paths)
    if not urls and not paths:
        raise BadInputError("give at least one URL, or --from FILE")
    paths = paths or []
    files = _files_in(paths, unreadable if len(paths) > 1 else None)
    if report and any(Path(file).resolve() == Path(report).resolve() for file in files):
        raise BadInputError("--report would overwrite a file that --from names")
    given = (SheetRow(url) for url in urls)
    is_one_of_several = len(files) > 1 or len(paths) > 1
    read = partial(
        read_links,
        on_header=on_header,
        wanted=wanted,
        notify=lambda text: notify(f"stillopen: {text}"),
        read_table=read_table,
    )
    return chain(given, _rows_in(files, unreadable if is_one_of_several else None, read))


def _files_in(paths: list[str], unreadable: Unreadable | None) -> list[str]:
    files = []
    for path in paths:
        with _passing_errors_to(unreadable):
            lists, skipped = lists_in(path) if is_folder(path) else ([path], [])
            files += lists
            for each in skipped:
                notify(f"stillopen: skipped {each}; name it with --from to read it")
    return list(dict.fromkeys(files))


def _rows_in(
    files: list[str], unreadable: Unreadable | None, read: Callable[[str], Iterator[SheetRow]]
) -> Iterator[SheetRow]:
    for file in files:
        with _passing_errors_to(unreadable):
            yield from read(file)


@contextmanager
def _passing_errors_to(unreadable: Unreadable | None) -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        if unreadable is None:
            raise
        unreadable(error)


@contextmanager
def _rows_despite_bad_files(
    urls: list[str] | None,
    paths: list[str] | None,
    report: str | None = None,
    unused: UnusedColumns | None = None,
    wanted: Wanted = "job",
) -> Iterator[Iterable[SheetRow]]:
    """Reports a bad file among several and reads on, then exits 2 once the work is done."""
    count = 0

    def unreadable(error: BadInputError) -> None:
        nonlocal count
        count += 1
        notify(f"stillopen: {error}", level="error")

    yield read_given_links(urls, paths, report, unreadable, unused, wanted)
    if unused:
        _say_unused(unused)
    if count:
        raise BadInputError(f"{count:,} of the files could not be read; the others were")


def _say_unused(unused: UnusedColumns) -> None:
    for note in unused.notes:
        notify(f"note: {note}")


def database_for(invocation: Invocation, dry_run: bool) -> AbstractContextManager["Database"]:
    """A dry run must not create the database file."""
    return invocation.existing_database() if dry_run else invocation.open_database()
