"""A call that the guards see as several requests, and that the library still gets as one.

Each request goes through its guard up to the moment when it would be sent. If all get that far, the library is called
once for all of them. If one is refused, none is sent.
"""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import nullcontext
from typing import Any

from gateway.guards.answers import Answer
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.libraries.library import Invocation
from gateway.vendors.transports.libraries.transport import Part
from gateway.vendors.transports.wire import VendorError

Guard = Callable[[Part], Coroutine[Any, Any, Answer]]
CallOnce = Callable[[Sequence[Invocation]], Coroutine[Any, Any, list[Any]]]


class _Held:
    """One request, whose guard is running."""

    def __init__(self, part: Part, guard: Guard) -> None:
        loop = asyncio.get_running_loop()
        self.part, part.instead = part, self._wait_for_the_others
        self.invocation: asyncio.Future[Invocation] = loop.create_future()
        self.result: asyncio.Future[Any] = loop.create_future()
        self.answer = loop.create_task(guard(part))

    async def _wait_for_the_others(self, invocation: Invocation) -> Any:
        self.invocation.set_result(invocation)
        return await self.result

    async def refusal(self) -> Answer | None:
        """Waits until it is ready to be sent, or is answered without that, as a repeated forget is."""
        waits: list[asyncio.Future[Any]] = [self.invocation, self.answer]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        if self.invocation.done():
            return None
        self.part.was_joined, answer = True, self.answer.result()
        return None if answer.refusal is None and answer.reply is not None and answer.reply.ok else answer


async def answer_jointly(
    parts: Sequence[Part], guard: Guard, call_once: CallOnce, locking: asyncio.Lock
) -> dict[Part, Answer]:
    """If one is refused before the call, only that one is answered.

    Two calls that each lock records for several requests could wait for each other, so they take `locking` in turn.
    """
    reads = [_Held(part, guard) for part in parts if part.only_reads]
    refusals = {each.part: answer for each in reads if (answer := await each.refusal())}
    mutations: list[_Held] = []
    async with locking if len(parts) - len(reads) > 1 else nullcontext():
        for part in parts:
            if not part.only_reads and not refusals:
                mutations.append(_Held(part, guard))
                refusals = {part: answer} if (answer := await mutations[-1].refusal()) else {}
    waiting = [each for each in (*reads, *mutations) if each.invocation.done()]
    if refusals:
        await _call_off(waiting, next(iter(refusals.values())))
        return refusals
    outcomes = await _outcomes(waiting, call_once)
    # The reads show what was there before, so they are judged before the index learns of the mutations.
    return await _release(reads, outcomes) | await _release(mutations, outcomes)


async def _call_off(waiting: Sequence[_Held], cause: Answer) -> None:
    reason = cause.refusal.reason if cause.refusal else Reason.VENDOR_UNREACHABLE
    detail = "It was not sent, because of another part of its batch."
    await _release(waiting, {each: VendorError(reason, detail, sent=False) for each in waiting})


async def _outcomes(waiting: Sequence[_Held], call_once: CallOnce) -> dict[_Held, Any]:
    """For each request its result, or the error that all of them get."""
    if not waiting:
        return {}
    try:
        return dict(zip(waiting, await call_once([each.invocation.result() for each in waiting]), strict=True))
    except Exception as error:
        return dict.fromkeys(waiting, error)


async def _release(requests: Sequence[_Held], outcomes: dict[_Held, Any]) -> dict[Part, Answer]:
    for each in requests:
        if each not in outcomes:
            continue
        if isinstance(outcomes[each], Exception):
            each.result.set_exception(outcomes[each])
        else:
            each.result.set_result(outcomes[each])
    return {each.part: await each.answer for each in requests}
