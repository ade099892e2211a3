"""Whether a record in a vendor's reply may reach the reader."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gateway.rules import scope
from gateway.rules.barriers import Lag, precedes
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import (
    Match,
    MatchKind,
    Observation,
    has_its_own_stamp,
    is_up_to_date,
    share_a_text,
    shows_text_of,
    versions_with_its_text,
)
from gateway.rules.records import Entry, ForgottenText, Identity, Intent, Progress, State, Tombstone, Version, unique
from gateway.rules.scope import Labels, Placement
from gateway.rules.verdicts import ABSENT, Reason, needs_operator

MaySee = Callable[[Placement], bool]
# Postgres keeps a TTL in whole minutes.
_ROUNDING = 60.0


class Hidden(StrEnum):
    FORGOTTEN = "forgotten"
    EXPIRED = "expired"
    CONTAINED = "contained"
    BEING_WRITTEN = "being_written"
    OUT_OF_SCOPE = "out_of_scope"
    FORGOTTEN_TEXT = "forgotten_text"
    SOURCE_FORGOTTEN = "source_forgotten"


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
    if _has_expired_in_the_store(seen, found, reader.now):
        return Hidden.EXPIRED
    if indexed.entry is None:
        return Hidden.FORGOTTEN if seen.marker else _judge_by_text(seen, indexed, found, reader)
    why = _judge_by_id(seen, indexed.entry, found, reader)
    if why is not None or any(version.write for version in found.versions):
        return why
    return _judge_by_text(seen, indexed, found, reader)


def _judge_by_id(seen: Observation, entry: Entry, found: Match, reader: Reader) -> Hidden | None:
    # Observing contains nothing of its own.
    contains = not reader.observing or any(version.contained for version in entry.versions)
    if why := why_hidden(seen, entry, found, reader.may_see if contains else lambda _: True, reader.now):
        return why
    return Hidden.FORGOTTEN if _stands_for_the_forgotten(seen, entry, found, reader) else None


def _stands_for_the_forgotten(seen: Observation, entry: Entry, found: Match, reader: Reader) -> bool:
    if reader.rejects_reanimation and found.kind is MatchKind.FOREIGN and is_reanimation(seen, entry):
        return True
    # With no text, only the address tells what a reply is about.
    return reader.by_former_alias and seen.fingerprint is None


def _judge_by_text(seen: Observation, indexed: Indexed, found: Match, reader: Reader) -> Hidden | None:
    if indexed.aliased is not None and (why := why_former_alias_is_hidden(seen, indexed.aliased, reader.now)):
        return why
    if not found.versions and is_being_written(indexed.intents.values(), reader.may_see, reader.now):
        return Hidden.BEING_WRITTEN
    return Hidden.FORGOTTEN_TEXT if indexed.entry is None and indexed.forgotten_text is not None else None


def _has_expired_in_the_store(seen: Observation, found: Match, now: float) -> bool:
    """A write through the gateway keeps the time that it asked for, although a store may round that down."""
    if seen.expires_at is None or seen.expires_at > now:
        return False
    return all(each.deadline is None or each.deadline > seen.expires_at + _ROUNDING for each in found.versions)


def _has_run_out(version: Version, seen: Observation, now: float) -> bool:
    """Where reads renew a TTL, the store's own expiry decides."""
    renewed = bool(version.slides_by) and seen.expires_at is not None and seen.expires_at > now
    return version.is_due(now) and not renewed


def why_hidden(seen: Observation, entry: Entry, found: Match, may_see: MaySee, now: float) -> Hidden | None:
    """For a hit under an id that the index knows. Where several versions fit, the strictest decides."""
    if found.kind is MatchKind.FOREIGN:
        return None
    # A write that the vendor has not accepted must not hide what it would replace.
    deciding = [version for version in found.versions if version.applied] or list(found.versions)
    if _may_have_ended(seen, entry, deciding, now):
        return Hidden.EXPIRED if entry.state is State.EXPIRED else Hidden.FORGOTTEN
    if (current := entry.current) is not None and all(version.applied for version in deciding):
        deciding.append(current)
    return _why_kept_from_this_reader(seen, entry, found, deciding, may_see, now)


