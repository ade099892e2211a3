"""Entering a written record in the index: contained while it is checked, and then as its verdict says."""

from msgspec.structs import replace

from gateway.guards.jobs import Run
from gateway.guards.schedule import save_entry
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import Item, Update, WriteJob, Written
from gateway.index.transaction import Transaction
from gateway.rules.lifecycle import FORGOTTEN, Event, after
from gateway.rules.records import (
    VERSIONS_KEPT,
    Edge,
    Entry,
    State,
    Stated,
    Tombstone,
    each_landing,
    unique,
    with_versions,
)
from gateway.rules.scope import keeps
from gateway.rules.updates import complete_updates
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, Reason, Verdict, unverified
from gateway.rules.writes import OWN_WORK, Origin


def enter(txn: Transaction, run: Run[WriteJob], written: Written, *, was_bound: bool, final: bool) -> Judgement:
    """Safe to repeat: the entry is always made anew from what the record was before this job.

    Returns `pending` if the index has changed what is known of the record's origin, and it must be judged again.
    """
    tenant, job = run.tenant, run.job
    run.wait_for_others(txn, written.key)
    current = txn.entry(written.key)
    if _is_superseded(txn, run, written, current, was_bound):
        written.bound = was_bound
        if not was_bound and current is not None and _has_made(tenant, job, written, current):
            _hand_down(txn, tenant, job, written, current)
        elif not was_bound and current is not None:
            _bury_the_overtaken(txn, tenant, written.key, current, job.items[written.item])
        return unverified(Reason.OUTCOME_UNKNOWN) if final and written.may_be_last and not was_bound else SUPERSEDED
    if not was_bound:
        written.before = current
        if (origin := _correct_origin(job, written, current)) is not written.origin:
            written.origin, written.judgement = origin, PENDING
    judgement = written.judgement if final else PENDING
    written.bound = _is_own(written)
    caller = job.caller_for(job.items[written.item])
    if written.bound:
        entry = new_entry(tenant, job, written, judgement, txn.now)
        if current is not None and current.generation and current.only_updated is None and not current.gone:
            complete_updates(entry, current)
        if was_bound and current is not None:
            _keep_what_others_added(entry, current)
        save_entry(txn, tenant, written.key, entry, caller)
        if final and judgement.verdict is not Verdict.VIOLATED:
            _note_side_effects(txn, tenant, job, written)
    elif was_bound:
        save_entry(txn, tenant, written.key, _merged_entry(job, written, judgement, txn.now), caller)
    elif final and (merged := _merged_entry(job, written, judgement, txn.now)) != current:
        txn.put_entry(written.key, merged)
    return judgement


def _has_made(tenant: Tenant, job: WriteJob, written: Written, entry: Entry) -> bool:
    """Whether the updates that overtook this write have changed its record, and not an older or a newer one."""
    older = entry.born is not None and entry.born < job.started - tenant.policy.writes.clock_skew
    return entry.only_updated is not None and not entry.gone and written.origin is Origin.CREATED and not older


def _hand_down(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, entry: Entry) -> None:
    # What the read-back showed may be an update's doing, so it blocks nothing.
    judgement = PENDING if written.judgement.verdict is Verdict.VIOLATED else written.judgement
    complete_updates(entry, new_entry(tenant, job, written, judgement, txn.now))
    save_entry(txn, tenant, written.key, entry, job.caller_for(job.items[written.item]))


def _bury_the_overtaken(txn: Transaction, tenant: Tenant, key: str, entry: Entry, item: Item) -> None:
    """Its text is in no entry, and a lagging replica may yet show it."""
    if item.fingerprint is None or item.fingerprint in (*entry.prints, *entry.buried):
        return
    if entry.gone and item.update is not None:
        # It can only have changed the record that is gone, so the rechecks must know the text for that record's.
        entry.prints = with_versions([item.fingerprint], entry.prints[1 - VERSIONS_KEPT :])
    else:
        entry.bury([item.fingerprint], txn.now + tenant.policy.proof_deadline)
    txn.put_entry(key, entry)


def _keep_what_others_added(entry: Entry, current: Entry) -> None:
    """Reads and forgets change an entry while its write is still being checked."""
    if entry.slides_by and current.deadline and entry.deadline:
        entry.deadline = max(entry.deadline, current.deadline)
    if current.buried_until is not None:
        entry.bury([each for each in current.buried if each not in entry.prints[-1:]], current.buried_until)
    entry.doubt_until = current.doubt_until or entry.doubt_until


def _note_side_effects(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written) -> None:
    item = job.items[written.item]
    if written.before is not None and written.before.gone:
        txn.drop_copy(written.key)
    if item.reanimates and job.reaffirm and item.fingerprint:
        txn.put_bar(item.fingerprint, tenant.owner_tag(item.asked.placement.labels), None)


