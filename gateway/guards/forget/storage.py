"""A forget on the storage surfaces: the control before, the purge, and the check after."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from gateway.audit.logs import log
from gateway.guards.deletes import purge_rows, purge_traces
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.surfaces import Scans
from gateway.guards.tenant import Tenant
from gateway.rules.authority import Authority
from gateway.rules.barriers import BarrierStatus
from gateway.rules.forget.actions import Look
from gateway.rules.forget.evidence import Purge
from gateway.rules.forget.phases import Accepted, Before
from gateway.rules.forget.request import Target
from gateway.rules.forget.verdicts import Hits, Shown, least_gone, read_as
from gateway.rules.records import unique
from gateway.rules.scope import Labels, is_owned
from gateway.rules.selections import Facts, hold_on
from gateway.rules.verdicts import Reason
from gateway.rules.versions import made_by
from gateway.vendors.calls.batches import few_at_a_time
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.surface import Row, Storage, Trace


def storage_of(tenant: Tenant, kind: Kind) -> list[Storage]:
    return [each for each in tenant.storage if each.name in kind.storage]


def out_of_reach(tenant: Tenant) -> list[str]:
    """What the vendor is known to keep, and no configured storage surface shows."""
    kinds = tenant.profile.kinds.values()
    covered = {entry for kind in kinds for each in storage_of(tenant, kind) for entry in kind.storage[each.name]}
    return [entry for entry in unique(*(kind.residue for kind in kinds)) if entry not in covered]


def _has(tenant: Tenant, storage: Storage, target: Target) -> bool:
    return storage.name in tenant.profile.kind(target.kind).storage


def _trace(tenant: Tenant, target: Target, before: Before) -> Trace:
    entry, stone, until = before.entry, before.entry.tombstone, tenant.now()
    if stone is not None:
        # A purge that a legal hold has put off takes no more than it would have taken at once.
        until = min(until, stone.at + tenant.policy.writes.clock_skew, stone.settled_at or until)
    own_id = tenant.profile.kind(target.kind).last_part(entry.id)
    return Trace(own_id, entry.placement.labels, until, made_by(entry), before.bystanders)


async def showing_in_storage(tenant: Tenant, looks: Sequence[Look]) -> dict[str, list[str]]:
    """By key, the storage surfaces that newly show rows of the record. A failure shows again when they are purged."""
    found = defaultdict(list)
    for storage in tenant.storage:
        unseen = [
            each for each in looks if _has(tenant, storage, each.target) and storage.name not in each.before.controls
        ]
        traces = {look.target.key: _trace(tenant, look.target, look.before) for look in unseen}
        try:
            showing = await asyncio.to_thread(storage.showing, list(traces.values())) if traces else set()
        except StorageError:
            continue
        for key in (key for key, trace in traces.items() if trace.id in showing):
            found[key].append(storage.name)
    return found


async def purge_records(tenant: Tenant, caller: Caller, records: Sequence[Accepted]) -> dict[str, Purge]:
    stored: dict[str, dict[str, Shown]] = {record.target.key: {} for record in records}
    for storage in tenant.storage:
        if due := [record for record in records if _has(tenant, storage, record.target)]:
            for key, shown in (await _purge(tenant, storage, due)).items():
                stored[key][storage.name] = shown
    scans = Scans(tenant)

    async def outcome(record: Accepted) -> Purge:
        in_storage = stored[record.target.key]
        if Shown.GONE not in in_storage.values():
            return Purge(in_storage)
        return Purge(in_storage, await _read_archives(tenant, record, caller.acting_as(record.target.labels), scans))

    return dict(zip(stored, await few_at_a_time(outcome, records), strict=True))


async def _purge(tenant: Tenant, storage: Storage, records: Sequence[Accepted]) -> dict[str, Shown]:
    """Only a database that has shown rows of a record is known to be the right one."""
    shown_there = [record for record in records if storage.name in record.before.controls]
    traces = [(_trace(tenant, record.target, record.before), record.authority) for record in shown_there]
    try:
        await purge_traces(storage, traces)
        left = await asyncio.to_thread(storage.remaining, [trace for trace, _ in traces])
    except StorageError as error:
        log.error("storage_failed", tenant=tenant.name, storage=storage.name, cause=str(error))
        return {record.target.key: Shown.FAILED if error.may_pass else Shown.UNCLEAR for record in records}
    return {
        record.target.key: Shown.PRESENT if trace.id in left else Shown.GONE
        for record, (trace, _) in zip(shown_there, traces, strict=True)
    }


async def _read_archives(tenant: Tenant, record: Accepted, caller: Caller, scans: Scans) -> dict[str, Shown]:
    """The database that was purged may be a copy of the one from which the vendor serves."""
    kind = tenant.profile.kind(record.target.kind)
    names = [name for name, surface in kind.surfaces.items() if surface.archive and name not in kind.proving_surfaces]
    look, archived = Look(record.target, replace(record.before, narrowed=()), (), names), {}
    for name, readings in (await scans.read(look, (), caller, tenant.now())).items():
        hits = [(scan.read.outcome, Hits(own=len(scan.under_the_names_of(look)))) for scan in readings]
        archived[name] = least_gone(read_as(outcome, BarrierStatus.PASSED, each, last=True) for outcome, each in hits)
        if archived[name] is Shown.PRESENT:
            cause = f"The vendor's {name} still gives a record that was purged. Is this the database that it uses?"
            log.error("storage_failed", tenant=tenant.name, storage=", ".join(kind.storage), cause=cause)
    return archived


async def rows_in(tenant: Tenant, storage: Storage, scope: Labels, until: float) -> list[Row]:
    rows = await asyncio.to_thread(storage.rows_in, scope, until)
    return [row for row in rows if is_owned(row["scope"], tenant.owns)]


async def purge_scope(
    tenant: Tenant, storage: Storage, scope: Labels, until: float, authority: Authority | None
) -> tuple[int, Reason | None]:
    """The rows that belong to no one record. Gives how many went, and why some may be left."""
    try:
        rows, holds = await rows_in(tenant, storage, scope, until), await standing_holds(tenant)
        if not (free := [row for row in rows if hold_on(holds, Facts([row["scope"]])) is None]):
            return 0, Reason.LEGAL_HOLD if rows else None
        await purge_rows(storage, free, authority)
        left = len(await rows_in(tenant, storage, scope, until))
    except StorageError as error:
        log.error("storage_failed", tenant=tenant.name, storage=storage.name, cause=str(error))
        return 0, Reason.STORAGE_UNUSABLE
    if not left:
        return len(rows), None
    return len(rows) - left, Reason.LEGAL_HOLD if len(free) < len(rows) else Reason.COPY_REMAINS
