"""`retract` and `release`."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from stillopen.model.errors import BadInputError
from stillopen.model.schedule import Timing
from stillopen.model.times import Clock
from stillopen.store import incidents, repair, tracking
from stillopen.store.database import Database
from stillopen.store.repair import Selection
from stillopen.store.reports import overview


@dataclass(slots=True)
class Retracted:
    dry_run: bool
    observations: int = 0
    boards: int = 0
    jobs_recomputed: int = 0
    reopened: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Released:
    jobs: int
    incident_ended: bool = False


def retract(db: Database, selection: Selection, clock: Clock, *, dry_run: bool) -> Retracted:
    """A board at a time, so that the checker never waits long. Repeating it is harmless."""
    if selection == Selection():
        raise BadInputError("say what to retract: --lane, --board, --outcome, --since or --until")
    if selection.since and selection.until and selection.since > selection.until:
        raise BadInputError("--since is later than --until")
    with db.reading() as conn:
        if selection.lane is not None:
            require_lane(conn, selection.lane)
        board_ids = repair.boards_selected(conn, selection)
    total = Retracted(dry_run, boards=len(board_ids))
    for board_id in board_ids:
        with db.writing() as conn:
            done = repair.retract(conn, selection, board_id, clock())
            total.observations += done.observations
            total.jobs_recomputed += done.recomputed
            total.reopened += [
                {"id": tracking.public_id_of(conn, job.id), "title": job.title, "url": job.url}
                for job in done.reopened
            ]
            if dry_run:
                conn.rollback()
    return total


def release_lane(db: Database, lane: str, timing: Timing, clock: Clock) -> Released:
    with db.writing() as conn:
        require_lane(conn, lane)
        ended = incidents.end(conn, lane, clock(), "release")
        board_ids = repair.doubting_boards(conn, lane)
    return Released(sum(release_board(db, each, timing, clock).jobs for each in board_ids), ended)


def release_board(db: Database, board_id: int, timing: Timing, clock: Clock) -> Released:
    with db.writing() as conn:
        return Released(repair.release(conn, board_id, timing, clock()))


def require_lane(conn: Connection, lane: str) -> None:
    if not overview.is_lane(conn, lane):
        raise BadInputError(f"there is no lane {lane!r}; see `stillopen lanes`")
