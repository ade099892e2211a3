"""A forget of many records: a scope, a subject, or a record with all that derives from it.

The sweep finds records and hands them, a batch at a time, to ordinary forget jobs. Its progress is in the index.
"""

import asyncio
import copy
from collections.abc import AsyncIterator
from typing import Any, Literal

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer
from gateway.guards.forget.guard import run_forget
from gateway.guards.forget.job import Cause, ForgetJob, Target, Terms
from gateway.guards.forget.scanner import Wave
from gateway.guards.forget.settling import event_for, proofs_in, receipt_claims
from gateway.guards.forget.sources import Search, derived_from, present_mark, queued_writes_land
from gateway.guards.jobs import Job, Run
from gateway.guards.tasks import pauses
from gateway.index.steps import IndexUnavailable
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.records import Mode
from gateway.rules.scope import Labels
from gateway.rules.verdicts import (
    ABSENT,
    PENDING,
    Judgement,
    Reason,
    Refusal,
    Verdict,
    needs_operator,
    unverified,
    worst,
)
from gateway.vendors.wire import Reply, VendorRefused

# Keeps a batch's step in the index to a few milliseconds.
BATCH = 20
_WAVE = 2000
SOME_ARE_LEFT = "Some records may be left."


class SweepJob(Job, kw_only=True):
    type: Literal["sweep"]
    terms: Terms
    kind: str | None = None
    """Set for a bulk forget: the kind that is listed."""
    scope: Labels | None = None
    roots: list[Target] = []
    follow: bool = False
    escalated: bool = False
    phase: Literal["forgetting", "checking"] = "forgetting"


def outcomes_in(tally: dict[str, int]) -> dict[Judgement, int]:
    named = {name.partition(" "): count for name, count in tally.items()}
    return {
        Judgement(Verdict(verdict), Reason(reason) if reason else None): count
        for (verdict, _, reason), count in named.items()
        if verdict in list(Verdict)
    }


