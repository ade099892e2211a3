"""Late work on one record. It does not matter why it was woken: it compares what should be with what is."""

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.guards.entries import RecordJob, adopt, rivals_for, store_entry
from gateway.guards.evidence import observation_of, placement_in
from gateway.guards.forget.driver import JustRead
from gateway.guards.forget.legal_holds import put_off_until
from gateway.guards.forget.receipts import NEVER_CHECKED
from gateway.guards.jobs import GoOn, Run, Wake
from gateway.guards.shared_work import expire, forget_again, read_for_a_recheck
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules import lifecycle
from gateway.rules.authority import Cause
from gateway.rules.forget.same_record import shown_at
from gateway.rules.lifecycle import Finding, Task, next_task
from gateway.rules.match import Observation, ReadOutcome, is_behind
from gateway.rules.records import Entry, State, Tombstone
from gateway.rules.verdicts import Reason, unverified
from gateway.vendors.calls.results import ReadResult

_LONGEST_PAUSE = 86400.0
Reads = dict[str, ReadResult]
"""By address, the record's own id first."""


async def reconcile(run: Run[RecordJob]) -> None:
    tenant, key = run.tenant, run.job.key
    run.job.caller, entry = tenant.late(run.job.caller), await tenant.index.entry(key)
    due = next_task(entry, tenant.schedule) if entry else None
    if entry is None or due is None or due.at > tenant.now():
        await run.reschedule(lambda txn, _job: _next_time(txn, tenant, key))
        return None
    if due.task is Task.EXPIRE:
        await expire(tenant, key, entry, run.job.caller)
        return await _after_a_forget(run, entry)
    if due.task is Task.PURGE:
        await forget_again(tenant, Cause.PURGE, key, JustRead(entry, {}), run.job.caller)
        return await _after_a_forget(run, entry)
    return await _look_at(run, entry, due.task)


async def _look_at(run: Run[RecordJob], entry: Entry, task: Task) -> None:
    tenant, job = run.tenant, run.job
    reads = {} if entry.state is State.MISSED else await read_for_a_recheck(tenant, job.key, entry, task, job.caller)
    if any(_says_nothing(tenant, entry, read) for read in reads.values()):
        return await _try_later(run, entry, denied=any(read.outcome is ReadOutcome.REJECTED for read in reads.values()))

    def step(txn: Transaction, job: RecordJob) -> Wake[tuple[Cause, Entry]]:
        # What was read while another job was mutating the record may be that job's doing.
        txn.wait_for_others(job.key, job.id)
        if (stone := entry.standing) is not None and stone.judgement is None and txn.has_job(stone.job):
            # Its own forget is late and not lost, as after a long outage.
            return txn.now + tenant.policy.proof_deadline
        if txn.entry(job.key) == entry:
            job.failing_since = None
            if (cause := _take_step(txn, tenant, job, entry.copy(), task, reads)) is not None:
                return GoOn((cause, txn.entry(job.key) or entry))
        return _next_time(txn, tenant, job.key)

    if (going_on := await run.reschedule(step)) is not None:
        cause, stored = going_on
        await forget_again(tenant, cause, job.key, JustRead(stored, reads), job.caller)
        await _after_a_forget(run, stored)
    return None


def _next_time(txn: Transaction, tenant: Tenant, key: str) -> float | None:
    entry = txn.entry(key)
    due = entry and next_task(entry, tenant.schedule)
    return due.at if due else None


async def _after_a_forget(run: Run[RecordJob], before: Entry) -> None:
    """A forget schedules what follows it. If it has changed nothing, it was put off or could not begin."""
    tenant = run.tenant

    def step(txn: Transaction, job: RecordJob) -> float | None:
        txn.wait_for_others(job.key, job.id)
        if txn.entry(job.key) != before:
            return _next_time(txn, tenant, job.key)
        job.failing_since = None
        return put_off_until(txn, job.key) or txn.now + tenant.queue.lease

    await run.reschedule(step)


def _says_nothing(tenant: Tenant, entry: Entry, read: ReadResult) -> bool:
    if read.unanswered:
        return read.outcome is not ReadOutcome.DENIED
    return is_behind(read, None, entry, tenant.lag)


async def _try_later(run: Run[RecordJob], entry: Entry, *, denied: bool) -> None:
    tenant, job, timeout = run.tenant, run.job, run.tenant.policy.proof_deadline
    job.failing_since = job.failing_since or tenant.now()
    waited = tenant.now() - job.failing_since
    judgement = unverified(Reason.CHECK_DENIED if denied else Reason.CHECK_FAILED)
    decision = Decision("recheck_failed", new_id(), judgement, entry.id, escalate=True)
    loud = not job.escalated and (denied or waited > timeout)
    job.escalated |= loud
    pause = min(max(waited, timeout if denied else 0.5), _LONGEST_PAUSE)
    await run.defer(tenant.now() + pause, lambda txn, _job: tenant.audit.stage(txn, decision) if loud else None)


