"""Own calls that are about no single record: polling queued work, and finding where a container keeps its records."""

from gateway.rules.barriers import Acknowledgement
from gateway.rules.costs import poll_gap
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.kinds import Barrier
from gateway.vendors.profile.routes import Route
from gateway.vendors.profile.selectors import holds, select_each
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused


class OperationFailed(Exception):
    pass


async def poll_when_due(
    vendor: Vendor,
    barrier: Barrier,
    acknowledgement: Acknowledgement,
    caller: Caller,
    now: float,
    proof_deadline: float,
) -> Reply | None:
    """However many jobs wait for an operation, and however often they look, its polls back off."""
    operation, next_polls = acknowledgement.handle or "", vendor.next_polls
    if now < next_polls.get(operation, 0.0) and not caller.urgent:
        return None
    next_polls.pop(operation, None)
    if (reply := await poll_once(vendor, barrier, acknowledgement, caller)) is None:
        next_polls[acknowledgement.handle or ""] = now + poll_gap(now - acknowledgement.at, proof_deadline)
    # The first has waited longest, and one that nobody asks about again would stay for good.
    while next_polls and next_polls[first := next(iter(next_polls))] <= now:
        del next_polls[first]
    return reply


async def poll_once(vendor: Vendor, barrier: Barrier, acknowledgement: Acknowledgement, caller: Caller) -> Reply | None:
    """The last reply, if all the mark's operations are done. Those that are leave the mark, one line each."""
    if barrier.poll is None:
        return None
    while True:
        handle, _, others = (acknowledgement.handle or "").partition("\n")
        variables = {"handle": handle, "scope": vendor.profile.scope.variables(caller.labels)}
        try:
            reply = await vendor.send_shared(vendor.build_read(barrier.poll, variables, caller), caller)
        except (VendorError, Unaddressable):
            return None
        if holds(barrier.failed, reply.view):
            raise OperationFailed
        if not holds(barrier.done, reply.view):
            return None
        if not others:
            return reply
        acknowledgement.handle = others


async def scope_of_container(vendor: Vendor, route: Route, selector: Labels, caller: Caller) -> Labels:
    """Raises the vendor's refusal if it will not show the container to this caller."""
    if route.lookup is None:
        return selector
    scope = vendor.profile.scope
    reply = await vendor.send(vendor.build_read(route.lookup, {"scope": scope.variables(selector)}, caller), caller)
    if not reply.ok:
        raise VendorRefused(reply)
    found = select_each(route.lookup.scope, reply.view)
    if not all(isinstance(value, str) and value for value in found.values()):
        raise VendorError(Reason.UNREADABLE_REPLY, "It does not say where the records are kept.", sent=False)
    return found
