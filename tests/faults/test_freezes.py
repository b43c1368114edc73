"""A worker that was frozen must not blame servers for the timeouts that follow."""

from contextlib import nullcontext
from unittest.mock import MagicMock

import pytest

from stillopen.checker.report import Summary
from stillopen.gate.gate import Caller
from stillopen.gate.network import NetworkError
from stillopen.model.http import Request
from stillopen.service.worker import sweep_once
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply

URL = "https://www.acme.example/jobs"


@pytest.mark.parametrize(("stood_still", "requests", "refusals"), [(3600, 2, 0), (0, 1, 1)])
def test_a_timeout_counts_against_a_server_only_if_we_were_listening(
    world, stood_still, requests, refusals
):
    server = world.web.serve("www.acme.example", handler=lambda hit: Reply())
    world.fetch(URL)
    server.log.clear()

    def time_out(hit):
        server.faults.clear()
        world.wait(stood_still)
        raise NetworkError("timeout", "no answer")

    async def fetch():
        context = world.context()
        try:
            await context.gate.fetcher(Caller("board"))(Request(URL))
        except NetworkError as error:
            assert error.rule == "timeout"
        return context.penalty("acme.example").refusals

    server.faults.append(time_out)
    assert (world.run(fetch()), len(server.log)) == (refusals, requests)


@pytest.mark.parametrize(("frozen_for", "titles"), [(3600, ["Cook"]), (0, [])])
def test_a_sweep_repeats_a_request_that_timed_out_while_it_was_frozen(world, frozen_for, titles):
    vendor = Greenhouse(world.web)
    world.add(vendor.open_board("acme", "Cook"))
    world.wait(1)

    def time_out(hit):
        if hit.path != "/robots.txt":
            vendor.server.faults.clear()
            world.wait(frozen_for)
            raise NetworkError("timeout", "no answer")

    vendor.server.faults.append(time_out)
    network, reporter = nullcontext(world.network()), MagicMock()
    world.run(
        sweep_once(world.db, lambda: network, world.settings, Summary(), reporter, everything=True)
    )
    assert world.titles() == titles
