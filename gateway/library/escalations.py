"""What `memwarden escalations` does, on a guarded object."""

from typing import Any

from gateway.audit.escalations import open_escalations
from gateway.guards.tenant import Tenant
from gateway.library.methods import Operable, async_method, method
from gateway.operations import escalations
from gateway.operations.identity import Operator


async def _list(tenant: Tenant, /) -> list[dict[str, Any]]:
    """The open escalations, the most recent first. Each has its `id`, `reason`, `advice` and latest `records`."""
    stored = tenant.audit.escalations
    return [each | {"records": await stored.records(each["id"])} for each in await open_escalations(stored)]


async def _named(tenant: Tenant, wanted: str) -> dict[str, Any]:
    for escalation in await open_escalations(tenant.audit.escalations):
        if escalation["id"] == wanted:
            return escalation
    raise LookupError("There is no such open escalation. It may have been acknowledged.")


async def _retry(tenant: Tenant, /, escalation: str, *, actor: str | None = None) -> dict[str, Any]:
    """Takes up the work on an escalation's records again, and does not wait for it. Those that are back are deleted."""
    return await escalations.retry(tenant, Operator("", {}, actor), await _named(tenant, escalation))


async def _keep(tenant: Tenant, /, escalation: str, *, actor: str | None = None) -> dict[str, Any]:
    """Accepts an escalation's records that are back in the store, so that they are served again."""
    return await escalations.keep(tenant, Operator("", {}, actor), await _named(tenant, escalation))


async def _acknowledge(
    tenant: Tenant, /, escalation: str, *, note: str | None = None, actor: str | None = None
) -> dict[str, Any]:
    """Closes an escalation."""
    found = await _named(tenant, escalation)
    return {"decision": await escalations.acknowledge(tenant, Operator("", {}, actor), found, note)}


class EscalationActions(Operable[Tenant]):
    escalations, aescalations = method(_list), async_method(_list)
    retry, aretry = method(_retry), async_method(_retry)
    keep, akeep = method(_keep), async_method(_keep)
    acknowledge, aacknowledge = method(_acknowledge), async_method(_acknowledge)
