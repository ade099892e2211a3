"""Which write is this thing that the vendor shows? The question is answered here, and nowhere else."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from gateway.rules.barriers import BarrierStatus, Lag, Read, barrier_status, precedes, reflects
from gateway.rules.records import Entry, Progress, Version
from gateway.rules.verdicts import Reason


class ReadOutcome(StrEnum):
    """How one of the gateway's own reads ended."""

    FOUND = "found"
    ABSENT = "absent"
    """The exact sentinel, or a list read to its end."""
    DENIED = "denied"
    REJECTED = "rejected"
    """The credential was refused, which says nothing of the record."""
    OUTAGE = "outage"
    CROWDED = "crowded"
    UNCLEAR = "unclear"


UNANSWERED = (ReadOutcome.DENIED, ReadOutcome.REJECTED, ReadOutcome.OUTAGE)
DOUBTS = {
    ReadOutcome.CROWDED: Reason.SURFACE_CROWDED,
    ReadOutcome.DENIED: Reason.CHECK_DENIED,
    ReadOutcome.REJECTED: Reason.CHECK_DENIED,
    ReadOutcome.OUTAGE: Reason.CHECK_FAILED,
    ReadOutcome.UNCLEAR: Reason.UNCLEAR_EVIDENCE,
}


class Observation(Struct, gc=False):
    """One record, as one reply showed it."""

    key: str
    fingerprint: str | None = None
    """None where the reply shows no text, or shows earlier versions."""
    started: float = 0.0
    position: int | None = None
    stamp: float | None = None
    by_id: bool = False
    """A read by id shows the record as the answering replica has it. A list or search may show an old version."""
    marker: bool = False
    whole: str | None = None
    """A keyed hash of the whole record. Only the gateway's own read by id is sure to show all of it."""
    expires_at: float | None = None
    """The store's own expiry, on the gateway's clock. Infinite if it has none, and None where it cannot be read."""


class MatchKind(Enum):
    EXACTLY = auto()
    ONE_OF = auto()
    FOREIGN = auto()
    """Provably none of the versions: it was written around the gateway."""
    UNKNOWN = auto()


class Match(NamedTuple):
    kind: MatchKind
    versions: tuple[Version, ...] = ()

    @property
    def only(self) -> Version | None:
        return self.versions[0] if self.kind is MatchKind.EXACTLY else None

    def includes(self, version: Version | None) -> bool:
        return any(each is version for each in self.versions)


FOREIGN, UNKNOWN = Match(MatchKind.FOREIGN), Match(MatchKind.UNKNOWN)


def match(seen: Observation, entry: Entry, lag: Lag) -> Match:
    if seen.fingerprint is None or seen.marker:
        return _match_without_a_text(seen, entry, lag)
    is_latest = seen.by_id and is_up_to_date(seen, entry, lag)
    possible = _possible(seen, entry, is_latest=is_latest)
    fits = _with_its_text_or_stamp(seen, possible)
    if fits and not (is_latest and _is_claimed_by_a_new_write(fits, entry)):
        return _among(fits, seen, lag)
    return _match_a_new_text(seen, possible, entry, lag, is_latest=is_latest)


def _match_without_a_text(seen: Observation, entry: Entry, lag: Lag) -> Match:
    """A hit that shows no text may be any version. A marker is none, unless a write had that very text."""
    possible = _possible(seen, entry, is_latest=False)
    return _among([each for each in possible if not seen.marker or shows_text_of(seen, each)], seen, lag)


def _with_its_text_or_stamp(seen: Observation, possible: list[Version]) -> list[Version]:
    """A value can change with no write, as when a program edits the dict that an in-memory store gave it."""
    with_its_text = [version for version in possible if shows_text_of(seen, version)]
    return with_its_text or [version for version in possible if has_its_own_stamp(seen, version)]


