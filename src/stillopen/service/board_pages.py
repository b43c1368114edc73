"""The followed boards, in the shape that the API gives to admin keys."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.problems import Problem, State
from stillopen.model.times import format_optional_time, format_time
from stillopen.review.employers import diagnose
from stillopen.service import diagnoses
from stillopen.service.boards import BoardNotFoundError
from stillopen.service.importing.list_names import list_name
from stillopen.service.parameters import BOOLEAN, PRINTABLE, Parameter, one_of
from stillopen.settings import Settings
from stillopen.store.checking import lists
from stillopen.store.reports import employers, followed, symptoms

BOARD_FILTERS = (
    Parameter("q", PRINTABLE, "Text in the board's name or URL."),
    Parameter("source", PRINTABLE, "A vendor's name, `site` or `page`."),
    Parameter("lane", PRINTABLE, "As `stillopen lanes` shows it."),
    Parameter("list", PRINTABLE, "The name of a list that holds the board."),
    Parameter("tracked_only", BOOLEAN, "Whether only its tracked jobs are followed."),
    Parameter("health", one_of(State), "Gives one board for each employer in this state."),
    Parameter("problem", one_of(Problem), "The same for employers that need you for this reason."),
)


class Board(TypedDict):
    id: int
    url: str
    name: str
    website: str | None
    source: str
    lane: str
    tracked_only: bool
    lists: list[str]
    found_boards: list[int]
    live_jobs: int
    added_at: str
    last_checked_at: str | None
    last_verified_at: str | None
    health: State
    problem: Problem | None
    diagnosis: str
    advice: str | None
    since: str | None
    next_try_at: str | None


class BoardPage(TypedDict):
    data: list[Board]
    next_cursor: str | None
    has_more: bool


def page_of_boards(
    conn: Connection,
    settings: Settings,
    now: float,
    filters: Mapping[str, Any],
    after: int,
    limit: int,
) -> BoardPage:
    """`filters` holds the values of `BOARD_FILTERS`, and `after` is a `next_cursor`."""
    query = followed.BoardQuery(
        filters.get("q", ""),
        filters.get("source"),
        filters.get("lane"),
        list_name(filters["list"]) if "list" in filters else None,
        filters.get("tracked_only"),
    )
    matching = followed.board_ids(conn, query, after)
    health, problem = filters.get("health"), filters.get("problem")
    if health or problem:
        census, found = diagnoses.census(conn, settings, now), employers.families(conn).found
        matching = (
            each
            for each in matching
            if each not in found
            and health in (None, census.state_of(each))
            and problem in (None, census.needing.get(each))
        )
    ids = list(islice(matching, limit + 1))
    has_more = len(ids) > limit
    return BoardPage(
        data=boards_with(conn, settings, now, ids[:limit]),
        next_cursor=str(ids[limit - 1]) if has_more else None,
        has_more=has_more,
    )


def require_board(conn: Connection, settings: Settings, now: float, board_id: int) -> Board:
    for board in boards_with(conn, settings, now, [board_id]):
        return board
    raise BoardNotFoundError


def boards_with(
    conn: Connection, settings: Settings, now: float, ids: Sequence[int]
) -> list[Board]:
    """Those of these boards that are followed. A site has the diagnosis of the whole employer."""
    rows, families = followed.boards_with(conn, ids), employers.families(conn)
    live, holding = employers.live_jobs(conn, rows), lists.holding(conn, rows)
    conditions = symptoms.conditions(conn, now, settings.target)
    described = []
    for employer in diagnose(conn, families, sorted(rows), conditions):
        row, found = rows[employer.id], employer.diagnosis
        described.append(
            Board(
                id=row.id,
                url=row.url,
                name=employer.name,
                website=row.website,
                source=row.source,
                lane=row.lane,
                tracked_only=row.tracked_only,
                lists=holding[row.id],
                found_boards=[each.id for each in employer.boards[1:]],
                live_jobs=live.get(row.id, 0),
                added_at=format_time(row.added_at),
                last_checked_at=format_optional_time(row.read_at),
                last_verified_at=format_optional_time(row.verified_at),
                health=found.state,
                problem=found.problem,
                diagnosis=found.summary,
                advice=found.advice,
                since=format_optional_time(found.since),
                next_try_at=format_optional_time(found.next_try_at),
            )
        )
    return described
