"""Entering a write among its record's versions, as far as the vendor is known to have applied it."""

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement
from gateway.rules.items import Item, Write, Written
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import share_a_text
from gateway.rules.records import Entry, Progress, State, Version, unique
from gateway.rules.scope import Placement
from gateway.rules.writes import OWN_WORK, Origin


def new_version(write: Write) -> Version:
    """What the item asks for, in doubt until the vendor is known to have applied it."""
    written, asked = write.written, write.item.asked
    began = write.acknowledgement.at if write.acknowledgement and write.acknowledged else write.started
    version = Version(
        write=written.version or write.name,
        since=write.started,
        progress=Progress.IN_DOUBT,
        fingerprints=written.fingerprints,
        text_unknown=written.text_unknown,
        acknowledgement=written.acknowledgement,
        placement=asked.placement,
        contained=True,
        deadline=_end_of(asked.ttl, began),
        vendor_deadline=_end_of(asked.vendor_ttl, began),
        slides_by=asked.ttl if write.slides and asked.ttl == asked.vendor_ttl else None,
        inherits=write.item.inherits,
        may_be_anothers=written.may_be_anothers,
    )
    if written.origin is Origin.MERGED:
        # Until it is judged, the older record stays as it was.
        version.placement, version.text_unknown, version.inherits = Placement(), True, ("scope", "ttl")
    # What is restored is old content, which an erasure that is under way must not take for new.
    version.continues_foreign = version.inherits is not None or write.restores
    if written.origin is Origin.MERGED or write.observed:
        version.contained, version.deadline, version.slides_by = False, None, None
    if write.observed and (update := write.item.update) and not update.sets_ttl and update.header_ttl is None:
        # An observer gives no deadline, and leaves one from a time of enforcing as it is.
        version.inherits = tuple(dict.fromkeys((*(version.inherits or ()), "ttl")))
    return version


def _end_of(ttl: float | None, began: float) -> float | None:
    return None if ttl is None else round(began + ttl, 3)


def enter(write: Write, entry: Entry, now: float, proof_deadline: float) -> Version | None:
    """Safe to repeat. None if later writes have pushed its version out."""
    written = write.written
    before = entry.version_of(written.version) if written.version else None
    if written.version is not None and before is None:
        return None
    overtaken = _is_overtaken(write, entry, before)
    version = _add(write, entry, now, overtaken=overtaken) if before is None else _replace(before, write, entry)
    written.version = version.write
    if written.acknowledgement is not None:
        _note_acknowledgement(write, written.acknowledgement, entry, version, now, proof_deadline, overtaken=overtaken)
    elif write.locked or before is None:
        version.lands_until = now + proof_deadline
    _merge_deadlines(write, version, entry)
    versions.inherit(entry)
    return version


def _add(write: Write, entry: Entry, now: float, *, overtaken: bool) -> Version:
    # A record that was found by a read may still have the version that this item was admitted with.
    others = (each for each in entry.versions if each.write != write.name or each.applied)
    entry.versions = [each for each in others if not _is_mistaken_for_foreign(write, each)]
    if not overtaken:
        write.written.origin = corrected_origin(write, entry, now)
    entry.versions.append(version := new_version(write))
    return version


def _replace(before: Version, write: Write, entry: Entry) -> Version:
    _carry_over(before, version := new_version(write))
    entry.versions = [version if each is before else each for each in entry.versions]
    return version


def _note_acknowledgement(
    write: Write,
    acknowledgement: Acknowledgement,
    entry: Entry,
    version: Version,
    now: float,
    proof_deadline: float,
    *,
    overtaken: bool,
) -> None:
    is_done = acknowledgement.done_at is not None
    if not version.applied and write.written.origin is not Origin.UNKNOWN and not write.ambiguous:
        has_landed = acknowledgement.is_ordered or is_done or not write.acknowledged
        version.lands_until = None if has_landed else now + proof_deadline
        _apply(write, entry, version, now, overtaken=overtaken)
    elif is_done:
        version.lands_until = None


def _carry_over(before: Version, version: Version) -> None:
    """What others have learnt of the version, or done to it, since it was last entered."""
    version.progress, version.condemned, version.lands_until = before.progress, before.condemned, before.lands_until
    version.may_be_anothers = before.may_be_anothers
    version.stamp, version.whole, version.chunks = before.stamp, before.whole, before.chunks
    if before.progress is Progress.SEEN:
        version.fingerprints, version.text_unknown, version.acknowledgement = (
            before.fingerprints,
            False,
            before.acknowledgement,
        )
        version.continues_foreign = before.continues_foreign
    if before.slides_by and before.applied and version.deadline and before.deadline:
        version.deadline = max(version.deadline, before.deadline)


def _is_overtaken(write: Write, entry: Entry, own: Version | None) -> bool:
    """Whether the record has been mutated since this write was admitted, by someone who did not wait for its reply."""
    if write.locked:
        return False
    if not write.acknowledged:
        return _has_ended_since_it_was_shown(write, entry, own)
    later = (each for each in entry.versions if each is not own and each.write and each.applied)
    return _has_ended_since(write, entry, own) or any(each.since > write.started for each in later)


def _has_ended_since(write: Write, entry: Entry, own: Version | None) -> bool:
    stone = entry.tombstone
    was_forgotten = stone is not None and stone.at > write.started and stone.state in FORGOTTEN
    return was_forgotten or _has_ended_since_it_was_shown(write, entry, own)


def _has_ended_since_it_was_shown(write: Write, entry: Entry, own: Version | None) -> bool:
    """What the vendor showed before a record's end, of whatever kind, cannot give it a new life."""
    stone, acknowledgement = entry.tombstone, write.written.acknowledgement
    if stone is None or own is not None or acknowledgement is None or acknowledgement.is_queued:
        return False
    return stone.at > acknowledgement.at


