"""`observe` mode: the same evidence and rules, after the reply, with no job and no mutation of the gateway's own."""

import asyncio
import contextlib
from collections.abc import Callable

from msgspec.structs import replace

from gateway.audit.decisions import Decision
from gateway.guards.answers import Answer, Directives
from gateway.guards.forget.checking import examine, open_targets
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.requests import named_targets, read_selector, refused, terms_of
from gateway.guards.forget.scanner import Scanner
from gateway.guards.forget.settling import about_forget
from gateway.guards.forget.survey import read_by_id, read_the_rest
from gateway.guards.schedule import save_entry
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.write.asking import apply_policy, read_write
from gateway.guards.write.entries import observed_entry
from gateway.guards.write.evidence import gather_evidence, unaccounted
from gateway.guards.write.job import WriteJob
from gateway.guards.write.reporting import about_reanimation, about_refusal, about_write
from gateway.guards.write.results import note_acknowledgement
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.rules.verdicts import Refusal, Verdict, give_up
from gateway.vendors.requests import Call
from gateway.vendors.routes import Action

# The most that a reply is delayed: for the index to hear of a write, and for a forget's positive control.
_INDEX_PATIENCE = 0.25
_CONTROL_PATIENCE = 1.0


async def observe_write(tenant: Tenant, call: Call, directives: Directives) -> Answer:
    job = read_write(tenant, call, directives)
    try:
        apply_policy(tenant, call, job)
    except Refusal as refusal:
        tenant.audit.log(about_refusal(job, refusal))
    reply = await tenant.vendor.forward(call.request)
    if call.route.accepts(reply) and _has_room(tenant):
        note_acknowledgement(tenant, job, call, reply)
        entering = tenant.tasks.spawn(_persist(tenant, lambda txn: _enter(txn, tenant, job)))
        await asyncio.wait([entering], timeout=_INDEX_PATIENCE)
        tenant.tasks.spawn(_judge_write(tenant, job))
    return Answer(reply)


def _has_room(tenant: Tenant) -> bool:
    return len(tenant.tasks.running) < 4 * tenant.limits.in_flight


async def _persist(tenant: Tenant, change: Callable[[Transaction], None]) -> None:
    give_up_at = tenant.now() + tenant.policy.proof_deadline
    for pause in pauses(0.2):
        with contextlib.suppress(IndexUnavailable):
            return await tenant.index.transact(change)
        if tenant.now() > give_up_at:
            break
        await asyncio.sleep(pause)
    return None


def _enter(txn: Transaction, tenant: Tenant, job: WriteJob) -> None:
    """A tombstone or deadline from a time of enforcing must not catch what has been written since."""
    for written in job.written:
        item, written.before = job.items[written.item], txn.entry(written.key)
        if item.update is not None and written.before is not None and written.before.generation:
            item.update.before = written.before
            item.asked.placement = item.asked.placement if item.update.states_scope else written.before.placement
        if (entry := observed_entry(tenant, job, written, txn.now)) is not None:
            save_entry(txn, tenant, written.key, entry, job.caller)
        item.reanimates = bool(
            item.fingerprint and txn.bar(item.fingerprint, tenant.owner_tag(item.asked.placement.labels))
        )


async def _judge_write(tenant: Tenant, job: WriteJob) -> None:
    give_up_at = tenant.now() + tenant.policy.proof_deadline
    for pause in pauses():
        with contextlib.suppress(IndexUnavailable):
            if await gather_evidence(tenant, job):
                break
        if tenant.now() > give_up_at:
            break
        await asyncio.sleep(pause)
    for written in job.written:
        item, judgement = job.items[written.item], give_up(written.judgement)
        decision = about_write(job, item, written, judgement, action="none")
        if judgement.verdict is Verdict.VIOLATED:
            decision.event = "promotion_observed"
        _report(tenant, decision)
        if item.reanimates:
            _report(tenant, about_reanimation(job, item, written.id, judgement))
    if (rest := unaccounted(job)) is not None:
        _report(tenant, about_write(job, next(iter(job.items), None), None, rest))


def _report(tenant: Tenant, decision: Decision) -> None:
    tenant.audit.log(replace(decision, warning=decision.escalate, escalate=False))


async def observe_forget(tenant: Tenant, call: Call, directives: Directives) -> Answer:
    caller = tenant.vendor.caller_of(call.request, call.caller_labels())
    job = ForgetJob(
        type="forget", id="", started=tenant.now(), caller=caller, route=call.route.match,
        terms=terms_of(tenant, caller, directives), targets=[],
    )  # fmt: skip
    try:
        if call.route.action is Action.FORGET:
            job.targets = named_targets(tenant, call)
        else:
            scope = read_selector(tenant, call)
            tenant.audit.log(Decision("forget_observed", job.terms.decision, None, None, job.route, {"scope": scope}))
    except Refusal as refusal:
        refused(tenant, call, job.terms, refusal)
    with contextlib.suppress(TimeoutError, IndexUnavailable):
        async with asyncio.timeout(_CONTROL_PATIENCE):
            await asyncio.gather(*(read_by_id(tenant, job, target, None, until=0) for target in job.targets))
            await read_the_rest(tenant, job, {}, until=0)
    reply = await tenant.vendor.forward(call.request)
    if call.route.accepts(reply) and job.targets and _has_room(tenant):
        for target in job.targets:
            target.mark, target.sent = tenant.vendor.mark(call.kind.forget_barrier, reply), 1
        tenant.tasks.spawn(_judge_forget(tenant, job))
    return Answer(reply)


async def _judge_forget(tenant: Tenant, job: ForgetJob) -> None:
    give_up_at = tenant.now() + tenant.policy.proof_deadline
    for pause in pauses():
        targets, last = open_targets(job), tenant.now() > give_up_at
        scanner = Scanner(tenant, targets)
        await asyncio.gather(*(examine(tenant, job, target, scanner, last=last) for target in targets))
        if last or not open_targets(job):
            break
        await asyncio.sleep(pause)
    for target in job.targets:
        decision = about_forget(tenant, job, target, give_up(target.judgement))
        decision.details["mode"] = None
        _report(tenant, decision)

    def drop(txn: Transaction) -> None:
        for target in job.targets:
            entry = txn.entry(target.key)
            if target.judgement.verdict is Verdict.VERIFIED and entry and not entry.gone and entry.since <= job.started:
                save_entry(txn, tenant, target.key, None, job.caller)

    await _persist(tenant, drop)
