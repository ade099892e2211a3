"""A race that is written down, so that it replays without the generator. docs/simulation.md describes the files."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import yaml

from tests.simulation.chance import Chance
from tests.simulation.history import History, Item, Op, Plan
from tests.simulation.process import Process
from tests.simulation.workload import NETWORK_FAULTS
from tests.simulation.world import run

FOLDER = Path(__file__).with_name("scripts")
_SLOW, _LONGEST_WAIT_FOR_A_CUE = ("slow_request", "slow_reply"), 60


class Strike(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A fault, and what it hits."""

    op: int
    """It hits a call that this operation causes, at once or as late work."""
    fault: str | None = None
    request: str = ""
    """How the request begins, such as `own GET /notes` or `sent DELETE`, in a transcript's words."""
    record: str | None = None
    """For a fault of the store's: the id, or the text that is merged."""
    after: str | None = None
    """Not before the operation has caused a request that begins like this."""
    since: float = 0.0
    """Not until the operation is so many seconds old."""
    times: int = 1
    seconds: float = 0.0
    """How late a call lands, how long an index is stale or Redis is down, when a record comes back."""
    starts: int | None = None
    """The operation that waits for this call, and so races with it."""


class Script(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    found: str
    """The kind of finding that it once gave, and the seed that it was shrunk from."""
    shape: str
    ops: tuple
    strikes: tuple[Strike, ...] = ()
    faults: frozenset[str] = frozenset()
    """Those that are always at work."""
    habits: frozenset[str] = frozenset()
    options: frozenset[str] = frozenset()
    lag: float = 0.0
    skews: tuple[float, float, float] = (0, 0, 0)
    timings: int = 3
    """It is replayed so many times, each with other latencies."""


class Replay(NamedTuple):
    history: History
    missed: set[Strike]


def load(name):
    fields = yaml.load((FOLDER / f"{name}.yaml").read_text(), yaml.CSafeLoader)
    ops = tuple(_op(**each) for each in fields["ops"])
    return msgspec.structs.replace(msgspec.convert(fields | {"ops": ()}, Script), ops=ops)


def _op(who=None, items=(), **fields):
    labels = dict(zip(("user", "agent", "session"), who.split("/"), strict=True)) if who else {}
    return Op(who=labels, items=tuple(_item(**each) for each in items), **fields)


def _item(**fields):
    return Item(**{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()})


def replay(script, timing):
    # A slow call only puts things in order, and excuses nothing.
    faults = {_family(strike.fault) for strike in script.strikes if strike.fault} - script.habits - {"slow"}
    faults |= {"replica_lag"} if script.lag else set()
    faults |= {"clock_skew"} if any(script.skews) else set()
    # The operation before one that waits for its cue must not be waited for.
    cued = {strike.starts for strike in script.strikes}
    ops = [
        replace(op, overlap=0) if following and following.n in cued else op
        for op, following in zip(script.ops, [*script.ops[1:], None], strict=True)
    ]
    plan = Plan(timing, script.shape, script.faults | faults, script.habits, script.options, tuple(ops))
    chance = _Scripted(plan, script)
    history = run(plan, _ScriptedProcess, chance)
    return Replay(history, {strike for strike in script.strikes if not chance.struck[strike]})


def _family(fault):
    return "slow" if fault in _SLOW else fault.removesuffix("_before").removesuffix("_after")


def request_line(request, own):
    return f"{'own' if own else 'sent'} {request.method} {request.target}"


class _Scripted(Chance):
    """Only the latencies are left to the seed."""

    def __init__(self, plan, script):
        super().__init__(plan)
        self.lag, self.skews, self._strikes = script.lag, script.skews, script.strikes
        self.struck, self._latest, self._cues = Counter(), None, defaultdict(asyncio.Event)

    def take(self, faults, op, line, record=None):
        """The first strike of one of these faults that is due, which then counts as struck."""
        now = asyncio.get_running_loop().time()
        earlier = [request_line(call.request, call.own) for call in op.calls if call.sent < now]
        for strike in self._strikes:
            aimed = strike.op == op.n and strike.fault in faults and strike.record in (None, record)
            due = self.struck[strike] < strike.times and now >= op.start + strike.since
            follows = strike.after is None or any(each.startswith(strike.after) for each in earlier)
            if aimed and due and follows and line.startswith(strike.request):
                self.struck[strike] += 1
                self._cues[strike.starts].set()
                return strike
        return None

    def journey(self, call, *, healed):
        there, back = self.latencies(call)
        strike = self.take((*NETWORK_FAULTS, *_SLOW, None), call.op, request_line(call.request, call.own))
        if strike is None or strike.fault is None:
            return None, there, back
        if strike.fault in ("applied_late", "slow_request"):
            there = strike.seconds
        elif strike.fault == "slow_reply":
            back = strike.seconds
        return _family(strike.fault), there, back

    def strikes(self, fault, call, record, rate):
        self._latest = self.take([fault], call.op, request_line(call.request, call.own), record)
        return self._latest is not None

    def duration(self, fault, call, choices):
        return self._latest.seconds

    async def wait_for_cue(self, op):
        if any(strike.starts == op.n for strike in self._strikes):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._cues[op.n].wait(), _LONGEST_WAIT_FOR_A_CUE)


class _ScriptedProcess(Process):
    """It crashes, or loses Redis, just before a call to the vendor or just after its reply."""

    async def send(self, request, *, own):
        self._strike("before", request, own)
        reply = await super().send(request, own=own)
        self._strike("after", request, own)
        self._crossing()
        return reply

    def _strike(self, moment, request, own):
        world, crash = self.world, f"crash_{moment}"
        op, line = world.network.op_of(request), request_line(request, own)
        if self.alive and (strike := world.chance.take([crash, f"redis_outage_{moment}"], op, line)):
            (world.crash if strike.fault == crash else world.cut_redis)(self, strike)
