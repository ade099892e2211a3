"""The life of a forget: read and fence, send, hide; then observe, match, judge and commit until it has its verdict."""

import asyncio
from dataclasses import dataclass
from functools import partial

from gateway.guards.answers import Answer
from gateway.guards.entries import is_taken, store_entry
from gateway.guards.forget.check import Checks, judge, observe
from gateway.guards.forget.fence import prepare
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.legal_holds import keep_a_late_copy
from gateway.guards.forget.receipts import own_entry, settle
from gateway.guards.forget.send import mutate, send
from gateway.guards.forget.storage import judge_storage, purge_storage
from gateway.guards.forget.surfaces import Scans
from gateway.guards.forget.tombstones import hide, note_unanswered
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.barriers import BarrierStatus
from gateway.rules.checks import MOST_ATTEMPTS
from gateway.rules.forgets import BY_ID, Shown
from gateway.rules.plans import Plan
from gateway.rules.records import Entry, Mode
from gateway.rules.targets import Target
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, Reason, Refusal, Verdict, pending
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused

Settled = tuple[Judgement, str | None]


@dataclass
class Wave:
    """The batches of a sweep share their lists, and check together once all have been sent."""

    scans: Scans
    all_sent: asyncio.Event


async def run_forget(run: Run[ForgetJob], imitation: Reply | None = None, wave: Wave | None = None) -> None:
    """From whatever phase the job is in. `imitation` is the reply if the caller's own request is not forwarded."""
    tenant, job, reply = run.tenant, run.job, imitation
    scans = wave.scans if wave else Scans(tenant, whole=job.sweep is not None and bool(job.terms.within))
    if run.stored and job.phase == "reading" and (job.original is not None or job.part_of_bulk_request):
        # Nothing was sent, and the client has had no answer.
        return await run.abandon()
    if job.phase != "checking":
        try:
            reply = await _have_it_accepted(run, scans, imitation)
        except (Refusal, VendorRefused) as refusal:
            await run.abandon(lambda txn, job: note_unanswered(txn, tenant, job))
            return run.conclude(refusal)
    run.offer(_answer(job, reply, PENDING), tenant.policy.reply_deadline)
    if wave is not None:
        await run.commit(lambda txn, job: job.release_all(txn))
        await wave.all_sent.wait()
    judgement, receipt = await _verify(run, scans)
    return run.conclude(_answer(job, reply, judgement, receipt))


async def _have_it_accepted(run: Run[ForgetJob], scans: Scans, imitation: Reply | None) -> Reply | None:
    """Nothing is hidden until the vendor has accepted the mutation, and all of it is before any reply."""
    tenant, job, resumed = run.tenant, run.job, run.stored and run.job.phase != "reading"
    if job.phase != "sending":
        await prepare(run, scans)
    for target in job.targets if resumed else ():
        # The job's last owner may have had a delete on its way.
        target.unanswered = target.active
    if job.part_of_bulk_request:
        run.offer(Answer(judgement=PENDING), 0)
    sent = await send(run, resumed=resumed)
    accepted = any(target.acknowledgement for target in job.targets)
    if job.original is not None and sent.refusal is not None and not accepted:
        raise VendorRefused(sent.refusal)
    await run.commit(lambda txn, job: hide(txn, tenant, job))
    if job.original is not None and sent.refusal is not None:
        run.conclude(VendorRefused(sent.refusal))
    return sent.reply or imitation


async def _verify(run: Run[ForgetJob], scans: Scans) -> Settled:
    tenant, job = run.tenant, run.job
    give_up_at, waits, since = tenant.now() + tenant.policy.proof_deadline, pauses(), 0.0
    while True:
        last, targets = tenant.now() > give_up_at, [target for target in job.targets if target.is_open]
        # The other hits on a crowded page may be about to go too.
        sweeping = job.sweep is not None and "listed" not in await SweepState(tenant.index, job.sweep).tally()
        found = await together(observe(tenant, job, target, scans, since) for target in targets)
        checks = {target.key: each for target, each in zip(targets, found, strict=True)}
        if tenant.storage:
            await purge_storage(run, {each.key: _is_absent(each, checks[each.key]) for each in targets})
        step = partial(_step, tenant, checks, last=last, sweeping=sweeping, keep_holds=not run.overdue)
        if (settled := await run.commit(step, ends=lambda outcome: outcome is not None)) is not None:
            return settled
        await together(_forget_again(tenant, job, target) for target in job.targets if target.is_open and target.doomed)
        since = tenant.now()
        await wait_for_barrier(next(waits))


def _is_absent(target: Target, checks: Checks | None) -> bool:
    return checks is not None and checks.addresses[target.id].outcome is ReadOutcome.ABSENT


