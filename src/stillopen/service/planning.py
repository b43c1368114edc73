"""The capacity plan, for what is followed and for what might be."""

from sqlalchemy import Connection

from stillopen.model.times import DAY
from stillopen.review.capacity import LanePlan, plan_lane
from stillopen.review.workload import Workload
from stillopen.settings import Settings
from stillopen.store import loads


def plan(
    conn: Connection, settings: Settings, now: float, lane: str | None = None
) -> list[LanePlan]:
    """The fullest lane first."""
    endpoints = loads.shared_endpoints(conn)
    workload = Workload(loads.crawl_delays(conn), endpoints)
    workload.follow(loads.board_loads(conn, lane))
    found = workload.loads(loads.latencies(conn, now - DAY, lane))
    plans = [plan_lane(name, load, settings) for name, load in found.items()]
    return sorted(plans, key=lambda each: (each.headroom, each.lane))
