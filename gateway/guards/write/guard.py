"""The life of a guarded write: admit, forward, then observe, match, judge and commit until it has its verdict."""

import asyncio

from msgspec.structs import replace

from gateway.guards.answers import Answer, Directives, failed, is_failure
from gateway.guards.entries import save_entry
from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import ForgetJob, late_forget
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.guards.write.admission import admit
from gateway.guards.write.decisions import about_refusal, about_write
from gateway.guards.write.derived import Derived, derived_before, note_changes
from gateway.guards.write.entries import withdraw
from gateway.guards.write.job import Restore, WriteJob
from gateway.guards.write.messages import expire_messages_later
from gateway.guards.write.readback import Findings, observe
from gateway.guards.write.request import apply_policy, read_write
from gateway.guards.write.results import note_acknowledgement
from gateway.guards.write.rounds import record_round
from gateway.guards.write.ttls import with_ttl_passed_on
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.items import Written
from gateway.rules.outcomes import hold_deadline
from gateway.rules.unnamed_records import may_have_stored_some
from gateway.rules.verdicts import PENDING, Judgement, Reason, Refusal, Verdict
from gateway.rules.write_results import verdict_of
from gateway.rules.writes import OWN_WORK, Origin
from gateway.rules.written_versions import new_version
from gateway.vendors.reading.large import apart_if_large
from gateway.vendors.reading.requests import Call
from gateway.vendors.reading.supplied_ids import supply_ids
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused

# A read-back that is this quick shares its step in the index with the vendor's acknowledgement.
_QUICK = 0.25


async def guard_write(tenant: Tenant, call: Call, directives: Directives, restores: Restore | None = None) -> Answer:
    new_ids = supply_ids(call)
    job = await apart_if_large(len(call.request.body), lambda: read_write(tenant, call, directives))
    job.restores, job.reaffirm = restores, job.reaffirm or restores is not None
    try:
        apply_policy(tenant, call, job)
        answer = await Run(tenant, job).start(lambda run: _send(run, call, new_ids)).answer()
    except Refusal as refusal:
        if is_failure(refusal):
            return failed(tenant, job.id, job.route, refusal)
        tenant.audit.log(about_refusal(job, refusal))
        return Answer(judgement=Judgement(Verdict.VIOLATED, refusal.reason), decision=job.id, refusal=refusal)
    return answer if answer.judgement is None else _if_policy_accepts(tenant, job, answer, answer.judgement)


def _if_policy_accepts(tenant: Tenant, job: WriteJob, answer: Answer, judgement: Judgement) -> Answer:
    if judgement.verdict is Verdict.PENDING:
        tenant.audit.log(about_write(job, next(iter(job.items), None), next(iter(job.written), None), PENDING))
    if judgement.verdict in (Verdict.PENDING, Verdict.UNVERIFIED) and tenant.policy.writes.on_unverified == "block":
        detail = "Policy refuses a write that is not proved. If it was stored, it stays contained."
        return replace(answer, reply=None, refusal=Refusal(judgement.reason or Reason.STILL_CHECKING, detail))
    return answer


async def _send(run: Run[WriteJob], call: Call, new_ids: set[str]) -> None:
    tenant, job = run.tenant, run.job
    await admit(run, call)
    derived = await derived_before(tenant, job, new_ids)
    await run.before_mutation()
    try:
        reply = await tenant.vendor.forward(with_ttl_passed_on(tenant, call, job))
    except VendorError as error:
        return await (_in_doubt(run, error, tenant.policy.proof_deadline) if error.sent else _not_applied(run, error))
    if not call.route.accepts(reply):
        return await _refused(run, reply)
    note_acknowledgement(tenant, job, call, reply)
    if call.route.created_status is not None and job.items and all(item.over_marker for item in job.items):
        # To the client a forgotten id is free, although the vendor still has a marker there.
        reply = replace(reply, status=call.route.created_status)
    return await _check(run, reply, tenant.policy.proof_deadline, derived)


async def _refused(run: Run[WriteJob], reply: Reply) -> None:
    run.outage_answer, refusal = Answer(reply), VendorRefused(reply)
    run.job.refused_at = run.tenant.now()
    if reply.status >= 500:
        await _in_doubt(run, refusal, run.tenant.policy.proof_deadline)
    elif may_have_stored_some(reply.status, run.job.items):
        # The vendor is done with the request, so one look is enough.
        await _in_doubt(run, refusal, patience=0)
    else:
        await _not_applied(run, refusal)


async def _not_applied(run: Run[WriteJob], failure: Exception) -> None:
    def leave_nothing(txn: Transaction, job: WriteJob) -> None:
        for written in job.written:
            withdraw(txn, run.tenant, job, written.key, written.version or "")

    await run.finish(leave_nothing)
    run.conclude(failure)


async def _in_doubt(run: Run[WriteJob], failure: Exception, patience: float) -> None:
    """The client gets the failure, and the job goes on to look for what was stored all the same."""
    run.job.doubted_since = run.tenant.now()
    await _commit(run, None)
    run.conclude(failure)
    await _check(run, None, patience)


async def resume_write(run: Run[WriteJob]) -> None:
    if run.job.phase == "compensating":
        return await _compensate(run)
    await _commit(run, None)
    return await _check(run, None, run.tenant.policy.proof_deadline)


async def _check(run: Run[WriteJob], reply: Reply | None, patience: float, derived: Derived | None = None) -> None:
    """`reply` is the vendor's, while a client waits for it."""
    tenant, job = run.tenant, run.job
    give_up_at, waits = tenant.now() + patience, pauses()
    done = reply is not None and await _first_round(run, reply)
    while not done:
        await wait_for_barrier(next(waits))
        last = tenant.now() > give_up_at
        done = await _commit(run, await observe(tenant, job, first=False), last=last)
    if job.phase == "compensating":
        return await _compensate(run)
    await note_changes(tenant, job, derived or {})
    return run.conclude(Answer(reply, verdict_of(job), job.id))


