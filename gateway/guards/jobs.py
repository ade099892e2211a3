"""Jobs, and one process's run of one job under a lease."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

from msgspec import field

from gateway.audit.decisions import Decision
from gateway.audit.logs import crash, log
from gateway.guards.answers import Answer
from gateway.guards.tasks import Lease, pauses
from gateway.guards.tenant import Tenant
from gateway.index.keys import FORMAT
from gateway.index.queue import Claim, new_token
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Known, Transaction
from gateway.rules.records import Lock, Mode, unique
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.failures import report_failure
from gateway.vendors.transports.wire import VendorRefused

T = TypeVar("T")
_MOST_CRASHES = 3


class Job(Stored, kw_only=True):
    """Stored sealed, since it holds a credential and often memory text."""

    type: str
    id: str
    started: float
    caller: Caller = field(default_factory=Caller)
    route: str | None = None
    locked: tuple[str, ...] = ()
    crashes: int = 0
    format: int = field(default_factory=lambda: FORMAT)

    def draft(self) -> Self:
        """A copy for a transaction to work on."""
        return self.load(self.dump())

    def become(self, copy: Self) -> None:
        """Once the transaction that worked on the copy is applied."""
        for name in copy.__struct_fields__:
            if getattr(copy, name) != getattr(self, name):
                setattr(self, name, getattr(copy, name))

    def lock_all(self, txn: Transaction, fences: Mapping[str, Mode | None]) -> None:
        for key, fence in fences.items():
            txn.acquire(key, Lock(job=self.id, fence=fence))
        self.locked = unique(self.locked, fences)

    def release_all(self, txn: Transaction) -> None:
        for key in self.locked:
            txn.release(key, self.id)
        self.locked = ()

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        """Remove what the job put in the index only for its own duration."""
        self.release_all(txn)


J = TypeVar("J", bound=Job)
Change = Callable[[Transaction, J], T]
"""It may run many times, each time on a new copy of the job. Only the copy of the run that is applied counts."""


@dataclass(frozen=True)
class GoOn(Generic[T]):
    value: T


Wake = float | GoOn[T] | None


class LeaseLost(Exception):
    """Another worker has the job now."""


class _Try(NamedTuple):
    """One run of a step's transaction."""

    step_id: str
    txn: Transaction
    job: Any
    result: Any


class _AlreadyApplied(Exception):
    def __init__(self, applied: _Try, *, surely: bool) -> None:
        self.applied, self.surely = applied, surely


def enqueue(txn: Transaction, tenant: Tenant, job: Job, due: float) -> None:
    txn.put_job(job.id, tenant.seal(job.dump(), job.id), due)
    if due <= txn.now:
        txn.after(tenant.tasks.wake.set)


def _no_change(_txn: Transaction, _job: Job) -> Any:
    return None


