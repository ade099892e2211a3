"""The work that this process has in hand for one tenant. It outlives requests and policy reloads."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any, Self, TypeVar

from msgspec import Struct

from gateway.audit.logs import crash, log

T = TypeVar("T")


class Lease(Struct, eq=False):
    job: str
    token: str
    until: float = 0.0


class Tasks:
    def __init__(self) -> None:
        self.leases: set[Lease] = set()
        self.running: set[asyncio.Task[None]] = set()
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
    """Side by side, like `asyncio.gather`; but the first piece, often the only one, needs no task of its own."""
    pieces = list(work)
    if len(pieces) < 2:
        return [await pieces[0]] if pieces else []
    others = list(map(asyncio.get_running_loop().create_task, pieces[1:]))
    try:
        results = [await pieces[0]]
        for task in others:
            results.append(await task)
    except BaseException as error:
        rest = asyncio.gather(*others, return_exceptions=True)
        if not isinstance(error, Exception):
            rest.cancel()
        raise
    return results


class Meanwhile:
    """Begins other work if a block takes too long, and waits for that work at the block's end."""

    def __init__(self, patience: float, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._patience, self._work = patience, work
        self._task: asyncio.Task[None] | None = None

    @property
    def began(self) -> bool:
        return self._task is not None

    async def __aenter__(self) -> Self:
        self._timer = asyncio.get_running_loop().call_later(self._patience, self._begin)
        return self

    def _begin(self) -> None:
        self._task = asyncio.create_task(self._work())

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._timer.cancel()
        if self._task is not None:
            if kind is asyncio.CancelledError:
                self._task.cancel()
            await self._task
