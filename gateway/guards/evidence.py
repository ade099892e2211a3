"""Turning what the vendor answers into what the rules judge."""

import contextlib

from gateway.guards.tenant import Tenant
from gateway.rules.barriers import Acknowledgement, Read
from gateway.rules.match import Observation
from gateway.rules.records import ForgottenText
from gateway.rules.scope import Labels, Placement, has_labels_in_front
from gateway.rules.text import is_marker
from gateway.rules.visibility import Whereabouts, is_copy, is_copy_as_resolved
from gateway.rules.writes import Resolved
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.polling import OperationFailed, poll_when_due
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.kinds import Barrier
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.records import Record
from gateway.vendors.transports.wire import Reply


def observation_of(tenant: Tenant, record: Record, read: Read, *, by_id: bool = False) -> Observation:
    fingerprint, stamp = tenant.fingerprint_of(record), None
    if record.kind.record.stamp is not None:
        with contextlib.suppress(ValueError):
            stamp = moment(select(record.kind.record.stamp, record.document))
    seen = Observation(record.key, fingerprint, read.started, read.position, stamp, by_id, is_marker(record.content))
    seen.expires_at = record.expires_at
    if by_id and isinstance(read, ReadResult) and not seen.marker:
        seen.whole = tenant.whole_of(record)
    return seen


def placement_in(tenant: Tenant, record: Record, reader: Labels) -> Placement:
    """Where records do not state their scope, all that is known is a context that can see this one."""
    if (own := tenant.vendor.records.labels_of(record)) is not None:
        return without_prefix(tenant, tenant.profile.scope.place(own), reader)
    labels = tenant.profile.scope.without_filters(reader)
    return Placement(labels=labels, shared=tuple(labels))


def without_prefix(tenant: Tenant, placement: Placement, labels: Labels) -> Placement:
    """Without the labels that the vendor has put in front of the caller's path. They only narrow it."""
    scope = tenant.profile.scope
    asked = scope.path_of(labels)
    if not has_labels_in_front(scope.path_of(placement.labels), asked):
        return placement
    return scope.place(scope.flatten({scope.path or "": asked}))


def owner_at(tenant: Tenant, record_id: str, placement: Placement) -> str:
    """Whose forgotten text a record's is: by the address that the vendor resolves, where that tells."""
    return tenant.owner_tag(placement.labels | tenant.profile.labels_in(tenant.profile.kind_of(record_id), record_id))


async def carries_forgotten_text(tenant: Tenant, record: Record, forgotten_text: ForgottenText, caller: Caller) -> bool:
    """For a record that the index does not know, and that has forgotten text: false if it is a bystander."""
    kind, own = record.kind, tenant.vendor.records.labels_of(record)
    if tenant.profile.kind_of(forgotten_text.key).name != kind.name and tenant.vendor.records.sources_of(record):
        # It quotes its own source, which is judged for itself.
        return False
    placement = tenant.profile.scope.place(own) if own is not None and kind.resolve.level is None else None
    if not is_copy(forgotten_text, record.key, _scope_of(tenant, placement), None):
        return False
    read_back_tells_more = kind.resolve.written_at is not None or (placement is None and bool(kind.resolve.scope))
    resolved = (await tenant.vendor.resolve(kind, record.id, caller)).resolved if read_back_tells_more else None
    if resolved is None:
        return True
    return is_copy_as_resolved(forgotten_text, record.key, _whereabouts(tenant, resolved, placement, caller))


def _whereabouts(tenant: Tenant, resolved: Resolved, stated: Placement | None, caller: Caller) -> Whereabouts:
    placement = resolved.placement or stated
    return Whereabouts(
        scope=_scope_of(tenant, placement),
        is_the_readers=placement is not None and tenant.owner_tag(placement.labels) == tenant.owner_tag(caller.labels),
        created=None if resolved.age is None else tenant.now() - resolved.age,
    )


def _scope_of(tenant: Tenant, placement: Placement | None) -> str | None:
    return None if placement is None else tenant.scope_tag(placement)


async def poll(tenant: Tenant, barrier: Barrier, acknowledgement: Acknowledgement, caller: Caller) -> Reply | None:
    """Ask once, if it is time. A finished operation is noted in the mark, and gives a reply. Raises OperationFailed."""
    reply = await poll_when_due(
        tenant.vendor, barrier, acknowledgement, caller, tenant.now(), tenant.policy.proof_deadline
    )
    if reply is not None:
        acknowledgement.done_at = tenant.now()
    return reply


async def has_run(tenant: Tenant, barrier: Barrier, acknowledgement: Acknowledgement, caller: Caller) -> bool:
    """An operation that has failed is over too, and the reads will show what it left."""
    try:
        return not acknowledgement.is_queued or await poll(tenant, barrier, acknowledgement, caller) is not None
    except OperationFailed:
        acknowledgement.done_at = tenant.now()
        return True


def stated_age(tenant: Tenant, record: Record, now: float) -> float | None:
    """By the time that the record states. A caller may have set that, but hardly to a moment within another's write."""
    try:
        age = now - moment(select(record.kind.record.time, record.document))
    except ValueError:
        return None
    return age if age >= -tenant.policy.writes.clock_skew else None
