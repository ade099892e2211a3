"""The certificate of an erasure, or of a search that found nothing: what it says, and its seal."""

from collections.abc import Mapping
from typing import Any

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.audit.sealed_pages import digest_of, with_seal
from gateway.guards.tenant import Tenant
from gateway.operations.operator import claims_in
from gateway.operations.privacy.certificate_page import Certified, page_of_one
from gateway.operations.privacy.empty_searches import empty_search_receipt
from gateway.operations.privacy.erasures import erasure_report, request_in
from gateway.rules.verdicts import Reason, Refusal


async def certificate(tenant: Tenant, decision: str) -> dict[str, Any] | None:
    """None if the decision is neither an erasure nor a search that found nothing."""
    if (certified := await certified_by(tenant, decision)) is None:
        return None
    (receipt, claims, today), page = certified, page_of_one(certified)
    html = with_seal(page, await seal_page(tenant, certified, page, {}))
    return {"decision": decision, **today, "claims": claims, "receipt": receipt, "html": html}


async def certified_by(tenant: Tenant, decision: str) -> Certified | None:
    return await _of_an_erasure(tenant, decision) or await _of_an_empty_search(tenant, decision)


async def seal_page(tenant: Tenant, certified: Certified, page: str, more: Mapping[str, Any]) -> str:
    """The seal signs the page, what holds today, and `more`."""
    decision, today, request = certified.claims["decision"], certified.today, request_in(certified.claims)
    sealed = {"decision": decision, **today, **more, "page": digest_of(page)}
    details = {"erasure": decision, "selection": request["selection"], "certified_verdict": today["verdict"]}
    await tenant.audit.record(Decision("certificate_issued", new_id(), record=request["record"], details=details))
    return tenant.audit.sign("certificate", tenant.now(), sealed)


async def _of_an_erasure(tenant: Tenant, decision: str) -> Certified | None:
    report = await erasure_report(tenant, decision)
    if report is not None and not report["finished"]:
        raise Refusal(Reason.STILL_CHECKING, "A certificate is issued once the erasure has ended.")
    if report is None or report["receipt"] is None:
        return None
    claims = claims_in(report["receipt"])
    today = {
        "issued_at": timestamp(tenant.now()),
        **{name: report[name] for name in ("verdict", "reason", "signed", "came_back")},
        "verdicts_now": report["counts"],
        **await _rechecks(tenant, claims),
    }
    return Certified(report["receipt"], claims, today)


async def _of_an_empty_search(tenant: Tenant, decision: str) -> Certified | None:
    """It speaks of the moment of the search, and nothing is rechecked."""
    if (receipt := await empty_search_receipt(tenant, decision)) is None:
        return None
    claims = claims_in(receipt)
    today = {"issued_at": timestamp(tenant.now()), "verdict": claims["verdict"], "reason": claims["reason"]}
    return Certified(receipt, claims, today)


async def _rechecks(tenant: Tenant, claims: Mapping[str, Any]) -> dict[str, Any]:
    """From the tombstones that this erasure made, or found and vouched for."""
    found = {
        key: entry.standing
        async for page in tenant.index.scan()
        for key, entry in page
        if entry.standing and claims["decision"] in entry.standing.decisions
    }
    stones = [stone for stone in found.values() if stone is not None]
    rechecks = [
        {
            "due": timestamp(claims["iat"] + wait),
            "done": sum((stone.checked_at or 0) >= (stone.settled_at or stone.at) + wait for stone in stones),
            "of": len(stones),
        }
        for wait in claims.get("rechecks", tenant.schedule.rechecks)
    ]
    others = max(sum(claims["counts"].values()) - len(stones), 0)
    return {"rechecks": rechecks if stones else [], "under_other_decisions": others}
