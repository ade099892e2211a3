"""The life of a forget, for a set of records. Every transition is in this file.

    ReadingById -> ReadingSurfaces -> Sending -> Checking -> Settled
         ^               |               |        |   ^
         +-- overtaken --+           CalledOff    +---+  read again, delete again, or purge storage (Purging)

A forget first reads its records wherever it will look for them later, since only a read that has shown a record can
prove it gone. It then fences them: it locks them, and holds off new references to them. Once the vendor has taken the
mutation it hides them, and repeats those reads until each record has a verdict (see `verdicts`). Nothing is deleted or
overwritten without an authority (see `rules.authority`).

A barrier is proof that a read came after a mutation took effect, such as a position in the vendor's log.

A caller's request and an operator's erasure take these steps, and so does late work: the deletes that nobody has just
asked for, such as an expiry. They differ in how a record is planned.

A step gives the next state, the changes to store with it, and the call to make next. With `relay`, a waiting caller is
given the vendor's own refusal or failure.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from gateway.rules.forget import answers, controls, late_plans, plans, rounds
from gateway.rules.forget.actions import (
    Acknowledge,
    AwaitBulkRequest,
    Change,
    Check,
    Forward,
    Mutate,
    PurgeStorage,
    ReadAgain,
    ReadById,
    ReadSurfaces,
    Report,
    Step,
    TakeLocks,
)
from gateway.rules.forget.checks import look_after
from gateway.rules.forget.context import Context
from gateway.rules.forget.events import (
    Answered,
    Checked,
    Event,
    FirstReadsMade,
    Forwarded,
    Locked,
    Overtaken,
    Purged,
    SecondReadsMade,
    Started,
    SurfacesRead,
    Views,
)
from gateway.rules.forget.evidence import MAY_STILL_LAND, Took
from gateway.rules.forget.fences import as_one_request, fence, spare
from gateway.rules.forget.first_reads import redirect, time_for_reads
from gateway.rules.forget.phases import (
    CalledOff,
    Checking,
    Fenced,
    Left,
    Phase,
    Planned,
    Purging,
    ReadingById,
    ReadingSurfaces,
    Sending,
    Settled,
    Skipped,
)
from gateway.rules.forget.request import Sender
from gateway.rules.forget.results import results_of, settle
from gateway.rules.forget.tombstones import hide

T = TypeVar("T")
_MOST_SERVER_ERRORS = 3


def step(state: Phase, event: Event, context: Context) -> Step:  # noqa: C901 - it is one table
    """Raises Refusal for a request that the gateway will not pass on. Nothing has been sent then."""
    match state, event:
        case ReadingById() as reading, Started(resumed):
            return _start(reading, context, resumed=resumed)
        case ReadingById() as reading, FirstReadsMade() as made:
            return _plan(reading, made, context)

        case ReadingSurfaces() as controlling, SurfacesRead() as read:
            return _note_controls(controlling, read, context)
        case ReadingSurfaces() as controlling, Overtaken():
            return _read_by_id(ReadingById(targets=controlling.targets))
        case ReadingSurfaces() as controlling, Locked(views):
            return _fence(controlling, views, context)

        case Sending() as sending, Started():
            return _resume_sending(sending, context)
        case Sending() as sending, Answered() as answered:
            return _note_own_mutations(sending, answered, context)
        case Sending() as sending, Forwarded() as forwarded:
            return _note_the_callers_request(sending, forwarded, context)
        case Sending() as sending, SecondReadsMade() as made_again:
            return _spare_new_content(sending, made_again, context)

        case Checking() as checking, Started():
            return _check(replace(checking, give_up_at=None), context)
        case Checking() as checking, Checked() as checked:
            return _judge(checking, checked, context)
        case Checking() as checking, Answered() as answered:
            return _note_further_forgets(checking, answered, context)

        case Purging() as purging, Started():
            return _resume_purging(purging, context)
        case Purging() as purging, Purged(purges, views):
            checking = rounds.with_purges(purging.checking, purges)
            return _end_the_round(checking, views, context, is_last=purging.is_last_round)
    raise AssertionError(f"{type(event).__name__} cannot happen in {type(state).__name__}")


def _gather(outcomes: Iterable[tuple[T, Sequence[Change]]]) -> tuple[list[T], list[Change]]:
    """Each record's next stage, and the changes of them all."""
    records, changes = [], list[Change]()
    for record, its_changes in outcomes:
        records.append(record)
        changes += its_changes
    return records, changes


