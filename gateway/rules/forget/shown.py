"""What each read in a round of checks says about the record."""

from collections.abc import Mapping

from msgspec.structs import replace

from gateway.rules.authority import Cause
from gateway.rules.forget.context import surfaces_for
from gateway.rules.forget.controls import MOST_BYSTANDERS
from gateway.rules.forget.evidence import Hit, SurfaceRead
from gateway.rules.forget.hits import (
    Scene,
    Sort,
    all_hits,
    gives_another,
    has_its_name_and_text,
    is_own,
    sort_of,
    status_of,
    with_what_was_seen,
)
from gateway.rules.forget.phases import After
from gateway.rules.forget.verdicts import BY_ID, Hits, Shown, least_gone, read_as
from gateway.rules.match import ReadOutcome
from gateway.rules.records import Entry, unique


def shown_in(scene: Scene, *, missed: bool) -> After:
    record, reads = scene.record, scene.reads
    spellings = {address: _by_address(address, read, scene) for address, read in reads.addresses.items()}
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


def _shared_names(scene: Scene) -> list[str]:
    """They still give the record's text, and another record's write has them too. So they are never deleted by."""
    texts = (hit for _, hit in all_hits(scene) if not hit.marked and not hit.seen.marker)
    return [hit.id for hit in texts if has_its_name_and_text(hit, scene) and not is_own(hit, scene)]


def _by_address(address: str, read: SurfaceRead, scene: Scene) -> Shown:
    if any(_is_new_under_its_id(address, hit, scene) for hit in read.hits):
        return _read_as(SurfaceRead(read.outcome, read.started, read.position), scene, others=1)
    if gives_another(read, scene):
        read = SurfaceRead(ReadOutcome.ABSENT, read.started, read.position)
    return _read_as(read, scene)


def _is_new_under_its_id(address: str, hit: Hit, scene: Scene) -> bool:
    """The vendor itself has led its id to another spelling, so this is no namesake that stands beside it."""
    is_folded = address == scene.entry.id != hit.id and hit.seen.key == scene.record.target.key
    return is_folded and not has_its_name_and_text(hit, scene)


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
    hits = (hit for surface, hit in all_hits(scene) if surface in folding)
    return [hit.id for hit in hits if hit.seen.key != target.key and hit.id.lower() == target.id.lower()]


def _read_as(read: SurfaceRead, scene: Scene, strays: int = 0, others: int = 0) -> Shown:
    sorts = [sort_of(hit, scene) for hit in read.hits]
    others += sorts.count(Sort.LATER_WRITE) + sorts.count(Sort.OTHER_CONTENT)
    hits = Hits(own=sorts.count(Sort.CONDEMNED) + strays, markers=sorts.count(Sort.MARKED), others=others)
    status = status_of(scene.record.acknowledgement, read, scene.context)
    # A write that has only now landed was not deleted, so there is no barrier to wait for.
    return read_as(read.outcome, status, hits, last=scene.is_last or _is_undeleted(scene))


def _is_undeleted(scene: Scene) -> bool:
    return scene.record.attempts == 0 or with_what_was_seen(scene)[1]
