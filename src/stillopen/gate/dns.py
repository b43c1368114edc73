"""DNS as the system is configured, keeping the CNAME chain that `getaddrinfo` throws away."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import aiodns
import pycares

from stillopen.gate.network import NetworkError, Resolution
from stillopen.model.urls import is_address

_MAX_CHAIN = 16
# A DNS server drops queries that it cannot queue, which would look like failing boards.
_MAX_CONCURRENT_LOOKUPS = 64
# A timeout often means only that our own DNS server is busy, so the lookup is repeated.
_TIMEOUT, _RETRY_DELAYS = aiodns.error.ARES_ETIMEOUT, (1.0, 3.0)
_NO_SUCH_NAME = (aiodns.error.ARES_ENOTFOUND, aiodns.error.ARES_ENODATA)


class SystemResolver:
    def __init__(
        self, nameservers: Sequence[str] | None = None, hosts_file: Path = Path("/etc/hosts")
    ) -> None:
        self._dns = aiodns.DNSResolver(nameservers, timeout=2.0, tries=2)
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_LOOKUPS)
        self._hosts_file = _read_hosts(hosts_file)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._dns.close()

    async def resolve(self, host: str) -> Resolution:
        if host in self._hosts_file:
            return Resolution((host,), tuple(self._hosts_file[host]))
        if "." not in host:
            return await self._search(host)
        chain = [host]
        # An answer may stop at a CNAME, leaving its target for us to ask about.
        while len(chain) <= _MAX_CHAIN:
            queried = chain[-1]
            records = await self._records(queried)
            aliases = {
                _normalise(record.name): _normalise(record.data.cname)
                for record in records
                if isinstance(record.data, pycares.CNAMERecordData)
            }
            while chain[-1] in aliases:
                chain.append(aliases.pop(chain[-1]))
            addresses = tuple(
                record.data.addr
                for record in records
                if isinstance(record.data, pycares.ARecordData | pycares.AAAARecordData)
            )
            if addresses:
                return Resolution(tuple(chain), addresses, min(record.ttl for record in records))
            if chain[-1] == queried:
                break
        raise NetworkError("no_such_host", f"{host} has no address in DNS")

    async def _search(self, host: str) -> Resolution:
        """Looks up a name such as `n8n` under the system's search domains too."""
        try:
            found = await self._dns.getaddrinfo(host)
        except aiodns.error.DNSError as error:
            rule = "no_such_host" if error.args[0] in _NO_SUCH_NAME else "dns_failed"
            raise NetworkError(rule, f"DNS failed for {host}: {error.args[1]}") from None
        addresses = (node.addr[0] for node in found.nodes)
        return Resolution((host,), tuple(each.decode() for each in addresses))

    async def _ask(self, name: str) -> list[pycares.DNSResult | BaseException]:
        async with self._semaphore:
            queries = (self._dns.query_dns(name, kind) for kind in ("A", "AAAA"))
            return await asyncio.gather(*queries, return_exceptions=True)

    async def _records(self, name: str) -> list[pycares.DNSRecord]:
        answers = await self._ask(name)
        for delay in _RETRY_DELAYS:
            if not (
                isinstance(answers[0], aiodns.error.DNSError) and answers[0].args[0] == _TIMEOUT
            ):
                break
            await asyncio.sleep(delay)
            answers = await self._ask(name)
        records = [
            r for each in answers if isinstance(each, pycares.DNSResult) for r in each.answer
        ]
        failure = answers[0]
        if isinstance(failure, aiodns.error.DNSError):
            if not records and failure.args[0] not in _NO_SUCH_NAME:
                raise NetworkError("dns_failed", f"DNS failed for {name}: {failure.args[1]}")
        elif isinstance(failure, BaseException):
            raise failure
        return records


def _normalise(name: str) -> str:
    return name.lower().rstrip(".")


def _read_hosts(path: Path) -> dict[str, list[str]]:
    # A raw DNS query does not consult this file, but every other program on the machine does.
    try:
        lines = path.read_text(errors="ignore").splitlines()
    except OSError:
        return {}
    addresses: dict[str, list[str]] = {}
    for line in lines:
        address, *names = line.partition("#")[0].split() or [""]
        for name in names if is_address(address) else ():
            addresses.setdefault(_normalise(name), []).append(address)
    return addresses
