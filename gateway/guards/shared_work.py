"""The vendor calls of late work. The expiries and rechecks of one caller's scope are made together, to share reads."""

import asyncio
import contextlib
from collections.abc import Hashable, Sequence
from functools import partial

from msgspec.structs import replace

from gateway.guards.bulk.batches import BATCH
from gateway.guards.entries import stored_caller
from gateway.guards.forget.driver import JustRead, Wave, run_forget
from gateway.guards.forget.job import late_forget, late_labels
from gateway.guards.forget.surfaces import Scan, Scans
from gateway.guards.jobs import Run
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.rules.authority import Cause
from gateway.rules.costs import may_recheck_by_list, pages_worth
from gateway.rules.lifecycle import Task
from gateway.rules.records import Entry
from gateway.rules.verdicts import Refusal
from gateway.vendors.calls.batches import Address, get_all
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.purposes import Purpose, purpose
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.transports.wire import VendorRefused

# These differ from request to request. A vendor may route or authorise by any other header.
_TRACING = ("trace", "baggage", "b3", "request-id", "correlation-id")


def _identity(caller: Caller) -> Hashable:
    return frozenset(pair for pair in caller.headers.items() if not any(word in pair[0] for word in _TRACING))


def _likeness(entry: Entry, caller: Caller) -> Hashable:
    return entry.kind, _identity(caller), frozenset(caller.labels.items()), frozenset(entry.placement.labels.items())


async def expire(tenant: Tenant, key: str, entry: Entry, caller: Caller) -> None:
    await tenant.tasks.groups.join(
        (Purpose.EXPIRY, _likeness(entry, caller)), (key, entry), partial(_expire_all, tenant, caller)
    )


async def _expire_all(tenant: Tenant, caller: Caller, due: list[tuple[str, Entry]]) -> None:
    """One list before, the deletes a batch at a time, and one list after. A batch that is stuck is left behind."""
    purpose.set(Purpose.EXPIRY)
    wave, lease, tasks = Wave(Scans(tenant, records=len(due))), tenant.queue.lease, []
    try:
        for at in range(0, len(due), BATCH):
            async with tenant.tasks.groups.turn(tenant.credential_tag(caller)):
                job = late_forget(tenant, Cause.EXPIRY, dict(due[at : at + BATCH]), caller, None)
                run = Run(tenant, job).start(partial(run_forget, wave=wave))
                tasks.append(run.task)
                with contextlib.suppress(TimeoutError, Refusal, VendorRefused):
                    await asyncio.wait_for(run.accepted(), lease)
    finally:
        wave.all_sent.set()
    await asyncio.wait(tasks, timeout=lease * len(tasks))


async def expire_at_once(tenant: Tenant, keys: Sequence[str]) -> None:
    """Those that are due, for a caller who waits. They may be far back in the queue of expiries."""
    entries = zip(keys, await tenant.index.entries(keys), strict=True)
    due = {key: entry for key, entry in entries if entry is not None and entry.is_due(tenant.now())}
    alike: dict[Hashable, tuple[Caller, dict[str, Entry]]] = {}
    for key, caller in zip(due, await together(stored_caller(tenant, key) for key in due), strict=True):
        if caller is not None:
            alike.setdefault((due[key].kind, _identity(caller)), (caller, {}))[1][key] = due[key]
    jobs = [late_forget(tenant, Cause.EXPIRY, records, tenant.late(caller), None) for caller, records in alike.values()]
    if tasks := [Run(tenant, job).start(run_forget).task for job in jobs]:
        await asyncio.wait(tasks, timeout=tenant.policy.reply_deadline)


async def forget_again(tenant: Tenant, cause: Cause, key: str, just_read: JustRead, caller: Caller) -> None:
    """It goes on with the decision of the record's tombstone. A forget that is stuck is left behind."""
    entry = just_read.entry
    job = late_forget(tenant, cause, {key: entry}, caller, None, entry.standing.decision if entry.standing else None)
    run = Run(tenant, job).start(partial(run_forget, just_read=just_read))
    await asyncio.wait([run.task], timeout=tenant.policy.proof_deadline)


async def read_for_a_recheck(
    tenant: Tenant, key: str, entry: Entry, task: Task, caller: Caller
) -> dict[str, ReadResult]:
    """A tombstone is retired only on a read by id, since a list may lag behind a record that has come back."""
    if task is Task.RECHECK and (listed := await _missing_from_list(tenant, key, entry, caller)) is not None:
        return {entry.addresses[0]: listed}
    if tenant.profile.kind(entry.kind).get.batch is not None:
        likeness = (Purpose.READ, entry.kind, _identity(caller))
        reads = await tenant.tasks.groups.join(likeness, (key, entry, caller), partial(_read_together, tenant))
        if reads is not None:
            return reads[key]
    async with tenant.tasks.groups.turn(tenant.credential_tag(caller)):
        return await read_addresses(tenant, entry, caller)


def _addresses(tenant: Tenant, entry: Entry, caller: Caller) -> list[Address]:
    """They are read as the record's forget would read them, so that it can act on these very reads."""
    kind, reader = tenant.profile.kind(entry.kind), caller.acting_as(late_labels(tenant, entry, caller))
    return [Address(kind, address, reader) for address in entry.addresses]


async def read_addresses(tenant: Tenant, entry: Entry, caller: Caller) -> dict[str, ReadResult]:
    return dict(zip(entry.addresses, await get_all(tenant.vendor, _addresses(tenant, entry, caller)), strict=True))


async def _read_together(tenant: Tenant, due: list[tuple[str, Entry, Caller]]) -> dict[str, dict[str, ReadResult]]:
    headers = due[0][2].headers
    addresses = [
        each for _, entry, caller in due for each in _addresses(tenant, entry, replace(caller, headers=headers))
    ]
    reads = iter(await get_all(tenant.vendor, addresses))
    return {key: {address: next(reads) for address in entry.addresses} for key, entry, _ in due}


async def _missing_from_list(tenant: Tenant, key: str, entry: Entry, caller: Caller) -> ReadResult | None:
    """A reading of the record's list that stands in for a recheck by id, where many are due and it lacks the record."""
    kind = tenant.profile.kind(entry.kind)
    if not may_recheck_by_list(entry, kind.listing, tenant.credential_tag(caller)):
        return None
    read_list = partial(_read_list, tenant, entry, caller)
    scan = await tenant.tasks.groups.join((Purpose.RECHECK, _likeness(entry, caller)), key, read_list)
    if scan is None or scan.read.outcome is not ReadOutcome.ABSENT or scan.named(key, *entry.addresses):
        return None
    return ReadResult(ReadOutcome.ABSENT, scan.read.started, scan.read.position)


async def _read_list(tenant: Tenant, entry: Entry, caller: Caller, keys: list[str]) -> Scan | None:
    kind, vendor = tenant.profile.kind(entry.kind), tenant.vendor
    if not (pages := pages_worth(len(keys))):
        return None
    listing, variables = kind.surfaces[kind.listing or ""], vendor.variables(kind, entry.id, entry.placement.labels)
    return Scan(tenant, await vendor.lists.scan(kind, listing, variables, caller, None, max_pages=pages))