def _after(changes: Sequence[Change], then: Step) -> Step:
    return then._replace(changes=[*changes, *then.changes])


# Reading by id


def _start(state: ReadingById, context: Context, *, resumed: bool) -> Step:
    if resumed and context.terms.sender is not Sender.GATEWAY:
        # Nothing was sent, and the caller has had no answer.
        return Step(CalledOff())
    return _read_by_id(state)


def _read_by_id(state: ReadingById) -> Step:
    return Step(state, ReadById(state.targets))


def _plan(state: ReadingById, event: FirstReadsMade, context: Context) -> Step:
    targets = tuple(target for target, _ in event.reads)
    # The vendor's word moves an address only once. One that has lost its record since always goes back to itself.
    redirected = tuple(
        target if state.redirected and first.read.hits else redirect(target, first, context)
        for target, first in event.reads
    )
    if redirected != targets:
        return _read_by_id(ReadingById(targets=redirected, redirected=True))
    plan = late_plans.plan if context.terms.cause.is_late else plans.plan
    planned, left, unconfirmed = [], [], {target.key for target in targets}
    for target, first in event.reads:
        # A batch may have several links of a chain, each after its source.
        is_early = bool(target.derived_from) and unconfirmed.issuperset(target.derived_from)
        record = Skipped(target=target, awaits_its_source=True) if is_early else plan(target, first, context)
        if plans.is_meant(record):
            unconfirmed.discard(target.key)
        if isinstance(record, Planned):
            planned.append(record)
        else:
            left.append(record)
    give_up_at = context.now + time_for_reads(context)
    reading = ReadingSurfaces(targets=targets, planned=tuple(planned), left=tuple(left), give_up_at=give_up_at)
    return Step(reading, ReadSurfaces(controls.first_looks(planned, context)))


# Reading the other surfaces, and the fence


def _note_controls(state: ReadingSurfaces, event: SurfacesRead, context: Context) -> Step:
    planned, looks = [], []
    for record in state.planned:
        if (reads := event.reads.get(record.target.key)) is not None:
            record = controls.note_controls(record, reads, context)
            looks.append(controls.second_look(record, reads, context, has_time=context.now < state.give_up_at))
        planned.append(record)
    state = replace(state, planned=tuple(planned))
    if again := [look for look in looks if look is not None]:
        return Step(state, ReadSurfaces(again, again=True))
    return Step(state, TakeLocks(state.targets, state.planned))


def _fence(state: ReadingSurfaces, views: Views, context: Context) -> Step:
    records, fencing = _gather(fence(record, views[record.target.key], context) for record in state.planned)
    left, sparing = _gather(spare(record, views[record.target.key], context) for record in state.left)
    sending = Sending(
        fenced=as_one_request(_still_fenced(records), context),
        left=(*left, *_no_longer_fenced(records)),
        give_up_at=context.now + context.tenant.proof_deadline,
    )
    if suspect := [record for record in sending.fenced if record.needs_a_fresh_read]:
        return Step(sending, ReadAgain(suspect), [*fencing, *sparing])
    return _after([*fencing, *sparing], _send(sending, context))


def _still_fenced(records: Sequence[Fenced | Left]) -> tuple[Fenced, ...]:
    return tuple(record for record in records if isinstance(record, Fenced))


def _no_longer_fenced(records: Sequence[Fenced | Left]) -> tuple[Left, ...]:
    return tuple(record for record in records if not isinstance(record, Fenced))


