"""Tells clients without a key apart by address, and limits how many pages each one gets."""

import math
from collections import OrderedDict
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from fastapi import Request

from stillopen.model.api_limits import LimitWindow, resets_at

MAX_ADDRESSES = 50_000
SITE_ALLOWANCES = 8
"""A /48 may be one customer or many, so its 65,536 /64s share this many allowances."""
_PRIVATE = [
    ip_network(network)
    for networks in (
        ("127.0.0.0/8", "::1/128"),
        ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"),
        ("169.254.0.0/16", "fe80::/10"),
    )
    for network in networks
]

Address = IPv4Address | IPv6Address | None
"""None if a trusted proxy named something that is not an address."""


class TooManyPagesError(Exception):
    def __init__(self, retry_after: int) -> None:
        super().__init__()
        self.retry_after = retry_after


class PageLimit:
    """Counts in this process's memory, so that reading a page never writes to the database."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._resets_at = 0
        self._counts: OrderedDict[str, int] = OrderedDict()
        """The address that was seen longest ago comes first, and is forgotten first."""

    def count(self, address: Address, now: float) -> None:
        """Counts one page, or raises `TooManyPagesError`."""
        if not self._per_minute or (address and any(address in each for each in _PRIVATE)):
            return
        if (reset := resets_at(LimitWindow.MINUTE, now)) != self._resets_at:
            self._resets_at = reset
            self._counts.clear()
        limits = {_group(address): self._per_minute}
        if isinstance(address, IPv6Address):
            limits[_group(address, 48)] = self._per_minute * SITE_ALLOWANCES
        allowed = all(self._counts.get(group, 0) < limit for group, limit in limits.items())
        for group in limits:
            self._counts[group] = self._counts.pop(group, 0) + allowed
        while len(self._counts) > MAX_ADDRESSES:
            self._counts.popitem(last=False)
        if not allowed:
            raise TooManyPagesError(math.ceil(reset - now))


def client_address(request: Request) -> Address:
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def address_of(request: Request) -> str:
    """The client's address, for limits. IPv6 is grouped by /64, which one customer controls."""
    return _group(client_address(request))


def _group(address: Address, ipv6_prefix: int = 64) -> str:
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), ipv6_prefix), strict=False))
    return str(address or "unknown")
