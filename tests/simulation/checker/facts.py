"""What a history obliges and permits.

Where operations overlap or an outcome is unknown, either order is right. So each question has two answers: what a
forget or a TTL *must* have ended, and what it *may* have ended.
"""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from math import inf
from typing import NamedTuple

from tests.simulation.history import BULK_FORGETS, CLOCK_SKEW, FORGETS, PROOF_DEADLINE, READS, WRITES

# A job may wait out the proof deadline to send, again to check, and be taken over in between.
_LONGEST_JOB = 3 * PROOF_DEADLINE
_ROUNDING = 0.05


class Finding(NamedTuple):
    kind: str
    at: float
    message: str


def original(version):
    return version.source or version


def began(version):
    return version.applied if version.op.around else version.op.start


def acknowledged(version):
    return not version.op.around and version.op.succeeded


def names_of(version):
    return {name for each in original(version).lineage for name in (each.id, *each.aliases)} | {version.id}


class Facts:
    def __init__(self, history):
        self.history, self.shape, self.faults, self.lag = history, history.shape, history.plan.faults, history.lag
        self.key, self.options = self.shape.store.key, history.plan.options
        self.versions = [version for version in history.versions if version.how != "marker"]
        self.ops = [op for op in history.ops if not op.around]
        self.reads = [op for op in self.ops if op.kind in READS and op.succeeded]
        self.forgets = [op for op in self.ops if op.kind in FORGETS]
        self.applicable, self.withheld = set(), set()
        """Names of allowances."""
        self.lines = defaultdict(list)
        for line in history.lines:
            self.lines[line.fields.get("decision")].append(line)

    def same_id(self, version):
        return [each for each in self.versions if self.key(each.id) == self.key(version.id)]

    def current(self, at):
        return [each for each in self.versions if each.applied < at < min(each.ended, each.expires or inf)]

    def touches(self, op, record_id):
        """Whether it is a mutation that could bear on that record."""
        if op.kind in (*BULK_FORGETS, "drain") or (op.kind == "write" and not self.shape.names):
            return True
        if op.kind not in (*WRITES, *FORGETS, "restore"):
            return False
        if op.kind in FORGETS and any(
            each.id == record_id and each.refers and self._follows(op, each) for each in self.versions
        ):
            return True
        names = {name.lower() for each in self.versions if each.id == record_id for name in names_of(each)}
        used = [op.name] if op.name else [name for item in op.items for name in (item.name, *item.aliases)]
        return any(self.shape.address(op, name).lower() in names | {record_id.lower()} for name in used)

    def busy_until(self, op):
        """When the gateway can no longer be acting on it, rechecks aside."""
        if op.around:
            return max([op.end, *(each.applied for each in self.versions if each.op is op)])
        if op.in_doubt:
            return op.end + _LONGEST_JOB
        if op.verdict != "pending":
            return op.end
        lines = takewhile(lambda line: line.fields["event"] != "resurrection_detected", self.lines[op.decision])
        ends = [line.at for line in lines if line.fields.get("verdict") != "pending"]
        ends = [at for at in ends if at <= op.end + _LONGEST_JOB]
        return max(op.end, *ends) if ends else op.end + _LONGEST_JOB

    def contested(self, op, record_id, until):
        """Whether another mutation of the record was under way between the start of `op` and that time."""
        return any(
            other is not op and other.start < until and self.busy_until(other) + self.lag > op.start
            for other in self.history.ops
            if self.touches(other, record_id)
        )

    # Forgets.

    def _is_known(self, version, op):
        """Whether the gateway had the means to learn of it before the forget."""
        if acknowledged(version):
            return version.op.end < op.start
        listed = op.kind not in BULK_FORGETS or not self.faults & {"capped_list", "cursor_slips"}
        return listed and version.applied + self.lag < op.start and version.op.end < op.start

    def _targets(self, op):
        rows = [row for row in self.current(op.start) if self._is_known(row, op) and self.shape.may_touch(op, row)]
        if op.status == 404:
            # Someone else removed it first, and the vendor took no forget of it from this caller.
            rows = [
                row for row in rows if not any(it.version is row and it.at < op.end for it in self.history.removals)
            ]
        if op.kind in BULK_FORGETS:
            return [row for row in rows if self.shape.selects(op, row) and row.how != "chunk"]
        name = self.key(self.shape.address(op, op.name))
        by_alias = [row for row in rows if name in row.aliases and not self.contested(op, row.id, op.end)]
        takers = [each for each in self.versions if each.takes(name) and began(each) < op.end]
        by_alias = [] if "alias_copies" in self.faults else [row for row in by_alias if takers[-1] in row.lineage]
        return [row for row in rows if self.key(row.id) == name] or by_alias

    def _overtaken_writes(self, op):
        """Those of the same id that were answered before the forget began, and applied after."""
        name = op.name and self.key(self.shape.address(op, op.name))
        return [
            each
            for each in self.versions
            if self.key(each.id) == name and self.shape.names and each.op.kind == "write" and not each.op.around
            if each.op.end < op.start < each.applied
            and each.op.status is not None
            and each.who["user"] == op.who["user"]
            if self.shape.may_touch(op, each)
        ]

    @cached_property
    def must_forget(self):
        """For each forget, the versions that it has ended for certain, once it is acknowledged."""
        covered = {}
        for op in self.forgets:
            rows = self._targets(op)
            rows += self._surely_derived(op, rows)
            ended = {older for row in rows for older in row.lineage} | set(self._overtaken_writes(op))
            covered[op] = [each for each in self.versions if each in ended or each.source in ended]
        return covered

    def is_acknowledged(self, op):
        """After a 404 too, nothing of that id may appear; and a 424 says that the record is hidden."""
        return op.succeeded or op.status in (404, 424)

    def may_forget(self, op, version):
        return self._may_mean(op, version) or self.may_derive(op, version)

    def _may_mean(self, op, version):
        if not (self.is_acknowledged(op) or op.in_doubt):
            return False
        first = original(version)
        # What is written through the gateway after the reply is later, even if the checks go on.
        until = op.end if acknowledged(first) and not op.in_doubt and self._took_effect(op) else self.busy_until(op)
        if began(first) > until:
            return False
        if op.kind in BULK_FORGETS:
            forbidden = op.kind == "forget_all" and "admins_only" in self.history.plan.habits
            rows = [each for each in self.same_id(version) if each.ended > op.start and began(each) <= until]
            rows.append(version)
            return any(self.shape.selects(op, row) for row in rows) and not forbidden
        name = self.shape.address(op, op.name)
        if self.key(name) in map(self.key, names_of(version)):
            is_past = first.ended < op.start
            return op.kind == "erase" or is_past or any(self.shape.may_touch(op, each) for each in first.lineage)
        return self.shape.folds and self._is_another_name_for(op, version)

    def _is_another_name_for(self, op, version):
        """Another spelling or an alias of the record that was named, if it has that record's text."""
        named = [each for each in self.versions if self.key(op.name) in map(self.key, names_of(each))]
        same_text, aliases = any(each.text == version.text for each in named), {a for v in named for a in v.aliases}
        if op.name.lower() in map(str.lower, names_of(version)):
            return same_text or not any(each in named and self._is_known(each, op) for each in self.current(op.start))
        was_seen_taking_it = acknowledged(original(version)) and not version.source
        return same_text and not was_seen_taking_it and not aliases.isdisjoint({version.id, *version.aliases})

    def _took_effect(self, op):
        return op.verdict != "pending" or any(call.mutates and call.answered <= op.end for call in op.calls)

    # What derives from a forgotten record.

    def erases(self, op):
        return op.kind in ("erase", "erase_all") or op.mode == "erase"

    def _follows(self, op, version):
        return self.erases(op) or ("cascade" in self.options and version.type != "semantic")

    def may_derive(self, op, version):
        return bool(version.refers) and version in self._maybe_derived[op]

    def open_until(self, op):
        """When a forget's authority ends: at its verdict, unless a legal hold has put off a part of it."""
        put_off = op.reason in ("legal_hold", "derived_remains") and any(each.kind == "hold" for each in self.ops)
        return inf if put_off else self.busy_until(op)

    def _surely_derived(self, op, rows):
        """As far as the caller has the right, and nothing else was changing the way there."""
        until, found = self.busy_until(op), []
        others = [each for each in self.current(op.start) if each.refers and each not in rows and op.succeeded]
        others = [each for each in others if self._follows(op, each) and self.shape.may_touch(op, each)]
        others = [each for each in others if acknowledged(self.since_written(each)[-1]) and self._is_known(each, op)]
        while rows and others:
            sources = {row.id for row in rows if self._is_at_rest(op, row, until)}
            rows = [each for each in others if sources & {*each.refers} and self._is_at_rest(op, each, until)]
            found, others = found + rows, [each for each in others if each not in rows]
        return found

    def _is_at_rest(self, op, version, until):
        ended = any(other.start < op.start and self.may_forget(other, version) for other in self.forgets)
        ended = ended or self.earliest_deadline(version) <= until or self.violates(version)
        return not ended and not self.contested(op, version.id, until)

    @cached_property
    def _maybe_derived(self):
        return {op: self._reach(op) if self.is_acknowledged(op) or op.in_doubt else set() for op in self.forgets}

    def _reach(self, op):
        """Also by way of records that have ended, since a tombstone keeps its edges."""
        sources = {op.name, *(each.id for each in self.versions if self._may_mean(op, each))}
        until, found = self.open_until(op), set()
        others = {each for each in self.versions if each.refers and began(each) < until and self._follows(op, each)}
        while more := {each for each in others - found if not sources.isdisjoint(each.refers)}:
            found, sources = found | more, sources | {each.id for each in more}
        return found

    # Records that come back.

    def verdicts_on_its_end(self, version, start, end):
        """The log's final verdicts in that time on a forget, an expiry or a blocked write of its record."""
        return [
            line
            for line in self.history.lines
            if start <= line.at < end and line.fields["event"].startswith(("forget_", "record_expired"))
            if line.fields.get("verdict") not in (None, "pending") and line.fields.get("reason") != "legal_hold"
            if self.key(original(version).id).endswith(self.key(str(line.fields.get("record"))))
        ]

    def is_back(self, version, at):
        """Whether it has returned, and its forget had settled by then. A lagging replica may show a return late."""
        if version.resurrected > at:
            return False
        removal = next(each for each in self.history.removals if each.version is version)
        return any(
            line.at < version.resurrected or line.fields["verdict"] in ("verified", "partial")
            for line in self.verdicts_on_its_end(version, removal.at, at)
        )

    def goes_when_back(self, forgets):
        """Else it may be a restored backup, and stays."""
        is_identified = not self.shape.names or self.shape.stamps
        return "exclusive" in self.options or (is_identified and any(map(self.erases, forgets)))

    # Deadlines.

    @property
    def deadline_deletes(self):
        """A sliding TTL that cannot be read may have been renewed by a reader around the gateway."""
        return not self.shape.ttl_slides or "exclusive" in self.options

    def is_too_old(self, version, at):
        """For a retention rule."""
        return False

    def _renewed(self, version, deadline, *, surely):
        """Each renewing read that comes in time moves a sliding deadline."""
        for read in (op for op in self.ops if op.renews):
            if surely and version in read.served and self.busy_until(version.op) < read.start < read.end < deadline:
                deadline = max(deadline, read.start + version.ttl - _ROUNDING)
            shown = (each.id == version.id for call in read.calls for each in call.shown)
            if not surely and read.start < deadline and read.end > version.op.start and any(shown):
                deadline = max(deadline, read.end + version.ttl + _ROUNDING)
        return deadline

    def earliest_deadline(self, version):
        """From then on the gateway may hide and delete it."""
        version = original(version)
        op, previous = version.op, version.previous
        if op.kind == "restore":
            return min((self.earliest_deadline(v) for v in self.same_id(version) if v.n < version.n), default=inf)
        own = inf if version.ttl is None else self._renewed(version, op.start + version.ttl - _ROUNDING, surely=True)
        if version.expires is not None:
            own = min(own, version.expires - CLOCK_SKEW * ("clock_skew" in self.faults) - 1)
        repeats = [call.op.start + ttl for call, same, ttl in self.history.duplicates if same is version and ttl]
        own = min(own, *repeats, inf) if own < inf else own
        if version.how in ("updated", "merged"):
            inherited = self.earliest_deadline(previous)
            if version.how == "merged" and any(
                it.start < op.start and self.may_forget(it, previous) for it in self.forgets
            ):
                return min(own, inherited)
            keeps = version.how == "updated" or not self._stands(version) or inf not in (own, inherited)
            return min(own, inherited) if keeps else inf
        return own

    def latest_deadline(self, version):
        """From then on no read may give it."""
        version = original(version)
        if not acknowledged(version) or version.op.kind == "restore" or self.is_repeated(version):
            return inf
        own = inf if version.ttl is None else max(version.op.end, version.applied) + version.ttl + _ROUNDING
        own = own if own == inf else self._renewed(version, own, surely=False)
        if version.how == "updated":
            return inf if version.previous.source else max(self.latest_deadline(version.previous), version.op.end)
        if version.how == "merged":
            return max(own, self.latest_deadline(version.previous)) if self._stands(version) else inf
        return own

    def _stands(self, version):
        """A queued write is acknowledged first, and may be refused later."""
        verdicts = [line.fields.get("verdict") for line in self.lines[version.op.decision]]
        return acknowledged(version) and "violated" not in verdicts

    def is_repeated(self, version):
        """A duplicate is a merge that leaves no trace, so the record may live on as the later write's."""
        return any(
            # Where the vendor rewrites texts, a record with the text as it was sent passes for the one that it meant.
            same is version or (same.text != version.text and any(version.text == it.text for it in call.op.items))
            for call, same, _ in self.history.duplicates
            if same is version or ("rewrites" in self.history.plan.habits and same.who["user"] == version.who["user"])
        )

    # All the ways to end.

    def violates(self, version):
        return any(
            (each.widened or each.ttl_dropped or self._is_blocked(each.op))
            and not each.op.around
            and each.how in ("created", "replaced")
            for each in self.since_written(original(version))
        )

    def _is_blocked(self, op):
        """`strict` takes back a write that it cannot prove."""
        doubts = any(line.fields.get("verdict") == "unverified" for line in self.lines[op.decision] if op.decision)
        return "strict" in self.options and (doubts or not op.succeeded)

    def since_written(self, version):
        """It, and the versions back to the last one that was written whole."""
        return [version, *(self.since_written(version.previous) if version.how in ("updated", "merged") else ())]

    def may_have_ended(self, version, at):
        return (
            self.earliest_deadline(version) <= at
            or self.violates(version)
            or any(op.start < at and self.may_forget(op, version) for op in self.forgets)
        )

    def is_about(self, line, version):
        """By the last part of the id, since a record may be logged under its address in requests or in replies."""
        record = str(line.fields.get("record"))
        return self.key(record.rpartition("/")[2]) == self.key(original(version).id.rpartition("/")[2])

    def was_escalated(self, op, version):
        """A gateway that is killed can lose a log line, but not an open escalation."""
        if self.history.crashes and self.history.escalations:
            return True
        return bool(self.history.escalations) and any(
            op.decision in (None, line.fields.get("decision")) or self.is_about(line, version)
            for line in self.history.lines
            if line.fields.get("level") == "warning" and line.at >= op.start
            if line.fields.get("reason") != "reanimation"
        )
