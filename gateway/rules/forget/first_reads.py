"""The read by id before a forget: when it may be made, when it is good enough, and which record it is about."""

from msgspec.structs import replace

from gateway.rules.authority import Cause
from gateway.rules.barriers import reflects
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import FirstRead
from gateway.rules.forget.request import Sender, Source, Target, Terms
from gateway.rules.forget.same_record import has_left_nothing
from gateway.rules.match import UNANSWERED, Observation, ReadOutcome, shows_text_of
from gateway.rules.records import Entry
from gateway.rules.versions import written_after

# How long to look for a replica that shows the scope too, and how long where that decides whether the record is meant.
_WAIT_FOR_SCOPE, _WAIT_FOR_A_SCOPE_THAT_DECIDES = 0.1, 2.5


def awaits_a_later_write(entry: Entry, terms: Terms, now: float) -> bool:
    """A forget spares what was written after it. Until that has landed, the vendor still has what was meant."""
    if terms.written_by is None or entry.current is None:
        return False
    return entry.current.may_land(now) and written_after(entry, terms.written_by)


def has_moved_on(target: Target, entry: Entry, terms: Terms, now: float) -> bool:
    """Whether the record is no longer what the forget was started for. Late work that must wait comes round again."""
    if not terms.cause.is_late:
        moment = terms.written_by
        return moment is not None and (written_after(entry, moment) or _was_made_after(entry, moment))
    if entry.awaits_a_write_in_doubt(now):
        return True
    if terms.cause is Cause.EXPIRY:
        return not entry.is_due(now)
    if target.after_job is None:
        # A drain deletes what has expired, whether or not its expiry has come round.
        return not (entry.gone or entry.is_due(now))
    return entry.standing is None or entry.standing.job != target.after_job


def _was_made_after(entry: Entry, moment: float) -> bool:
    """The vendor has named it in its reply to a later batch, and only a read-back will tell which item's it is."""
    return entry.current is None and any(
        each.acknowledgement is not None and each.since > moment and not each.continues_foreign and not each.condemned
        for each in entry.versions
    )


def time_for_reads(context: Context) -> float:
    """How long a forget waits for a replica that is behind. A client's does not wait long."""
    return context.tenant.reply_deadline if context.terms.cause is Cause.REQUEST else context.tenant.proof_deadline


def patience(target: Target, first: FirstRead, context: Context) -> float:
    """For how many seconds it is worth asking again, for a better read than this one."""
    terms, usual = context.terms, time_for_reads(context)
    if first.read.outcome is ReadOutcome.OUTAGE:
        # A caller who waits for the vendor's answer gets its failure at once.
        longest = 0.0 if terms.sender is Sender.CALLER else context.tenant.proof_deadline
    elif first.behind:
        longest = usual
    elif first.lacks_its_scope:
        decides = bool(terms.within) or (terms.cause.is_late and context.kind(target).shows_scope_apart)
        longest = min(usual, _WAIT_FOR_A_SCOPE_THAT_DECIDES if decides else _WAIT_FOR_SCOPE)
    else:
        return 0.0
    return 0.0 if has_moved_on(target, first.entry, terms, context.now) else longest


def redirect(target: Target, first: FirstRead, context: Context) -> Target:
    """A forget by an address is that of the record which the vendor gives for it."""
    if target.source is not Source.NAMED or first.is_anothers:
        return target
    if first.read.hits and first.behind:
        return target
    if first.read.hits:
        seen = first.read.hits[0].seen
        if context.terms.cause is Cause.OPERATOR and _is_a_copy_under_its_alias(seen, target, first.entry, context):
            return replace(target, id=first.entry.id)
        return replace(target, key=seen.key)
    if _has_lost_that_alias(first, context):
        return replace(target, key=context.tenant.key_of(target.id))
    return target


def _is_a_copy_under_its_alias(seen: Observation, target: Target, entry: Entry, context: Context) -> bool:
    """An erasure then begins with the record, and takes the copy along."""
    if entry.is_spelt_two_ways:
        # The vendor may keep the two apart, and nothing says which of them has the alias.
        return False
    is_under_the_alias = target.key != seen.key == context.tenant.key_of(target.id)
    return is_under_the_alias and not entry.gone and entry.current is not None and shows_text_of(seen, entry.current)


def _has_lost_that_alias(first: FirstRead, context: Context) -> bool:
    """The index has led the address to a live record, and a read that is up to date gives nothing for it."""
    entry = first.entry
    if (entry.gone and not _may_be_written_again(entry)) or entry.callers_address is not None:
        return False
    if entry.current is None and not _was_dropped(entry, context.now):
        return False
    return first.read.outcome not in UNANSWERED and reflects(first.read, entry.last_acknowledgement, context.tenant.lag)


def _may_be_written_again(entry: Entry) -> bool:
    """Its forget has left nothing, and its old aliases give no right to a later write whose reply was lost."""
    is_settled = entry.standing is not None and has_left_nothing(entry.standing.judgement)
    return is_settled and any(not each.applied and not each.condemned for each in entry.versions)


def _was_dropped(entry: Entry, now: float) -> bool:
    """For a record of which no write is known to have been applied."""
    return bool(entry.versions) and not any(version.may_land(now) for version in entry.versions)
