"""The positive controls: a surface's silence after a forget proves something only if it showed the record before."""

from collections.abc import Sequence

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import may_delete
from gateway.rules.forget.actions import Look
from gateway.rules.forget.context import Context, surfaces_for
from gateway.rules.forget.evidence import FirstRead, Hit, Reads, Stated, SurfaceRead
from gateway.rules.forget.meant import is_a_copy_that_must_stay, is_meant_as_indexed
from gateway.rules.forget.phases import Before, CopyTerms, Planned
from gateway.rules.forget.request import Source, Target
from gateway.rules.forget.same_record import KnownAs, Relation, has_left_nothing, is_named_by_an_alias, relation
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.match import MatchKind, Observation, ReadOutcome, is_behind, match, shows_text_of
from gateway.rules.records import Entry, unique
from gateway.rules.scope import Placement, keeps
from gateway.rules.verdicts import Reason

MOST_BYSTANDERS = 200

# The read by id


def shown_by_id(target: Target, first: FirstRead, before: Before, context: Context) -> Before:
    """The read by id is the first control. It also gives the record's names, and the text for searches."""
    assert first.seen is not None and first.stated is not None
    entry, stone = _with_its_names(before.entry, target, first.stated, context), before.entry.standing
    if not first.seen.marker:
        return replace(before, entry=entry, controls=(BY_ID,), texts=unique([first.seen.fingerprint]))
    if stone is not None and stone.controls and first.sealed_text is not None:
        # The marker shows that this read still reaches the record, so the first forget's controls serve again.
        return replace(before, entry=entry, controls=unique([BY_ID], stone.controls), texts=(first.sealed_text,))
    return replace(before, entry=entry, controls=(BY_ID,), marker=first.seen.fingerprint)


def _with_its_names(entry: Entry, target: Target, stated: Stated, context: Context) -> Entry:
    if stated.is_prefixed:
        entry = replace(entry, callers_address=target.id, credential=context.credential)
    names = unique([target.id, entry.id], entry.spellings, stated.aliases or ())
    spellings = tuple(name for name in names if name not in (stated.id, entry.callers_address))
    return replace(entry, id=stated.id, spellings=spellings)


def after_first_read(target: Target, first: FirstRead, placement: Placement | None, context: Context) -> Before:
    """For a forget that was asked for: whatever the read by id shows is part of what is forgotten."""
    seen, stated, entry = first.seen, first.stated, first.entry.copy()
    assert seen is not None and stated is not None
    if not seen.marker:
        found = match(seen, entry, context.tenant.lag)
        versions.note_shown(entry, found, seen, placement or stated.placement, behind=first.behind)
        kept = () if found.kind is MatchKind.FOREIGN else entry.references
        entry.references, entry.type = tuple(dict.fromkeys((*kept, *stated.references))), stated.type or entry.type
    return shown_by_id(target, first, Before(entry=entry, placement=placement), context)


def copy_terms(target: Target, first: FirstRead, before: Before, context: Context) -> CopyTerms | None:
    """None unless what the read showed may be restored."""
    current, seen, stated = before.entry.current, first.seen, first.stated
    assert seen is not None and stated is not None
    if current is None or seen.marker or not context.kind(target).can_restore or _had_ended(seen, first.entry, context):
        return None
    # A contained record comes back in the scope that was asked, not in the one that the vendor made of it.
    placement = current.placement if current.contained else before.placement or current.placement
    if current.may_be_anothers:
        # A restore would make that write's deadline one that deletes.
        return CopyTerms(placement, None, stated.expires_at)
    return CopyTerms(placement, current.deadline, stated.expires_at or current.vendor_deadline)


def _had_ended(seen: Observation, entry: Entry, context: Context) -> bool:
    if not entry.is_due(seen.started) and not entry.has_a_condemned_version:
        return False
    found = match(seen, entry, context.tenant.lag)
    if found.kind is MatchKind.FOREIGN:
        return False
    return entry.is_due(seen.started) or any(version.condemned for version in found.versions if version.applied)


# The other addresses, and the lists and searches


def first_looks(records: Sequence[Planned], context: Context) -> list[Look]:
    return [_first_look(record, context) for record in records if not record.must_stay]


def _first_look(record: Planned, context: Context) -> Look:
    target, before, entry = record.target, record.before, record.before.entry
    own_id = [entry.id] if entry.callers_address is None else []
    addresses = [name for name in unique(own_id, entry.spellings) if name != target.id]
    if context.terms.cause.is_late and before.missed:
        return Look(target, before, addresses, ())
    surfaces = surfaces_for(context.kind(target), before.labels_for(target))
    return Look(target, before, addresses, [name for name in surfaces if name not in before.controls])