def _step(
    tenant: Tenant,
    checks: dict[str, Checks | None],
    txn: Transaction,
    job: ForgetJob,
    *,
    last: bool,
    sweeping: bool,
    keep_holds: bool,
) -> Settled | None:
    """Match and judge one round. Past the reply deadline other mutations may go ahead, and one of those ends it."""
    note_unanswered(txn, tenant, job)
    if not keep_holds:
        job.release_all(txn)
    for target in (each for each in job.targets if each.key in checks):
        entry = own_entry(txn, job, target) if target.hidden else target.entry
        if entry is None:
            target.judgement, target.doomed = _superseded(txn, tenant, target, checks[target.key]), ()
            continue
        taken = partial(_is_taken, txn, tenant, job, target, entry)
        judge(tenant, target, entry, checks[target.key], taken, last=last)
        target.judgement = judge_storage(tenant, target, target.judgement)
        if target.hidden:
            target.entry = entry
            store_entry(txn, tenant, target.key, entry)
        if target.doomed and (found := checks[target.key]) is not None:
            keep_a_late_copy(txn, tenant, job, target, found.addresses[target.id].record)
        for key in (target.key, *map(tenant.profile.key_of, target.doomed)) if target.doomed else ():
            job.lock(txn, key, target.mode)
            target.judgement = pending(Reason.STILL_CHECKING)
        if sweeping and target.judgement.reason is Reason.SURFACE_CROWDED:
            target.judgement = pending(Reason.SURFACE_CROWDED)
    if any(target.is_open and (target.doomed or not last) for target in job.targets):
        return None
    return settle(txn, tenant, job)


def _is_taken(
    txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target, entry: Entry, address: str, text: str | None
) -> bool:
    """What a caller's forget has found under its own id is meant, whoever took that name before."""
    found = not job.is_late and not target.missed and tenant.profile.key_of(address) == target.key
    since = job.started if found or entry.tombstone is None else min(job.started, entry.tombstone.at)
    return is_taken(txn, tenant, address, target.key, since, text)


def _superseded(txn: Transaction, tenant: Tenant, target: Target, checks: Checks | None) -> Judgement:
    """A new write of the id does not replace what an old alias may still give."""
    entry, key_of = txn.entry(target.key), tenant.profile.key_of
    taken_over = {target.key, *map(key_of, entry.spellings if entry else ())}
    orphans = (name for name in target.entry.spellings if key_of(name) not in taken_over)
    absent = {
        name
        for name, read in (checks.addresses.items() if checks else ())
        if read.outcome is ReadOutcome.ABSENT
        and target.acknowledgement
        and tenant.barrier_status(target.acknowledgement, read) is BarrierStatus.PASSED
    }
    unchecked = any(target.shown_as.get(name) is not Shown.GONE and name not in absent for name in orphans)
    return Judgement(Verdict.PARTIAL, Reason.ALIAS_REMAINS) if unchecked else SUPERSEDED


async def _forget_again(tenant: Tenant, job: ForgetJob, target: Target) -> None:
    target.sent += 1
    if target.sent >= MOST_ATTEMPTS and target.shown.get(BY_ID) is Shown.PRESENT:
        # The overwrite does not work, and being forgotten matters more than the vendor's references.
        target.at_vendor = "deleted"
    for address in target.doomed:
        try:
            reply = await mutate(tenant, job, target, address)
        except VendorError as error:
            target.unanswered |= error.sent
            continue
        if reply is not None and reply.ok:
            target.acknowledgement = tenant.vendor.acknowledgement(
                tenant.profile.kind(target.kind).forget_barrier, reply
            )
        target.unanswered |= reply is not None and reply.status >= 500


def _answer(job: ForgetJob, reply: Reply | None, judgement: Judgement, receipt: str | None = None) -> Answer:
    modes = {target.mode for target in job.targets if target.active or target.plan is Plan.REPEAT}
    mildest = next(filter(modes.__contains__, Mode), job.terms.mode or Mode.TOMBSTONE)
    answer = Answer(reply, judgement, job.terms.decision, mildest, receipt=receipt)
    if len(job.targets) == 1 and (only := job.targets[0]).plan in (Plan.REPEAT, Plan.FORGET):
        answer.tombstone = only.tombstone if only.hidden or only.plan is Plan.REPEAT else None
        answer.decision = only.tombstone if only.plan is Plan.REPEAT else answer.decision
    still_there = (Shown.OTHER_SPELLING, Shown.PRESENT)
    answer.other_names = tuple(
        name for each in job.targets for name, shown in each.shown_as.items() if shown in still_there
    )
    return answer
