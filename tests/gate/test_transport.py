"""Misbehaving servers, over real sockets."""

import asyncio
import gzip
import socket
import ssl
import struct
import zlib
from contextlib import asynccontextmanager, suppress

import brotli
import dns.rcode
import pytest
import trustme

from stillopen.checker.context import Context
from stillopen.gate.dns import SystemResolver
from stillopen.gate.gate import Caller
from stillopen.gate.network import Network, NetworkError
from stillopen.gate.pacing import PacedTurn
from stillopen.gate.transport import HttpTransport
from stillopen.model.http import Request, UnreachableError
from stillopen.model.penalties import ReplyKind
from stillopen.settings import Settings
from stillopen.sim.web import Web
from stillopen.store import budgets
from stillopen.store.database import Database
from tests.support.world import SIMULATED

OK = b"HTTP/1.1 200 OK\r\n"
PAGE = b"".join(b"<p>Kiln operator, shift %d</p>" % number for number in range(5000))


@asynccontextmanager
async def raw_site(tmp_path, answer, *, tls=None, seconds=20, allow=SIMULATED):
    """Yields a fetch function and the paths that the server saw."""
    seen, handlers = [], []

    async def handle(reader, writer):
        handlers.append(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                seen.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
                if seen[-1] == "/robots.txt":
                    writer.write(
                        b"HTTP/1.1 404 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                    )
                    break
                if not await answer(writer):
                    break
        writer.close()

    server = await asyncio.start_server(handle, "127.0.0.1", 0, ssl=tls)
    web = Web()
    web.serve("a.example")
    port = server.sockets[0].getsockname()[1]
    with Database(str(tmp_path / "test.db")) as db:
        async with HttpTransport(
            route=lambda *_: ("127.0.0.1", port), timeout=seconds
        ) as transport:
            gate = Context(
                db, Network(web, transport), Settings(rate=50, allow_networks=allow)
            ).gate
            try:
                yield (lambda url: gate.fetcher(Caller("board"))(Request(url))), seen
            finally:
                server.close()
                for task in handlers:
                    task.cancel()
                await asyncio.gather(*handlers)
        paid = db.read_on_loop(budgets.load, ["lane:a.example"])["lane:a.example"].requests
        assert len(seen) <= paid


def failure_of(tmp_path, answer, url="http://a.example/job", **options):
    async def work():
        async with raw_site(tmp_path, answer, **options) as (fetch, seen):
            with pytest.raises(UnreachableError) as caught:
                await fetch(url)
        return caught.value.observation, seen

    observation, seen = asyncio.run(work())
    assert observation.outcome == "error"
    assert seen.count("/job") <= 1
    return observation


def sending(data):
    async def answer(writer):
        writer.write(data)
        await writer.drain()

    return answer


def endless_body(head, piece, pause=0):
    async def answer(writer):
        writer.write(head)
        while not writer.is_closing():
            writer.write(piece())
            await writer.drain()
            await asyncio.sleep(pause)

    return answer


@pytest.mark.parametrize(
    ("data", "rule"),
    [
        (b"", "dropped"),
        (b"\0\0\0 not http\r\n\r\n", "bad_answer"),
        (OK + b"Content-Length: 100\r\n\r\nshort", "bad_answer"),
        (b"HTTP/1.1 404 No\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nab", "bad_answer"),
        (OK + b"Content-Encoding: gzip\r\nContent-Length: 8\r\n\r\nnot gzip", "bad_answer"),
        (OK + b"Content-Length: 2\r\nContent-Length: 5\r\n\r\nhello", "bad_answer"),
        (OK + b"Content-Length: 2\r\n\r\nhello", "bad_answer"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(PAGE)[:-12], "bad_answer"),
        (OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(PAGE)[:-3], "bad_answer"),
        (b"HTTP/1.1 302 Found\r\nLocation: /a\r\nLocation: /b\r\n\r\n", "bad_redirect"),
        (
            OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(bytes(6_000_000), quality=1),
            "too_large",
        ),
        (OK + b"X-Big: " + b"x" * 300_000 + b"\r\n\r\n", "bad_answer"),
    ],
    ids=[
        "dropped",
        "not http",
        "cut short",
        "cut chunk",
        "bad gzip",
        "two lengths",
        "longer than stated",
        "cut gzip",
        "cut brotli",
        "two locations",
        "brotli bomb",
        "huge header",
    ],
)
def test_a_broken_answer_is_an_error_and_is_never_silently_asked_for_again(tmp_path, data, rule):
    assert failure_of(tmp_path, sending(data)).rule == rule


def sized(headers, body=PAGE):
    return OK + b"Content-Length: %d\r\n%s\r\n\r\n%s" % (len(body), headers, body)


CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(PAGE), PAGE)
GZIP, ZIPPED = b"Content-Encoding: gzip", gzip.compress(PAGE)
SLOPPY = {
    "many headers": sized(b"\r\n".join(b"Set-Cookie: c%d=1" % n for n in range(500))),
    "long header": sized(b"Link: " + b"x" * 100_000),
    "repeated length": sized(b"Content-Length: %d, %d" % (len(PAGE), len(PAGE))),
    "length that is no number": OK + b"Content-Length: unknown\r\n\r\n" + PAGE,
    "length and chunks": OK + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS,
    "chunked twice": OK + b"Transfer-Encoding: chunked\r\n" * 2 + b"\r\n" + CHUNKS,
    "bad names": sized(b'Made By: us\r\n"X-A: b"\r\n: c\r\nno colon\r\nX-\xe9: d'),
    "bad values": sized(b"X-A: a\x00\x01\xff\r\n folded\r\nSet-Cookie: a=\xff"),
    "space before the colon": sized(b"Content-Encoding : gzip", ZIPPED),
    "bare line feeds": b"\nHTTP/1.0 200\nServer: old\n\n" + PAGE,
    "early hints": b"HTTP/1.1 103 Early Hints\r\nBad Name: 1\r\n\r\n" + sized(b"A B: c"),
    "line break after the body": sized(b"X-A: b") + b"\r\n",
    "no such encoding": sized(b"Content-Encoding: UTF-8"),
    "x-gzip": sized(b"Content-Encoding: X-GZIP", ZIPPED),
    "gzip named twice": sized(GZIP + b"\r\n" + GZIP, ZIPPED),
    "bytes after gzip": sized(GZIP, ZIPPED + b"<!-- cached -->"),
    "uncounted bytes after gzip": sized(GZIP, ZIPPED) + b"<!-- cached -->",
    "gzip in two members": sized(GZIP, gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])),
    "gzip without its checksum": sized(GZIP, ZIPPED[:-8]),
    "deflate": sized(b"Content-Encoding: deflate", zlib.compress(PAGE)),
    "bare deflate": sized(b"Content-Encoding: deflate", zlib.compress(PAGE, wbits=-15)),
    "brotli": sized(b"Content-Encoding: br", brotli.compress(PAGE, quality=1)),
}


