"""The order of an application's async mutations, which a bare store applies as they are called."""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from gateway.rules.order import Touched, would_clear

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

    async def wait(self) -> None:
        while self._earlier:
            if not (ended := self._earlier.pop().ended).done():
                await asyncio.wrap_future(ended)


class Turns:
    def __init__(self) -> None:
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
        ahead = [turn for record in touched.records for turn in self._open.get(record, ())]
        if touched.adds_to is not None:
            ahead += [each for each in self._open.get(_CLEARS, ()) if would_clear(each.touched, touched)]
        if touched.clears is not None:
            # A write that its caller still awaits may as well come after the delete, as it would on the bare store.
            abandoned = (each for each in self._open.get(_ADDS, ()) if each.is_abandoned)
            ahead += [each for each in abandoned if would_clear(touched, each.touched)]
        return ahead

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
