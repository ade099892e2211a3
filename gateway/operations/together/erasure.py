"""One erasure in several stores. All are asked before any is touched, and each then has a job of its own."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from gateway.audit.decisions import new_id
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.tenant import Tenant
from gateway.index.stalls import end_stall, stall_of
from gateway.operations.identity import Operator
from gateway.operations.operator import Erasure, preview_erasure, require_may_erase, start_part
from gateway.operations.privacy.criteria import criteria_of
from gateway.operations.privacy.erasures import Report, erasure_report, judgement_in
from gateway.operations.privacy.survey import about_hold
from gateway.operations.together.parts import Part, labelled, on_each, unless_down
from gateway.rules.together import holds_in_the_way
from gateway.rules.verdicts import Reason, Refusal, worst

# One failed call is no outage.
_STALLED_AFTER = 2.0


async def preview(parts: Sequence[Part], operator: Operator, erasure: Erasure) -> Report:
    """Changes nothing."""

    async def of_one(tenant: Tenant) -> Report:
        criteria = criteria_of(tenant, erasure.asked)
        found = await unless_down(preview_erasure(tenant, operator, erasure))
        was_listed = not (found["unreachable"] or found["incomplete"])
        more = holds_in_the_way(await standing_holds(tenant), criteria, was_listed=was_listed)
        holds = [*found.get("legal_holds", ()), *(about_hold(tenant, hold) for hold in more)]
        return found | {"legal_holds": list({hold["id"]: hold for hold in holds}.values())}

    return {"parts": labelled(parts, await on_each(parts, of_one))}


async def start(parts: Sequence[Part], operator: Operator, erasure: Erasure) -> str:
    await on_each(parts, require_may_erase)
    found = (await preview(parts, operator, erasure))["parts"]
    if held := [
        f"{hold['id']} ({hold['reason']}) in {each['store']}" for each in found for hold in each["legal_holds"]
    ]:
        raise Refusal(Reason.LEGAL_HOLD, f"Nothing was erased. Held by: {', '.join(held)}.")
    if erasure.subject is not None and all(map(_has_nothing, found)):
        names = dict.fromkeys(name for each in found for name in each["near"])
        near = f" Did you mean {', '.join(map(repr, names))}?" if names else ""
        advice = "To certify that nothing is held, give the decision of a find to certificate."
        raise Refusal(
            Reason.NOTHING_SELECTED, f"Nothing was erased for the subject {erasure.subject!r}.{near} {advice}"
        )
    decision = new_id()
    await on_each(parts, lambda tenant: start_part(tenant, operator, erasure, decision, len(parts)))
    return decision


def _has_nothing(found: Report) -> bool:
    return not (found["unreachable"] or found["records"] or found["rows"])


async def resume(parts: Sequence[Part], decision: str) -> None:
    """The jobs never stop trying. This drops what they last reported, so that their next try is waited for."""
    await on_each(parts, lambda tenant: tenant.index.transact(lambda txn: end_stall(txn, decision)))


async def report(parts: Sequence[Part], decision: str) -> Report | None:
    """None if no store has such an erasure. It is `running` while a part is neither finished nor stalled."""

    async def of_one(tenant: Tenant) -> Report | None:
        if (found := await erasure_report(tenant, decision)) is None:
            return None
        stall = await stall_of(tenant.index, decision)
        is_stalled = stall is not None and found["stalled"] and tenant.now() > stall.since + _STALLED_AFTER
        return found | {"running": not (found["finished"] or is_stalled)}

    reports = await on_each(parts, of_one)
    if not (found := [each for each in reports if each is not None]):
        return None
    if missing := [part.name for part, each in zip(parts, reports, strict=True) if each is None]:
        raise Refusal(Reason.MALFORMED_REQUEST, f"This erasure has no part in {', '.join(missing)}. Erase there anew.")
    if (stores := found[0]["stores"]) != len(parts):
        raise Refusal(Reason.MALFORMED_REQUEST, f"This erasure has parts in {stores} stores. Name them all.")
    verdict, reason = worst(map(judgement_in, found))
    counts: Counter[str] = Counter()
    for each in found:
        counts.update(each["counts"])
    summary: dict[str, Any] = {"verdict": verdict.value, "reason": reason and reason.value, "counts": dict(counts)}
    progress = {"finished": all(each["finished"] for each in found), "running": any(each["running"] for each in found)}
    return {"decision": decision, **summary, **progress, "parts": labelled(parts, found)}
