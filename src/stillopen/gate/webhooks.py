"""Posts to the operator's own endpoints: no robots.txt and no lane, but the same address guard."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from yarl import URL

from stillopen.gate.network import Network, NetworkError, Outgoing
from stillopen.model.addresses import may_connect
from stillopen.model.http import REDIRECT_STATUSES
from stillopen.model.rate_headers import retry_after
from stillopen.model.times import Clock
from stillopen.model.urls import is_address
from stillopen.model.webhooks import DeliveryResult
from stillopen.settings import Settings

# The body means nothing to us. Reading a short one keeps the connection open for the next post.
_MAX_ANSWER_BYTES = 65536
_ADDRESSES_TRIED = 3


@dataclass(slots=True)
class _Unpaced:
    clock: Clock
    answer: DeliveryResult | None = None

    async def wait_for_slot(self) -> None:
        pass

    async def on_headers(self, status: int, headers: Mapping[str, str]) -> None:
        note = "; redirects are not followed" if status in REDIRECT_STATUSES else ""
        self.answer = DeliveryResult(
            status, f"HTTP {status}{note}", retry_after(headers, self.clock())
        )


async def post(
    network: Network, settings: Settings, url: URL, headers: Mapping[str, str], body: bytes
) -> DeliveryResult:
    headers = {**headers, "Content-Type": "application/json", "User-Agent": settings.user_agent}
    turn = _Unpaced(network.clock)
    try:
        first, *others = await _addresses(network, settings, url.raw_host or "")
        outgoing = Outgoing(url, first, headers, body, _MAX_ANSWER_BYTES, truncate=True)
        await _send(network, outgoing, others, turn)
    except NetworkError as error:
        # The status alone decides, even if the body then broke off.
        return turn.answer or DeliveryResult(None, str(error))
    assert turn.answer is not None
    return turn.answer


async def _addresses(network: Network, settings: Settings, host: str) -> list[str]:
    found = (host,) if is_address(host) else (await network.resolver.resolve(host)).addresses
    allowed = [address for address in found if may_connect(address, settings.allow_networks)]
    if not allowed:
        raise NetworkError(
            "non_public_address",
            f"{host} is at {found[0]}, which is not public; "
            "the setting allow_networks can permit it",
        )
    # The last is IPv6 if any is, and this machine may have nothing else.
    allowed.sort(key=lambda address: ":" in address)
    return list(dict.fromkeys((*allowed[: _ADDRESSES_TRIED - 1], allowed[-1])))


async def _send(network: Network, outgoing: Outgoing, others: list[str], turn: _Unpaced) -> None:
    retried = False
    while True:
        try:
            await network.transport.send(outgoing, turn)
            return
        except NetworkError as error:
            if error.rule in ("no_connection", "connect_timeout") and others:
                outgoing = replace(outgoing, address=others.pop(0))
            elif error.rule == "stale_connection" and not retried:
                retried = True
            else:
                raise
