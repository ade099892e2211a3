"""Doing one small thing for many requests at once."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Burst(Generic[T]):
    """Hands on what it is given in the loop's next turn, all together and in order.

    The same code many times in a row finds the CPU's caches warm, and costs about half as much.
    """

    def __init__(self, handle: Callable[[list[T]], None]) -> None:
        self._handle = handle
        self._waiting: list[T] = []

    def put(self, item: T) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self.flush)
        self._waiting.append(item)

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._handle(waiting)