def _is_own(written: Written) -> bool:
    return written.origin in (*OWN_WORK, Origin.UPDATED)


def _correct_origin(job: WriteJob, written: Written, known: Entry | None) -> Origin:
    """What the index knows can contradict the vendor's claim."""
    if known is None or not known.generation or job.items[written.item].update is not None:
        return written.origin
    if known.gone or known.is_due(job.started):
        # A store that deduplicates has answered with an id that is hidden; the write gives it a new life.
        return Origin.REPLACED if job.acknowledged and not _is_own(written) else written.origin
    named = job.items[written.item].key == written.key
    return written.origin if named else Origin.MERGED


def _is_superseded(
    txn: Transaction, run: Run[WriteJob], written: Written, current: Entry | None, was_bound: bool
) -> bool:
    job = run.job
    if was_bound:
        violated = written.judgement.verdict is Verdict.VIOLATED
        return (
            current is None or current.generation != job.id or (violated and _may_have_read_a_later(txn, run, written))
        )
    hold = txn.hold(written.key)
    if hold is not None and hold.job == job.id:
        return False
    return (
        current is not None
        and bool(current.generation)
        and current.since > job.started
        and current.state is not State.MISSED
        and current.generation != written.outlived
    )


def _may_have_read_a_later(txn: Transaction, run: Run[WriteJob], written: Written) -> bool:
    """A later write whose reply was lost is in no entry yet, but the read-back may have shown its scope."""
    job, lasts = run.job, run.tenant.policy.proof_deadline
    lost = [each for each in each_landing(txn.landing(written.key), txn.now) if not each.acknowledged]
    return any(each.job != job.id and each.until - lasts > job.started for each in lost)


def _references(item: Item) -> tuple[Edge, ...]:
    if not item.references:
        return ()
    targets = item.pins or [edge.target for edge in item.references]
    return tuple(Edge(edge.type, target) for edge, target in zip(item.references, targets, strict=True))