def second_look(record: Planned, reads: Reads, context: Context, *, has_time: bool) -> Look | None:
    """The surfaces that have not shown the record, and may yet."""
    if record.before.missed:
        return None
    lacking = [name for name in reads.surfaces if name not in record.before.controls]
    surfaces = [
        name
        for name in lacking
        if any(_may_do_better(record, read, context, has_time=has_time) for read in reads.surfaces[name])
    ]
    return Look(record.target, record.before, (), surfaces) if surfaces else None


def _may_do_better(record: Planned, read: SurfaceRead, context: Context, *, has_time: bool) -> bool:
    if read.narrow:
        # A filter may miss a value that it cannot express.
        return True
    if read.started < record.first.read.started:
        # A reading that records share may be older than this one.
        return True
    if read.outcome is ReadOutcome.OUTAGE:
        return has_time
    # The read by id has waited for that replica already, if it was behind too.
    return has_time and not record.first.behind and is_behind(read, None, record.before.entry, context.tenant.lag)


def note_controls(record: Planned, reads: Reads, context: Context) -> Planned:
    key_of = context.tenant.key_of
    for address, read in reads.addresses.items():
        if read.hits:
            record = _note_spelling(record, address, read.hits[0], context)
        elif read.outcome is ReadOutcome.DENIED and record.first.seen and key_of(address) != record.target.key:
            # The caller can see this record, so what it is denied under that alias is another.
            record = _with(record, entry=_without_the_name(record.before.entry, address))
    rows = _rows_of(record, reads, context)
    for name, readings in reads.surfaces.items():
        for read in readings:
            record = _note_surface(record, name, read, rows, context)
    if not reads.in_storage:
        return record
    return _with(record, controls=unique(record.before.controls, reads.in_storage))


def _with(record: Planned, **changes: object) -> Planned:
    return replace(record, before=replace(record.before, **changes))


def _known_as(record: Planned, context: Context) -> KnownAs:
    entry, first, key_of = record.before.entry, record.first, context.tenant.key_of
    if first.seen is None or first.stated is None or first.seen.marker:
        # Beside a marker, a text under another spelling is a record of its own.
        marker = first.seen.fingerprint if first.seen is not None else None
        return KnownAs(record.target.key, entry, set(map(key_of, entry.spellings)), marker)
    # A name that only the index remembers is no alias of a record that no longer states it.
    aliases = first.stated.aliases
    if aliases is None or entry.gone or first.behind:
        aliases = entry.spellings
    return KnownAs(record.target.key, entry, set(map(key_of, aliases)), first.seen.fingerprint)


def _note_spelling(record: Planned, address: str, hit: Hit, context: Context) -> Planned:
    related = relation(_known_as(record, context), hit.id, hit.seen)
    if related is not Relation.SAME_RECORD:
        entry = _without_the_name(record.before.entry, address)
        if related is Relation.NAMESAKE:
            entry = _without_the_text(entry, hit.seen)
        return _with(record, entry=entry)
    if not record.before.missed:
        return record
    if context.terms.cause.is_late and context.tenant.key_of(address) == record.target.key:
        # Its own id gives nothing and another spelling does, so the vendor keeps the two apart.
        return _with(record, entry=_without_the_name(record.before.entry, address))
    if not _is_part_of_it(record, hit, context):
        return _with_other_content(record, context)
    if is_a_copy_that_must_stay(record.target, hit.seen, context):
        return replace(record, address=None, doubt=Reason.ALIAS_REMAINS)
    record = _take_as_shown(record, hit, context)
    return replace(record, address=address, seen=hit.seen) if context.terms.cause.is_late else record


def _without_the_name(entry: Entry, address: str) -> Entry:
    """It gives another record, which a forget by that name would destroy."""
    return replace(entry, spellings=tuple(name for name in entry.spellings if name != address))


def _without_the_text(entry: Entry, namesake: Observation) -> Entry:
    """The versions that have it are another record's. Only their placement stays, where an erasure must look."""
    kept = []
    for version in entry.versions:
        if not shows_text_of(namesake, version):
            kept.append(version)
        elif version.contained and version is not entry.current:
            kept.append(replace(version, fingerprints=()))
    return replace(entry, versions=kept)


