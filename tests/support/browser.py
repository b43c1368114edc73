"""One headless Chromium for the whole run.

Playwright's blocking API keeps an event loop running on the thread that calls it, where no other
loop could then run. So it lives on a thread of its own, and tests hold proxies for its objects.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from playwright import sync_api

from tests.support.skipping import skip_or_fail

DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 360, "height": 760}
_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Whatever a page asks for, nothing but our own server can be reached.
_ARGUMENTS = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_TIMEOUT_MS = 60_000
_THREAD = ThreadPoolExecutor(1, "playwright")


class ThreadProxy:
    """Passes every use of an object to Playwright's thread."""

    def __init__(self, real):
        self._real = real

    def __getattr__(self, name):
        return _on_thread(getattr, self, name)

    def __call__(self, *arguments, **options):
        return _on_thread(self._real, *arguments, **options)

    def __enter__(self):
        return _on_thread(self._real.__enter__)

    def __exit__(self, *error):
        return _on_thread(self._real.__exit__, *error)


def _on_thread(function, *arguments, **options):
    options = {name: _real(value) for name, value in options.items()}
    return _proxied(_THREAD.submit(function, *map(_real, arguments), **options).result())


def _real(value):
    return value._real if isinstance(value, ThreadProxy) else value


def _proxied(value):
    if isinstance(value, list):
        return [_proxied(each) for each in value]
    needs_proxy = callable(value) or type(value).__module__.startswith("playwright")
    return ThreadProxy(value) if needs_proxy else value


expect = ThreadProxy(sync_api.expect)
sync_api.expect.set_options(timeout=_TIMEOUT_MS)


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def launched(path):
    with (
        ThreadProxy(sync_api.sync_playwright()) as playwright,
        playwright.chromium.launch(executable_path=path, args=_ARGUMENTS) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, address, *, phone=False, dark=False, **options):
    """Opens a fresh page. Fails on a cross-origin request, a policy violation or any script."""
    origin, faults = str(address).rstrip("/") + "/", []

    def on_request(request):
        if not request.url.startswith(origin):
            faults.append(f"a request for {request.url}")

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def on_dialog(dialog):
        faults.append(f"a script said {dialog.message}")
        dialog.dismiss()

    options = {"viewport": PHONE if phone else DESKTOP, **options}
    scheme = "dark" if dark else "light"
    with browser.new_context(base_url=origin, color_scheme=scheme, **options) as context:
        context.set_default_timeout(_TIMEOUT_MS)
        context.on("request", on_request)
        context.on("console", on_console)
        context.on("dialog", on_dialog)
        yield context.new_page()
    assert not faults, faults


def overflow(page):
    """How many pixels wider than its window the page is."""
    return page.evaluate("(root => root.scrollWidth - root.clientWidth)(document.documentElement)")


@pytest.fixture(scope="session")
def browser():
    if not (path := find_chromium()):
        skip_or_fail("chromium on PATH")
    with launched(path) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """`visit(client.base_url, phone=True, dark=True)` gives a page, as `opened` does."""
    with ExitStack() as stack:
        yield lambda address, **options: stack.enter_context(opened(browser, address, **options))
