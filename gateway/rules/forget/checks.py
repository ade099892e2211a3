"""One round of reads after a forget: what each read says about the record, the verdict, and what is deleted again."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Authority, Cause, is_the_very_record, may_delete
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Read, barrier_status, precedes
from gateway.rules.forget.actions import Look
from gateway.rules.forget.context import Context, surfaces_for
from gateway.rules.forget.controls import MOST_BYSTANDERS, is_spelt_otherwise
from gateway.rules.forget.evidence import Hit, Rivals, Round, SurfaceRead
from gateway.rules.forget.meant import is_dated_otherwise, is_meant_as_indexed, is_selected
from gateway.rules.forget.phases import Accepted, After, Before
from gateway.rules.forget.same_record import (
    KnownAs,
    Relation,
    has_left_nothing,
    is_named_by_an_alias,
    is_taken,
    own_until,
    relation,
)
from gateway.rules.forget.verdicts import BY_ID, ForgetEvidence, Hits, Shown, judge_forget, least_gone, read_as
from gateway.rules.match import MatchKind, Observation, ReadOutcome, awaits_a_write, match, shows_a_replaced_text
from gateway.rules.records import Entry, unique
from gateway.rules.verdicts import SUPERSEDED, Judgement, Reason, Verdict, is_clean, pending, unverified

MOST_ATTEMPTS = 3
ALIAS_REMAINS = Judgement(Verdict.PARTIAL, Reason.ALIAS_REMAINS)


def look_after(record: Accepted, context: Context) -> Look:
    """The same reads as before the forget."""
    target, before, entry = record.target, record.before, record.before.entry
    addresses = unique([target.id], [] if entry.callers_address else [entry.id], entry.spellings)
    surfaces = () if before.missed else surfaces_for(context.kind(target), before.labels_for(target))
    return Look(target, before, addresses, surfaces)


class Sort(Enum):
    """What a hit under one of the record's addresses is."""

    ANOTHER_RECORD = auto()
    MARKED = auto()
    """The record, as the tombstone call leaves it."""
    CONDEMNED = auto()
    LATER_WRITE = auto()
    OTHER_CONTENT = auto()


class Scene(NamedTuple):
    """All that a round's hits are compared with."""

    record: Accepted
    entry: Entry
    reads: Round
    rivals: Mapping[str, Rivals]
    context: Context
    is_last: bool


def check(scene: Scene) -> Accepted:
    """The record with its new verdict, and with its entry as the round leaves it."""
    scene = scene._replace(entry=_with_what_has_landed(scene))
    before = _with_late_controls(scene)
    after = _shown(scene, missed=before.missed)
    entry, has_landed = _with_what_was_seen(scene)
    record = replace(
        scene.record,
        before=replace(before, entry=entry),
        after=after,
        # If a write has only now landed, no delete has been sent since.
        attempts=0 if has_landed else scene.record.attempts,
        survivors={},
    )
    if _shows_a_later_write(scene):
        return replace(record, judgement=SUPERSEDED)
    if _is_back(record, scene.context) or _has_gone_and_come_back(record, scene):
        return replace(record, judgement=unverified(Reason.RESURRECTED))
    if before.texts != scene.record.before.texts and not scene.is_last:
        # The searches must show the new text before it is deleted, to be worth anything after.
        return replace(record, judgement=pending(Reason.STILL_CHECKING))
    evidence = _evidence(record, scene.context)
    may_try_again = evidence.survives and record.hidden and record.attempts < MOST_ATTEMPTS
    survivors = _survivors(scene._replace(record=record, entry=entry)) if may_try_again else {}
    return replace(record, judgement=judge_forget(evidence), survivors=survivors)


def _shows_a_later_write(scene: Scene) -> bool:
    return any(hit.seen.by_id and sort is Sort.LATER_WRITE for _, hit, sort in _sorted_hits(scene))


