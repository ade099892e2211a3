"""One round of evidence on a write: its operation, its records, and their read-backs."""

from functools import partial
from typing import NamedTuple

from msgspec import Struct

from gateway.guards.evidence import observation_of, poll, without_prefix
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.guards.write.duplicates import find_duplicates
from gateway.guards.write.job import WriteJob
from gateway.guards.write.pieces import look_for_pieces, may_have_pieces, take_shared_pieces
from gateway.guards.write.probe import probe
from gateway.guards.write.request import limits_for
from gateway.guards.write.results import read_results
from gateway.guards.write.ttls import reads_move_stamps
from gateway.guards.write.unnamed_records import look_for
from gateway.rules.items import Item, Written
from gateway.rules.probes import wants_probe
from gateway.rules.readback_evidence import ReadBack
from gateway.rules.scope import Placement, is_owned, keeps, may_see
from gateway.rules.unnamed_records import items_to_look_for
from gateway.rules.write_results import as_acknowledged, owners_of
from gateway.rules.writes import Origin, Resolved, is_documented_widening
from gateway.vendors.calls.batches import Address, few_at_a_time, get_all
from gateway.vendors.calls.polling import OperationFailed
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


class ReadBackWithRecord(ReadBack, kw_only=True):
    record: Record | None = None


class _Reads(NamedTuple):
    scope: ReadResult
    text: ReadResult | None
    in_order: bool
    """The text was read no earlier than the scope."""


class Findings(Struct):
    job: WriteJob
    """A copy, with the records that have been named or found since."""
    read_backs: dict[str, ReadBackWithRecord]


async def observe(tenant: Tenant, job: WriteJob, *, first: bool) -> Findings:
    """The first round asks for no more than an honest vendor's verdict needs."""
    job = job.load(job.dump())
    if job.is_queued and not await _has_run(tenant, job):
        return Findings(job, {})
    await _find_the_unnamed(tenant, job, first=first)
    unproved, by_key = [*{each.key: each for each in job.written if each.is_open}.values()], job.written_by_key()
    reads = await _read_scopes_and_texts(tenant, job, unproved, by_key, first=first)

    async def read_back(number: int) -> ReadBackWithRecord:
        written = unproved[number]
        return await _read_back(tenant, job, written, by_key[written.key], reads[number])

    read_backs = await few_at_a_time(read_back, range(len(unproved)))
    return Findings(job, {written.key: found for written, found in zip(unproved, read_backs, strict=True)})


async def _has_run(tenant: Tenant, job: WriteJob) -> bool:
    barrier, acknowledgement = tenant.profile.kind(job.kind).write_barrier, job.acknowledgement
    assert acknowledgement is not None
    try:
        finished = await poll(tenant, barrier, acknowledgement, job.caller)
    except OperationFailed:
        job.failed, acknowledgement.done_at, finished = True, tenant.now(), None
    written = job.written
    if finished is not None and barrier.results is not None and not written:
        results = read_results(tenant, job, barrier.results, finished.view)
        written, job.stored_nothing = results or [], results == []
    job.written = as_acknowledged(written, job.written, acknowledgement)
    return finished is not None


async def _find_the_unnamed(tenant: Tenant, job: WriteJob, *, first: bool) -> None:
    if job.split:
        if may_have_pieces(tenant, job):
            await look_for_pieces(tenant, job)
        return
    has_results = job.stored_nothing or bool(job.written)
    for number in items_to_look_for(job, first=first):
        await look_for(tenant, job, number, made_none=has_results)
    if job.acknowledged and has_results and tenant.profile.kind(job.kind).drops_duplicates:
        job.written += await find_duplicates(tenant, job)
    if job.stored_nothing and job.items and not job.written and may_have_pieces(tenant, job):
        await take_shared_pieces(tenant, job, own=[])


async def _read_back(
    tenant: Tenant, job: WriteJob, written: Written, candidates: list[Written], reads: _Reads
) -> ReadBackWithRecord:
    """`candidates` are all that have its key."""
    kind, item, (scope, text, in_order) = tenant.profile.kind(job.kind), job.items[written.item], reads
    found = ReadBackWithRecord(scope=scope, text=text, in_order=in_order)
    if text is not None and text.record is not None:
        found.record, found.seen = text.record, observation_of(tenant, text.record, text, by_id=True)
        has_ttl = item.asked.ttl is not None
        if has_ttl and await reads_move_stamps(tenant, kind, written.id, job.caller_for(item), found.seen):
            found.seen.stamp = None
    if scope.resolved is not None:
        await _add_terms(tenant, job, owners_of(job.items, candidates, found.seen)[0], scope.resolved, found)
    return found


