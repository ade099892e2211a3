"""The expiries and rechecks of one caller's scope, together: they share the reads of its list."""

import asyncio
import contextlib
from collections.abc import Hashable
from functools import partial

from gateway.guards.forget.guard import Wave, run_forget
from gateway.guards.forget.job import late_forget
from gateway.guards.forget.surfaces import Scan, Scans
from gateway.guards.forget.sweep_batches import BATCH
from gateway.guards.jobs import Run
from gateway.guards.tenant import Tenant
from gateway.rules.authority import Cause
from gateway.rules.costs import may_recheck_by_list, pages_worth
from gateway.rules.records import Entry
from gateway.rules.verdicts import Refusal
from gateway.vendors.calls.client import Caller
from gateway.vendors.calls.purposes import Purpose, purpose
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.transports.wire import VendorRefused

# These differ from request to request. A vendor may route or authorise by any other header.
_TRACING = ("trace", "baggage", "b3", "request-id", "correlation-id")


def _likeness(entry: Entry, caller: Caller) -> Hashable:
    headers = (pair for pair in caller.headers.items() if not any(word in pair[0] for word in _TRACING))
    return entry.kind, frozenset(headers), frozenset(caller.labels.items()), frozenset(entry.placement.labels.items())


async def expire(tenant: Tenant, key: str, entry: Entry, caller: Caller) -> None:
    await tenant.tasks.groups.join(
        (Purpose.EXPIRY, _likeness(entry, caller)), (key, entry), partial(_expire_all, tenant, caller)
    )


async def _expire_all(tenant: Tenant, caller: Caller, due: list[tuple[str, Entry]]) -> None:
    """One list before, the deletes a batch at a time, and one list after. A batch that is stuck is left behind."""
    purpose.set(Purpose.EXPIRY)
    wave, lease, tasks = Wave(Scans(tenant, records=len(due)), asyncio.Event()), tenant.queue.lease, []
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


async def missing_from_list(tenant: Tenant, key: str, entry: Entry, caller: Caller) -> ReadResult | None:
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
    return Scan(tenant, await vendor.scan(kind, listing, variables, caller, None, max_pages=pages))
