"""What really happened to each text, from the vendor's own log. No two requests write the same text."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from tests.torture.history import ALIAS_SUFFIX, FORGETS, WRITES, Change, Op

DESTROYING = ("deleted", "tombstoned")
_DEPTH = {"session": 3, "agent": 2, "user": 1, "tenant": 0, "global": 0}


def can_see(caller, owner, scope):
    return caller[: _DEPTH[scope]] == owner[: _DEPTH[scope]]


def is_wider(scope, than):
    return _DEPTH[scope] < _DEPTH[than]


def key_of(name):
    return name.lower().removesuffix(ALIAS_SUFFIX)


@dataclass(eq=False)
class Stay:
    """A time on the primary. A resurrection begins another."""

    came: Change
    left: Change | None = None


@dataclass(eq=False)
class Version:
    text: str
    key: str
    writer: Op
    stored: dict
    owner: list
    scope: str
    """As asked, by its writer or by the write that it updates."""
    timed: "Version | None" = None
    """The version whose writer asked for the TTL that this one has."""
    updates: "Version | None" = None
    refused: bool = False
    """Its client was told so; or got no clear reply, and the write was escalated."""
    stays: list = field(default_factory=list)
    copies: list = field(default_factory=list)

    @property
    def landed(self):
        return self.stays[0].came.time

    @property
    def earliest_deadline(self):
        """An update's TTL is sure to have replaced the one before only if the update was proved."""
        if self.timed is None:
            return math.inf
        writer, older = self.timed.writer, self.timed.updates
        unsure = older is not None and writer.verdict not in ("verified", "enforced")
        return min(writer.start + writer.ttl, older.earliest_deadline if unsure else math.inf)

    @property
    def latest_deadline(self):
        """A client whose update was refused has no promise of the TTL that it asked for."""
        if self.timed is None:
            return math.inf
        writer, older = self.timed.writer, self.timed.updates
        refused = older is not None and self.timed.refused
        return max(max(writer.end, self.timed.landed) + writer.ttl, older.latest_deadline if refused else 0)

    @property
    def remains(self):
        return self.stays[-1].left is None or any(copy.end is None for copy in self.copies)

    def is_current(self, moment):
        return any(stay.came.time <= moment and (stay.left is None or moment < stay.left.time) for stay in self.stays)

    def is_visible_to(self, caller):
        return can_see(caller, self.owner, self.scope) and can_see(caller, self.owner, self.stored["scope"])

    def places(self):
        """Each place that could give the text, from when and until when."""
        for stay in self.stays:
            yield "the primary", stay.came.time, stay.left.time if stay.left else math.inf
            # A replica that has yet to receive a record will show it later, so its silence is no absence.
            came = stay.came.time if stay is self.stays[0] else stay.came.replicated or math.inf
            yield "the replica", came, (stay.left and stay.left.replicated) or math.inf
        for copy in self.copies:
            yield f"the {copy.place}", copy.start, copy.end or math.inf


