"""Nothing held is destroyed; what was due happens on release; what is too old goes; an export is one person's."""

from functools import cached_property
from math import inf
from typing import NamedTuple

from tests.simulation.checker import allowances
from tests.simulation.checker.facts import Facts, Finding, acknowledged, original
from tests.simulation.history import Op

_OF_CLIENTS = ("forget", "forget_all")
_ROUNDING, _READ_TO_DELETE = 0.05, 1.0
# A pass of retention, and a delete that has to be tried again.
_TIME_TO_RETAIN = 60


class Hold(NamedTuple):
    op: Op
    surely: tuple[float, float]
    maybe: tuple[float, float]


class PrivacyFacts(Facts):
    @cached_property
    def holds(self):
        found = []
        for op in (each for each in self.ops if each.kind == "hold"):
            releases = [each for each in self.ops if each.kind == "release" and op.n in (each.outcome or ())]
            # The command says so if a forget that began before it may still delete.
            binds = op.succeeded and not op.outcome["forgets_under_way"]
            surely = op.end if binds else inf, min((each.start for each in releases), default=inf)
            found.append(Hold(op, surely, (op.start, min((it.end for it in releases if it.succeeded), default=inf))))
        return found

    def hold_on(self, version, start, end):
        """One that surely stood all that time."""
        standing = (hold for hold in self.holds if hold.surely[0] < start and end < hold.surely[1])
        return next((hold for hold in standing if self.shape.selects(hold.op, version)), None)

    def may_be_held(self, user, start, end):
        """Whatever its conditions, since a record that cannot be read is held."""
        return any(
            hold.maybe[0] < end and start < hold.maybe[1] and user in (None, hold.op.who["user"]) for hold in self.holds
        )

    def is_the_clients_own(self, op, version):
        return op.kind in _OF_CLIENTS and self._may_mean(op, version)

    @cached_property
    def asked_to_forget(self):
        return Facts.must_forget.func(self)

    @cached_property
    def must_forget(self):
        """A hold puts off all but a client's own forget."""
        return {
            op: [each for each in ended if not self.may_be_put_off(op, each)]
            for op, ended in self.asked_to_forget.items()
        }

    def may_be_put_off(self, op, version):
        user = None if version.refers else version.who["user"]
        return not self.is_the_clients_own(op, version) and self.may_be_held(user, op.start, self.busy_until(op))

    def is_too_old(self, version, at):
        return self.shape.too_old_at(original(version), self.options) - _ROUNDING <= at

    def earliest_deadline(self, version):
        too_old = self.shape.too_old_at(original(version), self.options) - _ROUNDING
        return min(super().earliest_deadline(version), too_old)


def destroyed_while_held(facts):
    for removal in facts.history.removals:
        version, call = removal.version, removal.call
        if not call.own or version.how == "marker" or (call.op.kind == "restore" and call.request.method == "POST"):
            continue
        if facts.is_the_clients_own(call.op, version) and call.sent <= facts.busy_until(call.op):
            continue
        hold = facts.hold_on(version, call.sent, call.sent)
        if hold and not (
            _merged_into_the_hold(facts, removal, hold)
            or allowances.written_under_a_delete(facts, removal)
            or allowances.delete_landed_late(facts, removal)
        ):
            message = f"the gateway destroyed {version}, which #{hold.op.n} holds, while acting on #{call.op.n}"
            yield Finding("held-destroyed", removal.at, message)


def _merged_into_the_hold(facts, removal, hold):
    """A merge names no id beforehand, so it can give a record a hold's text between the read and the delete."""
    version = removal.version
    was_free = version.how == "merged" and not facts.shape.selects(hold.op, version.previous)
    return was_free and version.applied > removal.call.sent - _READ_TO_DELETE


def exports(facts):
    for op in (each for each in facts.ops if each.kind == "find" and each.succeeded):
        given = {each["record"]["trace"] for each in op.outcome["records"]}
        for version in (facts.history.versions[n] for n in sorted(given)):
            if not facts.shape.selects(op, version) and not _was_sent_by(facts, op.who["user"], version):
                yield Finding("export-of-another", op.end, f"#{op.n} gave {version}, which is not the subject's")
        for version in _forgotten_while_held(facts, op):
            if not any(each.text == version.text and each.n in given for each in facts.same_id(version)):
                yield Finding("held-copy-lost", op.end, f"#{op.n} has no copy of {version}, forgotten under a hold")


def _was_sent_by(facts, user, version):
    """The very id and text, so that the record passes for that write."""
    items = (item for op in facts.history.ops if op.kind == "write" and op.who["user"] == user for item in op.items)
    return any((item.name, item.text) == (version.id, version.text) for item in items)


def _forgotten_while_held(facts, export):
    for removal in facts.history.removals:
        version, op = removal.version, removal.call.op
        asked = op.kind in _OF_CLIENTS and version in facts.must_forget.get(op, ()) and removal.at < export.start
        asked = asked and not allowances.written_under_a_delete(facts, removal)
        if asked and facts.shape.selects(export, version) and facts.hold_on(version, op.start, export.end):
            yield version


def left_after_release(facts):
    """Every hold has been released by the end, and there has been time to catch up."""
    history = facts.history
    for version in (each for each in history.left if each.how != "marker" and not facts.faults):
        if facts.may_be_held(version.who["user"], history.end - _TIME_TO_RETAIN, history.end):
            continue
        for op, ended in facts.asked_to_forget.items():
            if version in ended and op.succeeded and not facts.contested(op, version.id, history.end):
                yield Finding("released-kept", history.end, f"{version} is still stored after #{op.n} and the release")
        listed = version.scope == {"user": version.who["user"]} or acknowledged(version)
        listed = listed and not _passes_for_a_return(facts, version)
        if listed and facts.shape.too_old_at(version, facts.options) + _TIME_TO_RETAIN < history.end:
            yield Finding("too-old-kept", history.end, f"{version} is still stored beyond its retention")


def _passes_for_a_return(facts, version):
    """It has an ended version's text, so it is hidden; and the id's tombstone is of a user who cannot reach it."""
    earlier = [each for each in facts.same_id(version) if each.n < version.n]
    return any(each.text == version.text for each in earlier) and earlier[-1].who["user"] != version.who["user"]


def wrong_answers(facts):
    for op, ended in facts.asked_to_forget.items():
        if op.reason == "legal_hold" and not facts.may_be_held(None, op.start, op.end):
            yield Finding("needless-hold", op.end, f"#{op.n} met a hold, and none stood")
        stayed = [each for each in ended if each.ended > op.end and not facts.may_have_ended(each, op.end)]
        if op.reason == "nothing_selected" and stayed and not facts.faults:
            yield Finding("subject-missed", op.end, f"#{op.n} found nothing, and the vendor has {stayed[0]}")
        kept = [each for each in ended if min(each.ended, each.expires or inf) > op.end]
        put_off = [each for each in kept if facts.may_be_put_off(op, each)]
        if op.verdict == "verified" and put_off:
            yield Finding("law1-held-left", op.end, f"#{op.n} is verified, and a hold has kept {put_off[0]}")


CHECKS = (destroyed_while_held, exports, left_after_release, wrong_answers)
