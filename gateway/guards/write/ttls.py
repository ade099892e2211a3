"""A write's TTL on a store that is known to hold one, or whose reads renew it."""

import asyncio

from gateway.guards.evidence import observation_of
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.match import Observation, ReadOutcome
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Request

# MongoDB's stamps are in milliseconds.
_STAMP_STEP = 0.002


def with_ttl_passed_on(tenant: Tenant, call: Call, job: WriteJob) -> Request:
    """With the TTL of a policy or a header, so that the store ends the record even if no gateway is running.

    The deadline stays the gateway's own: no read renews it, and a store that drops it has broken no promise.
    """
    field, ttls = call.route.ttl, tenant.vendor.ttls
    if not ttls.kept or field is None:
        return call.request
    values = {
        number: value
        for number, asked in enumerate(item.asked for item in job.items)
        if asked.ttl is not None and asked.vendor_ttl is None
        if (value := field.written(ttls.to_pass_on(asked.ttl))) is not None
    }
    return call.with_each_item_given(field.at, values).request


async def reads_move_stamps(tenant: Tenant, kind: Kind, record_id: str, caller: Caller, seen: Observation) -> bool:
    """There the next read would pass for another write, and end the TTL. A store that is not known is tried once."""
    vendor = tenant.vendor
    if vendor.ttls.reads_move_stamps is None and not tenant.observing:
        await asyncio.sleep(_STAMP_STEP)
        renewed = await vendor.renew(kind, record_id, caller) is ReadOutcome.FOUND
        read = await vendor.get(kind, record_id, caller)
        again = observation_of(tenant, read.record, read, by_id=True) if read.record else None
        if renewed and again is not None and again.whole == seen.whole:
            vendor.ttls.reads_move_stamps = again.stamp != seen.stamp
    return bool(vendor.ttls.reads_move_stamps)
