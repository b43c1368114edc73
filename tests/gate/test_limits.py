"""Memory and sockets are bounded, and running short of either is never a server's failure."""

import asyncio
import errno
import os
import resource
import sqlite3
import threading
import weakref
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import aiodns
import pytest
from yarl import URL

from stillopen.checker.context import Admission, Context
from stillopen.checker.fleet.balance import next_room
from stillopen.gate import limits
from stillopen.gate.dns import SystemResolver
from stillopen.gate.gate import Caller
from stillopen.gate.network import Network, NetworkError
from stillopen.model.errors import UnavailableError
from stillopen.model.http import OverloadError, Request
from stillopen.model.jobs import MAX_DESCRIPTION_CHARACTERS
from stillopen.parsing.allowance import Allowance, parse_body, shared_allowance
from stillopen.parsing.html.document import Document
from stillopen.settings import Settings
from stillopen.sim.loopback import serve_on_loopback
from stillopen.sim.sites import CareerSite
from stillopen.sim.vendors import Greenhouse
from stillopen.sim.web import Reply, Web
from stillopen.sources.careers import fetching
from stillopen.sources.careers.crawl import Crawl
from stillopen.sources.kit.urls import site_board
from stillopen.store.database import Database
from stillopen.store.engines.sqlite import Sqlite
from tests.gate.test_transport import raw_site
from tests.support.world import SIMULATED

MB = 1_000_000


def failing(server, error, times, path=""):
    """The next requests under this path raise `error()`."""
    left = [times]

    def fault(hit):
        if hit.path != "/robots.txt" and hit.path.startswith(path) and left[0]:
            left[0] -= 1
            raise error()

    server.faults.append(fault)


def short_of(code):
    def error():
        failure = NetworkError("no_connection", "cannot connect")
        failure.__context__ = OSError(code, os.strerror(code))
        return failure

    return error


def assert_nobody_is_blamed(world):
    assert not [row for row in world.rows("observations") if row.outcome in ("error", "blocked")]
    assert not any(row.failed or row.refused for row in world.rows("traffic"))


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM])
def test_a_shortage_is_retried_by_sweep_and_by_check(world, code):
    site = CareerSite(world.web, "www.acme.example", "Cook")
    world.add(site.url)
    failing(site.server, short_of(code), 3)
    world.sweep()
    assert world.titles() == ["Cook"]
    failing(site.server, short_of(code), 3)
    assert world.check(site.url_of(site.jobs[0]))[0].verdict == "open"
    assert_nobody_is_blamed(world)


@pytest.mark.parametrize("error", [short_of(errno.EMFILE), MemoryError])
def test_a_lasting_shortage_puts_work_off_and_says_why(world, caplog, error):
    vendor, site = Greenhouse(world.web), CareerSite(world.web, "www.acme.example", "Chef")
    world.add(vendor.open_board("acme", "Cook"))
    for server in (vendor.server, site.server):
        failing(server, error, 1000)
    world.sweep()
    assert world.titles() == []
    assert "this machine is overloaded" in caplog.text
    [result] = world.check(site.url_of(site.jobs[0]))
    assert (result.verdict, result.rule) == ("unknown", "overloaded")
    assert_nobody_is_blamed(world)
    vendor.server.faults.clear()
    world.sweep_after(60)
    assert world.titles() == ["Cook"]


def test_a_refused_connection_is_still_the_servers_failure(world):
    site = CareerSite(world.web, "www.acme.example", "Cook")
    failing(site.server, short_of(errno.ECONNREFUSED), 1000)
    assert world.check(site.url_of(site.jobs[0]))[0].rule == "no_connection"


@pytest.mark.parametrize(("busy_for", "verdict"), [(1.0, "open"), (0.3, "unknown")])
def test_a_timeout_is_ours_if_many_short_stalls_took_much_of_the_wait(world, busy_for, verdict):
    site = CareerSite(world.web, "www.acme.example", "Cook")
    site.server.fail(Reply(delay=100), times=1)

    async def stall():
        for _ in range(12):
            await asyncio.sleep(2)
            world.wait(busy_for)

    stalling = world.loop.create_task(stall())
    assert world.check(site.url_of(site.jobs[0]))[0].verdict == verdict
    assert stalling.done()


@pytest.mark.parametrize(("jobs", "times"), [(3, 1), (12, 8)])
@pytest.mark.parametrize("rule", ["dropped", "bad_answer"])
def test_a_crawl_retries_its_failed_leads(world, jobs, times, rule):
    site = CareerSite(world.web, "www.acme.example", *(f"Cook {n}" for n in range(jobs)))
    world.add(site.url)
    failing(site.server, lambda: NetworkError(rule, "it broke"), times, "/careers/")
    world.sweep()
    assert len(world.titles()) == jobs


