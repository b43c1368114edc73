"""Queries about which lanes refused our requests, and when."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, exists, func, select

from stillopen.model.observations import Outcome
from stillopen.model.traffic import Traffic
from stillopen.store.hosts import HostRecord
from stillopen.store.reports.freshness import followed
from stillopen.store.tables import boards, hosts, observations, traffic
from stillopen.store.traffic import SUMS, Series, traffic_of
from stillopen.util import batches


def by_lane_and_source(
    conn: Connection, since: float, until: float
) -> dict[tuple[str, str], Traffic]:
    keys = (traffic.c.lane, traffic.c.source)
    query = select(*keys, *SUMS).where(traffic.c.at >= since, traffic.c.at < until)
    return {(row[0], row[1]): traffic_of(row) for row in conn.execute(query.group_by(*keys))}


def first_period(conn: Connection, since: float) -> float | None:
    """Returns the start of the first period with any request, from `since` on."""
    return conn.execute(select(func.min(traffic.c.at)).where(traffic.c.at >= since)).scalar()


def by_period(conn: Connection, lanes: Collection[str], since: float) -> dict[str, Series]:
    """Returns the traffic in each period, in order, of those lanes that still have boards."""
    keys = (traffic.c.lane, traffic.c.at)
    has_boards = exists().where(boards.c.lane == traffic.c.lane, followed(None))
    query = select(*keys, *SUMS).where(traffic.c.at >= since, has_boards).group_by(*keys)
    periods: defaultdict[str, Series] = defaultdict(dict)
    for batch in batches(lanes):
        for row in conn.execute(query.where(traffic.c.lane.in_(batch)).order_by(*keys)):
            periods[row[0]][row[1]] = traffic_of(row)
    return periods


def troubled_shares(conn: Connection, since: float) -> dict[float, float]:
    """Returns, for each period, the fraction of active lanes that refused or failed a request."""
    is_troubled = traffic.c.throttled + traffic.c.refused + traffic.c.failed > 0
    lanes = func.count(traffic.c.lane.distinct())
    query = select(traffic.c.at, lanes.filter(is_troubled), lanes).where(traffic.c.at >= since)
    return {at: part / whole for at, part, whole in conn.execute(query.group_by(traffic.c.at))}


def blocked_spans(conn: Connection, since: float, until: float) -> dict[str, tuple[float, float]]:
    """Returns the times of each lane's first and last blocked observation."""
    at, lane = observations.c.at, observations.c.lane
    query = select(lane, func.min(at), func.max(at)).group_by(lane)
    blocked = query.where(at.between(since, until), observations.c.outcome == Outcome.BLOCKED)
    return {name: (first, last) for name, first, last in conn.execute(blocked)}


def throttled_times(
    conn: Connection, lanes: Collection[str], since: float
) -> dict[str, list[float]]:
    """Returns the times of each lane's observations that got a 429."""
    at, lane = observations.c.at, observations.c.lane
    query = select(lane, at).where(at >= since, observations.c.status == 429)
    found = defaultdict(list)
    for batch in batches(lanes):
        for name, when in conn.execute(query.where(lane.in_(batch))):
            found[name].append(when)
    return found


def hosts_of(conn: Connection, lanes: Collection[str]) -> dict[str, list[HostRecord]]:
    found = defaultdict(list)
    for batch in batches(lanes):
        for row in conn.execute(select(hosts).where(hosts.c.lane.in_(batch))):
            record = HostRecord(row.host, row.lane, row.why, row.chain, row.addresses, row.endpoint)
            found[row.lane].append(record)
    return found
