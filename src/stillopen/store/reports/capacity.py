"""What the followed boards cost to check, as measured."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, func, literal, select, union

from stillopen.model.robots import parse_rules
from stillopen.store.reports.freshness import (
    Lanes,
    followed,
    in_lanes,
    listed_counts,
    watched_alone,
)
from stillopen.store.tables import board_aliases, boards, details, hosts, jobs, robots, traffic


class BoardLoad(NamedTuple):
    lane: str
    source: str
    host: str
    is_read: bool
    """False where only probes of tracked pages are made."""
    read_cost: float | None
    jobs: int
    probes: int
    details: int


def board_loads(conn: Connection, lane: Lanes = None) -> Iterator[BoardLoad]:
    listed: dict[int, int] = dict(conn.execute(listed_counts(lane)).all())
    # A job in doubt is soon closed or listed again, so its probe is no part of every pass.
    probed = jobs.c.probe_due_at.is_not(None) & (jobs.c.gone == 0)
    alone = watched_alone(lane, jobs.c.board_id, func.count(), func.count().filter(probed))
    own = {row[0]: row[1:] for row in conn.execute(alone.group_by(jobs.c.board_id))}
    on_boards = details.c.board_id.in_(select(boards.c.id).where(followed(lane)))
    waiting = select(details.c.board_id, func.count()).where(on_boards).group_by(details.c.board_id)
    wanted = dict(conn.execute(waiting).all())
    names = ("id", "lane", "source", "host", "read_due_at", "read_cost")
    query = select(*(boards.c[name] for name in names)).where(followed(lane))
    for board_id, its_lane, source, host, due_at, cost in conn.execute(query):
        count, probes = own.get(board_id, (0, 0))
        count += listed.get(board_id, 0)
        if due_at is not None or count:
            is_read, to_fetch = due_at is not None, wanted.get(board_id, 0)
            yield BoardLoad(its_lane, source, host, is_read, cost, count, probes, to_fetch)


def latencies(conn: Connection, since: float, lane: str | None = None) -> dict[str, float]:
    requests = traffic.c.answered + traffic.c.throttled + traffic.c.refused + traffic.c.failed
    query = select(traffic.c.lane, func.sum(traffic.c.seconds), func.sum(requests)).where(
        traffic.c.at >= since, in_lanes(traffic.c.lane, lane)
    )
    rows = conn.execute(query.group_by(traffic.c.lane))
    return {name: seconds / int(count) for name, seconds, count in rows if count}


def followed_keys(conn: Connection, source: str, keys: Collection[str]) -> set[str]:
    """Those of the keys whose whole boards are followed already."""
    found: set[str] = set()
    for table, among in ((boards, boards), (board_aliases, board_aliases.join(boards))):
        query = select(table.c.key).select_from(among).where(followed(None), ~boards.c.tracked_only)
        found.update(conn.scalars(query.where(table.c.source == source, table.c.key.in_(keys))))
    return found


def known_lanes(conn: Connection, names: Collection[str]) -> dict[str, str]:
    """By host, for those that DNS has been asked about."""
    query = select(hosts.c.host, hosts.c.lane).where(hosts.c.host.in_(names))
    return dict(conn.execute(query).all())


def with_neighbours(lane: str) -> Lanes:
    """The lane, and those that share an endpoint with it."""
    own = select(hosts.c.endpoint).where(hosts.c.lane == lane)
    others = select(hosts.c.lane).where(hosts.c.endpoint.in_(own))
    return select(union(others, select(literal(lane))).subquery())


def crawl_delays(conn: Connection) -> dict[str, float]:
    # `rules_for_us` writes it in just this way.
    query = select(robots.c.origin, robots.c.rules).where(robots.c.rules.contains("Crawl-delay:"))
    delays = {}
    for origin, rules in conn.execute(query):
        # Without the other lines, which are slow to parse and differ from site to site.
        lines = [line for line in rules.split("\n") if line.startswith("Crawl-delay:")]
        if delay := parse_rules("\n".join(["User-agent: *", *lines])).crawl_delay:
            host = origin.partition("://")[2]
            delays[host if host.startswith("[") else host.partition(":")[0]] = delay
    return delays


def shared_endpoints(conn: Connection, lane: Lanes = None) -> dict[str, str]:
    """By host, the endpoint of each that ends where some other lane's host does."""
    shared = (
        select(hosts.c.endpoint)
        .where(hosts.c.endpoint.is_not(None), in_lanes(hosts.c.lane, lane))
        .group_by(hosts.c.endpoint)
        .having(func.min(hosts.c.lane) != func.max(hosts.c.lane))
    )
    query = select(hosts.c.host, hosts.c.endpoint).where(hosts.c.endpoint.in_(shared))
    return dict(conn.execute(query).all())