def new_entry(tenant: Tenant, job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry:
    item, before = job.items[written.item], written.before
    prints = unique([None if item.extracts and written.prints else item.fingerprint], written.prints)
    prints = tuple(fingerprint for fingerprint in prints if fingerprint not in item.buried)
    began = job.mark.at if job.mark and job.acknowledged else job.started
    asked = item.asked
    entry = Entry(
        state=after((before.state if before else None), Event.WRITE),
        id=written.id,
        generation=job.id,
        since=job.started,
        kind=job.kind,
        placement=asked.placement,
        type=item.type,
        sensitive=item.sensitive,
        spellings=tuple(name for name in unique([item.id], item.aliases) if name != written.id),
        prints=with_versions(before.prints if before and not before.gone else (), prints),
        references=_references(item),
        deadline=None if asked.ttl is None else round(began + asked.ttl, 3),
        vendor_deadline=None if asked.vendor_ttl is None else round(began + asked.vendor_ttl, 3),
        position=job.mark.position if job.mark else None,
        credential=tenant.credential_tag(job.caller)
        if tenant.profile.kind(job.kind).get.absence_may_be_denial
        else None,
    )
    if tenant.profile.kind(job.kind).sliding_ttl and asked.ttl == asked.vendor_ttl:
        entry.slides_by = asked.ttl
    if before is not None:
        keeps_text = item.update is not None and item.content is None and not (before.gone or before.is_due(now))
        _carry_over(tenant, entry, before, prints or (before.prints[-1:] if keeps_text else ()), now)
    if item.update is not None:
        entry.only_updated = _stated_so_far(item.update, took_effect=judgement.verdict is not Verdict.VIOLATED)
    if item.update is not None and item.update.before is not None:
        took_effect = judgement.verdict in (Verdict.VERIFIED, Verdict.ENFORCED)
        refused = judgement.verdict is Verdict.VIOLATED or not (job.acknowledged or took_effect)
        # A process that lost its lease may have said `pending` for an update that is known here only by its new text.
        found = not job.acknowledged and item.fingerprint not in (None, *item.update.before.prints)
        promised = entry.deadline if job.answered_pending or found else None
        _keep_the_rest(entry, item, item.update.before, refused=refused)
        if refused:
            # A client that was told `pending` never hears of the refusal, and relies on the TTL that it gave.
            entry.deadline = min(filter(None, [entry.deadline, promised]), default=None)
    if entry.buried_names:
        own = {*map(tenant.profile.key_of, (entry.id, *entry.spellings))}
        entry.buried_names = tuple(name for name in entry.buried_names if name not in own)
    return _judged(entry, job, written, judgement, now)


def _stated_so_far(update: Update, *, took_effect: bool) -> Stated | None:
    earlier = Stated() if update.unindexed else update.before.only_updated if update.before else None
    return earlier and Stated(
        ttl=earlier.ttl or (update.states_ttl and took_effect),
        scope=earlier.scope or (update.states_scope and took_effect),
        edge_types=unique(earlier.edge_types, update.edge_types),
    )


def _carry_over(tenant: Tenant, entry: Entry, before: Entry, prints: tuple[str, ...], now: float) -> None:
    """A lagging replica or index can still show what the id held before it was forgotten."""
    until = before.buried_until
    buried = before.buried if until is not None and until > now else ()
    names = before.buried_names if until is not None and until > now else ()
    escapes = before.state is State.CONTAINED and not keeps(before.placement.scope, entry.placement.scope)
    if before.gone or before.is_due(now) or escapes:
        buried, until = with_versions(buried, before.prints), now + tenant.burial(before.kind)
        names = unique(map(tenant.profile.key_of, before.spellings), names)[: tenant.limits.references]
        entry.prints = prints
    elif until is not None and until > now:
        entry.buried_by = before.buried_by or before.since
    entry.buried_names = names
    entry.buried = tuple(fingerprint for fingerprint in buried if fingerprint not in prints)
    entry.buried_until = until if entry.buried or (until or 0) > now else None
    if before.doubt_until is not None and before.doubt_until > now:
        entry.doubt_until = before.doubt_until


def _keep_the_rest(entry: Entry, item: Item, before: Entry, *, refused: bool) -> None:
    update = item.update
    replaced = update.edge_types if update else ()
    entry.type, entry.born = entry.type or before.type, before.born or before.since
    entry.kept_text = item.content is None
    entry.spellings = tuple(name for name in unique([before.id], before.spellings, entry.spellings) if name != entry.id)
    entry.prints = with_versions(before.prints, entry.prints)
    kept = [edge for edge in before.references if edge.type not in replaced]
    entry.references = tuple(dict.fromkeys((*kept, *entry.references)))
    if refused:
        entry.placement = before.placement
    if refused or not (update and (update.states_ttl or update.states_scope or update.header_ttl)):
        entry.deadline, entry.slides_by, entry.vendor_deadline = (
            before.deadline,
            before.slides_by,
            before.vendor_deadline,
        )


def _judged(entry: Entry, job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry:
    verdict, reason = judgement
    if verdict is Verdict.VIOLATED and written.origin in OWN_WORK:
        entry.state = after(entry.state, Event.BLOCK)
        entry.tombstone = Tombstone(decision=job.id, at=now, actor="memwarden", reason=str(reason))
        before = written.before
        if before is not None and before.tombstone is not None and before.state in FORGOTTEN:
            # A refused write undoes no forget: the tombstone, its edges and its sealed copy stay.
            entry.state, entry.references, entry.placement = before.state, before.references, before.placement
            entry.tombstone = replace(before.tombstone, judgement=None, checked_at=now, shrunk=False)
    elif verdict in (Verdict.VERIFIED, Verdict.ENFORCED) and written.resolved is not None:
        if written.widened_by_leave and written.resolved.placement is not None:
            entry.placement = written.resolved.placement
        if verdict is Verdict.VERIFIED or written.resolved.placement is not None:
            entry.state = after(entry.state, Event.PROVE)
    return entry


def _merged_entry(job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry | None:
    """An older record is left as it is, but for gaining the references of an accepted write."""
    item, before, resolved = job.items[written.item], written.before, written.resolved
    if judgement.verdict is Verdict.VIOLATED or not item.references or (before is not None and before.gone):
        return before
    if before is None:
        placement = (resolved and resolved.placement) or item.asked.placement
        before = Entry(state=State.LIVE, id=written.id, generation="", since=now, kind=job.kind, placement=placement)
        before.prints = unique([item.fingerprint], written.prints)
    return replace(before, references=tuple(dict.fromkeys((*before.references, *_references(item)))))


def observed_entry(tenant: Tenant, job: WriteJob, written: Written, now: float) -> Entry | None:
    """The entry for a write that was only watched: it is never contained, and has no deadline of its own."""
    item, before = job.items[written.item], written.before
    if not _is_own(written) or (before is not None and before.since > job.started):
        return None
    if item.update is not None and (before is None or before.gone):
        return None
    entry = new_entry(tenant, job, written, PENDING, now)
    kept = item.update is not None and before is not None and entry.deadline == before.deadline
    if not kept:
        entry.deadline = entry.slides_by = None
    if not (item.update and before and before.state is State.CONTAINED and not item.update.states_scope):
        entry.state = after(entry.state, Event.PROVE)
    entry.doubt_until = None
    return entry
