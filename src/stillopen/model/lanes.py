"""Which server a host name really is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from ipaddress import ip_network
from typing import TYPE_CHECKING

from stillopen.model.edges import edge_of_address, edge_of_name
from stillopen.model.urls import is_address, is_under
from stillopen.model.vendors import vendor_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

DEFAULT_IN_FLIGHT = 4


@dataclass(frozen=True, slots=True)
class LaneSetting:
    """The operator's word on one lane."""

    rate: float | None = None
    in_flight: int = DEFAULT_IN_FLIGHT
    hosts: tuple[str, ...] = ()
    """Each also covers its subdomains."""


@dataclass(frozen=True, slots=True)
class Lane:
    name: str
    why: str
    vendor: str | None = None


def find_lane(
    chain: Sequence[str], settings: Mapping[str, LaneSetting], hosted_by: str | None = None
) -> Lane:
    """`chain` is the host and then its CNAMEs. `hosted_by` is a vendor that DNS may not show."""
    # The answering end names the lane. The employer's end would weld two vendors together.
    at_vendor = next((name for name in reversed(chain) if vendor_of(name)), None)
    vendor = vendor_of(at_vendor) if at_vendor else hosted_by
    for name in chain:
        matches = [
            (len(domain), lane)
            for lane, setting in settings.items()
            for domain in setting.hosts
            if is_under(name, domain)
        ]
        if matches:
            lane = max(matches)[1]
            return Lane(lane, f"the setting for lane {lane} covers {name}", vendor)
    if vendor:
        why = f"{at_vendor} belongs to" if at_vendor else "its board is hosted by"
        return Lane(vendor, f"{why} {vendor}", vendor)
    for position, name in enumerate(chain):
        if edge := edge_of_name(name):
            if position == 0:
                return Lane(name, f"{name} is its own site on {edge[0]}")
            last = chain[position - 1]
            return Lane(registrable_domain(last), f"{last} is the last name before {edge[0]}")
    return Lane(registrable_domain(chain[-1]), f"{chain[-1]} is the name that answers")


@lru_cache(maxsize=4096)
def find_endpoint(chain: tuple[str, ...], address: str) -> str | None:
    """What a request pays besides its lane. None where it would make strangers share a budget."""
    edges = [(name, edge[1]) for name in chain if (edge := edge_of_name(name))]
    if edges:
        name, per_customer = edges[0]
        return name if per_customer else None
    if edge_of_address(address):
        return None
    # One machine is usually handed a whole /64.
    return str(ip_network(f"{address}/64", strict=False)) if ":" in address else address


def registrable_domain(host: str) -> str:
    return host if is_address(host) else str(_public_suffixes().privatesuffix(host) or host)


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    # The list's private section would give each tenant of a listed vendor its own lane.
    return PublicSuffixList(only_icann=True)
