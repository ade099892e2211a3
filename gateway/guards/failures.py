"""Requests that ended without a ruling, because the vendor or the gateway could not serve."""

from gateway.audit.decisions import Decision
from gateway.guards.answers import Answer
from gateway.guards.tenant import Tenant
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.wire import VendorError

_OWN_FAILURES = (Reason.INDEX_UNAVAILABLE, Reason.RECORD_BUSY, Reason.OVERLOADED, Reason.INTERNAL_ERROR)


def is_failure(refusal: Refusal) -> bool:
    return isinstance(refusal, VendorError) or refusal.reason in _OWN_FAILURES


def failed(tenant: Tenant, decision: str, route: str | None, refusal: Refusal) -> Answer:
    judgement = unverified(refusal.reason)
    tenant.audit.log(
        Decision("request_failed", decision, judgement, None, route, {"message": str(refusal)}, warning=True)
    )
    return Answer(judgement=judgement, decision=decision, refusal=refusal)