async def _first_round(run: Run[WriteJob], reply: Reply) -> bool:
    """`pending` is offered only once the index has the acknowledgement."""
    tenant, job, policy = run.tenant, run.job, run.tenant.policy
    waiting = Answer(reply, PENDING, job.id)
    # A TTL is not promised while only this process knows which record has it.
    run.outage_answer = None if any(item.asked.ttl is not None for item in job.items) else waiting
    queued, at_once = job.is_queued, _replies_at_once(tenant, job)
    reply_by = tenant.now() + (0 if at_once else policy.reply_deadline)
    observing = asyncio.create_task(observe(tenant, job, first=True))
    try:
        await asyncio.wait([observing], timeout=min(_QUICK, reply_by - tenant.now()))
        if at_once or queued or not observing.done() or observing.exception():
            await _commit(run, None, keep_locks=not at_once)
            run.offer(waiting, reply_by - tenant.now())
        done = await _commit(run, await observing, keep_locks=tenant.now() < reply_by)
    finally:
        observing.cancel()
    if not done:
        run.offer(waiting, reply_by - tenant.now())
    return done


def _replies_at_once(tenant: Tenant, job: WriteJob) -> bool:
    """A vendor that answers "queued" is not made slower, unless `pending` would be a refusal."""
    writes = tenant.policy.writes
    return (job.is_queued and writes.on_unverified != "block") or writes.read_back == "after_reply"


async def _commit(
    run: Run[WriteJob], findings: Findings | None, *, last: bool = False, keep_locks: bool = False
) -> bool:
    """True once every record has its verdict. Other mutations wait only while the client does."""
    keep_locks = keep_locks or (run.job.acknowledged and findings is not None and not run.overdue)

    def change(txn: Transaction, job: WriteJob) -> tuple[bool, bool]:
        done = record_round(txn, run.tenant, job, findings, last=last)
        if done:
            expire_messages_later(txn, run.tenant, job)
        if done and _blocked(job):
            job.phase = "compensating"
            job.clean_up(txn, run.tenant)
        elif not keep_locks:
            job.release_all(txn)
        return done, job.phase == "compensating"

    done, _ = await run.commit(change, ends=lambda outcome: outcome == (True, False))
    return done


def _blocked(job: WriteJob) -> list[Written]:
    return [written for written in job.written if written.judgement.verdict is Verdict.VIOLATED]


async def _compensate(run: Run[WriteJob]) -> None:
    """Delete the records that the write should not have made, and log what became of each."""
    tenant, job, blocked, client_is_told = run.tenant, run.job, _blocked(run.job), not run.overdue
    run.outage_answer = answer = Answer(None, verdict_of(job), job.id, refusal=_refusal(job, blocked))
    run.offer(answer, tenant.policy.reply_deadline)
    own = {written.key: written for written in blocked if written.origin in OWN_WORK}
    entries = zip(own, await tenant.index.entries(list(own)), strict=True)
    to_delete = {key: entry for key, entry in entries if entry and entry.standing and entry.standing.job == job.id}
    outcome = PENDING
    if to_delete:
        deletion = late_forget(tenant, Cause.BLOCKED, to_delete, tenant.late(job.caller), job.route, job.id, own)
        outcome = await _outcome_in_time(Run(tenant, deletion).start(run_forget))
    for written in blocked:
        action = _action(written, outcome)
        tenant.audit.log(about_write(job, job.items[written.item], written, written.judgement, action=action))
    await run.finish(lambda txn, job: None if client_is_told else _hold_refused_ttls(txn, tenant, job))
    run.conclude(answer)


def _hold_refused_ttls(txn: Transaction, tenant: Tenant, job: WriteJob) -> None:
    for written in (each for each in _blocked(job) if each.origin is Origin.UPDATED):
        txn.wait_for_others(written.key, job.id)
        entry, deadline = txn.entry(written.key), new_version(job.write_of(written, tenant)).deadline
        if entry and deadline and (version := entry.version_of(written.version or "")) is not None:
            hold_deadline(version, deadline)
            save_entry(txn, tenant, written.key, entry, job.caller)


async def _outcome_in_time(deletion: Run[ForgetJob]) -> Judgement:
    """If the deletion cannot be stored, or must wait for a lost write, the record's own late work takes it up."""
    deletion.offer(Answer(judgement=PENDING), deletion.tenant.policy.reply_deadline)
    try:
        return (await deletion.answer()).judgement or PENDING
    except Refusal:
        return PENDING


def _action(written: Written, deletion: Judgement) -> str:
    if written.origin is Origin.UPDATED:
        return "contained_in_old_scope"
    if written.origin not in OWN_WORK:
        return "left_alone"
    actions = {Verdict.VERIFIED: "deleted_and_verified", Verdict.PENDING: "hidden_and_being_deleted"}
    return actions.get(deletion.verdict, f"hidden_delete_{deletion.verdict}")


def _refusal(job: WriteJob, blocked: list[Written]) -> Refusal:
    first = blocked[0]
    detail = {
        Origin.UPDATED: "The record was changed, and stays contained in its old scope.",
        Origin.CREATED: "The record is hidden, and is being deleted.",
        Origin.REPLACED: "The record is hidden, and is being deleted.",
    }.get(first.origin, "The record that the vendor named was left alone.")
    if kept := len(job.written) - len(blocked):
        detail += f" The other {kept} of this request's records stay."
    return Refusal(first.judgement.reason or Reason.SCOPE_WIDENED, detail)
