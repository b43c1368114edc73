"""Chooses which of a host's addresses to connect to, and retries when a connection fails."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from stillopen.gate.network import NetworkError, Resolution, Resolver
from stillopen.model.addresses import IPNetwork, may_connect
from stillopen.model.http import Response
from stillopen.model.urls import is_address

_MAX_ADDRESSES_TRIED = 3


async def resolve_allowed(
    resolver: Resolver, host: str, allow_networks: Sequence[IPNetwork]
) -> Resolution:
    """Keeps only the addresses that we may connect to, IPv4 first. Raises if there are none."""
    found = Resolution((host,), (host,)) if is_address(host) else await resolver.resolve(host)
    allowed = [address for address in found.addresses if may_connect(address, allow_networks)]
    if not allowed:
        raise NetworkError(
            "non_public_address",
            f"{host} is at {found.addresses[0]}, which is not public; "
            "the setting allow_networks can permit it",
        )
    return replace(found, addresses=tuple(sorted(allowed, key=lambda address: ":" in address)))


async def try_addresses(
    addresses: Sequence[str], send_to: Callable[[str], Awaitable[Response]]
) -> Response:
    """Sends to the first address that accepts a connection."""
    # The last address is always tried: it is IPv6 if any is, and this machine may have no IPv4.
    remaining = list(dict.fromkeys((*addresses[: _MAX_ADDRESSES_TRIED - 1], addresses[-1])))
    retried = False
    while True:
        try:
            return await send_to(remaining[0])
        except NetworkError as error:
            if error.rule in ("no_connection", "connect_timeout") and len(remaining) > 1:
                del remaining[0]
            elif error.rule == "stale_connection" and not retried:
                # The server closed an idle connection just as we reused it.
                retried = True
            else:
                raise
