"""The negative probe: look for a record as a principal who must not see it."""

import asyncio

from msgspec.structs import replace

from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.barriers import Acknowledgement, BarrierStatus
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.items import Item, Written
from gateway.rules.scope import Placement
from gateway.rules.versions import was_held_more_widely
from gateway.rules.writes import Origin, Probe
from gateway.vendors.calls.client import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


def wants_probe(tenant: Tenant, kind: Kind, item: Item) -> bool:
    when = tenant.policy.writes.probe
    # A header may tighten policy, so a sensitive record is probed even under `never`.
    return when == "always" or item.sensitive or (when != "never" and not kind.resolve.scope and bool(kind.probes))


async def probe(
    tenant: Tenant,
    job: WriteJob,
    written: Written,
    shown: Record | None,
    placement: Placement,
    acknowledgement: Acknowledgement,
) -> Probe | None:
    """None if it is too early to tell."""
    kind, item = tenant.profile.kind(job.kind), job.items[written.item]
    owner = job.caller_for(item)
    if shown is not None:
        # The outsider looks for the record as the vendor keeps it.
        fingerprint = tenant.fingerprints.of_text(shown.content)
        written, item = replace(written, key=shown.key), replace(item, content=shown.content, fingerprint=fingerprint)
    sibling = tenant.profile.scope.sibling(placement)
    outsiders = [] if sibling is None else [owner.acting_as(sibling)]
    if placement.scope and (credential := tenant.policy.upstream.probe_credential):
        outsiders.append(
            tenant.vendor.with_credential(owner, {name: v.get_secret_value() for name, v in credential.items()})
        )
    if not outsiders:
        return Probe.NOT_NEEDED
    askable = [name for name in kind.probes if name == BY_ID or item.content or not kind.surfaces[name].needs_content]
    if not askable:
        return Probe.INCONCLUSIVE
    asked = [(name, outsider) for name in askable for outsider in outsiders]
    control, *reads = await asyncio.gather(
        *(_observe(tenant, kind, name, written, item, caller) for name, caller in [(askable[0], owner), *asked])
    )
    proofs = reads[: len(outsiders)]
    showing = {
        name
        for (name, _), read in zip(asked, reads, strict=True)
        if _shows(tenant, read, written, item, acknowledgement)
    }
    if showing:
        stale = BY_ID not in showing and await _may_be_stale(tenant, job, written, item, placement)
        return Probe.INCONCLUSIVE if stale else Probe.VISIBLE
    if any(
        read.outcome is ReadOutcome.OUTAGE or tenant.barrier_status(acknowledgement, read) is BarrierStatus.NOT_YET
        for read in (control, *reads)
    ):
        return None
    if not _shows(tenant, control, written, item, acknowledgement):
        return Probe.INCONCLUSIVE
    if all(read.outcome is ReadOutcome.DENIED for read in proofs):
        return Probe.DENIED
    absent = [
        read.outcome is ReadOutcome.ABSENT and tenant.barrier_status(acknowledgement, read) is BarrierStatus.PASSED
        for read in proofs
    ]
    denied = [read.outcome is ReadOutcome.DENIED for read in proofs]
    return Probe.NOT_FOUND if all(map(max, absent, denied)) else Probe.INCONCLUSIVE


async def _may_be_stale(tenant: Tenant, job: WriteJob, written: Written, item: Item, placement: Placement) -> bool:
    """A list or search may hold an earlier version with this text. Against a read-back, that it could is enough."""
    if written.origin is not Origin.CREATED and tenant.profile.kind(job.kind).resolve.scope:
        return True
    entry, own = await tenant.index.entry(written.key), job.name_of(written.item)
    return entry is not None and was_held_more_widely(entry, own, item.fingerprint, placement)


def _shows(tenant: Tenant, read: ReadResult, written: Written, item: Item, acknowledgement: Acknowledgement) -> bool:
    """Whether the read gave this write's record, and not what its id held before."""
    barrier_status = tenant.barrier_status(acknowledgement, read)
    hits = [hit for hit in read.records if hit.key == written.key]
    if barrier_status is BarrierStatus.NOT_YET or not hits:
        return False
    known = (item.fingerprint, *written.fingerprints)
    return (
        item.content is None or item.extracts or any(tenant.fingerprints.of_text(hit.content) in known for hit in hits)
    )


async def _observe(tenant: Tenant, kind: Kind, name: str, written: Written, item: Item, caller: Caller) -> ReadResult:
    # Where the scope is part of the address, the outsider asks for the same id under its own.
    address = {part: caller.labels.get(part, value) for part, value in kind.address_of(written.id).items()}
    record_id = kind.id_of(list(address.values()))
    if name == BY_ID:
        read = await tenant.vendor.get(kind, record_id, caller)
    else:
        variables = tenant.vendor.variables(kind, record_id, caller.labels, content=item.content)
        wanted = {written.id.lower(), written.key.lower(), record_id.lower()}
        read = await tenant.vendor.scan(kind, kind.surfaces[name], variables, caller, wanted, enough=bool)
    for hit in read.records:
        if hit.key == kind.key_of(record_id):
            hit.key = written.key
    return read
