"""A throw-away PostgreSQL cluster on loopback, for tests and benchmarks."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

from stillopen.store.database import Database

_USER = "stillopen"
_TEMPLATE = "migrated"
_QUICK = {"fsync": "off", "full_page_writes": "off", "wal_level": "minimal", "max_wal_senders": 0}


def programs():
    """The folder with the server's programs, if there is one. Debian keeps it off the PATH."""
    found = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[4])
    )
    initdb = shutil.which("initdb") or (found and found[-1])
    return Path(initdb).resolve().parent if initdb else None


class Cluster:
    """`settings` go to the server. Unless `durable` is set, it never waits for the disk."""

    def __init__(self, *, durable=False, **settings):
        self.password = secrets.token_hex(12)
        self._settings = {"max_connections": 200, **({} if durable else _QUICK), **settings}
        self._numbers = count(1)
        self._has_template = False
        self._server = None
        # The server refuses to run as root.
        nobody = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid} if nobody else {}

    def __enter__(self):
        # Root's own folder for temporary files may be closed to others.
        self.folder = Path(
            tempfile.mkdtemp(prefix="stillopen-pg-", dir="/tmp" if self._run_as else None)
        )
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        if self._server:
            return
        settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        settings |= {"port": self.port, **self._settings}
        options = [f"--{name}={value}" for name, value in settings.items()]
        with (self.folder / "log").open("a") as log:
            self._server = subprocess.Popen(
                [programs() / "postgres", "-D", "data", *options],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._run_as,
            )
        self._wait_until_ready()

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the log."""
        if self._server:
            self._server.send_signal({"fast": signal.SIGINT, "immediate": signal.SIGQUIT}[mode])
            self._server.wait(60)
            self._server = None

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, name):
        return f"postgresql://{_USER}:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, *, empty=False, options=""):
        """Returns the new database's URL. Unless `empty` is set, it already has the schema."""
        if not empty and not self._has_template:
            self.execute(f"CREATE DATABASE {_TEMPLATE}")
            Database(self.url(_TEMPLATE)).close()
            self._has_template = True
        name = f"db{next(self._numbers)}"
        template = "template0" if empty else _TEMPLATE
        # FILE_COPY takes half the time. Before version 15 it was the only strategy.
        is_recent = float((self.folder / "data/PG_VERSION").read_text()) >= 15
        strategy = "STRATEGY FILE_COPY" if is_recent else ""
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} {strategy} {options}")
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as conn:
            cursor = conn.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def _create(self):
        self.port = _free_port()
        (self.folder / "password").write_text(self.password)
        if self._run_as:
            for path in (self.folder, self.folder / "password"):
                os.chown(path, self._run_as["user"], self._run_as["group"])
        options = ["--no-sync", "--encoding=UTF8", "--locale=C", "--auth=md5"]
        done = subprocess.run(
            [programs() / "initdb", "-D", "data", "-U", _USER, "--pwfile=password", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self._run_as,
        )
        assert done.returncode == 0, done.stderr

    def _wait_until_ready(self):
        import psycopg

        deadline = time.monotonic() + 60
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                assert self._server.poll() is None and time.monotonic() < deadline, self.log()
                time.sleep(0.02)


def _free_port():
    # Stay below the ephemeral ports, or a client could take this one during a restart.
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", 15000 + secrets.randbelow(15000)))
            except OSError:
                continue
            return probe.getsockname()[1]