class Sweep:
    def __init__(self, run: Run[SweepJob], imitation: Reply | None = None) -> None:
        self._imitation = imitation
        self._run, self._tenant, self._job = run, run.tenant, run.job
        self._state = SweepState(run.tenant.index, run.job.id)
        self._wave = Wave(run.tenant)
        self._has_client = not run.stored and run.job.terms.cause is Cause.REQUEST
        self._first: Answer | None = None
        self._begun = False

    async def advance(self, root: ForgetJob | None = None) -> None:
        """`root` is the caller's own forget, which the vendor must accept before anything else is touched."""
        run, job = self._run, self._job
        if job.phase == "forgetting":
            try:
                await run.commit(lambda txn: self._state.count(txn, "open", 0))
                await self._forget_all(root)
            except (Refusal, VendorRefused) as failure:
                if isinstance(failure, IndexUnavailable):
                    run.conclude(failure)
                if self._is_over(failure) and (await self._state.tally()).get("sending", 0) <= 0:
                    # Only a job that is gone may be said to be refused: another worker would carry on a stored one.
                    await run.finish(lambda txn: self._state.close(txn, txn.now + 3600))
                    return run.conclude(failure)
                if self._is_over(failure):
                    # Ends this run if the batch that is on its way is another worker's.
                    await run.commit(lambda _txn: None)
                run.conclude(failure)
                await self._escalate_if_stuck()
                raise
            finally:
                self._wave.release()
            job.phase = "checking"
            await run.commit(lambda txn: self._state.count(txn, "listed"))
        tally = await self._state.tally()
        cause = Reason.CHECK_FAILED if "unanswered" in tally else Reason.CHECK_DENIED
        unhidden = cause if "unhidden" in tally else None
        left = unhidden if job.terms.doubt in (None, Reason.NO_BARRIER) else job.terms.doubt
        # What the vendor never listed, or would not touch, is not hidden; so the forget is not acknowledged.
        refusal = None if left is None else Refusal(left, SOME_ARE_LEFT)
        first = self._first or Answer(self._imitation, mode=job.terms.mode or Mode.TOMBSTONE)
        run.offer(
            Answer(first.reply, PENDING, job.id, first.mode, first.tombstone, refusal=refusal),
            self._tenant.policy.reply_deadline,
        )
        tally = await self._await_children("open")
        judgement, receipt = await run.finish(lambda txn: self._settle(txn, tally))
        return run.conclude(Answer(first.reply, judgement, job.id, first.mode, first.tombstone, receipt, refusal))

    async def _escalate_if_stuck(self) -> None:
        tenant, job = self._tenant, self._job
        if not job.escalated and tenant.now() > job.started + tenant.policy.proof_deadline:
            job.escalated = True
            decision = Decision(
                "forget_stalled", job.id, unverified(Reason.CHECK_FAILED), None, job.route, escalate=True
            )
            await self._run.commit(lambda txn: tenant.audit.stage(txn, decision))

    def _is_over(self, refusal: Refusal | VendorRefused) -> bool:
        """Otherwise the job stays stored, and is taken up again."""
        unsafe = isinstance(refusal, Refusal) and refusal.reason is Reason.UNSAFE_FORGET
        return unsafe or (self._has_client and not self._begun)

    async def _forget_all(self, root: ForgetJob | None) -> None:
        job = self._job
        if root is not None:
            root.sweep, root.follow = job.id, job.follow
            self._first = await Run(self._tenant, root).start(lambda run: run_forget(run, self._imitation)).accepted()
            self._begun = True
        # After a crash, batches that were on their way must be done before the rest is looked for.
        await self._await_children("sending")
        self._begun = self._begun or (not self._has_client and await self._state.count_done() > 0)
        await self._forget(job.roots)
        if job.scope is not None:
            landed = await queued_writes_land(self._tenant, job.scope, self._tenant.policy.proof_deadline)
            await self._empty_the_scope(job.scope)
            job.terms.doubt = job.terms.doubt or (None if landed else Reason.WRITE_NEVER_SEEN)
        await self._follow()

    async def _await_children(self, counter: str) -> dict[str, int]:
        waits = pauses(longest=0.2)
        while (tally := await self._state.tally()).get(counter, 0) > 0:
            await asyncio.sleep(next(waits))
        return tally

    async def _empty_the_scope(self, scope: Labels) -> None:
        """List, forget, and list again until a whole list, past the barrier, shows nothing that is left."""
        tenant, job = self._tenant, self._job
        kinds = list(tenant.profile.kinds.values()) if job.kind is None else [tenant.profile.kind(job.kind)]
        marks = {kind.name: await present_mark(tenant, kind, job.caller, scope) for kind in kinds if kind.listing}
        give_up_at, asked_index = tenant.now() + tenant.policy.proof_deadline, job.kind is None
        for pause in pauses():
            search = Search(tenant, job.caller, scope, job.terms.mode, job.started, marks)
            found = search.of_subject() if job.kind is None else search.listed(kinds[0], job.caller.labels)
            progress = await self._forget_pages(found)
            if search.failure is not None and self._has_client and not self._begun:
                search.failure.relay_if_unanswered()
            job.terms.doubt = search.doubt
            # The index is read whole, so only for a list that has had its time.
            stuck = search.doubt is Reason.NO_BARRIER or tenant.now() > job.started + tenant.policy.reply_deadline
            if search.doubt is not None and stuck and not asked_index:
                asked_index, progress = True, await self._forget_pages(search.indexed(as_each_owner=False)) or progress
            if progress:
                give_up_at = tenant.now() + tenant.policy.proof_deadline
                continue
            patient = search.doubt in (Reason.BARRIER_NOT_PASSED, Reason.CHECK_FAILED) or self._wave.targets
            if search.doubt is None or not patient or tenant.now() > give_up_at:
                return
            self._next_wave()
            await asyncio.sleep(pause)

    async def _forget_pages(self, pages: AsyncIterator[list[Target]]) -> bool:
        progress, waiting = False, []
        async for page in pages:
            waiting += page
            if len(waiting) >= BATCH:
                progress, waiting = await self._forget(waiting) or progress, []
        return await self._forget(waiting) or progress

    async def _follow(self) -> None:
        job = self._job
        labels = None if job.terms.cause is Cause.OPERATOR else job.caller.labels
        for pause in pauses(longest=0.2):
            sending = (await self._state.tally()).get("sending", 0) > 0
            frontier, settled = await self._state.frontier(), True
            if not frontier and not sending:
                return
            async for derived in derived_from(self._tenant, frontier, job.terms.mode, labels):
                settled &= not await self._forget(derived.targets, derived=True) and not derived.in_flight
            if frontier and settled:
                await self._run.commit(lambda txn, keys=frontier: self._state.mark_followed(txn, keys))  # type: ignore[misc]
            else:
                await asyncio.sleep(pause)

    async def _forget(self, targets: list[Target], *, derived: bool = False) -> bool:
        """Returns once the vendor has taken them all. False if none was new."""
        by_key = {target.key: target for target in targets}
        fresh = [by_key[key] for key in await self._state.not_done(list(by_key))]
        for at in range(0, len(fresh), BATCH):
            batch = fresh[at : at + BATCH]
            try:
                await self._hand_over(copy.deepcopy(batch) if self._may_be_refused_midway() else batch, derived)
            except Refusal as refusal:
                if refusal.reason is not Reason.UNSAFE_FORGET or not self._may_be_refused_midway():
                    raise
                # A refusal would say that nothing was deleted. So from here on, what is referenced gets a tombstone.
                self._job.terms.mode, self._first = None, Answer(self._imitation, mode=Mode.TOMBSTONE)
                await self._hand_over(batch, derived)
        return bool(fresh)

    def _may_be_refused_midway(self) -> bool:
        return self._begun and self._job.terms.mode is Mode.DELETE

    async def _hand_over(self, targets: list[Target], derived: bool) -> None:
        tenant, job, wave = self._tenant, self._job, self._wave
        terms = replace(job.terms, doubt=None)
        if derived:
            terms.within, terms.mode = {}, Mode.ERASE if terms.mode is Mode.ERASE else Mode.TOMBSTONE
        child = ForgetJob(
            type="forget", id=new_id(), started=tenant.now(), caller=job.caller, route=job.route,
            terms=terms, targets=targets, sweep=job.id, follow=job.follow,
        )  # fmt: skip
        await self._run.before_mutation()
        answer = await Run(tenant, child).start(lambda run: run_forget(run, wave=wave)).accepted()
        if self._has_client and not self._begun and answer.reply is not None and not answer.reply.ok:
            # This caller may list, and may not delete.
            raise VendorRefused(answer.reply)
        self._begun = True
        self._first = self._first or Answer(self._imitation, mode=answer.mode)
        wave.targets += child.targets
        if len(wave.targets) >= _WAVE:
            self._next_wave()

    def _next_wave(self) -> None:
        self._wave.release()
        self._wave = Wave(self._tenant)

    def _settle(self, txn: Transaction, tally: dict[str, int]) -> tuple[Judgement, str]:
        tenant, job = self._tenant, self._job
        outcomes = outcomes_in(tally)
        judgement = worst([*outcomes, *([unverified(job.terms.doubt)] if job.terms.doubt else [])], default=ABSENT)
        counts: dict[str, int] = {}
        for outcome, count in outcomes.items():
            counts[outcome.verdict.value] = counts.get(outcome.verdict.value, 0) + count
        summary: dict[str, Any] = {
            "mode": job.terms.mode,
            "scope": job.scope,
            "counts": counts,
            "followed_derived": job.follow,
        }
        claims = receipt_claims(job.terms, judgement, job.route) | summary | proofs_in(tally)
        if job.scope is not None:
            claims["not_checked"].append("records that neither the index nor any list within these rights knows of")
        receipt = tenant.audit.issue_receipt(txn, job.id, claims)
        tenant.audit.append(txn, "receipt", {"decision": job.id, "receipt": receipt})
        details = {
            "cause": job.terms.cause.value,
            "actor": job.terms.actor,
            "stated_reason": job.terms.reason,
            **summary,
        }
        escalate = job.terms.doubt is not None and needs_operator(judgement)
        tenant.audit.stage(
            txn,
            Decision(
                event_for(judgement), job.id, judgement, None, job.route, details, escalate=escalate, in_ledger=True
            ),
        )
        self._state.close(txn, txn.now + tenant.policy.forgets.retention + 60)
        return judgement, receipt
