"""The real network: the system's DNS, and sockets."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stillopen.gate.network import Network


@asynccontextmanager
async def open_internet() -> AsyncIterator[Network]:
    # Imported late, because aiohttp is slow to load and many commands send nothing.
    from stillopen.gate.dns import SystemResolver
    from stillopen.gate.transport import HttpTransport

    async with SystemResolver() as resolver, HttpTransport() as transport:
        yield Network(resolver, transport)
