"""A seed becomes a plan: a vendor, its faults, a policy, and what clients and operators do.

Each seed leaves out some kinds of operation and most faults, since a narrow mix goes deeper than a broad one.
"""

from dataclasses import replace
from random import Random

from tests.simulation.history import COMMANDS, FORGETS, Item, Op, Plan
from tests.simulation.shapes import SHAPES
from tests.simulation.shapes.base import made_id

SECRET_TEXTS = ("prefers jasmine tea before sunrise", "lives beside Quillon harbour")
TEXTS = ("yes", "ok", *SECRET_TEXTS)
STORE_FAULTS = ("stale_index", "resurrection", "ignored_delete")
NETWORK_FAULTS = ("lost_reply", "applied_late", "throttled", "vendor_down", "slow", "check_raises")
MACHINE_FAULTS = ("crash", "redis_outage", "clock_skew")
POLICY_OPTIONS = ("delete_at_vendor", "probe_always", "two_gateways")
PRESETS = {"default": 0.8, "strict": 0.12, "observe": 0.08}
_WEIGHTS = {
    "write": 30, "forget": 18, "get": 8, "list": 6, "search": 10, "pause": 6, "update": 6, "history": 3,
    "forget_all": 2, "erase": 2, "erase_all": 1, "restore": 3, "backfill": 1, "drain": 1, "crash": 3, "redis_outage": 2,
}  # fmt: skip
_ALWAYS = ("write", "forget", "get", "list", "search", "pause")
_LENGTH = 60


def _some(dice, choices, share):
    return [choice for choice in choices if dice.random() < share]


def plan_for(seed, shape=None, preset=None):
    dice = Random(seed)
    name = shape or list(SHAPES)[seed % len(SHAPES)]
    shape = SHAPES[name]
    at_vendor, elsewhere = dice.choice([(0, 0), (0.2, 0), (0.35, 0), (0, 0.3), (0.25, 0.2)])
    faults = _some(dice, (*shape.faults, *STORE_FAULTS), at_vendor)
    faults += _some(dice, (*NETWORK_FAULTS, *MACHINE_FAULTS), elsewhere)
    habits, options = _some(dice, shape.habits, 0.5), _some(dice, POLICY_OPTIONS, 0.35)
    ops = _Workload(dice, shape, faults).ops()
    # Dice of their own, so that a new choice leaves the rest of each seed's plan as it is.
    preset = preset or Random(f"preset {seed}").choices([*PRESETS], PRESETS.values())[0]
    dice = Random(f"shape {seed}")
    options += _some(dice, shape.options, 0.5) + [preset] * (preset != "default")
    shape.vary(dice, ops, options)
    dice = Random(f"paging {seed}")
    for op in (op for op in ops if op.kind == "list" and shape.pages_by_offset):
        op.seconds = dice.choice([0, 0.1, 0.4])
    if not any(op.around for op in ops) and Random(f"exclusive {seed}").random() < 0.6:
        options.append("exclusive")
    # An operator's commands mutate, whatever the policy.
    ops = [op for op in ops if preset != "observe" or op.kind not in COMMANDS]
    return Plan(seed, name, frozenset(faults), frozenset(habits), frozenset(options), tuple(ops))


