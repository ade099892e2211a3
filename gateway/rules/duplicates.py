"""A write that states a fact again, on a vendor that drops the duplicate and does not say which record it kept.

That record now stands for this write too, so it must last as long as this write asks. What a model extracts cannot be
known, so the tie is one of two: a sentence of the request is the record's text, or the request has stored nothing and
is the very one that made the record.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gateway.rules.items import Item, WriteProgress, Written
from gateway.rules.match import has_text
from gateway.rules.records import Entry, ExpiringRecords, unique
from gateway.rules.scope import keeps
from gateway.rules.text import normalise
from gateway.rules.verdicts import Reason
from gateway.rules.writes import OWN_WORK, Origin
from gateway.rules.written_versions import is_hidden

_MOST_SENTENCES = 100
_MOST_RECORDS = 100


def items_that_may_restate(write: WriteProgress) -> list[int]:
    """One that was stored as it was sent has a record of its own."""
    stored = {text for written in _stored_by(write) for text in written.fingerprints}
    asking = ((number, item) for number, item in enumerate(write.items) if item.extracts and item.content)
    return [number for number, item in asking if item.fingerprint not in stored]


def items_that_may_be_dropped(write: WriteProgress) -> list[int]:
    """A vendor may also drop a text that is sent under an id of its own."""
    return [number for number, item in enumerate(write.items) if item.content and _is_one_named_text(item)]


def _is_one_named_text(item: Item) -> bool:
    return item.id is not None and not item.extracts and item.update is None


def items_never_shown(write: WriteProgress) -> list[int]:
    missing = {each.item for each in write.written if _is_missing(each)}
    return [number for number in items_that_may_be_dropped(write) if number in missing]


def _is_missing(written: Written) -> bool:
    return written.judgement.reason is Reason.WRITE_NOT_FOUND


def statements_in(items: Sequence[Item], numbers: Sequence[int]) -> dict[str, int]:
    """Each sentence, with and without a full stop, and its item. In a long conversation, the last ones.

    A text that is stored as it is counts as a whole.
    """
    extracted = [number for number in numbers if not _is_one_named_text(items[number])]
    sentences = [(sentence, number) for number in extracted for sentence in _sentences(items[number].content or "")]
    as_sent = {items[number].content or "": number for number in numbers if _is_one_named_text(items[number])}
    return as_sent | {text + stop: number for text, number in sentences[-_MOST_SENTENCES:] for stop in ("", ".")}


def _sentences(text: str) -> list[str]:
    return [each for part in re.split(r"(?<=[.!?])\s+|\n", text) if (each := part.strip().rstrip(".!"))]


def may_be_several_facts(item: Item) -> bool:
    """A record with all of its text then need not be the one for which the vendor has dropped it."""
    return item.extracts and len(_sentences(item.content or "")) > 1


def with_expiring(known: ExpiringRecords | None, key: str, text: str, until: float) -> ExpiringRecords:
    earlier = [*known.texts.items()][-_MOST_RECORDS:] if known else []
    return ExpiringRecords(texts={**dict(earlier), key: text}, until=max(until, known.until if known else 0.0))


def without_expiring(known: ExpiringRecords, key: str) -> ExpiringRecords | None:
    others = {other: text for other, text in known.texts.items() if other != key}
    return ExpiringRecords(texts=others, until=known.until) if others else None


class Restated(NamedTuple):
    item: int
    key: str
    text: str
    """The fingerprint of the text that the record was noted with."""


def duplicates_of(
    write: WriteProgress, restated: Sequence[Restated], entries: Mapping[str, Entry | None], now: float
) -> list[Written]:
    """The records that would end sooner than the write asks, the best for each text first."""
    texts = {text for each in _stored_by(write) for text in each.fingerprints}
    keys = {each.key for each in write.written}
    found = []
    for number, key, text in sorted(restated, key=lambda each: _is_narrower(entries[each.key], write.items[each.item])):
        entry = entries[key]
        if text in texts or key in keys or entry is None or not _would_cut_short(entry, text, write.items[number], now):
            continue
        keys.add(key)
        duplicate = Written(item=number, id=entry.id, key=key, origin=Origin.MERGED, fingerprints=unique([text]))
        duplicate.acknowledgement = write.acknowledgement
        found.append(duplicate)
    return found


def _is_narrower(entry: Entry | None, item: Item) -> bool:
    """It would keep the fact for fewer readers than the write asks."""
    return entry is None or entry.placement.scope != item.asked.placement.scope


def _stored_by(write: WriteProgress) -> list[Written]:
    """An older record that was only found to be like the write may be one that the vendor no longer serves."""
    return [
        each
        for each in write.written
        if not _is_missing(each)
        if each.origin is not Origin.MERGED or write.items[each.item].fingerprint not in each.fingerprints
    ]


def _would_cut_short(entry: Entry, text: str, item: Item, now: float) -> bool:
    current, deadline = entry.current, entry.deadline
    if current is None or deadline is None or not has_text(current, text):
        return False
    return _ends_too_soon(entry, item, now) and keeps(item.asked.placement.scope, current.placement.scope)


def may_end_meanwhile(entry: Entry | None, text: str, item: Item, now: float, within: float) -> bool:
    """The vendor would drop the write for this record, whose expiry could then come before anything has noticed."""
    if entry is None or not _would_cut_short(entry, text, item, now):
        return False
    return entry.is_due(now + within)


def _ends_too_soon(entry: Entry, item: Item, now: float) -> bool:
    return entry.deadline is not None and (item.asked.ttl is None or entry.deadline < now + item.asked.ttl)


class Neighbour(NamedTuple):
    """A record that a search of the write's scope has shown."""

    text: str
    entry: Entry | None = None
    served_for: float = math.inf
    """The seconds until the vendor's own expiry, after which it may keep the record and serve it no more."""


