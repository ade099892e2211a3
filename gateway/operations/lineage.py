"""Where a record comes from, by the index alone."""

from typing import Any

from gateway.audit.decisions import timestamp
from gateway.guards.facts import facts_of
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.tenant import Tenant
from gateway.index.transaction import IN_FLIGHT
from gateway.operations.privacy.survey import about_hold
from gateway.rules.records import Entry, State
from gateway.rules.selections import LegalHold, hold_on, meets
from gateway.rules.verdicts import is_clean

_MOST_NODES = 1000
_MOST_REFERRERS = 100


def describe_record(key: str, entry: Entry | None, now: float) -> dict[str, Any]:
    if entry is None:
        return {"key": key, "id": key, "state": "unknown", "references": []}
    stone = entry.standing
    return {
        "key": key,
        "id": entry.id,
        "state": "expired" if entry.is_due(now) else entry.state.value,
        "type": entry.type,
        "scope": entry.placement.scope,
        "expires": entry.deadline and timestamp(entry.deadline),
        "references": [{"type": edge.type, "key": edge.target} for edge in entry.references],
        "tombstone": stone
        and {
            "id": stone.decision,
            "reason": stone.reason,
            "time": timestamp(stone.at),
            "actor": stone.actor,
            "verdict": stone.judgement.verdict if stone.judgement else "pending",
            "restorable_until": timestamp(stone.copy_until) if stone.copy_until and stone.copy_until > now else None,
            "signature": stone.signature,
        },
    }


def _holds_on(tenant: Tenant, holds: list[LegalHold], key: str, entry: Entry | None) -> list[dict[str, Any]]:
    """The index has neither a record's text nor its age, so a hold by those is not `certain` to cover it."""
    stone = entry.standing if entry else None
    if stone is not None and stone.state is State.ERASED and is_clean(stone.judgement):
        return []
    # An id alone may say where its record lies.
    facts = facts_of(tenant, entry or Entry(id=key, kind=tenant.profile.kind_of(key).name), {})
    return [
        about_hold(tenant, hold) | {"certain": meets(hold.criteria.conditions, facts) is True}
        for hold in holds
        if hold_on([hold], facts)
    ]


async def lineage(tenant: Tenant, record_id: str) -> dict[str, Any]:
    """Every record that this one refers to, directly or not, as a map of nodes: references may form cycles."""
    root = await tenant.index.transact(lambda txn: txn.canonical(tenant.profile.key_of(record_id)))
    nodes: dict[str, dict[str, Any]] = {}
    frontier, holds = [root], await standing_holds(tenant)
    while frontier and len(nodes) < _MOST_NODES:
        for key, entry in zip(frontier, await tenant.index.entries(frontier), strict=True):
            nodes[key] = describe_record(key, entry, tenant.now())
            nodes[key]["legal_holds"] = _holds_on(tenant, holds, key, entry) if holds else []
        targets = (edge["key"] for key in frontier for edge in nodes[key]["references"])
        frontier = [key for key in dict.fromkeys(targets) if key not in nodes]
    referrers: list[str] = []
    async for page in tenant.index.referrers([root]):
        referrers += [key for key in page if not key.startswith(IN_FLIGHT)]
        if len(referrers) > _MOST_REFERRERS:
            break
    truncated = bool(frontier) or len(referrers) > _MOST_REFERRERS
    return {"root": root, "nodes": nodes, "referred_to_by": sorted(referrers)[:_MOST_REFERRERS], "truncated": truncated}
