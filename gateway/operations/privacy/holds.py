"""Placing and releasing legal holds. What obeys them is in guards/forget/legal_holds.py."""

import asyncio
import contextlib
from functools import partial
from typing import Any, Literal

import msgspec

from gateway.audit.decisions import Decision, new_id
from gateway.audit.keys import CannotUnseal
from gateway.guards.bulk.expiring_copies import copy_what_would_expire
from gateway.guards.bulk.held_copies import read_copy
from gateway.guards.entries import record_job_id, store_entry
from gateway.guards.facts import facts_of
from gateway.guards.forget.job import copy_place
from gateway.guards.forget.legal_holds import (
    Waiting,
    copy_name,
    holds_in,
    keep,
    open_waiting,
    put_off_until,
    seal_holds,
    standing_holds,
)
from gateway.guards.jobs import Job, Run, enqueue
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index import legal_holds as stored
from gateway.index.job_ids import job_ids
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.operations.identity import Operator
from gateway.operations.privacy.criteria import SelectionRequest, criteria_of, unmatched_rules
from gateway.operations.privacy.retention import hasten_retention
from gateway.operations.privacy.survey import about_hold, survey
from gateway.rules.coverage import Gap, as_claims
from gateway.rules.records import Copy, Entry, State
from gateway.rules.selections import Criteria, LegalHold, hold_on
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.reading.bodies import malformed

HOLDS_NOTE = "legal_holds"
"""A ledger entry with all the holds that stand, sealed, from which they can be rebuilt."""
_MOST_HOLDS = 1000
_TIME_TO_RESTORE = 60.0


class ReleaseJob(Job, kw_only=True):
    type: Literal["release"]


def put_holds(txn: Transaction, tenant: Tenant, holds: list[LegalHold]) -> None:
    sealed = seal_holds(tenant, holds)
    stored.put_standing(txn, sealed if holds else None)
    tenant.audit.append(txn, HOLDS_NOTE, {"sealed": sealed})


async def list_holds(tenant: Tenant) -> list[dict[str, Any]]:
    return [about_hold(tenant, hold) for hold in await standing_holds(tenant)]


def criteria_to_hold(tenant: Tenant, asked: SelectionRequest, reason: str) -> Criteria:
    if not reason.strip():
        raise malformed("A legal hold needs a reason.")
    criteria = criteria_of(tenant, asked)
    if not criteria.scopes:
        raise Refusal(Reason.NOTHING_SELECTED, "No record of this tenant can have that subject.")
    return criteria


async def add_hold(
    tenant: Tenant, operator: Operator, asked: SelectionRequest, reason: str, hold_id: str | None = None
) -> dict[str, Any]:
    """Returns once the forgets that were past the fence have ended, or says how many have not."""
    criteria = criteria_to_hold(tenant, asked, reason)
    hold = LegalHold(
        id=hold_id or new_id(), criteria=criteria, reason=reason, actor=operator.signature, at=tenant.now()
    )

    def place(txn: Transaction) -> None:
        if len(holds := holds_in(txn, tenant)) >= _MOST_HOLDS:
            raise Refusal(Reason.TOO_LARGE, f"A tenant can have {_MOST_HOLDS} legal holds.")
        put_holds(txn, tenant, [*holds, hold])
        _log(txn, tenant, "hold_placed", hold.id, operator, hold)
        txn.must_replicate = True

    await tenant.index.transact(place)
    running = {job async for job in job_ids(tenant.index) if await _may_be_a_forget(tenant, job)}
    await _keep_sealed_copies(tenant, hold)
    unfinished = await _await_jobs(tenant, running)
    if running:
        await _keep_sealed_copies(tenant, hold)
    gaps = [*unmatched_rules(tenant, criteria), *await _copy_what_would_expire(tenant, operator, hold)]
    if tenant.observing:
        advice = "In observe mode no copy is kept of them. Enforce the policy while the hold stands."
        gaps.append(Gap(place="held records that a client deletes", advice=advice))
    caveats = {"forgets_under_way": unfinished, "not_covered": as_claims(gaps)}
    return about_hold(tenant, hold) | caveats | await _extent(tenant, operator, hold)


async def _copy_what_would_expire(tenant: Tenant, operator: Operator, hold: LegalHold) -> list[Gap]:
    with contextlib.suppress(Refusal):
        if await copy_what_would_expire(tenant, operator.caller(tenant), [hold]) is None:
            return []
    advice = "Not all could be read and copied. The hold stands; place it once more when the vendor answers."
    return [Gap(place="held records that the store's own sweeper may expire", advice=advice)]


async def _extent(tenant: Tenant, operator: Operator, hold: LegalHold) -> dict[str, Any]:
    """A hold on a mistyped name would keep nothing, and nobody would know."""
    try:
        found = await survey(tenant, operator.caller(tenant), hold.criteria)
    except Refusal:
        return {"records": None, "near": []}
    return {"records": len(found.ids), "near": found.near}


def _log(txn: Transaction, tenant: Tenant, event: str, decision: str, operator: Operator, hold: LegalHold) -> None:
    details = {"operator": operator.name, "actor": operator.actor, "legal_hold": hold.id, "stated_reason": hold.reason}
    selection = {"selection": about_hold(tenant, hold)["selection"]}
    tenant.audit.stage(txn, Decision(event, decision, details=details | selection, in_ledger=True))


