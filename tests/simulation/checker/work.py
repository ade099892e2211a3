"""Law 4: accepted work finishes, or is escalated. Judged once the faults have stopped."""

from math import inf

from tests.simulation.checker import allowances
from tests.simulation.checker.facts import Finding, acknowledged

# None of these keeps a delete from working.
_HARMLESS_TO_DELETES = {"resurrection", "stale_index", "scope_widened", "ttl_dropped"}


def unfinished(facts):
    history, end = facts.history, facts.history.end
    if not history.settled:
        yield Finding("law4-never-settles", end, "jobs or requests are still running long after the last fault")
    for op in facts.ops:
        final = [line for line in facts.lines[op.decision] if line.fields.get("verdict") not in (None, "pending")]
        may_be_lost = history.crashes or "redis_outage" in facts.faults
        if op.verdict == "pending" and not final and not may_be_lost and not _joined_another(facts, op):
            yield Finding("law4-pending-for-ever", end, f"#{op.n} never got a verdict")
        if op.reason == "unfinished" and not history.escalations:
            yield Finding("law4-command-unfinished", op.end, f"#{op.n} neither finished nor was escalated")
    for version in history.left:
        if version.source or version.how == "marker":
            continue
        for kind, op, what in _duties(facts, version):
            if not facts.was_escalated(op, version):
                yield Finding(f"law4-{kind}", end, f"{version} is still stored {what} #{op.n}, with no escalation")
                break


def _joined_another(facts, op):
    """A forget of what is being forgotten already ends under the decision of the first."""
    if any(line.fields["event"] == "forget_repeated" for line in facts.lines[op.decision]):
        return True
    return op in facts.forgets and any(
        other is not op and other.start < op.end and facts.busy_until(other) > op.start for other in facts.forgets
    )


def _duties(facts, version):
    for op, ended in facts.must_forget.items():
        landed_late = version.applied > op.end and allowances.same_as_a_live_version(facts, version, version.applied)
        if version in ended and facts.is_acknowledged(op) and not landed_late:
            yield "forgotten-kept", op, "after the forget"
    if version.expires is not None and not version.widened:
        return  # The vendor has yet to expire it.
    if version.op.around:
        older = version.previous
        if older and acknowledged(older) and older.ttl and older.expires is None:
            in_time = facts.busy_until(older.op) < version.applied < facts.earliest_deadline(older)
            if in_time and version.resurrected == inf and not any(facts.may_forget(op, older) for op in facts.forgets):
                yield "ttl-lapsed", older.op, "in place of the record with a TTL of"
    elif version.how in ("created", "replaced") and (
        version.widened or (version.ttl and not facts.is_repeated(version))
    ):
        yield "promotion-kept", version.op, "beyond the scope or TTL of"
    elif facts.latest_deadline(version) < inf:
        yield "merge-kept" if version.how == "merged" else "expired-kept", version.op, "beyond the TTL of"


def deletes_left_to_an_operator(facts):
    """An escalation is not enough where the gateway has the authority to delete, and nothing was in its way."""
    end = facts.history.end
    if facts.faults - _HARMLESS_TO_DELETES or any(op.kind == "hold" for op in facts.ops):
        return
    for version in (each for each in facts.history.left if each.how != "marker" and not each.source):
        forgets = [op for op, ended in facts.must_forget.items() if version in ended and op.succeeded]
        if version.resurrected < inf:
            removed_it = {each.call.op for each in facts.history.removals if each.version is version}
            forgets = [op for op in forgets if op in removed_it and not facts.contested(op, version.id, op.end)]
            if forgets and facts.goes_when_back(forgets):
                yield Finding("law4-back-kept", end, f"{version} is back after #{forgets[0].n}, and was not deleted")
        elif "exclusive" in facts.options and version.expires is None and facts.latest_deadline(version) < inf:
            yield Finding("law4-expiry-not-deleted", end, f"{version} is still stored beyond its TTL")


def hidden_without_escalation(facts):
    """What passes for an ended record and stays hidden may be a new import, so an operator must hear of it."""
    healed = next((op.start for op in facts.ops if op.kind == "heal"), inf)
    for read in (op for op in facts.reads if op.start > healed and "strict" not in facts.options):
        shown = [version for call in read.calls if not call.own for version in call.shown]
        for version in (each for each in shown if each in facts.history.left and each not in read.served):
            is_live = version.op.around and version.how != "marker" and not facts.may_have_ended(version, read.end)
            may_be_hidden = is_live and allowances.same_as_an_ended_version(facts, version, read.end)
            if may_be_hidden and not facts.was_escalated(version.op, version):
                yield Finding("law4-hidden-silently", read.end, f"{version} stays hidden, with no escalation")
                return


def crashes(facts):
    for line in facts.history.lines:
        fields = line.fields
        if fields["event"].endswith("_crashed") and fields.get("error") not in (None, "InjectedCrash"):
            yield Finding("crash", line.at, f"{fields['event']}: {fields.get('error')} at {fields.get('at')}")
