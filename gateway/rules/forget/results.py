"""The end of a forget: each record's last verdict, and what a selection counts of its batches."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gateway.rules.authority import Cause
from gateway.rules.forget.actions import Change, NoteForgottenText, StoreEntry
from gateway.rules.forget.context import Context
from gateway.rules.forget.meant import is_selected
from gateway.rules.forget.phases import (
    Accepted,
    Checking,
    Left,
    Phase,
    Purging,
    Repeated,
    Result,
    Settled,
    Skipped,
    Unsent,
)
from gateway.rules.forget.request import Source
from gateway.rules.forget.storage import judge_storage
from gateway.rules.forget.tombstones import in_view_of_the_past, with_decision, with_verdict
from gateway.rules.forget.verdicts import Shown, is_gone_everywhere, judge_expiry, with_samples
from gateway.rules.lifecycle import STATE_OF
from gateway.rules.records import Entry, Mode, State, unique
from gateway.rules.verdicts import ABSENT, Judgement, Reason, give_up, unverified


def settle(record: Accepted, entry: Entry | None, context: Context) -> tuple[Result, list[Change]]:
    """`entry` is the index's, in this transaction."""
    judgement = give_up(record.judgement)
    if entry is None or not record.hidden or not context.is_its_latest_forget(entry):
        return result_of(replace(record, judgement=judgement)), []
    judgement = in_view_of_the_past(_if_the_vendor_expired_it(judgement, record, context), entry, record.method)
    if judgement == ABSENT and _may_have_gone_unchecked(record, context):
        judgement = unverified(Reason.NO_POSITIVE_CONTROL)
    repeated = _only_repeats(record, judgement, context)
    entry = _with_the_evidence(entry, record, context)
    if record.method.earlier is not None and entry.tombstone is not None:
        judgement = give_up(judge_storage(judgement, record, context.kind(record.target)))
        judgement = with_samples(judgement, entry.tombstone.sampled)
    was_asked_for = not context.terms.cause.is_late
    if was_asked_for and not repeated:
        entry = with_decision(entry, context.terms.decision)
    entry = with_verdict(entry, judgement, context)
    changes: list[Change] = [StoreEntry(record.target, entry, reschedule=True)]
    if was_asked_for and len(record.before.queries) > 1:
        # The checks have met texts that the first read did not show.
        changes.append(NoteForgottenText(entry, record.before, record.method, record.before.texts))
    record = replace(record, judgement=judgement, before=replace(record.before, entry=entry))
    return replace(result_of(record), repeated=repeated), changes


def _if_the_vendor_expired_it(judgement: Judgement, record: Accepted, context: Context) -> Judgement:
    current, after = record.before.entry.current, record.after
    if context.terms.cause is not Cause.EXPIRY or current is None:
        return judgement
    if not is_gone_everywhere(after.surfaces, after.spellings):
        return judgement
    return judge_expiry(judgement, current.vendor_deadline, context.now)


def _may_have_gone_unchecked(record: Accepted, context: Context) -> bool:
    """Something else has just taken it, and with no text no search can be asked for it."""
    if not context.kind(record.target).searches:
        return False
    if record.target.listed is not None and record.method.earlier is None:
        return True
    # A delete that was never answered may have landed.
    lands_until = record.before.entry.delete_lands_until
    return context.terms.cause is Cause.OPERATOR and lands_until is not None and lands_until > context.started


def _only_repeats(record: Accepted, judgement: Judgement, context: Context) -> bool:
    """A client has asked for no more than an earlier forget did, and the outcome is the same."""
    earlier, terms = record.method.earlier, context.terms
    if earlier is None or terms.cause is not Cause.REQUEST:
        return False
    return judgement == earlier.judgement and terms.mode in (None, Mode.TOMBSTONE, earlier.mode)


def _with_the_evidence(entry: Entry, record: Accepted, context: Context) -> Entry:
    entry, after = entry.copy(), record.after
    stone = entry.tombstone
    assert stone is not None
    if stone.state is State.MISSED and entry.versions:
        stone.state = STATE_OF[record.method.mode]
    if stone.state is State.DELETED and is_gone_everywhere(after.surfaces, after.spellings):
        # Not before: an erasure of its source finds a record that is still there by its references.
        entry.references = ()
    if record.method.earlier is None and not record.before.missed:
        stone.sampled = {name: after.surfaces.get(name) is Shown.GONE for name in context.kind(record.target).sampled}
    if not context.terms.cause.is_late:
        stone.unlisted = not is_selected(record.target, record.before, context)
    stone.controls = unique(stone.controls, record.before.controls)
    stone.acknowledgement, stone.at_vendor = record.acknowledgement, record.method.at_vendor
    return entry


def result_of(record: Accepted) -> Result:
    tombstone = record.method.tombstone if record.hidden else None
    return Result(
        target=record.target, judgement=record.judgement, method=record.method, tombstone=tombstone, accepted=record
    )


def results_of(left: Sequence[Left]) -> list[Result]:
    """A record that was not meant has none."""
    results = []
    for record in left:
        match record:
            case Repeated(target=target, method=method, judgement=judgement):
                tombstone = method.tombstone
                result = Result(target=target, judgement=judgement, method=method, tombstone=tombstone, repeated=True)
                results.append(result)
            case Unsent(target=target, judgement=judgement, tombstone=hidden_by):
                results.append(Result(target=target, judgement=judgement, tombstone=hidden_by))
            case Skipped(target=target, judgement=Judgement() as judgement):
                results.append(Result(target=target, judgement=judgement))
    return results


def results_so_far(state: Phase) -> list[Result]:
    match state:
        case Settled(results):
            return list(results)
        case Checking():
            return [*map(result_of, state.accepted), *results_of(state.left)]
        case Purging():
            return results_so_far(state.checking)
        case _:
            return []


class RecordProgress(NamedTuple):
    """What a selection notes of one of its records, once the vendor has taken that batch."""

    name: str
    """Under which it is not handed over again."""
    may_follow: bool = False
    """What derives from it may be forgotten too."""
    unhidden: Reason | None = None
    """Why a record that was selected is still served."""


def progress_of(record: Accepted | Left, context: Context) -> RecordProgress:
    target = record.target
    match record:
        case Skipped(was_denied=True):
            return RecordProgress(f"{target.key}\ndenied")
        case Skipped(awaits_its_source=True):
            return RecordProgress(f"{target.nomination}\nunconfirmed")
        case Skipped():
            return RecordProgress(target.nomination)
        case Unsent() if target.source is Source.INDEXED:
            return RecordProgress(target.key)
        case Unsent(judgement=(_, reason)):
            return RecordProgress(target.approach if reason is Reason.CHECK_DENIED else target.key, unhidden=reason)
        case Accepted() if not record.hidden:
            # A miss on a record that the caller may not see gives no right to what derives from it.
            entry = record.before.entry
            is_theirs = context.may_see(target, entry.placement) if entry.gone else entry.current is None
            return RecordProgress(target.key, may_follow=is_theirs)
        case Accepted() if target.source is not Source.NAMED and _was_only_updated(record):
            return RecordProgress(target.key)
        case _:
            return RecordProgress(target.key, may_follow=True)


def _was_only_updated(record: Accepted) -> bool:
    """And in doubt, so nothing shows that its id ever named a record of this scope, from which others could derive."""
    versions = record.before.entry.versions
    is_unknown = all(not each.applied and each.inherits is not None for each in versions)
    return record.before.missed and bool(versions) and is_unknown