def _match_a_new_text(seen: Observation, possible: list[Version], entry: Entry, lag: Lag, *, is_latest: bool) -> Match:
    """It is that of a write which no read has shown yet, or else was written around the gateway."""
    unread = [version for version in possible if version.text_unknown]
    if not unread:
        return FOREIGN if is_latest or _has_a_later_stamp(seen, entry, lag) else UNKNOWN
    if not is_latest and entry.has_a_condemned_version:
        # A stale index may hold any old text of the record.
        return UNKNOWN
    # Once a condemned write can no longer land, new text under its id may be anybody's.
    return _among([each for each in unread if not each.condemned or each.may_land(seen.started)], seen, lag)


def _among(fits: list[Version], seen: Observation, lag: Lag) -> Match:
    if len(fits) > 1:
        fits = _without_the_replaced(fits, seen, lag)
    if not fits:
        return UNKNOWN
    return Match(MatchKind.EXACTLY if len(fits) == 1 else MatchKind.ONE_OF, tuple(fits))


def _possible(seen: Observation, entry: Entry, *, is_latest: bool) -> list[Version]:
    """The versions that the read may be showing, whatever its text. `is_latest` says that it shows the present."""
    return [
        version
        for version in entry.versions
        if _may_be_there(version, seen, entry, is_latest=is_latest) and _has_its_identity(version, seen, entry)
    ]


def _may_be_there(version: Version, seen: Observation, entry: Entry, *, is_latest: bool) -> bool:
    if precedes(seen, version.acknowledgement):
        return False
    if version.kept_until is not None and version.kept_until <= seen.started:
        return False
    # A condemned version may come back, but an ordinary one that was replaced can only have been written again.
    return not is_latest or version.condemned or not is_replaced(version, entry)


def _has_its_identity(version: Version, seen: Observation, entry: Entry) -> bool:
    """As far as the whole record and the stamp tell."""
    if seen.whole and version.whole and seen.whole != version.whole:
        return has_its_own_stamp(seen, version)
    if seen.stamp is None:
        return True
    if version.stamp is not None:
        return version.stamp == seen.stamp
    if _has_anothers_stamp(version, seen, entry):
        return False
    later_stamps = (each.stamp for each in _known_to_follow(version, entry) if each.stamp is not None)
    return all(stamp >= seen.stamp for stamp in later_stamps)


def _has_anothers_stamp(version: Version, seen: Observation, entry: Entry) -> bool:
    """Then this write has not taken that version's place, however alike they are."""
    return version.inherits is None and any(has_its_own_stamp(seen, each) for each in entry.versions)


class Texts(Protocol):
    """A version, or a write that has yet to become one."""

    @property
    def fingerprints(self) -> tuple[str, ...]: ...


def has_text(write: Texts, fingerprint: str | None) -> bool:
    return fingerprint in write.fingerprints


def shows_text_of(seen: Observation, write: Texts) -> bool:
    """Equal text is not identity. This only narrows down what else must then tie the two together."""
    return has_text(write, seen.fingerprint)


def share_a_text(one: Texts, other: Texts) -> bool:
    return not {*one.fingerprints}.isdisjoint(other.fingerprints)


def versions_with_its_text(seen: Observation, entry: Entry, *, or_a_piece: bool = False) -> list[Version]:
    """Whether or not they are possible now, unlike those of a match."""
    return [
        each for each in entry.versions if shows_text_of(seen, each) or (or_a_piece and seen.fingerprint in each.chunks)
    ]


def is_new_text(version: Version, entry: Entry, seen: Observation) -> bool:
    """With no barrier, only text that the id never had shows that a read came after the write."""
    return all(each is version for each in versions_with_its_text(seen, entry))


def may_be_the_same_write(hit: Observation, by_id: Observation) -> bool:
    """Whether a read by id can speak for a hit of a list or a search."""
    return hit.key == by_id.key and hit.fingerprint in (None, by_id.fingerprint)


def has_its_own_stamp(seen: Observation, version: Version) -> bool:
    """A stamp in whole seconds proves nothing by being equal, since two writes can share it."""
    return seen.stamp is not None and seen.stamp == version.stamp and seen.stamp % 1 != 0