def shown_of(txn: Transaction, tenant: Tenant, key: str, entry: Entry, reads: Reads) -> list[Observation]:
    """What the record's addresses give of it, what its own id gives first."""
    hits = {}
    for address, read in reads.items():
        if (record := read.record) is not None:
            by_id = record.key == key and address in (entry.id, entry.callers_address)
            hits[address] = record.id, observation_of(tenant, record, read, by_id=by_id)
    rivals = rivals_for(txn, tenant, key, hits, txn.entry)
    return shown_at(key, entry, hits, rivals, tenant.profile.key_of, txn.now)


def _take_step(
    txn: Transaction, tenant: Tenant, job: RecordJob, entry: Entry, task: Task, reads: Reads
) -> Cause | None:
    """Returns why the record must be forgotten at the vendor, if it must."""
    shown, stone = shown_of(txn, tenant, job.key, entry, reads), entry.standing
    if stone is None:
        _confirm(txn, tenant, job.key, entry, shown, next(iter(reads.values())))
        return None
    finding = lifecycle.after_recheck(entry, stone, shown, tenant.store_facts(entry.kind), txn.now)
    if not reads:
        finding = Finding.NOTHING
    if lifecycle.withdraws_the_verdict(finding, stone):
        withdraw_verdict(txn, tenant, entry, stone)
        # If this process dies before the forget is stored, the record is still owed it.
        stone.seen_again = finding is Finding.FORGET_AGAIN
    if finding is Finding.FORGET_AGAIN:
        store_entry(txn, tenant, job.key, entry)
        return Cause.RECHECK
    entry = lifecycle.after_a_look(entry, shown, txn.now)
    if finding is Finding.ADOPT:
        record = next(read.record for read in reads.values() if read.record)
        adopt(txn, tenant, job.key, entry, shown[0], placement_in(tenant, record, job.caller.labels))
    elif task is Task.RETIRE:
        return _retire(txn, tenant, job.key, entry, shown, reads)
    else:
        store_entry(txn, tenant, job.key, entry)
    return None


def _retire(
    txn: Transaction, tenant: Tenant, key: str, entry: Entry, shown: list[Observation], reads: Reads
) -> Cause | None:
    clean = lifecycle.is_clean_end(entry, shown, [read.outcome for read in reads.values()])
    referenced = txn.is_referenced(sorted({key, *map(tenant.profile.key_of, entry.spellings)}))
    if not clean or not lifecycle.may_vanish(
        entry.state, referenced=referenced, keep_markers=tenant.schedule.keep_markers
    ):
        store_entry(txn, tenant, key, lifecycle.shrunk(entry, clean=clean))
    elif shown:
        # The marker at the vendor goes first.
        return Cause.PURGE
    else:
        store_entry(txn, tenant, key, None)
    return None


def _confirm(
    txn: Transaction, tenant: Tenant, key: str, entry: Entry, shown: list[Observation], read: ReadResult
) -> None:
    """A delete that was never answered has had its time to land on a later write."""
    if (write := lifecycle.lost_write(entry, shown, read.outcome, txn.now)) is not None:
        judgement = unverified(Reason.WRITE_LOST)
        tenant.audit.stage(txn, Decision("write_withdrawn", write, judgement, entry.id, escalate=True, in_ledger=True))
    store_entry(txn, tenant, key, replace(entry, delete_lands_until=None))


def withdraw_verdict(txn: Transaction, tenant: Tenant, entry: Entry, stone: Tombstone) -> None:
    judgement = unverified(Reason.RESURRECTED)
    details = {"withdrawn_verdict": stone.judgement and stone.judgement.verdict, "forgotten_at": timestamp(stone.at)}
    stone.judgement, stone.seen_again, stone.checked_at = judgement, False, txn.now
    claims = {"verdict": judgement.verdict, "reason": judgement.reason, "records": [{"id": entry.id}], **details}
    for vouched in stone.decisions:
        receipt = tenant.audit.issue_receipt(txn, vouched, {**claims, "not_checked": NEVER_CHECKED})
        tenant.audit.append(txn, "receipt", {"decision": vouched, "receipt": receipt})
    decision = Decision("resurrection_detected", stone.decision, judgement, entry.id, None, details, escalate=True)
    tenant.audit.stage(txn, replace(decision, in_ledger=True))
