"""A timeout that blames the other side only for time in which this process could have heard from it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_SLICES = 4


@asynccontextmanager
async def patience(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, counted in slices.

    A large batch can keep the loop busy for seconds, while a reply lies unread. That uses up only one slice.
    """
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def count_down(left: int) -> None:
        nonlocal timer
        if left:
            timer = loop.call_later(seconds / _SLICES, count_down, left - 1)
        else:
            limit.reschedule(loop.time())

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(seconds / _SLICES, count_down, _SLICES - 1)
        try:
            yield
        finally:
            timer.cancel()
