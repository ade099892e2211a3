"""Whether a record in a vendor's reply may reach the reader."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gateway.rules.barriers import Lag, precedes, reflects
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import Match, MatchKind, Observation, has_its_own_stamp
from gateway.rules.records import Entry, ForgottenText, Identity, Intent, Progress, State, Tombstone, Version, unique
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Reason, needs_operator

MaySee = Callable[[Placement], bool]


class Hidden(StrEnum):
    FORGOTTEN = "forgotten"
    EXPIRED = "expired"
    CONTAINED = "contained"
    BEING_WRITTEN = "being_written"
    OUT_OF_SCOPE = "out_of_scope"
    FORGOTTEN_TEXT = "forgotten_text"


class Indexed(Struct, frozen=True, gc=False):
    """What the index has on one hit."""

    entry: Entry | None = None
    aliased: Entry | None = None
    """The record of which the hit's id is an alias or a leftover."""
    intents: Mapping[str, Intent] = {}
    forgotten_text: ForgottenText | None = None


class Reader(NamedTuple):
    may_see: MaySee
    now: float
    observing: bool = False
    rejects_reanimation: bool = False
    by_former_alias: bool = False
    """It asked by an alias of what the id held before."""


def judge_hit(seen: Observation, indexed: Indexed, found: Match, reader: Reader) -> Hidden | None:
    """By its id first. Its text counts only where no write through the gateway accounts for it."""
    entry, now = indexed.entry, reader.now
    if _has_expired_in_the_store(seen, found, now):
        return Hidden.EXPIRED
    if entry is not None:
        # Observing contains nothing of its own.
        contains = not reader.observing or any(version.contained for version in entry.versions)
        if why := why_hidden(seen, entry, found, reader.may_see if contains else lambda _: True, now):
            return why
        rejected = reader.rejects_reanimation and found.kind is MatchKind.FOREIGN and is_reanimation(seen, entry)
        # With no text, only the address tells what a reply is about.
        if rejected or (reader.by_former_alias and seen.fingerprint is None):
            return Hidden.FORGOTTEN
        if any(version.write for version in found.versions):
            return None
    elif seen.marker:
        return Hidden.FORGOTTEN
    if indexed.aliased is not None and (why := why_former_alias_is_hidden(seen, indexed.aliased, now)):
        return why
    if not found.versions and is_being_written(indexed.intents.values(), reader.may_see, now):
        return Hidden.BEING_WRITTEN
    return Hidden.FORGOTTEN_TEXT if entry is None and indexed.forgotten_text is not None else None


def _has_expired_in_the_store(seen: Observation, found: Match, now: float) -> bool:
    """A write through the gateway keeps the time that it asked for, although a store may round that down."""
    if seen.expires_at is None or seen.expires_at > now:
        return False
    return all(version.deadline is None for version in found.versions)


def _has_run_out(version: Version, seen: Observation, now: float) -> bool:
    """Where reads renew a TTL, the store's own expiry decides."""
    renewed = bool(version.slides_by) and seen.expires_at is not None and seen.expires_at > now
    return version.is_due(now) and not renewed


def why_hidden(seen: Observation, entry: Entry, found: Match, may_see: MaySee, now: float) -> Hidden | None:
    """For a hit under an id that the index knows. Where several versions fit, the strictest decides."""
    if found.kind is MatchKind.FOREIGN:
        return None
    current, has_condemned = entry.current, _has_condemned(entry, now)
    # A write that the vendor has not accepted must not hide what it would replace.
    deciding = [version for version in found.versions if version.applied] or list(found.versions)
    if any(version.condemned for version in deciding) or (not deciding and (has_condemned or seen.marker)):
        return Hidden.EXPIRED if entry.state is State.EXPIRED else Hidden.FORGOTTEN
    if current is not None and all(version.applied for version in deciding):
        if current.condemned:
            return Hidden.FORGOTTEN
        deciding.append(current)
    if any(_has_run_out(version, seen, now) for version in deciding):
        return Hidden.EXPIRED
    # A verdict is about one version. An earlier one, or one in doubt, may have been widened.
    unproved = has_condemned or found.only is not current or precedes(seen, entry.last_acknowledgement)
    if found.kind is MatchKind.UNKNOWN:
        unproved = precedes(seen, entry.last_acknowledgement) or not all(version.applied for version in entry.versions)
    shut_out = (not may_see(version.placement) for version in deciding if unproved or version.contained)
    return Hidden.CONTAINED if any(shut_out) else None


def _has_condemned(entry: Entry, now: float) -> bool:
    return entry.gone or any(each.condemned and (each.kept_until or now) >= now for each in entry.versions)


def may_be_newer(seen: Observation, entry: Entry, found: Match, identity: Identity, lag: Lag) -> bool:
    """Whether the gateway's own read by id could show that a hidden hit was written around the gateway."""
    if seen.marker or any(has_its_own_stamp(seen, each) for each in found.versions):
        return False
    if identity is not Identity.VENDOR_ID and reflects(seen, entry.last_acknowledgement, lag):
        # A hit need not show the whole record, or even its text.
        ended = [each for each in found.versions if each.condemned or each.is_due(seen.started)]
        if ended and all(each.whole or seen.fingerprint is None for each in ended):
            return True
    if (seen.fingerprint is None and entry.versions) or (seen.by_id and seen.fingerprint):
        return False
    return all(each.applied and not each.condemned and each is not entry.current for each in found.versions)


