"""`observe` mode for writes: the same evidence and rules, after the reply, with no job and no mutation."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from gateway.guards.answers import Answer, Directives
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.write import readback
from gateway.guards.write.decisions import about_refusal
from gateway.guards.write.job import WriteJob
from gateway.guards.write.request import apply_policy, read_write
from gateway.guards.write.results import note_acknowledgement
from gateway.guards.write.rounds import record_round
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.rules.verdicts import Refusal
from gateway.rules.writes import Origin
from gateway.vendors.reading.requests import Call

T = TypeVar("T")
Transact = Callable[[Callable[[Transaction], bool]], Awaitable[bool | None]]
# The most that a reply is delayed, for the index to hear of the write.
_INDEX_TIMEOUT = 0.25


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
    if call.route.accepts(reply) and has_room(tenant):
        note_acknowledgement(tenant, job, call, reply)
        entered = asyncio.Event()
        tenant.tasks.spawn(_judge_write(tenant, job, entered))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(entered.wait(), _INDEX_TIMEOUT)
    return Answer(reply)


def has_room(tenant: Tenant) -> bool:
    return len(tenant.tasks.running) < 4 * tenant.limits.in_flight


async def persist(tenant: Tenant, change: Callable[[Transaction], T]) -> T | None:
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
        await _rounds(tenant, job, partial(persist, tenant), entered)


async def _rounds(tenant: Tenant, job: WriteJob, transact: Transact, entered: asyncio.Event) -> None:
    give_up_at, findings = tenant.now() + tenant.policy.proof_deadline, None

    def step(txn: Transaction) -> bool:
        draft = job.load(job.dump())
        if findings is None:
            _continue_what_has_a_deadline(txn, draft)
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


def _continue_what_has_a_deadline(txn: Transaction, job: WriteJob) -> None:
    """From a time of enforcing. A write that the vendor ignores, or applies as an update, does not replace it."""
    for written in [each for each in job.written if job.items[each.item].depends_on_existing]:
        item, entry = job.items[written.item], txn.entry(written.key)
        if entry is None or entry.deadline is None:
            continue
        if item.if_exists == "ignore":
            item.ignored = True
            job.written.remove(written)
        elif item.update_if_exists is not None:
            item.update, written.origin = item.update_if_exists, Origin.UPDATED
    job.stored_nothing |= bool(job.items) and all(item.ignored for item in job.items)
