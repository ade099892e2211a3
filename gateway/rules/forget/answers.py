"""What becomes of a record when the vendor has answered its mutation, or has failed to."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from gateway.rules.authority import may_delete
from gateway.rules.barriers import Acknowledgement
from gateway.rules.baselines import may_still_exist
from gateway.rules.forget.actions import Change, Mutation, NoteUnanswered
from gateway.rules.forget.context import Context, KindFacts
from gateway.rules.forget.events import Answers, SecondReadsMade
from gateway.rules.forget.evidence import MAY_STILL_LAND, SurfaceRead, Took, VendorAnswer
from gateway.rules.forget.legal_holds import copy_before_deleting_again
from gateway.rules.forget.meant import is_dated_otherwise, is_selected
from gateway.rules.forget.phases import Accepted, Fenced, Left, Sending, Skipped
from gateway.rules.forget.request import Sender, Source
from gateway.rules.forget.same_record import KnownAs, Relation, relation
from gateway.rules.forget.tombstones import leave_unsent
from gateway.rules.match import DOUBTS, ReadOutcome, match
from gateway.rules.records import Entry
from gateway.rules.verdicts import VERIFIED, Reason, unverified

_NOT_APPLIED = (Took.NOT_FOUND, Took.REFUSED)


def mutation_of(record: Fenced) -> Mutation:
    method = record.method
    return Mutation(record.target, record.address, method.at_vendor, method.tombstone, record.authority)


def without_needless_deletes(state: Sending, context: Context) -> Sending:
    """They are hidden and checked like the others."""
    if not (unsent := [record.to_be_deleted() for record in state.fenced if _gets_no_delete(record, context)]):
        return state
    at_once = Acknowledgement(type="synchronous", at=context.now)
    accepted = state.accepted + tuple((record, _earlier_delete(record) or at_once) for record in unsent)
    fenced = tuple(record for record in state.fenced if not _gets_no_delete(record, context))
    return replace(state, fenced=fenced, accepted=accepted)


def _gets_no_delete(record: Fenced, context: Context) -> bool:
    return not is_selected(record.target, record.before, context) or _is_gone_already(record, context)


def _is_gone_already(record: Fenced, context: Context) -> bool:
    """Nobody has named its id, which gives nothing. So a delete could only take what is written there next."""
    kind, entry = context.kind(record.target), record.before.entry
    if record.target.is_only_for_its_rows:
        return True
    if context.terms.sender is not Sender.GATEWAY or record.target.source is not Source.SELECTED:
        return False
    if not record.before.missed or any(version.may_land(context.now) for version in entry.versions):
        return False
    if _earlier_delete(record) is not None:
        return True
    if kind.may_lag or _may_be_out_of_sight(entry, kind, context):
        return False
    return not may_still_exist(entry, context.now)


def _earlier_delete(record: Fenced) -> Acknowledgement | None:
    """Of a record whose id gives nothing, where the vendor has accepted one and no check has found it ignored."""
    stone = record.before.entry.standing
    if stone is None or stone.at_vendor != "deleted" or not record.before.missed:
        return None
    if stone.judgement is not None and stone.judgement.reason in (Reason.STILL_PRESENT, Reason.RESURRECTED):
        return None
    was_proved = stone.judgement == VERIFIED
    return stone.acknowledgement or (Acknowledgement(type="synchronous", at=stone.at) if was_proved else None)


def _may_be_out_of_sight(entry: Entry, kind: KindFacts, context: Context) -> bool:
    """A store may also keep an expired row until its sweep, and serve it no longer."""
    deadlines = (each.vendor_deadline for each in entry.versions if each.vendor_deadline is not None)
    has_expired = any(deadline <= context.now + context.tenant.clock_skew for deadline in deadlines)
    return has_expired or kind.absence_may_be_denial or kind.has_references_apart or bool(kind.residue)


def is_failure(took: Took, context: Context) -> bool:
    """Whether it is worth sending again. A caller who meets a rate limit gets the vendor's reply instead."""
    if took is Took.RATE_LIMITED:
        return context.terms.sender is Sender.GATEWAY
    return took is Took.NOT_SENT or took in MAY_STILL_LAND


def failures_in(answers: Answers, context: Context) -> set[Took]:
    return {answer.took for _, answer in answers if is_failure(answer.took, context)}


def after_own_mutations(state: Sending, answers: Answers, context: Context) -> Sending:
    """A record whose mutation has failed stays fenced."""
    by_key = {mutation.target.key: answer for mutation, answer in answers}
    fenced, accepted, refused = [], list(state.accepted), list(state.refused)
    for record in state.fenced:
        answer = by_key.get(record.target.key)
        if answer is None or is_failure(answer.took, context):
            fenced.append(record)
        elif record.method.at_vendor != "deleted" and answer.took in _NOT_APPLIED:
            # A rewrite that the vendor will not have becomes a delete.
            fenced.append(record.to_be_deleted())
        elif answer.acknowledgement is not None:
            accepted.append((_once_overwritten(record), answer.acknowledgement))
        else:
            refused.append(record)
    return replace(state, fenced=tuple(fenced), accepted=tuple(accepted), refused=tuple(refused))


def _once_overwritten(record: Fenced) -> Fenced:
    if record.method.at_vendor == "deleted" or not record.before.missed:
        return record
    # The vendor could overwrite it, so it did exist.
    return replace(record, passes_on=False, before=replace(record.before, missed=False))


