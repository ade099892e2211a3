"""Looking at the records of a selection, to see which meet its conditions."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from msgspec.structs import replace

from gateway.guards.bulk.selection import Candidate, Selection
from gateway.guards.evidence import observation_of
from gateway.guards.facts import facts_of
from gateway.guards.forget.documents import record_in
from gateway.guards.forget.job import copy_place
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.rules.forget.request import Target
from gateway.rules.match import DOUBTS, has_text, match
from gateway.rules.records import Copy, Entry
from gateway.rules.scope import Labels, is_owned
from gateway.rules.selections import Conditions, Facts, covers, is_placed_in, meets
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.rules.writes import Resolved
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.reading.records import Record

_AT_ONCE = 8


@dataclass(slots=True)
class Found:
    target: Target
    entry: Entry | None
    facts: Facts
    record: Record | None
    """None if nothing is left of it but a tombstone."""
    read: ReadResult | None
    """The read that showed it. None if the record is from its sealed copy."""
    resolved: Resolved | None = None

    @property
    def is_unlisted(self) -> bool:
        """The vendor gives it by id, and no list has shown it."""
        return self.read is not None and not self.target.listed_at


async def matches(selection: Selection, conditions: Conditions) -> AsyncIterator[list[Found]]:
    """The lists come first, since they show most records with no further call. Each record comes once."""
    seen: set[str] = set()
    indexed = [each async for page in selection.indexed() for each in page]

    async def look_at(page: list[Candidate]) -> list[Found]:
        fresh, found = list({each.target.key: each for each in page if each.target.key not in seen}.values()), []
        seen.update(each.target.key for each in fresh)
        for at in range(0, len(fresh), _AT_ONCE):
            found += await together(_look_at(selection, conditions, each) for each in fresh[at : at + _AT_ONCE])
        return [each for each in found if each is not None]

    # A derived record has a text and a type of its own, but is as old as its source.
    async for page in selection.listed(with_derived=conditions.before is None):
        yield await look_at(page)
    yield await look_at(indexed)


async def _look_at(selection: Selection, conditions: Conditions, candidate: Candidate) -> Found | None:
    found = await _read(selection, conditions, candidate)
    if found is None or not _lies_in_the_scope(selection, found):
        return None
    met = meets(conditions, found.facts)
    if met is False and _may_be_stale(selection.tenant, candidate):
        return await _look_again(selection, conditions, candidate)
    if met is None and found.read is not None:
        selection.note_doubt(Reason.UNCLEAR_EVIDENCE)
    return found if met else None


def _may_be_stale(tenant: Tenant, candidate: Candidate) -> bool:
    """A list has shown it with another text than its latest write had."""
    _, entry, record, _ = candidate
    if record is None or record.kind.has_one_table or entry is None or (current := entry.current) is None:
        return False
    return not current.condemned and not has_text(current, tenant.fingerprint_of(record))


async def _look_again(selection: Selection, conditions: Conditions, candidate: Candidate) -> Found | None:
    """By id, which shows the record as it is now."""
    found = await _look_at(selection, conditions, candidate._replace(record=None, read=None))
    if found is not None and found.record is not None:
        found.target = replace(found.target, listed=selection.tenant.fingerprint_of(found.record))
    return found


async def _read(selection: Selection, conditions: Conditions, candidate: Candidate) -> Found | None:
    """As the vendor shows it, or else as its sealed copy has it. None if nothing says whose it is."""
    tenant, (target, entry, record, read) = selection.tenant, await _with_a_read(selection, conditions, candidate)
    known, resolved = entry or Entry(id=target.key, kind=target.kind), None
    if record is None or is_marker(record.content):
        record, read = await _sealed(selection, target, entry), None
    elif record.kind.resolve.request is not None:
        resolving = await tenant.vendor.resolve(record.kind, target.id, selection.caller.acting_as(target.labels))
        resolved = resolving.resolved
        selection.note_doubt(DOUBTS.get(resolving.outcome))
        if resolved is None and entry is None and record.kind.resolve.scope:
            # One read shows it and the next does not, so either may be behind.
            may_be_meant = meets(conditions, facts_of(tenant, known, {}, record)) is not False
            if may_be_meant and resolving.outcome is ReadOutcome.ABSENT:
                selection.note_doubt(Reason.CHECK_FAILED)
            return None
    return Found(target, entry, facts_of(tenant, known, target.labels, record, resolved), record, read, resolved)


def _needs_a_read(tenant: Tenant, conditions: Conditions, candidate: Candidate) -> bool:
    """One that only the index knows, unless it has ended, and one that a list has shown without its text."""
    target, entry, record, _ = candidate
    if record is None:
        return entry is None or not entry.gone
    if record.content is not None:
        return False
    return meets(conditions, facts_of(tenant, Entry(id=target.key, kind=target.kind), {}, record)) is not False


async def _with_a_read(selection: Selection, conditions: Conditions, candidate: Candidate) -> Candidate:
    tenant, target, entry = selection.tenant, candidate.target, candidate.entry
    if not _needs_a_read(tenant, conditions, candidate):
        return candidate
    read = await tenant.vendor.get(
        tenant.profile.kind(target.kind), target.id, selection.caller.acting_as(target.labels)
    )
    selection.note_doubt(DOUBTS.get(read.outcome))
    return Candidate(target, entry, read.record if read.record and read.record.key == target.key else None, read)


def _lies_in_the_scope(selection: Selection, found: Found) -> bool:
    """A list may ignore its filter. One that goes by another address has been sorted out by the selection."""
    tenant, target, places = selection.tenant, found.target, list(found.facts.places)
    scope = tenant.profile.scope.without_filters(selection.scope)
    if found.record is not None and found.record.id != target.id:
        places.append(target.labels)
    is_placed_there = any(covers(scope, place) and is_owned(place, tenant.owns) for place in places)
    return is_placed_there and not _lies_elsewhere(tenant, scope, found)


def _lies_elsewhere(tenant: Tenant, scope: Labels, found: Found) -> bool:
    """The id may have been used again since the index last saw it. A path is part of the id, and cannot differ."""
    model, record, entry = tenant.profile.scope, found.record, found.entry
    if record is None or found.read is None or model.path is not None:
        return False
    if found.resolved is not None and found.resolved.placement is not None:
        stated, dimensions = found.resolved.placement.labels, record.kind.resolve.scope
    elif (own := tenant.vendor.records.labels_of(record)) is not None:
        stated, dimensions = own, record.kind.record.scope
    else:
        return False
    versions = match(observation_of(tenant, record, found.read), entry, tenant.lag).versions if entry else ()
    written_there = any(each.write and covers(scope, each.placement.labels) for each in versions)
    asked = {name: value for name, value in scope.items() if model.dimension_of(name) in dimensions}
    return not is_placed_in(asked, stated, written_there=written_there)


async def _sealed(selection: Selection, target: Target, entry: Entry | None) -> Record | None:
    tenant, stone = selection.tenant, entry.standing if entry else None
    if stone is None or stone.copy_until is None or (sealed := await tenant.index.sealed_copy(target.key)) is None:
        return None
    copy = Copy.load(tenant.unseal(sealed, copy_place(target.key)))
    # Others may have written its id since, or tried to, and the copy stays the first owner's.
    resolved = tenant.profile.labels_in(tenant.profile.kind(target.kind), entry.id) if entry else {}
    scope, labels = tenant.profile.scope.without_filters(selection.scope), copy.placement.labels
    is_theirs = covers(scope, labels) or covers(scope, labels | resolved)
    return record_in(tenant, target.kind, target.id, copy) if is_theirs else None


async def _targets_that_meet(selection: Selection, conditions: Conditions) -> AsyncIterator[list[Target]]:
    """What the vendor has derived only from records that are taken goes with those, and is checked with them."""
    tenant, taken, derived = selection.tenant, set[str](), list[tuple[Target, set[str]]]()
    async for found in matches(selection, conditions):
        targets = []
        for each in found:
            if each.is_unlisted:
                # Only a list gives the right to delete. One that leaves this record out may leave out others too.
                selection.note_doubt(Reason.SURFACE_CROWDED)
                continue
            taken.add(each.target.key)
            if sources := each.read and each.record and tenant.vendor.records.sources_of(each.record):
                derived.append((each.target, set(map(tenant.profile.key_of, sources))))
            else:
                targets.append(each.target)
        yield targets
    yield [target for target, sources in derived if not sources <= taken]


async def targets_of(
    selection: Selection, conditions: Conditions, *, listed: bool, indexed: bool
) -> AsyncIterator[list[Target]]:
    """With no conditions nothing need be looked at: the forget reads each record itself."""
    if conditions.narrows:
        async for targets in _targets_that_meet(selection, conditions):
            yield targets
        return
    if indexed or selection.lists_by_context:
        async for page in selection.indexed():
            yield [each.target for each in page] if indexed else []
    if listed:
        async for page in selection.listed():
            yield [each.target for each in page]
