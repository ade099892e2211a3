"""The gateway as a library's adapter reaches it from a worker thread."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from gateway.index import notes
from gateway.index.steps import IndexUnavailable
from gateway.index.store import Index
from gateway.policy.tenant import Policy
from gateway.vendors.transports.libraries.library import Invocation
from gateway.vendors.transports.libraries.transport import LibraryTransport

T = TypeVar("T")
# The gateway's loop may have ended meanwhile, and then no answer ever comes.
_LONGEST_WAIT = 60.0


class GatewayHost:
    def __init__(self, policy: Policy, transport: LibraryTransport, index: Callable[[], Index]) -> None:
        self.subject_key = policy.subject_key
        self._transport, self._index, self._loop = transport, index, asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()

    def notes_on(self, topic: str) -> dict[str, str]:
        return self._wait(notes.notes_on(self._index(), topic))

    def note(self, topic: str, name: str) -> str | None:
        return self._wait(self._index().transact(lambda txn: notes.note_in(txn, topic, name)))

    def put_note(self, topic: str, name: str, text: str | None) -> None:
        self._wait(self._index().transact(lambda txn: notes.put_note(txn, topic, name, text)))

    def invoke(self, invocation: Invocation) -> Any:
        return self._wait(self._transport.invoke(invocation))

    def put_note_soon(self, topic: str, name: str, text: str | None) -> asyncio.Task[None]:
        async def put() -> None:
            with suppress(IndexUnavailable):
                await self._index().transact(lambda txn: notes.put_note(txn, topic, name, text))

        self._tasks.add(task := asyncio.create_task(put()))
        task.add_done_callback(self._tasks.discard)
        return task

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(_LONGEST_WAIT)
