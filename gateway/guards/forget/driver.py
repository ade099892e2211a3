"""Runs a forget: it makes the call that a step asks for, and gives the outcome to the next step.

It decides nothing about any record; `gateway.rules.forget.steps` does. A quick forget writes to the index twice: once
before the vendor is sent the mutation, and once before the caller is answered.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.guards.answers import Answer
from gateway.guards.forget.answer import answer_for
from gateway.guards.forget.changes import Changes
from gateway.guards.forget.first_read import read_first
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.locks import Locks
from gateway.guards.forget.reads import Reader
from gateway.guards.forget.send import Courier
from gateway.guards.forget.storage import purge_records
from gateway.guards.forget.surfaces import Scans
from gateway.guards.forget.views import Viewer
from gateway.guards.jobs import LeaseLost, Run
from gateway.guards.tasks import pauses
from gateway.guards.timing import wait_for_barrier
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.forget import actions, events
from gateway.rules.forget.actions import Call, Change, Step
from gateway.rules.forget.events import Event
from gateway.rules.forget.evidence import Round
from gateway.rules.forget.phases import (
    Accepted,
    CalledOff,
    Checking,
    Phase,
    Purging,
    ReadingById,
    Settled,
    StoredPhase,
    records_in,
)
from gateway.rules.forget.steps import step
from gateway.rules.records import Entry
from gateway.rules.verdicts import Refusal
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.transports.wire import Reply, VendorRefused

# Checks that are this quick share their step in the index with the vendor's acknowledgement.
_QUICK = 0.25
EventInTransaction = Callable[[Transaction, Viewer], Event]


@dataclass
class Wave:
    """The batches of a sweep share their lists, and check together once all have been sent."""

    scans: Scans
    all_sent: asyncio.Event = field(default_factory=asyncio.Event)


class JustRead(NamedTuple):
    """The reconciler's reads of one record, by address. They count while its entry is still this one."""

    entry: Entry
    reads: Mapping[str, ReadResult]


async def run_forget(
    run: Run[ForgetJob], imitation: Reply | None = None, wave: Wave | None = None, just_read: JustRead | None = None
) -> None:
    """From whatever phase the job is in. `imitation` is the reply if the caller's own request is not forwarded."""
    await _Driver(run, imitation, wave, just_read).drive()


