"""What a forget that a caller or an operator has asked for does with a record, from its read by id."""

from enum import Enum, auto

from msgspec.structs import replace

from gateway.rules.authority import Cause
from gateway.rules.forget.context import Context
from gateway.rules.forget.controls import after_first_read, copy_terms
from gateway.rules.forget.evidence import FirstRead
from gateway.rules.forget.first_reads import has_moved_on
from gateway.rules.forget.meant import (
    has_a_later_part,
    is_a_later_record,
    is_derived,
    is_other_content,
    lies_within,
    new_references,
    placement_of,
    speaks_for,
    was_changed_while_held,
)
from gateway.rules.forget.phases import Before, Left, Method, Planned, Repeated, Skipped, Unsent
from gateway.rules.forget.request import Sender, Source, Target
from gateway.rules.forget.storage import awaits_a_purge
from gateway.rules.lifecycle import FORGOTTEN, MODE_OF
from gateway.rules.match import DOUBTS, UNANSWERED, MatchKind, ReadOutcome, match
from gateway.rules.records import Entry, Mode, State, Version
from gateway.rules.scope import Placement, may_see
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, Reason, Refusal, Verdict, unverified

LISTS_ANOTHERS = "The vendor's own list for it shows another owner's record."


class Plan(Enum):
    FORGET = auto()
    REPEAT = auto()
    PASS_ON = auto()
    SKIP = auto()
    DENIED = auto()
    """The caller may not see it, so the caller's bulk request does not select it either."""
    OVERTAKEN = auto()
    """It may be older than the forget, but a later write has gone into it."""
    OUT_OF_REACH = auto()


def plan(target: Target, first: FirstRead, context: Context) -> Planned | Left:
    """Raises Refusal for a caller's request that must not reach the vendor."""
    if context.terms.sender is Sender.CALLER:
        _refuse_another_record(first)
    target = replace(target, id=first.address)
    placement = placement_of(target, first, context)
    match choose_plan(target, first, placement, context):
        case Plan.SKIP if target.is_only_for_its_rows:
            return Skipped(target=target)
        case Plan.SKIP if target.put_off and first.seen is not None and not first.seen.marker:
            # It has changed under the hold. A part of it may still be what was to go, so an operator must decide.
            return Skipped(target=target, judgement=unverified(Reason.OTHER_CONTENT))
        case Plan.SKIP:
            _refuse_anothers_in_a_list(target, first, context)
            references = new_references(target, first) if target.derived_from else ()
            judgement = SUPERSEDED if _has_lost_the_listed_text(target, first) else None
            return Skipped(target=target, judgement=judgement, references=references)
        case Plan.DENIED:
            return Skipped(target=target, was_denied=True)
        case Plan.OVERTAKEN:
            return Skipped(target=target, judgement=SUPERSEDED)
        case Plan.OUT_OF_REACH:
            return out_of_reach(target, DOUBTS.get(first.read.outcome, Reason.UNCLEAR_EVIDENCE))
        case Plan.REPEAT:
            return _repeated(target, first.entry)
        case chosen:
            return _planned(target, first, placement, context, passes_on=chosen is Plan.PASS_ON)


def is_meant(record: object) -> bool:
    return isinstance(record, Repeated) or (isinstance(record, Planned) and not record.passes_on)


def out_of_reach(target: Target, doubt: Reason | None) -> Unsent:
    if target.source is Source.INDEXED:
        return Unsent(target=target, judgement=Judgement(Verdict.PARTIAL, Reason.DERIVED_REMAINS))
    return Unsent(target=target, judgement=unverified(doubt or Reason.CHECK_DENIED))


def _has_lost_the_listed_text(target: Target, first: FirstRead) -> bool:
    """What the list showed was meant, and has been replaced. An index may still have it, and no check will look."""
    seen = first.seen
    return target.listed is not None and seen is not None and not seen.marker and seen.fingerprint != target.listed


def _refuse_another_record(first: FirstRead) -> None:
    """The vendor's delete would select as its read does."""
    if first.is_anothers:
        raise Refusal(Reason.UNSAFE_SELECTOR, "For this address the vendor gives a record of another scope.")
    if first.read.hits and first.seen is None and not first.behind:
        raise Refusal(Reason.RECORD_BUSY, "Its address keeps moving to other records.")


def _refuse_anothers_in_a_list(target: Target, first: FirstRead, context: Context) -> None:
    """Where a list does not show whose its records are, only their reads by id give a wrong selection away."""
    if context.terms.sender is not Sender.BULK_REQUEST or first.seen is None or first.stated is None:
        return
    resolved, is_as_listed = first.stated.resolved, first.seen.fingerprint == target.listed and not first.behind
    if resolved is None or not is_as_listed or may_see(context.terms.within, resolved.labels, "conflict"):
        return
    if any(_was_queued_at(version, target.listed_at) for version in first.entry.versions):
        # The list may have been right, and the write has taken the id since.
        raise Refusal(Reason.RECORD_BUSY, "One of its records is being written.")
    raise Refusal(Reason.UNSAFE_SELECTOR, LISTS_ANOTHERS)


def _was_queued_at(version: Version, moment: float) -> bool:
    written = version.acknowledgement
    return written is not None and written.type == "poll" and (written.done_at is None or written.done_at > moment)


