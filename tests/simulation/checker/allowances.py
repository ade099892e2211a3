"""What looks like a breach, and no gateway could avoid.

Three excuse a deletion: `written_under_a_delete`, `delete_landed_late` and `identical_under_a_running_ttl`.
"""

from functools import wraps
from math import inf

from tests.simulation.checker.facts import acknowledged, began, original

# The longest that a gateway may take from its last look at a record to its delete.
_LOOK_TO_DELETE = 3.0
_ROUNDING = 0.05
NAMES = []


def allowance(excuses):
    """It can be withheld, which shows what it excuses."""
    NAMES.append(name := excuses.__name__)

    @wraps(excuses)
    def granted(facts, *arguments):
        if not excuses(facts, *arguments):
            return False
        facts.applicable.add(name)
        return name not in facts.withheld

    return granted


@allowance
def same_as_an_ended_version(facts, version, at):
    """The same id and text as a version that has ended, and nothing that says it is another write. It may be hidden."""
    if version.source and same_as_an_ended_version(facts, version.source, at):
        return True
    if version.how == "updated" and not acknowledged(whole := facts.since_written(original(version))[-1]):
        return same_as_an_ended_version(facts, whole, at) or _has_the_text_of_an_ended_version(facts, version, at)
    return _has_the_text_of_an_ended_version(facts, version, at)


def _has_the_text_of_an_ended_version(facts, version, at):
    is_own = acknowledged(version) and not version.source
    if is_own and not facts.contested(version.op, version.id, facts.busy_until(version.op)):
        return False
    alike = [each for each in facts.same_id(version) if each is not version and each.text == version.text]
    return any(facts.may_have_ended(each, at) and not _can_be_told_apart(facts, each, version) for each in alike)


@allowance
def taken_for_a_write_in_progress(facts, version):
    """The same id and text as a write that had yet to be read back, and whose scope and TTL then apply to it."""
    # A write that died before it was sent has left no version, and is looked for all the same.
    unsent = (op for op in facts.ops if op.kind == "write" and op.in_doubt and facts.touches(op, version.id))
    writes = [op for op in unsent if any(item.name and item.text == version.text for item in op.items)]
    writes += [each.op for each in facts.same_id(version) if each.text == version.text and not each.op.around]
    others = (op for op in writes if op is not version.op)
    return not acknowledged(version) and any(op.start < version.applied < facts.busy_until(op) for op in others)


def _can_be_told_apart(facts, older, newer):
    seen = any(call.own and call.answered < newer.applied and older in call.shown for call in facts.history.calls)
    doubts = any(op.in_doubt or op.verdict == "unverified" for op in facts.ops if facts.touches(op, older.id))
    differs = not (older.source or newer.source) and _beside_the_text(older) != _beside_the_text(newer)
    return (facts.shape.stamps or differs) and newer.op.around and seen and not doubts


def _beside_the_text(version):
    return version.aliases, version.refers, version.type


@allowance
def identical_under_a_running_ttl(facts, version, at):
    """With no stamp, it cannot be told from the write whose TTL was running when it was there, and has run out."""
    first, shown = original(version), facts.shape.document
    if facts.shape.stamps or not facts.deadline_deletes or facts.is_back(version, at):
        return False
    dropped = (call.op for call, kept, lost in facts.history.dropped if kept is first and lost == kept.text)
    if any(item.ttl and op.start + item.ttl <= at + _ROUNDING for op in dropped for item in op.items):
        return True
    return not acknowledged(first) and any(
        each.n < first.n
        and (shown(each), each.scope) == (shown(first), first.scope)
        and facts.earliest_deadline(each) <= at
        and not facts.verdicts_on_its_end(each, each.applied, first.applied)
        for each in facts.same_id(first)
    )


@allowance
def same_as_a_live_version(facts, version, at):
    """A stale copy of what has been written again since under that id, and so may be served."""
    return any(
        each.text == version.text
        and each is not version
        and began(each) < at
        and (original(each).n > original(version).n or began(original(each)) > began(original(version)))
        for each in facts.same_id(version)
    )


