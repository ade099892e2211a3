"""A forget on the storage surfaces: the control before, the purge, and the check after."""

import asyncio
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from gateway.audit.logs import log
from gateway.guards.facts import facts_of
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.legal_holds import forget_on_release, holds_in, standing_holds
from gateway.guards.forget.surfaces import Scan, Scans, own_hits, surfaces_of, texts_for
from gateway.guards.jobs import Run
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import BarrierStatus
from gateway.rules.forgets import Hits, Shown, least_gone, read_as, with_storage
from gateway.rules.plans import Plan
from gateway.rules.records import Entry, unique
from gateway.rules.scope import Labels, is_owned
from gateway.rules.selections import Facts, hold_on
from gateway.rules.targets import Target
from gateway.rules.verdicts import Judgement, Reason
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.surface import Row, Storage, Trace


def storage_of(tenant: Tenant, kind: Kind) -> list[Storage]:
    return [each for each in tenant.storage if each.name in kind.storage]


def left_after_storage(kind: Kind, target: Target, entries: Iterable[str]) -> list[str]:
    """Of `residue` or `not_checked`, what no storage surface has been seen to hold and then to lose."""
    if any(shown is not Shown.GONE for shown in target.archived.values()):
        return list(entries)
    cleared = (name for name in kind.storage if target.stored.get(name) is Shown.GONE and name in target.controls)
    covered = {entry for name in cleared for entry in kind.storage[name]}
    return [entry for entry in entries if entry not in covered]


def out_of_reach(tenant: Tenant) -> list[str]:
    """What the vendor is known to keep, and no configured storage surface shows."""
    kinds = tenant.profile.kinds.values()
    covered = {entry for kind in kinds for each in storage_of(tenant, kind) for entry in kind.storage[each.name]}
    return [entry for entry in unique(*(kind.residue for kind in kinds)) if entry not in covered]


def judge_storage(tenant: Tenant, target: Target, judgement: Judgement) -> Judgement:
    if not target.stored:
        return judgement
    kind = tenant.profile.kind(target.kind)
    cleared = bool(kind.residue) and not left_after_storage(kind, target, kind.residue)
    failed = (shown for shown in target.archived.values() if shown is Shown.FAILED)
    return with_storage(judgement, [*target.stored.values(), *failed], residue_cleared=cleared)


def awaits_a_purge(tenant: Tenant, entry: Entry) -> bool:
    """It was forgotten when its storage surface was not configured, or was under a legal hold."""
    judgement = entry.standing.judgement if entry.standing else None
    kept = judgement is not None and judgement.reason is Reason.RESIDUE_KEPT
    return kept and bool(storage_of(tenant, tenant.profile.kind(entry.kind)))


def _trace(tenant: Tenant, target: Target) -> Trace:
    entry, skew = target.entry, tenant.policy.writes.clock_skew
    until = min(tenant.now(), entry.tombstone.at + skew) if entry.tombstone else tenant.now()
    return Trace(tenant.profile.kind(target.kind).last_part(entry.id), entry.placement.labels, until)


async def _note_controls(tenant: Tenant, storage: Storage, targets: list[Target]) -> bool:
    traces = [_trace(tenant, target) for target in targets]
    showing = await asyncio.to_thread(storage.showing, traces)
    new = [each for each, trace in zip(targets, traces, strict=True) if trace.id in showing]
    for target in new:
        target.controls = unique(target.controls, [storage.name])
    return bool(new)


def _on(tenant: Tenant, storage: Storage, targets: Iterable[Target]) -> list[Target]:
    return [
        each for each in targets if each.plan is Plan.FORGET and storage.name in tenant.profile.kind(each.kind).storage
    ]


async def read_storage(tenant: Tenant, job: ForgetJob) -> None:
    """Before the delete, which may itself take the rows. A failure shows again when they are purged."""
    for storage in tenant.storage:
        if targets := _on(tenant, storage, job.targets):
            try:
                await _note_controls(tenant, storage, targets)
            except StorageError:
                continue


