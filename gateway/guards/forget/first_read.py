"""The read by id before a forget, and the plan that follows from it."""

from msgspec import Struct
from msgspec.structs import replace

from gateway.guards.evidence import has_run, observation_of, placement_in, without_prefix
from gateway.guards.forget.job import ForgetJob
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.forgets import BY_ID
from gateway.rules.match import MatchKind, Observation, match
from gateway.rules.plans import (
    DOUBTS,
    FirstRead,
    Plan,
    Source,
    is_behind,
    lingers,
    plan_asked,
    plan_late,
)
from gateway.rules.records import Entry, Version, unique
from gateway.rules.scope import is_owned, keeps
from gateway.rules.targets import Copy, Target
from gateway.rules.verdicts import Reason
from gateway.rules.writes import Resolved
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.reading.bodies import encode
from gateway.vendors.reading.records import Record


class ById(Struct):
    read: ReadResult
    seen: Observation | None
    """None unless it shows this very record."""
    behind: bool
    resolved: Resolved | None


async def read_by_id(tenant: Tenant, job: ForgetJob, target: Target, until: float) -> ById:
    """Waits until `until` for a replica that is behind, and for a vendor that is down if no client is waiting."""
    # From now, since a sweep's batch may have spent as long waiting for its holds.
    back_by = max(until, tenant.now() + tenant.policy.proof_deadline) if job.sweep else until
    waits = pauses()
    while True:
        for version in await finished_writes(tenant, job, target):
            versions.note_landed(version, tenant.now())
        if (stone := target.entry.standing) is not None and stone.acknowledgement is not None:
            await has_run(
                tenant, tenant.profile.kind(target.kind).forget_barrier, stone.acknowledgement, job.caller_for(target)
            )
        found, pause = await _read_once(tenant, job, target), next(waits)
        if found.seen is None and target.source is not Source.NAMED and target.id == target.entry.callers_address:
            # A service credential may reach it only by the address that the vendor resolves.
            callers_address, target.id = target.id, target.entry.id
            other = await _read_once(tenant, job, target)
            found, target.id = (other, target.id) if other.seen else (found, callers_address)
        # Two reads may come from two replicas.
        unplaced = found.seen is not None and found.resolved is None and not job.is_late
        half_seen = unplaced and pause < (1 if job.terms.within else 0.05)
        down = found.read.outcome is ReadOutcome.OUTAGE and job.original is None
        deadline = back_by if down else until
        if not (down or half_seen or found.behind) or tenant.now() >= deadline:
            return found
        await wait_for_barrier(min(pause, deadline - tenant.now()))


async def finished_writes(tenant: Tenant, job: ForgetJob, target: Target) -> list[Version]:
    """The queued writes of the record whose operations have ended. Their own jobs wait for this one."""
    barrier, finished = tenant.profile.kind(target.kind).write_barrier, []
    for version in target.entry.versions:
        if (
            version.lands_until is not None
            and version.acknowledgement is not None
            and version.acknowledgement.is_queued
        ):
            acknowledgement = replace(version.acknowledgement)
            finished += [version] if await has_run(tenant, barrier, acknowledgement, job.caller_for(target)) else []
    return finished


async def _read_once(tenant: Tenant, job: ForgetJob, target: Target) -> ById:
    kind, vendor, caller = tenant.profile.kind(target.kind), tenant.vendor, job.caller_for(target)
    if kind.resolve.request is None or job.is_late:
        read = await vendor.get(kind, target.id, caller)
        resolved = vendor.resolved_from(kind, read).resolved if kind.resolve.request is None else None
    else:
        read, resolving = await together([vendor.get(kind, target.id, caller), vendor.resolve(kind, target.id, caller)])
        resolved = resolving.resolved
    record = read.record if read.record and read.record.key == target.key else None
    seen = observation_of(tenant, record, read, by_id=True) if record else None
    return ById(read, seen, not read.unanswered and is_behind(read, seen, target.entry, tenant.lag), resolved)


def make_plan(tenant: Tenant, job: ForgetJob, target: Target, found: ById) -> None:
    """Leaves the plan in the target, and in its entry what the read has added."""
    entry, read, record = target.entry, found.read, found.read.record if found.seen else None
    target.doubt, target.missed = DOUBTS.get(read.outcome), found.seen is None and read.outcome not in DOUBTS
    _place(tenant, target, found)
    first = FirstRead(read.outcome, found.seen, found.behind, tenant.now())
    if job.is_late:
        target.plan, target.doubt = plan_late(job.terms.cause, entry, first, tenant.store_facts(target.kind))
        target.doomed = (target.id,) if read.outcome is ReadOutcome.ABSENT and lingers(entry) else ()
    else:
        first.in_bounds, first.speaks_for = _in_bounds(tenant, job, target, found), _speaks_for(tenant, job, target)
        first.may_lag = target.source is Source.NAMED and tenant.may_lag(target.kind)
        types = {entry.type}
        if record is not None and found.seen is not None and not found.seen.marker:
            first.references = _references_shown(tenant, target, record)
            types.add(tenant.vendor.records.type_of(record.kind, record.document))
        first.non_erasable, first.put_off = not types.isdisjoint(tenant.policy.references.non_erasable), target.put_off
        target.plan = plan_asked(target.source, job.terms.mode, entry, first, tenant.lag, target.derived_from)
        target.doubt = Reason.UNCLEAR_EVIDENCE if first.in_bounds is None else target.doubt
        target.missed &= not (found.behind and target.plan is Plan.FORGET and not entry.gone)
    if record is not None and found.seen is not None and target.plan is Plan.FORGET:
        _note_record(tenant, job, target, record, found.seen, found)
    elif target.plan is Plan.ADOPT and found.seen is not None:
        target.entry = Entry(id=entry.id, kind=entry.kind, versions=[versions.foreign(found.seen, entry.placement)])