def _is_mistaken_for_foreign(write: Write, other: Version) -> bool:
    """A read may have come across the record first, and taken it for one from around the gateway."""
    alike = write.written.origin is Origin.MERGED or share_a_text(other, write.written)
    return alike and not other.write and not other.condemned and other.since >= write.started


def corrected_origin(write: Write, entry: Entry, now: float) -> Origin:
    """What the index knows can contradict the vendor's claim."""
    current, item, written = entry.current, write.item, write.written
    if item.update is not None or item.key == written.key or written.origin is Origin.REPLACED:
        return written.origin
    if is_hidden(entry, now):
        # A store that deduplicates has answered with an id that is hidden; the write gives it a new life.
        return Origin.REPLACED if write.acknowledged and written.origin not in OWN_WORK else written.origin
    return Origin.MERGED if current is not None and current.write and written.acknowledgement else written.origin


def is_hidden(entry: Entry, now: float) -> bool:
    return entry.gone or entry.is_due(now) or (entry.current is not None and entry.current.condemned)


def _apply(write: Write, entry: Entry, version: Version, now: float, *, overtaken: bool) -> None:
    if version.inherits is None:
        _end_what_it_replaces(entry, version, now, overtaken=overtaken)
    if write.written.origin is Origin.CREATED and write.acknowledged and not overtaken:
        _part_from_the_older_record(entry, write.written.id)
    entry.versions = [each for each in entry.versions if each is not version]
    version.progress = Progress.ACKNOWLEDGED
    if overtaken:
        versions.add_first(entry, version)
        if write.written.origin is Origin.MERGED and entry.state is State.EXPIRED and entry.current is not None:
            # The deadline of what it was merged into does not cover this write.
            entry.current.may_be_anothers = True
    else:
        _stop_awaiting_the_replaced(entry)
        for each in (version, *_applied_since_it_was_found(write, entry)):
            versions.add(entry, each)
    if not version.condemned:
        _add_to_description(write.item, entry)


def _end_what_it_replaces(entry: Entry, version: Version, now: float, *, overtaken: bool) -> None:
    if entry.gone and not overtaken:
        # The aliases of what was forgotten may still give it.
        _end_aliases(entry)
    if entry.is_due(now):
        versions.expire(entry, now)
        version.condemned = False


def _part_from_the_older_record(entry: Entry, address: str) -> None:
    """The vendor has made a new record, so the aliases of one that had this key lead to that one, or nowhere.

    Under another spelling that one may still be there, in a store that keeps apart ids which the profile folds.
    """
    current, is_respelt = entry.current, address != entry.id and address.lower() == entry.id.lower()
    if current is not None and not current.condemned:
        _end_aliases(entry)
    if is_respelt:
        if current is not None:
            # A contained version keeps its placement, which tells an erasure where to look for that record.
            current.contained = True
        entry.id, entry.spellings = address, tuple(name for name in (*entry.spellings, entry.id) if name != address)


def _end_aliases(entry: Entry) -> None:
    other_spellings = tuple(name for name in entry.spellings if name.lower() == entry.id.lower())
    aliases = (name for name in entry.spellings if name not in other_spellings)
    entry.former_aliases, entry.spellings = unique(aliases, entry.former_aliases), other_spellings


def _stop_awaiting_the_replaced(entry: Entry) -> None:
    """Once replaced they would never show, and a forget would wait for them in vain."""
    for earlier in entry.versions:
        is_queued = earlier.acknowledgement is not None and earlier.acknowledgement.is_queued
        if earlier.applied and not earlier.condemned and not is_queued:
            earlier.lands_until = None


def _add_to_description(item: Item, entry: Entry) -> None:
    """Until the verdict, the record has what it had as well as what this write gives it."""
    entry.references = tuple(dict.fromkeys((*entry.references, *item.edges)))
    entry.type, entry.sensitive = item.type or entry.type, item.sensitive or entry.sensitive
    entry.spellings = tuple(name for name in unique(entry.spellings, item.aliases) if name != entry.id)


def _applied_since_it_was_found(write: Write, entry: Entry) -> list[Version]:
    """A write whose reply was lost is entered a round after the read that showed it."""
    found = write.written.acknowledgement
    if write.acknowledged or found is None:
        return []
    return [
        each
        for each in entry.versions
        if each.applied and each.acknowledgement is not None and each.acknowledgement.at > found.at
    ]


def _merge_deadlines(write: Write, version: Version, entry: Entry) -> None:
    if write.written.origin is Origin.MERGED:
        began, ttl = write.acknowledgement.at if write.acknowledgement else write.started, write.item.asked.ttl
        merge(version, entry, None if ttl is None else began + ttl)


def merge(version: Version, entry: Entry, deadline: float | None) -> None:
    """The merged record ends once all that it took in has, so never if any of that was to last."""
    base = versions.base_of(version, entry)
    older = base.deadline if base else None
    version.inherits, version.deadline = ("scope",), None if deadline is None or older is None else max(deadline, older)


def speaks_for_late_work(written: Written, entry: Entry, version: Version | None) -> bool:
    """Whether the record's expiry and rechecks are to use this writer's credential, which the vendor has accepted."""
    if version is None:
        return False
    is_its_record = version is entry.current and written.origin is not Origin.MERGED
    return is_its_record or (version.applied and entry.deadline is not None)


def would_end_a_later_deadline(version: Version, entry: Entry) -> bool:
    """For a write whose reply was lost, and which only its text ties to what has replaced a later write."""
    current = entry.current
    if current is None or entry.deadline is None or current.since <= version.since:
        return False
    return version.deadline is None or version.deadline > entry.deadline
