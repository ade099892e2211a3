"""One export and one legal hold for several stores."""

from collections.abc import Sequence
from typing import Any

from gateway.audit.decisions import new_id
from gateway.guards.tenant import Tenant
from gateway.operations.identity import Operator
from gateway.operations.privacy import access, holds
from gateway.operations.privacy.criteria import SelectionRequest
from gateway.operations.together.parts import Part, labelled, on_each, unless_down


async def find(parts: Sequence[Part], operator: Operator, asked: SelectionRequest) -> dict[str, Any]:
    decision = new_id()
    found = await on_each(parts, lambda tenant: unless_down(access.find(tenant, operator, asked, decision)))
    is_complete = not any(each["unreachable"] or each["incomplete"] or each["not_covered"] for each in found)
    return {"decision": decision, "complete": is_complete, "parts": labelled(parts, found)}


async def add_hold(parts: Sequence[Part], operator: Operator, asked: SelectionRequest, reason: str) -> dict[str, Any]:
    """A hold lies in the index, so it is placed on a store that is down too."""

    async def check(tenant: Tenant) -> None:
        holds.criteria_to_hold(tenant, asked, reason)

    await on_each(parts, check)
    hold = new_id()
    placed = await on_each(parts, lambda tenant: holds.add_hold(tenant, operator, asked, reason, hold))
    return {"id": hold, "parts": labelled(parts, placed)}


async def release_hold(parts: Sequence[Part], operator: Operator, hold: str) -> dict[str, Any] | None:
    """None if it stands in none of the stores."""
    released = await on_each(parts, lambda tenant: holds.release_hold(tenant, operator, hold))
    stood = [{"store": part.name, **each} for part, each in zip(parts, released, strict=True) if each]
    return {"id": hold, "parts": stood} if stood else None