def _references_shown(tenant: Tenant, target: Target, record: Record) -> list[str] | None:
    """None unless the record has the fields in which the index found its references."""
    reader = tenant.vendor.records
    stated = reader.reference_types_in(record.kind, record.document)
    edges = reader.references_of(record.kind, record.document, record.id, target.labels)
    unshown = any(edge.type not in stated for edge in target.entry.references if edge.target in target.derived_from)
    return None if unshown else [edge.target for edge in edges]


def _place(tenant: Tenant, target: Target, found: ById) -> None:
    """A delete in the wrong scope must not go looking for the record in the right one."""
    entry, resolved = target.entry, found.resolved if found.seen else None
    if resolved is not None and resolved.placement is not None:
        target.placement = without_prefix(tenant, resolved.placement, target.labels)
    elif entry.gone or any(version.write for version in entry.versions):
        target.placement = (
            entry.placement if found.seen or tenant.may_see(target.labels, entry.placement.scope) else None
        )


def _in_bounds(tenant: Tenant, job: ForgetJob, target: Target, found: ById) -> bool | None:
    """A list that ignores its filter, or a tenant's neighbour in a shared account, must not cost anyone a record."""
    kind, placement, terms = tenant.profile.kind(target.kind), target.placement, job.terms
    labels = tenant.profile.labels_in(kind, target.id) | (placement.labels if placement else {})
    if placement is None and not kind.resolve.scope:
        labels = target.labels | labels
    owned = found.read.outcome is ReadOutcome.ABSENT or is_owned(labels, tenant.owns)
    if not owned and job.original is not None and not found.read.unanswered:
        tenant.require_owned(labels)
    age = found.resolved.age if found.resolved and terms.cause is Cause.REQUEST and not target.entry.versions else None
    if age is not None and terms.written_by and tenant.now() - age > terms.written_by + tenant.policy.writes.clock_skew:
        return False
    resolved = tenant.profile.labels_in(kind, target.entry.id) if target.entry.callers_address else {}
    if owned and (keeps(terms.within, labels) or keeps(terms.within, labels | resolved)):
        return True
    return False if placement is not None or not kind.resolve.scope or found.seen is None else None


def _speaks_for(tenant: Tenant, job: ForgetJob, target: Target) -> bool:
    entry = target.entry
    if job.terms.cause is Cause.OPERATOR:
        return True
    in_doubt = [each.placement for each in entry.versions if not each.applied] if entry.gone else []
    if not any(tenant.may_see(target.labels, each.scope) for each in (entry.placement, *in_doubt)):
        return False
    ambiguous = tenant.profile.kind(target.kind).get.absence_may_be_denial
    return not ambiguous or entry.credential == tenant.credential_tag(job.caller)


def _note_record(
    tenant: Tenant, job: ForgetJob, target: Target, record: Record, seen: Observation, found: ById
) -> None:
    entry, reader, kind = target.entry, tenant.vendor.records, record.kind
    target.controls, target.texts, target.doomed = (BY_ID,), unique([record.content]), (target.id,)
    if not seen.marker and not job.is_late:
        matched = match(seen, entry, tenant.lag)
        placement = target.placement or placement_in(tenant, record, target.labels)
        was_condemned = any(version.condemned for version in matched.versions if version.applied) or entry.is_due(
            seen.started
        )
        versions.note_shown(entry, matched, seen, placement, behind=found.behind)
        if matched.kind is MatchKind.FOREIGN or not was_condemned:
            target.copy = _copy_of(target, record, found)
        references = reader.references_of(kind, record.document, record.id)
        entry.references = (
            references if matched.kind is MatchKind.FOREIGN else tuple(dict.fromkeys((*entry.references, *references)))
        )
        entry.type = reader.type_of(kind, record.document) or entry.type
    scope = tenant.profile.scope
    if scope.path is not None and record.id.endswith(f"{scope.separator}{target.id}"):
        entry.callers_address, entry.credential = target.id, tenant.credential_tag(job.caller)
    names = unique([target.id, entry.id], entry.spellings, reader.aliases_of(kind, record.document, record.id))
    entry.id, entry.spellings = (
        record.id,
        tuple(name for name in names if name not in (record.id, entry.callers_address)),
    )


def _copy_of(target: Target, record: Record, found: ById) -> Copy | None:
    current = target.entry.current
    if record.kind.restore is None or current is None:
        return None
    # A contained record comes back in the scope that was asked, not in the one that the vendor made of it.
    placement = current.placement if current.contained else target.placement or current.placement
    remaining = found.resolved.remaining if found.resolved else None
    expires = current.vendor_deadline if remaining is None else found.read.started + remaining
    document = encode(record.document).decode()
    return Copy(document=document, placement=placement, deadline=current.deadline, vendor_deadline=expires)
