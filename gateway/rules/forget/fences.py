"""The last decisions before anything is sent: legal holds, the mode, and the authority to delete."""

from collections.abc import Sequence

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Cause, may_delete
from gateway.rules.forget.actions import Adopt, Change, Fence, KeepCopy, KeepHeldCopy, PutOff, StoreEntry
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import IndexView
from gateway.rules.forget.legal_holds import held_copy_terms, may_go_ahead, texts_put_off
from gateway.rules.forget.meant import is_meant_as_indexed, is_selected
from gateway.rules.forget.modes import choose_mode
from gateway.rules.forget.phases import (
    Adopted,
    CopyTerms,
    Earlier,
    Fenced,
    Left,
    Method,
    Planned,
    Renewed,
    Repeated,
    Skipped,
)
from gateway.rules.forget.plans import out_of_reach
from gateway.rules.forget.request import Sender, Source, Target
from gateway.rules.forget.same_record import is_taken, own_until
from gateway.rules.forget.tombstones import leave_unsent, with_decision
from gateway.rules.lifecycle import MODE_OF
from gateway.rules.records import AtVendor, Entry, Identity, Mode, State
from gateway.rules.scope import keeps
from gateway.rules.verdicts import SUPERSEDED, Reason, needs_operator, unverified

# In seconds. A delete follows its read later than this only if the vendor is slow, or the batch has awaited a write.
_FRESH_FOR = 2.5
Fencing = tuple[Fenced | Left, list[Change]]


def fence(record: Planned, view: IndexView, context: Context) -> Fencing:
    """Raises Refusal if the caller has asked for a mode that is not safe."""
    if record.must_stay:
        return leave_unsent(record.target, record.before, _method(record, view, context), record.doubt, context)
    if view.legal_hold is not None and not may_go_ahead(record.target, context):
        return _put_off(record, view.legal_hold, context)
    method = _method(record, view, context)
    if record.address is None:
        return leave_unsent(record.target, record.before, method, None, context)
    return _authorise(record, record.address, method, view, context)


def _put_off(record: Planned, legal_hold: str, context: Context) -> Fencing:
    target, cause = record.target, context.terms.cause
    change = PutOff(target, record.before.entry, texts_put_off(target, record.before), legal_hold)
    if not cause.is_late:
        # On release, the entry tells this very record from a later write of its text.
        seen = [StoreEntry(target, record.before.entry)] if record.seen is not None else []
        return out_of_reach(target, Reason.LEGAL_HOLD), [change, *seen]
    # The caller of a blocked write is told what has become of its record.
    return Skipped(target=target, judgement=unverified(Reason.LEGAL_HOLD) if cause is Cause.BLOCKED else None), [change]


def _authorise(record: Planned, address: str, method: Method, view: IndexView, context: Context) -> Fencing:
    target, before, terms = record.target, record.before, context.terms
    if terms.cause.is_late and _is_anothers_by_now(address, before.entry, view, context):
        return leave_unsent(target, before, method, None if before.missed else Reason.OUTCOME_UNKNOWN, context)
    # A bulk request is the vendor's to apply, and where nothing shows, a delete only serves as the barrier.
    # What an erasure's list has not shown is fenced to be hidden, and is sent no delete.
    is_only_fenced = terms.sender is Sender.BULK_REQUEST or terms.cause is Cause.OPERATOR
    selected = is_only_fenced or record.seen is None or is_selected(target, before, context)
    store = context.kind(target).store
    authority = may_delete(terms.cause, before.entry, record.seen, store, context.now, selected=selected)
    if authority is None:
        return leave_unsent(target, before, method, None if before.missed else Reason.UNCLEAR_EVIDENCE, context)
    if method.at_vendor == "soft":
        # The call changes the record and keeps its text, so the whole record no longer tells its versions apart.
        entry = replace(before.entry, versions=[replace(version, whole=None) for version in before.entry.versions])
        before = replace(before, entry=entry)
    fenced = Fenced(
        target=target,
        before=before,
        method=method,
        address=address,
        authority=authority,
        passes_on=record.passes_on,
        doubt=record.doubt,
        needs_a_fresh_read=_is_meant_as_it_was_read(target, context) and _may_have_changed(record, context),
        copy_until=_copy_until(record, method, context),
    )
    return fenced, [Fence(target.key, method.mode), *_copies(record, fenced, context)]


