"""Naming the record of a write whose caller has not, where the vendor would make an id and keep it to itself."""

import uuid

from gateway import ambient
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.bodies import encode
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import without_byte_headers


def supply_ids(call: Call) -> set[str]:
    """Changes the call and its request. Gives the ids of the records that it has named."""
    spec = call.route.supplies_id
    if spec is None or select(spec.unless, call.view):
        return set()
    views = [view for view in call.items() if isinstance(view["item"], dict) and view["item"].get(spec.field) is None]
    if not views:
        return set()
    shared = _new_id() if select(spec.shared, call.view) else None
    for view in views:
        view["item"][spec.field] = shared or _new_id()
    call.request.headers = without_byte_headers(call.request.headers)
    call.request.body = encode(call.view["body"])
    return {call.required_id(view) for view in views}


def _new_id() -> str:
    return str(uuid.UUID(ambient.unique_hex(16), version=4))