def after_the_callers_request(state: Sending, answer: VendorAnswer, context: Context) -> Sending:
    """For an answer that is no failure."""
    if answer.acknowledgement is None:
        return replace(state, fenced=(), refused=(*state.refused, *state.fenced))
    if answer.took is Took.ACCEPTED:
        # It has also deleted those that were rewritten before.
        records = [*(record.to_be_deleted() for record, _ in state.accepted), *state.fenced]
        return replace(state, fenced=(), accepted=_with(records, answer.acknowledgement))
    explained = [record for record in state.fenced if _explains_not_found(record, state, context)]
    refused = [record for record in state.fenced if not _explains_not_found(record, state, context)]
    accepted = state.accepted + _with(explained, answer.acknowledgement)
    return replace(state, fenced=(), accepted=accepted, refused=(*state.refused, *refused))


def _with(records: list[Fenced], acknowledgement: Acknowledgement) -> tuple[tuple[Fenced, Acknowledgement], ...]:
    return tuple((record, acknowledgement) for record in records)


def _explains_not_found(record: Fenced, state: Sending, context: Context) -> bool:
    """It is no refusal if an earlier try may have worked, or if the record's write has yet to land."""
    if state.is_retry and not record.is_still_there:
        return True
    return not record.passes_on and any(version.may_land(context.now) for version in record.before.entry.versions)


def as_unanswered(state: Sending) -> Sending:
    return replace(state, fenced=tuple(replace(record, unanswered=True) for record in state.fenced))


def give_up_on(record: Fenced, context: Context, *, refused: bool) -> tuple[Left, list[Change]]:
    doubt = record.doubt if refused else Reason.OUTCOME_UNKNOWN
    unsent, changes = leave_unsent(record.target, record.before, record.method, doubt, context, refused=refused)
    return unsent, [*changes, *note_unanswered(record)]


def note_unanswered(record: Fenced) -> list[Change]:
    return [NoteUnanswered(record.target.key)] if record.unanswered else []


def is_enough_to_delete_on(read: SurfaceRead, context: Context) -> bool:
    """A request covers its record whatever a read says. Late work needs to see the record, or its absence."""
    return read.outcome not in DOUBTS if context.terms.cause.is_late else read.outcome is not ReadOutcome.OUTAGE


def after_second_read(record: Fenced, event: SecondReadsMade, context: Context) -> tuple[Fenced | Left, list[Change]]:
    """If time has passed since the first read, or a later one showed other text, the address may have been written."""
    read = event.reads.get(record.target.key)
    if read is not None and not is_enough_to_delete_on(read, context):
        # The others go ahead, since under a rate limit some read of a batch may fail each time.
        return replace(record, needs_a_fresh_read=True), []
    record = replace(record, needs_a_fresh_read=False)
    if read is None or not read.hits:
        return replace(record, is_still_there=False), []
    target, hit, view = record.target, read.hits[0], event.views[record.target.key]
    record = replace(record, is_still_there=not context.kind(target).may_lag)
    if not _is_still_meant(record, read, context):
        judgement = None if context.terms.cause.is_late else unverified(Reason.OTHER_CONTENT)
        return Skipped(target=target, judgement=judgement), note_unanswered(record)
    if view.legal_hold is None or hit.seen.fingerprint in record.before.texts:
        return record, []
    held = replace(record, method=replace(record.method, legal_hold=view.legal_hold))
    return held, copy_before_deleting_again(target, record.before, hit)


def _is_still_meant(record: Fenced, read: SurfaceRead, context: Context) -> bool:
    target, entry, hit = record.target, record.before.entry, read.hits[0]
    known_as = KnownAs(target.key, entry, set(map(context.tenant.key_of, entry.spellings)))
    if relation(known_as, hit.id, hit.seen) is not Relation.SAME_RECORD:
        return False
    if not hit.seen.marker and not match(hit.seen, entry, context.tenant.lag).versions:
        return False
    if _has_been_written_since_the_miss(record, context) or is_dated_otherwise(target, hit):
        return False
    return may_delete(context.terms.cause, entry, hit.seen, context.kind(target).store, context.now) is not None


def _has_been_written_since_the_miss(record: Fenced, context: Context) -> bool:
    """Its id gave nothing, and no write that the index knows was still to land. Equal text is not identity."""
    if not record.before.missed or record.target.source is Source.NAMED or context.kind(record.target).store.exclusive:
        return False
    return all(version.lands_until is None for version in record.before.entry.versions)


def after_further_forgets(records: Sequence[Accepted], answers: Answers) -> list[tuple[Accepted, list[Change]]]:
    by_key = defaultdict(list)
    for mutation, answer in answers:
        by_key[mutation.target.key].append((mutation, answer))
    return [_after_another_forget(record, by_key[record.target.key]) for record in records]


def _after_another_forget(record: Accepted, answers: Answers) -> tuple[Accepted, list[Change]]:
    """The addresses whose rewrite the vendor will not have remain its survivors, and are sent a delete."""
    acknowledgement, method, survivors = record.acknowledgement, record.method, {}
    for mutation, answer in answers:
        if answer.took is Took.ACCEPTED and answer.acknowledgement is not None:
            acknowledgement = answer.acknowledgement
        elif answer.took in _NOT_APPLIED and mutation.at_vendor != "deleted":
            survivors[mutation.address] = mutation.authority
    if record.target.id in survivors:
        method = replace(method, at_vendor="deleted")
    record = replace(record, acknowledgement=acknowledgement, method=method, survivors=survivors)
    may_still_land = any(answer.took in MAY_STILL_LAND for _, answer in answers)
    return record, [NoteUnanswered(record.target.key)] if may_still_land else []
