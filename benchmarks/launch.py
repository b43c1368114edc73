"""The real command, with its resolver and sockets pointed at a benchmark's simulated web.

Unlike the tests' launcher it imports nothing of the simulation, which would be measured too.
"""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from stillopen.cli.main import main


def route(address, port):
    return "127.0.0.1", int(os.environ["SIMULATED_PORT"])


@asynccontextmanager
async def open_simulated_web():
    from stillopen.gate.dns import SystemResolver
    from stillopen.gate.network import Network
    from stillopen.gate.transport import HttpTransport

    resolver = SystemResolver([os.environ["SIMULATED_DNS"]], hosts_file=Path(os.devnull))
    async with resolver, HttpTransport(route=route) as transport:
        yield Network(resolver, transport)


if __name__ == "__main__":
    sys.exit(main(network=open_simulated_web))
