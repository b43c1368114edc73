"""TLS, dead addresses and the proxy, over real sockets."""

import asyncio
import socket
import ssl
from base64 import b64encode
from contextlib import closing

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from stillopen.gate.gate import Caller, Gate
from stillopen.gate.network import Network, NetworkError, Resolution
from stillopen.gate.tls import client_context
from stillopen.gate.transport import HttpTransport
from stillopen.model.errors import BadInputError
from stillopen.model.http import Request, UnreachableError
from stillopen.settings import load_settings
from stillopen.sim.loopback import serve_on_loopback
from stillopen.sim.memory import MemoryTransport
from stillopen.sim.web import ADDRESSES, Reply, Web
from stillopen.store import budgets
from stillopen.store.database import Database
from tests.support.certificates import Certificate, listening

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello"


async def say_hello(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    writer.write(HELLO)


async def outcome(tmp_path, web, transport, *urls, **settings):
    """The body that each URL gives, or the observation of its failure."""
    results = []
    with Database(str(tmp_path / "test.db")) as db:
        settings = load_settings({"rate": 100, "allow_networks": ADDRESSES, **settings})
        gate = Gate(db, Network(web, transport), settings)
        async with transport:
            for url in urls:
                try:
                    results.append((await gate.fetcher(Caller("board"))(Request(url))).body)
                except UnreachableError as error:
                    results.append(error.observation)
    return results


def over_tls(tmp_path, root, tls, published, robots="", address=""):
    """Fetches two pages from a server, while ca.example serves `published` by path."""
    web = Web()
    web.serve("a.example")
    files = {"/robots.txt": robots.encode(), **published}
    authority = web.serve(
        "ca.example", handler=lambda hit: Reply(body=files[hit.path]), address=address
    )

    async def work():
        async with serve_on_loopback(web) as plain, listening(say_hello, tls) as port:

            def route(_, asked):
                return "127.0.0.1", port if asked == 443 else plain.http_port

            transport = HttpTransport(root.encoded(Encoding.PEM).decode(), route)
            return await outcome(
                tmp_path, web, transport, "https://a.example/1", "https://a.example/2"
            )

    return asyncio.run(work()), [hit.path for hit in authority.log]


@pytest.mark.parametrize("form", ["DER", "PEM", "PKCS7"])
def test_missing_intermediates_are_fetched_once_through_the_gate(tmp_path, form):
    root = Certificate("Root")
    upper = Certificate("Upper", root)
    lower = Certificate("Lower", upper, "http://ca.example/upper")
    leaf = Certificate("a.example", lower, "http://ca.example/lower")
    bundle = pkcs7.serialize_certificates([root.public, lower.public], Encoding.DER)
    published = {
        "/upper": upper.encoded(),
        "/lower": bundle if form == "PKCS7" else lower.encoded(getattr(Encoding, form)),
    }
    results, asked = over_tls(tmp_path, root, leaf.server(tmp_path), published)
    assert (results, asked) == ([b"hello"] * 2, ["/robots.txt", "/lower", "/upper"])


@pytest.mark.parametrize(
    "issuer", ["own root", "root in disguise", "under own root", "no certificate"]
)
def test_a_fetched_certificate_is_never_trusted(tmp_path, issuer):
    other_root = Certificate("Other")
    signer = {
        # OpenSSL ignores case in names, so to it this one is self-signed.
        "root in disguise": Certificate("Other", issuer_name="OTHER"),
        "under own root": Certificate("Lower", other_root, "http://ca.example/root"),
    }.get(issuer, other_root)
    leaf = Certificate("a.example", signer, "http://ca.example/issuer")
    served = b"<html>" if issuer == "no certificate" else signer.encoded()
    published = {"/issuer": served, "/root": other_root.encoded()}
    results, asked = over_tls(tmp_path, Certificate("Root"), leaf.server(tmp_path), published)
    assert [each.rule for each in results] == ["tls"] * 2 and "/issuer" in asked


@pytest.mark.parametrize(
    ("host", "obstacle", "fetched"),
    [
        ("a.example", {"robots": "User-agent: *\nDisallow: /"}, ["/robots.txt"]),
        ("a.example", {"address": "10.0.0.1"}, []),
        ("b.example", {}, ["/robots.txt", "/lower"]),
    ],
)
def test_robots_txt_the_guard_and_the_name_check_hold_for_an_issuer(
    tmp_path, host, obstacle, fetched
):
    root = Certificate("Root")
    lower = Certificate("Lower", root)
    tls = Certificate(host, lower, "http://ca.example/lower").server(tmp_path)
    results, asked = over_tls(tmp_path, root, tls, {"/lower": lower.encoded()}, **obstacle)
    assert (results[0].rule, asked) == ("tls", fetched)


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "AES128-SHA", "ECDHE-RSA-AES128-SHA"])
def test_the_older_ciphers_of_browsers_connect(tmp_path, cipher):
    root = Certificate("Root")
    tls = Certificate("a.example", root, is_rsa=True).server(tmp_path, cipher=cipher)
    assert over_tls(tmp_path, root, tls, {})[0] == [b"hello"] * 2


