"""The read by id before a forget, and what the record says of itself."""

import uuid
from collections.abc import Sequence
from http import HTTPStatus

from msgspec.structs import replace

from gateway import ambient
from gateway.guards.evidence import placement_in, without_prefix
from gateway.guards.facts import facts_of
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.reads import Reader
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.index.store import Question
from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.forget.evidence import FirstRead, Stated
from gateway.rules.forget.first_reads import patience
from gateway.rules.forget.meant import new_references
from gateway.rules.forget.phases import Method
from gateway.rules.forget.request import Sender, Source, Target
from gateway.rules.match import UNANSWERED, ReadOutcome, is_behind
from gateway.rules.readback_evidence import written_after
from gateway.rules.records import Entry
from gateway.rules.scope import keeps
from gateway.rules.writes import Resolved
from gateway.vendors.calls.batches import few_at_a_time
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.reading.records import Record

Indexed = tuple[Target, Entry]


async def read_first(reader: Reader, records: Sequence[Indexed]) -> list[tuple[Target, FirstRead]]:
    """Waits for a replica that is behind, or a vendor that is down, for as long as the rules have patience.

    Raises the vendor's refusal or failure if a caller is waiting, since the read has used that caller's credential.
    """
    tenant, began, waits = reader.tenant, reader.tenant.now(), pauses()
    found: dict[str, tuple[FirstRead, ReadResult]] = {}
    waiting = records
    while True:
        found |= await _read_once(reader, waiting)
        context = reader.job.context(tenant, tenant.now())
        ends = {target.key: began + patience(target, found[target.key][0], context) for target, _ in waiting}
        waiting = [(target, found[target.key][0].entry) for target, _ in waiting if ends[target.key] > context.now]
        if not waiting:
            break
        await wait_for_barrier(min(next(waits), max(ends.values()) - context.now))
    if reader.job.terms.sender is Sender.CALLER:
        found |= await _past_server_errors(reader, [each for each in records if _has_crashed(found[each[0].key][1])])
        for first, read in found.values():
            if first.read.outcome in UNANSWERED:
                read.relay_if_unanswered()
    return [(target, found[target.key][0]) for target, _ in records]


def _has_crashed(read: ReadResult) -> bool:
    return read.reply is not None and read.reply.status == HTTPStatus.INTERNAL_SERVER_ERROR


async def _past_server_errors(reader: Reader, records: Sequence[Indexed]) -> dict[str, tuple[FirstRead, ReadResult]]:
    """A vendor may fail on every read of one record, and then only its delete helps. A legal hold needs a copy."""
    if not records or await standing_holds(reader.tenant):
        return {}
    if not await _answers_for_another_id(reader, records[0][0]):
        return {}
    found = await _read_once(reader, records)
    for key, (first, read) in found.items():
        if _has_crashed(read):
            found[key] = replace(first, read=replace(first.read, outcome=ReadOutcome.UNCLEAR)), read
    return found


async def _answers_for_another_id(reader: Reader, target: Target) -> bool:
    """If not, the vendor is down, and the caller gets its failure with nothing sent."""
    kind = reader.tenant.profile.kind(target.kind)
    *leading, _ = kind.address_of(target.id).values()
    nobody = kind.id_of([*leading, str(uuid.UUID(ambient.unique_hex(16), version=4))])
    return not (await reader.tenant.vendor.get(kind, nobody, reader.caller_for(target))).unanswered


async def _read_once(reader: Reader, records: Sequence[Indexed]) -> dict[str, tuple[FirstRead, ReadResult]]:
    records = [(target, await _with_finished_operations(reader, target, entry)) for target, entry in records]
    found = await _read_by_id(reader, records)
    # A service credential may reach a record only by the address that the vendor resolves.
    unreached = [
        (replace(target, id=entry.id), entry)
        for target, entry in records
        if found[target.key][0].seen is None
        and target.source is not Source.NAMED
        and target.id == entry.callers_address
    ]
    if unreached:
        found |= {key: each for key, each in (await _read_by_id(reader, unreached)).items() if each[0].seen}
    return found


async def _with_finished_operations(reader: Reader, target: Target, entry: Entry) -> Entry:
    if finished := await reader.finished_writes(target, entry):
        entry = entry.copy()
        for version in (each for each in entry.versions if each.write in finished):
            versions.note_landed(version, reader.tenant.now())
    stone = entry.standing
    if stone is None or stone.acknowledgement is None or not stone.acknowledgement.is_queued:
        return entry
    return replace(entry, tombstone=replace(stone, acknowledgement=await reader.polled(target, stone.acknowledgement)))


