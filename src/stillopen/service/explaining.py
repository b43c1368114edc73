"""Why a host is in its lane. This asks DNS, and sends the host nothing."""

from dataclasses import asdict
from typing import Any

from stillopen.gate.network import Network
from stillopen.gate.placing import Placer
from stillopen.model.edges import edge_of_address, edge_of_name
from stillopen.model.errors import StillopenError
from stillopen.model.http import UnreachableError
from stillopen.model.times import format_time
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.store import budgets, hosts
from stillopen.store.database import Database
from stillopen.store.reports import overview


async def explain(db: Database, network: Network, settings: Settings, name: str) -> dict[str, Any]:
    network = network.timed_by(db.clock)
    host, stale = parse_url(name).raw_host or "", None
    try:
        await Placer(db, network, settings).place(host, db.peek(overview.vendor_at, host))
    except UnreachableError as error:
        stale = str(error)
    record = db.peek(hosts.load_host, host)
    if record is None:
        raise StillopenError(f"cannot place {host} in a lane: {stale}")
    named = (edge[0] for edge in map(edge_of_name, record.chain) if edge)
    keys = [budgets.lane_key(record.lane), budgets.endpoint_key(record.endpoint or "")]
    until = max(budget.penalty.paused_until for budget in db.peek(budgets.load, keys).values())
    return {
        **asdict(record),
        "shared_edge": next(named, None) or edge_of_address(record.addresses[0]),
        "rate": settings.rate_of(record.lane),
        "paused_until": format_time(until) if until > network.clock() else None,
        "from_memory_because": stale,
    }
