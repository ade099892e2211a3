"""Where a vendor takes several names for one scope, the gateway goes by the one that records state."""

from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.selectors import holds, select
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import VendorError, VendorRefused

MOST_REMEMBERED = 10_000


async def resolve_synonyms(vendor: Vendor, call: Call) -> None:
    """Raises the vendor's refusal if it will not say: under a synonym, a good write would pass for a widened one."""
    for dimension in vendor.profile.scope.synonyms.keys() & call.route.scope.keys():
        for labels in map(call.labels, [call.view, *call.items()]):
            if dimension in labels and (name := (dimension, labels[dimension])) not in call.stated_names:
                caller = vendor.caller_of(call.request, labels).for_a_client()
                call.stated_names[name] = await _stated_name(vendor, dimension, caller)


async def _stated_name(vendor: Vendor, dimension: str, caller: Caller) -> str:
    known, given = vendor.stated_names, caller.labels[dimension]
    # In another account the name may mean something else.
    key = dimension, given, hash(frozenset(vendor.credential_of(caller).items()))
    if (name := known.pop(key, None) or await _ask(vendor, dimension, caller)) is None:
        return given
    known[key] = name
    if len(known) > MOST_REMEMBERED:
        del known[next(iter(known))]
    return name


async def _ask(vendor: Vendor, dimension: str, caller: Caller) -> str | None:
    """None if there is no such scope. The vendor then answers the request itself."""
    scope = vendor.profile.scope
    lookup = scope.synonyms[dimension]
    try:
        reply = await vendor.send(vendor.build_read(lookup, {"scope": scope.variables(caller.labels)}, caller), caller)
    except Unaddressable:
        return None
    if holds(lookup.absent, reply.view):
        return None
    if not reply.ok:
        raise VendorRefused(reply)
    if not isinstance(name := select(lookup.name, reply.view), str) or not name:
        raise VendorError(Reason.UNREADABLE_REPLY, f"It does not say which {dimension} is meant.", sent=False)
    return name
