import json
import socket
from contextlib import ExitStack, suppress
from http.client import HTTPResponse, IncompleteRead
from ipaddress import ip_address, ip_network

import httpx
import pytest

from stillopen.model.errors import StorageError
from stillopen.service import changes
from stillopen.web import buffering, connections, visitors
from stillopen.web.connections import Wait
from stillopen.web.visitors import PageLimit, TooManyPagesError
from tests.support.live import until
from tests.web.boards import Employer
from tests.web.test_exports import has_no_reader, request_on_raw_socket

FEED = "/v1/changes?since=c0&include_description=true"
LIST = "/v1/jobs?include_description=true"
ADVERT = 'Café "Ünï"\n' + "-" * 199_000


@pytest.fixture
def long_adverts(world):
    """More than a connection's buffers hold, and one batch for each job."""
    employer = Employer(world)
    for name in "abcdef":
        employer.post(name, description=ADVERT, description_length=len(ADVERT))
    employer.read()


@pytest.fixture
def stall(api, long_adverts):
    """Asks for a path, and reads no more than the response's headers."""

    def ask(path):
        response = HTTPResponse(stack.enter_context(request_on_raw_socket(api, path, "1.1")))
        stack.enter_context(response).begin()
        return response

    with ExitStack() as stack:
        yield ask


def connect(api):
    return socket.create_connection((api.base_url.host, api.base_url.port), 30)


def test_a_streamed_feed_equals_a_whole_one(serve, new_key, long_adverts, monkeypatch):
    api = serve(new_key(per_month=16))
    streamed = api.get(FEED)
    monkeypatch.setattr(changes, "_BATCH_CHARACTERS", 10**9)
    whole = api.get(FEED)
    assert "content-length" in whole.headers and "content-length" not in streamed.headers
    assert streamed.content == whole.content
    assert [row["job"]["description"] for row in streamed.json()["data"]] == [ADVERT] * 6
    assert streamed.headers["content-type"] == "application/json"
    assert streamed.headers["x-joa-records-charged"] == "6"
    assert streamed.headers["x-ratelimit-records-remaining"] == "10"
    assert api.get(FEED).json()["count"] == 4
    assert api.get(FEED).status_code == 402


def test_a_feed_that_fails_midway_is_neither_complete_nor_json(api, long_adverts, monkeypatch):
    read_batch = changes.read_batch

    def fail_after_the_first(conn, page, batch, fresh):
        if batch is not page.batches[0]:
            raise StorageError("the database is damaged")
        return read_batch(conn, page, batch, fresh)

    monkeypatch.setattr(changes, "read_batch", fail_after_the_first)
    with pytest.raises(httpx.RemoteProtocolError):
        api.get(FEED)
    with request_on_raw_socket(api, FEED, "1.0") as c, c.makefile("rb") as answer:
        body = answer.read().partition(b"\r\n\r\n")[2]
    assert body.count(b'"change"') == 1
    with pytest.raises(json.JSONDecodeError):
        json.loads(body)


def test_stalled_readers_hold_no_snapshot_and_nobodys_turn(api, world, stall):
    stalled = [stall(path) for path in (FEED, LIST) * 3]
    assert len(api.get(LIST).json()["data"]) == 6
    until(lambda: has_no_reader(world))
    assert [len(json.load(each)["data"]) for each in stalled] == [6] * 6


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(
    ("path", "module", "limit"),
    [(FEED, connections, "MAX_SLOW_READERS"), (LIST, buffering, "MAX_SPOOLED_BYTES")],
)
def test_the_oldest_stalled_reader_makes_room(stall, monkeypatch, caplog, path, module, limit):
    monkeypatch.setattr(module, limit, 1)
    both = [stall(path), stall(path)]
    until(lambda: "cut off" in caplog.text)
    outcomes = []
    for response in both:
        try:
            outcomes.append(len(json.load(response)["data"]))
        except IncompleteRead:
            outcomes.append("cut")
    assert set(outcomes) == {6, "cut"}


