"""`observe` mode: the same evidence and rules, after the reply, with no job and no mutation of the gateway's own."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from gateway.audit.decisions import Decision
from gateway.guards.answers import Answer, Directives
from gateway.guards.entries import locate, save_entry
from gateway.guards.forget import check
from gateway.guards.forget.controls import read_the_rest
from gateway.guards.forget.first_read import make_plan, read_by_id
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.receipts import about_forget
from gateway.guards.forget.request import named_targets, read_selector, refused, terms_of
from gateway.guards.forget.surfaces import Scans
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.write import readback
from gateway.guards.write.decisions import about_refusal
from gateway.guards.write.job import WriteJob
from gateway.guards.write.request import apply_policy, read_write
from gateway.guards.write.results import note_acknowledgement
from gateway.guards.write.rounds import record_round
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.rules import versions
from gateway.rules.plans import is_behind
from gateway.rules.records import Entry
from gateway.rules.targets import Target
from gateway.rules.verdicts import Refusal, Verdict, give_up
from gateway.rules.writes import Origin
from gateway.vendors.profile.routes import Action
from gateway.vendors.reading.requests import Call

T = TypeVar("T")
Transact = Callable[[Callable[[Transaction], bool]], Awaitable[bool | None]]
# The most that a reply is delayed: for the index to hear of a write, and for a forget's positive control.
_INDEX_TIMEOUT = 0.25
_CONTROL_TIMEOUT = 1.0


async def observe_write(tenant: Tenant, call: Call, directives: Directives) -> Answer:
    job = read_write(tenant, call, directives)
    job.observed = True
    for item in (each for each in job.items if each.depends_on_existing):
        # Nothing is read first, and nothing will be deleted on the strength of this.
        item.origin = Origin.MERGED if item.if_exists == "append" else Origin.REPLACED
    try:
        apply_policy(tenant, call, job)
    except Refusal as refusal:
        tenant.audit.log(about_refusal(job, refusal))
        job.reported = True
    reply = await tenant.vendor.forward(call.request)
    if call.route.accepts(reply) and _has_room(tenant):
        note_acknowledgement(tenant, job, call, reply)
        entered = asyncio.Event()
        tenant.tasks.spawn(_judge_write(tenant, job, entered))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(entered.wait(), _INDEX_TIMEOUT)
    return Answer(reply)


def _has_room(tenant: Tenant) -> bool:
    return len(tenant.tasks.running) < 4 * tenant.limits.in_flight


async def _persist(tenant: Tenant, change: Callable[[Transaction], T]) -> T | None:
    give_up_at, waits = tenant.now() + tenant.policy.proof_deadline, pauses(0.2)
    while tenant.now() <= give_up_at:
        with contextlib.suppress(Refusal):
            return await tenant.index.transact(change)
        await asyncio.sleep(next(waits))
    return None


async def _judge_write(tenant: Tenant, job: WriteJob, entered: asyncio.Event) -> None:
    """It is entered at once: a tombstone or deadline from a time of enforcing must not catch what was written since."""
    untouched = job.load(job.dump())
    try:
        await _rounds(tenant, job, tenant.index.transact, entered)
    except Refusal:
        # The verdict needs no index. The entry is made once there is one.
        await _rounds(tenant, untouched, tenant.index.scratch(), entered)
        job.reported = True
        await _rounds(tenant, job, partial(_persist, tenant), entered)


async def _rounds(tenant: Tenant, job: WriteJob, transact: Transact, entered: asyncio.Event) -> None:
    give_up_at, findings = tenant.now() + tenant.policy.proof_deadline, None

    def step(txn: Transaction) -> bool:
        draft = job.load(job.dump())
        done = record_round(txn, tenant, draft, findings, last=txn.now > give_up_at)
        draft.drop_intents(txn)
        txn.after(lambda: job.become(draft))
        return done

    for pause in pauses():
        if await transact(step) is not False:
            return
        await asyncio.sleep(pause if entered.is_set() else 0)
        entered.set()
        with contextlib.suppress(IndexUnavailable):
            findings = await readback.observe(tenant, job, first=findings is None)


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
            scope = tenant.profile.scope.for_logs(read_selector(tenant, call))
            tenant.audit.log(Decision("forget_observed", job.terms.decision, None, None, job.route, {"scope": scope}))
    except Refusal as refusal:
        refused(tenant, call, job.terms, refusal)
    scans = Scans(tenant)
    # In a task of its own, so that nothing which goes wrong in it can keep the request from the vendor.
    reading = tenant.tasks.spawn(_read_all_before(tenant, job, scans))
    await asyncio.wait([reading], timeout=_CONTROL_TIMEOUT)
    reading.cancel()
    reply = await tenant.vendor.forward(call.request)
    if call.route.accepts(reply) and job.targets and _has_room(tenant):
        for target in job.targets:
            target.acknowledgement, target.sent = tenant.vendor.acknowledgement(call.kind.forget_barrier, reply), 1
            versions.condemn(target.entry)
        tenant.tasks.spawn(_judge_forget(tenant, job, scans))
    return Answer(reply)


async def _read_all_before(tenant: Tenant, job: ForgetJob, scans: Scans) -> None:
    with contextlib.suppress(IndexUnavailable):
        await together(_read_before(tenant, job, target, scans) for target in job.targets)


async def _read_before(tenant: Tenant, job: ForgetJob, target: Target, scans: Scans) -> None:
    """The reads alone say what the record is, so that a verdict needs no index."""
    target.entry = Entry(id=target.id, kind=target.kind)
    first = await read_by_id(tenant, job, target, until=0)
    if (record := first.read.record) is not None and record.key != target.key:
        target.key = record.key
        first = await read_by_id(tenant, job, target, until=0)
    make_plan(tenant, job, target, first)
    await read_the_rest(tenant, job, target, first, scans, until=0)
    # What a lagging replica showed is no control for the text that is being deleted.
    with contextlib.suppress(IndexUnavailable):
        known = await tenant.index.entry(target.key)
        if known is not None and is_behind(first.read, first.seen, known, tenant.lag):
            target.controls, target.texts = (), ()


async def _judge_forget(tenant: Tenant, job: ForgetJob, scans: Scans) -> None:
    give_up_at = tenant.now() + tenant.policy.proof_deadline
    for pause in pauses():
        last, since = tenant.now() > give_up_at, tenant.now()
        for target in (each for each in job.targets if each.is_open):
            with contextlib.suppress(IndexUnavailable):
                checks = await check.observe(tenant, job, target, scans, since)
                check.judge(tenant, target, target.entry, checks, lambda *_: False, last=last)
        if last or not any(target.is_open for target in job.targets):
            break
        await asyncio.sleep(pause)
    for target in job.targets:
        decision = about_forget(tenant, job, target, give_up(target.judgement))
        decision.details["mode"] = None
        tenant.audit.log(replace(decision, warning=decision.escalate, escalate=False))

    def drop(txn: Transaction) -> None:
        for target in (each for each in job.targets if each.judgement.verdict is Verdict.VERIFIED):
            entry = txn.entry(key := locate(txn, tenant, target.key, job.caller))
            if entry and not any(each.condemned or each.since > job.started for each in entry.versions):
                save_entry(txn, tenant, key, None, job.caller)

    await _persist(tenant, drop)