def test_a_python_without_roots_gets_some_unless_the_operator_chose(tmp_path, monkeypatch):
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    (tmp_path / "own.pem").write_bytes(Certificate("Own").encoded(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    assert len(client_context(None).get_ca_certs()) == 1
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    assert len(client_context(None).get_ca_certs()) > 50


def test_a_dead_address_is_tried_once_and_is_no_refusal(world):
    world.web.serve("*.a.example", handler=lambda hit: Reply())
    tried = []

    class TwoAddresses(MemoryTransport):
        async def resolve(self, host):
            return Resolution((host,), ("127.9.0.1", "127.9.0.2"))

        async def send(self, outgoing, turn):
            tried.append(outgoing.address)
            if outgoing.address == "127.9.0.1":
                raise NetworkError("connect_timeout", "it did not connect in time")
            return await super().send(outgoing, turn)

    network = TwoAddresses(world.web)
    gate = Gate(world.db, Network(network, network, world.now), world.settings)
    for number in range(3):
        world.run(gate.fetcher(Caller(str(number)))(Request(f"https://t{number}.a.example/")))
    assert tried == ["127.9.0.1", *["127.9.0.2"] * 6]
    [budget] = world.db.read_on_loop(budgets.load, ["lane:a.example"]).values()
    assert budget.penalty.is_calm


def through_proxy(tmp_path, password, *urls):
    """Returns the results, the request lines that the proxy saw, and the site."""
    web, lines = Web(), []
    site = web.serve("a.example", handler=lambda hit: Reply(body=b"hello"))
    web.serve("inside.example", address="10.0.0.1")

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def work():
        async def relay(reader, writer):
            head = await reader.readuntil(b"\r\n\r\n")
            lines.append(head.decode().partition(" HTTP/")[0])
            if b64encode("us:pä@ss".encode()) not in head:
                writer.write(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
            elif head.startswith(b"CONNECT"):
                back, onward = await asyncio.open_connection("127.0.0.1", servers.https_port)
                writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                with closing(onward):
                    await asyncio.gather(copy(reader, onward), copy(back, writer))
            else:
                writer.write(HELLO)

        async with serve_on_loopback(web) as servers, listening(relay) as port:
            proxy = f"http://us:{password}@127.0.0.1:{port}"
            return await outcome(tmp_path, web, servers.transport(), *urls, proxy=proxy)

    return asyncio.run(work()), lines, site


def test_requests_go_through_the_proxy_and_the_guard_goes_by_the_target(tmp_path):
    urls = ["https://a.example/1", "http://a.example/2", "http://inside.example/"]
    results, lines, site = through_proxy(tmp_path, "pä%40ss", *urls)
    assert results[:2] == [b"hello"] * 2 and results[2].rule == "non_public_address"
    assert lines == [
        "CONNECT a.example:443",
        "GET http://a.example/robots.txt",
        "GET http://a.example/2",
    ]
    assert ["proxy-authorization" in hit.headers for hit in site.log] == [False, False]


def test_a_proxys_refusal_names_it_and_never_its_password(tmp_path):
    results, _, _ = through_proxy(tmp_path, "hunter2", "https://a.example/", "http://a.example/")
    for each in results:
        assert each.rule == "proxy" and "407" in each.detail and "hunter2" not in repr(each)


@pytest.mark.parametrize(
    "proxy", ["socks5://u:hunter2@p:1", "http://u:hunter2/x@p", "http://u:hunter2@p:x"]
)
def test_a_bad_proxy_is_refused_without_showing_it(proxy):
    with pytest.raises(BadInputError, match="--proxy") as caught:
        load_settings({"proxy": proxy})
    assert "hunter2" not in str(caught.value)


def test_a_failure_to_connect_names_the_setting_if_https_proxy_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://u:hunter2@proxy.example")
    web = Web()
    web.serve("a.example")

    async def work(port):
        transport = HttpTransport(route=lambda *_: ("127.0.0.1", port))
        return await outcome(tmp_path, web, transport, "https://a.example/")

    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        [failure] = asyncio.run(work(not_listening.getsockname()[1]))
    assert "HTTPS_PROXY is set" in failure.detail and "`proxy` setting" in failure.detail
    assert "hunter2" not in failure.detail
