"""Sending a forget to the vendor: the caller's own request, its rewrite into a tombstone, or a delete."""

import asyncio
from dataclasses import dataclass

from gateway.guards.evidence import observation_of
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.legal_holds import keep_a_late_copy
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.barriers import Acknowledgement
from gateway.rules.match import match
from gateway.rules.plans import Plan
from gateway.rules.targets import Target
from gateway.rules.text import marker_for
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.templates import RequestTemplate, Unaddressable
from gateway.vendors.transports.wire import ConnectionDropped, Reply, VendorError, VendorRefused

_SERVER_ERRORS_BEFORE_GIVING_UP = 3
REFUSED, UNANSWERED = "refused", "unanswered"
"""What a sweep tells its batches in place of a mark."""


@dataclass(slots=True)
class Sent:
    """How the vendor took a round of mutations."""

    reply: Reply | None = None
    """To the caller's own request, if that was forwarded."""
    refusal: Reply | None = None
    failure: VendorError | VendorRefused | None = None
    """Something may or may not have been applied."""


def marker_variables(target: Target) -> dict[str, str | None]:
    return {"marker": marker_for(target.tombstone or ""), "decision": target.tombstone}


async def send(run: Run[ForgetJob], *, resumed: bool) -> Sent:
    """Returns once the vendor has accepted or refused each target; those it accepted have a mark."""
    tenant, job = run.tenant, run.job
    if job.part_of_bulk_request:
        return await _await_the_sweep(tenant, job)
    give_up_at, server_errors = tenant.now() + tenant.policy.proof_deadline, 0
    for attempt, pause in enumerate(pauses(0.2)):
        again = resumed or attempt > 0
        sent = Sent(failure=await _spare_new_content(run, again=again))
        if sent.failure is None:
            await run.before_mutation()
            sent = await _send_once(tenant, job, again=again)
        if sent.failure is None:
            return sent
        unsent = isinstance(sent.failure, VendorError) and not sent.failure.sent
        if job.original is not None:
            if unsent and not again and not any(target.acknowledgement for target in job.targets):
                raise sent.failure
            # A client's own HTTP library would send a dropped DELETE again unnoticed, so it waits for the second try.
            if again or not (isinstance(sent.failure, ConnectionDropped) and sent.failure.method == "DELETE"):
                run.conclude(sent.failure)
        for target in _unaccepted(job):
            target.unanswered |= not unsent
        server_errors += isinstance(sent.failure, VendorRefused) and job.original is not None
        if tenant.now() > give_up_at or server_errors >= _SERVER_ERRORS_BEFORE_GIVING_UP:
            break
        await wait_for_barrier(pause)
    for target in _unaccepted(job):
        target.doubt = Reason.OUTCOME_UNKNOWN
    return sent


async def _await_the_sweep(tenant: Tenant, job: ForgetJob) -> Sent:
    state, waits = SweepState(tenant.index, job.sweep or ""), pauses(0.005, 0.2)
    while (answer := await state.answer()) is None:
        await asyncio.sleep(next(waits))
    for target in _unaccepted(job):
        target.unanswered = answer == UNANSWERED
        if answer not in (REFUSED, UNANSWERED):
            target.acknowledgement, target.sent, target.doomed = Acknowledgement.load(answer), 1, ()
    if answer in (REFUSED, UNANSWERED):
        raise Refusal(Reason.OUTCOME_UNKNOWN)
    return Sent()


def _unaccepted(job: ForgetJob) -> list[Target]:
    return [target for target in job.targets if target.active and target.doomed]


async def _spare_new_content(run: Run[ForgetJob], *, again: bool) -> VendorError | None:
    """If time has passed since the first read, or a later one showed other text, the address may have been written."""
    tenant, job, shown = run.tenant, run.job, {}
    for target in (each for each in _unaccepted(job) if again or each.doubt is Reason.OTHER_CONTENT):
        read = await tenant.vendor.get(tenant.profile.kind(target.kind), target.id, job.caller_for(target))
        if read.outcome is ReadOutcome.OUTAGE:
            return VendorError(Reason.VENDOR_UNREACHABLE, sent=False)
        seen = read.record and observation_of(tenant, read.record, read, by_id=True)
        if seen and (seen.key != target.key or not (seen.marker or match(seen, target.entry, tenant.lag).versions)):
            target.plan, target.doubt = Plan.SKIP, Reason.OTHER_CONTENT
        elif seen and seen.fingerprint not in map(tenant.fingerprints.of_text, target.texts):
            shown[target.key] = read.record

    def keep_copies(txn: Transaction, job: ForgetJob) -> None:
        for target in job.targets:
            keep_a_late_copy(txn, tenant, job, target, shown.get(target.key))

    if shown:
        await run.commit(keep_copies)
    return None