def _rows_of(record: Planned, reads: Reads, context: Context) -> set[str]:
    """The ids under which its addresses give it, where the vendor keeps a row under each alias or spelling."""
    known_as, hits = _known_as(record, context), [hit for read in reads.addresses.values() for hit in read.hits]
    if all(hit.id == record.before.entry.id for hit in hits):
        return set()
    own = (hit for hit in hits if not hit.seen.marker and relation(known_as, hit.id, hit.seen) is Relation.SAME_RECORD)
    return {hit.id for hit in own} | ({record.before.entry.id} if record.first.seen is not None else set())


def _note_surface(record: Planned, name: str, read: SurfaceRead, rows: set[str], context: Context) -> Planned:
    """A surface that lacks one of the record's `rows` may have it under an old text, and is no control."""
    known_as, shows_it = _known_as(record, context), read.derived > 0
    for hit in read.hits:
        if relation(known_as, hit.id, hit.seen) is not Relation.SAME_RECORD:
            continue
        if _states_another_scope(record, hit):
            record = _with_other_content(record, context)
        if _is_part_of_it(record, hit, context):
            shows_it |= not is_spelt_otherwise(hit, record.target, record.before)
            record = _under_that_name(_take_as_shown(record, hit, context), hit.id)
        else:
            record = _with_other_content(record, context)
    if read.chunks and record.before.entry.current is not None:
        entry = record.before.entry.copy()
        versions.note_chunks(entry, read.chunks)
        record, shows_it = _with(record, entry=entry), True
    before = record.before
    bystanders = unique(before.bystanders, read.equal_texts)[: MOST_BYSTANDERS + 1]
    if not shows_it or not rows <= {hit.id for hit in read.hits}:
        return _with(record, bystanders=bystanders)
    narrowed = unique(before.narrowed, [name]) if read.narrow else before.narrowed
    return _with(record, bystanders=bystanders, controls=unique(before.controls, [name]), narrowed=narrowed)


def _states_another_scope(record: Planned, hit: Hit) -> bool:
    """Then the same text may have been written again since the read by id."""
    by_id = record.first.read.hits[0].labels if record.first.seen is not None else None
    return None not in (by_id, hit.labels) and hit.labels != by_id


def is_spelt_otherwise(hit: Hit, target: Target, before: Before) -> bool:
    """The vendor may keep the two apart. The surface may then have the record itself under an old text."""
    return BY_ID in before.controls and hit.seen.key == target.key and hit.id != before.entry.id


def _is_part_of_it(record: Planned, hit: Hit, context: Context) -> bool:
    """Whether what a read other than the first shows under the record's address is to be forgotten with it."""
    entry, store = record.before.entry, context.kind(record.target).store
    if context.terms.cause.is_late:
        return may_delete(context.terms.cause, entry, hit.seen, store, hit.seen.started) is not None
    if record.target.source is Source.INDEXED:
        return hit.seen.marker or bool(match(hit.seen, entry, store.lag).versions)
    if not record.before.missed:
        return True
    if is_named_by_an_alias(record.target, entry, context.tenant.key_of):
        return hit.seen.marker or _may_have_had_that_alias(hit, entry, context)
    return hit.labels is None or keeps(context.terms.within, hit.labels)


def _may_have_had_that_alias(hit: Hit, entry: Entry, context: Context) -> bool:
    """The alias that was asked for gives nothing, so only the index ties this hit to it."""
    if entry.standing is not None and has_left_nothing(entry.standing.judgement):
        return False
    return bool(match(hit.seen, entry, context.tenant.lag).versions)


def _with_other_content(record: Planned, context: Context) -> Planned:
    """What nobody has named is then read by id once more, just before it is deleted."""
    if is_meant_as_indexed(record.target, context) and record.address is not None:
        return replace(record, doubt=Reason.OTHER_CONTENT)
    return record


def _take_as_shown(record: Planned, hit: Hit, context: Context) -> Planned:
    text, entry = hit.seen.fingerprint, record.before.entry
    learns = not context.terms.cause.is_late and record.target.source is not Source.INDEXED
    if learns and text is not None and not hit.seen.marker and not entry.has_had(text):
        entry = entry.copy()
        versions.note_earlier(entry, text, hit.seen.started)
        record = _with(record, entry=entry)
    if not record.before.missed:
        return record
    shown = {"marker": text} if hit.seen.marker else {"texts": unique([text])}
    return replace(_with(record, missed=False, **shown), passes_on=False)


def _under_that_name(record: Planned, name: str) -> Planned:
    entry = record.before.entry
    if name == entry.id or name in entry.spellings:
        return record
    return _with(record, entry=replace(entry, spellings=(*entry.spellings, name)))
