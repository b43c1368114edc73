"""Running tasks side by side, and ending them tidily."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar

T = TypeVar("T")


async def for_each(items: Collection[T], work: Callable[[T], Awaitable[None]], width: int) -> None:
    """Up to `width` at a time. After a failure no more are begun, but those under way finish."""
    rest = iter(items)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            for item in rest:
                if failures:
                    return
                await work(item)
        except Exception as error:
            failures.append(error)

    await asyncio.gather(*(worker() for _ in range(min(width, len(items)))))
    if failures:
        raise failures[0]


async def stop_all(tasks: Iterable[asyncio.Task[None]]) -> None:
    running = list(tasks)
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
