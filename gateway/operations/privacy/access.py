"""An access request: everything that is held on a selection."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.guards.bulk.matches import Found
from gateway.guards.entries import mark_as_back
from gateway.guards.evidence import observation_of
from gateway.guards.facts import described
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.storage import out_of_reach, storage_of
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.operations.identity import Operator
from gateway.operations.operator import claims_in
from gateway.operations.privacy.criteria import SelectionRequest, criteria_of
from gateway.operations.privacy.empty_searches import attest_empty_search
from gateway.operations.privacy.survey import Walk, gaps_of, near_names
from gateway.rules.coverage import as_claims, judge_search
from gateway.rules.match import match
from gateway.rules.records import State, Tombstone
from gateway.rules.selections import Facts, LegalHold, hold_on
from gateway.rules.visibility import IndexUpdate, index_update_for
from gateway.vendors.reading.records import Record
from gateway.vendors.storage.surface import Row

_PART_CHARACTERS = 2**22
_CHARACTERS_BESIDE_A_TEXT = 500
About = dict[str, Any]


class Export:
    """Its records are given in parts, so that it is never held whole. Then comes its summary.

    Before each part, the ledger gets who asked for what, and how much they have been given with it.
    """

    def __init__(
        self, tenant: Tenant, operator: Operator, asked: SelectionRequest, decision: str | None = None
    ) -> None:
        self._tenant, self._operator, self._criteria = tenant, operator, criteria_of(tenant, asked)
        self._caller, self._asked_at, self._decision = operator.caller(tenant), tenant.now(), decision or new_id()
        self._walk = Walk(tenant, self._caller, self._criteria)
        self._ids: list[tuple[str, str]] = []
        """The kind and the id of all that was found."""
        self._tombstones: list[Tombstone] = []
        self._count, self._rows = 0, list[Row]()

    async def parts(self) -> AsyncIterator[list[About]]:
        """At least one, which may be empty. Each is in the order of kinds and ids."""
        part, size = list[About](), 0
        async for record in self._records():
            part.append(record)
            size += len(record["text"] or "") + _CHARACTERS_BESIDE_A_TEXT
            if size > _PART_CHARACTERS:
                yield await self._recorded(part)
                part, size = [], 0
        self._rows = [*await _rows_of(self._tenant, self._ids), *await self._walk.rows()]
        self._rows += [row for row in await self._walk.rows_with_the_text() if row not in self._rows]
        yield await self._recorded(part)

    async def _records(self) -> AsyncIterator[About]:
        tenant, holds = self._tenant, await standing_holds(self._tenant)
        shown = set()
        async for each in self._walk.found():
            self._ids.append((each.target.kind, each.target.id))
            if each.entry and each.entry.standing:
                self._tombstones.append(each.entry.standing)
                await _note_if_back(tenant, each)
            if each.record:
                shown.add(self._name(each.record))
                yield _about(each.record, each.facts, holds, _state(tenant, each), each.read is None)
        # Once a part has gone, a list that fails makes the export `incomplete`.
        if not self._count:
            self._walk.require_access()
        for _, record, facts in await self._walk.held_copies():
            if (name := self._name(record)) not in shown:
                shown.add(name)
                yield _about(record, facts, holds, State.TOMBSTONED, True)

    def _name(self, record: Record) -> tuple[str, str]:
        return record.id, self._tenant.fingerprints.of_json(record.content)

    async def _recorded(self, part: list[About]) -> list[About]:
        self._count += len(part)
        details = {
            "operator": self._operator.name,
            "actor": self._operator.actor,
            "selection": described(self._tenant, self._criteria),
            "counts": {"records": self._count, "rows": len(self._rows)},
        }
        await self._tenant.audit.record(Decision("records_exported", self._decision, details=details, in_ledger=True))
        return sorted(part, key=lambda each: (each["kind"], each["id"]))

    async def summary(self) -> dict[str, Any]:
        """All but the records, once they have been given. If nothing was found, a receipt says so."""
        tenant, is_empty = self._tenant, not (self._count or self._rows)
        gaps = await gaps_of(tenant, self._caller, self._criteria)
        verdict, reason = judge_search(self._walk.doubt, gaps, has_residue=bool(out_of_reach(tenant)))
        summary: dict[str, Any] = {
            "decision": self._decision,
            "verdict": verdict.value,
            "reason": reason and reason.value,
            "selection": described(tenant, self._criteria),
            "rows": self._rows,
            "incomplete": self._walk.doubt,
            "out_of_reach": out_of_reach(tenant),
            "not_covered": as_claims(gaps),
            "near": await near_names(tenant, self._caller, self._criteria) if is_empty else [],
            "receipt": None,
        }
        if is_empty:
            summary["receipt"] = await attest_empty_search(
                tenant, self._operator, summary, self._tombstones, self._asked_at
            )
            claims = claims_in(summary["receipt"])
            summary |= {"verdict": claims["verdict"], "reason": claims["reason"]}
        return summary


async def find(
    tenant: Tenant, operator: Operator, asked: SelectionRequest, decision: str | None = None
) -> dict[str, Any]:
    """The whole export at once."""
    export = Export(tenant, operator, asked, decision)
    records = [record async for part in export.parts() for record in part]
    return {"records": records, **await export.summary()}


async def _note_if_back(tenant: Tenant, found: Found) -> None:
    """As a client's read does. The record's recheck then withdraws the verdicts that vouch for it."""
    if found.record is None or found.read is None:
        return
    key, seen = found.target.key, observation_of(tenant, found.record, found.read)

    def change(txn: Transaction) -> None:
        if (entry := txn.entry(key)) is None or entry.tombstone is None or txn.lock(key) is not None:
            return
        update = index_update_for(seen, entry, match(seen, entry, tenant.lag), txn.now, served=False)
        if update is IndexUpdate.RESURRECTION:
            mark_as_back(txn, key, entry.tombstone)
            txn.put_entry(key, entry)

    await tenant.index.transact(change)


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


async def _rows_of(tenant: Tenant, found: list[tuple[str, str]]) -> list[Row]:
    rows = []
    for kind in tenant.profile.kinds.values():
        ids = [kind.last_part(record_id) for name, record_id in found if name == kind.name]
        for storage in storage_of(tenant, kind):
            rows += [{"storage": storage.name, **row} for row in await asyncio.to_thread(storage.rows_of, ids)]
    return rows