class _Workload:
    def __init__(self, dice, shape, faults):
        self._dice, self._shape = dice, shape
        optional = _some(dice, (*shape.operations, "erase", "erase_all", "backfill", "drain"), 0.6)
        self._kinds = [*_ALWAYS, *optional, *(fault for fault in faults if fault in _WEIGHTS)]
        self._texts = dice.sample(TEXTS, dice.randint(max(2, shape.batch), len(TEXTS)))
        self._users = ["alice", "bob"][: dice.randint(1, 2)]
        self._around, self._overlap = dice.choice([0, 0.1, 0.3]), dice.choice([0, 0.3, 0.7])
        self._ttl, self._aliased = dice.choice([0, 0.3, 0.7]), dice.choice([0, 0.5, 1])
        self._names = shape.names[: dice.choice([2, 3, 5, 5])]
        self._ops, self._written = [], []

    def ops(self):
        dice = self._dice
        for _ in range(dice.choice([0, 0, 3, 6])):
            self._add(replace(self._next("write"), around=True, overlap=None))
        self._add(Op(0, "pause", seconds=4))
        weights = [_WEIGHTS[kind] * (1 if kind in _ALWAYS else dice.choice([1, 1, 3])) for kind in self._kinds]
        for kind in dice.choices(self._kinds, weights, k=_LENGTH):
            self._add(op := self._next(kind))
            if kind in FORGETS and dice.random() < 0.3:
                self._add(self._search_for_all(op.who))
        self._add(Op(0, "heal"))
        for user in self._users:
            for side in "12":
                who = {"user": user, "agent": f"a{side}", "session": f"s{side}"}
                self._add(Op(0, "list", who))
                self._add(self._search_for_all(who))
        return self._ops

    def _search_for_all(self, who):
        return Op(0, "search", who, " ".join(self._texts))

    def _add(self, op):
        op.n = len(self._ops)
        if op.around:
            op.items = tuple(replace(item, ttl=None, level=item.level.replace("session", "user")) for item in op.items)
        self._ops.append(op)
        for at, item in enumerate(op.items if op.kind == "write" else ()):
            self._written += [(name, op.who) for name in (item.name or made_id(op, at), *item.aliases)]

    def _next(self, kind):
        dice = self._dice
        who = {"user": dice.choice(self._users), "agent": f"a{dice.choice('112')}", "session": f"s{dice.choice('112')}"}
        op = Op(0, kind, who, gateway=dice.randrange(2))
        if dice.random() < self._overlap:
            op.overlap = dice.choice([0, 0.004, 0.015, 0.05, 0.15])
        if kind in ("write", "update", "forget") and dice.random() < self._around / (1 if kind == "write" else 3):
            op.around = True
        if kind == "write":
            op.items = tuple(map(self._item, dice.sample(self._texts, dice.randint(1, self._shape.batch))))
            if dice.random() < (0.5 if self._ops and self._ops[-1].kind == "forget" else 0.2):
                self._repeat(op)
        elif kind == "search":
            op.name = dice.choice(self._texts)
        elif kind in ("pause", "crash", "redis_outage"):
            op.seconds, op.fuse, op.overlap = dice.choice([0.3, 1, 2, 6]), dice.randint(1, 14), None
        elif kind in ("update", "forget", "get", "history", "erase", "restore"):
            self._aim(op)
        return op

    def _repeat(self, op):
        """An application saves again what it has just saved, under the same id or another."""
        for earlier in [each for each in self._ops if each.kind == "write"][-1:]:
            name = self._dice.choice([earlier.items[0].name, op.items[0].name])
            op.who, op.items = earlier.who, tuple(replace(item, name=name) for item in earlier.items)

    def _item(self, text):
        dice, shape = self._dice, self._shape
        level = dice.choice(shape.levels)
        ttl = dice.choice([3, 3, 8]) if level == "session" or dice.random() < self._ttl else None
        aliases = (dice.choice(shape.aliases),) if shape.aliases and dice.random() < self._aliased else ()
        return Item(text, dice.choice(self._names) if shape.names else None, level, ttl, aliases)

    def _aim(self, op):
        """Mostly at a recent record, by the one who wrote it."""
        dice = self._dice
        forgotten = [(each.name, each.who) for each in self._ops if each.kind == "forget"]
        known = (forgotten if op.kind == "restore" else None) or self._written or [("nothing", op.who)]
        op.name, writer = dice.choice(known[-dice.choice([1, 3, 30]) :])
        op.who = writer if dice.random() < 0.85 else op.who
        op.mode = "erase" if op.kind == "forget" and not op.around and dice.random() < 0.15 else None
        op.items = (Item(dice.choice(self._texts)),) if op.kind == "update" else ()
