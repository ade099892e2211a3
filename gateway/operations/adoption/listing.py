"""Reading a vendor's listing with an operator's rights, and judging what is on it."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

from gateway.guards.tenant import Tenant
from gateway.rules.scope import Placement
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record

T = TypeVar("T")


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def listing_of(tenant: Tenant, kind: Kind, caller: Caller, start: Any = None) -> AsyncIterator[ReadResult]:
    """The pages that the vendor lists for the caller's own labels. The kind must have a listing."""
    labels = caller.labels
    address = {name: value for name, value in labels.items() if name in kind.record.address}
    variables = tenant.vendor.variables(kind, None, labels) | address
    return tenant.vendor.lists.pages(kind, kind.surfaces[kind.listing or ""], variables, caller, start)


async def placement_of(tenant: Tenant, record: Record, caller: Caller) -> Placement | ReadOutcome:
    """Whose a listed record is; or what the read-back saw, if it did not say."""
    kind, scope, stated = record.kind, tenant.profile.scope, tenant.vendor.records.labels_of(record)
    if stated is not None and kind.resolve.level is None:
        return scope.place(stated)
    if kind.resolve.scope:
        read = await tenant.vendor.resolve(kind, record.id, caller)
        return (read.resolved and read.resolved.placement) or read.outcome
    if scope.owner_of(in_the_id := tenant.profile.labels_in(kind, record.id)):
        return scope.place(in_the_id)
    # All that is known is a context that can see it.
    labels = scope.without_filters(caller.labels)
    return Placement(labels=labels, shared=tuple(labels))
