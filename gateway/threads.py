"""A read in process begins in its caller's thread, since handing it to the gateway's loop costs more than the read.

It is the same coroutine in both places. In the caller's thread its calls to the store and the index simply block.
Before anything that needs an event loop it awaits `on_the_loop`, and from there on it is an ordinary task.
"""

import asyncio
import types
from collections.abc import Coroutine, Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Finished(NamedTuple):
    result: Any


def has_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@types.coroutine
def on_the_loop() -> Generator[None, None, None]:
    if not has_a_loop():
        yield


def begin_here(work: Coroutine[Any, Any, T]) -> Finished | None:
    """For a thread that runs no loop. None if `work` has stopped at `on_the_loop`, and is to go on as a task."""
    try:
        work.send(None)
    except StopIteration as end:
        return Finished(end.value)
    return None
