"""Work on a large body is done in a thread, so that the interpreter turns to other callers every few milliseconds."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

from gateway.threads import on_the_loop

T = TypeVar("T")
LARGE = 2**18


async def apart_if_large(size: int, work: Callable[[], T]) -> T:
    """`work` must change nothing that other tasks can see."""
    # In process, jobs go on while the interpreter exits, and by then it takes no work for threads.
    if size <= LARGE or not threading.main_thread().is_alive():
        return work()
    await on_the_loop()
    return await asyncio.to_thread(work)
