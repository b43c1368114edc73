"""Following boards, tracking single jobs by their URLs, and removing either."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat, takewhile
from unicodedata import normalize

from sqlalchemy import Connection
from yarl import URL

from stillopen.checker.saving import job_to_track
from stillopen.model.boards import Board, Located
from stillopen.model.checks import JobLink
from stillopen.model.errors import BadInputError
from stillopen.model.lanes import edge_of_name, registrable_domain
from stillopen.model.times import Clock
from stillopen.model.urls import parse_url, tracked_url
from stillopen.model.vendors import aggregator_of, vendor_of, why_not_read
from stillopen.service.importing.rows import SheetRow
from stillopen.settings import Settings
from stillopen.sources.careers import page
from stillopen.sources.careers.scope import speaks_of_jobs
from stillopen.sources.kit.urls import site_board
from stillopen.sources.locate import hosted_by, likely_lane, locate_board
from stillopen.store.checking import boards, discoveries, tracking
from stillopen.store.checking.boards import Added
from stillopen.store.database import Database
from stillopen.util import batches, storable

REFUSED = "needs_a_look"
AWAITING_DISCOVERY = "awaiting_discovery"
# Each commit rewrites the index pages that it touched, which in a large table is one for each row.
# So batches grow with the import, but never hold the write lock for more than a few seconds.
_BATCH_SIZES = range(10_000, 60_001, 2_500)


@dataclass(frozen=True, slots=True)
class Result:
    url: str
    """The URL as the user gave it."""
    outcome: str
    reason: str = ""
    board: Board | None = None
    id: str | None = None
    row: int | None = None
    file: str | None = None


def add(
    db: Database,
    settings: Settings,
    rows: Iterable[str | SheetRow],
    clock: Clock,
    *,
    dry_run: bool = False,
) -> Iterator[Result]:
    """Yields one result per row, in order. It sends no requests; the checker does that later."""
    # A dry run rolls back each batch, so it must remember the boards of earlier batches.
    already_seen: set[tuple[str, str]] = set()
    for batch in _growing_batches(SheetRow(row) if isinstance(row, str) else row for row in rows):
        parsed = [_board_or_reason(row) for row in batch]
        valid = [
            (board, likely_lane(board, settings.lanes))
            for board in parsed
            if isinstance(board, Board)
        ]
        with db.exclusive() as conn:
            outcomes = iter(boards.add_boards(conn, valid, clock()))
            if dry_run:
                conn.rollback()
        for row, board in zip(batch, parsed, strict=True):
            if not isinstance(board, Board):
                yield Result(row.url, REFUSED, board, id=row.id, row=row.number, file=row.file)
                continue
            outcome = next(outcomes)
            if dry_run:
                outcome = (
                    Added.ALREADY_FOLLOWED if (board.source, board.key) in already_seen else outcome
                )
                already_seen.add((board.source, board.key))
            told = _outcome_and_reason(outcome, board)
            yield Result(row.url, *told, board, row.id, row.number, row.file)


def _growing_batches(rows: Iterator[SheetRow]) -> Iterator[list[SheetRow]]:
    sizes = chain(_BATCH_SIZES, repeat(_BATCH_SIZES[-1]))
    return takewhile(bool, (list(islice(rows, size)) for size in sizes))


def _outcome_and_reason(outcome: Added, board: Board) -> tuple[str, str]:
    if hosted_by(board):
        return outcome, ""
    if vendor := vendor_of(board.host):
        limit = why_not_read(board.host) or "this is read only as a career site"
        return outcome, f"{vendor} is recognised, but {limit}"
    return AWAITING_DISCOVERY if outcome is Added.ADDED else outcome, ""


def remove(db: Database, urls: Iterable[str], clock: Clock) -> Iterator[Result]:
    for url in urls:
        try:
            with db.exclusive() as conn:
                result = _remove(conn, url, clock())
        except BadInputError as error:
            result = Result(url, REFUSED, str(error))
        yield result


def _remove(conn: Connection, text: str, now: float) -> Result:
    url = parse_url(text)
    located = _locate_stored(url)
    if tracking.untrack(conn, tracked_url(url), now):
        board = located.board if located.handle else page.job_at(url).board
        return Result(text, "untracked", board=board)
    board_id = find_board(conn, text)
    if located.handle:
        # The URL names one job, so removing its whole board would be a surprise.
        raise BadInputError(f"{url} is not tracked; to remove its whole board: {located.board.url}")
    board_ids = [board_id, *discoveries.forget(conn, board_id)]
    withdrawn = sum(boards.remove_board(conn, each, now) for each in board_ids)
    for each in board_ids:
        discoveries.match_copies(conn, each, now)
    return Result(text, "removed", f"live jobs withdrawn: {withdrawn}", located.board)


def find_board(conn: Connection, text: str) -> int:
    """The id of a followed board, or of the board that groups a host's tracked pages."""
    url = parse_url(text)
    # A career site's address may name a vendor's board that it has not moved to yet.
    candidates = [_locate_stored(url).board, site_board(url)]
    candidates += [page.job_at(url).board] if url.path == "/" else []
    for board in candidates:
        if board_id := boards.find_board(conn, board):
            return board_id
    if board_id := boards.find_by_url(conn, str(url)):
        return board_id
    raise BadInputError(f"{candidates[0].url} is not followed; see `stillopen boards`")


