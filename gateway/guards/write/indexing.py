"""Entering a written record in the index: contained while it is checked, and then as its verdict says."""

from gateway.guards.jobs import Run
from gateway.guards.schedule import save_entry
from gateway.guards.tenant import Tenant
from gateway.guards.write.entries import is_own, merged_entry, new_entry
from gateway.guards.write.job import Item, WriteJob, Written
from gateway.index.transaction import Transaction
from gateway.rules.records import VERSIONS_KEPT, Entry, State, each_landing, unique, with_versions
from gateway.rules.updates import began_with, complete_updates
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, Reason, Verdict, unverified
from gateway.rules.writes import PROVED, Origin


def enter(txn: Transaction, run: Run[WriteJob], written: Written, *, was_bound: bool, final: bool) -> Judgement:
    """Safe to repeat: the entry is always made anew from what the record was before this job.

    Returns `pending` if the index has changed what is known of the record, and it must be judged again.
    """
    tenant, job = run.tenant, run.job
    run.wait_for_others(txn, written.key)
    current = txn.entry(written.key)
    if _is_superseded(txn, run, written, current, was_bound):
        written.bound = was_bound
        is_clear = was_bound or current is None or _give_way(txn, tenant, job, written, current)
        return unverified(Reason.OUTCOME_UNKNOWN) if final and not is_clear else SUPERSEDED
    if not was_bound:
        written.before = current
        if (origin := _correct_origin(job, written, current)) is not written.origin:
            written.origin, written.judgement = origin, PENDING
    _note_rivals(txn, job, written)
    judgement = written.judgement if final else PENDING
    written.bound = is_own(written)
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
        save_entry(txn, tenant, written.key, merged_entry(job, written, judgement, txn.now), caller)
    elif final and (merged := merged_entry(job, written, judgement, txn.now)) != current:
        txn.put_entry(written.key, merged)
    return judgement


def _give_way(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, later: Entry) -> bool:
    """To a later mutation. False if the record may still be this write's, and lacks what the write asked for."""
    item, may_be_its = job.items[written.item], _may_have_made(tenant, job, written, later)
    if may_be_its and began_with(later, (item.fingerprint, *written.prints)):
        _hand_down(txn, tenant, job, written, later)
        return not written.may_be_last
    _bury_the_overtaken(txn, tenant, written, later, item)
    return not (written.may_be_last or may_be_its)


def _may_have_made(tenant: Tenant, job: WriteJob, written: Written, entry: Entry) -> bool:
    """Whether only updates have overtaken this write, and their record is not known to be an older one."""
    older = entry.born is not None and entry.born < job.started - tenant.policy.writes.clock_skew
    return entry.only_updated is not None and not entry.gone and written.origin is Origin.CREATED and not older


def _hand_down(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, entry: Entry) -> None:
    # What the read-back showed may be an update's doing, so it blocks nothing.
    judgement = PENDING if written.judgement.verdict is Verdict.VIOLATED else written.judgement
    complete_updates(entry, new_entry(tenant, job, written, judgement, txn.now))
    save_entry(txn, tenant, written.key, entry, job.caller_for(job.items[written.item]))


def _bury_the_overtaken(txn: Transaction, tenant: Tenant, written: Written, entry: Entry, item: Item) -> None:
    """Its text is in no entry, and a lagging replica may yet show it."""
    if item.fingerprint is None or item.fingerprint in (*entry.prints, *entry.buried):
        return
    if item.update is not None and (entry.gone or written.may_be_last):
        # It can only have changed this record, so the expiry and the rechecks must know the text for the record's.
        entry.prints = with_versions([item.fingerprint], entry.prints[1 - VERSIONS_KEPT :])
    if item.update is None or not entry.gone:
        entry.bury([item.fingerprint], txn.now + tenant.policy.proof_deadline)
    txn.put_entry(written.key, entry)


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


def _correct_origin(job: WriteJob, written: Written, known: Entry | None) -> Origin:
    """What the index knows can contradict the vendor's claim."""
    if known is None or not known.generation or job.items[written.item].update is not None:
        return written.origin
    if known.gone or known.is_due(job.started):
        # A store that deduplicates has answered with an id that is hidden; the write gives it a new life.
        return Origin.REPLACED if job.acknowledged and not is_own(written) else written.origin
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


def _note_rivals(txn: Transaction, job: WriteJob, written: Written) -> None:
    """A new one calls for another read-back."""
    item = job.items[written.item]
    kept = item.update.before.prints[-1:] if item.content is None and item.update and item.update.before else ()
    known = (None, item.fingerprint, *kept, *written.rivals)
    lost = [each for each in each_landing(txn.landing(written.key), txn.now) if not each.acknowledged]
    if rivals := [each.fingerprint for each in lost if each.fingerprint not in known]:
        written.rivals = unique(written.rivals, rivals)
        written.judgement = PENDING if written.judgement.verdict in PROVED else written.judgement
    if written.rivals and item.content is not None and written.judgement.verdict is not Verdict.VIOLATED:
        # Taken for this write's text, a rival's would get this write's TTL in place of its own.
        written.prints = tuple(each for each in written.prints if each not in written.rivals)


def _may_have_read_a_later(txn: Transaction, run: Run[WriteJob], written: Written) -> bool:
    """A later write whose reply was lost is in no entry yet, but the read-back may have shown its scope."""
    job, lasts = run.job, run.tenant.policy.proof_deadline
    lost = [each for each in each_landing(txn.landing(written.key), txn.now) if not each.acknowledged]
    return any(each.job != job.id and each.until - lasts > job.started for each in lost)
