"""Reads a response's head as leniently as a browser, and notices a body that may be cut short.

aiohttp refuses a whole response for one malformed header, and has no option not to. So the head is
tidied before its parser sees it.
"""

import asyncio
import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

MAX_HEAD_BYTES = 256 * 1024
MAX_HEADERS = 2000

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"HTTP/(\d\.\d)[ \t]+(\d{3})\b", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"^([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.MULTILINE)
_CONTROLS_TO_SPACES = bytes.maketrans(bytes([*range(32), 127]), b" " * 33)


class LenientConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = _LenientHandler
        self._factory = partial(handler, loop=asyncio.get_running_loop())


class _Head:
    """A response's status and well-formed headers. Raises `ValueError` if it cannot be read."""

    def __init__(self, raw: bytes) -> None:
        status_line = _STATUS_LINE.match(raw)
        if status_line is None:
            raise ValueError("it has no HTTP status line")
        self._version, self.status = status_line[1], int(status_line[2])
        self._fields = [
            (name.lower(), value.translate(_CONTROLS_TO_SPACES).strip())
            for name, value in _FIELD.findall(_FOLD.sub(b" ", raw))
        ]
        self.is_chunked = b"chunked" in self._items(b"transfer-encoding")
        self.is_compressed = bool(
            self._items(b"content-encoding") & {b"gzip", b"x-gzip", b"deflate", b"br"}
        )
        lengths = {int(item) for item in self._items(b"content-length") if item.isdigit()}
        if self.status < 200 or self.status in (204, 304):
            self.is_chunked, lengths = False, {0}
        if len(lengths) > 1 and not self.is_chunked:
            raise ValueError("it states two different lengths")
        self.length = lengths.pop() if lengths and not self.is_chunked else None

    def _items(self, header: bytes) -> set[bytes]:
        values = (value for name, value in self._fields if name == header)
        return {item.strip().lower() for value in values for item in value.split(b",")}

    def tidied(self) -> bytes:
        lines = [b"HTTP/%s %03d -" % (self._version, self.status)]
        lines += [
            b"%s: %s" % field
            for field in self._fields
            if field[0] not in (b"content-length", b"transfer-encoding")
        ]
        if self.is_chunked:
            lines.append(b"transfer-encoding: chunked")
        elif self.length is not None:
            lines.append(b"content-length: %d" % self.length)
        return b"\r\n".join([*lines, b"", b""])


class _LenientHandler(ResponseHandler):
    _head: _Head | None = None
    _head_so_far = b""
    _body_size = 0

    def set_response_params(self, **options: Any) -> None:
        """aiohttp calls this before each request on the connection."""
        self._head, self._head_so_far, self._body_size = None, b"", 0
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        # aiohttp passes no bytes to resume its parser.
        if not data or self._parser is None:
            super().data_received(data)
            return
        try:
            tidied = self._tidy(data)
        except ValueError as error:
            self._fail(str(error))
        else:
            super().data_received(tidied)

    def connection_lost(self, exc: BaseException | None) -> None:
        # Without a stated length, aiohttp would take a reset for the end of the body.
        if exc and self._head and self._head.length is None and not self._head.is_chunked:
            self._fail("the connection broke before the body's end")
        super().connection_lost(exc)

    def _tidy(self, data: bytes) -> bytes:
        if self._head:
            return self._within_length(self._head, data)
        data = (self._head_so_far + data).lstrip(b"\r\n \t\xef\xbb\xbf")
        while end := _END_OF_HEAD.search(data, 0, MAX_HEAD_BYTES):
            head, data = _Head(data[: end.end()]), data[end.end() :]
            # A status under 200, such as Early Hints, comes ahead of the real response.
            if head.status >= 200:
                self._head, self._head_so_far = head, b""
                return head.tidied() + self._within_length(head, data)
        if len(data) > MAX_HEAD_BYTES:
            raise ValueError(f"its headers are over {MAX_HEAD_BYTES // 1024} KiB")
        self._head_so_far = data
        return b""

    def _within_length(self, head: _Head, data: bytes) -> bytes:
        if head.length is None:
            return data
        room = max(head.length - self._body_size, 0)
        self._body_size += len(data)
        if surplus := data[room:]:
            self.force_close()
            # A compressed body marks its own end, which is checked as it is decoded.
            if head.status == 200 and surplus.strip(b"\0\r\n \t") and not head.is_compressed:
                raise ValueError("its body is longer than its Content-Length")
        return data[:room]

    def _fail(self, reason: str) -> None:
        error = aiohttp.ClientPayloadError(reason)
        if self._payload is not None and not self._payload.is_eof():
            self._payload.set_exception(error)
        self.set_exception(error)
        self._parser = None
        if self.transport is not None:
            self.transport.close()
