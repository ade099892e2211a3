"""One certificate for several stores. Each store seals the whole page, with its own key."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gateway.audit.sealed_pages import with_seal
from gateway.guards.tenant import Tenant
from gateway.operations.privacy.certificate import certified_by, seal_page
from gateway.operations.privacy.certificate_page import page_of_several
from gateway.operations.privacy.erasures import judgement_in
from gateway.operations.together.erasure import report
from gateway.operations.together.parts import Part, labelled, on_each
from gateway.rules.verdicts import Reason, Refusal, worst


async def certificate(parts: Sequence[Part], decision: str) -> dict[str, Any] | None:
    """None if the decision is neither an erasure nor a search that found nothing."""
    # It refuses a choice of stores that would leave a part out.
    await report(parts, decision)
    found = await on_each(parts, lambda tenant: certified_by(tenant, decision))
    by_store = {part.name: each for part, each in zip(parts, found, strict=True) if each is not None}
    if not by_store:
        return None
    if others := [part.name for part in parts if part.name not in by_store]:
        cause = f"This search found something, or was not made, in {', '.join(others)}."
        raise Refusal(Reason.MALFORMED_REQUEST, cause)
    verdict, reason = worst(judgement_in(each.today) for each in by_store.values())
    html = page = page_of_several(by_store, verdict)
    for part in parts:
        place = {"store": part.name, "stores": list(by_store)}
        html = with_seal(html, await part.run(partial(seal_page, certified=by_store[part.name], page=page, more=place)))
    certified = labelled(parts, [{**each.today, "receipt": each.receipt} for each in by_store.values()])
    return {"decision": decision, "verdict": verdict, "reason": reason, "parts": certified, "html": html}


async def public_keys(parts: Sequence[Part]) -> dict[str, Any]:
    """One key set that verifies what any of the stores has signed."""

    async def of_one(tenant: Tenant) -> list[dict[str, str]]:
        return list(tenant.keyring.jwks()["keys"])

    return {"keys": list({key["kid"]: key for keys in await on_each(parts, of_one) for key in keys}.values())}
