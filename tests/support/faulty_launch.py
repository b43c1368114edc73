"""Runs the real command with faults injected into its process.

The variable `INJECTED_FAULTS` holds a JSON object. Each key names a function below, and its value
is that function's argument.
"""

import json
import os
import resource
import runpy
import signal
import sqlite3
import sys
import time
from itertools import count


def clock_off_by(seconds):
    true_time = time.time
    time.time = lambda: true_time() + seconds


def file_size_limit(size):
    """Simulates a full disk: no file can be written beyond this many bytes."""
    # Python would otherwise leave truncated bytecode files, which break the next process.
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def lease(seconds):
    """Shortens the lease, so that a test need not wait long for a killed worker's claims."""
    from stillopen.store.checking import claims

    claims.LEASE = seconds


def killed_at_write(number):
    """Dies inside a transaction, which a kill from outside would almost never hit."""
    connect, writes = sqlite3.connect, count(1)

    def trace(statement):
        is_write = statement.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT"))
        if is_write and next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*args, **kwargs):
        connection = connect(*args, **kwargs)
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced


def frozen_with_locks(_):
    """After SIGUSR1, the process stops itself in the next transaction that stores evidence."""
    from stillopen.store.checking import evidence

    append, signalled = evidence.append, []
    signal.signal(signal.SIGUSR1, lambda *_: signalled.append(True))

    def append_and_freeze(*args, **kwargs):
        number = append(*args, **kwargs)
        if signalled:
            signalled.clear()
            os.kill(os.getpid(), signal.SIGSTOP)
        return number

    evidence.append = append_and_freeze


if __name__ == "__main__":
    for name, value in json.loads(os.environ.get("INJECTED_FAULTS", "{}")).items():
        globals()[name](value)
    runpy.run_module("tests.support.launch", run_name="__main__")
