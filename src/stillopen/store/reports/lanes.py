"""Queries about lanes and their boards, hosts and penalties, for the operator."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, select, true

from stillopen.model.jobs import Standing
from stillopen.model.times import FreshPeriod
from stillopen.model.vendors import VENDORS
from stillopen.store.budgets import endpoint_key
from stillopen.store.reports.freshness import BOARD_SINCE, followed, is_overdue
from stillopen.store.sql import AnyRow
from stillopen.store.tables import (
    boards,
    budgets,
    employer_names,
    employers,
    has_standing,
    hosts,
    jobs,
    observations,
)


def followed_ids(conn: Connection) -> Sequence[int]:
    query = select(boards.c.id).where(followed(None))
    return conn.scalars(query.order_by(boards.c.lane, boards.c.key)).all()


def boards_by_id(conn: Connection, ids: Collection[int]) -> dict[int, AnyRow]:
    return {row.id: row for row in conn.execute(select(boards).where(boards.c.id.in_(ids)))}


def jobs_by_board(conn: Connection) -> defaultdict[int, Counter[Standing]]:
    query = select(jobs.c.board_id, jobs.c.standing, func.count())
    counts: defaultdict[int, Counter[Standing]] = defaultdict(Counter)
    for board_id, standing, count in conn.execute(query.group_by(jobs.c.board_id, jobs.c.standing)):
        counts[board_id][Standing(standing)] = count
    return counts


def hosts_by_lane(conn: Connection) -> dict[str, int]:
    query = select(hosts.c.lane, func.count()).group_by(hosts.c.lane)
    return dict(conn.execute(query).all())


def is_lane(conn: Connection, lane: str) -> bool:
    queries = (
        select(table.c.lane).where(table.c.lane == lane).limit(1)
        for table in (boards, hosts, observations)
    )
    return any(conn.execute(query).first() for query in queries)


def vendor_at(conn: Connection, host: str) -> str | None:
    """Returns the vendor of a board on this host. DNS does not always reveal it."""
    query = select(boards.c.source).where(boards.c.host == host, boards.c.source.in_(VENDORS))
    return conn.execute(query.limit(1)).scalar()


def has_employer(which: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether a board has such an employer, whose name may be unlike the board's own."""
    query = select(employer_names.c.board_id).join_from(employer_names, employers)
    return boards.c.id.in_(query.where(which))


def has_words(words: str) -> ColumnElement[bool]:
    """Whether a board has these words in its name, its address or its employer's name."""
    if not words:
        return true()
    columns = (boards.c.url, boards.c.name, boards.c.company)
    text = sum((func.coalesce(each, "") + " " for each in columns), literal(""))
    is_named = employers.c.name.icontains(words, autoescape=True)
    return text.icontains(words, autoescape=True) | has_employer(is_named)


def which_boards(
    lane: str | None, words: str, overdue: FreshPeriod | None, among: Collection[int] | None
) -> ColumnElement[bool]:
    """Selects followed boards. With `overdue`, only those that were not verified in that period."""
    which = followed(lane) & has_words(words)
    if overdue:
        which &= is_overdue(overdue.now, overdue.target)
    if among is not None:
        # Literal numbers, since a lane can have more boards than a statement can have parameters.
        which &= boards.c.id.in_(bindparam("among", list(among), literal_execute=True))
    return which


def count_boards(conn: Connection, which: ColumnElement[bool]) -> int:
    return conn.execute(select(func.count()).select_from(boards).where(which)).scalar_one()


def boards_of(
    conn: Connection, which: ColumnElement[bool], offset: int, limit: int
) -> Sequence[AnyRow]:
    """Returns a page of boards with their `live_jobs`: failing first, then longest unverified."""
    order = (boards.c.failures == 0, BOARD_SINCE, boards.c.id)
    page = select(boards.c.id).where(which)
    is_live = has_standing(Standing.LIVE)
    live = select(func.count()).where(jobs.c.board_id == boards.c.id, is_live).scalar_subquery()
    query = select(boards, live.label("live_jobs")).where(
        boards.c.id.in_(page.order_by(*order).offset(offset).limit(limit))
    )
    return conn.execute(query.order_by(*order)).all()


def hosts_of(conn: Connection, lane: str, limit: int) -> Sequence[AnyRow]:
    """Returns the lane's hosts, each with any pause of its endpoint, which lanes can share."""
    key = literal(endpoint_key("")) + hosts.c.endpoint
    query = select(hosts, budgets.c.paused_until).outerjoin_from(
        hosts, budgets, budgets.c.key == key
    )
    return conn.execute(query.where(hosts.c.lane == lane).order_by(hosts.c.host).limit(limit)).all()


def count_hosts(conn: Connection, lane: str) -> int:
    return conn.execute(select(func.count()).where(hosts.c.lane == lane)).scalar_one()


def board(conn: Connection, lane: str, url: str) -> AnyRow | None:
    query = select(boards).where(boards.c.lane == lane, boards.c.url == url)
    return conn.execute(query.order_by(boards.c.removed_at.is_not(None)).limit(1)).first()


def job_ids_of(conn: Connection, board_id: int, offset: int, limit: int) -> Sequence[int]:
    """Returns a page of job ids: those in doubt, then other live ones, then the rest."""
    is_live = jobs.c.standing == Standing.LIVE.value
    order = (~is_live, ~(is_live & (jobs.c.gone > 0)), jobs.c.id.desc())
    query = select(jobs.c.id).where(jobs.c.board_id == board_id).order_by(*order)
    return conn.scalars(query.offset(offset).limit(limit)).all()
