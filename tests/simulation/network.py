"""The way to the vendor, and what goes wrong on it."""

import asyncio
from email.utils import formatdate
from functools import cache, partial

from msgspec import json
from multidict import CIMultiDict

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import Reply, VendorError
from tests.simulation.history import Call, Op

_TIMEOUT = 1.0
_date = cache(partial(formatdate, usegmt=True))


class InjectedCrash(Exception):
    """Stands for any bug in a check."""


class Network:
    def __init__(self, history, loop, chance):
        self._history, self._loop, self._chance, self._shape = history, loop, chance, history.shape
        # Retention follows from no request.
        self._ops = {None: Op(999, "retention", start=0)}

    def expect(self, op):
        self._ops[str(op.n)] = op

    def op_of(self, request):
        return self._ops[request.headers.get("X-Op")]

    async def send(self, request, *, own):
        """A request that has left is applied whatever becomes of its sender."""
        op = self.op_of(request)
        call = Call(op, own, request, self._loop.now)
        op.calls.append(call)
        self._history.calls.append(call)
        call.trouble, there, back = self._chance.journey(call, healed=self._shape.store.healed)
        match call.trouble:
            case "check_raises" if own:
                raise InjectedCrash
            case "throttled" | "vendor_down":
                await asyncio.sleep(there)
                call.status, call.answered = 429 if call.trouble == "throttled" else 503, self._loop.now
                call.reply = call.status, b"{}"
                return Reply(call.status, CIMultiDict({"Retry-After": "1"} if call.status == 429 else {}), b"{}")
            case "applied_late":
                self._loop.outside(there, self._apply, call, [])
                await asyncio.sleep(_TIMEOUT)
                raise VendorError(Reason.VENDOR_TIMEOUT, sent=True)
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
