"""The record that an update or an append continues: reading it from the vendor, and taking over its terms."""

import asyncio
from typing import NamedTuple

from gateway.guards.entries import adopt
from gateway.guards.evidence import carries_forgotten_text, observation_of, owner_at, without_prefix
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.guards.write.request import as_update_of, is_sensitive
from gateway.index.store import Question
from gateway.index.transaction import Busy, Transaction
from gateway.rules import versions
from gateway.rules.items import Item, Update
from gateway.rules.match import MatchKind, Observation, match
from gateway.rules.records import Entry
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.visibility import Indexed, why_hidden
from gateway.rules.writes import Origin, Resolved, is_wider_than_asked
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import VendorError, VendorRefused


class _Shown(NamedTuple):
    record: Record
    seen: Observation
    placement: Placement
    resolved: Resolved


class Baseline(NamedTuple):
    """The record as the vendor had it before an update."""

    key: str
    indexed: Entry | None
    """What the index had when the vendor was read. If that has changed, the reading is stale."""
    shown: _Shown | None


class NeedsBaseline(Exception):
    def __init__(self, number: int, key: str, entry: Entry | None) -> None:
        self.number, self.key, self.entry = number, key, entry


class RecordIsHidden(Exception):
    """To this caller the record does not exist."""


async def read_existing(tenant: Tenant, call: Call, job: WriteJob) -> dict[int, Baseline]:
    """All at once, so that a batch does not wait for one read after another."""
    keys = {number: item.key or "" for number, item in enumerate(job.items) if item.depends_on_existing}
    if not keys:
        return {}
    entries = await tenant.index.entries(list(keys.values()))
    shown = await together(read_baseline(tenant, call, job, job.items[number]) for number in keys)
    return dict(zip(keys, map(Baseline, keys.values(), entries, shown), strict=True))


def as_absent(call: Call) -> VendorRefused:
    return VendorRefused((call.route.missing or call.kind.absent_reply).build(call.view))


def meet_the_existing(
    txn: Transaction, tenant: Tenant, job: WriteJob, number: int, entry: Entry, baseline: Baseline | None
) -> None:
    """Whether the write creates its record, changes an older one or leaves it be, depends on what is there."""
    item, key = job.items[number], job.items[number].key or ""
    if any(written.key == key for written in job.written):
        item.origin = Origin.MERGED if item.if_exists == "append" else Origin.UNKNOWN
        return
    if any(not each.applied and each.may_land(txn.now) and not each.condemned for each in entry.versions):
        raise Busy
    if baseline is None or (baseline.key, baseline.indexed) != (key, txn.entry(key)):
        raise NeedsBaseline(number, key, txn.entry(key))
    may_lag = tenant.profile.kind(job.kind).write_barrier.type != "synchronous"
    if baseline.shown is None and not (may_lag and entry.current is not None and not entry.gone):
        item.origin = Origin.CREATED
        return
    _take_baseline(txn, tenant, job, key, entry, baseline.shown)
    if item.if_exists == "update":
        item.update = item.update_if_exists
        return
    older, skew = entry.current, tenant.policy.writes.clock_skew
    if older is None or is_wider_than_asked(older, item.asked, item.if_exists or "append", txn.now, skew):
        raise Refusal(Reason.MERGED_INTO_WIDER_RECORD, "It was not sent, and the older record stays as it is.")
    if item.if_exists == "append":
        item.origin = Origin.MERGED
    else:
        job.items[number] = Item(asked=item.asked, id=item.id, key=item.key, update=Update())


def continue_the_record(
    txn: Transaction,
    tenant: Tenant,
    job: WriteJob,
    number: int,
    update: Update,
    entry: Entry,
    baseline: Baseline | None,
) -> None:
    """A partial update keeps the record's scope and lifetime, so those must be known first."""
    item, key, current = job.items[number], job.items[number].key or "", entry.current
    if versions.terms_in_doubt(entry, txn.now, ignoring=job.id):
        raise Busy
    plain = current and current.write and current.deadline is None and not current.contained
    if not plain or any(version.condemned for version in entry.versions):
        stored = txn.entry(key)
        if baseline is None or (baseline.key, baseline.indexed) != (key, stored):
            raise NeedsBaseline(number, key, stored)
        _take_baseline(txn, tenant, job, key, entry, baseline.shown)
    if (current := entry.current) is not None:
        item.sensitive |= entry.sensitive
        try:
            job.items[number] = as_update_of(tenant, item, update, current, txn.now)
        except Refusal as refusal:
            refusal.record = item.id
            raise


