"""Ending tasks tidily."""

import asyncio
from collections.abc import Iterable


async def stop_all(tasks: Iterable[asyncio.Task[None]]) -> None:
    running = list(tasks)
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
