"""Follows the employers of a sheet or a pasted list that came from a browser."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from stillopen.model.errors import BadInputError
from stillopen.model.times import Clock
from stillopen.service import following
from stillopen.service.following import Result
from stillopen.service.importing.rows import SheetRow, read_links
from stillopen.service.tasks import Progress
from stillopen.settings import Settings
from stillopen.store import chores
from stillopen.store.database import Database
from stillopen.store.reports import employers

_PASTED = "the pasted text"


@dataclass(frozen=True, slots=True)
class Upload:
    pasted: str = ""
    file_name: str = ""
    content: bytes = b""
    list_name: str = ""
    sync: bool = False


class Row(NamedTuple):
    number: int | None
    given: str
    outcome: str
    reason: str
    name: str | None
    board_url: str | None
    source: str | None


@dataclass(frozen=True, slots=True)
class Report:
    """What an upload would do, or did."""

    upload: Upload
    rows: list[Row] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why it could not be read at all."""


class FirstReads(NamedTuple):
    unread: int
    boards: int
    is_checker_running: bool


def preview(
    db: Database, settings: Settings, upload: Upload, clock: Clock, progress: Progress
) -> Report:
    if not (upload.file_name or upload.pasted.strip()):
        raise BadInputError("paste at least one address, or choose a file")
    results = following.add(db, settings, _rows_in(upload), clock, dry_run=True)
    return Report(upload, _collect(results, progress, None))


def apply(
    db: Database,
    settings: Settings,
    previewed: Report,
    clock: Clock,
    progress: Progress,
    *,
    by: str,
) -> Report:
    results = following.add(db, settings, _rows_in(previewed.upload), clock, by=by)
    rows = _collect(results, progress, len(previewed.rows))
    return replace(previewed, upload=replace(previewed.upload, content=b""), rows=rows)


def first_reads(db: Database, now: float) -> FirstReads:
    with db.reading() as conn:
        is_running = chores.checker_status(conn, now).running > 0
        return FirstReads(employers.count_unread(conn), employers.count_boards(conn), is_running)


def _rows_in(upload: Upload) -> Iterator[SheetRow]:
    sources = [(upload.file_name, upload.content)] if upload.file_name else []
    sources += [(_PASTED, upload.pasted.encode())] if upload.pasted.strip() else []
    for name, content in sources:
        with TemporaryDirectory() as folder:
            (path := Path(folder, "upload")).write_bytes(content)
            try:
                yield from read_links(str(path))
            except BadInputError as error:
                raise BadInputError(str(error).replace(str(path), name)) from None


def _collect(results: Iterator[Result], progress: Progress, total: int | None) -> list[Row]:
    rows = []
    progress(0, total)
    for each in results:
        board = (
            (each.board.company, each.board.url, each.board.source) if each.board else (None,) * 3
        )
        rows.append(Row(each.row, each.url, str(each.outcome), each.reason, *board))
        progress(len(rows), total)
    return rows
