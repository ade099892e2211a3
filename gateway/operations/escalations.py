"""What operators do with escalations: acknowledge them, retry them, or keep the records that are back."""

from collections import Counter
from typing import Any

from gateway.audit.decisions import Decision, new_id
from gateway.guards.entries import RecordJob, lift_tombstone, note_new_verdict, record_job_id, save_entry, stored_caller
from gateway.guards.evidence import owner_at
from gateway.guards.forget.job import late_forget, late_labels
from gateway.guards.jobs import enqueue
from gateway.guards.reconciler import shown_of
from gateway.guards.shared_work import read_addresses
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.operations.operator import Operator
from gateway.operations.privacy.erasures import erasure_of, erasure_report
from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.erasures import VerdictChange
from gateway.rules.lifecycle import as_rolled_back, awaits_a_choice, next_task
from gateway.rules.records import State, Tombstone
from gateway.rules.verdicts import KEEPABLE, Reason, Refusal, Verdict, needs_operator, unverified
from gateway.vendors.calls.caller import Caller

_RECORDS_NAMED = 20


async def _whom_it_concerns(tenant: Tenant, escalation: dict[str, Any]) -> dict[str, Any]:
    """Once it is closed, only the decision remembers this. An id alone need not say whose the record is."""
    model = tenant.profile.scope
    records = (await tenant.audit.escalations.records(escalation["id"]))[:_RECORDS_NAMED]
    entries = await tenant.index.entries([tenant.profile.key_of(record) for record in records])
    owners: list[dict[str, str]] = []
    for entry in filter(None, entries):
        owner = model.for_logs(model.owner_of(entry.placement.labels))
        if owner and owner not in owners:
            owners.append(owner)
    erasure = await erasure_of(tenant, escalation["decision"])
    return {
        "latest_records": records,
        "owners": owners,
        "latest_decision": escalation["decision"],
        "selection": erasure and erasure["selection"],
    }


async def _action(tenant: Tenant, event: str, operator: Operator, escalation: dict[str, Any], **more: Any) -> Decision:
    about = {"escalation": escalation["id"], "escalated_for": escalation["reason"], "count": escalation["count"]}
    about |= await _whom_it_concerns(tenant, escalation)
    details = {"operator": operator.name, "actor": operator.actor, **about, **more}
    return Decision(event, new_id(), route=escalation["route"], details=details, in_ledger=True)


async def acknowledge(tenant: Tenant, operator: Operator, escalation: dict[str, Any], note: str | None) -> str:
    """The next decision with the same reason and route opens it again."""
    decision = await _action(tenant, "escalation_acknowledged", operator, escalation, note=note)

    def change(txn: Transaction) -> None:
        tenant.audit.escalations.close(txn, escalation["id"])
        tenant.audit.stage(txn, decision)

    await tenant.index.transact(change)
    return decision.id


async def retry(tenant: Tenant, operator: Operator, escalation: dict[str, Any]) -> dict[str, Any]:
    """The escalation stays open until an operator has seen the outcome and acknowledges it."""
    if tenant.observing:
        raise Refusal(Reason.ROUTE_FORBIDDEN, "In observe mode the gateway sends no mutation of its own.")
    # In the ledger first, so that no work is ever started on nobody's word.
    decision = await _action(tenant, "escalation_retried", operator, escalation)
    await tenant.audit.record(decision)
    outcomes = Counter({"forgetting_again": 0, "hastened": 0, "nothing_to_retry": 0})
    for record in await tenant.audit.escalations.records(escalation["id"]):
        outcomes[await _retry_record(tenant, operator, record, escalation)] += 1
    reached_all = escalation["record"] is not None and not outcomes["nothing_to_retry"]
    about_erasure = await _about_its_erasure(tenant, escalation["decision"], reached_all=reached_all)
    return {"decision": decision.id, **outcomes, "about_erasure": about_erasure}


async def _about_its_erasure(tenant: Tenant, decision: str, *, reached_all: bool) -> str | None:
    """A retry takes up single records. Where the trouble is with an erasure as a whole, this says what will help."""
    if (erasure := await erasure_report(tenant, decision)) is None:
        return None
    if stall := erasure["stalled"]:
        return f"The erasure is stalled. {stall['cause']} The gateway keeps trying, and goes on once the cause is gone."
    if not erasure["finished"]:
        return "The erasure is still running."
    if not reached_all and erasure["verdict"] in (Verdict.UNVERIFIED, Verdict.VIOLATED):
        return "The erasure has ended. To take up what it could not list or reach, run erase again."
    return None