async def _read_scopes_and_texts(
    tenant: Tenant, job: WriteJob, unproved: list[Written], by_key: dict[str, list[Written]], *, first: bool
) -> list[_Reads]:
    kind, vendor = tenant.profile.kind(job.kind), tenant.vendor

    async def read_apart(written: Written) -> _Reads:
        needs_text = len(by_key[written.key]) > 1 or _needs_text(tenant, job, written)
        return await _read_apart(tenant, job, written, first=first, needs_text=needs_text)

    if kind.resolve.request is not None:
        return await few_at_a_time(read_apart, unproved)
    addresses = [Address(kind, written.id, job.caller_for(job.items[written.item])) for written in unproved]
    reads = await get_all(vendor, addresses, with_expiry=False)
    timed = (read for read, each in zip(reads, unproved, strict=True) if job.items[each.item].asked.ttl is not None)
    await vendor.read_expiries(kind, [record for read in timed for record in read.records])
    return [_Reads(both, both, in_order=True) for both in map(partial(vendor.resolved_from, kind), reads)]


async def _read_apart(tenant: Tenant, job: WriteJob, written: Written, *, first: bool, needs_text: bool) -> _Reads:
    """Where the scope takes a call of its own."""
    kind, vendor, owner = tenant.profile.kind(job.kind), tenant.vendor, job.caller_for(job.items[written.item])
    if not first:
        scope, text = await vendor.resolve(kind, written.id, owner), await vendor.get(kind, written.id, owner)
        return _Reads(scope, text, in_order=(text.position or 0) >= (scope.position or 0))
    if needs_text:
        scope, text = await together([vendor.resolve(kind, written.id, owner), vendor.get(kind, written.id, owner)])
        return _Reads(scope, text, in_order=False)
    return _Reads(await vendor.resolve(kind, written.id, owner), None, in_order=False)


async def _add_terms(
    tenant: Tenant, job: WriteJob, written: Written, resolved: Resolved, found: ReadBackWithRecord
) -> None:
    """The record's scope and lifetime, and the probe if one is wanted."""
    kind, item, shown = tenant.profile.kind(job.kind), job.items[written.item], found.record
    if resolved.placement is not None and shown is not None and shown.key != kind.key_of(written.id):
        resolved.placement = without_prefix(tenant, resolved.placement, item.asked.placement.labels)
    found.resolved, found.permitted = resolved, _permitted_widening(tenant, item, resolved.placement)
    # Where every write passes through the gateway, no other writer can have used its id.
    found.may_be_contested = item.id is not None and not tenant.policy.exclusive
    found.others_have_written = found.may_be_contested and _others_have_written(tenant, written, found.scope.position)
    found.has_another_owner = _has_another_owner(tenant, item, resolved.placement)
    if kind.sliding_ttl and item.asked.vendor_ttl is not None:
        found.renews_to = tenant.vendor.ttls.once_renewed(item.asked.vendor_ttl)
    if written.acknowledgement is not None and _wants_probe(tenant, kind, item):
        placement = found.permitted or item.asked.placement
        found.probe = await probe(tenant, job, written, shown, placement, written.acknowledgement)


def _others_have_written(tenant: Tenant, written: Written, read_at: int | None) -> bool:
    log, acknowledgement = tenant.vendor.own_mutations, written.acknowledgement
    written_at = acknowledgement.position if acknowledgement else None
    if log is None or written_at is None or read_at is None:
        return False
    return log.others_between(written_at, read_at) > 0


def _has_another_owner(tenant: Tenant, item: Item, resolved: Placement | None) -> bool:
    if resolved is None:
        return False
    owner_of = tenant.profile.scope.owner_of
    return not may_see(owner_of(item.asked.placement.labels), owner_of(resolved.labels), "conflict")


def _wants_probe(tenant: Tenant, kind: Kind, item: Item) -> bool:
    is_the_only_check = not kind.resolve.scope and bool(kind.probes)
    return wants_probe(tenant.policy.writes.probe, item, is_the_only_check=is_the_only_check)


def _needs_text(tenant: Tenant, job: WriteJob, written: Written) -> bool:
    """An overwrite may have been dropped, and an expiry deletes only text that the index knows."""
    item, kind = job.items[written.item], tenant.profile.kind(job.kind)
    plain = written.origin is Origin.CREATED and not written.text_unknown
    return not plain or item.asked.ttl is not None or kind.record.stamp is not None


def _permitted_widening(tenant: Tenant, item: Item, resolved: Placement | None) -> Placement | None:
    asked = item.asked.placement.scope
    if resolved is None or keeps(asked, resolved.scope):
        return None
    allowed = limits_for(tenant, resolved).allowed and is_owned(resolved.scope, tenant.owns)
    promoted = item.asked.may_promote and keeps(resolved.scope, asked) and allowed
    return resolved if promoted or is_documented_widening(asked, resolved.scope, item.may_drop) else None
