"""Running tasks side by side, and ending them tidily."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Coroutine, Hashable, Iterable
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from stillopen.model.times import Clock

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


async def run_until_one_ends(*work: Coroutine[Any, Any, None]) -> None:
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


# A bounded, expiring cache in which callers who miss together share one computation.

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    def __init__(self, clock: Clock, size: int = 4096) -> None:
        self._clock, self._size = clock, size
        self._entries: OrderedDict[K, tuple[V, float]] = OrderedDict()
        self._locks: WeakValueDictionary[K, asyncio.Lock] = WeakValueDictionary()

    async def get(self, key: K, compute: Callable[[], Awaitable[tuple[V, float]]]) -> V:
        """`compute` returns the value and the seconds for which it holds."""
        if not self._is_fresh(key):
            async with self._locks.setdefault(key, asyncio.Lock()):
                if not self._is_fresh(key):
                    value, life = await compute()
                    self._entries[key] = (value, self._clock() + life)
        self._entries.move_to_end(key)
        if len(self._entries) > self._size:
            self._entries.popitem(last=False)
        return self._entries[key][0]

    def _is_fresh(self, key: K) -> bool:
        return key in self._entries and self._entries[key][1] > self._clock()