def _is_back(record: Accepted, context: Context) -> bool:
    """This forget found the record gone, as an earlier one had left it. What shows now has been written since."""
    earlier, target, after = record.method.earlier, record.target, record.after
    if earlier is None or context.kind(target).store.exclusive or not record.before.texts or record.attempts != 1:
        return False
    if after.surfaces[BY_ID] is Shown.PRESENT:
        return is_clean(earlier.judgement)
    by_alias = is_named_by_an_alias(target, record.before.entry, context.tenant.key_of)
    return by_alias and has_left_nothing(earlier.judgement) and Shown.PRESENT in after.spellings.values()


def _has_gone_and_come_back(record: Accepted, scene: Scene) -> bool:
    """The round before showed that the delete had worked, or had no answer by id after an earlier one that may have.

    So unless this is the very record, it may be a new write.
    """
    store, earlier, now = scene.context.kind(record.target).store, scene.record.after, record.after
    if store.exclusive or earlier.surfaces.get(BY_ID) is Shown.PRESENT:
        return False
    # A write that lands late is meant if the forget names its id. It need not derive from what was named.
    may_have_landed = record.attempts == 0 or any(each.lands_until is not None for each in scene.entry.versions)
    if may_have_landed and not record.target.derived_from:
        return False
    was, shown = earlier.surfaces | earlier.spellings, now.surfaces | now.spellings
    returned = any(was.get(name) is Shown.GONE and each is Shown.PRESENT for name, each in shown.items())
    returned |= was.get(BY_ID) is Shown.FAILED and shown[BY_ID] is Shown.PRESENT
    by_address = (hit.seen for read in scene.reads.addresses.values() for hit in read.hits)
    return returned and not any(is_the_very_record(seen, scene.entry, store.identity) for seen in by_address)


def _evidence(record: Accepted, context: Context) -> ForgetEvidence:
    kind, before, after = context.kind(record.target), record.before, record.after
    sent_at = record.acknowledgement.at
    return ForgetEvidence(
        surfaces=after.surfaces,
        controls=before.controls,
        spellings=after.spellings,
        missed=before.missed,
        awaiting_write=any(each.condemned and each.may_land(sent_at) for each in before.entry.versions),
        archives=kind.archives,
        sampled=kind.sampled,
        may_be_empty=kind.may_be_empty,
        residue=bool(kind.residue),
        soft=record.method.at_vendor == "soft" and after.surfaces[BY_ID] is not Shown.PRESENT,
    )


# Sorting the hits


def _sort(hit: Hit, scene: Scene) -> Sort:
    if not _is_own(hit, scene):
        return Sort.ANOTHER_RECORD
    if hit.marked:
        return Sort.MARKED
    found = match(hit.seen, scene.entry, scene.context.tenant.lag)
    if not all(version.condemned for version in found.versions):
        return Sort.LATER_WRITE
    if found.versions or hit.seen.marker:
        return Sort.CONDEMNED
    # A list or search may hold any old text of the record. Only a read by id shows that a text is newer.
    is_newer = hit.seen.by_id or found.kind is MatchKind.FOREIGN
    return Sort.OTHER_CONTENT if is_newer or not scene.entry.versions else Sort.CONDEMNED


def _is_own(hit: Hit, scene: Scene) -> bool:
    text = None if hit.seen.marker else hit.seen.fingerprint
    return _has_its_name_and_text(hit, scene) and not _is_taken(hit.id, scene, text)


def _has_its_name_and_text(hit: Hit, scene: Scene) -> bool:
    known_as = KnownAs(
        scene.record.target.key, scene.entry, set(map(scene.context.tenant.key_of, scene.entry.spellings))
    )
    return relation(known_as, hit.id, hit.seen) is Relation.SAME_RECORD


def _is_taken(address: str, scene: Scene, text: str | None = None) -> bool:
    if address not in scene.rivals:
        return False
    record, context = scene.record, scene.context
    # What a caller's forget has found under its own id is meant, whoever took that name before.
    was_found = context.tenant.key_of(address) == record.target.key and not record.before.missed
    if was_found and not context.terms.cause.is_late:
        return is_taken(address, scene.entry, scene.rivals, context.started, text)
    return is_taken(address, scene.entry, scene.rivals, own_until(scene.entry, context.started), text)


