"""Admitting a write: its job, holds, references and versions in doubt enter the index before it is sent."""

import asyncio

from gateway.guards.entries import locate, store_entry
from gateway.guards.evidence import owner_at
from gateway.guards.jobs import Run
from gateway.guards.shared_work import expire_at_once
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.write.baseline import (
    Baseline,
    NeedsBaseline,
    RecordIsHidden,
    as_absent,
    continue_the_record,
    meet_the_existing,
    read_again,
    read_existing,
)
from gateway.guards.write.duplicates import facts_about_to_expire
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules import versions
from gateway.rules.baselines import is_restorable, references_kept
from gateway.rules.items import Item, as_asked
from gateway.rules.lifecycle import REFUSES_REFERENCES
from gateway.rules.records import Entry, Intent, Lock, Mode, unique
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.writes import Origin
from gateway.rules.written_versions import new_version
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.routes import Action
from gateway.vendors.reading.requests import Call


async def admit(run: Run[WriteJob], call: Call) -> None:
    tenant, baselines = run.tenant, await read_existing(run.tenant, call, run.job)

    def register(txn: Transaction, job: WriteJob) -> None:
        _register_all(txn, tenant, job, baselines)

    give_up_at, waits = tenant.now() + tenant.policy.reply_deadline, pauses(longest=0.5)
    while True:
        try:
            return await run.commit(register)
        except NeedsBaseline as need:
            baselines |= await read_again(tenant, call, run.job, need, baselines)
        except RecordIsHidden as hidden:
            _require_that_it_is_going(call, hidden, has_time=tenant.now() < give_up_at)
            await expire_at_once(tenant, unique(item.key for item in run.job.items))
            await asyncio.sleep(next(waits))
            baselines |= await read_existing(tenant, call, run.job)
        except Refusal as refusal:
            if refusal.record is not None:
                await _require_accepted_credential(tenant, run.job, refusal.record, refusal.reason)
            raise


def _require_that_it_is_going(call: Call, hidden: RecordIsHidden, *, has_time: bool) -> None:
    """A write waits for a hidden record that the gateway is about to delete, and then makes a new one."""
    if call.route.action is not Action.WRITE:
        raise as_absent(call) from None
    if hidden.refusal.reason is not Reason.RECORD_BUSY or not has_time:
        raise hidden.refusal from None


def _register_all(txn: Transaction, tenant: Tenant, job: WriteJob, baselines: dict[int, Baseline]) -> None:
    job.started = txn.now
    # One attempt then learns them all; each that was read only in its turn would cost an attempt of its own.
    for item in job.items:
        if item.key is not None and (item.update or item.depends_on_existing):
            txn.entry(item.key)
    for number in range(len(job.items)):
        _register(txn, tenant, job, number, baselines.get(number))
    job.locked = _keys_and_aliases(tenant, job)
    job.lock_all(txn, dict.fromkeys(facts_about_to_expire(txn, tenant, job)))
    if any(item.id is None for item in job.items):
        job.note_unnamed(txn, tenant)


def _keys_and_aliases(tenant: Tenant, job: WriteJob) -> tuple[str, ...]:
    aliases = (tenant.profile.key_of(alias) for item in job.items for alias in item.aliases)
    return unique((item.key for item in job.items), aliases)


def _register(txn: Transaction, tenant: Tenant, job: WriteJob, number: int, baseline: Baseline | None) -> None:
    entry = _lock_its_record(txn, tenant, job, number, baseline)
    item = job.items[number]
    for alias in item.aliases:
        txn.acquire(tenant.profile.key_of(alias), Lock(job=job.id))
    if job.restores is not None and not is_restorable(entry, job.restores.tombstone):
        raise Refusal(Reason.NOT_RESTORABLE, "It has been written or erased since.")
    _pin_references(txn, tenant, job, item, entry)
    if item.ignored:
        return
    _refuse_reanimation(txn, tenant, job, item, entry)
    if entry is not None:
        _add_version_in_doubt(txn, tenant, job, number, entry)
    elif item.fingerprint is not None:
        item.intent, deadline = item.fingerprint, None if item.asked.ttl is None else txn.now + item.asked.ttl
        intent = Intent(since=txn.now, placement=item.asked.placement, deadline=deadline)
        txn.put_intent(item.intent, job.name_of(number), intent)


