"""Own calls about many records: merged into a few where the profile says how, and otherwise made a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from gateway.rules.match import ReadOutcome
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.checking_reads import Batchable
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.transports.wire import ReplyTooLarge

T = TypeVar("T")
R = TypeVar("R")
# Chroma Cloud allows ten reads at once in a collection.
AT_ONCE = 10


async def few_at_a_time(work: Callable[[T], Awaitable[R]], items: Sequence[T], at_once: int = AT_ONCE) -> list[R]:
    """The results are in the order of the items. An item that is alone, as it often is, needs no task of its own."""
    if len(items) <= 1:
        return [await work(item) for item in items]
    results: dict[int, R] = {}
    waiting = iter(enumerate(items))

    async def take_turns() -> None:
        for number, item in waiting:
            results[number] = await work(item)

    await asyncio.gather(*(take_turns() for _ in range(min(at_once, len(items)))))
    return [results[number] for number in range(len(items))]


class Address(NamedTuple):
    """A record, as one caller reaches it."""

    kind: Kind
    id: str
    caller: Caller


def in_batches(
    vendor: Vendor, addresses: Sequence[Address], call_of: Callable[[Kind], Batchable | None]
) -> list[list[int]]:
    """The positions of the addresses, in groups whose calls would differ only in the ids that they name."""
    if len(addresses) == 1:
        return [[0]]
    batches: list[list[int]] = []
    filling: dict[Hashable, list[int]] = {}
    requests: dict[Hashable, Hashable | None] = {}
    for number, address in enumerate(addresses):
        call = call_of(address.kind)
        if call is None or call.batch is None:
            batches.append([number])
            continue
        *leading, _ = address.kind.address_of(address.id).values()
        caller = address.caller
        likeness = (address.kind.name, *leading, *caller.labels.items(), *caller.headers.items())
        if likeness not in requests:
            requests[likeness] = _without_ids(vendor, call, address)
        request = requests[likeness] or number
        if request not in filling or len(filling[request]) == call.batch.size:
            filling[request] = []
            batches.append(filling[request])
        filling[request].append(number)
    return batches


def _without_ids(vendor: Vendor, call: Batchable, address: Address) -> Hashable | None:
    """None if the call cannot be made for this address."""
    kind, record_id, caller = address
    try:
        request = vendor.build(call, vendor.variables(kind, record_id, caller.labels), caller, call.naming([]))
    except Unaddressable:
        return None
    if call.batch is not None and call.batch.whole_addresses:
        return kind.name, *request.headers.items()
    return kind.name, request.target, request.body, *request.headers.items()


async def get_all(vendor: Vendor, addresses: Sequence[Address], *, with_expiry: bool = True) -> list[ReadResult]:
    """One read by id for each address."""

    async def get(batch: list[int]) -> list[ReadResult]:
        return await _get(vendor, [addresses[number] for number in batch], with_expiry=with_expiry)

    batches = in_batches(vendor, addresses, lambda kind: kind.get)
    by_number = {
        number: read
        for batch, reads in zip(batches, await few_at_a_time(get, batches), strict=True)
        for number, read in zip(batch, reads, strict=True)
    }
    return [by_number[number] for number in range(len(addresses))]


async def _get(vendor: Vendor, batch: Sequence[Address], *, with_expiry: bool) -> list[ReadResult]:
    kind, first, caller = batch[0]
    if len(batch) == 1:
        return [await vendor.get(kind, first, caller, with_expiry=with_expiry)]
    asked = {kind.key_of(address.id): address.id for address in batch}
    whole = await vendor.get_several(kind, [*asked.values()], caller, with_expiry=with_expiry)
    records = {record.key: record for record in whole.records}
    # If the vendor has led an address to a record of another name, only a read of it alone shows which.
    is_ambiguous = len(records) < len(whole.records) or not records.keys() <= asked.keys()
    if is_ambiguous or isinstance(whole.error, ReplyTooLarge):
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        return [read for half in halves for read in await _get(vendor, half, with_expiry=with_expiry)]
    reads = []
    for address in batch:
        read = ReadResult(whole.outcome, whole.started, whole.position, reply=whole.reply, error=whole.error)
        read.labels = address.caller.labels | vendor.profile.labels_in(kind, address.id)
        if (record := records.get(kind.key_of(address.id))) is not None:
            read.records = [record]
        elif whole.outcome is ReadOutcome.FOUND:
            read.outcome = ReadOutcome.ABSENT
        reads.append(read)
    return reads