def _all_hits(scene: Scene) -> Iterator[tuple[str | None, Hit]]:
    """Each with its surface. A read by another of the record's addresses is none."""
    for address, read in scene.reads.addresses.items():
        yield from ((BY_ID if address == scene.record.target.id else None, hit) for hit in read.hits)
    for name, readings in scene.reads.surfaces.items():
        yield from ((name, hit) for read in readings for hit in read.hits)


def _sorted_hits(scene: Scene) -> list[tuple[str | None, Hit, Sort]]:
    return [(surface, hit, _sort(hit, scene)) for surface, hit in _all_hits(scene)]


# What the round adds to what is known


def _status(acknowledgement: Acknowledgement, read: Read, context: Context) -> BarrierStatus:
    return barrier_status(acknowledgement, read.started, read.position, context.tenant.lag.bound)


def _with_what_has_landed(scene: Scene) -> Entry:
    """The writes that can no longer land, and the texts and chunks that the record is now known to have had."""
    entry, record, reads = scene.entry.copy(), scene.record, scene.reads
    by_id = reads.addresses[record.target.id]
    for version in entry.versions:
        written = version.acknowledgement
        is_passed = written is not None and _status(written, by_id, scene.context) is BarrierStatus.PASSED
        if version.lands_until is not None and (is_passed or version.write in reads.landed):
            versions.note_landed(version, scene.context.now)
    for text, shown_at in _texts_from_before(scene):
        versions.note_earlier(entry, text, shown_at)
    for readings in reads.surfaces.values():
        for read in readings:
            versions.note_chunks(entry, read.chunks)
    return entry


def _texts_from_before(scene: Scene) -> Iterator[tuple[str, float]]:
    """What a replica shows before it has applied the forget was part of it, if somebody has asked for the record."""
    if not scene.record.hidden or is_meant_as_indexed(scene.record.target, scene.context):
        return
    for _, hit in _all_hits(scene):
        seen = hit.seen
        is_a_text = not seen.marker and not hit.marked
        if seen.fingerprint and is_a_text and precedes(seen, scene.record.acknowledgement) and _is_own(hit, scene):
            yield seen.fingerprint, seen.started


def _with_late_controls(scene: Scene) -> Before:
    """A hit is also a control: that read has now shown the record, before the one that will find it gone."""
    target, before, lag = scene.record.target, scene.record.before, scene.context.tenant.lag
    for surface, hit, sort in _sorted_hits(scene):
        if sort is not Sort.CONDEMNED:
            continue
        is_itself = hit.seen.key == target.key and not is_spelt_otherwise(hit, target, before)
        shown_on = surface if is_itself else None
        before = replace(before, missed=False, controls=unique(before.controls, [shown_on]))
        if surface in (BY_ID, None) and match(hit.seen, scene.entry, lag).versions:
            before = replace(before, texts=unique(before.texts, [hit.seen.fingerprint]))
    if before.texts == scene.record.before.texts:
        return before
    # A narrow read asks for the old text, and would miss the new. What it has shown is no control for the wide one.
    return replace(before, narrowed=(), controls=tuple(name for name in before.controls if name not in before.narrowed))


def _with_what_was_seen(scene: Scene) -> tuple[Entry, bool]:
    """Also gives whether a read has shown a condemned write that was still awaited."""
    entry, has_landed = scene.entry, False
    for _, hit, sort in _sorted_hits(scene):
        if sort is not Sort.CONDEMNED or not hit.seen.by_id:
            continue
        entry = entry.copy()
        version = match(hit.seen, entry, scene.context.tenant.lag).only
        if version is not None and version.lands_until is not None:
            versions.note_seen(version, hit.seen)
            versions.add(entry, version)
            has_landed |= version.lands_until is None
    return entry, has_landed


# What each read says


