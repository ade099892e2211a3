"""Jobs, and one process's run of one job under a lease."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from msgspec import field

from gateway.audit.decisions import Decision
from gateway.audit.logs import crash, log
from gateway.guards.answers import Answer
from gateway.guards.tasks import Lease, pauses
from gateway.guards.tenant import Tenant
from gateway.index.queue import Claim, new_token
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Known, Transaction
from gateway.rules.records import Hold, Mode
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.client import Caller
from gateway.vendors.wire import VendorRefused

T = TypeVar("T")
QUICK = 0.25
"""A check that is this quick shares its step in the index with the vendor's acknowledgement."""
_MOST_CRASHES = 3


class Job(Stored, kw_only=True):
    """Stored sealed, since it holds a credential and often memory text."""

    type: str
    id: str
    started: float
    caller: Caller = field(default_factory=Caller)
    route: str | None = None
    held: tuple[str, ...] = ()
    crashes: int = 0

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        """Remove what the job put in the index only for its own duration."""
        for key in self.held:
            txn.release(key, self.id)


J = TypeVar("J", bound=Job)


class LeaseLost(Exception):
    """Another worker has the job now."""


class _AlreadyApplied(Exception):
    def __init__(self, surely: bool) -> None:
        self.surely = surely
        """A finished job leaves no stamp, and once the lease has ended another worker may have finished it."""


def enqueue(txn: Transaction, tenant: Tenant, job: Job, due: float) -> None:
    txn.put_job(job.id, tenant.seal(job.dump(), job.id), due)
    if due <= txn.now:
        txn.after(tenant.tasks.wake.set)


