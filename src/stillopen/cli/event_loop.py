"""Runs asynchronous work until it ends, or until SIGTERM or Ctrl-C asks it to."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from stillopen.cli.process import end_start_up

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_until_stopped(work: Coroutine[Any, Any, None]) -> int | None:
    """Returns the number of the signal that stopped the work, if one did."""
    received: list[int] = []

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def stop(number: int, _: object) -> None:
            received.append(number)
            # A second signal ends the process at once, which loses nothing that was committed.
            for each in _SIGNALS:
                signal.signal(each, signal.SIG_DFL)
            loop.call_soon_threadsafe(task.cancel)

        for each in _SIGNALS:
            signal.signal(each, stop)
        with suppress(asyncio.CancelledError):
            await task

    end_start_up()
    if sys.platform == "win32":
        asyncio.run(main())
    else:
        import uvloop

        _allow_many_sockets()
        uvloop.run(main())
    return received[0] if received else None


def _allow_many_sockets() -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    target = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, target), hard))