def _shown(scene: Scene, *, missed: bool) -> After:
    record, reads = scene.record, scene.reads
    spellings = {address: _by_address(read, scene) for address, read in reads.addresses.items()}
    surfaces = {BY_ID: spellings.pop(record.target.id)}
    spellings |= dict.fromkeys(_shared_names(scene), Shown.PRESENT)
    if not missed:
        names = surfaces_for(scene.context.kind(record.target), record.before.labels_for(record.target))
        surfaces |= {name: _on_surface(name, scene) for name in unique(names, reads.surfaces)}
        spellings |= dict.fromkeys(_other_spellings(scene), Shown.OTHER_SPELLING)
    elif scene.context.terms.cause is Cause.OPERATOR:
        spellings |= dict.fromkeys(_denied_namesakes(spellings, scene), Shown.OTHER_SPELLING)
    equal_texts = unique(*(read.equal_texts for readings in reads.surfaces.values() for read in readings))
    return replace(record.after, surfaces=surfaces, spellings=spellings, equal_texts=equal_texts[:MOST_BYSTANDERS])


def _denied_namesakes(spellings: Mapping[str, Shown], scene: Scene) -> list[str]:
    """Its own id gives nothing and another spelling is denied, so the vendor has a second record under this key."""
    key, key_of = scene.record.target.key, scene.context.tenant.key_of
    return [name for name, shown in spellings.items() if shown is Shown.DENIED and key_of(name) == key]


def _gives_another(read: SurfaceRead, scene: Scene) -> bool:
    return bool(read.hits) and not any(_is_own(hit, scene) for hit in read.hits)


def _shared_names(scene: Scene) -> list[str]:
    """They still give the record's text, and another record's write has them too. So they are never deleted by."""
    texts = (hit for _, hit in _all_hits(scene) if not hit.marked and not hit.seen.marker)
    return [hit.id for hit in texts if _has_its_name_and_text(hit, scene) and not _is_own(hit, scene)]


def _by_address(read: SurfaceRead, scene: Scene) -> Shown:
    if _gives_another(read, scene):
        read = SurfaceRead(ReadOutcome.ABSENT, read.started, read.position)
    return _read_as(read, scene)


def _on_surface(name: str, scene: Scene) -> Shown:
    readings = scene.reads.surfaces.get(name, ())
    shown = least_gone([_read_as(read, scene, strays=_strays(read, scene.entry)) for read in readings])
    is_a_search = name in scene.context.kind(scene.record.target).searches
    return Shown.NOT_ASKED if shown is Shown.GONE and is_a_search and not _was_searched_for(scene) else shown


def _strays(read: SurfaceRead, entry: Entry) -> int:
    """Its chunks, copies of it under other ids, and what is derived from it alone."""
    pieces = {piece for version in entry.versions for piece in version.chunks}
    return len(read.chunks) + read.copies + read.derived + sum(hit.seen.fingerprint in pieces for hit in read.hits)


def _was_searched_for(scene: Scene) -> bool:
    """That a search misses the text which a lagging replica showed says nothing of the text that was deleted."""
    searched, current = set(scene.reads.searched), scene.entry.current
    if not searched.issuperset(scene.record.before.queries):
        return False
    return current is None or scene.record.method.earlier is not None or not searched.isdisjoint(current.fingerprints)


def _other_spellings(scene: Scene) -> list[str]:
    """Other records that answer to its id, on a surface that ignores letter case."""
    target = scene.record.target
    folding = scene.context.kind(target).folds
    hits = (hit for surface, hit in _all_hits(scene) if surface in folding)
    return [hit.id for hit in hits if hit.seen.key != target.key and hit.id.lower() == target.id.lower()]


def _read_as(read: SurfaceRead, scene: Scene, strays: int = 0) -> Shown:
    sorts = [_sort(hit, scene) for hit in read.hits]
    others = sorts.count(Sort.LATER_WRITE) + sorts.count(Sort.OTHER_CONTENT)
    hits = Hits(own=sorts.count(Sort.CONDEMNED) + strays, markers=sorts.count(Sort.MARKED), others=others)
    status = _status(scene.record.acknowledgement, read, scene.context)
    # A write that has only now landed was not deleted, so there is no barrier to wait for.
    return read_as(read.outcome, status, hits, last=scene.is_last or _is_undeleted(scene))


