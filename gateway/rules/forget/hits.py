"""What each hit in a round of checks is: the forgotten record, its marker, a later write or another record."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Read, barrier_status
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import Hit, Rivals, Round, SurfaceRead
from gateway.rules.forget.phases import Accepted
from gateway.rules.forget.same_record import (
    KnownAs,
    Relation,
    is_taken,
    own_until,
    relation,
)
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.match import MatchKind, match
from gateway.rules.records import Entry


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


def sort_of(hit: Hit, scene: Scene) -> Sort:
    if not is_own(hit, scene):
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


def is_own(hit: Hit, scene: Scene) -> bool:
    text = None if hit.seen.marker else hit.seen.fingerprint
    return has_its_name_and_text(hit, scene) and not is_anothers_address(hit.id, scene, text)


def has_its_name_and_text(hit: Hit, scene: Scene) -> bool:
    known_as = KnownAs(
        scene.record.target.key, scene.entry, set(map(scene.context.tenant.key_of, scene.entry.spellings))
    )
    return relation(known_as, hit.id, hit.seen) is Relation.SAME_RECORD


def is_anothers_address(address: str, scene: Scene, text: str | None = None) -> bool:
    if address not in scene.rivals:
        return False
    record, context = scene.record, scene.context
    # What a caller's forget has found under its own id is meant, whoever took that name before.
    was_found = context.tenant.key_of(address) == record.target.key and not record.before.missed
    if was_found and not context.terms.cause.is_late:
        return is_taken(address, scene.entry, scene.rivals, context.started, text)
    return is_taken(address, scene.entry, scene.rivals, own_until(scene.entry, context.started), text)


def gives_another(read: SurfaceRead, scene: Scene) -> bool:
    return bool(read.hits) and not any(is_own(hit, scene) for hit in read.hits)


def all_hits(scene: Scene) -> Iterator[tuple[str | None, Hit]]:
    """Each with its surface. A read by another of the record's addresses is none."""
    for address, read in scene.reads.addresses.items():
        yield from ((BY_ID if address == scene.record.target.id else None, hit) for hit in read.hits)
    for name, readings in scene.reads.surfaces.items():
        yield from ((name, hit) for read in readings for hit in read.hits)


def sorted_hits(scene: Scene) -> list[tuple[str | None, Hit, Sort]]:
    return [(surface, hit, sort_of(hit, scene)) for surface, hit in all_hits(scene)]


def status_of(acknowledgement: Acknowledgement, read: Read, context: Context) -> BarrierStatus:
    return barrier_status(acknowledgement, read.started, read.position, context.tenant.lag.bound)


def with_what_was_seen(scene: Scene) -> tuple[Entry, bool]:
    """Also gives whether a read has shown a condemned write that was still awaited."""
    entry, has_landed = scene.entry, False
    for _, hit, sort in sorted_hits(scene):
        if sort is not Sort.CONDEMNED or not hit.seen.by_id:
            continue
        entry = entry.copy()
        version = match(hit.seen, entry, scene.context.tenant.lag).only
        if version is not None and version.lands_until is not None:
            versions.note_seen(version, hit.seen)
            versions.add(entry, version)
            has_landed |= version.lands_until is None
    return entry, has_landed
