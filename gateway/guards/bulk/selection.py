"""Finding the records of a scope, and the records that derive from others."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from gateway.guards.deletes import authority_without_a_record, delete_nothing
from gateway.guards.evidence import observation_of
from gateway.guards.forget.facts import tenant_facts
from gateway.guards.forget.job import SweepJob
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.store import Question
from gateway.index.sweeps import SweepState
from gateway.index.transaction import IN_FLIGHT
from gateway.rules.barriers import Acknowledgement, BarrierStatus, precedes
from gateway.rules.forget.meant import pieces_among
from gateway.rules.forget.request import Source, Target, target_of
from gateway.rules.forget.selected import is_a_later_copy, is_a_namesake, is_finished, is_new, is_undecided
from gateway.rules.forget.storage import awaits_a_purge
from gateway.rules.match import DOUBTS
from gateway.rules.records import Entry, Intent, Mode, unique
from gateway.rules.scope import Labels
from gateway.rules.selections import ANY, covers
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.rules.versions import written_after
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.calls.scope_lists import scopes_to_list
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record
from gateway.vendors.transports.wire import VendorRefused


async def present_acknowledgement(tenant: Tenant, kind: Kind, job: SweepJob, scope: Labels) -> Acknowledgement:
    """Where the vendor's log stands now. Only a mutation can tell, so an id that nothing has is deleted."""
    barrier = kind.write_barrier
    acknowledgement = Acknowledgement(type="synchronous" if barrier.type == "poll" else barrier.type, at=tenant.now())
    if barrier.type != "log_position":
        return acknowledgement
    authority = authority_without_a_record(tenant, job.terms.cause)
    if (reply := await delete_nothing(tenant, kind, job.caller, scope, authority)) is None:
        return acknowledgement
    if reply.is_outage or reply.status == 401:
        raise VendorRefused(reply)
    return tenant.vendor.acknowledgement(barrier, reply)


async def queued_writes_land(tenant: Tenant, scope: Labels, timeout: float) -> bool:
    """A write that the vendor has acknowledged, but only queued, would not be listed yet. False if one still is."""
    return await _writes_are_named(tenant, scope, timeout, lambda write: write.acknowledged)


async def earlier_forgets_succeed(tenant: Tenant, keys: list[str]) -> bool:
    """Waits for their verdicts. Those forgets had the records' texts, and so they alone can check the searches."""
    give_up_at, waits = tenant.now() + 2 * tenant.policy.proof_deadline, pauses(0.02, 0.5)
    while True:
        entries = [entry for entry in await tenant.index.entries(keys) if entry is not None]
        if not any(map(is_undecided, entries)):
            return all(is_finished(entry, None) for entry in entries if entry.gone)
        if tenant.now() > give_up_at:
            return False
        await asyncio.sleep(next(waits))


async def without_later_writes(tenant: Tenant, scope: Labels, targets: list[Target], since: float) -> list[Target]:
    """A listed record that is new to the index may be that of a write after the forget, which has yet to name it."""
    entries = await tenant.index.entries([target.key for target in targets])
    known = [target for target, entry in zip(targets, entries, strict=True) if not is_new(entry, since)]
    timeout = 2 * tenant.policy.proof_deadline
    if len(known) == len(targets) or await _writes_are_named(tenant, scope, timeout, lambda it: it.since > since):
        return targets
    return known


async def without_later_copies(tenant: Tenant, targets: list[Target], since: float) -> list[Target]:
    """A vendor may list a copy of a later write under that write's alias, where the index has no entry."""
    if since == math.inf:
        return targets
    known = await tenant.index.look_up([Question(target.key) for target in targets])
    return [
        target for target, each in zip(targets, known, strict=True) if not is_a_later_copy(target.listed, each, since)
    ]


async def _writes_are_named(tenant: Tenant, scope: Labels, timeout: float, is_meant: Callable[[Intent], bool]) -> bool:
    """Waits for those that are under way now."""
    give_up_at, earlier, waits = tenant.now() + timeout, None, pauses(0.05, 0.5)
    while True:
        unnamed = await tenant.index.unnamed_writes()
        jobs = {job for job, each in unnamed.items() if covers(scope, each.placement.labels) and is_meant(each)}
        earlier = jobs if earlier is None else earlier & jobs
        if not earlier or tenant.now() > give_up_at:
            return not earlier
        await asyncio.sleep(next(waits))


