"""The receipt of a search that found nothing, so that "we hold nothing on this person" can be certified."""

from collections.abc import Iterable, Mapping
from typing import Any

from gateway.audit.decisions import timestamp
from gateway.guards.forget.receipts import NEVER_CHECKED
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.operations.identity import Operator
from gateway.operations.operator import claims_in
from gateway.rules.coverage import Gap, as_claims
from gateway.rules.records import Tombstone, unique
from gateway.rules.verdicts import PENDING, Judgement, Reason, Verdict, is_clean, unverified, worst

_NO_SURFACE = "The vendor keeps this, and no storage surface in the policy reaches it."
_OWN_RECORDS = "the gateway's ledger and tombstones, which hold names and ids of earlier requests, and no memory text"


async def attest_empty_search(
    tenant: Tenant, operator: Operator, export: Mapping[str, Any], tombstones: Iterable[Tombstone], asked_at: float
) -> str:
    """`export` is what `find` gives, and `tombstones` are those that it met in the selection."""
    # A record whose forget was not proved may be at the vendor, although no list shows it.
    doubts = [stone.judgement or PENDING for stone in tombstones if not is_clean(stone.judgement)]
    if export["incomplete"]:
        doubts.append(unverified(export["incomplete"]))
    kept = [Gap(place=place, advice=_NO_SURFACE) for place in export["out_of_reach"]]
    not_covered = [*export["not_covered"], *as_claims(kept)]
    doubts += [Judgement(Verdict.PARTIAL, Reason(gap["reason"])) for gap in not_covered]
    verdict, reason = worst(doubts, default=Judgement(Verdict.ABSENT, Reason.NOTHING_SELECTED))
    claims = {
        "verdict": verdict,
        "reason": reason,
        "found_nothing": True,
        "actor": operator.signature,
        "stated_reason": None,
        "asked_at": timestamp(asked_at),
        "selection": export["selection"],
        "near": export["near"],
        "not_covered": not_covered,
        "not_checked": unique(
            NEVER_CHECKED, *(kind.unchecked for kind in tenant.profile.kinds.values()), [_OWN_RECORDS]
        ),
    }

    def issue(txn: Transaction) -> str:
        receipt = tenant.audit.issue_receipt(txn, export["decision"], claims)
        tenant.audit.append(txn, "receipt", {"decision": export["decision"], "receipt": receipt})
        return receipt

    return await tenant.index.transact(issue)


async def empty_search_receipt(tenant: Tenant, decision: str) -> str | None:
    """None unless the decision is a search that found nothing."""
    receipts = await tenant.audit.trail.receipts(decision)
    return receipts[0] if receipts and claims_in(receipts[0]).get("found_nothing") else None