def is_kept_elsewhere(write: WriteProgress, duplicate: Written, shown: Mapping[str, Neighbour], now: float) -> bool:
    """Whether the fact is in one of the write's own records, or in an equal one that lasts long enough."""
    if duplicate.key not in shown or not (fact := _words(shown[duplicate.key].text)).strip():
        return False
    item, own = write.items[duplicate.item], {each.key: each.origin for each in write.written}
    others = {key: each for key, each in shown.items() if key != duplicate.key}
    # An older record with the same words was only found to be like the write, which then lengthens its life.
    equal = [key for key, each in others.items() if _words(each.text) == fact and own.get(key) not in OWN_WORK]
    if any(fact in _words(each.text) for key, each in others.items() if key in own and key not in equal):
        return True
    if _is_kept_by_sentence(shown[duplicate.key].text, others.values(), now):
        return True
    lasting = (others[key] for key in equal if key in own or _lasts(others[key].entry, item, now))
    return any(_takes_its_place(each, shown[duplicate.key], write) for each in lasting)


def one_for_each_text(
    write: WriteProgress, duplicates: Sequence[Written], shown: Mapping[str, Neighbour]
) -> list[Written]:
    """That is enough to keep the fact. Best is one with the write's very letters, and then the longest served."""

    def rank(duplicate: Written) -> tuple[bool, float]:
        record = shown.get(duplicate.key, Neighbour(""))
        return not _is_spelt_out(record, write), -record.served_for

    chosen: dict[tuple[str, ...], Written] = {}
    for each in sorted(duplicates, key=rank):
        chosen.setdefault(each.fingerprints, each)
    return [*chosen.values()]


def _is_spelt_out(record: Neighbour, write: WriteProgress) -> bool:
    """The vendor drops a write for the record that has its very letters."""
    return bool(record.text) and any(record.text in (item.content or "") for item in write.items)


def _is_kept_by_sentence(text: str, others: Iterable[Neighbour], now: float) -> bool:
    """The write lengthens the life of each of those records."""
    sentences = _sentences(text)
    lasting = {each.text.rstrip(".!") for each in others if each.entry is None or not is_hidden(each.entry, now)}
    return len(sentences) > 1 and lasting.issuperset(sentences)


def _lasts(entry: Entry | None, item: Item, now: float) -> bool:
    return entry is None or not (is_hidden(entry, now) or _ends_too_soon(entry, item, now))


def _takes_its_place(other: Neighbour, duplicate: Neighbour, write: WriteProgress) -> bool:
    if _is_spelt_out(other, write) != _is_spelt_out(duplicate, write):
        return _is_spelt_out(other, write)
    return other.served_for >= duplicate.served_for


def _words(text: str) -> str:
    """With a space at each end, so that `in` finds only whole words."""
    return f" {normalise(text).rstrip('.!')} "
