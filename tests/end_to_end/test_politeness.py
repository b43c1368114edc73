"""Real processes on real sockets, judged by the servers' logs."""

import signal
import time
from collections import Counter

import dns.rcode
import httpx
import pytest

from stillopen.sim.vendors import Greenhouse, Recruitee
from stillopen.sim.web import Reply, busiest
from tests.support.live import line_with, until

RATE = 5
HOSTS = 16
PAUSE = 12
"""In seconds. It is long enough for a busy machine to start a second worker within it."""


def follow_many_hostnames(live):
    vendor = Recruitee(live.web)
    urls = [vendor.open_board(f"firm-{n}", "Cook") for n in range(HOSTS)]
    urls[:4] = [vendor.custom_domain(f"firm-{n}", f"jobs.firm-{n}.example") for n in range(4)]
    live.run("add", "--from", "-", stdin="\n".join(urls))
    assert vendor.server.log == []
    return vendor.server


@pytest.mark.parametrize("processes", [1, 2])
def test_many_hostnames_on_one_edge_share_one_budget(live, processes):
    """This checks only the upper limit. `benchmarks/budget.py` measures how much is used."""
    edge = follow_many_hostnames(live)
    edge.latency = 2 / RATE

    for process in [live.start("sweep", "--rate", RATE) for _ in range(processes)]:
        live.finish(process)
    assert set(Counter(hit.host for hit in edge.log).values()) == {2}
    assert len(edge.log) == 2 * HOSTS and len(live.rows("jobs")) == HOSTS
    assert busiest(edge.log) <= RATE + 1
    assert [lane["lane"] for lane in live.rows("lanes")] == ["recruitee"]

    edge.log.clear()
    live.run("sweep", "--all", "--rate", RATE)
    assert [hit.status for hit in edge.log] == [304] * HOSTS
    assert busiest(edge.log) <= RATE + 1


def test_a_429_holds_across_kill_9_while_other_lanes_go_on(live):
    touchy, other = Recruitee(live.web), Greenhouse(live.web)
    live.run("add", *(v.open_board(f"firm-{n}", "Cook") for v in (touchy, other) for n in range(6)))
    touchy.server.fail(
        Reply(429, headers={"Retry-After": str(PAUSE)}), host="firm-2.recruitee.com", times=1
    )
    live.env |= {"STILLOPEN_RATE": "2", "STILLOPEN_TARGET": "2s"}

    first = live.start("worker")
    until(lambda: any(hit.status == 429 for hit in touchy.server.log))
    refused_at = next(hit.at for hit in touchy.server.log if hit.status == 429)
    until(lambda: any(lane["state"] == "paused" for lane in live.rows("lanes")))
    first.kill()
    first.wait()
    killed_at = time.time()
    live.start("worker")
    live.run("add", other.open_board("latecomer", "Baker"))
    until(lambda: touchy.server.log[-1].at > refused_at)

    resumed_at = next(hit.at for hit in touchy.server.log if hit.at > refused_at)
    assert resumed_at >= refused_at + PAUSE
    assert any(killed_at < hit.at < resumed_at for hit in other.server.log)


def test_a_frozen_worker_does_not_burst_when_it_thaws(live):
    edge = follow_many_hostnames(live)
    worker = live.start("worker", "--rate", RATE)
    until(lambda: len(edge.log) > 5)
    worker.send_signal(signal.SIGSTOP)
    time.sleep(2)
    worker.send_signal(signal.SIGCONT)
    until(lambda: len(edge.log) > 20)
    assert busiest(edge.log) <= RATE + 1


@pytest.mark.parametrize(
    "stop", [pytest.param(signal.SIGTERM, marks=pytest.mark.smoke), signal.SIGINT]
)
def test_run_stops_cleanly_in_the_middle_of_a_request_and_frees_its_boards(live, stop):
    vendor = Greenhouse(live.web)
    vendor.server.fail(Reply(delay=600), times=1)
    process, address = live.serve("run", vendor.open_board("acme", "Cook"))
    until(lambda: len(vendor.server.log) == 2)
    assert httpx.get(address, trust_env=False).status_code == 200

    process.send_signal(stop)
    assert "Stopped." in live.finish(process).stderr
    [board] = live.rows("boards")
    assert (board["state"], board["deferred_until"]) == ("waiting", None)
    assert live.rows("sweep")[0]["jobs_new"] == 1


def test_with_no_network_run_says_so_and_closes_nothing(live):
    live.run("add", Greenhouse(live.web).open_board("acme", "Cook"))
    live.run("sweep")
    live.dns.rcode = dns.rcode.SERVFAIL
    live.env |= {"STILLOPEN_CONFIRM_AFTER": "0s", "STILLOPEN_TARGET": "0.3s"}
    assert "1 could not be checked" in live.run("sweep", "--all").stderr

    process, _ = live.serve("run")
    for _ in range(3):
        assert "DNS failed" in line_with(process.stderr, "could not check")
    process.terminate()
    live.finish(process)
    assert [job["title"] for job in live.rows("jobs")] == ["Cook"]
