"""A reverse proxy on loopback that ends TLS, and tells the server behind it nothing about that."""

import http.client
import ssl
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

_OF_ONE_HOP = ("host", "connection", "transfer-encoding")


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        """Like nginx by default, it replaces `Host` with the address of the server behind it."""
        dropped = (*_OF_ONE_HOP, *self.server.dropped_headers)
        headers = {name: text for name, text in self.headers.items() if name.lower() not in dropped}
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.target_port)) as target:
            target.request(self.command, self.path, body or None, headers)
            answer = target.getresponse()
            self.send_response_only(answer.status)
            for name, text in answer.getheaders():
                if name.lower() not in _OF_ONE_HOP:
                    self.send_header(name, text)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward


class _Proxy(ThreadingHTTPServer):
    target_port = None
    dropped_headers = ()

    @property
    def address(self):
        return f"https://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """A browser drops its spare connections, and those whose certificate it first doubts."""


@contextmanager
def tls_proxy():
    """Set `target_port` once the server behind it has started."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with _Proxy(("127.0.0.1", 0), _Handler) as proxy:
        proxy.socket = context.wrap_socket(
            proxy.socket, server_side=True, do_handshake_on_connect=False
        )
        thread = threading.Thread(target=proxy.serve_forever)
        thread.start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            thread.join()
