"""Answers that came, but that their source could not read."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exists, func, select

from stillopen.model.observations import Outcome
from stillopen.model.vendors import VENDORS
from stillopen.store.checking.evidence import ObservationKind
from stillopen.store.reports.freshness import followed
from stillopen.store.tables import boards, observations

# These rules can fire on a 200 response, but do not mean that the format changed.
_NOT_FORMAT = ("maintenance", "too_large", "timeout")
_SEEN = observations.c
_AT_VENDOR = followed(None) & boards.c.source.in_(VENDORS)


@dataclass(frozen=True, slots=True)
class Unreadable:
    url: str
    detail: str
    failures: int


@dataclass(frozen=True, slots=True)
class Probes:
    answered: int
    unreadable: int
    boards: int
    """The number of boards with an unreadable probe."""
    url: str | None


def boards_read(conn: Connection, since: float) -> dict[str, int]:
    """By vendor, of boards that have parsed at some time."""
    query = select(boards.c.source, func.count()).where(_was_read(since))
    return dict(conn.execute(query.group_by(boards.c.source)).all())


def unreadable_boards(
    conn: Connection, since: float, known_since: float
) -> dict[str, list[Unreadable]]:
    """By vendor, those among `boards_read` whose newest answer did not parse, or not wholly."""
    of_board = (_SEEN.board_id == boards.c.id) & _SEEN.job_id.is_(None)
    newest = select(func.max(_SEEN.id)).where(of_board).correlate(boards).scalar_subquery()
    # An unchanged body is not parsed, so the answer before it still stands.
    last_parsed = select(_SEEN.rule).where(of_board, _SEEN.kind == ObservationKind.LISTING)
    last_parsed = last_parsed.where(_SEEN.rule != "unchanged").order_by(_SEEN.id.desc()).limit(1)
    did_not_parse = (boards.c.failures > 0) & exists().where(_SEEN.id == newest, _is_unreadable())
    no_longer_complete = boards.c.incomplete.is_not(None) & exists().where(
        of_board, _SEEN.complete, _SEEN.at >= known_since
    )
    lost_its_rows = last_parsed.scalar_subquery() == "unreadable_rows"
    query = select(boards.c.source, boards.c.url, boards.c.detail, boards.c.failures).where(
        _was_read(since),
        did_not_parse | ((boards.c.failures == 0) & (no_longer_complete | lost_its_rows)),
    )
    found = defaultdict(list)
    for source, *board in conn.execute(query.order_by(boards.c.id)):
        found[source].append(Unreadable(*board))
    return found


def probes(conn: Connection, since: float) -> dict[str, Probes]:
    """By vendor, of the probes that can prove a job gone and that got a proper answer."""
    unreadable = _is_unreadable()
    query = (
        select(
            boards.c.source,
            func.count(),
            func.count().filter(unreadable),
            func.count(_SEEN.board_id.distinct()).filter(unreadable),
            func.min(_SEEN.url).filter(unreadable),
        )
        .join_from(observations, boards)
        .where(
            _SEEN.at >= since, _SEEN.kind == ObservationKind.PROBE, _SEEN.trusted_probe, _AT_VENDOR
        )
        .where(unreadable | _SEEN.outcome.in_([Outcome.OPEN, Outcome.GONE]))
    )
    return {row[0]: Probes(*row[1:]) for row in conn.execute(query.group_by(boards.c.source))}


def _was_read(since: float) -> ColumnElement[bool]:
    return _AT_VENDOR & (boards.c.read_at >= since) & boards.c.verified_at.is_not(None)


def _is_unreadable() -> ColumnElement[bool]:
    came = _SEEN.status.between(200, 299) & _SEEN.rule.not_in(_NOT_FORMAT)
    return _SEEN.outcome.in_([Outcome.ERROR, Outcome.UNCLEAR]) & (came | (_SEEN.rule == "bug"))
