"""What one real command costs."""

import time
from collections import deque
from pathlib import Path
from threading import Thread


def measure(live, *arguments):
    """Linux only. The peak is read from /proc, as `ru_maxrss` would include this process's own."""
    began_at = time.monotonic()
    process = live.start(*arguments)
    said = []
    readers = [
        Thread(target=deque, args=(process.stdout, 0)),
        Thread(target=said.extend, args=(process.stderr,)),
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
    print(" ", said[-1].strip())
