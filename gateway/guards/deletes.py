"""Every delete and overwrite that the gateway itself sends. Each needs an authority that `may_delete` has given."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from gateway import ambient
from gateway.guards.tenant import Tenant
from gateway.rules.authority import Authority, Cause, StoreFacts, may_delete
from gateway.rules.forget.actions import Mutation
from gateway.rules.scope import Labels
from gateway.rules.text import marker_for
from gateway.vendors.calls.batches import Address, few_at_a_time, in_batches
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.records import Record
from gateway.vendors.storage.surface import Row, Storage, Trace
from gateway.vendors.transports.wire import Reply, Request, VendorError

Sent = Reply | VendorError | None
"""None if the profile cannot express the call."""


def _require(authority: Authority | None) -> None:
    if authority is None:
        raise PermissionError("a delete without an authority")


def authority_without_a_record(tenant: Tenant, cause: Cause, deadline: float | None = None) -> Authority | None:
    return may_delete(cause, None, None, StoreFacts(tenant.lag), tenant.now(), deadline=deadline)


def marker_variables(tombstone: str) -> dict[str, str]:
    return {"marker": marker_for(tombstone), "decision": tombstone}


async def send_mutations(
    tenant: Tenant, mutations: Sequence[Mutation], caller: Caller, unchanged: Mapping[str, Record]
) -> list[Sent]:
    """By key, `unchanged` has the records that are to go only if they still are as a read has just shown them."""
    for mutation in mutations:
        _require(mutation.authority)
    batches = _batches(tenant, mutations, caller, unchanged)

    async def send(batch: list[int]) -> Sent:
        first = mutations[batch[0]]
        owner = caller.acting_as(first.target.labels)
        try:
            request = _request(tenant, [mutations[n] for n in batch], owner, unchanged.get(first.target.key))
            return None if request is None else await tenant.vendor.send(request, owner)
        except VendorError as error:
            return error
        except Unaddressable:
            return None

    replies: list[Sent] = [None] * len(mutations)
    for batch, reply in zip(batches, await few_at_a_time(send, batches), strict=True):
        for number in batch:
            replies[number] = reply
    return replies


def _batches(
    tenant: Tenant, mutations: Sequence[Mutation], caller: Caller, unchanged: Mapping[str, Record]
) -> list[list[int]]:
    """The positions of the mutations that share a call. An overwrite or a conditional delete has one of its own."""
    alone, plain, addresses = [], [], []
    for number, mutation in enumerate(mutations):
        target, kind = mutation.target, tenant.profile.kind(mutation.target.kind)
        is_conditional = target.key in unchanged and kind.delete is not None and kind.delete.only_if
        if mutation.at_vendor != "deleted" or is_conditional:
            alone.append([number])
        else:
            plain.append(number)
            addresses.append(Address(kind, mutation.address, caller.acting_as(target.labels)))
    return [[plain[at] for at in batch] for batch in in_batches(tenant.vendor, addresses, lambda it: it.delete)] + alone


def _request(tenant: Tenant, batch: Sequence[Mutation], caller: Caller, unchanged: Record | None) -> Request | None:
    first, vendor = batch[0], tenant.vendor
    kind = tenant.profile.kind(first.target.kind)
    variables = vendor.variables(kind, first.address, caller.labels, **marker_variables(first.tombstone))
    if first.at_vendor != "deleted":
        return None if kind.tombstone is None else vendor.build(kind.tombstone, variables, caller)
    if kind.delete is None:
        return None
    parts: dict[str, Any] = {}
    if len(batch) > 1:
        parts = kind.delete.naming(kind.address_of(mutation.address) for mutation in batch)
    elif unchanged is not None:
        parts = kind.delete.conditions(variables | {"record": unchanged.document})
    return vendor.build(kind.delete, variables, caller, parts)


async def delete_nothing(
    tenant: Tenant, kind: Kind, caller: Caller, scope: Labels, authority: Authority | None
) -> Reply | None:
    """An id that nothing has is deleted, for the sake of the log position in the reply."""
    _require(authority)
    if kind.delete is None:
        return None
    nobody = f"memwarden-barrier-{ambient.unique_hex(16)}"
    *leading, _ = kind.record.address
    record_id = kind.id_of([*(scope.get(part, nobody) for part in leading), nobody])
    request = tenant.vendor.build(kind.delete, tenant.vendor.variables(kind, record_id, scope), caller)
    return await tenant.vendor.send(request, caller)


def overwrite_with_a_copy(
    tenant: Tenant, kind: Kind, variables: Mapping[str, Any], caller: Caller, authority: Authority | None
) -> Request:
    """The request that restores a record. It is for the write guard to send."""
    _require(authority)
    assert kind.restore is not None
    return tenant.vendor.build(kind.restore, variables, caller)


async def purge_traces(storage: Storage, traces: Sequence[tuple[Trace, Authority]]) -> None:
    for _, authority in traces:
        _require(authority)
    await asyncio.to_thread(storage.purge, [trace for trace, _ in traces])


async def purge_rows(storage: Storage, rows: Sequence[Row], authority: Authority | None) -> None:
    _require(authority)
    await asyncio.to_thread(storage.purge_rows, rows)
