"""A service on a thread and an event loop of its own, so that the application's are left alone."""

import asyncio
import atexit
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import AbstractAsyncContextManager, suppress
from contextvars import Context
from typing import Any, TypeVar

import uvloop

from gateway.audit.logs import crash, log
from gateway.library.service import Service

T = TypeVar("T")
_LONGEST_EXIT = 5.0
# Also keeps a parent's from being collected in a forked child, which would close what the parent still uses.
_RUNNING: set["Background"] = set()


class Background:
    def __init__(self, opening: AbstractAsyncContextManager[Service]) -> None:
        self.pid = os.getpid()
        self.started: Future[Service] = Future()
        self.stopped: Future[None] = Future()
        self._loop = uvloop.new_event_loop()
        self._stopping = asyncio.Event()
        self._accepting = True
        # Reentrant, since the garbage collector may call `stop` at any moment.
        self._door = threading.RLock()
        _RUNNING.add(self)
        threading.Thread(target=Context().run, args=(self._run, opening), name="memwarden", daemon=True).start()

    def _run(self, opening: AbstractAsyncContextManager[Service]) -> None:
        self._loop.set_exception_handler(_log_crash)
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve(opening))
        except Exception as error:
            if self.started.done():
                log.error("task_crashed", **crash(error))
            else:
                self.started.set_exception(error)
        finally:
            _RUNNING.discard(self)
            self.stopped.set_result(None)

    async def _serve(self, opening: AbstractAsyncContextManager[Service]) -> None:
        try:
            async with opening as service:
                self.started.set_result(service)
                await self._stopping.wait()
        finally:
            self.stop()

    def submit(self, work: Callable[[Service], Coroutine[Any, Any, T]]) -> Future[T]:
        """Only once it has started."""
        with self._door:
            if not self._accepting:
                raise RuntimeError("This guard is closed.")
            return asyncio.run_coroutine_threadsafe(work(self.started.result()), self._loop)

    def stop(self) -> None:
        """Does not wait."""
        if self.pid != os.getpid():
            return
        with self._door, suppress(RuntimeError):
            self._accepting = False
            self._loop.call_soon_threadsafe(self._stopping.set)


def _log_crash(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio's own message would quote the exception, and so perhaps memory text."""
    log.warning("library_warning", source="asyncio", **(crash(context["exception"]) if "exception" in context else {}))


@atexit.register
def _stop_all() -> None:
    ours = [each for each in list(_RUNNING) if each.pid == os.getpid()]
    for each in ours:
        each.stop()
    wait([each.stopped for each in ours], _LONGEST_EXIT)
