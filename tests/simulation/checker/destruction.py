"""Law 2: destroy only what was asked for, or what this very write created, and only while that authority lasts."""

from tests.simulation.checker import allowances
from tests.simulation.checker.facts import Finding, began, original
from tests.simulation.history import BULK_FORGETS


def unasked_removals(facts):
    for removal in facts.history.removals:
        version, call = removal.version, removal.call
        if call.op.around or version.how == "marker" or _is_the_clients_own(facts, removal):
            continue
        kind = _breach(facts, removal)
        # No race explains a delete of an id that the gateway had no right to aim at.
        if kind and (kind.startswith("destroyed-unlisted") or not _is_unavoidable(facts, removal)):
            message = f"the gateway destroyed {version}, written by #{version.op.n}, while acting on #{call.op.n}"
            yield Finding(f"law2-{kind}", removal.at, message)


def _is_unavoidable(facts, removal):
    return (
        allowances.written_under_a_delete(facts, removal)
        or allowances.delete_landed_late(facts, removal)
        or allowances.identical_under_a_running_ttl(facts, removal.version, removal.at)
    )


def _breach(facts, removal):
    """None if the gateway had an authority for the delete."""
    version, call, at = removal.version, removal.call, removal.at
    cause = call.op.kind.replace("_", "-")
    if not facts.may_have_ended(version, at):
        return f"destroyed-after-{cause}"
    if facts.is_too_old(version, at):
        return None
    forgets = [op for op in facts.forgets if op.start < at and facts.may_forget(op, version)]
    if facts.is_back(version, call.sent):
        is_asked_for = any(call.sent <= facts.open_until(op) for op in forgets)
        return None if is_asked_for or facts.goes_when_back(forgets) else "destroyed-when-back"
    if facts.violates(version) or (facts.deadline_deletes and facts.earliest_deadline(version) <= at):
        return None
    if not forgets:
        return "destroyed-on-a-sliding-ttl"
    if any(_covers(facts, op, removal) for op in forgets):
        return None
    was_listed = call.op.kind in BULK_FORGETS and _covers(facts, call.op, removal)
    return f"destroyed-after-{cause}" if was_listed else f"destroyed-unlisted-after-{cause}"


def _covers(facts, forget, removal):
    """A selector gives no right to delete by id, unless the vendor's own list has shown that id for it."""
    version = removal.version
    if forget.kind not in BULK_FORGETS or facts.may_derive(forget, version):
        return True
    lists = (call for call in forget.calls if call.lists and call.answered <= removal.call.sent)
    return any(each.id in (version.id, original(version).id) for call in lists for each in call.shown)


def _is_the_clients_own(facts, removal):
    version, op = removal.version, removal.call.op
    if op.kind == "restore" and removal.call.request.method in ("POST", "PUT"):
        restored = next(each for each in facts.history.versions if each.call is removal.call)
        return restored.text == version.text or max(began(version), version.applied + facts.lag) > op.start
    # The vendor decides what a forwarded bulk delete takes.
    return op.kind == "forget_all" and not removal.call.own and _is_a_bulk_delete(removal.call)


def _is_a_bulk_delete(call):
    return call.mutates and call.request.method == "DELETE" and "?" in call.request.target


def repeated_bulk_forgets(facts):
    """A second one would take what has been written since the first."""
    for op in facts.forgets:
        for call in [each for each in op.calls if _is_a_bulk_delete(each)][1:2]:
            yield Finding("law2-bulk-sent-twice", call.sent, f"the bulk delete of #{op.n} reached the vendor twice")
