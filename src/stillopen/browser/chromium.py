"""The one Chromium of a process: started when needed, cut off from the network, and closed."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import psutil
from playwright.async_api import Browser, BrowserContext, Error, async_playwright

from stillopen.aio import stop_all
from stillopen.model.rendering import RenderError

log = logging.getLogger(__name__)

MAX_MEMORY = 1_000_000_000
"""For each of Chromium's processes. A page has a process of its own."""
IDLE_FOR = 60.0
_WATCH_EVERY = 0.5
_CLOSE_WITHIN, _HUNG_AFTER = 10.0, 30.0
_RETRY_START_AFTER = 60.0

# Playwright's routing does not see every request, so the browser itself can reach nothing. No name
# or address resolves, all traffic is meant for a proxy that therefore does not resolve either, and
# WebRTC may use only that proxy.
_ARGUMENTS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
)
# Our other variables may hold passwords.
_VARIABLES = ("PATH", "HOME", "TMPDIR", "TEMP", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT")


class Chromium:
    def __init__(self, path: str, user_agent: str) -> None:
        self._path, self._user_agent = path, user_agent
        self._keeper: asyncio.Task[None] | None = None
        self._started: asyncio.Future[Browser | str] | None = None
        """The browser, or why it did not start. None once the keeper has begun to close it."""
        self._starting = asyncio.Lock()
        self._users = 0
        self._used_at = 0.0

    @asynccontextmanager
    async def new_context(self) -> AsyncIterator[BrowserContext]:
        """A profile that shares no cookies or storage with any other."""
        self._users += 1
        try:
            context = await (await self._browser()).new_context(
                user_agent=self._user_agent, service_workers="block", accept_downloads=False
            )
            try:
                yield context
            finally:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), _CLOSE_WITHIN)
        finally:
            self._users -= 1
            self._used_at = asyncio.get_running_loop().time()

    async def close(self) -> None:
        if self._keeper and self._started is None:
            await asyncio.wait([self._keeper])  # It is closing already.
        elif self._keeper:
            await stop_all([self._keeper])

    async def _browser(self) -> Browser:
        async with self._starting:
            if self._started is None or self._has_crashed():
                await self.close()
                self._started = asyncio.get_running_loop().create_future()
                self._keeper = asyncio.create_task(self._keep(self._started))
            browser = await asyncio.shield(self._started)
        if isinstance(browser, str):
            raise RenderError(browser)
        return browser

    def _has_crashed(self) -> bool:
        browser = self._started.result() if self._started and self._started.done() else None
        return isinstance(browser, Browser) and not browser.is_connected()

    async def _keep(self, started: asyncio.Future[Browser | str]) -> None:
        """Runs the browser until it is idle, crashes or hangs, or this task is cancelled."""
        async with AsyncExitStack() as stack:
            launch = asyncio.create_task(self._launch(stack))
            try:
                # Cancelling a launch halfway would leave its processes behind.
                started.set_result(browser := await asyncio.shield(launch))
                if isinstance(browser, str):
                    log.warning("%s", browser, extra={"event": "browser_failed"})
                    await asyncio.sleep(_RETRY_START_AFTER)
                else:
                    await self._watch(browser)
            finally:
                self._started = None
                started.cancel()
                await asyncio.wait([launch])

    async def _launch(self, stack: AsyncExitStack) -> Browser | str:
        try:
            playwright = await stack.enter_async_context(async_playwright())
            # Stopping Playwright closes the browser, and kills it if it hangs.
            return await playwright.chromium.launch(
                executable_path=self._path,
                args=_ARGUMENTS,
                env={name: os.environ[name] for name in _VARIABLES if name in os.environ},
                # Chromium refuses to start as root with its sandbox on.
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
            )
        except Exception as error:  # Playwright raises a plain Exception if its driver dies.
            cause = "it cannot use its sandbox" if "sandboxing failed" in str(error) else None
            return f"Chromium ({self._path}) did not start: {cause or first_line(error)}"

    async def _watch(self, browser: Browser) -> None:
        clock = asyncio.get_running_loop().time
        with suppress(Error, TimeoutError):
            session = await browser.new_browser_cdp_session()
            while self._users or clock() - self._used_at < IDLE_FOR:
                async with asyncio.timeout(_HUNG_AFTER):
                    info = await session.send("SystemInfo.getProcessInfo")
                for process in info["processInfo"]:
                    _kill_if_too_large(process["id"])
                await asyncio.sleep(_WATCH_EVERY)


def _kill_if_too_large(pid: int) -> None:
    """The limit on a script's heap covers neither its buffers nor the page's elements."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # A browser in a container of its own reports ids that mean other processes here.
        if process.memory_info().rss > MAX_MEMORY and psutil.Process() in process.parents():
            process.kill()


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