def bodies_from(tmp_path, answer, times=1):
    async def work():
        async with raw_site(tmp_path, answer) as (fetch, _):
            return [(await fetch("http://a.example/job")).body for _ in range(times)]

    return asyncio.run(work())


@pytest.mark.parametrize("name", SLOPPY)
def test_what_a_browser_reads_is_read(tmp_path, name):
    async def answer(writer):
        for piece in (SLOPPY[name][:9], SLOPPY[name][9:-5], SLOPPY[name][-5:]):
            writer.write(piece)
            await asyncio.sleep(0.002)

    assert bodies_from(tmp_path, answer) == [PAGE]


def test_two_equal_locations_are_one_and_each_answer_on_a_connection_is_tidied(tmp_path):
    moved = b"HTTP/1.1 302 Found\r\nLocation: /a,b\r\nLocation: /a,b\r\nContent-Length: 0\r\n\r\n"
    replies = [moved, SLOPPY["bad names"], SLOPPY["repeated length"]]

    async def answer(writer):
        writer.write(replies.pop(0))
        return True

    async def work():
        async with raw_site(tmp_path, answer) as (fetch, seen):
            assert [(await fetch("http://a.example/job")).body for _ in range(2)] == [PAGE] * 2
            return seen

    assert asyncio.run(work()) == ["/robots.txt", "/job", "/a,b", "/job"]


def test_a_reset_is_not_the_end_of_a_body_of_unstated_length(tmp_path):
    async def answer(writer):
        writer.write(OK + b"\r\n<li>The first job")
        await asyncio.sleep(0.05)
        linger = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        writer.transport.abort()

    assert failure_of(tmp_path, answer).rule == "bad_answer"


def test_an_endless_body_stops_at_the_limit(tmp_path):
    assert (
        failure_of(tmp_path, endless_body(OK + b"\r\n", lambda: b"x" * 65536)).rule == "too_large"
    )


def test_an_endless_compression_bomb_stops_at_the_limit(tmp_path):
    packer = zlib.compressobj(wbits=31)

    def piece():
        return packer.compress(bytes(10_000_000)) + packer.flush(zlib.Z_SYNC_FLUSH)

    answer = endless_body(OK + b"Content-Encoding: gzip\r\n\r\n", piece)
    assert failure_of(tmp_path, answer).rule == "too_large"


