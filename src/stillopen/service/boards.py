"""Following and unfollowing boards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from stillopen.model.boards import Board
from stillopen.model.errors import BadInputError
from stillopen.model.lanes import find_lane
from stillopen.model.page_ids import tracked_url
from stillopen.model.times import Clock
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.sources.careers import single
from stillopen.sources.lookup import locate_board, locate_job
from stillopen.store import following, tracking
from stillopen.store.database import Database
from stillopen.store.statements import batches

REFUSED = "needs_a_look"


@dataclass(frozen=True, slots=True)
class Result:
    url: str
    """As given."""
    outcome: str
    reason: str = ""
    board: Board | None = None
    id: str | None = None


def add(db: Database, settings: Settings, urls: Iterable[str], clock: Clock) -> Iterator[Result]:
    """One result for each URL, in order. Sends nothing: reading is the checker's work."""
    for batch in batches(urls):
        found = [_board_or_reason(url) for url in batch]
        wanted = [
            (board, find_lane([board.host], settings.lanes).name)
            for board in found
            if isinstance(board, Board)
        ]
        with db.writing() as conn:
            outcomes = iter(following.add_boards(conn, wanted, clock()))
        for url, board in zip(batch, found, strict=True):
            if isinstance(board, Board):
                yield Result(url, next(outcomes), board=board)
            else:
                yield Result(url, REFUSED, board)


def remove(db: Database, urls: Iterable[str], clock: Clock) -> Iterator[Result]:
    for url in urls:
        try:
            with db.writing() as conn:
                result = _remove(conn, url, clock())
        except BadInputError as error:
            result = Result(url, REFUSED, str(error))
        yield result


def _remove(conn: Connection, text: str, now: float) -> Result:
    url = parse_url(text)
    located = locate_board(url)
    if tracking.untrack(conn, tracked_url(url), now):
        return Result(text, "untracked", board=locate_job(url).board)
    board_id = find(conn, text)
    if located.handle:
        # Far more would go than was named.
        raise BadInputError(f"{url} is not tracked; to remove its whole board: {located.board.url}")
    withdrawn = following.remove_board(conn, board_id, now)
    return Result(text, "removed", f"live jobs withdrawn: {withdrawn}", located.board)


def find(conn: Connection, text: str) -> int:
    """A followed board, or the host of tracked pages."""
    url = parse_url(text)
    named = [locate_board(url).board, *([single.job_at(url).board] if url.path == "/" else [])]
    for board in named:
        if board_id := following.find_board(conn, board):
            return board_id
    raise BadInputError(f"{named[0].url} is not followed; see `stillopen boards`")


def _board_or_reason(url: str) -> Board | str:
    try:
        return locate_board(parse_url(url)).board
    except BadInputError as error:
        return str(error)