class Run(Generic[J]):
    """A request handler and a background worker run a job through the same code; only the former awaits `answer`."""

    def __init__(self, tenant: Tenant, job: J, claim: Claim | None = None) -> None:
        self.tenant = tenant
        self.job = job
        self.stored = claim is not None
        self.has_ended = False
        self.outage_answer: Answer | None = None
        """What the client may be told if Redis fails, or a check crashes, now."""
        self._lease = Lease(job.id, claim.token if claim else new_token(), tenant.now() + tenant.queue.lease)
        self._step_id = claim.step_id if claim else None
        self._tries = 0
        self._known: Known = {}
        self._offer: Answer | None = None
        self._final: Answer | Exception | None = None
        self._answerable, self._concluded = asyncio.Event(), asyncio.Event()
        self._reply_by = 0.0 if claim else math.inf

    # The client's side

    def offer(self, answer: Answer, within: float) -> None:
        """From now on it is safe to reply `answer`. A final one is waited for until `within` seconds have passed."""
        self._offer = answer
        self.reply_within(within)
        self._answerable.set()

    def reply_within(self, seconds: float) -> None:
        self._reply_by = min(self._reply_by, self.tenant.now() + seconds)

    def conclude(self, outcome: Answer | Exception) -> None:
        """The first conclusion is the reply. The job itself may go on."""
        self._final = self._final or outcome
        self._answerable.set()
        self._concluded.set()

    @property
    def has_offered(self) -> bool:
        return self._offer is not None

    @property
    def overdue(self) -> bool:
        return self._final is not None or self.tenant.now() >= self._reply_by

    async def accepted(self) -> Answer:
        """The first answer that is safe to give."""
        await self._answerable.wait()
        best = self._final or self._offer
        if not isinstance(best, Answer):
            raise best or LeaseLost
        return best

    async def answer(self) -> Answer:
        """The final answer, or the one on offer once its time is up."""
        await self._answerable.wait()
        if self._final is None:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._reply_by - self.tenant.now()):
                    await self._concluded.wait()
        return await self.accepted()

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
            report_failure(refusal)
            self.conclude(self._offer or self.outage_answer or refusal)
        except LeaseLost:
            # The job's next owner does not know what only this process was told.
            self.outage_answer = None
        except Exception as error:
            log.error("job_crashed", tenant=self.tenant.name, decision=self.job.id, **crash(error))
            report_failure(Refusal(Reason.INTERNAL_ERROR))
            self.conclude(self._offer or self.outage_answer or Refusal(Reason.INTERNAL_ERROR))
            await self._retry_later()
        finally:
            self.tenant.tasks.leases.discard(self._lease)
            self.conclude(self._offer or self.outage_answer or IndexUnavailable("The work goes on elsewhere."))

    async def _retry_later(self) -> None:
        """A job that is given up leaves its records as they are: contained or hidden, and with no verdict."""
        judgement = unverified(Reason.INTERNAL_ERROR)
        decision = Decision("check_crashed", self.job.id, judgement, route=self.job.route, escalate=True)
        self.job.crashes += 1

        def escalate(txn: Transaction, _job: J) -> None:
            self.tenant.audit.stage(txn, decision)

        with contextlib.suppress(LeaseLost, Refusal):
            if self.stored and self.job.crashes < _MOST_CRASHES:
                await self.defer(self.tenant.now() + self.tenant.queue.lease, escalate)
            elif self.stored:
                await self.finish(escalate)
            else:
                await self.tenant.index.transact(lambda txn: escalate(txn, self.job))

    async def look(self, read: Callable[[Transaction], T]) -> T:
        """A transaction that only reads. The job's next step then has to fetch none of that again."""
        return await self.tenant.index.transact(read, self._known, 1.5 * self.tenant.queue.lease)

    async def commit(self, change: Change[J, T] = _no_change, *, ends: Callable[[T], bool] = lambda _: False) -> T:
        """Apply a change and store the job in one atomic step, if the lease is held. Its result may end the job."""

        def store(txn: Transaction, job: J, result: T, step_id: str) -> None:
            if not ends(result):
                return self._keep(txn, job, step_id)
            job.clean_up(txn, self.tenant)
            txn.after(lambda: setattr(self, "has_ended", True))
            return txn.drop_job(job.id)

        return await self._step(change, store)

    def _keep(self, txn: Transaction, job: J, step_id: str) -> None:
        until = txn.now + self.tenant.queue.lease
        txn.put_job(job.id, self.tenant.seal(job.dump(), job.id), until, self._lease.token, step_id)
        txn.after(lambda: setattr(self._lease, "until", until))

    async def finish(self, change: Change[J, T] = _no_change) -> T:
        return await self.commit(change, ends=lambda _: True)

    async def abandon(self, change: Change[J, object] = _no_change) -> None:
        if self.stored:
            await self.finish(change)

    async def defer(self, due: float, change: Change[J, object] = _no_change) -> None:
        await self._step(change, lambda txn, job, _result, _step_id: enqueue(txn, self.tenant, job, due))

    async def reschedule(self, change: Change[J, Wake[T]]) -> T | None:
        """The change says when the job is due again, if ever; or that this run goes on, and with what."""

        def store(txn: Transaction, job: J, wake: Wake[T], step_id: str) -> None:
            if isinstance(wake, GoOn):
                return self._keep(txn, job, step_id)
            return txn.drop_job(job.id) if wake is None else enqueue(txn, self.tenant, job, wake)

        wake = await self._step(change, store)
        return wake.value if isinstance(wake, GoOn) else None

    async def replace_with(self, change: Change[J, Job]) -> None:
        """The change gives the job that goes on under the same id, in whichever worker takes it up."""
        await self._step(change, lambda txn, _job, successor, _step_id: enqueue(txn, self.tenant, successor, txn.now))

    async def before_mutation(self) -> None:
        """A process that was paused must not send a delete for a job that has moved on."""
        if self.tenant.now() > self._lease.until - self.tenant.queue.lease / 3:
            await self.commit()

    async def _step(self, change: Change[J, T], ending: Callable[[Transaction, J, T, str], None]) -> T:
        tries: list[_Try] = []
        unanswered: list[_Try] = []

        def guarded(txn: Transaction) -> None:
            if self.stored:
                self._require_the_lease(txn, tries, unanswered)
            self._tries += 1
            step_id, job = f"{self._lease.token}.{self._tries}", self.job.draft()
            ending(txn, job, result := change(txn, job), step_id)
            tries[:] = [_Try(step_id, txn, job, result)]

        applied = await self._until_applied(guarded, tries, unanswered)
        self.job.become(applied.job)
        self.stored, self._step_id = True, applied.step_id
        result: T = applied.result
        return result

    def _require_the_lease(self, txn: Transaction, tries: list[_Try], unanswered: list[_Try]) -> None:
        """Raises _AlreadyApplied if a try whose answer was lost has run."""
        owner = txn.job_field(self.job.id, "owner", self._lease.token)
        found = txn.job_field(self.job.id, "stamp", self._step_id)
        for lost in (*unanswered, *tries):
            if lost.step_id == found:
                raise _AlreadyApplied(lost, surely=True)
        if unanswered and owner is None:
            # A finished job leaves no step id, and once the lease has ended another worker may have finished it.
            raise _AlreadyApplied(unanswered[-1], surely=txn.now < self._lease.until)
        if owner != self._lease.token:
            raise LeaseLost

    async def _until_applied(
        self, guarded: Callable[[Transaction], None], tries: list[_Try], unanswered: list[_Try]
    ) -> _Try:
        waits = pauses(0.05, 1.0)
        while True:
            try:
                await self.tenant.index.transact(guarded, self._known, 1.5 * self.tenant.queue.lease)
            except _AlreadyApplied as found:
                found.applied.txn.note_applied()  # A log line twice is better than none.
                if not found.surely:
                    raise LeaseLost from None
                return found.applied
            except IndexUnavailable as outage:
                if not self.stored:
                    raise
                # The vendor may have acted already, and only this process knows its reply.
                unanswered += tries
                self.conclude(self._offer or self.outage_answer or outage)
                await asyncio.sleep(next(waits))
            else:
                return tries[0]
