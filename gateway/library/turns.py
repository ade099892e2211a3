"""The order of an application's async mutations.

A bare store applies them in the order of the calls, and forgets one whose task was cancelled. A guard reads before it
deletes, and finishes what it has accepted. So without turns an earlier delete would take a later write.
"""

import asyncio
import os
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from gateway.rules.scope import Labels, may_see

_ADDS, _CLEARS = object(), object()


class Touched(NamedTuple):
    """What a call mutates. A read touches nothing."""

    records: Collection[Hashable] = ()
    adds_to: Labels | None = None
    """The scope in which it makes records whose ids are not known yet."""
    clears: Labels | None = None
    """The scope that it deletes whole."""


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
            ahead += [each for each in self._open.get(_CLEARS, ()) if _overlap(each.touched.clears, touched.adds_to)]
        if touched.clears is not None:
            # A write that its caller still awaits may as well come after the delete, as it would on the bare store.
            abandoned = (each for each in self._open.get(_ADDS, ()) if each.is_abandoned)
            ahead += [each for each in abandoned if _overlap(touched.clears, each.touched.adds_to)]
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


def _overlap(one: Labels | None, other: Labels | None) -> bool:
    return one is not None and other is not None and may_see(one, other, "conflict")