def _may_have_ended(seen: Observation, entry: Entry, fits: list[Version], now: float) -> bool:
    if not fits:
        return seen.marker or _has_condemned(entry, now)
    return any(version.condemned for version in fits)


def _why_kept_from_this_reader(
    seen: Observation, entry: Entry, found: Match, deciding: list[Version], may_see: MaySee, now: float
) -> Hidden | None:
    """`deciding` has the versions that fit, and the current one if they are older."""
    for version in deciding:
        if version.condemned:
            return Hidden.FORGOTTEN
    for version in deciding:
        if _has_run_out(version, seen, now):
            return Hidden.EXPIRED
    unproved = _is_unproved(seen, entry, found, now)
    for version in deciding:
        if (unproved or version.contained) and not may_see(version.placement):
            return Hidden.CONTAINED
    return None


def _is_unproved(seen: Observation, entry: Entry, found: Match, now: float) -> bool:
    """A verdict is about one version. An earlier one, or one in doubt, may have been widened."""
    if precedes(seen, entry.last_acknowledgement):
        return True
    if found.kind is MatchKind.UNKNOWN:
        return not all(version.applied for version in entry.versions)
    return found.only is not entry.current or (_has_condemned(entry, now) and _may_be_condemned_text(seen, entry))


def _may_be_condemned_text(seen: Observation, entry: Entry) -> bool:
    condemned = (each for each in entry.versions if each.condemned)
    return seen.fingerprint is None or any(each.text_unknown or shows_text_of(seen, each) for each in condemned)


def _has_condemned(entry: Entry, now: float) -> bool:
    return entry.gone or any(each.condemned and (each.kept_until or now) >= now for each in entry.versions)


def may_be_newer(seen: Observation, entry: Entry, found: Match, identity: Identity, lag: Lag) -> bool:
    """Whether the gateway's own read by id could show that a hidden hit was written around the gateway."""
    if seen.marker or any(has_its_own_stamp(seen, each) for each in found.versions):
        return False
    is_fresh = is_up_to_date(seen, entry, lag)
    if identity is not Identity.VENDOR_ID and is_fresh and _shows_too_little(seen, found):
        return True
    return not _settles_it(seen, entry) and _fits_only_replaced_versions(entry, found)


def _shows_too_little(seen: Observation, found: Match) -> bool:
    """A hit that fits versions which have ended need not show the whole record, or even its text."""
    if _has_only_a_new_stamp(seen, found):
        return True
    ended = [each for each in found.versions if each.condemned or each.is_due(seen.started)]
    return bool(ended) and all(each.whole or seen.fingerprint is None for each in ended)


def _has_only_a_new_stamp(seen: Observation, found: Match) -> bool:
    return seen.fingerprint is None and seen.stamp is not None and not found.versions


def _settles_it(seen: Observation, entry: Entry) -> bool:
    """A read by id has shown all that another would. With no text, the hit stands for whatever the id has held."""
    return bool(entry.versions) if seen.fingerprint is None else seen.by_id


def _fits_only_replaced_versions(entry: Entry, found: Match) -> bool:
    return all(each.applied and not each.condemned and each is not entry.current for each in found.versions)


def had_gone_by_its_deadline(entry: Entry) -> bool:
    """Its expiry found nothing to delete. So no delete of the gateway's has left what still refers to its id."""
    stone = entry.standing
    return stone is not None and stone.state is State.EXPIRED and stone.judgement == ABSENT


def was_anothers(entry: Entry, found: Match, owner: Labels) -> bool:
    """Whether neither the record that was forgotten nor the versions that a hit fits were this owner's."""
    if entry.tombstone is None or not found.versions:
        return False
    placements = [entry.tombstone.placement, *(each.placement for each in found.versions if each.placement.labels)]
    # A placement with no level is only that of some reader who could see the record.
    return all(each.level is not None and not scope.may_see(owner, each.labels, "conflict") for each in placements)


