"""Mutations whose clients have gone. They are finished all the same, and later ones for their records wait."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from gateway.rules.order import Touched, must_wait
from gateway.rules.verdicts import Refusal
from gateway.vendors.profile.routes import WRITES, Action
from gateway.vendors.reading.requests import Call

T = TypeVar("T")


class Abandoned:
    """Those of one tenant, in this process."""

    def __init__(self) -> None:
        self._running: dict[asyncio.Task[Any], Touched] = {}

    def __len__(self) -> int:
        return len(self._running)

    async def in_turn(self, call: Call, guard: Callable[[], Coroutine[Any, Any, T]]) -> T:
        earlier = self._ahead_of(_touched_by(call)) if self._running else []

        async def work() -> T:
            if earlier:
                await asyncio.wait(earlier)
            return await guard()

        task = asyncio.create_task(work())
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._running[task] = _touched_by(call)
            task.add_done_callback(self._end)
            raise

    def _ahead_of(self, touched: Touched) -> list[asyncio.Task[Any]]:
        return [task for task, earlier in self._running.items() if must_wait(touched, earlier)]

    def _end(self, task: asyncio.Task[Any]) -> None:
        del self._running[task]
        if not task.cancelled():
            # Nobody is left to hear of a refusal.
            task.exception()


def _touched_by(call: Call) -> Touched:
    """Nothing, if the guard is going to refuse it."""
    with suppress(Refusal):
        if call.route.action not in (*WRITES, Action.FORGET):
            return Touched(clears=call.profile.scope.without_filters(call.stated(call.view)))
        items = call.items()
        records = {call.kind.key_of(record_id) for record_id in map(call.record_id, items) if record_id}
        if call.route.action is Action.FORGET or not items:
            takes_duplicates_in = call.kind.drops_duplicates or call.kind.content_addressed
            return Touched(records, clears={} if takes_duplicates_in else None)
        first, *others = map(call.labels, items)
        in_common = {name: value for name, value in first.items() if all(each.get(name) == value for each in others)}
        return Touched(records, adds_to=in_common)
    return Touched()