def _take_baseline(
    txn: Transaction, tenant: Tenant, job: WriteJob, key: str, entry: Entry, shown: _Shown | None
) -> None:
    """An update must not revive, or answer with, a record that a read would not give this caller."""
    seen = shown.seen if shown else Observation(key, started=txn.now)
    found = match(seen, entry, tenant.lag)
    if why_hidden(seen, entry, found, lambda each: tenant.may_see(job.caller.labels, each.scope), txn.now):
        raise RecordIsHidden
    if shown is None or (entry.current is not None and entry.current.write and found.kind is not MatchKind.FOREIGN):
        return
    if entry.gone or entry.deadline is not None:
        adopt(txn, tenant, key, entry, seen, shown.placement)
    else:
        versions.add(entry, versions.foreign(seen, shown.placement))
    if entry.gone or entry.current is None:
        raise RecordIsHidden
    reader, record, remaining = tenant.vendor.records, shown.record, shown.resolved.remaining
    entry.current.vendor_deadline = None if remaining is None else txn.now + remaining
    entry.id, entry.type = record.id, reader.type_of(record.kind, record.document)
    entry.sensitive = is_sensitive(tenant, entry.type, record.document)
    entry.spellings = tuple(reader.aliases_of(record.kind, record.document, record.id))
    entry.references = reader.references_of(record.kind, record.document, record.id, shown.placement.labels)


async def read_baseline(tenant: Tenant, call: Call, job: WriteJob, item: Item) -> _Shown | None:
    kind, vendor, caller = call.kind, tenant.vendor, job.caller.for_a_client()
    read = await vendor.get(kind, item.id or "", caller)
    read.relay_if_unanswered()
    if (record := read.record) is not None:
        resolving = await vendor.resolve(kind, item.id or "", caller) if kind.resolve.request else None
        resolved = (resolving or vendor.resolved_from(kind, read)).resolved
    if record is None or resolved is None:
        if item.depends_on_existing and read.outcome is not ReadOutcome.ABSENT:
            raise VendorError(Reason.UNREADABLE_REPLY, "It does not tell whether the record exists.", sent=False)
        if not tenant.profile.scope.caller and read.outcome is not ReadOutcome.ABSENT:
            tenant.require_owned(item.asked.placement.scope)
        return None
    seen = observation_of(tenant, record, read, by_id=True)
    placement = without_prefix(tenant, resolved.placement or item.asked.placement, caller.labels)
    indexed = await _look_up_once_named(tenant, seen, owner_at(tenant, record.id, placement), placement, resolved.age)
    forgotten = indexed.forgotten_text if indexed.entry is None and kind.copies and tenant.rejects_reanimation else None
    if seen.marker or (forgotten and await carries_forgotten_text(tenant, record, forgotten, caller)):
        raise as_absent(call)
    return _Shown(record, seen, placement, resolved)


async def _look_up_once_named(
    tenant: Tenant, seen: Observation, owner: str, placement: Placement, age: float | None
) -> Indexed:
    """A write that has yet to name its record may have made this one, and knows the scope and TTL to keep."""
    scope, began, waits = tenant.profile.scope, tenant.now(), pauses(longest=0.1)
    made_by = began if age is None else min(began, began - age + tenant.policy.writes.clock_skew)
    while True:
        unnamed = await tenant.index.unnamed_writes()
        (indexed,) = await tenant.index.look_up([Question(seen.key, seen.fingerprint, owner)])
        writers = (scope.owner_of(each.placement.labels) for each in unnamed.values() if each.since <= made_by)
        if indexed.entry is not None or all(scope.contradicts(placement.labels, writer) for writer in writers):
            return indexed
        if tenant.now() > began + tenant.queue.lease:
            raise Refusal(Reason.RECORD_BUSY)
        await asyncio.sleep(next(waits))
