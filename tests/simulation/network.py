"""The way to the vendor, and what goes wrong on it."""

import asyncio
from email.utils import formatdate
from functools import cache, partial

from msgspec import json
from multidict import CIMultiDict

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import Reply, VendorError
from tests.simulation.history import Call, Op
from tests.simulation.workload import NETWORK_FAULTS

_TIMEOUT = 1.0
_date = cache(partial(formatdate, usegmt=True))


class InjectedCrash(Exception):
    """Stands for any bug in a check."""


class Network:
    def __init__(self, history, loop, dice):
        self._history, self._loop, self._dice, self._shape = history, loop, dice, history.shape
        self._troubles = [trouble for trouble in NETWORK_FAULTS if trouble in history.plan.faults]
        # Retention follows from no request.
        self._ops = {None: Op(999, "retention")}

    def expect(self, op):
        self._ops[str(op.n)] = op

    async def send(self, request, *, own):
        """A request that has left is applied whatever becomes of its sender."""
        op = self._ops[request.headers.get("X-Op")]
        call, dice = Call(op, own, request, self._loop.now), self._dice(op)
        op.calls.append(call)
        self._history.calls.append(call)
        if self._troubles and not op.around and not self._shape.store.healed and dice.random() < 0.12:
            call.trouble = dice.choice(self._troubles)
        there, back = dice.uniform(0.001, 0.012), dice.uniform(0.001, 0.012)
        match call.trouble:
            case "check_raises" if own:
                raise InjectedCrash
            case "throttled" | "vendor_down":
                await asyncio.sleep(there)
                call.status, call.answered = 429 if call.trouble == "throttled" else 503, self._loop.now
                call.reply = call.status, b"{}"
                return Reply(call.status, CIMultiDict({"Retry-After": "1"} if call.status == 429 else {}), b"{}")
            case "applied_late":
                self._loop.outside(dice.choice([0.5, 1.2, 3, 6]), self._apply, call, [])
                await asyncio.sleep(_TIMEOUT)
                raise VendorError(Reason.VENDOR_TIMEOUT, sent=True)
            case "slow":
                there, back = dice.choice([(0.4, back), (there, 0.4)])
        self._loop.outside(there, self._apply, call, replies := [])
        await asyncio.sleep(there + back)
        if call.trouble == "lost_reply":
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=True)
        call.answered, call.reply = self._loop.now, (call.status, replies[0].body)
        return replies[0]

    def _apply(self, call, replies):
        call.applied = self._loop.now
        call.status, body, headers = self._shape.serve(call)
        headers |= {"Content-Type": "application/json", "Date": _date(int(self._shape.clock()))}
        replies.append(Reply(call.status, CIMultiDict(headers), b"" if body is ... else json.encode(body)))
