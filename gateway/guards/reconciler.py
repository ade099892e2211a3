"""Late work on one record. It does not matter why it was woken: it compares what should be with what is."""

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.guards.entries import RecordJob, adopt, is_taken, store_entry
from gateway.guards.evidence import observation_of, placement_in
from gateway.guards.forget.job import late_forget
from gateway.guards.forget.legal_holds import put_off_until
from gateway.guards.forget.receipts import NEVER_CHECKED
from gateway.guards.jobs import Run, enqueue
from gateway.guards.shared_work import expire, missing_from_list
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules import lifecycle
from gateway.rules.authority import Cause
from gateway.rules.lifecycle import Step, Task, next_task
from gateway.rules.match import Observation
from gateway.rules.plans import Kinship, Subject, is_behind, kinship
from gateway.rules.records import Entry, State, Tombstone
from gateway.rules.verdicts import Reason, needs_operator, unverified
from gateway.vendors.calls.client import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult

_LONGEST_PAUSE = 86400.0


async def reconcile(run: Run[RecordJob]) -> None:
    tenant, key = run.tenant, run.job.key
    run.job.caller, entry = tenant.late(run.job.caller), await tenant.index.entry(key)
    due = entry and next_task(entry, tenant.schedule)
    task = due.task if due and due.at <= tenant.now() else None
    reads: list[ReadResult] = []
    if entry is not None and task is Task.EXPIRE:
        await expire(tenant, key, entry, run.job.caller)
    elif entry is not None and task not in (None, Task.PURGE) and entry.state is not State.MISSED:
        reads = await _observe(tenant, key, entry, task, run.job.caller)
        if any(
            read.outcome in (ReadOutcome.REJECTED, ReadOutcome.OUTAGE) or _is_behind(tenant, entry, read)
            for read in reads
        ):
            return await _try_later(run, entry, denied=any(read.outcome is ReadOutcome.REJECTED for read in reads))

    def step(txn: Transaction, job: RecordJob) -> float | None:
        """When to wake next."""
        # What was read while another job was mutating the record may be that job's doing.
        txn.wait_for_others(key, job.id)
        now = txn.entry(key)
        if now is not None and task is not None and now == entry:
            job.failing_since = None
            if task is Task.EXPIRE:
                # Its forget was put off or could not begin, or it would have changed the entry.
                return put_off_until(txn, key) or txn.now + tenant.queue.lease
            if (cause := _take_step(txn, tenant, job, now, task, reads)) is not None:
                decision = now.standing.decision if now.standing else None
                enqueue(
                    txn,
                    tenant,
                    late_forget(tenant, cause, {key: now}, job.caller, None, decision),
                    txn.now,
                )
                # That job schedules what follows; waking up is only in case it cannot.
                return txn.now + tenant.queue.lease
        now = txn.entry(key)
        following = now and next_task(now, tenant.schedule)
        return following.at if following else None

    return await run.reschedule(step)


async def _observe(tenant: Tenant, key: str, entry: Entry, task: Task | None, caller: Caller) -> list[ReadResult]:
    """A tombstone is retired only on a read by id, since a list may lag behind a record that has come back."""
    if task is Task.RECHECK and (listed := await missing_from_list(tenant, key, entry, caller)) is not None:
        return [listed]
    async with tenant.tasks.groups.turn(tenant.credential_tag(caller)):
        return await read_addresses(tenant, entry, caller)


async def read_addresses(tenant: Tenant, entry: Entry, caller: Caller) -> list[ReadResult]:
    kind = tenant.profile.kind(entry.kind)
    return await together(tenant.vendor.get(kind, address, caller) for address in entry.addresses)


def _is_behind(tenant: Tenant, entry: Entry, read: ReadResult) -> bool:
    return not read.unanswered and is_behind(read, None, entry, tenant.lag)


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


def shown_of(txn: Transaction, tenant: Tenant, key: str, entry: Entry, reads: list[ReadResult]) -> list[Observation]:
    """What the record's addresses give of it, what its own id gives first."""
    subject, shown = Subject(key, entry, None, {*map(tenant.profile.key_of, entry.spellings)}), []
    ended = entry.standing.at if entry.standing else txn.now
    for address, read in zip(entry.addresses, reads, strict=False):
        if (record := read.record) is not None:
            seen = observation_of(
                tenant, record, read, by_id=record.key == key and address in (entry.id, entry.callers_address)
            )
            related = seen.by_id or kinship(subject, record.id, seen) is Kinship.SAME
            shown += [seen] if related and not is_taken(txn, tenant, address, key, ended) else []
    return shown


def _take_step(
    txn: Transaction, tenant: Tenant, job: RecordJob, entry: Entry, task: Task, reads: list[ReadResult]
) -> Cause | None:
    """Returns why the record must be forgotten at the vendor, if it must."""
    if task is Task.PURGE:
        return Cause.PURGE
    shown, stone = shown_of(txn, tenant, job.key, entry, reads), entry.standing
    if stone is None:
        _confirm(
            txn,
            tenant,
            job.key,
            entry,
            lost=reads[0].outcome in (ReadOutcome.ABSENT, ReadOutcome.FOUND) and all(seen.marker for seen in shown),
        )
        return None
    store = tenant.store_facts(entry.kind)
    step = lifecycle.after_recheck(entry, stone, shown, store, txn.now) if reads else Step.NOTHING
    if step is Step.FORGET_AGAIN:
        if stone.judgement is not None and not needs_operator(stone.judgement):
            withdraw_verdict(txn, tenant, entry, stone)
            store_entry(txn, tenant, job.key, entry)
        return Cause.RECHECK
    if step is Step.LEAVE_HIDDEN and not lifecycle.is_known_to_stay(stone):
        withdraw_verdict(txn, tenant, entry, stone)
    lifecycle.note_recheck(stone, txn.now, shows_text=not all(seen.marker for seen in shown))
    if step is Step.ADOPT and (record := next(read.record for read in reads if read.record)):
        adopt(txn, tenant, job.key, entry, shown[0], placement_in(tenant, record, job.caller.labels))
        return None
    if task is Task.RETIRE:
        answered = all(read.outcome in (ReadOutcome.ABSENT, ReadOutcome.FOUND) for read in reads)
        clean = not reads or (answered and lifecycle.is_clean_end(stone, shown))
        referenced = txn.is_referenced(sorted({job.key, *map(tenant.profile.key_of, entry.spellings)}))
        if clean and lifecycle.may_vanish(
            stone.state, referenced=referenced, keep_markers=tenant.schedule.keep_markers
        ):
            if shown:
                # The marker at the vendor goes first.
                return Cause.PURGE
            store_entry(txn, tenant, job.key, None)
            return None
        lifecycle.shrink(entry, stone, clean=clean)
    store_entry(txn, tenant, job.key, entry)
    return None


def _confirm(txn: Transaction, tenant: Tenant, key: str, entry: Entry, *, lost: bool) -> None:
    """A delete that was never answered has had its time to land on a later write."""
    if lost and (current := entry.current) is not None and current.write and not entry.is_due(txn.now):
        write, judgement = current.write.partition("/")[0], unverified(Reason.WRITE_LOST)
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
