"""The background worker of one tenant: it keeps this process's leases, and takes up whatever job is due."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from gateway.audit.keys import CannotUnseal
from gateway.audit.ledger import checkpoint
from gateway.audit.logs import crash, log
from gateway.guards.bulk.expiring_copies import copy_a_held_record
from gateway.guards.bulk.sweep import Sweep
from gateway.guards.entries import RecordJob
from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import ForgetJob, HeldCopyJob, SweepJob
from gateway.guards.jobs import Job, Run
from gateway.guards.reconciler import reconcile
from gateway.guards.stalls import StallReporter
from gateway.guards.tenant import Tenant
from gateway.guards.webhook_job import WebhookJob, call_webhook
from gateway.guards.write.guard import resume_write
from gateway.guards.write.job import WriteJob
from gateway.guards.write.messages import MessagesJob, expire_messages
from gateway.index.cancelling import cancel_and_wait
from gateway.index.queue import Claim
from gateway.index.steps import IndexUnavailable
from gateway.rules.authority import Cause
from gateway.vendors.calls.failures import failure_listener
from gateway.vendors.calls.purposes import Purpose, purpose

JobType = tuple[type[Job], Callable[[Run[Any]], Awaitable[None]]]
JobTypes = dict[str, JobType]
Migration = Callable[[str, int], JobType | None]
"""For the type and the format of a stored job, the work that turns it into today's. None if it needs none."""
JOB_TYPES: JobTypes = {
    "write": (WriteJob, resume_write),
    "forget": (ForgetJob, run_forget),
    "sweep": (SweepJob, lambda run: Sweep(run).advance()),
    "care": (RecordJob, reconcile),
    "messages": (MessagesJob, expire_messages),
    "held_copy": (HeldCopyJob, copy_a_held_record),
    "webhook": (WebhookJob, call_webhook),
}
_PURPOSES = {
    Cause.REQUEST: Purpose.FORGET,
    Cause.OPERATOR: Purpose.OPERATOR,
    Cause.RETRY: Purpose.RECHECK,
    Cause.RETENTION: Purpose.EXPIRY,
    Cause.EXPIRY: Purpose.EXPIRY,
    Cause.BLOCKED: Purpose.WRITE,
    Cause.RECHECK: Purpose.RECHECK,
    Cause.PURGE: Purpose.RECHECK,
}
_POLL = 0.2
_MOST_AT_ONCE = 64
_MOST_RECORDS_AT_ONCE = 512
"""Records' jobs mostly wait for their group, and a larger group shares more."""
_CHECKPOINT_EVERY = 10.0
_STORE_DECISIONS_EVERY = 0.5


class _Label(msgspec.Struct):
    type: str
    format: int = 1


def _purpose_of(job: Job) -> Purpose:
    if isinstance(job, ForgetJob | SweepJob):
        return _PURPOSES[job.terms.cause]
    return {WriteJob: Purpose.WRITE, RecordJob: Purpose.RECHECK}.get(type(job), Purpose.OPERATOR)


class Worker:
    def __init__(self, current: Callable[[], Tenant], job_types: JobTypes, migration: Migration) -> None:
        """`current` gives the tenant at its latest policy."""
        self._current, self._job_types, self._migration = current, job_types, migration
        self._claimed: set[asyncio.Task[None]] = set()
        self._claimed_records: set[str] = set()
        """The tokens of the claimed jobs that are records' own."""
        self._claiming = True
        steps = (self._tick, self._checkpoint, self._store_decisions)
        self._loops = [asyncio.create_task(self._repeat(step)) for step in steps]

    async def _repeat(self, step: Callable[[Tenant], Awaitable[None]]) -> None:
        while True:
            try:
                await step(self._current())
            except IndexUnavailable:
                await asyncio.sleep(_POLL)
            except Exception as error:
                log.error("worker_crashed", tenant=self._current().name, **crash(error))
                await asyncio.sleep(1)

    async def _tick(self, tenant: Tenant) -> None:
        tenant.tasks.wake.clear()
        # Before claiming, so that after an outage this process does not take its own jobs from itself.
        await self._renew(tenant)
        records = len(self._claimed_records)
        room = min(_MOST_AT_ONCE - (len(self._claimed) - records), _MOST_RECORDS_AT_ONCE - records)
        if self._claiming and room > 0:
            for claim in (claims := await tenant.queue.claim(room)):
                self._start(tenant, claim)
            if len(claims) == room:
                return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(_POLL, tenant.queue.lease / 6)):
                await tenant.tasks.wake.wait()

    async def _renew(self, tenant: Tenant) -> None:
        now, lease = tenant.now(), tenant.queue.lease
        ageing = {held.job: held for held in tenant.tasks.leases if held.until < now + lease * 2 / 3}
        if not ageing:
            return
        kept = await tenant.queue.extend({job: ageing[job].token for job in sorted(ageing)}, now + lease)
        for job, held in ageing.items():
            if job in kept:
                held.until = now + lease
            elif held.token in self._claimed_records:
                # Its record's forget has scheduled it anew.
                tenant.tasks.leases.discard(held)

    def _start(self, tenant: Tenant, claim: Claim) -> None:
        try:
            plain = tenant.unseal(claim.sealed, claim.job)
            label = msgspec.json.decode(plain, type=_Label)
            model, work = self._migration(label.type, label.format) or self._job_types[label.type]
            job = model.load(plain)
        except (CannotUnseal, KeyError, ValueError):
            # Sealed with a newer key, or written by a newer release: a gateway that can read it will claim it next.
            log.warning("job_unreadable", tenant=tenant.name, job=claim.job)
            return
        purpose.set(_purpose_of(job))
        failure_listener.set(StallReporter(tenant, job.id) if purpose.get() is Purpose.OPERATOR else None)
        task = Run(tenant, job, claim).start(work).task
        self._claimed.add(task)
        if isinstance(job, RecordJob):
            self._claimed_records.add(claim.token)
            task.add_done_callback(lambda _: self._claimed_records.discard(claim.token))
        task.add_done_callback(self._done)

    def _done(self, task: asyncio.Task[None]) -> None:
        if len(self._claimed) > _MOST_AT_ONCE // 2:
            self._current().tasks.wake.set()
        self._claimed.discard(task)

    async def _checkpoint(self, tenant: Tenant) -> None:
        await asyncio.sleep(_CHECKPOINT_EVERY)
        await checkpoint(tenant.audit, tenant.now(), even_if_empty=False)
        await self._current().audit.journal.store.trim()

    async def _store_decisions(self, tenant: Tenant) -> None:
        await tenant.audit.journal.flush()
        await asyncio.sleep(_STORE_DECISIONS_EVERY)

    async def stop(self, timeout: float) -> None:
        """Let running jobs finish for a while, and hand back the rest so that nobody has to wait out their leases."""
        self._claiming = False
        tenant = self._current()
        give_up_at = tenant.now() + timeout
        while tenant.tasks.running and tenant.now() < give_up_at:
            await asyncio.wait(tenant.tasks.running, timeout=give_up_at - tenant.now())
        tokens = {held.job: held.token for held in tenant.tasks.leases}
        await cancel_and_wait(*self._loops, *tenant.tasks.running)
        with contextlib.suppress(IndexUnavailable):
            await tenant.queue.extend(tokens, tenant.now())
            await tenant.audit.journal.flush()
            await checkpoint(tenant.audit, tenant.now(), even_if_empty=False)
