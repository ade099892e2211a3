"""An access request: everything that is held on a selection."""

import asyncio
from typing import Any

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.guards.bulk.matches import Found
from gateway.guards.facts import described
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.storage import out_of_reach, storage_of
from gateway.guards.tenant import Tenant
from gateway.operations.identity import Operator
from gateway.operations.privacy.criteria import SelectionRequest, criteria_of
from gateway.operations.privacy.empty_searches import attest_empty_search
from gateway.operations.privacy.survey import Walk, near_names
from gateway.rules.records import State
from gateway.rules.selections import Facts, LegalHold, hold_on
from gateway.vendors.reading.records import Record
from gateway.vendors.storage.surface import Row


async def find(tenant: Tenant, operator: Operator, asked: SelectionRequest) -> dict[str, Any]:
    """The ledger gets who asked for what, and how much they were given. If that is nothing, a receipt says so."""
    criteria, caller, holds = criteria_of(tenant, asked), operator.caller(tenant), await standing_holds(tenant)
    walk, asked_at = Walk(tenant, caller, criteria), tenant.now()
    found = [each async for each in walk.found()]
    walk.require_access()
    records = [
        _about(each.record, each.facts, holds, _state(tenant, each), each.read is None) for each in found if each.record
    ]
    shown = {(each["id"], each["text"]) for each in records}
    for _, record, facts in await walk.held_copies():
        if (record.id, record.content) not in shown:
            shown.add((record.id, record.content))
            records.append(_about(record, facts, holds, State.TOMBSTONED, True))
    rows, decision = [*await _rows_of(tenant, found), *await walk.rows()], new_id()
    details = {"operator": operator.name, "actor": operator.actor, "selection": described(tenant, criteria)}
    counts = {"records": len(records), "rows": len(rows)}
    await tenant.audit.record(
        Decision("records_exported", decision, details=details | {"counts": counts}, in_ledger=True)
    )
    export: dict[str, Any] = {
        "decision": decision,
        "selection": described(tenant, criteria),
        "records": sorted(records, key=lambda each: (each["kind"], each["id"])),
        "rows": rows,
        "incomplete": walk.doubt,
        "out_of_reach": out_of_reach(tenant),
        "not_covered": [],
        "near": [] if records or rows else await near_names(tenant, caller, criteria),
        "receipt": None,
    }
    if not records and not rows:
        tombstones = [each.entry.standing for each in found if each.entry and each.entry.standing]
        export["receipt"] = await attest_empty_search(tenant, operator, export, tombstones, asked_at)
    return export


def _state(tenant: Tenant, found: Found) -> State:
    if found.entry is None:
        return State.LIVE
    return State.EXPIRED if found.entry.is_due(tenant.now()) else found.entry.state


def _about(record: Record, facts: Facts, holds: list[LegalHold], state: State, sealed: bool) -> dict[str, Any]:
    hold = hold_on(holds, facts)
    return {
        "id": record.id,
        "kind": record.kind.name,
        "scope": facts.places[0],
        "state": state.value,
        "kept_by": "gateway" if sealed else "vendor",
        "type": facts.type or None,
        "written": None if facts.written is None else timestamp(facts.written),
        "legal_hold": hold and hold.id,
        "text": record.content,
        "record": record.document,
    }


async def _rows_of(tenant: Tenant, found: list[Found]) -> list[Row]:
    rows = []
    for kind in tenant.profile.kinds.values():
        ids = [kind.last_part(each.target.id) for each in found if each.target.kind == kind.name]
        for storage in storage_of(tenant, kind):
            rows += [{"storage": storage.name, **row} for row in await asyncio.to_thread(storage.rows_of, ids)]
    return rows
