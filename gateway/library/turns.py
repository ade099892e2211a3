"""The order of an application's mutations, which a bare store applies as they are called."""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Coroutine, Hashable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from gateway.rules.order import Touched, must_wait

T = TypeVar("T")
_ADDS, _CLEARS = object(), object()


class Turn:
    def __init__(self, touched: Touched, earlier: list["Turn"]) -> None:
        self.touched, self._earlier = touched, earlier
        self.work: Future[Any] | None = None
        """Given once the guard has accepted the call."""
        self.is_abandoned = False
        self.ended: Future[None] = Future()
        # So that no call which waits for it can cancel it.
        self.ended.set_running_or_notify_cancel()

    def then(self, work: Coroutine[Any, Any, T]) -> Coroutine[Any, Any, T]:
        """A read waits for nothing, and may have begun in its caller's thread, after which it cannot be awaited."""
        return self._after_the_earlier(work) if self._earlier else work

    async def _after_the_earlier(self, work: Coroutine[Any, Any, T]) -> T:
        with closing(work):
            while self._earlier:
                if not (ended := self._earlier.pop().ended).done():
                    await asyncio.wrap_future(ended)
            return await work


class Turns:
    def __init__(self, *, keeps_order: bool) -> None:
        """Threads have no order, so their calls wait only for those that were interrupted."""
        self._keeps_order = keeps_order
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._pid, self._lock = os.getpid(), threading.Lock()
        self._open: defaultdict[Hashable, dict[Turn, None]] = defaultdict(dict)

    @contextmanager
    def take(self, touched: Touched) -> Iterator[Turn]:
        """Before the call's first `await`. The turn lasts until its work is done, even if the caller has gone."""
        if self._pid != os.getpid():
            # A forked child has none of its parent's calls under way.
            self._start_afresh()
        with self._lock:
            turn = Turn(touched, self._ahead_of(touched))
            for queue in _queues_of(touched):
                self._open[queue][turn] = None
        try:
            yield turn
        finally:
            turn.is_abandoned = True
            if turn.work is None:
                self._end(turn)
            else:
                turn.work.add_done_callback(lambda _: self._end(turn))

    def _ahead_of(self, touched: Touched) -> list[Turn]:
        queues = [*touched.records, *([_CLEARS] if touched.adds_to is not None else [])]
        ahead = [
            turn for queue in queues for turn in self._open.get(queue, ()) if self._keeps_order or turn.is_abandoned
        ]
        if touched.clears is not None:
            # A write that its caller still awaits may as well come after the delete, as it would on the bare store.
            ahead += [turn for turn in self._open.get(_ADDS, ()) if turn.is_abandoned]
        return [turn for turn in ahead if must_wait(touched, turn.touched)]

    def _end(self, turn: Turn) -> None:
        with self._lock:
            for queue in _queues_of(turn.touched):
                self._open[queue].pop(turn, None)
                if not self._open[queue]:
                    del self._open[queue]
        turn.ended.set_result(None)


def _queues_of(touched: Touched) -> list[Hashable]:
    scopes = ((_ADDS, touched.adds_to), (_CLEARS, touched.clears))
    return [*touched.records, *(queue for queue, scope in scopes if scope is not None)]
