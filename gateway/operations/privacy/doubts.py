"""What keeps every erasure `partial` until an operator has answered for it, and that answer."""

from functools import partial
from typing import Any

from gateway.audit.decisions import Decision, new_id
from gateway.guards.bulk.coverage import among_the_records, in_storage, settled_topic, unsettled
from gateway.guards.bulk.found_copies import found_copies
from gateway.guards.deletes import authority_without_a_record, purge_traces
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.tenant import Tenant
from gateway.index.notes import put_note
from gateway.index.store import PAGE
from gateway.index.transaction import Transaction
from gateway.operations.identity import Operator
from gateway.rules.authority import Cause
from gateway.rules.coverage import Doubt, as_claims
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.storage.surface import Storage, Trace

_IDS_IN_THE_LEDGER = 100


async def _open_doubts(tenant: Tenant, operator: Operator) -> list[tuple[Doubt, Storage | None]]:
    among_records = await unsettled(tenant, await among_the_records(tenant, operator.caller(tenant)))
    found: list[tuple[Doubt, Storage | None]] = [(doubt, None) for doubt in among_records]
    found += [(doubt, None) for doubt in await unsettled(tenant, [await found_copies(tenant)])]
    for storage in tenant.storage:
        found += [(doubt, storage) for doubt in await unsettled(tenant, await in_storage(tenant, storage))]
    return found


async def list_doubts(tenant: Tenant, operator: Operator) -> list[dict[str, Any]]:
    return [as_claims([doubt.gap])[0] | {"ids": [*doubt.ids]} for doubt, _ in await _open_doubts(tenant, operator)]


async def settle_doubt(
    tenant: Tenant, operator: Operator, name: str, reason: str, *, purge: bool = False, at_most: int | None = None
) -> dict[str, Any]:
    """The operator states that what lies there now is nobody's, or has it purged. `at_most` is what they were shown."""
    if not reason.strip():
        raise malformed("Settling a doubt needs a reason.")
    found = {doubt.name: (doubt, storage) for doubt, storage in await _open_doubts(tenant, operator)}
    if name not in found:
        raise Refusal(Reason.NOTHING_SELECTED, f"No such doubt is open. Open are: {', '.join(found) or 'none'}.")
    doubt, storage = found[name]
    if at_most is not None and len(doubt.ids) > at_most:
        raise Refusal(Reason.UNSAFE_SELECTOR, f"It has grown to {len(doubt.ids)}. Look at it again.")
    if purge:
        await _require_purgeable(tenant, doubt)
    details = {"doubt": name, "count": len(doubt.ids), "purged": purge}
    who = {"operator": operator.name, "actor": operator.actor, "stated_reason": reason}
    sample = {"sample": doubt.ids[:_IDS_IN_THE_LEDGER]}
    decision = Decision("doubt_settled", new_id(), details=details | who | sample, in_ledger=True)
    # First, so that nothing is settled or purged that the ledger does not tell of.
    await tenant.audit.record(decision)
    for at in range(0, len(doubt.ids), PAGE):
        page = doubt._replace(ids=doubt.ids[at : at + PAGE])
        if purge:
            await _purge(tenant, storage, page)
        else:
            await tenant.index.transact(partial(_note_as_settled, page, decision.id))
    return {"decision": decision.id, **details}


async def _require_purgeable(tenant: Tenant, doubt: Doubt) -> None:
    if not doubt.can_be_purged:
        raise malformed(f"{doubt.name} cannot be purged from here. {doubt.advice}")
    if tenant.observing:
        raise Refusal(Reason.ROUTE_FORBIDDEN, "In observe mode the gateway sends no mutation of its own.")
    if holds := await standing_holds(tenant):
        raise Refusal(Reason.LEGAL_HOLD, f"Rows with no owner may be those that the hold {holds[0].id} keeps.")


async def _purge(tenant: Tenant, storage: Storage | None, doubt: Doubt) -> None:
    authority = authority_without_a_record(tenant, Cause.OPERATOR)
    assert storage is not None and authority is not None
    await purge_traces(storage, [(Trace(each, {}, 0.0), authority) for each in doubt.ids])


def _note_as_settled(doubt: Doubt, decision: str, txn: Transaction) -> None:
    for each in doubt.ids:
        put_note(txn, settled_topic(doubt.name), each, decision)
