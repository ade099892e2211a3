"""Privacy requests on a guarded object. Each method has an async form, whose name starts with `a`."""

import asyncio
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.library.methods import Operable, async_method, method
from gateway.operations.identity import Operator
from gateway.operations.operator import Erasure, preview_erasure, start_erasure
from gateway.operations.privacy import access, certificate, doubts, holds
from gateway.operations.privacy.criteria import SelectionRequest
from gateway.operations.privacy.erasures import erasure_report
from gateway.policy.durations import parse_duration


class Selected(TypedDict, total=False):
    subject: str
    scope: Mapping[str, str]
    text: str
    type: str
    older_than: str | float


def selection_asked(selected: Selected) -> SelectionRequest:
    age = selected.get("older_than")
    given: dict[str, Any] = {**selected, "older_than": None if age is None else parse_duration(age)}
    if not all(isinstance(given.get(name), str | None) for name in ("subject", "text", "type")):
        raise TypeError("subject, text and type must be strings.")
    scope = given.get("scope") or {}
    if not isinstance(scope, Mapping) or not all(isinstance(value, str) for value in scope.values()):
        raise TypeError('A scope is a dict whose values must be strings, like {"namespace": "memories.ann"}.')
    return SelectionRequest(**given)


async def _find(tenant: Tenant, /, *, actor: str | None = None, **selected: Unpack[Selected]) -> dict[str, Any]:
    """What `memwarden find --json` gives."""
    return await access.find(tenant, Operator("", {}, actor), selection_asked(selected))


async def _erase(
    tenant: Tenant,
    /,
    *,
    reason: str = "erasure",
    actor: str | None = None,
    preview: bool = False,
    **selected: Unpack[Selected],
) -> dict[str, Any]:
    """Erases a selection, and gives its `decision`, `verdict`, `reason`, `counts`, `not_covered` and `receipt`."""
    operator, erasure = Operator("", {}, actor), Erasure(reason=reason, **selection_asked(selected)._asdict())
    if preview:
        return await preview_erasure(tenant, operator, erasure)
    decision, waits = await start_erasure(tenant, operator, erasure), pauses(0.02, 0.5)
    while not ((status := await erasure_report(tenant, decision)) and status["finished"]):
        await asyncio.sleep(next(waits))
    return {name: status[name] for name in ("decision", "verdict", "reason", "counts", "not_covered", "receipt")}


async def _hold(
    tenant: Tenant, /, *, reason: str, actor: str | None = None, **selected: Unpack[Selected]
) -> dict[str, Any]:
    """Places a legal hold, and gives it with its `id`."""
    return await holds.add_hold(tenant, Operator("", {}, actor), selection_asked(selected), reason)


async def _release(tenant: Tenant, /, hold: str, *, actor: str | None = None) -> dict[str, Any]:
    """Ends a legal hold."""
    if (released := await holds.release_hold(tenant, Operator("", {}, actor), hold)) is None:
        raise LookupError("No such legal hold stands.")
    return released


async def _doubts(tenant: Tenant, /) -> list[dict[str, Any]]:
    """What keeps erasures `partial` until it is settled, each with its `doubt` and its `ids`."""
    return await doubts.list_doubts(tenant, Operator("", {}, None))


async def _settle(
    tenant: Tenant, /, doubt: str, *, reason: str, purge: bool = False, actor: str | None = None
) -> dict[str, Any]:
    """States that what a doubt covers now is nobody's, or purges it. The ledger records that."""
    return await doubts.settle_doubt(tenant, Operator("", {}, actor), doubt, reason, purge=purge)


async def _certificate(tenant: Tenant, /, decision: str) -> str:
    """One HTML page about an erasure, or about a `find` that found nothing."""
    if (found := await certificate.certificate(tenant, decision)) is None:
        raise LookupError("There is no such erasure, and no such search that found nothing.")
    return str(found["html"])


class PrivacyRequests(Operable[Tenant]):
    find, afind = method(_find), async_method(_find)
    erase, aerase = method(_erase, erases=True), async_method(_erase, erases=True)
    hold, ahold = method(_hold, must_last=True), async_method(_hold, must_last=True)
    holds, aholds = method(holds.list_holds), async_method(holds.list_holds)
    release, arelease = method(_release), async_method(_release)
    doubts, adoubts = method(_doubts), async_method(_doubts)
    settle, asettle = method(_settle), async_method(_settle)
    certificate, acertificate = method(_certificate), async_method(_certificate)
