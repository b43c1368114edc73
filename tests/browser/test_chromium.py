"""Rendering with a real Chromium, against servers on loopback."""

import asyncio
import math
import select
import socket
from contextlib import aclosing, asynccontextmanager, suppress
from ipaddress import ip_network

import psutil
import pytest

from stillopen.browser import chromium, tab
from stillopen.browser.renderer import VisitRenderer, find_chromium
from stillopen.checker.context import Context
from stillopen.gate.gate import Caller
from stillopen.model.rendering import RenderError
from stillopen.settings import Settings
from stillopen.sim.loopback import loopback_network
from stillopen.sim.web import Reply, Web, bot_wall, busiest, html_reply, redirect
from stillopen.sources.careers.fetching import fetch_page
from stillopen.store.database import Database
from tests.support.live import until
from tests.support.script_site import ScriptSite, shell
from tests.support.skipping import skip_or_fail

pytestmark = pytest.mark.slow

ALLOWED = "127.1.0.0/16"
# Each way in which a page may try to reach HOST, with the answers that it waits for.
WAYS_OUT = """
<link rel="preconnect" href="http://HOST"><link rel="prefetch" href="http://HOST/prefetch">
<script type="speculationrules">{"prefetch": [{"urls": ["http://HOST/speculation"]}]}</script>
<img src="http://HOST/image"><iframe src="http://HOST/frame"></iframe>
<script>
const worker = URL.createObjectURL(new Blob(["fetch('http://HOST/worker')"]));
const call = async (scope) => {
  const peer = new scope.RTCPeerConnection({iceServers: [{urls: "stun:HOST"},
    {urls: "turn:HOST?transport=tcp", username: "a", credential: "b"}]});
  peer.createDataChannel("");
  await peer.setLocalDescription();
};
for (const attempt of [
  () => fetch("http://HOST/fetch"),
  () => fetch("http://HOST/keepalive", {keepalive: true}),
  () => navigator.sendBeacon("http://HOST/beacon"),
  () => new WebSocket("ws://HOST/socket"),
  () => new EventSource("http://HOST/events"),
  () => new WebTransport("https://HOST/transport").ready,
  () => new Worker(worker),
  () => new SharedWorker(worker),
  () => navigator.serviceWorker.register("/service-worker.js"),
  () => open("http://HOST/popup"),
  () => call(window),
  () => call(frames[0]),
]) Promise.resolve().then(attempt).catch(() => {});
</script>
"""


@pytest.fixture(autouse=True)
def program():
    try:
        return find_chromium(None)
    except RenderError:
        skip_or_fail("chromium on PATH")


class PrivateServer:
    """Listens for TCP and UDP on one port, at an address that is outside `allow_networks`."""

    def __init__(self):
        self.sockets = [
            socket.create_server(("127.0.0.1", 0)),
            socket.socket(type=socket.SOCK_DGRAM),
        ]
        self.sockets[1].bind(self.sockets[0].getsockname())
        self.ways_out = WAYS_OUT.replace("HOST", "{}:{}".format(*self.sockets[0].getsockname()))

    @property
    def reached(self):
        return [each.type for each in select.select(self.sockets, [], [], 0)[0]]


@pytest.fixture
def private():
    server = PrivateServer()
    yield server
    for each in server.sockets:
        each.close()


def browsers(parent=None):
    found = []
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            if any("nowhere.invalid" in each for each in process.cmdline()):
                found.append(process)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@asynccontextmanager
async def judging(web, location, rate=200.0):
    settings = Settings(render="auto", rate=rate, allow_networks=(ip_network(ALLOWED),))
    with Database(location) as db:
        async with loopback_network(web) as network:
            context = Context(db, network, settings)

            async def judge(url):
                renderer = VisitRenderer(context.renderer, context.gate.fetcher(Caller(url)))
                return (await fetch_page(renderer.fetch, url)).observation

            async with aclosing(context.renderer):
                yield judge


def test_a_script_drawn_site_is_read_and_loses_a_job(live, private):
    site = ScriptSite(live.web, "acme.example", "Baker", "Pastry Chef", "Delivery Driver")
    intranet = live.web.serve("intranet.example", address="127.2.0.1")
    site.pages["/away"] = redirect("https://intranet.example/redirected")
    site.pages["/inside"] = redirect("/private/redirected")
    site.head = private.ways_out + (
        '<script src="/private/app.js"></script><img src="/logo.png"><script>'
        'for (const url of ["https://intranet.example/", "/away", "/inside"])'
        "  fetch(url).catch(() => {})</script>"
    )
    rate = 5
    live.env |= {
        "STILLOPEN_RENDER": "auto",
        "STILLOPEN_RATE": str(rate),
        "STILLOPEN_ALLOW_NETWORKS": ALLOWED,
        "STILLOPEN_CONFIRM_AFTER": "0s",
    }

    def titles(status):
        return sorted(job["title"] for job in live.rows("jobs", "--status", status))

    live.run("add", site.url)
    live.run("sweep")
    assert titles("live") == ["Baker", "Delivery Driver", "Pastry Chef"]
    assert site.paths.count("/app.js") == 1
    # Each job costs its page, its data and two redirects.
    [plan] = live.rows("plan")
    assert plan["requests"] >= 3 * 4 + 4

    del site.jobs["1002"]
    until(lambda: live.run("sweep", "--all") and titles("closed"), 120)
    assert titles("closed") == ["Pastry Chef"]
    assert titles("live") == ["Baker", "Delivery Driver"]

    log = site.server.log
    assert busiest(log, 2.0) <= math.ceil(rate * 2.0) + 1
    assert {hit.headers["user-agent"].partition("/")[0] for hit in log} == {"stillopen"}
    assert not [path for path in site.paths if path.startswith(("/private", "/logo", "/service"))]
    assert (intranet.log, private.reached) == ([], [])


