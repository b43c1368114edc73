"""Running tasks side by side, and ending them tidily."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterable
from typing import Any, TypeVar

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


async def side_by_side(*work: Coroutine[Any, Any, None]) -> None:
    """When one ends or fails, the others are stopped."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        await stop_all(tasks)


async def stop_all(tasks: Iterable[asyncio.Task[None]]) -> None:
    running = list(tasks)
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