async def _note_a_rollback(tenant: Tenant, operator: Operator, key: str, caller: Caller) -> None:
    """The index has a later write as the record, so only a read just now can make the hidden version deletable."""
    entry = await tenant.index.entry(key)
    if entry is None or entry.gone or not entry.has_a_condemned_version:
        return
    reads = await read_addresses(tenant, entry, caller.acting_as(late_labels(tenant, entry, caller)))
    decision, actor = new_id(), operator.signature

    def change(txn: Transaction) -> None:
        if txn.entry(key) != entry or txn.lock(key) is not None:
            return
        stone = Tombstone(
            state=State.TOMBSTONED, decision=decision, job=decision, at=txn.now, actor=actor, reason="retry"
        )
        for seen in shown_of(txn, tenant, key, entry, reads)[:1]:
            if (rolled_back := as_rolled_back(entry, seen, tenant.lag, stone)) is not None:
                save_entry(txn, tenant, key, rolled_back, caller)

    await tenant.index.transact(change)


async def _retry_record(tenant: Tenant, operator: Operator, record: str, escalation: dict[str, Any]) -> str:
    key = await tenant.index.transact(lambda txn: txn.canonical(tenant.profile.key_of(record)))
    caller, route = operator.caller(tenant, await stored_caller(tenant, key)), escalation["route"]
    if escalation["reason"] == Reason.RESURRECTED:
        await _note_a_rollback(tenant, operator, key, caller)

    def change(txn: Transaction) -> str:
        entry = txn.entry(key)
        if entry is None or txn.lock(key) is not None:
            return "nothing_to_retry"
        stone = entry.standing
        if stone is not None and stone.judgement is not None and needs_operator(stone.judgement):
            enqueue(txn, tenant, late_forget(tenant, Cause.RETRY, {key: entry}, caller, route, stone.decision), txn.now)
            return "forgetting_again"
        due = next_task(entry, tenant.schedule)
        if due is None or due.at > txn.now:
            return "nothing_to_retry"
        # A fresh job has no pause to sit out, and takes the operator's credential if one was given.
        enqueue(
            txn, tenant, RecordJob(type="care", id=record_job_id(key), started=txn.now, caller=caller, key=key), txn.now
        )
        return "hastened"

    return await tenant.index.transact(change)


async def keep(tenant: Tenant, operator: Operator, escalation: dict[str, Any]) -> dict[str, Any]:
    """Accepts the records that are back, so that they are served, with no deadline."""
    if escalation["reason"] not in KEEPABLE:
        detail = f"Only records that are back can be kept, and this escalation is for {escalation['reason']}."
        raise Refusal(Reason.MALFORMED_REQUEST, detail)
    decision = await _action(tenant, "escalation_kept", operator, escalation)
    await tenant.audit.record(decision)
    records = await tenant.audit.escalations.records(escalation["id"])
    kept = sum([await _keep_record(tenant, operator, record, decision.id) for record in records])
    return {"decision": decision.id, "kept": kept, "nothing_to_keep": len(records) - kept}


async def _keep_record(tenant: Tenant, operator: Operator, record: str, decision: str) -> bool:
    key = await tenant.index.transact(lambda txn: txn.canonical(tenant.profile.key_of(record)))
    caller = operator.caller(tenant, await stored_caller(tenant, key))

    def change(txn: Transaction) -> bool:
        txn.wait_for_others(key, decision)
        entry = txn.entry(key)
        if entry is None or (entry.gone and not awaits_a_choice(entry)):
            return False
        if not (texts := versions.reprieve(entry)):
            return False
        for text in texts:
            txn.put_forgotten_text(text, owner_at(tenant, entry.id, entry.placement), None)
        stone = entry.tombstone
        lift_tombstone(txn, key, entry)
        save_entry(txn, tenant, key, entry, caller)
        if stone is not None and stone.judgement is not None:
            kept = VerdictChange(stone.judgement, unverified(Reason.KEPT_BY_OPERATOR))
            note_new_verdict(txn, tenant, key, stone, kept)
        tenant.audit.stage(txn, Decision("record_kept", decision, record=entry.id, in_ledger=True))
        return True

    return await tenant.index.transact(change)
