"""Reading `traffic` over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

from sqlalchemy import Connection, func, select

from stillopen.model.traffic import Traffic
from stillopen.store.statements import AnyRow
from stillopen.store.tables import traffic

Series = dict[float, Traffic]
"""By the start of each period in which anything was sent."""

SUMS = [func.sum(traffic.c[field.name]) for field in fields(Traffic)]


def of_all(conn: Connection, since: float) -> Series:
    query = select(traffic.c.at, *SUMS).where(traffic.c.at >= since).group_by(traffic.c.at)
    return {row[0]: traffic_of(row) for row in conn.execute(query)}


def of_lanes(conn: Connection, lanes: Sequence[str], since: float) -> defaultdict[str, Series]:
    query = (
        select(traffic.c.lane, traffic.c.at, *SUMS)
        .where(traffic.c.lane.in_(lanes), traffic.c.at >= since)
        .group_by(traffic.c.lane, traffic.c.at)
    )
    series: defaultdict[str, Series] = defaultdict(dict)
    for row in conn.execute(query):
        series[row[0]][row[1]] = traffic_of(row)
    return series


def traffic_of(row: AnyRow) -> Traffic:
    """Of a row that ends with `SUMS`."""
    # PostgreSQL sums whole numbers as decimals.
    answered, throttled, refused, failed, robots, seconds = row[-len(SUMS) :]
    return Traffic(int(answered), int(throttled), int(refused), int(failed), int(robots), seconds)
