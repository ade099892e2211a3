"""The work that this process has in hand for one tenant. It outlives requests and policy reloads."""

import asyncio
from collections.abc import Coroutine, Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct

from gateway.audit.logs import crash, log
from gateway.guards.abandoned import Abandoned
from gateway.guards.groups import Groups

T = TypeVar("T")


class Lease(Struct, eq=False):
    job: str
    token: str
    until: float = 0.0


class Tasks:
    def __init__(self) -> None:
        self.leases: set[Lease] = set()
        self.running: set[asyncio.Task[None]] = set()
        self.groups = Groups()
        self.abandoned = Abandoned()
        self.index_failing = False
        self.wake = asyncio.Event()
        """Set when a job has been made due, so that the worker need not wait for its next poll."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Apart from the request's own task, so that a client who leaves cancels nothing."""
        task = asyncio.create_task(work)
        self.running.add(task)
        task.add_done_callback(self._done)
        return task

    def _done(self, task: asyncio.Task[None]) -> None:
        self.running.discard(task)
        if not task.cancelled() and (error := task.exception()) is not None:
            log.error("task_crashed", **crash(error))


def pauses(first: float = 0.01, longest: float = 2.0) -> Iterator[float]:
    """Growing waits between polls."""
    while True:
        yield first
        first = min(first * 1.6, longest)


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Side by side. A piece that is alone, as it often is, needs no task of its own."""
    pieces = list(work)
    return [await pieces[0]] if len(pieces) == 1 else await asyncio.gather(*pieces)