@allowance
def written_under_a_delete(facts, removal):
    """No vendor here has a conditional delete, so a write that the gateway cannot order may slip in before one."""
    version, call = removal.version, removal.call
    if acknowledged(version) and version.how != "merged":
        return False
    seen = any(each.own and each.answered <= call.sent and version in each.shown for each in call.op.calls)
    return not seen and version.applied > call.sent - _LOOK_TO_DELETE - facts.lag


@allowance
def delete_landed_late(facts, removal):
    """The gateway had given up on the call, or had died, and the vendor applied it after a later write."""
    call = removal.call
    died = any(call.sent <= at <= removal.at for at in facts.history.crashes)
    return (call.answered == inf or died) and removal.version.applied > call.sent


@allowance
def looks_like_a_copy(facts, version, at):
    """Under `reanimation: reject`, text that its owner had forgotten, under an id that may be new to the gateway."""
    if "strict" not in facts.options:
        return False
    first = original(version)
    if (
        acknowledged(first)
        and facts.busy_until(first.op) < at
        and first.op.verdict != "unverified"
        and version is first
    ):
        return False
    unlisted = facts.faults & {
        "capped_list",
        "cursor_slips",
        "check_raises",
        "vendor_down",
        "throttled",
        "lost_reply",
        "applied_late",
    }
    return any(
        each.who["user"] == version.who["user"] and version.text in each.text and facts.may_forget(op, each)
        for op in facts.forgets
        if op.start < at and (version.applied + facts.lag > op.start or unlisted or version is not first)
        for each in facts.versions
    )


@allowance
def same_piece_as_another_record(facts, version, at):
    """A chunk does not name its record, so it passes for the equal chunk of another: hidden with it, or served."""
    return version.how == "chunk" and any(
        each.how == "chunk" and each.text == version.text and each.source is not version.source and each.applied < at
        for each in facts.versions
        if each.who["user"] == version.who["user"]
    )


@allowance
def claimed_by_a_duplicate(facts, version, forget, at):
    """The forget did not remove it, and the vendor has since answered a write of its text with its id."""
    return any(
        same is original(version) and forget.start < call.op.end and call.sent < at
        for call, same, _ in facts.history.duplicates
    )


@allowance
def not_yet_named(facts, version, at):
    """The vendor has not said which record it made; and it has rewritten the text, or the check was escalated."""
    op = original(version).op
    rewritten = all(item.text != version.text for item in op.items)
    given_up = any(line.fields["event"] == "check_crashed" for line in facts.lines[op.decision])
    named = any(facts.is_about(line, version) and line.at < at for line in facts.lines[op.decision])
    return op.verdict == "pending" and not named and (given_up or (rewritten and facts.busy_until(op) > at))


@allowance
def merge_of_an_unknown_item(facts, version):
    """No read can tell which of a batch's items went into it, and one may have been meant to last. It is escalated."""
    op = original(version).op
    unknown = any(line.fields.get("reason") == "outcome_unknown" for line in facts.lines[op.decision])
    return version.how == "merged" and len({item.ttl for item in op.items}) > 1 and unknown


@allowance
def lost_for_good(facts, version, at):
    """Its reply was lost, and no read has tied the record to it. That has been escalated."""
    op = original(version).op
    lines = [line for line in facts.lines[op.decision] if line.at < at]
    given_up = any(line.fields.get("reason") == "outcome_unknown" for line in lines)
    # A duplicate of it is served in its own right.
    given_up = given_up or facts.is_repeated(version)
    return op.in_doubt and given_up and not any(facts.is_about(line, version) for line in lines)


@allowance
def not_shown_to_be_newer(facts, read, version):
    """Other text under an ended id may be a stale index's, and the read by id that would tell has failed."""
    failed = any(call.own and (call.reply is None or call.status in (429, 503)) for call in read.calls)
    ended = any(facts.may_have_ended(each, read.end) for each in facts.same_id(version) if each is not version)
    return failed and ended and not acknowledged(original(version))


def _other_spellings(facts, version):
    record_id, unfolded = original(version).id, "case_sensitive" in facts.faults
    return [
        each for each in facts.versions if unfolded and each.id != record_id and each.id.lower() == record_id.lower()
    ]


@allowance
def same_as_another_spelling(facts, version, at):
    """The profile says that ids fold, and the text is that of a version that has ended. It may be hidden."""
    return any(
        each.text == version.text and facts.may_have_ended(each, at) for each in _other_spellings(facts, version)
    )
