"""Writes and deletes within the application's own Postgres transaction.

The guard's reads share that transaction, so they would prove what a rollback then undoes, and a tombstone would hide a
record that the application has kept.
"""

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.tenant import Tenant
from gateway.rules.selections import Facts, hold_on
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.reading.requests import Call


def admit_uncommitted_write(tenant: Tenant) -> None:
    """A policy that refuses what is not proved does so before anything is stored."""
    if tenant.policy.writes.on_unverified == "block" and not tenant.observing:
        raise Refusal(Reason.NOT_COMMITTED, "Write outside the transaction.")


async def forward_uncommitted(tenant: Tenant, call: Call, *, asks_for_a_mode: bool) -> Answer | None:
    """None in `observe` mode, which hides nothing anyway."""
    if tenant.observing:
        return None
    places = [tenant.profile.labels_in(call.kind, call.record_id(item) or "") for item in call.items()]
    for labels in places:
        tenant.require_owned(labels)
    if hold_on(await standing_holds(tenant), Facts(places)) is not None:
        raise Refusal(Reason.NOT_COMMITTED, "A legal hold needs a copy of it. Delete outside the transaction.")
    if asks_for_a_mode or tenant.policy.forgets.on_unverified == "fail":
        raise Refusal(Reason.NOT_COMMITTED, "Delete outside the transaction.")
    reply = await tenant.vendor.forward(call.request)
    if not reply.ok:
        return Answer(reply)
    decision, judgement = new_id(), unverified(Reason.NOT_COMMITTED)
    for item in call.items():
        line = Decision("forget_unverified", decision, judgement, call.record_id(item), call.route.match, warning=True)
        tenant.audit.log(line)
    return Answer(reply, judgement, decision)
