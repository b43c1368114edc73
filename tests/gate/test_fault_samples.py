"""The recorded descriptions of faulty servers, each rebuilt on loopback and given to `check`."""

import asyncio
import gzip
import json
from contextlib import nullcontext

import brotli
import pytest
from cryptography.hazmat.primitives.serialization import Encoding

import stillopen
from stillopen.gate import internet
from stillopen.gate.network import Network
from stillopen.gate.transport import HttpTransport
from stillopen.sim.jobs import SimJob
from stillopen.sim.web import ADDRESSES, Web
from tests.support.certificates import Certificate, listening
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

JOB = "/careers/4711-kiln-operator"
PAGE = SimJob(4711, "Kiln Operator", "Acme").page().body


def sample(name):
    return json.loads((SAMPLES / "faults" / f"{name}.json").read_text())


def answer(status=200, *headers, body=b""):
    lines = [f"HTTP/1.1 {status} -", "Content-Type: text/html", "Connection: close", *headers]
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


def handler(respond):
    async def handle(reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        path = head.split()[1]
        writer.write(answer(404) if path == "/robots.txt" else respond(path, head))

    return handle


@pytest.fixture
def check(tmp_path, monkeypatch):
    web = Web()
    web.serve("acme.example", "ca.example")
    root = Certificate("Root")
    lower = Certificate("Lower", root)
    (tmp_path / "root.pem").write_bytes(root.encoded(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))

    async def work(respond, sends_chain=True, cipher=None):
        leaf = Certificate("acme.example", lower, "http://ca.example/lower", is_rsa=bool(cipher))
        tls = leaf.server(tmp_path, *[lower] * sends_chain, cipher=cipher)
        async with (
            listening(handler(respond), tls) as site,
            listening(handler(lambda *_: answer(body=lower.encoded()))) as authority,
            HttpTransport(
                route=lambda _, port: ("127.0.0.1", site if port == 443 else authority)
            ) as transport,
        ):
            monkeypatch.setattr(
                internet, "open_internet", lambda: nullcontext(Network(web, transport))
            )
            options = {"db": tmp_path / "test.db", "rate": 100, "allow_networks": ADDRESSES}
            [result] = await stillopen.check_async(f"https://acme.example{JOB}", **options)
        return result.verdict

    return lambda *args, **options: asyncio.run(work(*args, **options))


def test_cookie_bounces(check):
    given = sample("cookie-bounce")
    cookie = "Set-Cookie: session=1; Path=/; HttpOnly"
    bounces = {
        "viasso": lambda path: (
            [f"Location: {JOB}", cookie] if "sso" in path else [f"Location: /sso?return={JOB}"]
        ),
        "self": lambda path: [f"Location: {JOB}", cookie],
        "onward": lambda path: [f"Location: {JOB}?checked=1", cookie],
    }
    for way in given["ways"]:

        def respond(path, head, bounce=bounces[way]):
            return answer(body=PAGE) if "session=1" in head else answer(302, *bounce(path))

        assert check(respond) == given["want"], way


def test_sloppy_http(check):
    given = sample("sloppy-http")
    for name, case in given["cases"].items():
        body = {"gzip": gzip.compress, "brotli": brotli.compress, None: bytes}[case.get("body")](
            PAGE
        )
        headers = [
            line.replace("{40k}", "x" * 40_000).replace("{n}", str(len(body)))
            for line in case.get("headers", []) * case.get("times", 1)
        ]
        reply = answer(200, *headers, body=body)
        assert check(lambda *_, reply=reply: reply) == given["want"], name


def test_tls_that_browsers_accept(check):
    given = sample("tls-browsers-accept")
    setups = {
        "wholechain": {},
        "leafonly": {"sends_chain": False},
        "rsaonly": {"cipher": "AES256-GCM-SHA384"},
    }
    for name in given["servers"]:
        assert check(lambda *_: answer(body=PAGE), **setups[name]) == given["want"], name