class Run(Generic[J]):
    """A request handler and a background worker run a job through the same code; only the former awaits `answer`."""

    def __init__(self, tenant: Tenant, job: J, claim: Claim | None = None) -> None:
        self.tenant = tenant
        self.job = job
        self.stored = claim is not None
        self.outage_answer: Answer | None = None
        """What the client may be told if Redis fails, or a check crashes, now."""
        self._lease = Lease(job.id, claim.token if claim else new_token(), tenant.now() + tenant.queue.lease)
        self._stamp = claim.stamp if claim else None
        self._steps = 0
        self._known: Known = {}
        self._offer: Answer | None = None
        self._final: Answer | Exception | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._patient = False
        self._reply_by = 0.0 if claim else float("inf")

    # The client's side

    def offer(self, answer: Answer, within: float) -> None:
        """From now on it is safe to reply `answer`. A final one is waited for until `within` seconds have passed."""
        self._offer, self._reply_by = answer, min(self._reply_by, self.tenant.now() + within)
        self._notify()

    def conclude(self, outcome: Answer | Exception) -> None:
        """The first conclusion is the reply. The job itself may go on."""
        if self._final is None:
            self._final = outcome
            self._notify()

    def replace_offer(self, answer: Answer) -> None:
        self._offer = answer

    @property
    def overdue(self) -> bool:
        return self._final is not None or self.tenant.now() >= self._reply_by

    async def accepted(self) -> Answer:
        """The first answer that is safe to give."""
        self._waiter = asyncio.get_running_loop().create_future()
        self._notify()
        await self._waiter
        return self._best()

    async def answer(self) -> Answer:
        """The final answer, or the one on offer once its time is up."""
        self._patient = True
        return await self.accepted()

    def _notify(self) -> None:
        if self._final is not None or (self._offer is not None and not self._patient):
            self.tenant.tasks.alarms.cancel(self._wake)
            self._wake()
        elif self._offer is not None:
            self.tenant.tasks.alarms.set(self._wake, self._reply_by - self.tenant.now())

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def _best(self) -> Answer:
        best = self._final or self._offer
        if not isinstance(best, Answer):
            raise best or LeaseLost
        return best

    # The job's side

    def start(self, work: Callable[["Run[J]"], Awaitable[None]]) -> "Run[J]":
        self.task = self.tenant.tasks.spawn(self._execute(work))
        return self

    async def _execute(self, work: Callable[["Run[J]"], Awaitable[None]]) -> None:
        self.tenant.tasks.leases.add(self._lease)
        try:
            await work(self)
        except (Refusal, VendorRefused) as refusal:
            # A stored job stays stored, and is taken up again when its lease ends.
            self.conclude(self._offer or refusal)
        except LeaseLost:
            pass
        except Exception as error:
            log.error("job_crashed", tenant=self.tenant.name, decision=self.job.id, **crash(error))
            self.conclude(self._offer or self.outage_answer or Refusal(Reason.INTERNAL_ERROR))
            await self._retry_later()
        finally:
            self.tenant.tasks.leases.discard(self._lease)
            self.conclude(self._offer or self.outage_answer or IndexUnavailable("The work goes on elsewhere."))

    async def _retry_later(self) -> None:
        judgement = unverified(Reason.INTERNAL_ERROR)
        decision = Decision("check_crashed", self.job.id, judgement, route=self.job.route, escalate=True)
        self.job.crashes += 1
        with contextlib.suppress(LeaseLost, Refusal):
            if self.stored and self.job.crashes < _MOST_CRASHES:
                await self.defer(
                    self.tenant.now() + self.tenant.queue.lease, lambda txn: self.tenant.audit.stage(txn, decision)
                )
            else:
                await self.finish(lambda txn: self.tenant.audit.stage(txn, decision))

    def acquire(self, txn: Transaction, key: str, fence: Mode | None = None) -> None:
        txn.acquire(key, Hold(job=self.job.id, fence=fence))
        if key not in self.job.held:
            self.job.held = (*self.job.held, key)

    def release_all(self, txn: Transaction) -> None:
        for key in self.job.held:
            txn.release(key, self.job.id)

    def wait_for_others(self, txn: Transaction, key: str) -> None:
        """What was read while another job was mutating the record may be that job's doing."""
        txn.wait_for_others(key, self.job.id)

    async def commit(self, change: Callable[[Transaction], T]) -> T:
        """Apply a change and store the job, in one atomic step, if the lease is still held."""

        def keep(txn: Transaction, stamp: str) -> None:
            until = txn.now + self.tenant.queue.lease
            txn.put_job(self.job.id, self.tenant.seal(self.job.dump(), self.job.id), until, self._lease.token, stamp)
            txn.after(lambda: setattr(self._lease, "until", until))

        return await self._step(change, keep)

    async def finish(self, change: Callable[[Transaction], T]) -> T:
        def drop(txn: Transaction, _stamp: str) -> None:
            self.job.clean_up(txn, self.tenant)
            txn.drop_job(self.job.id)

        return await self._step(change, drop)

    async def abandon(self, change: Callable[[Transaction], object] = lambda _txn: None) -> None:
        if self.stored:
            await self.finish(change)

    async def defer(self, due: float, change: Callable[[Transaction], object] = lambda _txn: None) -> None:
        await self._step(change, lambda txn, _stamp: enqueue(txn, self.tenant, self.job, due))

    async def before_mutation(self) -> None:
        """A process that was paused must not send a delete for a job that has moved on."""
        if self.tenant.now() > self._lease.until - self.tenant.queue.lease / 3:
            await self.commit(lambda _txn: None)

    async def _step(self, change: Callable[[Transaction], T], ending: Callable[[Transaction, str], None]) -> T:
        self._steps += 1
        stamp = f"{self._lease.token}.{self._steps}"
        unanswered: list[tuple[Transaction, T]] = []
        latest: list[tuple[Transaction, T]] = []

        def guarded(txn: Transaction) -> T:
            if self.stored:
                owner = txn.job_field(self.job.id, "owner", self._lease.token)
                found = txn.job_field(self.job.id, "stamp", self._stamp)
                if found == stamp or (unanswered and owner is None):
                    raise _AlreadyApplied(found == stamp or txn.now < self._lease.until)
                if owner != self._lease.token:
                    raise LeaseLost
            result = change(txn)
            ending(txn, stamp)
            latest[:] = [(txn, result)]
            return result

        for pause in pauses(0.05, 1.0):
            try:
                result = await self.tenant.index.transact(guarded, self._known, 1.5 * self.tenant.queue.lease)
            except _AlreadyApplied as applied:
                txn, result = (unanswered or latest)[0]
                self._known.update(txn.written)
                for callback in txn.callbacks:
                    callback()  # A log line twice is better than none.
                if not applied.surely:
                    raise LeaseLost from None
            except IndexUnavailable as outage:
                if not self.stored:
                    raise
                # The vendor may have acted already, and only this process knows its reply.
                unanswered[:] = unanswered or latest
                self.conclude(self._offer or self.outage_answer or outage)
                await asyncio.sleep(pause)
                continue
            break
        self.stored, self._stamp = True, stamp
        return result


AnyRun = Run[Any]