def _is_meant_as_it_was_read(target: Target, context: Context) -> bool:
    """Nobody has named its id, so what has been written there since may be somebody else's."""
    is_selected_for_it = context.terms.sender is Sender.GATEWAY and target.source is not Source.NAMED
    may_be_reused = context.kind(target).store.identity is not Identity.VENDOR_ID
    return (is_selected_for_it and may_be_reused) or is_meant_as_indexed(target, context)


def _may_have_changed(record: Planned, context: Context) -> bool:
    if record.target.written_at is not None:
        # The lists that have been read since would show a later write of the same record as they show this one.
        return True
    return record.doubt is Reason.OTHER_CONTENT or context.now - record.first.read.started > _FRESH_FOR


def _is_anothers_by_now(address: str, entry: Entry, view: IndexView, context: Context) -> bool:
    ended = entry.standing.at if entry.standing else context.now
    return is_taken(address, entry, view.rivals, own_until(entry, ended) if context.terms.cause.is_late else ended)


# How it is forgotten


def _method(record: Planned, view: IndexView, context: Context) -> Method:
    entry, terms = record.before.entry, context.terms
    mode = Mode.TOMBSTONE
    if not terms.cause.is_late:
        # What refers to a record that this caller cannot see is not for this caller to learn.
        is_anothers = record.passes_on and bool(entry.versions)
        graph = context.kind(record.target).graph._replace(referenced=view.referenced and not is_anothers)
        mode = choose_mode(terms.mode, graph)
    # What is found as an earlier forget left it continues that forget, under the same tombstone.
    stone = None if entry.state is State.MISSED else entry.standing
    return Method(
        tombstone=terms.decision if stone is None else stone.decision,
        mode=mode,
        at_vendor=_at_vendor(record, mode, context),
        earlier=None if stone is None else _earlier(record),
        legal_hold=view.legal_hold if may_go_ahead(record.target, context) else None,
    )


def _earlier(record: Planned) -> Earlier | None:
    """With no text to look for, this forget can prove no more than the earlier one has."""
    before, stone = record.before, record.before.entry.standing
    if stone is None or before.texts:
        return None
    if stone.judgement is None and before.missed and not stone.controls:
        return None
    judgement = stone.judgement or unverified(Reason.NO_POSITIVE_CONTROL)
    return Earlier(judgement=judgement, mode=MODE_OF.get(stone.state))


def _at_vendor(record: Planned, mode: Mode, context: Context) -> AtVendor:
    kind, terms, stone = context.kind(record.target), context.terms, record.before.entry.standing
    if mode is not Mode.TOMBSTONE or terms.sender is Sender.BULK_REQUEST or not terms.may_rewrite:
        return "deleted"
    # A replica may lack a record that the primary has, and that others refer to.
    if record.before.missed and not kind.may_lag:
        return "deleted"
    if not terms.cause.is_late:
        return kind.rewrite
    had_a_marker = stone is not None and stone.at_vendor == "marker"
    return kind.rewrite if had_a_marker and terms.cause in (Cause.RECHECK, Cause.RETRY) else "deleted"


def as_one_request(fenced: Sequence[Fenced], context: Context) -> tuple[Fenced, ...]:
    """Only the caller's own request may delete, and it names them all. So all are rewritten, or none is."""
    if context.terms.sender is Sender.CALLER and any(each.method.at_vendor == "deleted" for each in fenced):
        return tuple(each.to_be_deleted() for each in fenced)
    return tuple(fenced)


# Copies


def _copy_until(record: Planned, method: Method, context: Context) -> float | None:
    if record.copy is None or method.mode is not Mode.TOMBSTONE:
        return None
    ends = (context.now + context.tenant.restore_window, record.copy.deadline, record.copy.vendor_deadline)
    return min(end for end in ends if end is not None)


def _copies(record: Planned, fenced: Fenced, context: Context) -> list[Change]:
    """Before the vendor is called, since a delete that is never answered may still be applied."""
    target, before, copies = record.target, record.before, list[Change]()
    if fenced.method.legal_hold is not None and record.seen is not None and not record.seen.marker:
        terms = held_copy_terms(before, record.copy)
        copies.append(KeepHeldCopy(target, before.entry.id, terms, record.seen.fingerprint, is_first=True))
    # If this process dies, the next one needs the record to make the same reads again.
    checks_need_it = before.queries and (before.narrowed or context.kind(target).searches)
    if fenced.copy_until is not None or checks_need_it:
        copies.append(KeepCopy(target.key, before.queries[0], record.copy or CopyTerms(before.entry.placement)))
    return copies


