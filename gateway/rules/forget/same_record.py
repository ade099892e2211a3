"""Whether a hit under some other address is the record that is being forgotten."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

from gateway.rules.forget.evidence import Rivals
from gateway.rules.forget.request import Target
from gateway.rules.match import Observation, is_replaced, versions_with_its_text
from gateway.rules.records import Entry
from gateway.rules.verdicts import Judgement, Reason
from gateway.rules.versions import has_good_write


class Relation(Enum):
    SAME_RECORD = auto()
    NAMESAKE = auto()
    """Another record, whose id the profile wrongly folds to the same key."""
    UNRELATED = auto()


class KnownAs(NamedTuple):
    """The names and texts by which a record is recognised."""

    key: str
    entry: Entry
    aliases: Collection[str]
    """Their keys."""
    text: str | None = None
    """The fingerprint of the text that its read by id showed."""


def relation(record: KnownAs, hit_id: str, seen: Observation) -> Relation:
    """Equal text is not identity, and neither is an equal name: an alias or another spelling must have both."""
    has_its_text = seen.marker or record.entry.has_had(seen.fingerprint)
    if seen.key != record.key:
        is_an_alias = seen.key in record.aliases and has_its_text
        return Relation.SAME_RECORD if is_an_alias else Relation.UNRELATED
    if hit_id == record.entry.id or seen.fingerprint is None or seen.marker:
        return Relation.SAME_RECORD
    return Relation.SAME_RECORD if _has_its_latest_text(record, seen) else Relation.NAMESAKE


def _has_its_latest_text(record: KnownAs, seen: Observation) -> bool:
    """An earlier text under another spelling may be a record of its own, which the index has taken for a version."""
    if record.text is not None:
        return seen.fingerprint == record.text
    return any(not is_replaced(each, record.entry) for each in versions_with_its_text(seen, record.entry))


def is_taken(address: str, entry: Entry, rivals: Mapping[str, Rivals], since: float, text: str | None = None) -> bool:
    """Whether another record's write has this address as its id, or has taken it as an alias `since`.

    Where a read has shown `text` there, that write must account for it.
    """
    with_that_id, with_that_alias = rivals.get(address, (None, None))
    # A write whose read-back never came stays under the address that its writer used.
    id_taken_since = since if address == entry.callers_address else 0.0
    if with_that_id is not None and has_good_write(with_that_id, id_taken_since, text):
        return True
    return with_that_alias is not None and has_good_write(with_that_alias, since, text)


def is_named_by_an_alias(target: Target, entry: Entry, key_of: Callable[[str], str]) -> bool:
    return key_of(target.id) != target.key and entry.callers_address is None


def has_left_nothing(judgement: Judgement | None) -> bool:
    """As far as an earlier forget saw. An old alias gives no right to what the id may have got since."""
    return judgement is not None and judgement.reason not in (
        Reason.STILL_PRESENT,
        Reason.ALIAS_REMAINS,
        Reason.SOFT_DELETED,
    )


def own_until(entry: Entry, now: float) -> float:
    """A record that has taken an alias since this record's write owns what it gives."""
    ended = now if entry.tombstone is None else min(now, entry.tombstone.at)
    return ended if entry.current is None else min(ended, entry.current.since)


def shown_at(
    key: str,
    entry: Entry,
    hits: Mapping[str, tuple[str, Observation]],
    rivals: Mapping[str, Rivals],
    key_of: Callable[[str], str],
    now: float,
) -> list[Observation]:
    """Of what an ended record's addresses give, each with its id, what is that record."""
    known_as, ended = (
        KnownAs(key, entry, set(map(key_of, entry.spellings))),
        entry.standing.at if entry.standing else now,
    )
    return [
        seen
        for address, (hit_id, seen) in hits.items()
        if seen.by_id or relation(known_as, hit_id, seen) is Relation.SAME_RECORD
        if not is_taken(address, entry, rivals, ended)
    ]


def own_pieces(texts: Mapping[str, str], pieces: Collection[str], *, deleted: bool) -> list[str]:
    """Of the chunks among some hits, all by their keys, those that the other hits' texts do not account for.

    Before the delete, a piece that another record has too may be either's. After it, only a surplus is left over.
    """
    records = [text for key, text in texts.items() if key not in pieces]
    counts = Counter(texts[key] for key in pieces)

    def is_unexplained(piece: str) -> bool:
        explained = sum(piece in text for text in records)
        return counts[piece] > explained if deleted else not explained

    return [key for key, text in texts.items() if key in pieces and is_unexplained(text)]
