"""Every change to a record's set of versions. Each function changes only the entry that it is given."""

import math
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from gateway.rules.barriers import Acknowledgement, Read
from gateway.rules.match import Match, MatchKind, Observation, is_replaced
from gateway.rules.records import Entry, Progress, Version, unique
from gateway.rules.scope import Placement, keeps

_MOST_VERSIONS = 8
_MOST_IN_DOUBT = 32
# Lifetimes that differ by less were asked for alike, and differ by the vendor's latency.
_LATENCY = 2.0


def add(entry: Entry, version: Version) -> None:
    """It becomes the current version, if it is applied."""
    entry.versions = [*(each for each in entry.versions if each is not version), version]
    inherit(entry)


def add_first(entry: Entry, version: Version) -> None:
    """For the write that made a record which later mutations reached before its reply did."""
    version.condemned |= entry.tombstone is not None or any(each.condemned for each in entry.versions)
    entry.versions.insert(0, version)
    inherit(entry)


def withdraw(entry: Entry, write: str) -> None:
    entry.versions = [each for each in entry.versions if each.write != write]
    inherit(entry)


def inherit(entry: Entry) -> None:
    """An update takes what it does not state from the version before it; one in doubt, from the current version."""
    base = None
    for version in sorted(entry.versions, key=lambda each: not each.applied):
        if base is not None and version.inherits is not None:
            take_from(base, version)
        base = version if version.applied else base


def take_from(base: Version, version: Version) -> None:
    parts = version.inherits or ()
    version.since, version.condemned = min(version.since, base.since), version.condemned or base.condemned
    version.continues_foreign = base.continues_foreign or not base.write
    version.may_be_anothers |= base.may_be_anothers
    if "scope" in parts:
        version.placement = base.placement
    if "ttl" in parts:
        version.deadline, version.vendor_deadline = base.deadline, base.vendor_deadline
        version.slides_by = base.slides_by
    if "text" in parts:
        version.fingerprints = base.fingerprints


def base_of(version: Version, entry: Entry) -> Version | None:
    """The applied version before it."""
    at = next(number for number, each in enumerate(entry.versions) if each is version)
    return next((each for each in reversed(entry.versions[:at]) if each.applied), None)


def acknowledgement_of(read: Read) -> Acknowledgement | None:
    """For a version that only a read has dated: it was applied by that read's position."""
    return (
        None if read.position is None else Acknowledgement(type="log_position", at=read.started, position=read.position)
    )


def foreign(seen: Observation, placement: Placement) -> Version:
    """Content that was written around the gateway: it is served, and has no deadline."""
    fingerprints = unique([seen.fingerprint])
    return Version(
        since=seen.started,
        fingerprints=fingerprints,
        stamp=seen.stamp,
        whole=seen.whole,
        acknowledgement=acknowledgement_of(seen),
        placement=placement,
    )


def note_landed(version: Version, by: float) -> None:
    version.lands_until = None
    if version.acknowledgement is not None and version.acknowledgement.is_queued:
        version.acknowledgement = replace(version.acknowledgement, done_at=by)


def doubt_again(version: Version, entry: Entry) -> None:
    version.progress, version.lands_until = Progress.IN_DOUBT, version.since
    inherit(entry)


def note_seen(version: Version, seen: Observation | None) -> None:
    version.progress = Progress.SEEN
    # The same text may have been there before, so only its operation tells that a queued write has landed.
    version.lands_until = (
        version.lands_until if version.acknowledgement is not None and version.acknowledgement.is_queued else None
    )
    if seen is not None and seen.fingerprint is not None:
        version.fingerprints, version.text_unknown = unique(version.fingerprints, [seen.fingerprint]), False
        version.stamp, version.whole = seen.stamp, seen.whole
        if version.inherits:
            version.inherits = tuple(part for part in version.inherits if part != "text")


def note_shown(entry: Entry, found: Match, seen: Observation, placement: Placement, *, behind: bool) -> None:
    """What a read by id shows during a forget is part of what is forgotten."""
    # The vendor may have had this text before a write in doubt was sent, which may then still land.
    is_lost = found.only is not None and found.only.acknowledgement is None and found.only.may_land(seen.started)
    if found.kind is MatchKind.FOREIGN or is_lost or (entry.current is None and not entry.gone):
        add(entry, foreign(seen, placement))
    elif not found.versions:
        note_earlier(entry, seen.fingerprint or "", seen.started)
    elif (version := found.only) is not None and not (behind and version.applied):
        note_seen(version, seen)
        # It may have been replaced once, and is now the record again.
        version.kept_until = None
        add(entry, version)