def why_former_alias_is_hidden(seen: Observation, entry: Entry, now: float) -> Hidden | None:
    """For a hit under an alias or a chunk's id. It is the record's only if it has its text, or a known piece of it."""
    versions = [each for each in entry.versions if seen.fingerprint in (*each.fingerprints, *each.chunks)]
    if not versions or _is_restated(versions[-1], entry):
        return Hidden.EXPIRED if versions and entry.is_due(now) else None
    return Hidden.FORGOTTEN if versions[-1].condemned else None


def _is_restated(version: Version, entry: Entry) -> bool:
    current = entry.current
    return (
        current is not None and not current.condemned and not {*current.fingerprints}.isdisjoint(version.fingerprints)
    )


def is_being_written(intents: Iterable[Intent], may_see: MaySee, now: float) -> bool:
    """A record whose id the index lacks may be that of a write with its text."""
    return any((each.deadline is not None and each.deadline <= now) or not may_see(each.placement) for each in intents)


def is_copy(forgotten_text: ForgottenText, key: str, scope: str | None, created: float | None) -> bool:
    """For forgotten text under an unknown id. A record of another scope, or older than the forget, is a bystander."""
    elsewhere = scope is not None and forgotten_text.scopes is not None and scope not in forgotten_text.scopes
    older = key in forgotten_text.bystanders or (created is not None and created < forgotten_text.at)
    return forgotten_text.scopes != () and not elsewhere and not older


def joined_forgotten_text(earlier: ForgottenText | None, forgotten_text: ForgottenText) -> ForgottenText:
    """What an earlier forget of the text has hidden does not become a bystander of this one."""
    if earlier is None:
        return forgotten_text
    if earlier.scopes is None or {*(forgotten_text.scopes or ())} <= {*earlier.scopes}:
        return replace(forgotten_text, at=earlier.at, scopes=earlier.scopes, bystanders=earlier.bystanders)
    scopes, bystanders = (
        unique(earlier.scopes, forgotten_text.scopes or ()),
        unique(earlier.bystanders, forgotten_text.bystanders),
    )
    return replace(
        forgotten_text, at=earlier.at if earlier.scopes else forgotten_text.at, scopes=scopes, bystanders=bystanders
    )


def is_reanimation(seen: Observation, entry: Entry) -> bool:
    """For a foreign write: whether it has brought back the text that was forgotten at its address."""
    # The vendor may have dropped a write that no read has shown, and then its text was never forgotten there.
    stored = (each for each in entry.versions if each.progress is Progress.SEEN)
    return entry.state in FORGOTTEN and any(seen.fingerprint in each.fingerprints for each in stored)


class IndexUpdate(Enum):
    """What a client's read teaches the index."""

    REFERENCES = auto()
    FOREIGN = auto()
    """Content from around the gateway has taken the place of what was condemned, or was to be."""
    RENEWAL = auto()
    RESURRECTION = auto()
    ROLLBACK = auto()
    """A condemned version is back, in the place of the write that had replaced it."""
    REANIMATION = auto()
    """A record that is new to the index has its owner's forgotten text."""


def index_update_for(seen: Observation, entry: Entry, found: Match, now: float, *, served: bool) -> IndexUpdate | None:
    current, stone = entry.current, entry.standing
    if found.kind is MatchKind.FOREIGN:
        # A forget that is still checking will find it, and a write in doubt may yet claim it.
        busy = (stone is not None and stone.judgement is None) or any(each.may_land(now) for each in entry.versions)
        # A deadline is given up only once it has come, since a merge that is on its way may explain the content.
        ended = entry.is_due(now) if entry.deadline else _has_condemned(entry, now)
        return IndexUpdate.FOREIGN if served and not busy and ended else None
    if served:
        slides = current is not None and current.slides_by and found.includes(current) and seen.fingerprint
        # An expiry that can be read is followed when the deadline comes.
        return IndexUpdate.RENEWAL if slides and seen.expires_at is None and not entry.is_due(now) else None
    if seen.fingerprint is None or seen.marker or not found.versions:
        return None
    if not all(each.condemned for each in found.versions):
        return None
    if stone is None:
        return IndexUpdate.ROLLBACK if seen.whole and current is not None and not current.may_land(now) else None
    return IndexUpdate.RESURRECTION if _contradicts_the_verdict(seen, stone, now) else None


def _contradicts_the_verdict(seen: Observation, stone: Tombstone, now: float) -> bool:
    judgement = stone.judgement
    if stone.seen_again or judgement is None or needs_operator(judgement) or judgement.reason is Reason.SOFT_DELETED:
        return False
    return not precedes(seen, stone.acknowledgement) and seen.started > (stone.settled_at or now)
