"""A forget of many records: a scope, a subject, or a record with all that derives from it.

The sweep finds records and hands them, a batch at a time, to ordinary forget jobs. Its progress is in the index.
"""

from msgspec.structs import replace

from gateway.audit.decisions import Decision
from gateway.guards.answers import Answer
from gateway.guards.bulk.batches import Batches
from gateway.guards.bulk.coverage import gaps_after_erasure
from gateway.guards.bulk.own_copies import remove_own_copies
from gateway.guards.bulk.receipt import settle_sweep
from gateway.guards.bulk.scan import scan_for_erased_texts
from gateway.guards.bulk.search import Search
from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import ForgetJob, SweepJob
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.send import REFUSED, UNANSWERED
from gateway.guards.jobs import Run
from gateway.index.stalls import end_stall
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.coverage import with_gaps
from gateway.rules.records import Mode
from gateway.rules.together import OUTAGES
from gateway.rules.verdicts import (
    PENDING,
    Judgement,
    Reason,
    Refusal,
    unverified,
)
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused

SOME_ARE_LEFT = "Some records may be left."
_LEAVE_NOTHING_MEANT = (
    None,
    Reason.NO_BARRIER,
    Reason.SELECTION_NOT_LISTED,
    Reason.OTHER_CONTENT,
    Reason.NO_POSITIVE_CONTROL,
)


