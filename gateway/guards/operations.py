"""Polling a vendor's queued operation."""

from gateway.guards.tenant import Tenant
from gateway.rules.barriers import Mark
from gateway.vendors.client import Caller
from gateway.vendors.kinds import Barrier
from gateway.vendors.selectors import holds
from gateway.vendors.templates import Unaddressable
from gateway.vendors.wire import Reply, VendorError


class OperationFailed(Exception):
    pass


async def poll(tenant: Tenant, barrier: Barrier, mark: Mark, caller: Caller) -> Reply | None:
    """Ask once. If the operation is done, note that in the mark and return the reply."""
    if barrier.poll is None:
        return None
    variables = {"handle": mark.handle, "scope": tenant.profile.scope.variables(caller.labels)}
    try:
        reply = await tenant.vendor.send(tenant.vendor.build(barrier.poll, variables, caller), caller)
    except (VendorError, Unaddressable):
        return None
    if holds(barrier.failed, reply.view):
        raise OperationFailed
    if not holds(barrier.done, reply.view):
        return None
    mark.done_at = tenant.now()
    return reply


def is_queued(mark: Mark | None) -> bool:
    return mark is not None and mark.type == "poll" and mark.done_at is None