@pytest.mark.parametrize("is_cut_off", [True, False])
def test_the_browser_reaches_nothing_even_without_routing(
    program, private, monkeypatch, is_cut_off
):
    if not is_cut_off:
        # This shows that the page does try, and that the server would notice.
        only_ours = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        no_mdns = "--disable-features=WebRtcHideLocalIpsWithMdns"
        monkeypatch.setattr(chromium, "_ARGUMENTS", (only_ours, no_mdns, "--no-proxy-server"))

    async def work():
        browser = chromium.Chromium(program, "stillopen")
        try:
            async with browser.new_context() as context:
                page = await context.new_page()
                await page.set_content(private.ways_out, wait_until="commit")
                for _ in range(30 if is_cut_off else 300):
                    if len(private.reached) < 2:
                        await asyncio.sleep(0.1)
        finally:
            await browser.close()

    asyncio.run(work())
    assert len(private.reached) == (0 if is_cut_off else 2)


def test_only_a_whole_rendering_shows_a_job_gone(location):
    web = Web()
    site = ScriptSite(web, "acme.example", "Baker", "Cook", "Porter", "Driver", "Waiter", "Cashier")
    site.pages |= {
        "/api/jobs/1002": Reply(500),
        "/api/jobs/1003": redirect("/private/1003"),
        "/api/jobs/1004": html_reply("<title>Just a moment...</title>"),
        "/jobs/1005": shell(status=404),
        "/jobs/1006": shell('<link rel="preload" as="fetch" crossorigin href="/api/jobs/1006">'),
        "/jobs/6": shell("<script>new WebSocket('wss://acme.example/')</script>"),
        "/jobs/8": shell("<script>location.replace('/jobs/1001')</script>"),
        "/jobs/9": shell("<script>document.cookie = 'pass=1'; location.reload()</script>"),
        "/jobs/10": bot_wall(),
    }
    wanted = {
        "/1001": "job_shown",
        "#/jobs/1001": "job_shown",
        "/7": "soft_404",
        "/1002": "render_incomplete",
        "/1003": "render_incomplete",
        "/1005": "job_shown",
        "/1004": "render_incomplete",
        "/1006": "job_shown",
        "/6": "render_incomplete",
        "/8": "job_shown",
        "/9": "needs_javascript",
        "/10": "bot_wall",
    }

    async def work():
        async with judging(web, location) as judge:
            return {path: (await judge(site.url + path)).rule for path in wanted}

    assert asyncio.run(work()) == wanted
    assert not any(hit.cookies for hit in site.server.log)


def test_a_page_starts_no_other_program(location, tmp_path, monkeypatch):
    mailer = tmp_path / "xdg-email"
    mailer.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    mailer.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    web = Web()
    site = ScriptSite(web, "acme.example", "Baker")
    site.head = "<script>onload = () => { location = 'mailto:jobs@acme.example' }</script>"

    async def work():
        async with judging(web, location) as judge:
            return await judge(f"{site.url}/1001")

    assert asyncio.run(work()).rule == "job_shown"
    assert not (tmp_path / "started").exists()


def test_waiting_for_our_budget_sets_off_no_timeout_of_the_page(location):
    web = Web()
    site = ScriptSite(web, "acme.example", "Baker")

    async def work():
        async with judging(web, location, rate=0.4) as judge:
            return await judge(f"{site.url}/1001")

    assert asyncio.run(work()).rule == "job_shown"


def test_a_greedy_page_or_a_crash_costs_only_that_page(location, monkeypatch):
    web = Web()
    site = ScriptSite(web, "acme.example", "Baker")
    site.pages |= {
        "/jobs/1": shell("<script>for (;;);</script>"),
        "/jobs/2": shell(
            "<script>kept = Array.from({length: 12}, () => new Uint8Array(1e8).fill(1));"
            "for (;;);</script>"
        ),
        "/jobs/3": shell("<script>for (let n = 0; n < 200; n++) fetch('/api/3/' + n)</script>"),
    }

    async def work():
        async with judging(web, location) as judge:
            assert "ran out of memory" in (await judge(f"{site.url}/2")).detail
            with monkeypatch.context() as patch:
                patch.setattr(tab, "MAX_SECONDS", 2)
                assert "still running" in (await judge(f"{site.url}/1")).detail
            assert "our limit" in (await judge(f"{site.url}/3")).detail
            assert sum(path.startswith("/api/3/") for path in site.paths) <= tab.MAX_REQUESTS

            [first, *_] = browsers()
            first.kill()
            await asyncio.sleep(1)
            assert (await judge(f"{site.url}/1001")).rule == "job_shown"

            running = browsers()
            monkeypatch.setattr(chromium, "IDLE_FOR", 0)
            await asyncio.to_thread(until, lambda: all(map(is_gone, running)))

    asyncio.run(work())


def test_sigterm_during_a_render_leaves_no_browser(live):
    site = ScriptSite(live.web, "acme.example", "Baker")
    site.pages["/api/jobs"] = Reply(delay=600)
    live.run("add", site.url)
    process = live.start("sweep", "--render", "auto")
    until(lambda: "/api/jobs" in site.paths)
    running = psutil.Process(process.pid).children(recursive=True)
    assert browsers(process.pid)
    process.terminate()
    live.finish(process, code=143)
    until(lambda: all(map(is_gone, running)), 10)