def choose_plan(target: Target, first: FirstRead, placement: Placement | None, context: Context) -> Plan:
    if has_moved_on(target, first.entry, context.terms, context.now) or is_a_later_record(first, context):
        return Plan.SKIP
    if target.derived_from and not (derived := is_derived(target, first, context)):
        return Plan.OUT_OF_REACH if derived is None else Plan.SKIP
    if has_a_later_part(first.entry, context):
        return Plan.OVERTAKEN
    if was_changed_while_held(target, first.entry, context):
        return Plan.SKIP
    if first.read.outcome in UNANSWERED:
        return _for_no_answer(target, first, context)
    within = lies_within(target, first, placement, context)
    if within is False or is_other_content(target, first, context):
        return Plan.SKIP
    if first.seen is None:
        return _for_a_miss(target, first, context)
    return _for_a_record(target, first, context) if within else Plan.OUT_OF_REACH


def _for_no_answer(target: Target, first: FirstRead, context: Context) -> Plan:
    """If a list still shows a denied record once the vendor has applied the request, it is handed over again."""
    is_vendors_choice = target.source is Source.UNLISTED or context.terms.sender is Sender.BULK_REQUEST
    return Plan.DENIED if first.read.outcome is ReadOutcome.DENIED and is_vendors_choice else Plan.OUT_OF_REACH


def _for_a_record(target: Target, first: FirstRead, context: Context) -> Plan:
    if context.terms.mode in (Mode.DELETE, Mode.ERASE):
        return Plan.FORGET
    if _is_as_it_was_left(first, context) and _may_repeat(target, first.entry, context):
        return Plan.REPEAT
    return Plan.FORGET


def _is_as_it_was_left(first: FirstRead, context: Context) -> bool:
    """Whether the read shows no more than an earlier forget would lead one to expect."""
    if first.seen is None or first.seen.marker or first.behind:
        return True
    # A soft delete keeps the text, but may have been undone around the gateway.
    is_foreign = match(first.seen, first.entry, context.tenant.lag).kind is MatchKind.FOREIGN
    return first.read.hits[0].marked and not is_foreign


def _for_a_miss(target: Target, first: FirstRead, context: Context) -> Plan:
    entry, erases = first.entry, context.terms.mode is Mode.ERASE
    if first.is_anothers:
        # A delete by this address would take the record that the read has given.
        return Plan.OUT_OF_REACH
    is_known = target.listed is not None or _is_known(entry, context)
    if not is_known or not speaks_for(target, entry, context):
        return Plan.PASS_ON
    asks_for_more = erases and entry.state is not State.ERASED
    is_absent = first.read.outcome is ReadOutcome.ABSENT
    return Plan.REPEAT if is_absent and not asks_for_more and _may_repeat(target, entry, context) else Plan.FORGET


def _is_known(entry: Entry, context: Context) -> bool:
    """Whether the index has anything of the record that this forget would end."""
    if entry.state in FORGOTTEN or _has_more_to_condemn(entry, context.now):
        return True
    return context.terms.mode is Mode.ERASE and entry.gone and entry.state is not State.MISSED


def _has_more_to_condemn(entry: Entry, now: float) -> bool:
    return any(not version.condemned or version.may_land(now) for version in entry.versions)


def _may_repeat(target: Target, entry: Entry, context: Context) -> bool:
    """Whether an earlier forget has condemned all that there is, and its verdict may be given again."""
    stone, kind = entry.standing, context.kind(target)
    if stone is None or stone.state not in FORGOTTEN or stone.seen_again or _has_more_to_condemn(entry, context.now):
        return False
    if stone.judgement is None:
        # An erasure's receipt is final, so it cannot repeat a verdict that is still to come.
        return context.terms.sender is Sender.CALLER or context.terms.mode is not Mode.ERASE
    obstacles = {
        "that forget has failed": stone.judgement.verdict is Verdict.VIOLATED,
        "the read may not show the present": target.source is Source.NAMED and kind.may_lag,
        "the delete takes references too": context.terms.sender is Sender.CALLER and kind.has_references_apart,
        "its residue can be purged now": context.terms.cause is Cause.OPERATOR and awaits_a_purge(entry, kind),
    }
    return not any(obstacles.values())


def _repeated(target: Target, entry: Entry) -> Repeated:
    stone = entry.standing
    assert stone is not None
    method = Method(tombstone=stone.decision, mode=MODE_OF[stone.state])
    return Repeated(target=target, method=method, judgement=stone.judgement or PENDING)


def _planned(
    target: Target, first: FirstRead, placement: Placement | None, context: Context, *, passes_on: bool
) -> Planned:
    doubt = DOUBTS.get(first.read.outcome)
    if first.seen is None:
        # A replica that is behind says nothing against a record that the index knows.
        may_exist = first.behind and not passes_on and not first.entry.gone
        entry = first.entry if passes_on else _with_the_listed_text(target, first.entry, context)
        before = Before(entry=entry, placement=placement, missed=doubt is None and not may_exist)
        return Planned(target=target, first=first, before=before, address=target.id, passes_on=passes_on, doubt=doubt)
    before = after_first_read(target, first, placement, context)
    copy = copy_terms(target, first, before, context)
    return Planned(target=target, first=first, before=before, address=target.id, seen=first.seen, copy=copy)


def _with_the_listed_text(target: Target, entry: Entry, context: Context) -> Entry:
    """The forget's own list has shown the record, so it stays hidden even if something else has deleted it since."""
    if target.listed is None or entry.versions:
        return entry
    listed = Version(since=context.now, fingerprints=(target.listed,), placement=context.tenant.place(target.labels))
    return replace(entry, versions=[listed])