def _lock_its_record(
    txn: Transaction, tenant: Tenant, job: WriteJob, number: int, baseline: Baseline | None
) -> Entry | None:
    """None if the item names no record. Leaves in the job what the item is to that record."""
    item = job.items[number]
    if item.id is None:
        return None
    named = locate(txn, tenant, tenant.profile.key_of(item.id), job.caller)
    item.key = baseline.shown.seen.key if baseline and baseline.shown else named
    txn.acquire(item.key, Lock(job=job.id))
    entry = txn.entry(item.key) or Entry(id=item.id, kind=job.kind)
    item.over_marker = entry.standing is not None and entry.standing.at_vendor != "deleted"
    if item.update is not None:
        job.items[number] = continue_the_record(txn, tenant, job, number, entry, baseline)
    elif item.depends_on_existing:
        job.items[number] = meet_the_existing(txn, tenant, job, number, entry, baseline)
    return entry


def _add_version_in_doubt(txn: Transaction, tenant: Tenant, job: WriteJob, number: int, entry: Entry) -> None:
    item = job.items[number]
    written = as_asked(item, number, Origin.UPDATED if item.update else item.origin or Origin.UNKNOWN)
    version = new_version(job.write_of(written, tenant))
    written.version, version.lands_until = version.write, txn.now + tenant.policy.proof_deadline
    job.written.append(written)
    versions.add(entry, version)
    store_entry(txn, tenant, written.key, entry)


def _pin_references(txn: Transaction, tenant: Tenant, job: WriteJob, item: Item, entry: Entry | None) -> None:
    allowed = {item.key, *references_kept(entry)}
    item.pins = tuple(locate(txn, tenant, edge.target, job.caller) for edge in item.references)
    for edge, target in zip(item.references, item.pins, strict=True):
        lock, referred = txn.lock(target), txn.entry(target)
        if referred is not None and referred.state in REFUSES_REFERENCES:
            # To a caller who could not have seen the record, its id is like any unknown one.
            visible = tenant.may_see(job.caller_for(item).labels, referred.placement.scope)
            if visible and target not in allowed:
                raise Refusal(Reason.DANGLING_REFERENCE, f"Its id is {edge.target!r}.", record=referred.id)
        elif lock is not None and lock.fence in (Mode.DELETE, Mode.ERASE):
            # The vendor may yet refuse that delete.
            txn.wait_for_others(target, job.id)
        txn.pin(target, job.id, pinned=True)


def _refuse_reanimation(txn: Transaction, tenant: Tenant, job: WriteJob, item: Item, entry: Entry | None) -> None:
    if item.fingerprint is None or job.reaffirm or tenant.policy.forgets.reanimation != "reject":
        return
    placement = item.asked.placement
    owner = owner_at(tenant, entry.id, placement) if entry else tenant.owner_tag(placement.labels)
    if (forgotten_text := txn.forgotten_text(item.fingerprint, owner)) is not None:
        raise Refusal(Reason.REANIMATION, record=item.id if entry and entry.callers_address else forgotten_text.key)


async def _require_accepted_credential(tenant: Tenant, job: WriteJob, record_id: str, reason: Reason) -> None:
    """A refusal that tells what the index knows goes only to a caller whom the vendor knows."""
    read = await tenant.vendor.get(tenant.profile.kind_of(record_id), record_id, job.caller.for_a_client())
    if read.outcome is not ReadOutcome.DENIED or reason not in (Reason.REANIMATION, Reason.DANGLING_REFERENCE):
        read.relay_if_unanswered()
