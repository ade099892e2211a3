"""The negative probe: look for a record as a principal who must not see it."""

import asyncio

from msgspec.structs import replace

from gateway.guards.evidence import observation_of
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.items import Item, Written
from gateway.rules.probes import ProbeRead, is_only_in_an_index, judge_probe, shows_the_write
from gateway.rules.scope import Placement
from gateway.rules.versions import was_held_more_widely
from gateway.rules.writes import Origin, Probe
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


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
        fingerprint = tenant.fingerprint_of(shown)
        written, item = replace(written, key=shown.key), replace(item, content=shown.content, fingerprint=fingerprint)
    if not (outsiders := _outsiders(tenant, owner, placement)):
        return Probe.NOT_NEEDED
    if not (places := _places_to_look(kind, item)):
        return Probe.INCONCLUSIVE
    asked = [(places[0], owner), *((place, outsider) for place in places for outsider in outsiders)]
    control, *reads = await asyncio.gather(
        *(_look(tenant, kind, place, written, item, caller, acknowledgement) for place, caller in asked)
    )
    may_be_stale = is_only_in_an_index(reads) and await _may_be_stale(tenant, job, written, item, placement)
    return judge_probe(control, reads, len(outsiders), may_be_stale=may_be_stale)


def _outsiders(tenant: Tenant, owner: Caller, placement: Placement) -> list[Caller]:
    sibling = tenant.profile.scope.sibling(placement)
    outsiders = [] if sibling is None else [owner.acting_as(sibling)]
    if placement.scope and (credential := tenant.policy.upstream.probe_credential):
        headers = {name: value.get_secret_value() for name, value in credential.items()}
        outsiders.append(tenant.vendor.with_credential(owner, headers))
    return outsiders


def _places_to_look(kind: Kind, item: Item) -> list[str]:
    return [name for name in kind.probes if name == BY_ID or item.content or not kind.surfaces[name].needs_content]


async def _may_be_stale(tenant: Tenant, job: WriteJob, written: Written, item: Item, placement: Placement) -> bool:
    """A list or search may hold an earlier version with this text. Against a read-back, that it could is enough."""
    id_may_have_a_past = written.origin is not Origin.CREATED or item.id is not None
    if id_may_have_a_past and tenant.profile.kind(job.kind).resolve.scope:
        return True
    entry, own = await tenant.index.entry(written.key), job.name_of(written.item)
    return entry is not None and was_held_more_widely(entry, own, item.fingerprint, placement)


async def _look(
    tenant: Tenant, kind: Kind, place: str, written: Written, item: Item, caller: Caller, barrier: Acknowledgement
) -> ProbeRead:
    # Where the scope is part of the address, the outsider asks for the same id under its own.
    address = {part: caller.labels.get(part, value) for part, value in kind.address_of(written.id).items()}
    record_id = kind.id_of(list(address.values()))
    read: ReadResult
    if place == BY_ID:
        read = await tenant.vendor.get(kind, record_id, caller)
    else:
        variables = tenant.vendor.variables(kind, record_id, caller.labels, content=item.content)
        wanted = {written.id.lower(), written.key.lower(), record_id.lower()}
        read = await tenant.vendor.lists.scan(kind, kind.surfaces[place], variables, caller, wanted, enough=bool)
    keys, status = (written.key, kind.key_of(record_id)), tenant.barrier_status(barrier, read)
    hits = [observation_of(tenant, hit, read) for hit in read.records if hit.key in keys]
    return ProbeRead(read.outcome, status, place == BY_ID, shows_the_write(hits, item, written, status))
