"""A bounded, expiring cache in which callers who miss together share one computation."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from stillopen.model.times import Clock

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
