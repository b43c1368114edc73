"""Runs the application on uvicorn, as a task that can share its event loop with the checker."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from stillopen.model.errors import StillopenError
from stillopen.web.buffering import CHUNK_BYTES
from stillopen.web.connections import TimedConnection


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
        # Connections inherit this option. Without it, a body can wait 40 ms after its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_NOTSENT_LOWAT"):
            # Otherwise the kernel queues megabytes for a slow reader, who then seems to be stalled.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * CHUNK_BYTES)
        return listener
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        why = os.strerror(number) if number > 0 else "no such address"
        raise StillopenError(f"cannot listen on {host} port {port}: {why}") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def config_for(app: FastAPI) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        http=TimedConnection,
        ws="none",
        # The application reads these headers itself, and only from the trusted proxies.
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )


async def serve(app: FastAPI, listener: socket.socket) -> None:
    """Serves until cancelled. Requests in progress then get a few seconds to finish."""
    logging.getLogger("uvicorn.error").addFilter(_is_not_a_cancellation)
    server = _Server(config_for(app))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving


def _is_not_a_cancellation(record: logging.LogRecord) -> bool:
    """uvicorn counts the requests that a shutdown cuts off. Their tracebacks add nothing."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the command, which must stop the checker as well."""
        yield