def test_a_crawl_ends_although_its_leads_keep_failing(world):
    site = CareerSite(world.web, "www.acme.example", *(f"Cook {n}" for n in range(60)))
    world.add(site.url)
    failing(site.server, lambda: NetworkError("dropped", "it broke"), 1000, "/careers/")
    world.sweep()
    assert 8 < sum(hit.path.startswith("/careers/") for hit in site.server.log) < 30


def test_only_large_pages_are_parsed_off_the_event_loop(world, monkeypatch):
    site = CareerSite(world.web, "www.acme.example", "Cook", "Chef")
    site.jobs[1].advert = site.jobs[1].description + "<!--" + "x" * 300_000 + "-->"
    judge, on_loop = fetching.judge, {}

    def watched(page, **options):
        on_loop[page.url] = threading.current_thread() is threading.main_thread()
        return judge(page, **options)

    monkeypatch.setattr(fetching, "judge", watched)
    urls = [site.url_of(job) for job in site.jobs]
    assert [result.verdict for result in world.check(*urls)] == ["open", "open"]
    assert [on_loop[url] for url in urls] == [True, False]


def test_a_crawl_keeps_neither_its_start_page_nor_more_of_an_advert_than_is_stored(
    world, monkeypatch
):
    site = CareerSite(world.web, "www.acme.example")
    site.post("Cook", advert="<p>" + "We cook well. " * 30_000 + "</p>")
    judge, documents, alive = fetching.judge, [], []

    def watched(page, **options):
        if isinstance(page, Document):
            alive.append(sum(each() is not None for each in documents))
            documents.append(weakref.ref(page))
        return judge(page, **options)

    async def work():
        fetch = world.context().gate.fetcher(Caller("board"))
        return await Crawl(fetch, site_board(URL(site.url))).step()

    monkeypatch.setattr(fetching, "judge", watched)
    [found] = world.run(work()).found
    assert len(found.posting.description_html) == MAX_DESCRIPTION_CHARACTERS
    assert alive == [0, 0]


async def receive(allowance, megabytes, seconds_each=0.1, on_chunk=lambda: None):
    """Downloads a body as the transport does, and returns when it ended."""
    with allowance.download() as download:
        for _ in range(megabytes):
            if not download.add(MB):
                await download.grow()
            on_chunk()
            await asyncio.sleep(seconds_each)
    return asyncio.get_running_loop().time()


def test_bodies_in_flight_stay_within_the_allowance_and_one_more(world):
    allowance, held = Allowance(12 * MB), [0]

    async def one():
        await receive(allowance, 4, on_chunk=lambda: held.append(held[-1] + 1))
        held.append(held[-1] - 4)

    async def work():
        await asyncio.gather(*(one() for _ in range(30)))

    world.run(work())
    assert 4 < max(held) <= 16


def test_bodies_larger_than_the_whole_allowance_all_arrive(world):
    async def work():
        allowance = Allowance(12 * MB)
        async with asyncio.timeout(60):
            return await asyncio.gather(*(receive(allowance, 30) for _ in range(5)))

    assert len(world.run(work())) == 5


def test_slow_servers_do_not_keep_room_from_quick_ones(world):
    async def work():
        allowance = Allowance(12 * MB)
        slow = [receive(allowance, 2, seconds_each=25) for _ in range(3)]
        return (await asyncio.gather(*slow, receive(allowance, 4)))[-1]

    assert world.run(work()) < 10


def test_a_cancelled_download_gives_up_its_place(world):
    async def work():
        allowance = Allowance(MB)
        first, second, third = (asyncio.create_task(receive(allowance, 4)) for _ in range(3))
        await asyncio.sleep(0.05)
        assert allowance.is_full
        second.cancel()
        first.cancel()
        return await third

    assert world.run(work()) < 1


def test_only_so_many_downloads_wait_halfway(world):
    async def work():
        downloads = (receive(shared_allowance(), 1) for _ in range(100))
        return await asyncio.gather(*downloads, return_exceptions=True)

    assert 0 < sum(isinstance(each, OverloadError) for each in world.run(work())) < 36


def test_no_lanes_are_taken_on_in_a_hurry_while_bodies_wait_for_memory(world):
    async def work():
        admission = Admission(world.db, world.now)
        waiting = asyncio.gather(*(receive(shared_allowance(), 1, 4) for _ in range(20)))
        await asyncio.gather(*(admission.wait() for _ in range(8)))
        admitted_at = world.loop.time()
        await waiting
        return admitted_at

    assert world.run(work()) >= 1
    assert next_room(100, 100, 0.0, is_full=True) < 100 < next_room(100, 100, 0.0)


@asynccontextmanager
async def real_sockets(tmp_path, web, seconds=30.0):
    async with serve_on_loopback(web) as servers, servers.transport(seconds) as transport:
        with Database(str(tmp_path / "test.db")) as db:
            settings = Settings(rate=50, allow_networks=SIMULATED)
            context = Context(db, Network(web, transport), settings)
            yield context.gate.fetcher(Caller("board"))


