"""Law 2: destroy only what was asked for, or what this very write created. And leave no reference dangling."""

import math
from collections import defaultdict

from tests.torture.checker.truth import DESTROYING, is_wider, key_of
from tests.torture.history import FORGETS, WRITES

# The gateways' clock is Redis's, read to the millisecond.
_EARLY = 0.01
# From the network's letting go of a request to the vendor's acting on it.
_DELIVERY = 0.25


def check(truth, said, report):
    sources = defaultdict(set)
    for op in truth.ops:
        version = truth.versions.get(op.text)
        sources[version.key if version else op.name].update(op.refs)
    for version in truth.versions.values():
        ends = [stay.left for stay in version.stays if stay.left and stay.left.effect in DESTROYING]
        # Once it was rightly destroyed, it may be destroyed again whenever it comes back.
        if ends:
            report.checked["destroyed records"] += 1
            _check_destruction(truth, said, report, version, ends[0], sources)
        if version.writer.succeeded:
            for target in version.writer.refs:
                _check_reference(truth, report, version, target)
    for op in truth.ops:
        if op.final:
            _check_still_served(truth, report, op, sources)


def _check_destruction(truth, said, report, version, change, sources):
    op = truth.ops[change.by]
    if _is_asked(truth, version, op, change.time, sources) or _is_doomed(truth, version, change.time, sources):
        return
    detail = f"{version.text!r} was {change.effect} on behalf of op {op.n} ({op.kind} {op.name}, status {op.status})"
    if not _was_on_its_way(truth, version, change):
        report.add(2, "wrongly-destroyed", version.key, detail)
    elif _is_loss_hushed_up(truth, said, version, change, sources):
        report.add(4, "lost-unnoticed", version.key, f"{detail}, which the network had held, and nobody was told")
    else:
        report.accepted["a write was lost to a delete that the network had held since before it"] += 1


def _was_on_its_way(truth, version, change):
    """No proxy can call back what it sent before the text was there."""
    return any(
        (held.by, key_of(held.name)) == (change.by, version.key)
        and held.start < version.landed
        and held.end <= change.time < held.end + _DELIVERY
        for held in truth.history.held
    )


def _is_loss_hushed_up(truth, said, version, change, sources):
    """The gateway owes an escalation, unless the record is replaced, forgotten or due by its second reading."""
    read_again = change.time + truth.history.settings["proof_deadline"]
    others = (*truth.writes_of[version.key], *truth.forgets_of[version.key], *truth.bulks_of[version.owner[0]])
    later = [op for op in others if op is not version.writer and op.end > version.landed and op.start < read_again]
    if any(
        key_of(each.key) == version.key and each.time > change.time for op in later for each in truth.changes_by[op.n]
    ):
        return False
    since = {"write_withdrawn": change.time, "write_unverified": version.landed}
    told = any(each["last"] >= since.get(each["event"], math.inf) for each in said.escalated[version.key])
    return version.writer.succeeded and not told and not _is_doomed(truth, version, read_again, sources)


def _is_asked(truth, version, op, moment, sources):
    if op.kind not in FORGETS or not (op.acknowledged or op.in_doubt) or op.start > moment:
        return False
    if op.mode == "erase" and op.kind == "forget" and _derives_from(version.key, {key_of(op.name)}, sources):
        # An erasure follows derived records for as long as it runs.
        return version.key != key_of(op.name) or _may_follow(truth, version, op, moment)
    named = version.owner[0] == op.name if op.kind == "bulk" else version.key == key_of(op.name)
    return named and _may_follow(truth, version, op, moment)


def _may_follow(truth, version, op, moment):
    """Whether the forget may count as later than the write. One with no clear reply may take effect at any time."""
    if version.writer.start < op.end:
        return True
    if not op.in_doubt:
        return False
    # A partial update makes no new record.
    same_record = version.updates is not None and _may_follow(truth, version.updates, op, moment)
    return same_record or truth.was_shown(version.text, "by_id", to=op.n, before=moment)


def _derives_from(key, roots, sources):
    seen, frontier = set(), {key}
    while frontier and not frontier & roots:
        seen |= frontier
        frontier = {source for each in frontier for source in sources.get(each, ())} - seen
    return bool(frontier)


def _is_doomed(truth, version, moment, sources):
    """Whether, by then, its time was up, its write had earned a block, or its forget had been acknowledged."""
    if version.earliest_deadline - _EARLY <= moment or _was_stored_wrongly(truth, version):
        return True
    return any(op.end <= moment for op in truth.forgets_covering(version))


def _was_stored_wrongly(truth, version):
    writer, stored = version.writer, version.stored
    lengthened = writer.ttl and (stored["expires_at"] or math.inf) > version.landed + writer.ttl + _EARLY
    return (
        writer.kind == "write"
        and (is_wider(stored["scope"], version.scope) or bool(lengthened))
        and (writer.verdict not in ("verified", "enforced"))
    )


def _check_still_served(truth, report, op, sources):
    """Hiding a record that nobody forgot loses it as surely as deleting it."""
    version = truth.last_before(key_of(op.name), op.start)
    report.checked["surviving records"] += 1
    if version.text in op.served or not version.writer.succeeded or len(version.stays) > 1:
        return
    forgets = [each for each in truth.ops if each.kind in FORGETS and each.tenant == op.tenant]
    if not _is_doomed(truth, version, op.end, sources) and not any(
        _is_asked(truth, version, each, op.end, sources) for each in forgets
    ):
        report.add(2, "wrongly-hidden", version.key, f"its owner gets {op.status} for {version.text!r}")


def _check_reference(truth, report, referrer, target):
    """An accepted reference and a plain delete of its target exclude each other, whichever comes first."""
    report.checked["accepted references"] += 1
    write = referrer.writer
    for version in truth.of_key[target]:
        change = version.stays[0].left
        forget = truth.ops[change.by] if change and change.effect == "deleted" else None
        if forget is None or forget.forgot != "delete" or not forget.succeeded or change.time > forget.end:
            continue
        rewrites = (op for op in truth.writes_of[target] if op.kind in WRITES and op is not version.writer)
        if any(op.start < write.end and (op.in_doubt or op.end > forget.start) for op in rewrites):
            continue
        if write.start > forget.end or not _may_have_ended(truth, referrer, forget.end):
            report.add(2, "dangling-reference", target, f"op {write.n} refers to it, and op {forget.n} deleted it")


def _may_have_ended(truth, referrer, moment):
    write = referrer.writer
    others = (*truth.writes_of[referrer.key], *truth.forgets_of[referrer.key], *truth.bulks_of[referrer.owner[0]])
    replaced = any(op is not write and op.start < moment and (op.in_doubt or op.end > write.start) for op in others)
    removed = referrer.stays[0].left is not None and referrer.stays[0].left.time < moment
    return replaced or removed or referrer.earliest_deadline < moment
