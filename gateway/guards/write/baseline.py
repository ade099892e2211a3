"""The record that an update or an append continues: reading it from the vendor, and taking over its terms."""

import asyncio
from typing import NamedTuple

from msgspec.structs import replace

from gateway.guards.entries import adopt
from gateway.guards.evidence import carries_forgotten_text, observation_of, owner_at, without_prefix
from gateway.guards.forget.legal_holds import put_off_until
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.guards.write.request import as_update_of, is_sensitive
from gateway.index.store import Question
from gateway.index.transaction import Busy, Transaction
from gateway.rules import baselines, versions
from gateway.rules.items import Item, Update
from gateway.rules.match import Observation, match
from gateway.rules.records import Entry
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.visibility import Indexed, why_hidden
from gateway.rules.writes import Origin, Resolved
from gateway.vendors.calls.batches import Address, few_at_a_time, get_all
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import VendorError, VendorRefused

_Indexed = tuple[str, Entry | None]
"""A record's key, and what the index has under it."""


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
    is_absent: bool
    """The vendor gave the exact sign of absence."""


class NeedsBaseline(Exception):
    def __init__(self, number: int, key: str, entry: Entry | None) -> None:
        self.number, self.key, self.entry = number, key, entry


class RecordIsHidden(Exception):
    """To this caller the record does not exist."""

    def __init__(self, txn: Transaction, key: str, entry: Entry) -> None:
        is_held = put_off_until(txn, key) is not None
        self.refusal = baselines.refusal_of_a_write_over(entry, txn.now, is_held=is_held)


async def read_existing(tenant: Tenant, call: Call, job: WriteJob) -> dict[int, Baseline]:
    """By the number of their items."""
    return await _read_baselines(tenant, call, job, await _to_be_read(tenant, job))


async def read_again(
    tenant: Tenant, call: Call, job: WriteJob, need: NeedsBaseline, baselines: dict[int, Baseline]
) -> dict[int, Baseline]:
    """With every other that has gone stale, since each would cost an attempt at the whole batch."""
    indexed = {number: each for number, each in (await _to_be_read(tenant, job)).items() if number != need.number}
    stale = {number: each for number, each in indexed.items() if _is_stale(baselines.get(number), *each)}
    return await _read_baselines(tenant, call, job, stale | {need.number: (need.key, need.entry)})


def _is_stale(baseline: Baseline | None, key: str, entry: Entry | None) -> bool:
    return baseline is None or (baseline.key == key and baseline.indexed != entry)


async def _to_be_read(tenant: Tenant, job: WriteJob) -> dict[int, _Indexed]:
    keys = {number: item.key or "" for number, item in enumerate(job.items) if _may_need_a_read(job, item)}
    entries = await tenant.index.entries([*keys.values()]) if keys else []
    return {
        number: (key, entry)
        for (number, key), entry in zip(keys.items(), entries, strict=True)
        if job.items[number].depends_on_existing or baselines.must_be_read_first(entry)
    }


def _may_need_a_read(job: WriteJob, item: Item) -> bool:
    # A single update mostly needs none, and its admission finds that out without a trip of its own.
    return item.depends_on_existing or (item.update is not None and len(job.items) > 1)


def as_absent(call: Call) -> VendorRefused:
    return VendorRefused((call.route.missing or call.kind.absent_reply).build(call.view))


def meet_the_existing(
    txn: Transaction, tenant: Tenant, job: WriteJob, number: int, entry: Entry, baseline: Baseline | None
) -> Item:
    """Whether the write creates its record, changes an older one or leaves it be, depends on what is there."""
    item, key = job.items[number], job.items[number].key or ""
    if job.has_a_version_in(entry):
        return baselines.as_repeat_in_batch(item)
    if entry.awaits_a_write_in_doubt(txn.now):
        raise Busy
    baseline = _if_fresh(txn, number, key, baseline)
    barrier = tenant.profile.kind(job.kind).write_barrier.type
    if baseline.shown is None and not baselines.may_have_been_missed(entry, barrier, txn.now):
        return replace(item, origin=Origin.CREATED)
    _take_baseline(txn, tenant, job, key, entry, baseline.shown, in_batch=False)
    if item.update_if_exists is not None:
        return _as_update(tenant, replace(item, update=item.update_if_exists), item.update_if_exists, entry, txn.now)
    return baselines.as_write_over(item, entry.current, txn.now, tenant.policy.writes.clock_skew)


def continue_the_record(
    txn: Transaction, tenant: Tenant, job: WriteJob, number: int, entry: Entry, baseline: Baseline | None
) -> Item:
    """A partial update keeps the record's scope and lifetime, so those must be known first."""
    item, key = job.items[number], job.items[number].key or ""
    if versions.terms_in_doubt(entry, txn.now, ignoring=job.id):
        raise Busy
    if baselines.must_be_read_first(entry):
        baseline = _if_fresh(txn, number, key, baseline)
        if baseline.is_absent and _has_nothing_to_update(tenant, job, entry, txn.now):
            # The vendor knows best what to answer, and there is nothing to revive.
            return replace(item, ignored=True)
        _take_baseline(txn, tenant, job, key, entry, baseline.shown, in_batch=len(job.items) > 1)
    return _as_update(tenant, item, item.update or Update(), entry, txn.now)


