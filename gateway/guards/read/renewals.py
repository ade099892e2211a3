"""Reads on a store that still has expired rows. A read that renews TTLs would give those a new life."""

from gateway.guards.read.filter import Filter, Judged
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.rules.match import ReadOutcome
from gateway.rules.scope import Labels
from gateway.vendors.reading.requests import Call


async def may_meet_expired_rows(tenant: Tenant, call: Call, query: Labels) -> bool:
    expiries = tenant.vendor.expiries_of(call.kind)
    return expiries is not None and not tenant.observing and await expiries.may_have_expired_rows(query)


def without_renewal(call: Call) -> Call:
    part = "body" if call.request.body else "query"
    return call.amended({f"{part}.{call.kind.renewal_switch}": False})


async def renew_the_served(reading: Filter, served: list[Judged], asked: str | None) -> None:
    """As the client's own read would have. `asked` is the id of a read by id."""
    call, vendor = reading.call, reading.tenant.vendor
    caller = vendor.caller_of(call.request, reading.reader).for_a_client()
    addresses = [asked or each.callers_address for each in served if each.may_expire]
    outcomes = await together(vendor.renew(call.kind, address, caller) for address in addresses)
    if any(outcome is not ReadOutcome.FOUND for outcome in outcomes):
        # A record that is in use must not lapse, even if an expired one lives on for that.
        await vendor.send(call.request, caller)
