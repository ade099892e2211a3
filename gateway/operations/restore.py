"""Restoring a forgotten record from its sealed copy."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer, Directives
from gateway.guards.bulk.selection import derived_from
from gateway.guards.deletes import overwrite_with_a_copy
from gateway.guards.entries import stored_caller
from gateway.guards.evidence import observation_of
from gateway.guards.forget.documents import record_in
from gateway.guards.forget.job import copy_place
from gateway.guards.tenant import Tenant
from gateway.guards.write.guard import guard_write
from gateway.guards.write.job import Restore
from gateway.operations.identity import Operator as Operator
from gateway.operations.operator import target_named
from gateway.operations.privacy.holds import offer_held_copy
from gateway.operations.privacy.survey import require_access
from gateway.rules.authority import Authority, Cause, may_delete
from gateway.rules.baselines import is_restorable, makes_way_for_a_restore
from gateway.rules.forget.request import Target
from gateway.rules.records import Copy, Entry, State
from gateway.rules.verdicts import Reason, Refusal, worst
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.routes import WRITES
from gateway.vendors.reading.bodies import parse_reply
from gateway.vendors.reading.requests import read_call


class _RestoredLifetime(NamedTuple):
    seconds: float | None
    at_vendor: float | None
    as_written: float | None = None
    """A sliding TTL, in the unit of the vendor's writes."""


def _restored_lifetime(tenant: Tenant, entry: Entry, copy: Copy) -> _RestoredLifetime:
    """What was left of it. A sliding TTL starts its whole period again, so that reads go on renewing it."""
    profile, now = tenant.profile, tenant.now()
    period = entry.current.slides_by if entry.current and copy.deadline else None
    if not period and copy.deadline and copy.deadline == copy.vendor_deadline and profile.kind(entry.kind).sliding_ttl:
        # The index no longer has the period, so what was left of it slides.
        period = max(copy.deadline - now, 0.001)
    writes = (route for route in profile.routes if route.action in WRITES)
    spec = next((route.ttl for route in writes if route.ttl and profile.kind(route.kind).name == entry.kind), None)
    if period and spec and (written := spec.written(period)):
        seconds = spec.requested(written, now)
        return _RestoredLifetime(seconds, seconds, written)
    left, left_at_vendor = (
        None if at is None else max(at - now, 0.001) for at in (copy.deadline, copy.vendor_deadline)
    )
    return _RestoredLifetime(left, left_at_vendor)


def _right_to_overwrite(tenant: Tenant, key: str, entry: Entry, copy: Copy, read: ReadResult) -> Authority:
    """`read` is what the forgotten record's id gives now. Only that very record, or its marker, may make way."""
    if read.outcome is not ReadOutcome.DENIED:
        require_access(read)
    if read.outcome is ReadOutcome.UNCLEAR:
        raise Refusal(Reason.UNCLEAR_EVIDENCE, "Nothing was restored, since its id may hold other content.")
    seen = observation_of(tenant, read.record, read, by_id=True) if read.record else None
    # An operator has asked for the hidden record's place to be taken, as one does who retries its delete.
    authority = may_delete(Cause.RETRY, entry, seen, tenant.store_facts(entry.kind), tenant.now())
    copied_text = tenant.fingerprint_of(record_in(tenant, entry.kind, entry.id, copy))
    if authority is None or (seen is not None and not makes_way_for_a_restore(seen, key, copied_text)):
        raise Refusal(Reason.NOT_RESTORABLE, "Its id has been given to other content, which would be overwritten.")
    return authority


async def restore(tenant: Tenant, operator: Operator, record_id: str) -> Answer:
    """With the pieces of its text that were forgotten along with it. It comes last, so a failure can be repeated."""
    root, judgements = await target_named(tenant, record_id, None), []
    for target in (*await _pieces_forgotten_with(tenant, root), root):
        answer = await _write_back(tenant, operator, target)
        if answer.refusal is not None:
            return answer
        judgements.append(answer.judgement)
    return replace(answer, judgement=worst(filter(None, judgements)))


async def _pieces_forgotten_with(tenant: Tenant, root: Target) -> list[Target]:
    entry = await tenant.index.entry(root.key)
    if tenant.profile.kind(root.kind).record.piece_of is None or entry is None or (stone := entry.standing) is None:
        return []
    nominated = derived_from(tenant, [root.key], None, None, only_pieces=True)
    pieces = [piece async for page in nominated for piece in page.targets]
    entries = await tenant.index.entries([piece.key for piece in pieces])
    return [piece for piece, each in zip(pieces, entries, strict=True) if is_restorable(each, stone.decision)]


async def _write_back(tenant: Tenant, operator: Operator, target: Target) -> Answer:
    """The sealed copy goes through the write guard."""
    await offer_held_copy(tenant, target.key)
    entry, sealed = await tenant.index.entry(target.key), await tenant.index.sealed_copy(target.key)
    kind = tenant.profile.kind(target.kind)
    stone = entry.standing if entry else None
    if entry is None or stone is None or stone.state is not State.TOMBSTONED or sealed is None or kind.restore is None:
        state = "unknown to the index" if entry is None else entry.state.value
        raise Refusal(
            Reason.NOT_RESTORABLE, f"The record is {state}; only a tombstone has one, for its restore window."
        )
    if tenant.observing:
        raise Refusal(Reason.ROUTE_FORBIDDEN, "In observe mode the gateway sends no mutation of its own.")
    copy = Copy.load(tenant.unseal(sealed, copy_place(target.key)))
    caller = operator.caller(tenant, await stored_caller(tenant, target.key)).acting_as(copy.placement.labels)
    # The record comes back under its own id, however the operator spelt it.
    address = entry.addresses[0]
    authority = _right_to_overwrite(tenant, target.key, entry, copy, await tenant.vendor.get(kind, address, caller))
    lifetime = _restored_lifetime(tenant, entry, copy)
    document = parse_reply(copy.document.encode())
    if (
        entry.callers_address is not None
        and isinstance(document, dict)
        and (path := tenant.profile.scope.path) in document
    ):
        # The vendor puts the caller's identity in front again.
        document[path] = tenant.profile.scope.path_of(copy.placement.labels)
    more = {
        "record": document,
        "level": copy.placement.level,
        "ttl_seconds": lifetime.at_vendor and math.ceil(lifetime.at_vendor),
        "ttl": lifetime.as_written,
    }
    variables = tenant.vendor.variables(kind, address, copy.placement.labels, **more)
    request = overwrite_with_a_copy(tenant, kind, variables, caller, authority)
    call = read_call(request, tenant.profile, tenant.router.match(request.method, request.target, {}), tenant.limits)
    if call is None or call.route.action not in WRITES:
        raise Refusal(Reason.NOT_RESTORABLE, "The profile's restore call is not one of its write routes.")
    restores = Restore(tombstone=stone.decision)
    answer = await guard_write(tenant, call, Directives(ttl=lifetime.seconds, actor=operator.signature), restores)
    details = {
        "operator": operator.name,
        "actor": operator.actor,
        "tombstone": stone.decision,
    }
    event = "record_restored" if answer.refusal is None else "restore_failed"
    await tenant.audit.record(
        Decision(event, answer.decision or new_id(), answer.judgement, entry.id, None, details, in_ledger=True)
    )
    return answer