@pytest.mark.engines("sqlite")
def test_a_reader_that_stalls_is_cut_off(stall, monkeypatch, caplog):
    monkeypatch.setitem(connections.TIMEOUTS, Wait.READ, 0.05)
    response = stall(LIST)
    until(lambda: "read too slowly" in caplog.text)
    with pytest.raises(IncompleteRead):
        response.read()


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(
    ("wait", "start", "trickle"),
    [
        (Wait.HEADERS, b"", b""),
        (Wait.HEADERS, b"GET / HTTP/1.1\r\nHost: a", b"a"),
        (Wait.HEADERS, b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\nGET /", b"a"),
        (Wait.BODY, b"POST /mcp HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n", b" "),
        (Wait.BODY, b"GET /healthz HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n", b" "),
    ],
)
def test_a_request_that_never_ends_loses_its_connection(api, monkeypatch, wait, start, trickle):
    monkeypatch.setitem(connections.TIMEOUTS, wait, 0.2)

    def is_closed():
        with suppress(TimeoutError):
            try:
                connection.sendall(trickle)
                return connection.recv(4096) == b""
            except ConnectionError:
                return True

    with connect(api) as connection:
        connection.sendall(start)
        connection.settimeout(0.01)
        assert any(is_closed() for _ in range(1000))


@pytest.mark.engines("sqlite")
def test_idle_connections_do_not_lock_out_a_new_client(api, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    monkeypatch.setitem(connections.TIMEOUTS, Wait.HEADERS, 3600)
    with connect(api) as idle:
        idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\nGET")
        (first := HTTPResponse(idle)).begin()
        first.read()
        assert api.get("/healthz").status_code == 200
        assert idle.recv(1) == b""


@pytest.mark.engines("sqlite")
def test_the_pages_limit_each_visitor_behind_a_trusted_proxy(serve, new_key, world):
    site = serve(pages_per_minute=2, sign_up=True, trusted_proxies=(ip_network("127.0.0.1"),))

    def get(path, address="203.0.113.7", **headers):
        return site.get(path, headers={"X-Forwarded-For": address, **headers})

    assert [get(path).status_code for path in ("/", "/jobs/none")] == [200, 404]
    for path in ("/", "/companies", "/sitemap.xml", "/signup", "/ops/sign-in"):
        refused = get(path)
        assert refused.status_code == 429 and "<h1>Too many requests</h1>" in refused.text
    assert get("/", "::ffff:203.0.113.7").status_code == 429
    assert get("/", "10.0.0.1, 203.0.113.7").status_code == 429
    assert get("/", "203.0.113.8").status_code == 200
    for path in ("/static/style.css", "/healthz", "/v1/jobs"):
        assert get(path, Authorization=f"Bearer {new_key(path)}").status_code == 200
    world.wait(int(refused.headers["retry-after"]))
    assert get("/").status_code == 200

    site = serve(pages_per_minute=1)
    assert [get("/").status_code for _ in range(2)] == [200, 200]


def served(limit, addresses):
    pages = 0
    for address in addresses:
        with suppress(TooManyPagesError):
            limit.count(ip_address(address), 0)
            pages += 1
    return pages


def test_private_addresses_are_spared_and_ipv6_is_grouped():
    for address in ("127.0.0.1", "::1", "10.1.2.3", "192.168.0.9", "fd00::1", "fe80::1"):
        assert served(PageLimit(2), [address] * 5) == 5
    assert served(PageLimit(0), ["203.0.113.7"] * 5) == 5
    assert served(PageLimit(2), [f"2001:db8::{n}" for n in range(50)]) == 2
    assert served(PageLimit(2), [f"2001:db8:0:{n}::1" for n in range(50)]) == 16
    assert served(PageLimit(2), [f"2001:db8:{n}::1" for n in range(50)]) == 50


def test_the_limit_forgets_quiet_addresses_and_keeps_a_busy_one(monkeypatch):
    monkeypatch.setattr(visitors, "MAX_ADDRESSES", 3)
    limit = PageLimit(1)
    visits = [each for n in range(20) for each in ("203.0.113.7", f"198.51.100.{n}")]
    assert served(limit, visits) == 21
    assert served(limit, ["198.51.100.0"]) == 1
