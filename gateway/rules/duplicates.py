"""A write that states a fact again, on a vendor that drops the duplicate and does not say which record it kept.

That record now stands for this write too, so it must last as long as this write asks. What a model extracts cannot be
known, so the tie is one of two: a sentence of the request is the record's text, or the request has stored nothing and
is the very one that made the record.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gateway.rules.items import Item, WriteProgress, Written
from gateway.rules.match import has_text
from gateway.rules.records import Entry, ExpiringRecords, unique
from gateway.rules.scope import keeps
from gateway.rules.writes import Origin

_MOST_SENTENCES = 100
_MOST_RECORDS = 100


def items_that_may_restate(write: WriteProgress) -> list[int]:
    """One that was stored as it was sent has a record of its own."""
    stored = {text for written in write.written for text in written.fingerprints}
    asking = ((number, item) for number, item in enumerate(write.items) if item.extracts and item.content)
    return [number for number, item in asking if item.fingerprint not in stored]


def statements_in(items: Sequence[Item], numbers: Iterable[int]) -> dict[str, int]:
    """Each sentence, with and without a full stop, and its item. In a long conversation, the last ones."""
    sentences = [
        (sentence.strip().rstrip(".!"), number)
        for number in numbers
        for sentence in re.split(r"(?<=[.!?])\s+|\n", items[number].content or "")
    ]
    return {text + stop: number for text, number in sentences[-_MOST_SENTENCES:] if text for stop in ("", ".")}


def with_expiring(known: ExpiringRecords | None, key: str, text: str, deadline: float) -> ExpiringRecords:
    earlier = [*known.texts.items()][-_MOST_RECORDS:] if known else []
    return ExpiringRecords(texts={**dict(earlier), key: text}, until=max(deadline, known.until if known else 0.0))


class Restated(NamedTuple):
    item: int
    key: str
    text: str
    """The fingerprint of the text that the record was noted with."""


def duplicates_of(
    write: WriteProgress, restated: Sequence[Restated], entries: Mapping[str, Entry | None], now: float
) -> list[Written]:
    """The records that would end sooner than the write asks. One for each text is enough to keep the fact."""
    texts, keys = {text for each in write.written for text in each.fingerprints}, {each.key for each in write.written}
    found = []
    for number, key, text in restated:
        entry = entries[key]
        if text in texts or key in keys or entry is None or not _would_cut_short(entry, text, write.items[number], now):
            continue
        texts.add(text)
        duplicate = Written(item=number, id=entry.id, key=key, origin=Origin.MERGED, fingerprints=unique([text]))
        duplicate.acknowledgement = write.acknowledgement
        found.append(duplicate)
    return found


def _would_cut_short(entry: Entry, text: str, item: Item, now: float) -> bool:
    current, deadline, asked = entry.current, entry.deadline, item.asked
    if current is None or deadline is None or deadline <= now or not has_text(current, text):
        return False
    ends_sooner = asked.ttl is None or deadline < now + asked.ttl
    return ends_sooner and keeps(asked.placement.scope, current.placement.scope)