class Sweep:
    def __init__(self, run: Run[SweepJob]) -> None:
        self._run, self._tenant, self._job = run, run.tenant, run.job
        self._state = SweepState(run.tenant.index, run.job.id)
        self._batches = Batches(run, self._state)
        self._search = Search(run, self._state, self._batches, self._say_pending)
        self._first = Answer()
        """The reply to the caller's own mutation."""

    async def forget_scope(self, call: Call) -> None:
        """The vendor decides who may: its records are fenced, and the caller's own request is forwarded, once."""
        try:
            await self._run.commit(lambda txn, _job: self._state.count(txn, "open", 0))
            # Even a reading of the selector is reason enough for a legal hold to keep copies.
            if self._job.can_be_listed or await standing_holds(self._tenant):
                await self._search.fence_the_scope()
            await self._run.commit(_begin_forwarding)
            self._first.reply = await self._forward(call)
        except (Refusal, VendorRefused) as failure:
            unsent = isinstance(failure, VendorError) and not failure.sent
            refused = isinstance(failure, VendorRefused) and failure.reply.status < 500
            self._run.outage_answer = Answer(failure.reply) if isinstance(failure, VendorRefused) else None
            await self._call_off(in_doubt=self._job.phase == "forwarding" and not unsent and not refused)
            return self._run.conclude(failure)
        return await self.advance()

    async def forget_record(self, root: ForgetJob, imitation: Reply | None) -> None:
        """`root` is the caller's own forget, which the vendor must accept before anything that derives from it goes."""
        root.sweep, root.follow = self._job.id, self._job.follow
        await self._run.commit(lambda txn, _job: self._state.count(txn, "open", 0))
        try:
            self._first = await Run(self._tenant, root).start(lambda run: run_forget(run, imitation)).accepted()
            self._batches.mildest = self._first.mode
        except (Refusal, VendorRefused) as failure:
            tally = await self._state.tally()
            if tally.get("sending", 0) <= 0 and not await self._state.count_done():
                await self._call_off(in_doubt=False)
                return self._run.conclude(failure)
            self._run.conclude(failure)
        return await self.advance()

    async def advance(self) -> None:
        run, job = self._run, self._job
        if job.phase in ("fencing", "forwarding"):
            return await self._call_off(in_doubt=job.phase == "forwarding")
        if job.phase == "forgetting":
            try:
                await self._forget_all()
            except (Refusal, VendorRefused) as failure:
                run.conclude(failure)
                await self._escalate_if_stuck()
                raise
            finally:
                self._batches.end_wave()
            if not job.scopes and not job.roots and not await self._state.count_done():
                # The vendor never took the caller's own forget, so there is nothing to give a verdict on.
                return await self._call_off(in_doubt=False)
            await run.commit(self._begin_checking)
        await self._say_pending(self._tenant.policy.reply_deadline)
        tally, records = await self._batches.wait_for("open"), await self._state.count_done()
        if job.is_erasure:
            job.gaps = with_gaps(job.gaps, await gaps_after_erasure(self._tenant, job))
        if job.awaits_a_scan:
            await scan_for_erased_texts(run, tally)
        if job.is_erasure:
            await remove_own_copies(run)
        judgement, receipt = await run.finish(lambda txn, job: settle_sweep(txn, run.tenant, job, tally, records))
        return run.conclude(await self._answer(judgement, receipt))

    async def _forget_all(self) -> None:
        job = self._job
        await self._search.forget_all()
        if job.stores > 1 and (outage := job.doubt) is not None and outage in OUTAGES:
            job.doubt = None
            await self._run.commit()
            raise Refusal(outage)

    async def _say_pending(self, after: float) -> None:
        self._run.offer(await self._answer(PENDING), after)

    async def _answer(self, judgement: Judgement, receipt: str | None = None) -> Answer:
        """What the vendor never listed, or would not touch, is not hidden; so the forget is not acknowledged."""
        tally, doubt, first = await self._state.tally(), self._job.doubt, self._first
        unhidden = (
            Reason.CHECK_FAILED if "unanswered" in tally else Reason.CHECK_DENIED if "unhidden" in tally else None
        )
        left = unhidden if doubt in _LEAVE_NOTHING_MEANT else doubt
        refusal = None if left is None else Refusal(left, SOME_ARE_LEFT)
        mode = self._batches.mildest or Mode.TOMBSTONE
        return Answer(first.reply, judgement, self._job.id, mode, first.tombstone, receipt, refusal)

    # The caller's own request

    async def _forward(self, call: Call) -> Reply:
        await self._run.before_mutation()
        reply = await self._tenant.vendor.forward(call.request)
        if not call.route.accepts(reply):
            raise VendorRefused(reply)
        acknowledgement = self._tenant.vendor.acknowledgement(call.kind.forget_barrier, reply)

        def accept(txn: Transaction, job: SweepJob) -> None:
            job.phase, job.acknowledgement = "forgetting", acknowledgement
            self._state.put_answer(txn, acknowledgement.dump() if job.can_be_listed else REFUSED)
            if job.doubt not in (None, Reason.NO_BARRIER) or not job.can_be_listed:
                txn.note_unlisted_deletes()

        await self._run.commit(accept)
        return reply

    async def _call_off(self, *, in_doubt: bool) -> None:
        """Sent again, the request would also take what has been written since the client was told that it failed."""

        def close(txn: Transaction, job: SweepJob) -> None:
            self._state.put_answer(txn, UNANSWERED if in_doubt else REFUSED)
            self._state.close(txn, txn.now + self._tenant.policy.forgets.retention + 60)
            if in_doubt:
                details, judgement = (
                    {"actor": job.terms.actor, "scope": self._tenant.profile.scope.for_logs(job.scope or {})},
                    unverified(Reason.OUTCOME_UNKNOWN),
                )
                decision = Decision("forget_unverified", job.id, judgement, None, job.route, details, escalate=True)
                self._tenant.audit.stage(txn, replace(decision, in_ledger=True))

        await self._run.abandon(close)
        await self._batches.wait_for("open")

    # The end

    async def _escalate_if_stuck(self) -> None:
        tenant, job = self._tenant, self._job
        if not job.escalated and tenant.now() > job.started + tenant.policy.proof_deadline:
            job.escalated = True
            decision = Decision(
                "forget_stalled", job.id, unverified(Reason.CHECK_FAILED), None, job.route, escalate=True
            )
            await self._run.commit(lambda txn, _job: tenant.audit.stage(txn, decision))

    def _begin_checking(self, txn: Transaction, job: SweepJob) -> None:
        job.phase = "checking"
        self._state.count(txn, "listed")
        end_stall(txn, job.id)


def _begin_forwarding(txn: Transaction, job: SweepJob) -> None:
    job.phase, job.terms = "forwarding", replace(job.terms, written_by=txn.now)