class Candidate(NamedTuple):
    target: Target
    entry: Entry | None
    record: Record | None = None
    """As a list showed it."""
    read: ReadResult | None = None


@dataclass
class Selection:
    """One pass over the records of a scope: those that the index knows, and those that the vendor lists."""

    tenant: Tenant
    caller: Caller
    scope: Labels
    """An operator's may have `*` labels."""
    mode: Mode | None
    """Leaves out what a forget in this mode has finished with."""
    kinds: Sequence[Kind]
    as_each_owner: bool
    """An operator's credential speaks for everyone, so each record is approached as its own owner."""
    acknowledgements: Mapping[str, Acknowledgement] = field(default_factory=dict)
    """By kind, the barrier that a list must be past to show all that was written before."""
    doubt: Reason | None = None
    """Why the pass may have missed some."""
    failure: ReadResult | None = None
    unallowed: bool = False
    """The vendor has withheld a list of the scope, so nothing that is kept of it elsewhere may be read or purged."""
    shows_any: bool = False
    """Its lists still had records to forget."""
    longest: int = 0
    """How many records its longest list had."""
    has_paged: bool = False
    shows_anothers: bool = False
    """A list has shown a record that says it lies outside the scope, so the vendor selects more than is meant."""
    contexts: dict[object, Labels] = field(default_factory=dict)
    fronts: set[str] = field(default_factory=set)
    """What the vendor has been seen to put before this caller's addresses."""
    is_a_pattern: bool = False
    """It is from policy, which says where in a path each label stands."""
    undecided: set[str] = field(default_factory=set)
    """The keys of the records that it leaves to a forget which has no verdict yet."""

    @property
    def lists_by_context(self) -> bool:
        """Under exact isolation a list shows only what one context may see, so each that the index knows is listed."""
        return self.as_each_owner and self.tenant.profile.scope.isolation == "exact"

    def note_doubt(self, doubt: Reason | None) -> None:
        self.doubt = self.doubt if doubt is None or self.doubt not in (None, Reason.NO_BARRIER) else doubt

    async def candidates(self) -> AsyncIterator[list[Candidate]]:
        async for page in self.indexed():
            yield page
        async for page in self.listed():
            yield page

    async def indexed(self) -> AsyncIterator[list[Candidate]]:
        """With tombstones, and records that the vendor hides or a capped list leaves out."""
        kinds, source = {kind.name for kind in self.kinds}, Source.SELECTED if self.as_each_owner else Source.UNLISTED
        async for page in self.tenant.index.scan():
            candidates = []
            for key, entry in page:
                if entry.kind not in kinds:
                    continue
                self._note_earlier_contexts(entry)
                if (labels := self._labels_of(entry)) is None:
                    continue
                self.contexts[tuple(labels.items())] = labels
                if not is_finished(entry, self.mode) or self._awaits_a_purge(entry):
                    candidates.append(Candidate(target_of(key, entry, labels, source), entry))
                elif is_undecided(entry):
                    self.undecided.add(key)
            yield candidates

    def _note_earlier_contexts(self, entry: Entry) -> None:
        """What the index takes for an earlier version may be a record of its own, under another spelling."""
        for version in entry.versions if self.lists_by_context else ():
            if (labels := version.placement.labels) and covers(self.scope, labels):
                self.contexts[tuple(labels.items())] = labels

    def _awaits_a_purge(self, entry: Entry) -> bool:
        return self.as_each_owner and awaits_a_purge(entry, tenant_facts(self.tenant).kinds[entry.kind])

    def _labels_of(self, entry: Entry) -> Labels | None:
        """As whom to approach it. None if it is not in the scope, or not for this caller to see."""
        tenant, stone = self.tenant, entry.tombstone
        resolved = tenant.profile.labels_in(tenant.profile.kind(entry.kind), entry.id) if entry.callers_address else {}
        in_doubt = [version.placement for version in entry.versions if not version.applied]
        for placement in (entry.placement, *in_doubt, *([stone.placement] if stone else ())):
            if covers(self.scope, placement.labels | resolved):
                if self.as_each_owner or not tenant.profile.scope.caller:
                    return placement.labels
                if tenant.may_see(self.caller.labels, placement.scope):
                    return self.caller.labels
        return None

    async def listed(self, *, with_derived: bool = False) -> AsyncIterator[list[Candidate]]:
        """`with_derived` adds the kinds that a forget of the scope leaves to go with their sources."""
        profile, model = self.tenant.profile, self.tenant.profile.scope
        kinds = (each for each in self.kinds if each.listing)
        for kind in (each for each in kinds if profile.can_lie_in(each, self.scope, with_derived=with_derived)):
            for scope in await scopes_to_list(self.tenant.vendor, kind, self.scope, self.caller):
                own = model.complete(scope) if self.as_each_owner else self.caller.labels
                contexts = {tuple(own.items()): own} | (self.contexts if model.isolation == "exact" else {})
                for labels in contexts.values():
                    async for page in self._pages(kind, scope, labels):
                        yield page

    async def _pages(self, kind: Kind, scope: Labels, labels: Labels) -> AsyncIterator[list[Candidate]]:
        tenant, acknowledgement, read = self.tenant, self.acknowledgements.get(kind.name), None
        address = {name: value for name, value in scope.items() if name in kind.record.address}
        variables = tenant.vendor.variables(kind, None, scope) | address
        pages = tenant.vendor.lists.pages(
            kind, kind.surfaces[kind.listing or ""], variables, self.caller.acting_as(labels)
        )
        count = 0
        async for read in pages:
            self.has_paged |= count > 0
            count += len(read.records)
            self.longest = max(self.longest, count)
            if acknowledgement is not None and not read.unanswered:
                self._note_barrier(tenant.barrier_status(acknowledgement, read))
            yield await self._candidates_in(read, labels)
        if read is not None and read.outcome is not ReadOutcome.ABSENT:
            self.doubt, self.failure = DOUBTS[read.outcome], read
            self.unallowed |= read.outcome is not ReadOutcome.CROWDED

    def _note_barrier(self, status: BarrierStatus) -> None:
        if status is BarrierStatus.NOT_YET:
            self.doubt = Reason.BARRIER_NOT_PASSED
        elif status is BarrierStatus.UNKNOWABLE:
            self.doubt = self.doubt or Reason.NO_BARRIER

    async def _candidates_in(self, read: ReadResult, labels: Labels) -> list[Candidate]:
        entries, candidates = await self.tenant.index.entries([hit.key for hit in read.records]), []
        if len({hit.key for hit in read.records}) < len({hit.id for hit in read.records}):
            # The store keeps apart two ids that the profile folds, and a selection takes each key once.
            self.note_doubt(Reason.OTHER_SPELLING)
        for hit, entry in zip(read.records, entries, strict=True):
            is_due = self._needs_forgetting(hit, entry, read)
            target = self._target(hit, entry, labels, self._as_of(hit, entry, read)) if is_due else None
            if target is not None and await self._leads_to(target, hit, entry):
                candidates.append(Candidate(target, entry, hit, read))
                self.note_doubt(Reason.OTHER_SPELLING if is_a_namesake(hit.id, entry) else None)
        return candidates

    def _as_of(self, hit: Record, entry: Entry | None, read: ReadResult) -> float:
        """A stale index shows the record as it was before its latest write."""
        if entry is None or (current := entry.current) is None or current.stamp is None:
            return read.started
        stamp = observation_of(self.tenant, hit, read).stamp
        return min(current.since, read.started) if stamp is not None and stamp < current.stamp else read.started

    async def _leads_to(self, target: Target, hit: Record, entry: Entry | None) -> bool:
        """A list of `ann` may show `anna.ann`. Only a read tells whether the vendor itself puts `anna` in front."""
        front = hit.id.removesuffix(target.id)
        if not front or front in self.fronts or (entry is not None and entry.callers_address == target.id):
            return True
        read = await self.tenant.vendor.get(hit.kind, target.id, self.caller.acting_as(target.labels))
        self.note_doubt(DOUBTS.get(read.outcome))
        if read.record is not None and read.record.key == hit.key:
            self.fronts.add(front)
        return front in self.fronts

    def _needs_forgetting(self, hit: Record, entry: Entry | None, read: ReadResult) -> bool:
        """Anything but what a finished forget leaves is text that has come back, or new content."""
        if entry is None or (stone := entry.standing) is None:
            return True
        expected = stone.at_vendor == "soft" or is_marker(hit.content) or precedes(read, stone.acknowledgement)
        return not (expected and is_finished(entry, self.mode))

    def _target(self, hit: Record, entry: Entry | None, labels: Labels, listed_at: float) -> Target | None:
        profile, own, address = self.tenant.profile, self.tenant.vendor.records.labels_of(hit), hit.id
        if own is not None and not covers(profile.left_to_records(hit.kind, self.scope), own):
            # If the vendor has put the caller's identity in front, the address without it gives the same record.
            asked, separator = profile.scope.path_of(self.scope), profile.scope.separator
            at = address.find(separator + separator.join(asked)) if asked else -1
            if at < 0 or self.is_a_pattern:
                self.shows_anothers = True
                return None
            address = address[at + len(separator) :]
        elif entry is not None and entry.callers_address is not None:
            address = entry.callers_address
        labels = (
            profile.scope.without_filters(labels)
            | (own or {} if ANY in self.scope.values() else {})
            | profile.labels_in(hit.kind, address)
        )
        listed = self.tenant.fingerprint_of(hit)
        target = Target(id=address, key=hit.key, kind=hit.kind.name, labels=labels, source=Source.SELECTED)
        return replace(target, listed=listed, listed_at=listed_at)