# The records that stay as they are at the vendor


def spare(record: Left | Adopted | Renewed, view: IndexView, context: Context) -> tuple[Left, list[Change]]:
    """The record stays, but not all that the index has of it."""
    target, entry, cause = record.target, view.entry, context.terms.cause
    if isinstance(record, Adopted):
        return Skipped(target=target), [Adopt(target, record.seen)]
    if isinstance(record, Renewed):
        return Skipped(target=target), [StoreEntry(target, record.entry, reschedule=True)]
    if entry is None or cause.is_late:
        return record, []
    if isinstance(record, Skipped) and record.awaits_its_source:
        return record, []
    if not isinstance(record, Repeated):
        return _spare_the_rest(record, entry, context)
    # So that a withdrawal reaches this decision too. A client's mere repeat stands on the first.
    vouches = cause is Cause.OPERATOR and entry.standing is not None
    return record, [StoreEntry(target, with_decision(entry, context.terms.decision))] if vouches else []


def _spare_the_rest(record: Left, entry: Entry, context: Context) -> tuple[Left, list[Change]]:
    target = record.target
    changed = _without_the_subjects_copy(_with_older_texts_condemned(record, entry, context), context)
    if isinstance(record, Skipped) and record.references:
        changed = replace(changed, references=tuple(dict.fromkeys((*changed.references, *record.references))))
    is_escalated = isinstance(record, Skipped) and record.judgement is not None and needs_operator(record.judgement)
    if is_escalated or _may_be_from_before(target, entry, context):
        record = Skipped(target=target, judgement=unverified(Reason.OTHER_CONTENT))
    elif _condemned(changed) > _condemned(entry) or _was_replaced_since_its_list(target, entry, context):
        record = Skipped(target=target, judgement=SUPERSEDED)
    if changed == entry:
        return record, []
    return record, [StoreEntry(target, changed, drops_copy=changed.tombstone != entry.tombstone)]


def _was_replaced_since_its_list(target: Target, entry: Entry, context: Context) -> bool:
    """The list then showed an earlier version, even if that had the same text."""
    moment = context.terms.written_by
    if moment is None or target.listed is None:
        return False
    if (current := entry.current) is None or not current.write or current.since <= moment:
        return False
    if current.condemned:
        # The index no longer knows whether this write has replaced one that was meant.
        return True
    written = current.acknowledgement
    return written is None or (written.done_at or written.at) > target.listed_at


def _may_be_from_before(target: Target, entry: Entry, context: Context) -> bool:
    """It is spared as a later write. But its id may have had that text, and a store may skip such a write."""
    terms = context.terms
    if terms.cause is not Cause.OPERATOR or terms.written_by is None or target.listed is None:
        return False
    if (current := entry.current) is None or not versions.written_after(entry, terms.written_by):
        return False
    if context.kind(target).store.identity is Identity.VENDOR_ID:
        # The vendor uses no id twice, so that write has only been given a record which was there before.
        return any(each.applied and each.since <= terms.written_by for each in entry.versions)
    if current.stamp is not None:
        return versions.has_an_older_stamp(current)
    return not context.kind(target).notices_skipped_writes


def _condemned(entry: Entry) -> int:
    return sum(version.condemned for version in entry.versions)


def _with_older_texts_condemned(record: Left, entry: Entry, context: Context) -> Entry:
    """A lagging replica can still show the text that was meant. It is hidden, but no check can prove it gone."""
    moment = context.terms.written_by
    if moment is None or not versions.written_after(entry, moment):
        return entry
    entry = entry.copy()
    versions.condemn(entry, lambda version: version.applied and version.since <= moment)
    if record.target.listed is not None:
        versions.note_earlier(entry, record.target.listed, moment)
    versions.tidy(entry, context.now, context.kind(record.target).keeps_condemned)
    return entry


def _without_the_subjects_copy(entry: Entry, context: Context) -> Entry:
    """The id may be someone else's at the vendor by now, but what its tombstone keeps is still the subject's."""
    terms, stone = context.terms, entry.tombstone
    if terms.cause is not Cause.OPERATOR or terms.mode is not Mode.ERASE:
        return entry
    if stone is None or not keeps(terms.within, stone.placement.labels):
        return entry
    return replace(entry, tombstone=replace(stone, copy_until=None))