def test_a_large_body_waits_for_unparsed_ones_without_timing_out(tmp_path):
    web, parsed = Web(), threading.Event()
    server = web.serve(
        "a.example", handler=lambda hit: Reply(body=b"x" * (MB if hit.path == "/large" else 9))
    )

    async def work():
        async with real_sockets(tmp_path, web, seconds=1.0) as fetch:
            backlog = asyncio.create_task(parse_body(bytes(64 * MB), parsed.wait))
            try:
                large = asyncio.create_task(fetch(Request("http://a.example/large")))
                assert (await fetch(Request("http://a.example/small"))).status == 200
                await asyncio.sleep(1.2)
                assert not large.done()
            finally:
                parsed.set()
            await backlog
            assert len((await large).body) == MB

    asyncio.run(work())
    assert [hit.path for hit in server.log].count("/large") == 1


def test_idle_connections_count_towards_the_limit_on_sockets(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "max_sockets", lambda: 8)
    web, opened, most_open, open_socket = Web(), [], [], limits.Sockets.open
    hosts = [f"firm-{number}.example" for number in range(12)]
    for host in hosts:
        web.serve(host, handler=lambda hit: Reply())

    def watched(self, address_info):
        opened.append(open_socket(self, address_info))
        most_open.append(sum(each.fileno() >= 0 for each in opened))
        return opened[-1]

    async def work():
        async with real_sockets(tmp_path, web) as fetch:
            return await asyncio.gather(*(fetch(Request(f"https://{host}/")) for host in hosts))

    monkeypatch.setattr(limits.Sockets, "open", watched)
    assert {response.status for response in asyncio.run(work())} == {200}
    assert max(most_open) <= 8


def test_a_socket_that_the_system_refuses_is_asked_for_again(tmp_path, monkeypatch):
    web, refusals, open_socket = Web(), [errno.EMFILE], limits.Sockets.open
    web.serve("a.example", handler=lambda hit: Reply())

    def refusing(self, address_info):
        if refusals:
            raise OSError(refusals.pop(), "refused")
        return open_socket(self, address_info)

    async def work():
        async with real_sockets(tmp_path, web) as fetch:
            return await fetch(Request("http://a.example/"))

    monkeypatch.setattr(limits.Sockets, "open", refusing)
    assert (asyncio.run(work()).status, refusals) == (200, [])


@pytest.mark.parametrize("descriptors", [100, 256, 1024, 65_536])
def test_sockets_leave_descriptors_for_the_database_and_dns(monkeypatch, descriptors):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (descriptors, descriptors))
    assert 0 < 2 * limits.max_in_flight() <= limits.max_sockets() <= descriptors - 64


def test_a_database_that_cannot_be_opened_for_want_of_descriptors_is_tried_again(tmp_path):
    engine, before = Sqlite(tmp_path / "test.db"), resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, before[1]))
        try:
            sqlite3.connect(engine.path)
        except sqlite3.Error as error:
            failure, reason, explained = error, engine.retry_reason(error), engine.explain(error)
    assert reason is not None
    assert isinstance(explained, UnavailableError)
    assert engine.retry_reason(failure) is None


@pytest.mark.parametrize("framing", [b"", b"Content-Length: 900000\r\n"])
def test_a_body_that_ends_while_it_waits_for_memory_is_fetched_again(tmp_path, framing):
    sizes, parsed = [300_000, 900_000], threading.Event()

    async def answer(writer):
        writer.write(b"HTTP/1.1 200 OK\r\n" + framing + b"\r\n" + b"x" * sizes.pop(0))

    async def work():
        async with raw_site(tmp_path, answer) as (fetch, _):
            backlog = asyncio.create_task(parse_body(bytes(64 * MB), parsed.wait))
            response = asyncio.create_task(fetch("http://a.example/"))
            while not (shared_allowance().is_full or response.done()):
                await asyncio.wait([response], timeout=0.01)
            parsed.set()
            await backlog
            return await response

    assert len(asyncio.run(work()).body) == 900_000


@pytest.mark.parametrize(("timeouts", "rule"), [(2, "no_such_host"), (3, "dns_failed")])
def test_a_dns_lookup_that_times_out_is_repeated(world, monkeypatch, timeouts, rule):
    answers = [aiodns.error.ARES_ETIMEOUT] * timeouts + [aiodns.error.ARES_ENOTFOUND]

    async def ask(self, name):
        return [aiodns.error.DNSError(answers.pop(0), "no answer")]

    async def work():
        async with SystemResolver(["127.0.0.1"], hosts_file=Path(os.devnull)) as resolver:
            await resolver.resolve("a.example")

    monkeypatch.setattr(SystemResolver, "_ask", ask)
    with pytest.raises(NetworkError) as raised:
        world.run(work())
    assert raised.value.rule == rule