def _is_claimed_by_a_new_write(fits: list[Version], entry: Entry) -> bool:
    """An acknowledged write owns what its read-back shows, even if a condemned version looks the same."""
    current = entry.current
    unread = current is not None and current.text_unknown and not current.condemned
    return unread and all(version.condemned for version in fits)


def _known_to_follow(version: Version, entry: Entry) -> list[Version]:
    if version.applied:
        return applied_after(version, entry)
    if (landed_by := _landed_by(version)) is None:
        return []
    # What was written, or was shown by a forget's first read, once this write could no longer land.
    stone = entry.standing
    shown = entry.current if stone is not None and stone.controls and stone.at > landed_by else None
    return [each for each in entry.versions if each.applied and (each.since > landed_by or each is shown)]


def _landed_by(version: Version) -> float | None:
    """For a write in doubt: if it has landed at all, then by this time."""
    if version.lands_until is not None or version.acknowledgement is None:
        return version.lands_until
    return version.acknowledgement.done_at or version.acknowledgement.at


def _without_the_replaced(fits: list[Version], seen: Observation, lag: Lag) -> list[Version]:
    """Of applied versions that look alike the last one counts, unless the read has no text and may be behind it."""
    last = 0
    for number, version in enumerate(fits):
        if version.applied and (seen.fingerprint or reflects(seen, version.acknowledgement, lag)):
            last = number
    later = (each for number, each in enumerate(fits) if number >= last or not each.applied)
    return [each for each in later if each.applied or _may_follow(each, fits[last])]


def _may_follow(in_doubt: Version, other: Version) -> bool:
    """Not if a good write began once it could no longer land."""
    landed_by = _landed_by(in_doubt)
    return landed_by is None or not other.applied or other.condemned or not other.write or other.since <= landed_by


def _has_a_later_stamp(seen: Observation, entry: Entry, lag: Lag) -> bool:
    current = entry.current
    if seen.stamp is None or current is None or current.stamp is None:
        return False
    return seen.stamp > current.stamp and reflects(seen, entry.last_acknowledgement, lag)


def applied_after(version: Version, entry: Entry) -> list[Version]:
    at = next(number for number, each in enumerate(entry.versions) if each is version)
    return [each for each in entry.versions[at + 1 :] if each.applied]


def is_replaced(version: Version, entry: Entry) -> bool:
    return version.applied and any(each.progress is Progress.SEEN for each in applied_after(version, entry))


def is_condemned(seen: Observation, entry: Entry, lag: Lag) -> bool:
    """Whether it is surely a version that has ended."""
    versions = match(seen, entry, lag).versions
    return bool(versions) and all(version.condemned for version in versions)


def shows_a_replaced_text(seen: Observation, entry: Entry, lag: Lag) -> bool:
    """A read has shown a later version in its place, so it has been written again, or the store was rolled back."""
    versions = match(seen, entry, lag).versions
    return bool(versions) and all(is_replaced(version, entry) for version in versions)


def awaits_a_write(entry: Entry, now: float) -> bool:
    """Whether a good write may yet land on the record, where a delete would take it."""
    return any(not version.condemned and version.may_land(now) for version in entry.versions)


def is_up_to_date(read: Read, entry: Entry, lag: Lag) -> bool:
    """Where a write shows at once, reads do not lag, even if nothing proves that a delete is for good."""
    last, written = entry.last_acknowledgement, entry.current.acknowledgement if entry.current else None
    if last is not None and last.type == "none" and written is not None and written.type == "synchronous":
        last = replace(last, type="synchronous")
    return reflects(read, last, lag)


def is_behind(read: Read, seen: Observation | None, entry: Entry, lag: Lag) -> bool:
    """Whether the read may predate the last mutation that the index knows of."""
    acknowledgement = entry.last_acknowledgement
    if acknowledgement is None or reflects(read, acknowledgement, lag):
        return False
    if barrier_status(acknowledgement, read.started, read.position, lag.bound) is BarrierStatus.NOT_YET:
        return True
    # With no barrier, only an earlier text gives a lagging replica away.
    versions = match(seen, entry, lag).versions if seen else ()
    return bool(versions) and all(each.applied and each is not entry.current for each in versions)