async def purge_storage(run: Run[ForgetJob], gone: Mapping[str, bool]) -> None:
    """Only for records that a read by id has just shown to be gone: their ids may be used again."""
    tenant = run.tenant

    def due(storage: Storage) -> list[Target]:
        return _on(tenant, storage, (each for each in run.job.targets if each.hidden and gone.get(each.key)))

    for storage in (each for each in tenant.storage if due(each)):
        try:
            if unseen := [each for each in due(storage) if storage.name not in each.controls]:
                await _note_controls(tenant, storage, unseen)
            # This also stores the controls, which cannot be had again after the purge.
            held = await run.commit(lambda txn, job: _put_off_the_held(txn, tenant, job, gone))
            targets = [each for each in due(storage) if each.key not in held and storage.name in each.controls]
            traces = [_trace(tenant, target) for target in targets]
            await asyncio.to_thread(storage.purge, traces)
            left = await asyncio.to_thread(storage.remaining, traces)
            shown = [Shown.PRESENT if trace.id in left else Shown.GONE for trace in traces]
        except StorageError as error:
            log.error("storage_failed", tenant=tenant.name, storage=storage.name, cause=str(error))
            targets = due(storage)
            shown = [Shown.FAILED if error.may_pass else Shown.UNCLEAR] * len(targets)
        for target, each in zip(targets, shown, strict=True):
            target.stored = target.stored | {storage.name: each}
        scans, cleared = Scans(tenant), (each for each in targets if each.stored[storage.name] is Shown.GONE)
        await together(_read_archives(tenant, run.job, target, scans) for target in cleared)


async def _read_archives(tenant: Tenant, job: ForgetJob, target: Target, scans: Scans) -> None:
    """The database that was purged may be a copy of the one from which the vendor serves."""
    kind = tenant.profile.kind(target.kind)

    def shown(scan: Scan) -> Shown:
        return read_as(
            scan.read.outcome, BarrierStatus.PASSED, Hits(len(own_hits(scan, target, target.entry))), last=True
        )

    checked = surfaces_of(kind, target)
    for name in (name for name, each in kind.surfaces.items() if each.archive and name not in checked):
        asked = [(name, text) for text in texts_for(kind, name, target)]
        _, scanned = await scans.read_all(target, job.caller_for(target), [], asked, tenant.now())
        target.archived = target.archived | {name: least_gone(map(shown, scanned))}
        if target.archived[name] is Shown.PRESENT:
            cause = f"The vendor's {name} still gives a record that was purged. Is this the database that it uses?"
            log.error("storage_failed", tenant=tenant.name, storage=", ".join(target.stored), cause=cause)


def _put_off_the_held(txn: Transaction, tenant: Tenant, job: ForgetJob, gone: Mapping[str, bool]) -> set[str]:
    """By scope alone, since some rows are shared by all the records of a scope."""
    holds, held = holds_in(txn, tenant), set()
    for target in (each for each in job.targets if holds and each.hidden and gone.get(each.key)):
        if hold_on(holds, Facts(facts_of(tenant, target.entry, target.labels).places)):
            terms = replace(job.terms, cause=Cause.OPERATOR, only=None)
            forget_on_release(txn, tenant, job, target, terms, follow=False)
            held.add(target.key)
    return held


async def rows_in(tenant: Tenant, storage: Storage, scope: Labels, until: float) -> list[Row]:
    rows = await asyncio.to_thread(storage.rows_in, scope, until)
    return [row for row in rows if is_owned(row["scope"], tenant.owns)]


async def purge_scope(tenant: Tenant, storage: Storage, scope: Labels, until: float) -> tuple[int, Reason | None]:
    """The rows that belong to no one record. Gives how many went, and why some may be left."""
    try:
        rows, holds = await rows_in(tenant, storage, scope, until), await standing_holds(tenant)
        if not (free := [row for row in rows if hold_on(holds, Facts([row["scope"]])) is None]):
            return 0, Reason.LEGAL_HOLD if rows else None
        await asyncio.to_thread(storage.purge_rows, free)
        left = len(await rows_in(tenant, storage, scope, until))
    except StorageError as error:
        log.error("storage_failed", tenant=tenant.name, storage=storage.name, cause=str(error))
        return 0, Reason.STORAGE_UNUSABLE
    return len(rows) - left, None if not left else Reason.LEGAL_HOLD if len(free) < len(rows) else Reason.COPY_REMAINS
