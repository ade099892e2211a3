"""The one door to the guards, whatever the wire format."""

import asyncio
from collections.abc import Container
from contextlib import nullcontext, suppress
from functools import partial

from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer, failed, is_failure, read_directives
from gateway.guards.forget_requests import guard_forget
from gateway.guards.observe import observe_write
from gateway.guards.observe_forgets import observe_forget
from gateway.guards.read.guard import guard_read
from gateway.guards.tenant import Tenant
from gateway.guards.write.guard import guard_write
from gateway.rules.verdicts import Judgement, Reason, Refusal, Verdict
from gateway.vendors.calls.purposes import Purpose, purpose
from gateway.vendors.calls.synonyms import resolve_synonyms
from gateway.vendors.profile.routes import FORGETS, WRITES, Action, Route
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import VendorRefused

_PROSE = "It returns text made from memories."


async def guard(
    tenant: Tenant, call: Call, own_headers: CIMultiDict[str], *, may_be_rolled_back: bool = False
) -> Answer:
    """Raises Refusal for a request that never became a job."""
    action = call.route.action
    purpose.set(Purpose.WRITE if action in WRITES else Purpose.FORGET if action in FORGETS else Purpose.READ)
    if not tenant.observing:
        admit_prose(tenant, call)
    if action in FORGETS and not tenant.observing:
        # A forget is dated before its first step in the index.
        await tenant.index.steps.learn_the_time()
    try:
        # An observer stops no request.
        with suppress(Refusal, VendorRefused) if tenant.observing else nullcontext():
            await resolve_synonyms(tenant.vendor, call)
        if action in WRITES:
            directives = replace(read_directives(own_headers), may_be_rolled_back=may_be_rolled_back)
            return await (observe_write if tenant.observing else guard_write)(tenant, call, directives)
        if action in FORGETS:
            return await (observe_forget if tenant.observing else guard_forget)(
                tenant, call, read_directives(own_headers)
            )
        return await guard_read(tenant, call)
    except VendorRefused as refused:
        return Answer(refused.reply)


async def guard_for_a_client(tenant: Tenant, call: Call, own_headers: CIMultiDict[str]) -> Answer:
    """For one at the other end of a connection, which may hang up or cancel at any moment."""
    work = partial(guard, tenant, call, own_headers)
    if call.route.action in (*WRITES, *FORGETS):
        return await tenant.tasks.abandoned.in_turn(call, work)
    # Observing has no job to carry on if the client leaves.
    return await (asyncio.shield(work()) if tenant.observing else work())


def admit_prose(tenant: Tenant, call: Call) -> None:
    """For a guarded route whose reply can also hold text made from memories."""
    if _refuses_prose(tenant) and select(call.route.with_prose, call.view):
        raise Refusal(Reason.ROUTE_FORBIDDEN, _PROSE)


def _refuses_prose(tenant: Tenant) -> bool:
    return tenant.policy.routes.prose == "refuse" or bool(tenant.owns)


def admit_unguarded(
    tenant: Tenant, route: Route | None, call: Call | None = None, own_headers: Container[str] = ()
) -> None:
    """Raises Refusal unless a route that cannot be guarded may pass."""
    routes = tenant.policy.routes
    if route is None:
        refuse, detail = routes.unknown == "refuse" or bool(tenant.owns), "The profile does not know it."
    elif route.action is Action.PROSE:
        refuse, detail = _refuses_prose(tenant), _PROSE
    else:
        refuse, detail = (
            route.action is Action.REFUSE,
            route.because or "It changes or reveals memories in ways that cannot be checked.",
        )
    if refuse:
        raise Refusal(Reason.ROUTE_FORBIDDEN, detail)
    if (route is None or route.action is Action.PROSE) and (
        "Memwarden-TTL" in own_headers or "Memwarden-Forget" in own_headers
    ):
        raise Refusal(Reason.ROUTE_FORBIDDEN, "Memwarden-TTL and Memwarden-Forget could not be honoured on it.")
    if call is not None and call.route.scope:
        tenant.require_owned(call.labels(call.view))


def refuse(tenant: Tenant, route: Route | None, refusal: Refusal) -> Answer:
    """Log a refusal that no guard has logged."""
    action = route.action if route else None
    if is_failure(refusal):
        answer = failed(tenant, new_id(), (route.match if route else None), refusal)
        return answer if action in (*WRITES, *FORGETS) else replace(answer, judgement=None)
    event = "write_refused" if action in WRITES else "forget_refused" if action in FORGETS else "request_refused"
    judgement = Judgement(Verdict.VIOLATED, refusal.reason)
    decision = Decision(
        event, new_id(), judgement, None, (route.match if route else None), {"message": str(refusal)}, warning=True
    )
    tenant.audit.log(decision)
    return Answer(judgement=judgement if event != "request_refused" else None, decision=decision.id, refusal=refusal)
