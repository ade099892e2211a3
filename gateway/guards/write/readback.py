"""One round of evidence on a write: its operation, its records, and their read-backs."""

from msgspec import Struct

from gateway.guards.evidence import observation_of, poll, without_prefix
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.guards.write.duplicates import find_duplicates
from gateway.guards.write.job import WriteJob
from gateway.guards.write.probe import probe
from gateway.guards.write.request import limits_for
from gateway.guards.write.results import read_results
from gateway.guards.write.ttls import reads_move_stamps
from gateway.guards.write.unnamed_records import look_for, look_for_pieces
from gateway.rules.items import Item, Written
from gateway.rules.probes import wants_probe
from gateway.rules.readback import ReadBack
from gateway.rules.scope import Placement, is_owned, keeps
from gateway.rules.unnamed_records import items_to_look_for
from gateway.rules.write_results import as_acknowledged, owners_of
from gateway.rules.writes import Origin, Resolved, is_documented_widening
from gateway.vendors.calls.polling import OperationFailed
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


class ReadBackWithRecord(ReadBack, kw_only=True):
    record: Record | None = None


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
    unproved = {written.key: written for written in job.written if written.is_open}
    read_backs = await together(_read_back(tenant, job, written, first=first) for written in unproved.values())
    return Findings(job, dict(zip(unproved, read_backs, strict=True)))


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
        return await look_for_pieces(tenant, job)
    has_results = job.stored_nothing or bool(job.written)
    for number in items_to_look_for(job, first=first):
        await look_for(tenant, job, number, made_none=has_results)
    if job.acknowledged and has_results and tenant.profile.kind(job.kind).drops_duplicates:
        job.written += await find_duplicates(tenant, job)
    return None


async def _read_back(tenant: Tenant, job: WriteJob, written: Written, *, first: bool) -> ReadBackWithRecord:
    kind, item = tenant.profile.kind(job.kind), job.items[written.item]
    scope, text, in_order = await _read_scope_and_text(tenant, job, written, first=first)
    found = ReadBackWithRecord(scope=scope, text=text, in_order=in_order)
    if text is not None and text.record is not None:
        found.record, found.seen = text.record, observation_of(tenant, text.record, text, by_id=True)
        has_ttl = item.asked.ttl is not None
        if has_ttl and await reads_move_stamps(tenant, kind, written.id, job.caller_for(item), found.seen):
            found.seen.stamp = None
    if scope.resolved is not None:
        await _add_terms(tenant, job, owners_of(job, written.key, found.seen)[0], scope.resolved, found)
    return found


async def _read_scope_and_text(
    tenant: Tenant, job: WriteJob, written: Written, *, first: bool
) -> tuple[ReadResult, ReadResult | None, bool]:
    """The last says that the text was read no earlier than the scope."""
    kind, vendor, item = tenant.profile.kind(job.kind), tenant.vendor, job.items[written.item]
    owner = job.caller_for(item)
    if kind.resolve.request is None:
        both = await vendor.resolve(kind, written.id, owner, with_expiry=item.asked.ttl is not None)
        return both, both, True
    if not first:
        scope, text = await vendor.resolve(kind, written.id, owner), await vendor.get(kind, written.id, owner)
        return scope, text, (text.position or 0) >= (scope.position or 0)
    if _needs_text(tenant, job, written):
        scope, text = await together([vendor.resolve(kind, written.id, owner), vendor.get(kind, written.id, owner)])
        return scope, text, False
    return await vendor.resolve(kind, written.id, owner), None, False


async def _add_terms(
    tenant: Tenant, job: WriteJob, written: Written, resolved: Resolved, found: ReadBackWithRecord
) -> None:
    """The record's scope and lifetime, and the probe if one is wanted."""
    kind, item, shown = tenant.profile.kind(job.kind), job.items[written.item], found.record
    if resolved.placement is not None and shown is not None and shown.key != kind.key_of(written.id):
        resolved.placement = without_prefix(tenant, resolved.placement, item.asked.placement.labels)
    found.resolved, found.permitted = resolved, _permitted_widening(tenant, item, resolved.placement)
    if kind.sliding_ttl and item.asked.vendor_ttl is not None:
        found.renews_to = tenant.vendor.ttls.once_renewed(item.asked.vendor_ttl)
    if written.acknowledgement is not None and _wants_probe(tenant, kind, item):
        placement = found.permitted or item.asked.placement
        found.probe = await probe(tenant, job, written, shown, placement, written.acknowledgement)


def _wants_probe(tenant: Tenant, kind: Kind, item: Item) -> bool:
    is_the_only_check = not kind.resolve.scope and bool(kind.probes)
    return wants_probe(tenant.policy.writes.probe, item, is_the_only_check=is_the_only_check)


def _needs_text(tenant: Tenant, job: WriteJob, written: Written) -> bool:
    """An overwrite may have been dropped, and an expiry deletes only text that the index knows."""
    item, kind = job.items[written.item], tenant.profile.kind(job.kind)
    plain = written.origin is Origin.CREATED and not written.text_unknown and not job.is_ambiguous(written)
    return not plain or item.asked.ttl is not None or kind.record.stamp is not None


def _permitted_widening(tenant: Tenant, item: Item, resolved: Placement | None) -> Placement | None:
    asked = item.asked.placement.scope
    if resolved is None or keeps(asked, resolved.scope):
        return None
    allowed = limits_for(tenant, resolved).allowed and is_owned(resolved.scope, tenant.owns)
    promoted = item.asked.may_promote and keeps(resolved.scope, asked) and allowed
    return resolved if promoted or is_documented_widening(asked, resolved.scope, item.may_drop) else None
