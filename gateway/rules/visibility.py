"""Whether a record in a vendor's reply may reach the reader."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from gateway.rules.records import Entry, Intent, State
from gateway.rules.scope import Isolation, may_see


class Hidden(StrEnum):
    FORGOTTEN = "forgotten"
    EXPIRED = "expired"
    CONTAINED = "contained"
    BEING_WRITTEN = "being_written"
    OUT_OF_SCOPE = "out_of_scope"
    FORGOTTEN_TEXT = "forgotten_text"


class Sighting(Struct, gc=False):
    """One record as one reply showed it. The index fills in the fields from `entry` to `forgotten_text`."""

    key: str
    fingerprint: str | None = None
    """None where the reply shows no text, or shows earlier versions."""
    owner: str | None = None
    """Whose forgotten text counts: None for nobody's, "" for anybody's."""
    marker: bool = False
    position: int | None = None
    entry: Entry | None = None
    alias_of: str | None = None
    """Set if the key is only an alias, and `entry` is that of the record that it names."""
    intents: Sequence[Intent] = ()
    forgotten_text: bool = False
    asked_as: str | None = None
    """The key by which a read that shows no text asked for it."""
    may_lag: float = 0.0
    """By how many seconds, if that read also lacks the log position that its vendor should give."""


def why_hidden(seen: Sighting, reader: Mapping[str, str], isolation: Isolation, now: float) -> Hidden | None:
    entry = seen.entry
    if seen.marker and (entry is None or entry.gone or seen.fingerprint not in entry.prints):
        return Hidden.FORGOTTEN
    if entry is not None and (reason := _by_entry(seen, entry, reader, isolation, now)):
        return reason
    for intent in seen.intents:
        if intent.key == seen.key or (intent.key is None and (entry is None or entry.gone)):
            ran_out = intent.deadline is not None and intent.deadline <= now
            if ran_out or not may_see(reader, intent.placement.scope, isolation):
                return Hidden.BEING_WRITTEN
    return Hidden.FORGOTTEN_TEXT if entry is None and seen.forgotten_text else None


def _by_entry(
    seen: Sighting, entry: Entry, reader: Mapping[str, str], isolation: Isolation, now: float
) -> Hidden | None:
    if entry.gone:
        if not is_same_record(seen, entry):
            return None
        return Hidden.EXPIRED if entry.state is State.EXPIRED else Hidden.FORGOTTEN
    if entry.deadline is not None and entry.is_due(now) and is_same_record(seen, entry):
        return Hidden.EXPIRED
    if entry.buried_until is not None and entry.buried_until > now and _is_buried(seen, entry, now):
        return Hidden.FORGOTTEN
    # A verdict is about the latest version; an earlier one may have been widened.
    unproved = entry.state is State.CONTAINED or is_stale(seen, entry) or seen.fingerprint in entry.prints[:-1]
    if unproved and not may_see(reader, entry.placement.scope, isolation):
        return Hidden.CONTAINED
    return None


def is_stale(seen: Sighting, entry: Entry) -> bool:
    """Whether the replica that answered had not yet applied the record's last mutation."""
    return seen.position is not None and entry.position is not None and seen.position < entry.position


def _is_buried(seen: Sighting, entry: Entry, now: float) -> bool:
    undated = seen.may_lag and now < (entry.buried_by or entry.since) + seen.may_lag
    if undated or seen.asked_as in entry.buried_names:
        return True
    return seen.fingerprint in entry.buried or (is_stale(seen, entry) and seen.fingerprint not in entry.prints)


def is_same_record(seen: Sighting, entry: Entry) -> bool:
    """False only where the reply proves that other content was written under the id since."""
    stone = entry.tombstone
    if is_stale(seen, entry) or (stone is not None and (stone.judgement is None or stone.blind)):
        return True
    if stone is not None and stone.shrunk and not entry.prints:
        return seen.fingerprint is None and stone.at_vendor == "marker"
    if entry.state is State.MISSED:
        return False
    return seen.fingerprint is None or not entry.prints or seen.fingerprint in (*entry.prints, *entry.buried)
