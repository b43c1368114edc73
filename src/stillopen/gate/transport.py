"""Sends one HTTP request over a real socket, and turns aiohttp's exceptions into ours."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Self

import aiohttp
from yarl import URL

from stillopen.gate.limits import Sockets
from stillopen.gate.network import NetworkError, Outgoing, Turn
from stillopen.model.http import REDIRECT_STATUSES, Response, merge_headers

REQUEST_TIMEOUT = 30.0
_CONNECT_TIMEOUT = 10.0
# Pools are per host name, so a vendor's thousands of tenants would each leave a socket open.
_KEEP_ALIVE = 3.0
_MAX_HEADER_BYTES = 65536

Route = Callable[[str, int], tuple[str, int]]


@dataclass(slots=True)
class _Attempt:
    turn: Turn
    deadline: asyncio.Timeout
    reused: bool = False
    sent: bool = False


class HttpTransport:
    def __init__(
        self,
        tls: ssl.SSLContext | None = None,
        route: Route = lambda address, port: (address, port),
        timeout: float = REQUEST_TIMEOUT,
    ) -> None:
        """`route` maps an address and port to those to connect to. The simulated web uses it."""
        self._tls = tls or ssl.create_default_context()
        self._route = route
        self._timeout = timeout
        self._sockets = Sockets()
        trace = aiohttp.TraceConfig()
        trace.on_connection_reuseconn.append(_note_reuse)
        trace.on_request_headers_sent.append(_wait_for_turn)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=self._tls,
                limit=0,
                keepalive_timeout=_KEEP_ALIVE,
                socket_factory=self._sockets.open,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=min(_CONNECT_TIMEOUT, timeout)),
            trace_configs=[trace],
            middlewares=(_never_resend,),
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, outgoing: Outgoing, turn: Turn) -> Response:
        url, host = str(outgoing.url), outgoing.url.raw_host
        attempt = _Attempt(turn, asyncio.timeout(self._timeout))
        try:
            async with attempt.deadline:
                return await self._exchange(outgoing, attempt)
        except TimeoutError:
            rule, what = ("timeout", "answer") if attempt.sent else ("connect_timeout", "connect")
            raise NetworkError(rule, f"{host} did not {what} in time", url) from None
        except aiohttp.ClientSSLError as error:
            cause = error.__cause__
            reason = (
                getattr(cause, "verify_message", None) or getattr(cause, "reason", None) or cause
            )
            raise NetworkError("tls", f"TLS with {host} failed: {reason}", url) from None
        except aiohttp.ClientConnectorError as error:
            reason = error.os_error.strerror or type(error.os_error).__name__
            raise NetworkError(
                "no_connection", f"cannot connect to {host}: {reason}", url
            ) from None
        except _DroppedError:
            rule = "stale_connection" if attempt.reused else "dropped"
            raise NetworkError(rule, f"{host} dropped the connection", url) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            reason = " ".join(str(getattr(error, "message", error)).split())[:120]
            raise NetworkError(
                "bad_answer", f"{host} sent a broken answer: {reason}", url
            ) from None

    async def _exchange(self, outgoing: Outgoing, attempt: _Attempt) -> Response:
        url = outgoing.url
        address, port = self._route(outgoing.address, url.port or 0)
        closing = {} if self._sockets.may_keep_alive else {"Connection": "close"}
        # Connect by IP address, so that a second DNS lookup cannot bypass the address guard.
        async with self._session.request(
            "GET" if outgoing.body is None else "POST",
            _at_address(url, address, port),
            headers={"Host": url.host_port_subcomponent or "", **outgoing.headers, **closing},
            data=outgoing.body,
            server_hostname=url.raw_host if url.scheme == "https" else None,
            allow_redirects=False,
            trace_request_ctx={"attempt": attempt},
        ) as response:
            headers = merge_headers(response.headers.items())
            await attempt.turn.on_headers(response.status, headers)
            is_redirect = response.status in REDIRECT_STATUSES
            body = b"" if is_redirect else await _read_body(response, outgoing, attempt)
            return Response(str(url), response.status, headers, body)


def _at_address(url: URL, address: str, port: int) -> URL:
    return URL.build(
        scheme=url.scheme,
        host=f"[{address}]" if ":" in address else address,
        port=port,
        path=url.raw_path,
        query_string=url.raw_query_string,
        encoded=True,
    )


class _DroppedError(Exception):
    pass


async def _never_resend(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    # On these errors aiohttp would silently resend the request, outside the budget.
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (
        aiohttp.ClientOSError,
        aiohttp.ServerDisconnectedError,
        aiohttp.ClientConnectionResetError,
    ):
        raise _DroppedError from None


async def _note_reuse(_: aiohttp.ClientSession, context: SimpleNamespace, __: object) -> None:
    context.trace_request_ctx["attempt"].reused = True


async def _wait_for_turn(_: aiohttp.ClientSession, context: SimpleNamespace, __: object) -> None:
    """Despite the signal's name, it comes after TLS and just before the first byte is written."""
    attempt: _Attempt = context.trace_request_ctx["attempt"]
    await _off_the_clock(attempt.deadline, attempt.turn.wait_for_slot)
    attempt.sent = True


async def _off_the_clock(deadline: asyncio.Timeout, wait: Callable[[], Awaitable[None]]) -> None:
    """Time spent waiting for our own budget or memory does not count towards the timeout."""
    loop = asyncio.get_running_loop()
    time_left = (deadline.when() or 0) - loop.time()
    deadline.reschedule(None)
    await wait()
    deadline.reschedule(loop.time() + time_left)


async def _read_body(
    response: aiohttp.ClientResponse, outgoing: Outgoing, attempt: _Attempt
) -> bytes:
    # The size is checked after decompressing each chunk, so a zip bomb cannot fill memory.
    chunks, size = [], 0
    while chunk := await response.content.read(65536):
        chunks.append(chunk)
        size += len(chunk)
        if size > outgoing.max_bytes:
            if outgoing.truncate:
                return b"".join(chunks)[: outgoing.max_bytes]
            detail = f"the answer is over the limit of {outgoing.max_bytes / 1e6:g} MB"
            raise NetworkError("too_large", detail, str(outgoing.url), response.status)
        if outgoing.download and not outgoing.download.add(len(chunk)):
            await _off_the_clock(attempt.deadline, outgoing.download.grow)
    return b"".join(chunks)