async def _may_be_a_forget(tenant: Tenant, job: str) -> bool:
    if job.startswith(record_job_id("")) or (sealed := await tenant.queue.sealed(job)) is None:
        return False
    with contextlib.suppress(CannotUnseal):
        return bool(msgspec.json.decode(tenant.unseal(sealed, job))["type"] == "forget")
    return True


async def _await_jobs(tenant: Tenant, jobs: set[str]) -> int:
    give_up_at, waits = tenant.now() + 2 * tenant.policy.proof_deadline, pauses(0.02, 0.5)
    while (jobs := {job for job in sorted(jobs) if await tenant.queue.sealed(job)}) and tenant.now() < give_up_at:
        await asyncio.sleep(next(waits))
    return len(jobs)


async def _keep_sealed_copies(tenant: Tenant, hold: LegalHold) -> None:
    """Those of earlier forgets would run out with their restore windows."""

    def keep_copy(key: str, txn: Transaction) -> None:
        entry, sealed = txn.entry(key), txn.get("GET", txn.keys.copy(key))
        if entry is not None and entry.tombstone is not None and sealed is not None:
            copy = Copy.load(tenant.unseal(sealed, copy_place(key)))
            waiting = Waiting(key=key, id=entry.id, kind=entry.kind, copy=copy)
            if hold_on(holds_in(txn, tenant), read_copy(tenant, waiting, copy).facts):
                keep(txn, tenant, copy_name(key, entry.tombstone.decision), waiting)

    async for page in tenant.index.scan():
        for key, entry in page:
            if entry.tombstone and entry.tombstone.copy_until and hold_on([hold], facts_of(tenant, entry, {})):
                await tenant.index.transact(partial(keep_copy, key))


async def offer_held_copy(tenant: Tenant, key: str) -> None:
    """Past its restore window, a copy that a hold has kept is put where `restore` looks."""

    def change(txn: Transaction) -> None:
        entry = txn.entry(key)
        if entry is None or (stone := entry.standing) is None or stone.state is not State.TOMBSTONED:
            return
        sealed = stored.one_waiting(txn, copy_name(key, stone.decision))
        if sealed and (stone.copy_until or 0) < txn.now + 1 and (copy := open_waiting(tenant, sealed).copy):
            stone.copy_until = txn.now + _TIME_TO_RESTORE
            txn.put_copy(key, tenant.seal(copy.dump(), copy_place(key)), stone.copy_until)
            store_entry(txn, tenant, key, entry)

    await tenant.index.transact(change)


async def is_surely_held(tenant: Tenant, key: str, entry: Entry) -> bool:
    """Without reading the record. A hold by text or age is known to cover it once it has put off its delete."""
    if await tenant.index.transact(lambda txn: put_off_until(txn, key)) is not None:
        return True
    whole = [hold for hold in await standing_holds(tenant) if not hold.criteria.conditions.narrows]
    return hold_on(whole, facts_of(tenant, entry, {})) is not None


async def release_hold(tenant: Tenant, operator: Operator, hold_id: str) -> dict[str, Any] | None:
    """None if no such hold stands."""
    job = ReleaseJob(type="release", id=new_id(), started=tenant.now())

    def change(txn: Transaction) -> dict[str, Any] | None:
        holds = holds_in(txn, tenant)
        if (hold := next((each for each in holds if each.id == hold_id), None)) is None:
            return None
        put_holds(txn, tenant, [each for each in holds if each is not hold])
        enqueue(txn, tenant, job, txn.now)
        hasten_retention(txn)
        _log(txn, tenant, "hold_released", job.id, operator, hold)
        return about_hold(tenant, hold)

    return await tenant.index.transact(change)


def _resume_late_work(txn: Transaction, tenant: Tenant, key: str) -> None:
    """The recheck that found the record back may have been its last, so the delete is asked for again."""
    entry = txn.entry(key)
    if entry and (stone := entry.standing) and stone.judgement == unverified(Reason.RESURRECTED):
        stone.seen_again = True
        store_entry(txn, tenant, key, entry)
    txn.hasten_job(record_job_id(key))


async def carry_out_release(run: Run[ReleaseJob]) -> None:
    """All that was put off is started again, and what another hold covers is put off again."""
    tenant = run.tenant

    def resume(page: dict[str, str], txn: Transaction, _job: ReleaseJob) -> None:
        holds = holds_in(txn, tenant)
        for name, seen in page.items():
            if (sealed := stored.one_waiting(txn, name, assume=seen)) is None:
                continue
            waiting = open_waiting(tenant, sealed)
            if waiting.copy is not None and hold_on(holds, read_copy(tenant, waiting, waiting.copy).facts):
                continue
            stored.put_waiting(txn, name, None)
            if waiting.forget is not None:
                enqueue(txn, tenant, waiting.forget, txn.now)
                SweepState(tenant.index, waiting.forget.id).count(txn, "open", 0)
            elif waiting.copy is None:
                _resume_late_work(txn, tenant, waiting.key)

    async for page in stored.waiting(tenant.index):
        await run.commit(partial(resume, page))
    await run.finish()
