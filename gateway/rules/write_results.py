"""Which records a write made, as far as the vendor's reply tells."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gateway.rules.barriers import Acknowledgement
from gateway.rules.batches import Result, SentItem, attribute, distinct
from gateway.rules.items import Item, WriteProgress, Written, as_asked
from gateway.rules.match import Observation, shows_text_of
from gateway.rules.records import unique
from gateway.rules.verdicts import NOTHING_STORED, Judgement, Reason, unverified, worst
from gateway.rules.writes import Origin


class NamedRecord(NamedTuple):
    """One result in a vendor's reply."""

    id: str
    key: str
    fingerprint: str | None
    created: bool | None
    """None if the profile cannot tell."""
    failed: bool


def records_named(
    items: Sequence[Item], results: Sequence[NamedRecord], *, ordered: bool, shows_stored_text: bool
) -> list[Written]:
    """A result that may belong to several items with other terms is there once for each."""
    sent = [SentItem(item.key, item.fingerprint, _terms_of(item)) for item in items]
    pools = attribute(sent, [Result(each.key, each.fingerprint) for each in results], ordered=ordered)
    written: dict[tuple[str, int], Written] = {}
    keys: set[str] = set()
    for result, pool in zip(results, pools, strict=True):
        if result.failed:
            continue
        texts_differ = len({items[number].fingerprint for number in pool}) > 1
        for number in distinct(sent, pool):
            each = _as_named(items[number], number, result, texts_differ=texts_differ)
            if shows_stored_text:
                each = _with_stored_text(each, items[number], result.fingerprint)
            if not _is_duplicate_in_batch(each, pool, keys):
                written.setdefault((result.key, number), each)
                keys.add(result.key)
    return [*written.values()]


def _terms_of(item: Item) -> object:
    return item.asked, item.type, item.aliases, item.references, item.sensitive


def _as_named(item: Item, number: int, result: NamedRecord, *, texts_differ: bool) -> Written:
    address = item.id if item.id and item.key == result.key else result.id
    written = replace(as_asked(item, number, _origin(item, result.key, result.created)), key=result.key, id=address)
    return replace(written, fingerprints=(), text_unknown=True) if texts_differ else written


def _with_stored_text(written: Written, item: Item, stored: str | None) -> Written:
    # Of an overwrite, the text in the reply is only an echo.
    if not stored or not (written.text_unknown or written.origin is Origin.CREATED):
        return written
    sent = () if item.extracts else written.fingerprints
    return replace(written, fingerprints=unique(sent, [stored]), text_unknown=False)


def _is_duplicate_in_batch(written: Written, pool: Sequence[int], earlier: set[str]) -> bool:
    """Its result names the record that an earlier item made."""
    return written.origin is Origin.MERGED and len(pool) == 1 and written.key in earlier


def _origin(item: Item, key: str | None, created: bool | None) -> Origin:
    if item.update is not None:
        return Origin.UPDATED
    if item.origin is not None and key == item.key:
        return item.origin
    if created:
        return Origin.CREATED
    if item.if_exists == "replace" and key == item.key:
        return Origin.REPLACED
    return Origin.UNKNOWN if created is None else Origin.MERGED


def records_made(items: Sequence[Item], named: list[Written] | None, *, is_queued: bool) -> list[Written] | None:
    """`named` is None if the reply does not say. So is the result if nothing does, and it is empty if none was made."""
    if not named and (named is None or is_queued):
        if not all(item.id for item in items):
            return None
        named = [as_asked(item, number, _origin(item, item.key, None)) for number, item in enumerate(items)]
    return [each for each in named or () if items[each.item].makes_a_record]


def as_acknowledged(
    written: Sequence[Written], admitted: Sequence[Written], acknowledgement: Acknowledgement | None
) -> list[Written]:
    """Each keeps the version that it was given when it was admitted."""
    names = {(each.item, each.key): each.version for each in admitted}
    return [
        replace(each, version=names.get((each.item, each.key)), acknowledgement=acknowledgement) for each in written
    ]


def with_records_found(known: Sequence[Written], found: Sequence[Written]) -> list[Written]:
    """After a round of reads, which tell of new records, and of when the vendor applied the others."""
    joined = {(each.item, each.key): each for each in known}
    for each in found:
        place = each.item, each.key
        joined[place] = replace(joined.get(place, each), acknowledgement=each.acknowledgement)
    return [*joined.values()]


def owners_of(items: Sequence[Item], candidates: list[Written], seen: Observation | None) -> list[Written]:
    """A result that may belong to several items belongs to those whose text it has."""
    if len(candidates) < 2 or seen is None or seen.fingerprint is None:
        return candidates
    return _with_its_text(items, candidates, seen) or candidates


def _with_its_text(items: Sequence[Item], candidates: Sequence[Written], seen: Observation) -> list[Written]:
    """A candidate stands for all the items that have its terms."""
    terms = [_terms_of(item) for item in items if shows_text_of(seen, item)]
    alike = [each for each in candidates if _terms_of(items[each.item]) in terms]
    return [each for each in alike if shows_text_of(seen, each)] or alike


def unaccounted_items(write: WriteProgress) -> list[int]:
    """Those that may have made a record which is not known."""
    accounted = {written.item for written in write.written}
    return [number for number, item in enumerate(write.items) if number not in accounted and item.makes_a_record]


def unmade_records(write: WriteProgress) -> list[tuple[int, str]]:
    """Each item, with its key, that was admitted for a record which the vendor says it has not made."""
    made = {(written.item, written.key) for written in write.written}
    named = [(number, item.key) for number, item in enumerate(write.items) if item.key is not None]
    return [each for each in named if write.acknowledged and each not in made]


def is_settled(write: WriteProgress) -> bool:
    """Whether all its records are known, and each has its verdict."""
    if write.split or any(written.is_open for written in write.written):
        return False
    has_results = write.acknowledged and bool(write.written)
    return write.stored_nothing or write.failed or has_results or not unaccounted_items(write)


def verdict_of(write: WriteProgress) -> Judgement:
    rest = verdict_on_the_rest(write)
    return worst([*(written.judgement for written in write.written), *filter(None, [rest])])


def verdict_on_the_rest(write: WriteProgress) -> Judgement | None:
    """For the items of which no record is known."""
    if write.split:
        return unverified(Reason.WRITE_NOT_FOUND)
    if write.written and (write.acknowledged or not unaccounted_items(write)):
        return NOTHING_STORED if _has_dropped_an_item(write) else None
    if write.failed:
        return unverified(Reason.OPERATION_FAILED)
    if write.is_queued:
        return unverified(Reason.BARRIER_NOT_PASSED)
    if write.stored_nothing or not write.items:
        return NOTHING_STORED
    return unverified(Reason.WRITE_NOT_FOUND if write.acknowledged else Reason.OUTCOME_UNKNOWN)


def _has_dropped_an_item(write: WriteProgress) -> bool:
    """A message need not yield a fact, but an item that names its record is meant to be stored."""
    numbers, keys = {each.item for each in write.written}, {None, *(each.key for each in write.written)}
    return any(number not in numbers and item.key not in keys for number, item in enumerate(write.items))
