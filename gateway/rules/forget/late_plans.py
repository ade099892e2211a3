"""What late work does with a record: an expiry, the delete of a blocked write, a recheck or a purge.

The record is hidden already, and nobody has just asked for its delete. So late work takes only what `may_delete`
allows, and takes nothing that it reads for a part of the record.
"""

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Cause, is_a_blocked_write, may_delete, why_a_write_must_stay
from gateway.rules.forget.context import Context
from gateway.rules.forget.controls import shown_by_id
from gateway.rules.forget.evidence import FirstRead
from gateway.rules.forget.first_reads import has_moved_on
from gateway.rules.forget.meant import placement_of
from gateway.rules.forget.phases import Adopted, Before, Planned, Renewed, Skipped
from gateway.rules.forget.request import Target
from gateway.rules.match import DOUBTS, MatchKind, Observation, is_condemned, match
from gateway.rules.records import Entry, Identity, State
from gateway.rules.scope import keeps
from gateway.rules.verdicts import Reason, unverified

_ROUNDING = 60.0


def plan(target: Target, first: FirstRead, context: Context) -> Planned | Skipped | Adopted | Renewed:
    if has_moved_on(target, first.entry, context.terms, context.now):
        return Skipped(target=target)
    target, entry = replace(target, id=first.address), first.entry.copy()
    if first.seen is not None and not first.seen.marker:
        found = match(first.seen, entry, context.tenant.lag)
        if found.kind is MatchKind.FOREIGN or _has_another_scope(target, first, context):
            return Adopted(target, first.seen)
        if versions.follow_the_store(entry, first.seen, found) and not entry.is_due(context.now):
            return Renewed(target, entry)
        if _has_lost_its_expiry(target, first, context) or _was_written_since(target, first, context):
            return Adopted(target, first.seen)
        if entry.current is not None and _may_have_lost_its_expiry(target, first, context):
            entry.current.may_be_anothers = True
    if entry.is_due(context.now):
        if (doubt := DOUBTS.get(first.read.outcome)) and _may_have_been_renewed(target, entry, context):
            return Skipped(target=target, judgement=unverified(doubt))
        versions.expire(entry, context.now)
    return _for_a_condemned_record(target, first, entry, context)


def _has_lost_its_expiry(target: Target, first: FirstRead, context: Context) -> bool:
    current = first.entry.current
    if current is None or first.stated is None or first.behind or context.kind(target).store.exclusive:
        return False
    if current.passed_on is not None and not current.condemned and current.is_due(context.now):
        # A read may have renewed it, and a store may round up to a minute, but neither makes it last longer than this.
        longest = context.now + current.passed_on + _ROUNDING + context.tenant.clock_skew
        return first.stated.never_expires or (first.stated.expires_at or 0.0) > longest
    return first.stated.never_expires and versions.was_seen_to_expire(current)


def _may_have_lost_its_expiry(target: Target, first: FirstRead, context: Context) -> bool:
    """The write was never proved. So either the vendor has dropped its TTL, or this is a later write with none."""
    current, store = first.entry.current, context.kind(target).store
    if current is None or current.condemned or current.vendor_deadline is None or first.stated is None:
        return False
    return first.stated.never_expires and store.identity is Identity.WHOLE_RECORD and not store.exclusive


def _was_written_since(target: Target, first: FirstRead, context: Context) -> bool:
    """For a blocked write: by the vendor's own times, the record is younger than that."""
    if not is_a_blocked_write(first.entry, context.now):
        return False
    entry, earliest = first.entry, first.stated.written_after if first.stated else None
    last = entry.last_acknowledgement
    if earliest is None or last is None or last.is_queued or context.kind(target).store.exclusive:
        return False
    if first.seen is None or first.seen.marker or not all(each.applied for each in entry.versions):
        return False
    then, now = target.written_at, first.stated.written_at if first.stated else None
    return earliest > (last.done_at or last.at) or (then is not None and now is not None and now > then)


def _may_have_been_renewed(target: Target, entry: Entry, context: Context) -> bool:
    """Only the store can say, so with no answer from it the record is not condemned, and its expiry comes again."""
    store = context.kind(target).store
    return store.renews_ttls and not store.exclusive and entry.current is not None and bool(entry.current.slides_by)


def _for_a_condemned_record(target: Target, first: FirstRead, entry: Entry, context: Context) -> Planned:
    missed = first.seen is None and first.read.outcome not in DOUBTS
    before = Before(entry=entry, placement=placement_of(target, first, context), missed=missed)
    if (doubt := _why_it_must_stay(target, first, entry, context)) is not None:
        return Planned(target=target, first=first, before=before, address=None, doubt=doubt)
    if first.seen is not None:
        before = shown_by_id(target, first, before, context)
        return Planned(target=target, first=first, before=before, address=target.id, seen=first.seen)
    address = target.id if not first.read.hits and _lingers(entry) else None
    return Planned(target=target, first=first, before=before, address=address)


def _why_it_must_stay(target: Target, first: FirstRead, entry: Entry, context: Context) -> Reason | None:
    if first.read.outcome in DOUBTS:
        return DOUBTS[first.read.outcome]
    if first.behind:
        return Reason.BARRIER_NOT_PASSED
    if first.seen is None:
        return None
    if _was_revived(target, first, entry, context):
        return Reason.RESURRECTED
    if may_delete(context.terms.cause, entry, first.seen, context.kind(target).store, context.now):
        return None
    return _why_there_is_no_authority(target, first.seen, entry, context)


def _was_revived(target: Target, first: FirstRead, entry: Entry, context: Context) -> bool:
    """The gateway's own soft delete has been undone around it."""
    stone = entry.standing
    if context.terms.cause is not Cause.PURGE or context.kind(target).store.exclusive:
        return False
    return stone is not None and stone.at_vendor == "soft" and not first.read.hits[0].marked


def _has_another_scope(target: Target, first: FirstRead, context: Context) -> bool:
    """The same id and text have been written again, in another scope than that of the write which is to go."""
    resolved, current, stone = first.stated and first.stated.resolved, first.entry.current, first.entry.standing
    if not resolved or current is None or first.behind or not context.kind(target).shows_scope_apart:
        return False
    is_as_asked = keeps(current.placement.scope, resolved.scope)
    if stone is None or stone.state is State.EXPIRED:
        return not is_as_asked and not current.contained
    # Every scope keeps an empty one, which only says that the index does not know what was asked.
    return is_as_asked and bool(current.placement.scope) and stone.reason == Reason.SCOPE_WIDENED


def _why_there_is_no_authority(target: Target, seen: Observation, entry: Entry, context: Context) -> Reason:
    store = context.kind(target).store
    if not match(seen, entry, store.lag).versions:
        return Reason.OTHER_CONTENT
    if not is_condemned(seen, entry, store.lag) or any(each.may_land(context.now) for each in entry.versions):
        return Reason.OUTCOME_UNKNOWN
    return why_a_write_must_stay(entry, seen, store, context.now) or Reason.RESURRECTED


def _lingers(entry: Entry) -> bool:
    """Whether text is known to be left behind an id that gives nothing, so that it is worth a delete."""
    judgement = entry.standing.judgement if entry.standing else None
    return judgement is not None and judgement.reason in (Reason.RESURRECTED, Reason.SOFT_DELETED)
