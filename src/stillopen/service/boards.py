"""Following and unfollowing boards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stillopen.model.boards import Board
from stillopen.model.errors import BadInputError
from stillopen.model.lanes import find_lane
from stillopen.model.times import Clock
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.sources.lookup import locate_board
from stillopen.store import following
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
        board = _board_or_reason(url)
        if not isinstance(board, Board):
            yield Result(url, REFUSED, board)
            continue
        with db.writing() as conn:
            board_id = following.find_board(conn, board)
            withdrawn = 0 if board_id is None else following.remove_board(conn, board_id, clock())
        if board_id is None:
            yield Result(url, REFUSED, f"{board.url} is not followed; see `stillopen boards`")
        else:
            yield Result(url, "removed", f"live jobs withdrawn: {withdrawn}", board)


def _board_or_reason(url: str) -> Board | str:
    try:
        return locate_board(parse_url(url)).board
    except BadInputError as error:
        return str(error)
