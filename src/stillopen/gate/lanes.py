"""Finds a host's lane and addresses before the first request to it."""

from dataclasses import dataclass
from ipaddress import ip_address

from stillopen.aio import Cache
from stillopen.gate.network import Network, NetworkError, Resolution
from stillopen.model.addresses import may_connect
from stillopen.model.lanes import Lane, find_endpoint, find_lane
from stillopen.model.urls import is_address
from stillopen.settings import Settings
from stillopen.store import hosts
from stillopen.store.database import Database

_SHORTEST_TTL, _LONGEST_TTL = 5.0, 300.0


@dataclass(frozen=True, slots=True)
class ResolvedHost:
    host: str
    lane: Lane
    chain: tuple[str, ...]
    addresses: tuple[str, ...]
    """Only those that we may connect to, in the order to try them."""


class LaneResolver:
    def __init__(self, db: Database, network: Network, settings: Settings) -> None:
        self._db, self._network, self._settings = db, network, settings
        self._placed: Cache[tuple[str, str | None], ResolvedHost] = Cache(network.clock)

    async def place(self, host: str, hosted_by: str | None = None) -> ResolvedHost:
        return await self._placed.get((host, hosted_by), lambda: self._place(host, hosted_by))

    async def _place(self, host: str, hosted_by: str | None) -> tuple[ResolvedHost, float]:
        if is_address(host):
            found = Resolution((host,), (host,))
        else:
            found = await self._network.resolver.resolve(host)
        allowed = {a for a in found.addresses if may_connect(a, self._settings.allow_networks)}
        if not allowed:
            raise NetworkError(
                "non_public_address",
                f"{host} is at {found.addresses[0]}, which is not public; "
                "the setting allow_networks can permit it",
            )
        # Sorted, so that hosts with the same addresses pay the same endpoint.
        addresses = sorted(allowed, key=lambda address: (":" in address, ip_address(address)))
        lane = find_lane(found.chain, self._settings.lanes, hosted_by)
        endpoint = find_endpoint(found.chain, addresses[0])
        record = hosts.HostRecord(host, lane.name, lane.why, list(found.chain), addresses, endpoint)
        if self._db.read_on_loop(hosts.load_host, host) != record:
            await self._db.write_on_loop(hosts.save_host, record, self._network.clock())
        life = min(max(found.ttl, _SHORTEST_TTL), _LONGEST_TTL)
        return ResolvedHost(host, lane, found.chain, tuple(addresses)), life