def why_former_alias_is_hidden(seen: Observation, entry: Entry, now: float) -> Hidden | None:
    """For a hit under an alias or a chunk's id. It is the record's only if it has its text, or a known piece of it."""
    versions = versions_with_its_text(seen, entry, or_a_piece=True)
    if not versions or _is_restated(versions[-1], entry):
        return Hidden.EXPIRED if versions and entry.is_due(now) else None
    return Hidden.FORGOTTEN if versions[-1].condemned else None


def _is_restated(version: Version, entry: Entry) -> bool:
    current = entry.current
    return current is not None and not current.condemned and share_a_text(current, version)


def is_being_written(intents: Iterable[Intent], may_see: MaySee, now: float) -> bool:
    """A record whose id the index lacks may be that of a write with its text."""
    return any((each.deadline is not None and each.deadline <= now) or not may_see(each.placement) for each in intents)


def is_copy(forgotten_text: ForgottenText, key: str, scope: str | None, created: float | None) -> bool:
    """For forgotten text under an unknown id. A record of another scope, or older than the forget, is a bystander."""
    elsewhere = scope is not None and forgotten_text.scopes is not None and scope not in forgotten_text.scopes
    older = key in forgotten_text.bystanders or (created is not None and created < forgotten_text.at)
    return forgotten_text.scopes != () and not elsewhere and not older


class Whereabouts(NamedTuple):
    """Of a record, by its read-back."""

    scope: str | None
    """A keyed hash of it. None if nothing shows it."""
    is_the_readers: bool
    created: float | None


def is_copy_as_resolved(forgotten_text: ForgottenText, key: str, resolved: Whereabouts) -> bool:
    if forgotten_text.scopes is None and resolved.scope is not None:
        return resolved.is_the_readers
    return is_copy(forgotten_text, key, resolved.scope, resolved.created)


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
    alike = versions_with_its_text(seen, entry)
    return entry.state in FORGOTTEN and any(each.progress is Progress.SEEN for each in alike)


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
    if found.kind is MatchKind.FOREIGN:
        return IndexUpdate.FOREIGN if served and _may_be_adopted(entry, now) else None
    if served:
        return IndexUpdate.RENEWAL if _is_renewed(seen, entry, found, now) else None
    return _update_for_a_condemned_version(seen, entry, now) if _shows_condemned_text(seen, found) else None


def _may_be_adopted(entry: Entry, now: float) -> bool:
    # A forget that is still checking will find it, and a write in doubt may yet claim it.
    if (stone := entry.standing) is not None and stone.judgement is None:
        return False
    if any(each.may_land(now) for each in entry.versions):
        return False
    # A deadline is given up only once it has come, since a merge that is on its way may explain the content.
    return entry.is_due(now) if entry.deadline else _has_condemned(entry, now)


def _is_renewed(seen: Observation, entry: Entry, found: Match, now: float) -> bool:
    current = entry.current
    if current is None or not current.slides_by or not found.includes(current):
        return False
    # An expiry that can be read is followed when the deadline comes.
    return seen.fingerprint is not None and seen.expires_at is None and not entry.is_due(now)


def _shows_condemned_text(seen: Observation, found: Match) -> bool:
    shows_text = seen.fingerprint is not None and not seen.marker
    return shows_text and bool(found.versions) and all(each.condemned for each in found.versions)


def _update_for_a_condemned_version(seen: Observation, entry: Entry, now: float) -> IndexUpdate | None:
    if (stone := entry.standing) is not None:
        return IndexUpdate.RESURRECTION if _contradicts_the_verdict(seen, stone, now) else None
    current = entry.current
    return IndexUpdate.ROLLBACK if seen.whole and current is not None and not current.may_land(now) else None


def _contradicts_the_verdict(seen: Observation, stone: Tombstone, now: float) -> bool:
    judgement = stone.judgement
    if stone.seen_again or judgement is None or needs_operator(judgement) or judgement.reason is Reason.SOFT_DELETED:
        return False
    return not precedes(seen, stone.acknowledgement) and seen.started > (stone.settled_at or now)