def _is_undeleted(scene: Scene) -> bool:
    return scene.record.attempts == 0 or _with_what_was_seen(scene)[1]


# What is deleted again


def _survivors(scene: Scene) -> dict[str, Authority]:
    record, context = scene.record, scene.context
    if awaits_a_write(scene.entry, context.now):
        return {}
    store, selected = context.kind(record.target).store, is_selected(record.target, record.before, context)
    survivors = {}
    for address in _addresses_to_try(scene):
        read = scene.reads.addresses.get(address)
        if read is None or _may_hold_another_record(address, read, scene):
            continue
        seen = read.hits[0].seen if read.hits else None
        authority = may_delete(context.terms.cause, scene.entry, seen, store, context.now, selected=selected)
        if authority is not None:
            survivors[address] = authority
    return survivors


def _may_hold_another_record(address: str, read: SurfaceRead, scene: Scene) -> bool:
    seen = read.hits[0].seen if read.hits else None
    if any(_sort(hit, scene) not in (Sort.CONDEMNED, Sort.MARKED) for hit in read.hits):
        return True
    if seen is not None and (_is_written_again(seen, scene) or is_dated_otherwise(scene.record.target, read.hits[0])):
        return True
    return _is_taken(address, scene) or _is_anothers_alias(address, seen, scene) or _is_a_namesake(address, scene)


def _is_written_again(seen: Observation, scene: Scene) -> bool:
    """A record that is only derived from what was named is meant as it was, and not as whatever its id holds."""
    record, context = scene.record, scene.context
    if not record.target.derived_from or context.kind(record.target).store.exclusive:
        return False
    return shows_a_replaced_text(seen, scene.entry, context.tenant.lag)


def _is_anothers_alias(address: str, seen: Observation | None, scene: Scene) -> bool:
    """The last write to take it was another record's, and has the text that it gives."""
    holder = scene.rivals.get(address, Rivals()).with_that_alias
    if holder is None or scene.context.tenant.key_of(address) == scene.record.target.key:
        return False
    return versions.has_good_write(holder, 0.0, seen.fingerprint if seen and not seen.marker else None)


def _is_a_namesake(address: str, scene: Scene) -> bool:
    """Its own id no longer shows the write and another spelling still answers, so the vendor keeps the two apart.

    Late work covers only the record that it is about.
    """
    record, context = scene.record, scene.context
    if not context.terms.cause.is_late or record.after.surfaces[BY_ID] is Shown.PRESENT:
        return False
    return address != record.target.id and context.tenant.key_of(address) == record.target.key


def _addresses_to_try(scene: Scene) -> list[str]:
    """Those that give the record. If only a list or a search has it, its own id is all that there is to try."""
    after, own = scene.record.after, scene.record.target.id
    spellings = [address for address, shown in after.spellings.items() if shown is Shown.PRESENT]
    by_id = after.surfaces[BY_ID]
    if by_id is not Shown.PRESENT and (spellings or by_id is not Shown.GONE):
        return spellings
    return [scene.entry.id if _gives_another(scene.reads.addresses[own], scene) else own, *spellings]


# A record that is no longer this forget's


def judge_superseded(record: Accepted, entry: Entry | None, reads: Round, context: Context) -> Judgement:
    """A new write of the id does not replace what an old alias may still give."""
    key_of = context.tenant.key_of
    taken_over = {record.target.key, *map(key_of, entry.spellings if entry else ())}
    orphans = [name for name in record.before.entry.spellings if key_of(name) not in taken_over]
    all_are_gone = all(_is_gone(name, record, reads, context) for name in orphans)
    return SUPERSEDED if all_are_gone else ALIAS_REMAINS


def _is_gone(address: str, record: Accepted, reads: Round, context: Context) -> bool:
    if record.after.spellings.get(address) is Shown.GONE:
        return True
    read = reads.addresses.get(address)
    if read is None or read.outcome is not ReadOutcome.ABSENT:
        return False
    return _status(record.acknowledgement, read, context) is BarrierStatus.PASSED
