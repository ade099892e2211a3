"""Work on a large body is done in a thread, so that the interpreter turns to other callers every few milliseconds."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
LARGE = 2**18


async def apart_if_large(size: int, work: Callable[[], T]) -> T:
    """`work` must change nothing that other tasks can see."""
    return work() if size <= LARGE else await asyncio.to_thread(work)