def test_a_dripping_body_times_out(tmp_path):
    assert (
        failure_of(tmp_path, endless_body(OK + b"\r\n", lambda: b"x", 0.05), seconds=1).rule
        == "timeout"
    )


@pytest.mark.parametrize(
    ("head", "pause", "refusals"),
    [(OK, 0.01, 0), (OK, 60, 1), (b"HTTP/1.1 403 No\r\n", 0.01, 1)],
    ids=["still arriving", "stalled", "a slow refusal"],
)
def test_a_timeout_is_a_refusal_unless_a_200_is_still_arriving(
    tmp_path, monkeypatch, head, pause, refusals
):
    replies, report = [], PacedTurn.report

    async def note(turn, reply, cause=""):
        replies.append(reply)
        await report(turn, reply, cause)

    monkeypatch.setattr(PacedTurn, "report", note)
    failure_of(tmp_path, endless_body(head + b"\r\n", lambda: b"x", pause), seconds=0.6)
    assert replies.count(ReplyKind.REFUSED) == refusals


def test_a_certificate_that_we_do_not_trust_is_an_error(tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("a.example").configure_cert(tls)
    assert failure_of(tmp_path, sending(OK), "https://a.example/job", tls=tls).rule == "tls"


@pytest.mark.parametrize(("name", "trusted"), [("a.example", True), ("b.example", False)])
def test_ssl_cert_file_is_honoured_and_the_name_checked(tmp_path, monkeypatch, name, trusted):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    body = gzip.compress(b"hello")
    answer = sending(
        OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    )

    async def work():
        async with raw_site(tmp_path, answer, tls=tls) as (fetch, _):
            with suppress(UnreachableError):
                return (await fetch("https://a.example/job")).body

    assert asyncio.run(work()) == (b"hello" if trusted else None)


def test_a_kept_connection_that_the_server_drops_is_retried_once_and_paid_for(tmp_path):
    replies = [OK + b"Content-Length: 1\r\n\r\n1", b"", OK + b"Content-Length: 1\r\n\r\n2"]

    async def answer(writer):
        writer.write(reply := replies.pop(0))
        return bool(reply)

    assert bodies_from(tmp_path, answer, times=2) == [b"1", b"2"]


@pytest.mark.parametrize("url", ["http://a.example/job", "http://127.0.0.1/job"])
def test_loopback_is_refused_unless_allowed(tmp_path, url):
    seen = failure_of(tmp_path, sending(OK + b"\r\n"), url, allow=())
    assert seen.rule == "non_public_address" and "allow_networks" in seen.detail


def resolve(live, host):
    async def work():
        async with SystemResolver([live.dns.address], live.folder / "hosts") as resolver:
            return await resolver.resolve(host)

    return asyncio.run(work())


@pytest.mark.parametrize("cnames_only", [False, True])
@pytest.mark.parametrize("address", ["127.1.2.3", "2001:db8::7"])
def test_dns_gives_the_whole_chain(live, cnames_only, address):
    live.dns.cnames_only = cnames_only
    live.web.serve("edge.vendor.example", address=address)
    live.web.cname("jobs.acme.example", "acme.vendor.example")
    live.web.cname("acme.vendor.example", "edge.vendor.example")
    found = resolve(live, "jobs.acme.example")
    assert found.chain == ("jobs.acme.example", "acme.vendor.example", "edge.vendor.example")
    assert found.addresses == (address,)


def test_a_single_label_is_looked_up_under_the_search_domains(live, monkeypatch):
    monkeypatch.setenv("LOCALDOMAIN", "office.example")
    live.web.serve("n8n.office.example", address="127.1.2.3")
    assert resolve(live, "n8n").addresses == ("127.1.2.3",)
    with pytest.raises(NetworkError) as caught:
        resolve(live, "nobody")
    assert caught.value.rule == "no_such_host"


def test_the_hosts_file_comes_before_dns(live):
    live.web.serve("a.example")
    (live.folder / "hosts").write_text("# ours\n127.9.9.9 other A.example # note\n")
    assert resolve(live, "a.example").addresses == ("127.9.9.9",)


@pytest.mark.parametrize(
    ("rcode", "rule"), [(None, "no_such_host"), (dns.rcode.SERVFAIL, "dns_failed")]
)
def test_a_missing_name_and_a_failing_resolver_are_told_apart(live, rcode, rule):
    live.dns.rcode = rcode
    with pytest.raises(NetworkError) as caught:
        resolve(live, "nobody.example")
    assert caught.value.rule == rule
