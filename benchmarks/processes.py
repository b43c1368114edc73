"""Runs real processes against a simulated web, and measures their time, CPU and memory."""

import asyncio
import os
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import uvloop

from stillopen.sim.web import ADDRESSES
from tests.support.live import Live

ROOT = Path(__file__).parent.parent
_NOT_INHERITED = ("STILLOPEN", "SCRAPY", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")


@dataclass(frozen=True)
class Run:
    cpu: float
    """User and system seconds of every thread, from exec to exit."""
    seconds: float
    code: int
    out: str
    err: str


class QuickLive(Live):
    """Servers that keep up with a client at full speed."""

    def __init__(self, folder):
        super().__init__(folder)
        self._loop.close()
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    def lag(self):
        """How many seconds the servers now take to get round to a new task."""
        asked_at = time.monotonic()
        self._on_loop(asyncio.sleep(0))
        return time.monotonic() - asked_at


def environment(live):
    authority = live.folder / "authority.pem"
    authority.write_text(live.loopback.authority)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_NOT_INHERITED) and not name.lower().endswith("_proxy")
    }
    return inherited | {
        "PYTHONPATH": str(ROOT),
        "SIMULATED_DNS": live.dns.address,
        "SIMULATED_PORT": str(live.loopback.https_port),
        "SSL_CERT_FILE": str(authority),
        "STILLOPEN_ALLOW_NETWORKS": ADDRESSES,
        "STILLOPEN_CONTACT": "ops@jobs.example",
    }


def start(live, module, *arguments, profile=None):
    profiler = ["-m", "cProfile", "-o", str(profile)] if profile else []
    command = [sys.executable, *profiler, "-m", module, *map(str, arguments)]
    with (live.folder / "out").open("w") as out, (live.folder / "err").open("w") as err:
        return subprocess.Popen(
            command, cwd=live.folder, env=environment(live), stdout=out, stderr=err
        )


def run(live, module, *arguments, profile=None):
    began_at = time.monotonic()
    process = start(live, module, *arguments, profile=profile)
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except BaseException:
        process.kill()
        raise
    process.returncode = os.waitstatus_to_exitcode(status)
    out, err = ((live.folder / name).read_text() for name in ("out", "err"))
    seconds = time.monotonic() - began_at
    return Run(usage.ru_utime + usage.ru_stime, seconds, process.returncode, out, err)


def stillopen(live, *arguments, codes=(0,), profile=None):
    done = run(live, "benchmarks.launch", *arguments, profile=profile)
    require(profile or done.code in codes, f"{arguments[0]} exited {done.code}: {done.err[-2000:]}")
    return done


def measure(live, *arguments):
    """Runs one command, and prints its time, CPU and peak memory. Linux only.

    Returns the seconds, the peak in MB and the last line of standard error that is no note.
    The peak is read from /proc, because `ru_maxrss` would include this process's own.
    """
    began_at = time.monotonic()
    process = live.start(*arguments)
    errors = []
    readers = [
        threading.Thread(target=deque, args=(process.stdout, 0)),
        threading.Thread(target=errors.extend, args=(process.stderr,)),
    ]
    for reader in readers:
        reader.start()
    peak = cpu = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        peak, cpu = int(status[0]) if status else peak, sum(map(int, ticks)) / 100
        time.sleep(0.05)
    for reader in readers:
        reader.join()
    seconds = time.monotonic() - began_at
    print(f"{arguments[0]}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 1024:.0f} MB")
    summary = next(line.strip() for line in reversed(errors) if not line.startswith("note: "))
    print(" ", summary)
    return seconds, peak / 1024, summary


def require(condition, complaint):
    if not condition:
        sys.exit(f"No figure, because the work was not done properly: {complaint}")