async def _send_once(tenant: Tenant, job: ForgetJob, *, again: bool) -> Sent:
    sent = Sent()
    own = [target for target in _unaccepted(job) if job.original is None or target.at_vendor != "deleted"]
    await together(_send_for(tenant, job, target, sent) for target in own)
    rest = [target for target in _unaccepted(job) if target.at_vendor == "deleted"]
    if job.original is None or sent.failure is not None or not rest:
        return sent
    if any(target.plan is Plan.SKIP for target in job.targets):
        # The caller's request would take the new content too, and no other request is the caller's.
        for target in rest:
            target.plan, target.doubt = Plan.UNREACHABLE, Reason.OUTCOME_UNKNOWN
        return sent
    try:
        reply = await tenant.vendor.forward(job.original.request())
    except VendorError as error:
        return Sent(failure=error)
    route = next((route for route in tenant.profile.routes if route.match == job.route), None)
    accepted = reply.ok if route is None else route.accepts(reply)
    for target in [target for target in job.targets if target.active] if accepted else rest:
        # "Not found" is no refusal where an earlier try, or a write that has yet to land, explains it.
        awaited = target.plan is Plan.FORGET and any(each.may_land(tenant.now()) for each in target.entry.versions)
        target.at_vendor = "deleted"
        _note(tenant, target, reply, sent, accepted=accepted or (reply.status == 404 and (again or awaited)))
    sent.reply = reply if accepted or not again else None
    return sent


def _note(tenant: Tenant, target: Target, reply: Reply, sent: Sent, *, accepted: bool) -> None:
    if reply.status >= 500:
        sent.failure = VendorRefused(reply)
    elif accepted:
        target.acknowledgement = tenant.vendor.acknowledgement(tenant.profile.kind(target.kind).forget_barrier, reply)
        target.sent, target.doomed = target.sent + 1, ()
    else:
        sent.refusal, target.plan = reply, Plan.UNREACHABLE


async def _send_for(tenant: Tenant, job: ForgetJob, target: Target, sent: Sent) -> None:
    try:
        replies = [await mutate(tenant, job, target, address) for address in target.doomed]
    except VendorError as error:
        sent.failure = error
        return
    if (reply := replies[-1]) is None:
        target.plan = Plan.UNREACHABLE if job.original is None else target.plan
    elif reply.status == 429 and job.original is None:
        sent.failure = VendorRefused(reply)
    else:
        if reply.ok and target.at_vendor != "deleted" and target.missed:
            # The vendor could overwrite it, so it did exist.
            target.plan, target.missed = Plan.FORGET, False
        _note(tenant, target, reply, sent, accepted=reply.ok or reply.status == 404)


async def mutate(tenant: Tenant, job: ForgetJob, target: Target, address: str) -> Reply | None:
    """A rewrite that the vendor will not have becomes a delete. None if that is for the caller's own request to do."""
    kind = tenant.profile.kind(target.kind)
    if target.at_vendor != "deleted":
        reply = await _call(tenant, job, target, kind.tombstone, address)
        if reply is not None and (reply.ok or reply.is_outage):
            return reply
        target.at_vendor = "deleted" if address == target.id else target.at_vendor
    unauthorised = job.original is not None and job.phase != "checking"
    return None if unauthorised else await _call(tenant, job, target, kind.delete, address)


async def _call(
    tenant: Tenant, job: ForgetJob, target: Target, template: RequestTemplate | None, address: str
) -> Reply | None:
    if template is None:
        return None
    vendor, caller = tenant.vendor, job.caller_for(target)
    variables = vendor.variables(tenant.profile.kind(target.kind), address, target.labels, **marker_variables(target))
    try:
        return await vendor.send(vendor.build(template, variables, caller), caller)
    except Unaddressable:
        return None
