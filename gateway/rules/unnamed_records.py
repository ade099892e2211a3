"""Records that a write may have made although the vendor has not named them. A create is never sent again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gateway.rules.barriers import Lag
from gateway.rules.items import Item, WriteProgress
from gateway.rules.match import Observation, match
from gateway.rules.records import Entry, Intent
from gateway.rules.scope import Labels
from gateway.rules.visibility import Indexed
from gateway.rules.write_results import unaccounted_items
from gateway.rules.writes import Origin, refine_origin
from gateway.rules.written_versions import is_hidden

# Another write of the same text that is this young is about to name its record.
_YOUNG_WRITE = 2.0


def may_have_stored_some(status: int, items: Sequence[Item]) -> bool:
    """For a batch that the vendor calls bad. It may have stored the items before the bad one, and they must expire."""
    is_timed = any(item.asked.ttl is not None for item in items)
    return status == 400 and len(items) > 1 and is_timed and all(item.id is None for item in items)


def items_to_look_for(write: WriteProgress, *, first: bool) -> list[int]:
    """Where the vendor named other items' records, one without a result made none, but may be a duplicate's."""
    if not (write.acknowledged and write.written):
        return unaccounted_items(write)
    if not first or len({written.key for written in write.written}) >= len(write.items):
        return []
    return [number for number in _possibly_without_result(write) if not write.items[number].extracts]


def _possibly_without_result(write: WriteProgress) -> Sequence[int]:
    """A result whose text is unknown may be any item's."""
    return range(len(write.items)) if any(each.text_unknown for each in write.written) else unaccounted_items(write)


def keys_worth_trying(write: WriteProgress, keys: Sequence[str]) -> list[str]:
    """Of the records that have an item's text. If the vendor has named one, the item is a duplicate of that one."""
    taken = {*write.ruled_out, *(each.key for each in write.written)}
    if write.acknowledged and not taken.isdisjoint(keys):
        return []
    return [key for key in keys if key not in taken]


def at_stake(item: Item, entry: Entry | None) -> tuple[bool, ...]:
    """Where a write may be a duplicate of several records, no tombstone or deadline is lifted on a guess."""
    if entry is None:
        return ()
    return entry.gone, entry.deadline is not None, entry.placement.scope != item.asked.placement.scope


def may_stand_for_a_duplicate(
    item: Item, seen: Observation, indexed: Indexed, rivals: Sequence[Intent], lag: Lag, now: float
) -> bool:
    """Without an id only equal text ties it to the write. That may lengthen a live write's life, and undo no more."""
    if item.id is not None:
        return True
    if (entry := indexed.entry) is None:
        # It may be the record of a write with a TTL that has yet to name it.
        return not rivals
    if is_hidden(entry, now):
        return False
    return entry.deadline is None or match(seen, entry, lag).includes(entry.current)


def awaits_an_earlier_rival(write: WriteProgress, known: Sequence[Indexed]) -> bool:
    """Whether a record with the item's text may be that of an earlier write which is about to name it."""
    rivals = (rival for indexed in known if indexed.entry is None for rival in rivals_of(write, indexed.intents))
    return any(rival.since < write.started for rival in rivals)


def is_another_writes(entry: Entry | None) -> bool:
    return entry is not None and any(version.write for version in entry.versions)


def rivals_of(write: WriteProgress, intents: Mapping[str, Intent]) -> list[Intent]:
    """Of the writes of one text whose records are not known yet."""
    return [intent for name, intent in intents.items() if not name.startswith(write.id)]


def awaits_a_rival(write: WriteProgress, rivals: Sequence[Intent], now: float) -> bool:
    return any(intent.since > max(write.started, now - _YOUNG_WRITE) for intent in rivals)


class Candidate(NamedTuple):
    """A record with an item's text, for a write whose reply was lost or was an error."""

    age: float | None
    has_another_scope: bool
    rivals: Sequence[tuple[Intent, Labels]]
    """Each with its owner."""


def was_made_by(item: Item, owner: Labels, candidate: Candidate, since_admission: float) -> bool:
    """Only its scope and its exact age tie it to the write, and only if no write with other terms could claim it."""
    contested = any(whose == owner and not _asks_the_same(rival, item) for rival, whose in candidate.rivals)
    origin = refine_origin(Origin.UNKNOWN, candidate.age, since_admission, skew=0)
    return origin is Origin.CREATED and not candidate.has_another_scope and not contested


def _asks_the_same(intent: Intent, item: Item) -> bool:
    ttl = None if intent.deadline is None else round(intent.deadline - intent.since, 2)
    return (intent.placement, ttl) == (item.asked.placement, item.asked.ttl and round(item.asked.ttl, 2))