class Truth:
    def __init__(self, history):
        self.history, self.ops = history, history.ops
        self.versions, self.of_key, self.of_user = {}, defaultdict(list), defaultdict(list)
        self.changes_by, self.change_at = defaultdict(list), {}
        self.writes_of, self.forgets_of, self.bulks_of = defaultdict(list), defaultdict(list), defaultdict(list)
        self._writers = {op.text: op for op in self.ops if op.text}
        self._current, self._write_escalations = {}, defaultdict(list)
        for escalation in history.escalations:
            if escalation["event"] in ("promotion_blocked", "write_unverified"):
                self._write_escalations[key_of(escalation["record"])].append(escalation)
        for change in history.changes:
            self._apply(change)
        for copy in history.copies:
            if copy.text in self.versions:
                self.versions[copy.text].copies.append(copy)
        for op in self.ops:
            if op.name and op.kind in WRITES + FORGETS:
                table = {"bulk": self.bulks_of, "forget": self.forgets_of}.get(op.kind, self.writes_of)
                table[key_of(op.name)].append(op)
        self._shown = {}
        for showing in history.showings:
            for to in (showing.to, None):
                self._shown.setdefault((showing.text, showing.surface, to), showing.time)

    def _apply(self, change):
        self.changes_by[change.by].append(change)
        self.change_at[change.tenant, change.seq] = change
        for key, stored in change.records.items():
            before, text = self._current.get(key), stored and stored["content"]
            if before is not None and before.text == text:
                continue
            if before is not None:
                before.stays[-1].left = change
            if text in self._writers and text not in self.versions:
                self._add(key, stored, before or self.last_before(key, change.time))
            self._current[key] = version = self.versions.get(text)
            if version is not None:
                version.stays.append(Stay(change))

    def _add(self, key, stored, before):
        writer = self._writers[stored["content"]]
        owner = [stored["user_id"], stored["agent_id"], stored["session_id"]]
        version = Version(writer.text, key, writer, stored, owner, writer.scope or stored["scope"])
        if writer.kind == "update" and before is not None:
            version.scope, version.timed, version.updates = before.scope, before.timed, before
        if writer.ttl is not None:
            version.timed = version
        escalated = any(each["last"] > writer.start for each in self._write_escalations[key])
        version.refused = writer.verdict == "violated" or (writer.in_doubt and escalated)
        self.versions[version.text] = version
        self.of_key[key].append(version)
        self.of_user[owner[0]].append(version)

    def was_shown(self, text, surface, *, before, to=None):
        return self._shown.get((text, surface, to), math.inf) <= before

    def last_before(self, key, moment):
        """The text that the id held last."""
        stays = [(stay.came.time, version) for version in self.of_key[key] for stay in version.stays]
        return max((each for each in stays if each[0] <= moment), key=lambda each: each[0], default=(0, None))[1]

    def was_on(self, fault, tenant, start, end):
        """Whether a vendor's fault was on for all of that time."""
        periods = [each for each in self.history.faults if (each.name, each.target) == (fault, tenant)]
        return any(each.start <= start and end <= (each.end or math.inf) for each in periods)

    def forgets_covering(self, version):
        """The acknowledged forgets that this text must not outlive, however the requests are ordered."""
        for op in (*self.forgets_of[version.key], *self.bulks_of[version.owner[0]]):
            if op.acknowledged and (self._removed_by(version, op) or self._preceded(version, op)):
                yield op
        for source in version.writer.refs:
            for op in self.forgets_of[source]:
                if op.acknowledged and op.mode == "erase" and self._erased_with(version, source, op):
                    yield op

    def _erased_with(self, version, source, op):
        root = self.last_before(source, op.start)
        return root is not None and self._removed_by(root, op) and self._stood_throughout(version, op)

    def _stood_throughout(self, version, op):
        """Whether it was acknowledged before the forget began, and no other request can have replaced it."""
        write, others = version.writer, self.writes_of[version.key]
        if not (write.succeeded and write.end < op.start and version.is_visible_to(op.caller)):
            return False
        rivals = (each for each in others if each is not write and each.start < op.end)
        return version.is_current(op.start) and not any(each.in_doubt or each.end > write.start for each in rivals)

    def _removed_by(self, version, op):
        return any(stay.left and stay.left.by == op.n and stay.left.time < op.end for stay in version.stays)

    def _preceded(self, version, op):
        if version.landed >= op.start:
            return False
        if op.kind == "bulk":
            return self._stood_throughout(version, op)
        then = self.last_before(version.key, op.start)
        undisturbed = then is self.last_before(version.key, op.end) and then.is_current(op.start)
        if op.name.endswith(ALIAS_SUFFIX) and not (undisturbed and op.name in then.stored["aliases"]):
            return False
        return then.is_visible_to(op.caller) and version.is_visible_to(op.caller)
