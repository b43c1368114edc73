"""The address guard: we connect only to public IP addresses, and to networks that are allowed."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

IPNetwork = IPv4Network | IPv6Network

_NAT64 = ip_network("64:ff9b::/96")
# These ranges are not public, though some versions of `ipaddress` say that they are.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20")))
_GLOBAL_UNICAST = ip_network("2000::/3")


def may_connect(address: str, allowed: Iterable[IPNetwork] = ()) -> bool:
    parsed = _unwrapped(ip_address(address))
    if any(parsed in network for network in allowed):
        return True
    if isinstance(parsed, IPv6Address) and parsed not in _GLOBAL_UNICAST:
        return False
    special = parsed.is_multicast or any(parsed in network for network in _SPECIAL)
    return parsed.is_global and not special


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Returns the IPv4 address embedded in an IPv6 one, since that is where traffic ends up."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
