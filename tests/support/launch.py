"""The real command, with its resolver and sockets pointed at a test's simulated web."""

import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from stillopen.cli.main import main


@asynccontextmanager
async def open_simulated_web():
    from stillopen.gate.dns import SystemResolver
    from stillopen.gate.network import Network
    from stillopen.sim.loopback import LoopbackServers

    loopback = json.loads(os.environ["SIMULATED_WEB"])
    resolver = SystemResolver([loopback.pop("dns")], hosts_file=Path(os.devnull))
    async with resolver, LoopbackServers(**loopback).transport() as transport:
        yield Network(resolver, transport)


if __name__ == "__main__":
    sys.exit(main(network=open_simulated_web))