def note_earlier(entry: Entry, fingerprint: str, now: float) -> None:
    """Text that the record had before its forget, and that the gateway never saw written."""
    if not any(fingerprint in version.fingerprints for version in entry.versions):
        entry.versions.insert(0, Version(since=now, condemned=True, fingerprints=(fingerprint,)))


def note_chunks(entry: Entry, chunks: Mapping[str, str | None]) -> None:
    """The fingerprints of pieces of its text, by the ids under which the vendor shows them."""
    if (current := entry.current) is not None:
        current.chunks, entry.former_aliases = (
            unique(current.chunks, chunks.values()),
            unique(entry.former_aliases, chunks),
        )


def condemn(entry: Entry, is_meant: Callable[[Version], bool] = lambda _: True) -> None:
    for version in entry.versions:
        version.condemned |= is_meant(version)
    inherit(entry)


def expire(entry: Entry, now: float) -> None:
    """The versions that the current one continues end with it. What it replaced had no part in its TTL."""
    since = entry.current.since if entry.current else now
    condemn(entry, lambda version: (version.applied and version.since >= since) or version.is_due(now))


def reprieve(entry: Entry) -> tuple[str, ...]:
    """An operator wants what the vendor has, whichever version that is. Gives the texts that were condemned."""
    condemned = [version for version in entry.versions if version.condemned]
    for version in condemned:
        version.condemned, version.kept_until, version.may_be_anothers = False, None, False
        version.deadline = version.vendor_deadline = version.slides_by = None
    return unique(*(version.fingerprints for version in condemned))


def was_seen_to_expire(version: Version) -> bool:
    """Its read-back showed the vendor's own expiry. An equal record that has none is then a later write."""
    is_proved = version.progress is Progress.SEEN and not version.contained and not version.condemned
    return is_proved and version.vendor_deadline is not None


def has_an_older_stamp(version: Version) -> bool:
    """By the vendor's clock the record is from before this write. A stamp in whole seconds has been rounded down."""
    return version.stamp is not None and version.stamp + (0 if version.stamp % 1 else 1) < version.since


def slides(entry: Entry | None) -> bool:
    return entry is not None and (current := entry.current) is not None and current.slides_by is not None


def renew(entry: Entry, now: float) -> None:
    if (current := entry.current) is not None and current.slides_by is not None:
        current.deadline = current.vendor_deadline = round(now + current.slides_by, 3)


def follow_the_store(entry: Entry, seen: Observation, found: Match) -> bool:
    """Reads around the gateway renew a TTL too, so the store's own expiry decides. True if that moved the deadline."""
    current = entry.current
    if current is None or current.condemned or not current.slides_by or not found.includes(current):
        return False
    if seen.expires_at is None or seen.expires_at <= (current.deadline or 0):
        return False
    if seen.expires_at == math.inf:
        current.deadline = current.vendor_deadline = current.slides_by = None
    else:
        current.deadline = current.vendor_deadline = seen.expires_at
    return True


def written_after(entry: Entry, moment: float) -> bool:
    """Whole, and through the gateway."""
    if (current := entry.current) is None or current.condemned:
        return False
    return bool(current.write) and not current.continues_foreign and current.since > moment


def made_by(entry: Entry) -> float | None:
    """A time by which the vendor had finished the write that made the record, or a later one."""
    acknowledgements = (each.acknowledgement for each in entry.versions if each.write and each.applied)
    return next((each.done_at or each.at for each in acknowledgements if each and not each.is_queued), None)


def has_good_write(entry: Entry, since: float, text: str | None = None) -> bool:
    """One through the gateway that is not condemned, and that the vendor may have applied since then."""
    good = (each for each in entry.versions if each.write and not each.condemned and not is_replaced(each, entry))
    return any(_may_have_text(each, text) and _may_have_landed_since(each, since) for each in good)


def _may_have_text(version: Version, text: str | None) -> bool:
    return text is None or version.text_unknown or text in version.fingerprints


def _may_have_landed_since(version: Version, moment: float) -> bool:
    acknowledged = version.acknowledgement.at if version.acknowledgement else 0.0
    return not version.applied or max(version.since, acknowledged) >= moment


def have_same_terms(one: Version, other: Version) -> bool:
    """Whether they ask for the same scope and lifetime."""
    if one.placement.scope != other.placement.scope:
        return False
    if one.deadline is None or other.deadline is None or one.deadline == other.deadline:
        return one.deadline == other.deadline
    return abs((one.deadline - one.since) - (other.deadline - other.since)) <= _LATENCY


def was_held_more_widely(entry: Entry, write: str, text: str | None, asked: Placement) -> bool:
    """Whether another of its versions had this write's text, outside the scope that this write asked for."""
    others = (each for each in entry.versions if each.write != write and text in each.fingerprints)
    return any(not keeps(asked.scope, each.placement.scope) for each in others)


