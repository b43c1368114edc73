"""What goes wrong while a worker stands still is its own fault."""

import time

import pytest

from stillopen.checker.context import Context
from stillopen.gate.gate import Caller
from stillopen.gate.network import NetworkError
from stillopen.gate.recovery import retry_after_freeze
from stillopen.model.http import Request
from stillopen.sim.web import Reply

URL = "https://www.acme.example/jobs"


@pytest.mark.parametrize(("stood_still", "requests", "refusals"), [(3600, 2, 0), (0, 1, 1)])
def test_a_timeout_counts_against_a_server_only_if_we_were_listening(
    world, monkeypatch, stood_still, requests, refusals
):
    wall = [0.0]
    monkeypatch.setattr(time, "time", lambda: wall[0])
    server = world.web.serve("www.acme.example", handler=lambda hit: Reply())
    world.fetch(URL)
    server.log.clear()

    def time_out(hit):
        server.faults.clear()
        wall[0] += stood_still
        raise NetworkError("timeout", "no answer")

    async def fetch():
        with retry_after_freeze(world.network()) as steady:
            context = Context(world.db, steady, world.settings)
            try:
                await context.gate.fetcher(Caller("board"))(Request(URL))
            except NetworkError as error:
                assert error.rule == "timeout"
            return context.penalty("acme.example").refusals

    server.faults.append(time_out)
    assert (world.run(fetch()), len(server.log)) == (refusals, requests)
