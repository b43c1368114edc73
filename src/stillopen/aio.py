"""Helpers for asyncio: running tasks concurrently, cancelling them, and caching their results."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Coroutine, Hashable, Iterable
from typing import Any, Generic, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from stillopen.model.times import Clock

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


async def call(work: Callable[[*Ts], T], *args: *Ts, on_thread: bool) -> T:
    """Long work needs a thread, or it would block the event loop. Short work is quicker without."""
    return await asyncio.to_thread(work, *args) if on_thread else work(*args)


async def for_each(items: Collection[T], work: Callable[[T], Awaitable[None]], limit: int) -> None:
    """Works on up to `limit` items at once. After a failure, only those already begun finish."""
    remaining = iter(items)
    failures: list[Exception] = []

    async def worker() -> None:
        try:
            for item in remaining:
                if failures:
                    return
                await work(item)
        except Exception as error:
            failures.append(error)

    await asyncio.gather(*(worker() for _ in range(min(limit, len(items)))))
    if failures:
        raise failures[0]


async def run_until_one_ends(*work: Coroutine[Any, Any, None]) -> None:
    """Runs the coroutines together, and cancels the rest when one returns or raises."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        await stop_all(tasks)


async def stop_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    running = list(tasks)
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


class SharedCalls(Generic[K, V]):
    """Callers with the same key share a call while it runs. Cancelling one cancels them all."""

    def __init__(self) -> None:
        self._running: dict[K, asyncio.Future[V]] = {}

    async def run(self, key: K, work: Callable[[], Awaitable[V]]) -> V:
        if key not in self._running:
            self._running[key] = asyncio.ensure_future(work())
            self._running[key].add_done_callback(lambda _: self._running.pop(key))
        return await self._running[key]


class Cache(Generic[K, V]):
    """An LRU cache with expiry. Concurrent misses on one key share one computation."""

    def __init__(self, clock: Clock, size: int = 4096) -> None:
        self._clock, self._size = clock, size
        self._entries: OrderedDict[K, tuple[V, float]] = OrderedDict()
        self._locks: WeakValueDictionary[K, asyncio.Lock] = WeakValueDictionary()

    async def get(self, key: K, compute: Callable[[], Awaitable[tuple[V, float]]]) -> V:
        """`compute` returns the value and its time to live, in seconds."""
        if not self._is_fresh(key):
            async with self._locks.setdefault(key, asyncio.Lock()):
                if not self._is_fresh(key):
                    value, ttl = await compute()
                    self._entries[key] = (value, self._clock() + ttl)
        self._entries.move_to_end(key)
        if len(self._entries) > self._size:
            self._entries.popitem(last=False)
        return self._entries[key][0]

    def forget(self, key: K) -> None:
        self._entries.pop(key, None)

    def _is_fresh(self, key: K) -> bool:
        return key in self._entries and self._entries[key][1] > self._clock()