async def without_new_records(
    selection: Selection,
    pages: AsyncIterator[list[Target]],
    state: SweepState,
    since: float,
    *,
    after_a_whole_list: bool,
) -> AsyncIterator[list[Target]]:
    """What may have been written after the request stays. If it went around the gateway, it is a doubt.

    Until a whole list has been seen, the vendor's own times may yet show that a record is older.
    """
    tenant = selection.tenant
    async for page in pages:
        keys, meant, doubtful = [each.key for each in page], [], []
        for target, entry in zip(page, await tenant.index.entries(keys), strict=True):
            is_dated = tenant.profile.kind(target.kind).resolve.written_at is not None
            if is_new(entry, since) and (after_a_whole_list or not is_dated):
                doubtful.append(target.key)
            elif not (after_a_whole_list and entry is not None and written_after(entry, since)):
                meant.append(target)
        # One that the sweep has found not to be meant has no entry either.
        if doubtful and await state.not_done(doubtful):
            selection.note_doubt(Reason.OTHER_CONTENT)
        yield meant


@dataclass(slots=True)
class Derived:
    targets: list[Target]
    in_flight: bool


async def derived_from(
    tenant: Tenant, keys: Sequence[str], mode: Mode | None, labels: Labels | None, *, only_pieces: bool = False
) -> AsyncIterator[Derived]:
    """The records that refer to any of `keys`. With no `labels`, each is approached as its own owner."""
    names = await _names_of(tenant, keys)
    async for page in tenant.index.referrers(sorted(names)):
        sources = [key for key in page if not key.startswith(IN_FLIGHT)]
        targets = []
        for key, entry in zip(sources, await tenant.index.entries(sources), strict=True):
            if entry is not None:
                may_go = mode is Mode.ERASE or entry.type not in tenant.policy.references.non_erasable
                targets += _as_derived(key, entry, names, labels, only_as_a_piece=only_pieces or not may_go)
        yield Derived(targets, in_flight=len(sources) < len(page))


def _as_derived(
    key: str, entry: Entry, names: set[str], labels: Labels | None, *, only_as_a_piece: bool
) -> list[Target]:
    """Also a record that is forgotten already: it may have come back, and others may derive from it."""
    if only_as_a_piece:
        sources = unique(pieces_among(entry, names))
    else:
        sources = unique(edge.target for edge in entry.references if edge.target in names)
    target = target_of(key, entry, entry.placement.labels if labels is None else labels)
    return [replace(target, derived_from=sources)] if sources else []


async def _names_of(tenant: Tenant, keys: Sequence[str]) -> set[str]:
    """With the keys of their aliases."""
    entries = await tenant.index.entries(keys)
    return {*keys, *(tenant.profile.key_of(name) for entry in entries if entry for name in entry.spellings)}