# Sending


def _send(state: Sending, context: Context) -> Step:
    sender = context.terms.sender
    if sender is Sender.BULK_REQUEST:
        return Step(state, AwaitBulkRequest())
    state = answers.without_needless_deletes(state, context)
    # A caller's delete is made by the caller's own request. The gateway sends only rewrites in its place.
    own = [each for each in state.fenced if sender is Sender.GATEWAY or each.method.at_vendor != "deleted"]
    if ready := [each for each in own if not each.needs_a_fresh_read]:
        return Step(state, Mutate([answers.mutation_of(record) for record in ready]))
    if own:
        return _try_again(state, {Took.NOT_SENT}, context)
    if not state.fenced or any(isinstance(record, Skipped) for record in state.left):
        # The caller's request would take what was skipped too, and no other request is the caller's.
        return _end_sending(state, context)
    return Step(state, Forward(state.fenced[0].target.kind, state.is_retry))


def _resume_sending(state: Sending, context: Context) -> Step:
    if context.terms.sender is Sender.BULK_REQUEST:
        return _send(state, context)
    state = replace(answers.as_unanswered(state), is_retry=True, give_up_at=context.now + context.tenant.proof_deadline)
    return Step(state, ReadAgain(state.fenced))


def _note_own_mutations(state: Sending, event: Answered, context: Context) -> Step:
    state = answers.after_own_mutations(state, event.answers, context)
    if failures := answers.failures_in(event.answers, context):
        return _try_again(state, failures, context)
    return _send(state, context)


def _note_the_callers_request(state: Sending, event: Forwarded, context: Context) -> Step:
    took = event.answer.took
    if context.terms.sender is Sender.BULK_REQUEST and took is not Took.ACCEPTED:
        # Sent again, it would also take what has been written since the caller was told that it failed.
        return _call_off(answers.as_unanswered(state) if took in MAY_STILL_LAND else state)
    if answers.is_failure(took, context):
        return _try_again(state, {took}, context)
    return _end_sending(answers.after_the_callers_request(state, event.answer, context), context)


def _try_again(state: Sending, failures: set[Took], context: Context) -> Step:
    relay = False
    if context.terms.sender is Sender.CALLER:
        if failures == {Took.NOT_SENT} and not state.is_retry and not state.accepted:
            return _call_off(state)
        # A client's own HTTP library would send a dropped DELETE again unnoticed, so it waits for the second try.
        relay = state.is_retry or failures != {Took.CONNECTION_DROPPED}
        errors = state.server_errors + (not failures.isdisjoint((Took.SERVER_ERROR, Took.CRASHED)))
        state = replace(state, server_errors=errors, has_crashed=state.has_crashed or Took.CRASHED in failures)
    if not failures.isdisjoint(MAY_STILL_LAND):
        state = answers.as_unanswered(state)
    if context.now > state.give_up_at or state.server_errors >= _MOST_SERVER_ERRORS:
        return _end_sending(state, context)
    return Step(replace(state, is_retry=True), ReadAgain(state.fenced, after_a_pause=True), relay=relay)


def _spare_new_content(state: Sending, event: SecondReadsMade, context: Context) -> Step:
    are_all_read = all(answers.is_enough_to_delete_on(read, context) for read in event.reads.values())
    if not are_all_read and context.terms.sender is not Sender.GATEWAY:
        # The caller's request names them all, and nothing is sent on such a read.
        return _try_again(state, {Took.NOT_SENT}, context)
    if state.has_crashed and not state.accepted and all(read.hits for read in event.reads.values()):
        # The caller knows that it has failed, and may have come to rely on the records since.
        return _call_off(state)
    records, changes = _gather(answers.after_second_read(record, event, context) for record in state.fenced)
    state = replace(state, fenced=_still_fenced(records), left=state.left + _no_longer_fenced(records))
    return _after(changes, _send(state, context))


