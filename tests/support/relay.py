"""A TCP relay on loopback that can fall silent: it takes every byte, and forwards none."""

import socket
from contextlib import suppress
from threading import Thread


class Relay:
    """A connection that has lost bytes stays silent for good, as it would behind a real relay."""

    def __init__(self, port):
        self._target, self._is_silent = port, False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets, self._lost, self._threads = [], set(), []

    def __enter__(self):
        self._in_thread(self._accept)
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._threads[0].join()
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for each in (self._listener, *self._sockets):
            each.close()

    def url_for(self, url):
        return url.replace(f":{self._target}/", f":{self.port}/")

    def fall_silent(self):
        self._is_silent = True
        self.lose_connections()

    def lose_connections(self):
        """Silences the connections that are open now. New ones work."""
        self._lost.update(self._sockets)

    def recover(self):
        self._is_silent = False

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += (client, server)
                if self._is_silent:
                    self._lost |= {client, server}
                for source, sink in ((client, server), (server, client)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._in_thread(self._forward, source, sink)

    def _forward(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self._lost:
                    sink.sendall(data)
            if source not in self._lost:
                sink.shutdown(socket.SHUT_WR)

    def _in_thread(self, work, *args):
        self._threads.append(Thread(target=work, args=args, daemon=True))
        self._threads[-1].start()