async def _read_by_id(reader: Reader, records: Sequence[Indexed]) -> dict[str, tuple[FirstRead, ReadResult]]:
    tenant, targets = reader.tenant, [target for target, _ in records]
    entries = {target.key: entry for target, entry in records}
    reads: list[ReadResult] = []
    resolved: dict[str, Resolved | None] = {}

    async def get() -> None:
        reads.extend(await reader.get([(target, target.id) for target in targets]))

    async def resolve(target: Target) -> None:
        read = await tenant.vendor.resolve(tenant.profile.kind(target.kind), target.id, reader.caller_for(target))
        # Two reads may come from two replicas, and late work must not take an old scope for another write's.
        is_stale = reader.job.terms.cause.is_late and is_behind(read, None, entries[target.key], tenant.lag)
        resolved[target.key] = None if is_stale else read.resolved

    async def resolve_all() -> None:
        await few_at_a_time(resolve, apart)

    apart = [each for each in targets if tenant.profile.kind(each.kind).resolve.request]
    await together([get(), resolve_all()] if apart else [get()])
    found = {}
    for (target, entry), read in zip(records, reads, strict=True):
        kind = tenant.profile.kind(target.kind)
        if kind.resolve.request is None:
            resolved[target.key] = tenant.vendor.resolved_from(kind, read).resolved
        found[target.key] = await _first_read(reader, target, entry, read, resolved.get(target.key)), read
    return found


async def _first_read(
    reader: Reader, target: Target, entry: Entry, read: ReadResult, resolved: Resolved | None
) -> FirstRead:
    tenant, terms, record = reader.tenant, reader.job.terms, read.record
    shown = reader.by_address(target, read, _earlier_method(entry))
    seen = shown.hits[0].seen if record is not None and record.key == target.key else None
    behind = not read.unanswered and is_behind(read, seen, entry, tenant.lag)
    first = FirstRead(address=target.id, entry=entry, read=shown, seen=seen, behind=behind)
    reader.documents.note_latest(target.key, record)
    reader.documents.note_resolved(target.key, resolved)
    if record is None:
        return first
    if seen is None:
        return replace(first, is_anothers=_lies_in_another_scope(tenant, target, record))
    stated = _stated(reader, target, entry, read, record, resolved)
    first = replace(first, stated=stated, lacks_its_scope=resolved is None)
    if target.derived_from and (names := [edge.target for edge in new_references(target, first)]):
        leads = await _leads_to_a_source(tenant, target, names, terms.decision)
        first = replace(first, stated=replace(stated, leads_to_a_source=leads))
    # A client's repeat gets the earlier verdict, and has no use for the text.
    if seen.marker and entry.gone and terms.cause is not Cause.REQUEST:
        return replace(first, sealed_text=await reader.documents.open_the_tombstones_copy(target))
    return first


async def _leads_to_a_source(tenant: Tenant, target: Target, names: list[str], decision: str) -> dict[str, bool]:
    """An alias of another record says nothing, since it may have been a source's when the reference was made."""
    sources = [entry for entry in await tenant.index.entries(target.derived_from) if entry is not None]
    of_sources = {tenant.profile.key_of(name) for each in sources for name in (*each.addresses, *each.former_aliases)}
    leads = {}
    for name, found in zip(names, await tenant.index.look_up([*map(Question, names)]), strict=True):
        entry = found.entry or found.aliased
        stone = entry and entry.standing
        if name in of_sources or (stone and decision in stone.decisions):
            leads[name] = True
        elif found.entry is not None:
            leads[name] = False
    return leads


def _earlier_method(entry: Entry) -> Method | None:
    stone = entry.standing
    return None if stone is None else Method(tombstone=stone.decision, at_vendor=stone.at_vendor)


def _lies_in_another_scope(tenant: Tenant, target: Target, record: Record) -> bool:
    model = tenant.profile.scope
    if (own := tenant.vendor.records.labels_of(record)) is None:
        return False
    asked = tenant.profile.labels_in(record.kind, target.id)
    labels = without_prefix(tenant, model.place(own), asked).labels
    return not keeps(asked, labels) or model.path_of(asked) != model.path_of(labels)


def _stated(
    reader: Reader, target: Target, entry: Entry, read: ReadResult, record: Record, resolved: Resolved | None
) -> Stated:
    tenant, kind, document = reader.tenant, record.kind, record.document
    records, scope = tenant.vendor.records, tenant.profile.scope
    stated = Stated(
        id=record.id,
        placement=placement_in(tenant, record, target.labels),
        aliases=None if kind.record.aliases is None else tuple(records.aliases_of(kind, document, record.id)),
        references=records.references_of(kind, document, record.id, target.labels),
        reference_types=records.reference_types_in(kind, document) if target.derived_from else (),
        type=records.type_of(kind, document),
        is_prefixed=scope.path is not None and record.id.endswith(f"{scope.separator}{target.id}"),
        facts=facts_of(tenant, entry, target.labels, record, resolved) if reader.job.terms.only else None,
    )
    if resolved is None:
        return stated
    return replace(
        stated,
        resolved=resolved.placement and without_prefix(tenant, resolved.placement, target.labels),
        age=resolved.age,
        written_at=resolved.written_at,
        written_after=written_after(resolved, read),
        expires_at=None if resolved.remaining is None else read.started + resolved.remaining,
        never_expires=resolved.shows_expiry and resolved.remaining is None,
    )
