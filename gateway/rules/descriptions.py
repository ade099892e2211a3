"""What the index says of a record besides its versions, once a write has made it or one from outside has."""

from collections.abc import Callable

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.items import Item, Update, Written
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import Observation, share_a_text
from gateway.rules.records import PIECE_OF, Edge, Entry, unique
from gateway.rules.scope import Placement

KeyOf = Callable[[str], str]
"""Gives the key in the index of any id."""


def described_by(entry: Entry, item: Item, written: Written, resolved_id: str | None, key_of: KeyOf) -> Entry:
    """For a write whose version is current. `resolved_id` is the id that its read-back showed."""
    if item.update is not None:
        return replace(entry, id=resolved_id or entry.id, references=_references_after(item, item.update, entry))
    by_alias = key_of(written.id) != written.key
    # If the vendor keeps spellings apart, the one that was the id so far still has its record.
    other_spellings = [name for name in (entry.id, *entry.spellings) if key_of(name) == written.key]
    piece_of = () if written.piece_of is None else (Edge(PIECE_OF, written.piece_of),)
    return replace(
        entry,
        id=resolved_id or (entry.id if by_alias else written.id),
        spellings=unique(item.aliases, other_spellings),
        references=(*item.edges, *piece_of),
        type=item.type,
        sensitive=item.sensitive,
    )


def _references_after(item: Item, update: Update, entry: Entry) -> tuple[Edge, ...]:
    kept = [edge for edge in entry.references if edge.type not in update.edge_types]
    return tuple(dict.fromkeys((*kept, *item.edges)))


def reached_by(entry: Entry, written: Written, separator: str | None, key_of: KeyOf, most_aliases: int) -> Entry:
    """With the address that the writer used. `separator` joins the labels that a vendor may put in front of that."""
    is_prefixed = separator is not None and entry.id.endswith(f"{separator}{written.id}")
    address = written.id if is_prefixed else entry.callers_address
    spellings = tuple(name for name in unique(entry.spellings, [written.id]) if name not in (entry.id, address))
    own = {written.key, *map(key_of, spellings)}
    former = tuple(name for name in entry.former_aliases if key_of(name) not in own)
    return replace(entry, callers_address=address, spellings=spellings, former_aliases=former[:most_aliases])


def would_hide_a_copy_of(written: Written, other: Entry) -> bool:
    """For the entry under an alias that a write has taken, where the vendor may now keep a copy of that write.

    One that only has unproved updates of an unknown record, with that same text, says nothing true any more.
    """
    if other.tombstone is not None or other.deadline is not None or (current := other.current) is None:
        return False
    only_updates = all(each.applied and each.continues_foreign and each.contained for each in other.versions)
    return only_updates and share_a_text(current, written)


def adopted(entry: Entry, seen: Observation, placement: Placement, now: float, keep_condemned: float) -> Entry:
    """With content that was written around the gateway as the record. Nothing that described the old one holds."""
    entry = entry.copy()
    if entry.is_due(now):
        versions.expire(entry, now)
    versions.add(entry, versions.foreign(seen, placement))
    entry.tombstone, entry.references, entry.type, entry.sensitive = None, (), None, False
    entry.former_aliases, entry.spellings = unique(entry.former_aliases, entry.spellings), ()
    versions.tidy(entry, now, keep_condemned)
    return entry


def what_is_forgotten(entry: Entry | None) -> object:
    """All that a tombstone needs to be rebuilt, for telling when that has changed. None if there is none to rebuild."""
    stone = entry.standing if entry else None
    if entry is None or stone is None or stone.state not in FORGOTTEN or stone.shrunk:
        return None
    return stone.state, stone.decision, condemned_texts(entry), {*entry.spellings, *entry.former_aliases}


def condemned_texts(entry: Entry) -> set[str]:
    return {text for version in entry.versions if version.condemned for text in version.fingerprints}
