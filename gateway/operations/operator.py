"""An operator's erasure: its plan, its preview, its start and its status."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jwt

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.guards.bulk.held_copies import held_copies
from gateway.guards.bulk.receipt import outcomes_in
from gateway.guards.bulk.scan import ruled_out
from gateway.guards.bulk.selection import derived_from
from gateway.guards.facts import described, facts_of
from gateway.guards.forget.job import SweepJob
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.storage import out_of_reach
from gateway.guards.jobs import enqueue
from gateway.guards.tenant import Tenant
from gateway.index.erasures import drop_expired_requests, note_erasure
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.operations.identity import Operator as Operator
from gateway.operations.missing_indexes import require_no_missing_index
from gateway.operations.privacy.criteria import SelectionRequest, criteria_of, exact_scope, unmatched_rules
from gateway.operations.privacy.survey import Survey, about_hold, gaps_of, require_access, survey, try_access
from gateway.rules.authority import Cause
from gateway.rules.coverage import as_claims
from gateway.rules.forget.request import Target, Terms
from gateway.rules.records import Entry, Mode
from gateway.rules.scope import Labels
from gateway.rules.selections import hold_on
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.reading.requests import check_name

_IDS_SHOWN = 20


@dataclass(frozen=True)
class Erasure:
    record: str | None = None
    scope: Mapping[str, str] | None = None
    reason: str = "erasure"
    subject: str | None = None
    text: str | None = None
    type: str | None = None
    older_than: float | None = None

    @property
    def asked(self) -> SelectionRequest:
        return SelectionRequest(self.subject, self.scope, self.text, self.type, self.older_than)


async def target_named(tenant: Tenant, record_id: str, scope: Labels | None) -> Target:
    kind = tenant.profile.kind_of(check_name("the id", record_id))
    if not record_id or len(kind.address_of(record_id)) < len(kind.record.address):
        raise malformed(f"An id has the form {'/'.join(kind.record.address).upper()}.")
    if (parts := kind.address_of(record_id)).keys() & tenant.profile.scope.uuids:
        record_id = kind.id_of([tenant.profile.scope.usual_spelling(*part) for part in parts.items()])
    key = await tenant.index.transact(lambda txn: txn.canonical(kind.key_of(record_id)))
    entry = await tenant.index.entry(key)
    if entry and not entry.gone and kind.key_of(record_id) in map(tenant.profile.key_of, entry.former_aliases):
        # It was an alias of what the id held before.
        key, entry = kind.key_of(record_id), None
    labels = (
        entry.placement.labels if entry else tenant.profile.scope.complete(tenant.profile.labels_in(kind, record_id))
    )
    # As it was given, since only the vendor knows what an alias or a spelling leads to by now.
    address = (entry and entry.callers_address) or record_id
    return Target(id=address, key=key, kind=kind.name, labels=labels | (scope or {}))


async def _plan(tenant: Tenant, operator: Operator, erasure: Erasure) -> SweepJob:
    job = await _job_for(tenant, operator, erasure, new_id())
    for storage in tenant.storage:
        await asyncio.to_thread(storage.showing, [])
    return job


async def _job_for(tenant: Tenant, operator: Operator, erasure: Erasure, decision: str) -> SweepJob:
    """With a record, the scope only says as whom to approach it."""
    # It spares what is written after this moment, and writes are dated by the index's clock.
    await tenant.index.steps.learn_the_time()
    roots, criteria = [], None
    if erasure.record is None:
        criteria = criteria_of(tenant, erasure.asked)
    elif erasure.asked != SelectionRequest(scope=erasure.scope):
        raise malformed("Name either one record, or a selection.")
    else:
        roots = [
            await target_named(tenant, erasure.record, exact_scope(tenant, erasure.scope) if erasure.scope else None)
        ]
    terms = Terms(
        cause=Cause.OPERATOR,
        decision=decision,
        mode=Mode.ERASE,
        actor=operator.signature,
        reason=erasure.reason,
        only=criteria.conditions if criteria and criteria.conditions.narrows else None,
        # An id means whatever it holds.
        written_by=None if roots else tenant.now(),
    )
    return SweepJob(
        type="sweep", id=decision, started=tenant.now(), caller=operator.caller(tenant), route="erase", terms=terms,
        scope=criteria.scopes[0] if criteria and criteria.subject is None else None, criteria=criteria, roots=roots,
        follow=True, is_erasure=True, gaps=unmatched_rules(tenant, criteria) if criteria else [],
        scan=ruled_out(tenant),
    )  # fmt: skip


async def _survey(tenant: Tenant, job: SweepJob) -> Survey:
    """Raises if the vendor does not accept the credential."""
    if job.criteria is not None:
        return await survey(tenant, job.caller, job.criteria)
    root = job.roots[0]
    kind, caller = tenant.profile.kind(root.kind), job.caller.acting_as(root.labels)
    require_access(read := await tenant.vendor.get(kind, root.id, caller))
    entry, holds = await tenant.index.entry(root.key) or Entry(id=root.id, kind=root.kind), await standing_holds(tenant)
    resolved = (await tenant.vendor.resolve(kind, root.id, caller)).resolved if holds else None
    facts = [facts_of(tenant, entry, root.labels, read.record, resolved)]
    facts += [each.facts async for each in held_copies(tenant, None, [root.key])]
    return Survey({root.key: root.id}, holds={hold.id: hold for each in facts if (hold := hold_on(holds, each))})


async def preview_erasure(tenant: Tenant, operator: Operator, erasure: Erasure) -> dict[str, Any]:
    """Changes nothing."""
    job = await _plan(tenant, operator, erasure)
    surveyed = await _survey(tenant, job)
    found = surveyed.ids
    derived: dict[str, str] = {}
    seen, frontier = set(found), list(found)
    while frontier:
        pages = [page async for page in derived_from(tenant, frontier, Mode.ERASE, None)]
        derived |= {target.key: target.id for page in pages for target in page.targets if target.key not in seen}
        frontier = list(derived.keys() - seen)
        seen.update(frontier)
    states = Counter(entry.gone for entry in await tenant.index.entries([*found, *derived]) if entry)
    return {
        "records": len(found),
        "derived": len(derived),
        "tombstones": states[True],
        "rows": surveyed.rows,
        "sample": [*found.values(), *derived.values()][:_IDS_SHOWN],
        "incomplete": surveyed.doubt,
        "out_of_reach": out_of_reach(tenant),
        "not_covered": as_claims(await gaps_of(tenant, job.caller, job.criteria) if job.criteria else []),
        "legal_holds": [about_hold(tenant, hold) for hold in surveyed.holds.values()],
        "near": surveyed.near,
    }


async def require_may_erase(tenant: Tenant) -> None:
    if tenant.observing:
        raise Refusal(Reason.ROUTE_FORBIDDEN, "In observe mode the gateway sends no mutation of its own.")
    await require_no_missing_index(tenant)


async def start_erasure(tenant: Tenant, operator: Operator, erasure: Erasure) -> str:
    await require_may_erase(tenant)
    job = await _plan(tenant, operator, erasure)
    if job.criteria is None or erasure.subject is not None or await standing_holds(tenant):
        (await _survey(tenant, job)).require_erasable(erasure.subject)
    else:
        await try_access(tenant, job.caller, job.criteria)
    await _accept(tenant, operator, erasure, job)
    return job.id


async def start_part(tenant: Tenant, operator: Operator, erasure: Erasure, decision: str, stores: int) -> None:
    """Of one erasure in so many stores, which have all been asked already. The vendor may be down."""
    job = await _job_for(tenant, operator, erasure, decision)
    job.stores = stores
    await _accept(tenant, operator, erasure, job)


async def _accept(tenant: Tenant, operator: Operator, erasure: Erasure, job: SweepJob) -> None:
    details = {
        "operator": operator.name,
        "actor": operator.actor,
        "stated_reason": erasure.reason,
        "scope": job.scope and tenant.profile.scope.for_logs(job.scope),
        "selection": job.criteria and described(tenant, job.criteria),
    }

    def change(txn: Transaction) -> None:
        enqueue(txn, tenant, job, txn.now)
        state = SweepState(tenant.index, job.id)
        state.count(txn, "open", 0)
        state.count(txn, "stores", job.stores)
        if job.criteria is not None:
            txn.note_unlisted_deletes()
        started = {"decision": job.id, "time": timestamp(txn.now), "record": erasure.record, **details}
        note_erasure(txn, started)
        tenant.audit.stage(txn, Decision("erase_started", job.id, None, erasure.record, None, details, in_ledger=True))

    await drop_expired_requests(tenant.index)
    await tenant.index.transact(change)


def claims_in(receipt: str) -> dict[str, Any]:
    """Of a receipt from the gateway's own index."""
    return dict(jwt.decode(receipt, options={"verify_signature": False}))


async def erasure_status(tenant: Tenant, decision: str) -> dict[str, Any] | None:
    state = SweepState(tenant.index, decision)
    if not (tally := await state.tally()):
        return None
    issued = await tenant.audit.trail.receipts(decision) if "finished" in tally else []
    # The others are about single records, which came back later.
    receipt = next((each for each in issued if "counts" in claims_in(each)), None)
    settled = sum(outcomes_in(tally).values())
    return {
        "decision": decision,
        "finished": "finished" in tally,
        "hidden": max(await state.count_done(), settled),
        "settled": settled,
        "stores": tally.get("stores", 1),
        "receipt": receipt,
    }
