"""Counts across boards and lanes, for the operator."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection, func, select

from stillopen.model.standing import Standing
from stillopen.model.vendors import VENDOR_DOMAINS
from stillopen.store.statements import AnyRow
from stillopen.store.tables import boards, hosts, jobs, observations


def followed_boards(conn: Connection) -> Iterator[AnyRow]:
    query = select(boards).where(boards.c.removed_at.is_(None))
    yield from conn.execute(query.order_by(boards.c.lane, boards.c.key))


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
    """The vendor that hosts a board here, which DNS may not show."""
    query = select(boards.c.source).where(
        boards.c.host == host, boards.c.source.in_(VENDOR_DOMAINS)
    )
    return conn.execute(query.limit(1)).scalar()