def _call_off(state: Sending) -> Step:
    changes = [change for record in (*state.fenced, *state.refused) for change in answers.note_unanswered(record)]
    return Step(CalledOff(), changes=changes, relay=True)


def _end_sending(state: Sending, context: Context) -> Step:
    """Nothing is hidden until the vendor has accepted its mutation, and all of that is hidden before any reply."""
    is_the_callers = context.terms.sender is Sender.CALLER
    if is_the_callers and state.refused and not state.accepted:
        return _call_off(state)
    # A caller is told of no success while any of its records is neither deleted nor hidden.
    relay = is_the_callers and bool(state.refused or state.fenced)
    accepted, hiding = _gather(hide(record, acknowledgement, context) for record, acknowledgement in state.accepted)
    refused, refusals = _gather(answers.give_up_on(record, context, refused=True) for record in state.refused)
    unsent, failures = _gather(answers.give_up_on(record, context, refused=False) for record in state.fenced)
    checking = Checking(accepted=tuple(accepted), left=(*state.left, *refused, *unsent))
    changes = [*hiding, *refusals, *failures, Acknowledge(checking.accepted, checking.left)]
    following = _check(checking, context) if accepted else _settle(checking, {}, context)
    return _after(changes, following)._replace(relay=relay)


# Checking


def _check(state: Checking, context: Context, *, after_a_pause: bool = False) -> Step:
    looks = [(record, look_after(record, context)) for record in state.accepted if record.is_open]
    return Step(state, Check(looks, after_a_pause))


def _judge(state: Checking, event: Checked, context: Context) -> Step:
    give_up_at = state.give_up_at or event.began + context.tenant.proof_deadline
    is_last = event.began > give_up_at
    accepted, changes = _gather(rounds.judge(record, event, context, is_last=is_last) for record in state.accepted)
    state = replace(state, accepted=tuple(accepted), give_up_at=give_up_at)
    purges, put_off = rounds.due_for_a_purge(state.accepted, event, context)
    if purges and any(record.survivors for record in state.accepted):
        # A delete must follow its read at once, so these are read and purged in the next round.
        state = rounds.reopened(state, [each.target.key for each in purges])
    elif purges:
        purging = Purging(checking=state, keys=tuple(each.target.key for each in purges), is_last_round=is_last)
        return Step(purging, PurgeStorage(purges), [*changes, *put_off])
    views = rounds.views_after(changes, event.views)
    return _after([*changes, *put_off], _end_the_round(state, views, context, is_last=is_last))


def _resume_purging(state: Purging, context: Context) -> Step:
    """The reads that showed the records to be gone are old by now, so that round is made again."""
    return _check(replace(rounds.reopened(state.checking, state.keys), give_up_at=None), context)


def _end_the_round(state: Checking, views: Views, context: Context, *, is_last: bool) -> Step:
    accepted, fences = _gather(rounds.conclude(record, context) for record in state.accepted)
    state = replace(state, accepted=tuple(accepted))
    if mutations := rounds.further_forgets(state.accepted):
        return Step(state, Mutate(mutations), fences)
    if not is_last and any(record.is_open for record in state.accepted):
        return _check(state, context, after_a_pause=True)
    return _settle(state, views, context)


def _note_further_forgets(state: Checking, event: Answered, context: Context) -> Step:
    accepted, changes = _gather(answers.after_further_forgets(state.accepted, event.answers))
    state = replace(state, accepted=tuple(accepted))
    if deletes := rounds.further_forgets(state.accepted, as_deletes=True):
        return Step(state, Mutate(deletes), changes)
    return _after(changes, _check(state, context, after_a_pause=True))


def _settle(state: Checking, views: Views, context: Context) -> Step:
    settled, changes = _gather(settle(record, views[record.target.key].entry, context) for record in state.accepted)
    others = results_of(state.left)
    results, skipped = (*settled, *others), len(state.left) - len(others)
    return Step(Settled(results), changes=[*changes, Report(results, skipped)])
