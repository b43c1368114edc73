"""Reads the measured cost of checking the followed boards, for the capacity plan."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, func, literal, select, union

from stillopen.model.robots import parse_rules
from stillopen.store.reports.freshness import (
    Lanes,
    followed,
    in_lanes,
    listed_counts,
    select_own_state,
)
from stillopen.store.tables import board_aliases, boards, details, hosts, jobs, robots, traffic


class BoardLoad(NamedTuple):
    lane: str
    source: str
    host: str
    is_read: bool
    """False if the board's listing is never read, and only its tracked jobs are probed."""
    read_cost: float | None
    jobs: int
    probes: float
    """The requests that its probes take."""
    details: int
    changes: float = 0.0
    watched_for: float = 0.0


def board_loads(conn: Connection, lane: Lanes = None) -> Iterator[BoardLoad]:
    listed: dict[int, int] = dict(conn.execute(listed_counts(lane)).all())
    # A job in doubt soon closes or is listed again, so its probe is not a lasting cost.
    probed = jobs.c.probe_due_at.is_not(None) & (jobs.c.gone == 0)
    own_state_jobs = select_own_state(
        lane, jobs.c.board_id, func.count(), func.count().filter(probed)
    )
    own = {row[0]: row[1:] for row in conn.execute(own_state_jobs.group_by(jobs.c.board_id))}
    on_boards = details.c.board_id.in_(select(boards.c.id).where(followed(lane)))
    waiting = select(details.c.board_id, func.count()).where(on_boards).group_by(details.c.board_id)
    pending_details = dict(conn.execute(waiting).all())
    names = ("id", "lane", "source", "host", "read_due_at", "read_cost", "changes", "watched_for")
    query = select(*(boards.c[name] for name in (*names, "render_cost"))).where(followed(lane))
    for row in conn.execute(query):
        board_id, board_lane, source, host, due_at, cost, changes, watched_for, rendering = row
        count, probes = own.get(board_id, (0, 0))
        probes *= 1 + (rendering or 0)
        count += listed.get(board_id, 0)
        if due_at is not None or count:
            is_read, to_fetch = due_at is not None, pending_details.get(board_id, 0)
            work = (count, probes, to_fetch, changes or 0.0, watched_for or 0.0)
            yield BoardLoad(board_lane, source, host, is_read, cost, *work)


def latencies(conn: Connection, since: float, lane: str | None = None) -> dict[str, float]:
    """Returns the mean response time of each lane, in seconds."""
    requests = traffic.c.answered + traffic.c.throttled + traffic.c.refused + traffic.c.failed
    query = select(traffic.c.lane, func.sum(traffic.c.seconds), func.sum(requests)).where(
        traffic.c.at >= since, in_lanes(traffic.c.lane, lane)
    )
    rows = conn.execute(query.group_by(traffic.c.lane))
    return {name: seconds / int(count) for name, seconds, count in rows if count}


def followed_keys(conn: Connection, source: str, keys: Collection[str]) -> set[str]:
    """Returns those of `keys` whose boards are already followed in full."""
    found: set[str] = set()
    for table, joined in ((boards, boards), (board_aliases, board_aliases.join(boards))):
        query = (
            select(table.c.key).select_from(joined).where(followed(None), ~boards.c.tracked_only)
        )
        found.update(conn.scalars(query.where(table.c.source == source, table.c.key.in_(keys))))
    return found


def known_lanes(conn: Connection, names: Collection[str]) -> dict[str, str]:
    """Returns the lane of each of these hosts that has been resolved before."""
    query = select(hosts.c.host, hosts.c.lane).where(hosts.c.host.in_(names))
    return dict(conn.execute(query).all())


def with_neighbours(lane: str) -> Lanes:
    """Selects the lane and all the lanes that share an endpoint with it."""
    own = select(hosts.c.endpoint).where(hosts.c.lane == lane)
    others = select(hosts.c.lane).where(hosts.c.endpoint.in_(own))
    return select(union(others, select(literal(lane))).subquery())


def crawl_delays(conn: Connection) -> dict[str, float]:
    """Returns the Crawl-delay of each host whose cached robots.txt has one."""
    # The stored rules come from `rules_for_us`, which always spells the directive this way.
    query = select(robots.c.origin, robots.c.rules).where(robots.c.rules.contains("Crawl-delay:"))
    delays = {}
    for origin, rules in conn.execute(query):
        # Only these lines are parsed, because the others are slow to parse and differ by site.
        lines = [line for line in rules.split("\n") if line.startswith("Crawl-delay:")]
        if delay := parse_rules("\n".join(["User-agent: *", *lines])).crawl_delay:
            host = origin.partition("://")[2]
            delays[host if host.startswith("[") else host.partition(":")[0]] = delay
    return delays


def shared_endpoints(conn: Connection, lane: Lanes = None) -> dict[str, str]:
    """Maps each host to its endpoint, if a host in another lane has the same endpoint."""
    shared = (
        select(hosts.c.endpoint)
        .where(hosts.c.endpoint.is_not(None), in_lanes(hosts.c.lane, lane))
        .group_by(hosts.c.endpoint)
        .having(func.min(hosts.c.lane) != func.max(hosts.c.lane))
    )
    query = select(hosts.c.host, hosts.c.endpoint).where(hosts.c.endpoint.in_(shared))
    return dict(conn.execute(query).all())