class _Driver:
    def __init__(
        self, run: Run[ForgetJob], imitation: Reply | None, wave: Wave | None, just_read: JustRead | None
    ) -> None:
        tenant, job = run.tenant, run.job
        self._run, self._tenant, self._job, self._wave, self._just_read = run, tenant, job, wave, just_read
        is_of_a_scope = job.sweep is not None and bool(job.terms.within)
        scans = wave.scans if wave else Scans(tenant, whole=is_of_a_scope, narrows=not is_of_a_scope)
        self._reader = Reader(tenant, job, scans, just_read.reads if just_read else {})
        self._courier, self._locks = Courier(self._reader, imitation), Locks(run)
        self._state: Phase = job.state
        self._is_resumed = run.stored
        self._unstored: list[Change] = []
        """The changes of steps that were taken outside a transaction. The next one stores them first."""
        self._receipt: str | None = None
        self._read_pauses, self._send_pauses, self._check_pauses = pauses(), pauses(0.2), pauses()
        self._last_read = 0.0

    async def drive(self) -> None:
        run = self._run
        if run.stored:
            await self._reader.documents.open_copies(self._job, [each.target for each in records_in(self._state)])
        try:
            taken = self._take(events.Started(resumed=run.stored))
            while taken.call is not None:
                await self._relay(taken)
                taken = await self._make(taken.call)
        except (Refusal, VendorRefused) as refusal:
            if not isinstance(self._job.state, ReadingById):
                raise
            # Nothing has been sent.
            await run.abandon()
            return run.conclude(refusal)
        return await self._end(taken)

    async def _end(self, taken: Step) -> None:
        if not self._run.has_ended and (self._run.stored or self._unstored):
            await self._store()
        if taken.relay:
            self._run.conclude(self._courier.failure)
        if isinstance(self._state, Settled):
            self._run.conclude(self._answer())

    async def _relay(self, taken: Step) -> None:
        if taken.relay:
            if self._unstored:
                await self._store()
            self._run.conclude(self._courier.failure)

    def _answer(self) -> Answer:
        return answer_for(self._job, self._state, self._courier.reply, self._receipt)

    # Steps

    def _take(self, event: Event) -> Step:
        """A step that needs nothing of the index."""
        taken = step(self._state, event, self._job.context(self._tenant, self._tenant.now()))
        self._state = taken.state
        self._unstored += taken.changes
        return taken

    async def _take_and_store(self, event_in: EventInTransaction, *, unlock: bool = False) -> Step:
        """A step whose event has what the index holds. Its state and its changes are stored in that transaction."""

        def take(changes: Changes) -> Step:
            context = self._job.context(self._tenant, changes.txn.now)
            event = event_in(changes.txn, Viewer(changes, self._reader.documents, context))
            taken = step(self._state, event, context)
            if isinstance(event, events.Locked):
                changes.locks |= dict.fromkeys(event.views)
            return taken

        return await self._store(take, unlock=unlock)

    async def _store(self, take: Callable[[Changes], Step] | None = None, *, unlock: bool = False) -> Step:
        def change(txn: Transaction, job: ForgetJob) -> tuple[Step, str | None]:
            changes = Changes(txn, self._tenant, job, self._reader.documents)
            changes.apply(self._unstored)
            taken = Step(self._state) if take is None else take(changes)
            changes.apply(taken.changes)
            if unlock:
                job.release_all(txn)
            changes.finish(keeps_locks=not _has_ended(taken))
            if isinstance(taken.state, StoredPhase):
                job.state = taken.state
            return taken, changes.receipt

        taken, self._receipt = await self._run.commit(change, ends=lambda outcome: _has_ended(outcome[0]))
        self._state, self._unstored = taken.state, []
        return taken

    # Calls

    async def _make(self, call: Call) -> Step:  # noqa: C901 - it is one table
        match call:
            case actions.ReadById():
                return await self._read_by_id(call)
            case actions.ReadSurfaces():
                return await self._read_surfaces(call)
            case actions.TakeLocks():
                return await self._take_and_store(lambda txn, viewer: self._locked(call, txn, viewer))
            case actions.Mutate(mutations):
                await self._run.before_mutation()
                return self._take(events.Answered(await self._courier.mutate(mutations)))
            case actions.Forward(kind, is_retry):
                await self._run.before_mutation()
                return self._take(events.Forwarded(await self._courier.forward(kind, is_retry=is_retry)))
            case actions.AwaitBulkRequest():
                return await self._await_the_bulk_request()
            case actions.ReadAgain():
                return await self._read_again(call)
            case actions.Check():
                return await self._check(call)
            case actions.PurgeStorage():
                return await self._purge(call)

    async def _read_by_id(self, call: actions.ReadById) -> Step:
        records = await self._locks.look_up(call.targets)
        if self._just_read is not None and [entry for _, entry in records] != [self._just_read.entry]:
            self._reader.discard_the_reads_given()
        return self._take(events.FirstReadsMade(await read_first(self._reader, records)))

    async def _read_surfaces(self, call: actions.ReadSurfaces) -> Step:
        if call.again:
            await wait_for_barrier(next(self._read_pauses))
        since = self._tenant.now() if call.again else None
        return self._take(events.SurfacesRead(await self._reader.controls(call.looks, since)))

    def _locked(self, call: actions.TakeLocks, txn: Transaction, viewer: Viewer) -> Event:
        if self._locks.is_overtaken(txn, call.targets):
            return events.Overtaken()
        return events.Locked(viewer.for_the_fence(call))

    async def _await_the_bulk_request(self) -> Step:
        self._run.offer(self._answer(), 0)
        answer = await self._courier.answer_to_the_bulk_request(wait=not self._is_resumed)
        if answer is None:
            # A worker has room for only so many jobs, and the sweep that is to answer needs a place too.
            await self._run.defer(self._tenant.now() + 1.0)
            raise LeaseLost
        return self._take(events.Forwarded(answer))

    async def _read_again(self, call: actions.ReadAgain) -> Step:
        if call.after_a_pause:
            await wait_for_barrier(next(self._send_pauses))
        reads = await self._reader.again(call.records)
        return await self._take_and_store(
            lambda _, viewer: events.SecondReadsMade(reads, viewer.for_sending_again(call.records))
        )

    async def _check(self, call: actions.Check) -> Step:
        self._reader.caller, since = self._job.caller, 0.0
        if call.after_a_pause:
            since = self._tenant.now()
            await wait_for_barrier(next(self._check_pauses))
        elif self._wave is not None:
            await self._acknowledge(unlock=True)
            await self._wave.all_sent.wait()
        began, is_open = self._tenant.now(), await self._selection_is_open()

        def checked(_: Transaction, viewer: Viewer) -> Event:
            return events.Checked(rounds, viewer.for_a_round(_accepted_in(self._state), rounds), began, is_open)

        try:
            rounds = await self._read_after(call, since)
            taken = await self._take_and_store(checked, unlock=self._run.overdue)
        except LeaseLost:
            raise
        except Exception:
            # The vendor has accepted the forget, so its records are hidden whatever has become of the checks.
            await self._acknowledge()
            raise
        if taken.call is not None:
            await self._acknowledge()
        return taken

    async def _read_after(self, call: actions.Check, since: float) -> dict[str, Round]:
        reading = self._reader.rounds(call.records, since)
        if self._run.has_offered:
            return await reading
        self._run.reply_within(self._tenant.policy.reply_deadline)
        task = asyncio.create_task(reading)
        try:
            await asyncio.wait([task], timeout=min(_QUICK, self._tenant.policy.reply_deadline))
            if not task.done():
                await self._acknowledge()
            return await task
        finally:
            task.cancel()

    async def _acknowledge(self, *, unlock: bool = False) -> None:
        """`pending` is offered only once the index hides the records."""
        if not self._job.is_acknowledged:
            await self._store(unlock=unlock)
        if not self._run.has_offered:
            self._run.offer(self._answer(), self._tenant.policy.reply_deadline)

    async def _selection_is_open(self) -> bool:
        sweep = self._job.sweep
        return sweep is not None and "listed" not in await SweepState(self._tenant.index, sweep).tally()

    async def _purge(self, call: actions.PurgeStorage) -> Step:
        purges = await purge_records(self._tenant, self._job.caller, call.records)
        return await self._take_and_store(
            lambda _, viewer: events.Purged(purges, viewer.for_a_round(_accepted_in(self._state), {}))
        )


def _has_ended(taken: Step) -> bool:
    return isinstance(taken.state, Settled | CalledOff)


def _accepted_in(state: Phase) -> Sequence[Accepted]:
    assert isinstance(state, Checking | Purging)
    return state.accepted if isinstance(state, Checking) else state.checking.accepted