def terms_in_doubt(entry: Entry, now: float, ignoring: str) -> bool:
    """Whether a write that may still land would change the scope or lifetime which an update must keep."""
    current = entry.current
    for version in entry.versions:
        if version.applied or version.condemned or not version.may_land(now):
            continue
        is_findable = "text" not in (version.inherits or ()) and not version.write.startswith(ignoring)
        if is_findable and (current is None or current.condemned or not have_same_terms(version, current)):
            return True
    return False


def tidy(entry: Entry, now: float, keep_condemned: float) -> None:
    """Drop what evidence has made needless, so that the set stays small."""
    entry.versions = [each for each in entry.versions if not _has_been_written_again(each, entry)]
    current, first, kept = entry.current, _first_write(entry), list[Version]()
    _end_inheritance(entry)
    for version in reversed(entry.versions):
        if is_replaced(version, entry):
            _reduce(version, None if entry.gone else now + keep_condemned, is_first=version is first)
        is_wanted = version is current or version is first or version.may_land(now)
        if is_wanted or not _is_needless(version, kept, entry, now):
            kept.insert(0, version)
    dropped = set(map(id, _beyond_the_limits(kept, current)))
    entry.versions = [version for version in kept if id(version) not in dropped]


def _first_write(entry: Entry) -> Version | None:
    """The one that the current version continues. Its acknowledgement dates the record, for `made_by`."""
    if (current := entry.current) is None:
        return None
    written = (each for each in entry.versions if each.write and each.applied)
    return next((each for each in written if (each.since, each.condemned) == (current.since, current.condemned)), None)


def _has_been_written_again(version: Version, entry: Entry) -> bool:
    """A proved write has made the very record that was condemned, so if that is restored later, it is wanted."""
    current = entry.current
    if current is None or not version.condemned or not version.applied or version.chunks or version.whole is None:
        return False
    if not current.write or current.progress is not Progress.SEEN or current.contained or current.condemned:
        return False
    is_the_same = (current.whole, current.stamp) == (version.whole, version.stamp)
    # One that was replaced earlier has no placement left.
    return is_the_same and version.placement.labels in ({}, current.placement.labels)


def _end_inheritance(entry: Entry) -> None:
    """An update that a read has shown has all that it takes from a base which is itself settled."""
    base = None
    for version in entry.versions:
        if version.progress is Progress.SEEN and base is not None and base.inherits is None:
            version.inherits = None
        if version.applied:
            base = version


def _beyond_the_limits(versions: list[Version], current: Version | None) -> list[Version]:
    """The oldest go first, and a condemned one last."""
    spare = sorted((each for each in versions if each.applied and each is not current), key=lambda each: each.condemned)
    in_doubt = [each for each in versions if not each.applied]
    return spare[: max(len(spare) + 1 - _MOST_VERSIONS, 0)] + in_doubt[:-_MOST_IN_DOUBT]


def _reduce(version: Version, kept_until: float | None, *, is_first: bool) -> None:
    """A replaced version is only needed to know its text in a stale read."""
    version.deadline = version.slides_by = version.vendor_deadline = version.inherits = None
    version.text_unknown, version.passed_on = False, None
    if not version.contained:
        version.placement = Placement()
    if version.acknowledgement is not None and version.acknowledgement.position is None and not is_first:
        version.acknowledgement = None
    version.kept_until = (version.kept_until or kept_until) if version.condemned and kept_until else None


def _is_needless(version: Version, later: list[Version], entry: Entry, now: float) -> bool:
    if not version.applied:
        return _doubt_is_moot(version, entry.current)
    if not is_replaced(version, entry):
        return False
    if version.kept_until is not None and version.kept_until <= now:
        return True
    return not version.chunks and any(_stands_for(each, version) for each in later)


def _stands_for(later: Version, version: Version) -> bool:
    """It has the same texts, and hides them if the earlier one does."""
    if version.contained and version.placement.labels != later.placement.labels:
        return False
    if version.whole and later.whole and version.whole != later.whole:
        # A restored backup may bring the earlier one back, which would then pass for another client's write.
        return False
    has_its_texts = set(version.fingerprints) <= set(later.fingerprints)
    return later.applied and has_its_texts and (later.condemned or not version.condemned)


def _doubt_is_moot(version: Version, current: Version | None) -> bool:
    """Whether or not that write was applied, the record is now the same."""
    if current is None or version.lands_until is None or version.condemned:
        return False
    if current.progress is Progress.SEEN and current.since > version.lands_until:
        return True
    has_its_texts = set(version.fingerprints) <= set(current.fingerprints)
    return has_its_texts and have_same_terms(version, current) and not version.inherits and not current.condemned