def _locate_stored(url: URL) -> Located:
    """An earlier version may have stored a site that we now know to be an aggregator."""
    return Located(site_board(url)) if aggregator_of(url.raw_host or "") else locate_board(url)


def _board_or_reason(row: SheetRow) -> Board | str:
    if not row.url:
        return "the row has no URL or domain" + (f" for {row.company}" if row.company else "")
    try:
        board = locate_board(parse_url(row.url)).board
    except BadInputError as error:
        return str(error)
    company = " ".join(storable(normalize("NFC", row.company or ""), 200).split()) or None
    return replace(
        board,
        company=company,
        website=_website(row.website or ("" if hosted_by(board) else row.url)),
    )


def _website(text: str) -> str | None:
    """The employer's own website, or None if the host is a vendor, platform or aggregator."""
    try:
        host = (text and parse_url(text).raw_host) or ""
    except BadInputError:
        return None
    if not host or vendor_of(host) or aggregator_of(host) or edge_of_name(host):
        return None
    label, _, rest = host.partition(".")
    # Any other subdomain may be one tenant of a platform that we do not know.
    is_prefix = host != registrable_domain(host) and (label == "www" or speaks_of_jobs(label))
    return f"https://{rest if is_prefix else host}"


def track(
    db: Database,
    links: Iterable[JobLink],
    settings: Settings,
    clock: Clock,
    *,
    dry_run: bool = False,
) -> Iterator[Result]:
    """Yields one result per link, in order. It sends no requests; the checker does that later."""
    for batch in batches(links):
        parsed = [_job_or_reason(link, settings) for link in batch]
        with db.exclusive() as conn:
            valid = [each for each in parsed if not isinstance(each, str)]
            outcomes = iter(tracking.track(conn, valid, clock()))
            if dry_run:
                conn.rollback()
        for link, each in zip(batch, parsed, strict=True):
            row, file = (link.number, link.file) if isinstance(link, SheetRow) else (None, None)
            if isinstance(each, str):
                yield Result(link.url, REFUSED, each, id=link.id, row=row, file=file)
            else:
                yield Result(
                    link.url, next(outcomes), board=each.board, id=link.id, row=row, file=file
                )


def _job_or_reason(link: JobLink, settings: Settings) -> tracking.JobToTrack | str:
    try:
        return job_to_track(link, settings)
    except BadInputError as error:
        return str(error)