def _if_fresh(txn: Transaction, number: int, key: str, baseline: Baseline | None) -> Baseline:
    stored = txn.entry_before(key)
    if baseline is None or (baseline.key, baseline.indexed) != (key, stored):
        raise NeedsBaseline(number, key, stored)
    return baseline


def _has_nothing_to_update(tenant: Tenant, job: WriteJob, entry: Entry, now: float) -> bool:
    """Whether a read that finds no record shows what an update would find."""
    kind = tenant.profile.kind(job.kind)
    if kind.write_barrier.type != "synchronous" or tenant.may_lag(job.kind) or kind.get.soft_deleted is not None:
        return False
    return not baselines.may_still_exist(entry, now)


def _as_update(tenant: Tenant, item: Item, update: Update, entry: Entry, now: float) -> Item:
    if (current := entry.current) is None:
        return item
    try:
        return as_update_of(tenant, replace(item, sensitive=item.sensitive or entry.sensitive), update, current, now)
    except Refusal as refusal:
        refusal.record = item.id
        raise


def _take_baseline(
    txn: Transaction, tenant: Tenant, job: WriteJob, key: str, entry: Entry, shown: _Shown | None, *, in_batch: bool
) -> None:
    """An update must not revive, or answer with, a record that a read would not give this caller."""
    seen = shown.seen if shown else Observation(key, started=txn.now)
    found = match(seen, entry, tenant.lag)
    # Where callers do not say who they are, the labels of a write are only what it sets.
    reader = job.caller.labels if tenant.profile.scope.caller else {}
    why = why_hidden(seen, entry, found, lambda each: tenant.may_see(reader, each.scope), txn.now)
    if baselines.is_out_of_reach(why, in_batch=in_batch):
        raise RecordIsHidden(txn, key, entry)
    if shown is not None and why is None and baselines.is_news(entry, found, shown.resolved):
        _learn_the_record(txn, tenant, key, entry, shown)


def _learn_the_record(txn: Transaction, tenant: Tenant, key: str, entry: Entry, shown: _Shown) -> None:
    if entry.gone or entry.deadline is not None:
        adopt(txn, tenant, key, entry, shown.seen, shown.placement)
    else:
        versions.add(entry, versions.foreign(shown.seen, shown.placement))
    if entry.gone or entry.current is None:
        raise RecordIsHidden(txn, key, entry)
    reader, record, remaining = tenant.vendor.records, shown.record, shown.resolved.remaining
    entry.current.vendor_deadline = None if remaining is None else txn.now + remaining
    entry.id, entry.type = record.id, reader.type_of(record.kind, record.document)
    entry.sensitive = is_sensitive(tenant, entry.type, record.document)
    entry.spellings = tuple(reader.aliases_of(record.kind, record.document, record.id))
    entry.references = reader.references_of(record.kind, record.document, record.id, shown.placement.labels)


async def _read_baselines(
    tenant: Tenant, call: Call, job: WriteJob, indexed: dict[int, _Indexed]
) -> dict[int, Baseline]:
    if not indexed:
        return {}
    caller = job.caller.for_a_client()
    addresses = [Address(call.kind, job.items[number].id or "", caller) for number in indexed]
    reads = dict(zip(indexed, await get_all(tenant.vendor, addresses), strict=True))
    for read in reads.values():
        read.relay_if_unanswered()

    async def baseline_of(number: int) -> Baseline:
        return await _baseline_from(tenant, call, job.items[number], reads[number], caller, *indexed[number])

    return dict(zip(indexed, await few_at_a_time(baseline_of, [*indexed]), strict=True))


async def _baseline_from(
    tenant: Tenant, call: Call, item: Item, read: ReadResult, caller: Caller, key: str, indexed: Entry | None
) -> Baseline:
    shown, is_absent = await _shown_by(tenant, call, item, read, caller), read.outcome is ReadOutcome.ABSENT
    if shown is None and not is_absent:
        if item.depends_on_existing:
            raise VendorError(Reason.UNREADABLE_REPLY, "It does not tell whether the record exists.", sent=False)
        if not tenant.profile.scope.caller:
            tenant.require_owned(item.asked.placement.scope)
    if shown is not None and await _is_marker_or_copy(tenant, shown, caller):
        raise as_absent(call)
    return Baseline(key, indexed, shown, is_absent)


async def _shown_by(tenant: Tenant, call: Call, item: Item, read: ReadResult, caller: Caller) -> _Shown | None:
    kind, vendor, record = call.kind, tenant.vendor, read.record
    if record is None:
        return None
    resolving = await vendor.resolve(kind, item.id or "", caller) if kind.resolve.request else None
    if (resolved := (resolving or vendor.resolved_from(kind, read)).resolved) is None:
        return None
    placement = without_prefix(tenant, resolved.placement or item.asked.placement, caller.labels)
    return _Shown(record, observation_of(tenant, record, read, by_id=True), placement, resolved)


async def _is_marker_or_copy(tenant: Tenant, shown: _Shown, caller: Caller) -> bool:
    """A copy is a record with forgotten text that the index does not know, and that policy hides."""
    record, seen, placement, resolved = shown
    indexed = await _look_up_once_named(tenant, seen, owner_at(tenant, record.id, placement), placement, resolved.age)
    if seen.marker:
        return True
    if indexed.entry is not None or indexed.forgotten_text is None:
        return False
    hides_copies = record.kind.copies and tenant.rejects_reanimation
    return hides_copies and await carries_forgotten_text(tenant, record, indexed.forgotten_text, caller)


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
