"""Which item of a batch a result belongs to."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gateway.rules.match import has_text

# Past this the result stays unverified in any case, and the work must not grow with the square of the batch.
_MOST_CANDIDATES = 8


class SentItem(NamedTuple):
    key: str | None
    fingerprint: str | None
    terms: object
    """All that it asks for but its id and text. Items with equal terms get equal verdicts."""

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return () if self.fingerprint is None else (self.fingerprint,)


class Result(NamedTuple):
    key: str
    fingerprint: str | None


def attribute(items: Sequence[SentItem], results: Sequence[Result], *, ordered: bool) -> list[list[int]]:
    """For each result, the items that it may be: those that its id, or else its place or its text, leaves."""
    unclaimed = _unclaimed(items, results)
    by_key = defaultdict(list)
    for number, item in enumerate(items):
        by_key[item.key].append(number)
    by_place = ordered and len(results) == len(items)
    return [
        _with_its_text(items, by_key.get(result.key) or ([place] if by_place else unclaimed), result)
        for place, result in enumerate(results)
    ]


def _unclaimed(items: Sequence[SentItem], results: Sequence[Result]) -> list[int]:
    named = {result.key for result in results}
    return [number for number, item in enumerate(items) if item.key not in named] or list(range(len(items)))


def _with_its_text(items: Sequence[SentItem], pool: list[int], result: Result) -> list[int]:
    if result.fingerprint is None:
        return pool
    return [number for number in pool if has_text(items[number], result.fingerprint)] or pool


def distinct(items: Sequence[SentItem], pool: Sequence[int]) -> list[int]:
    """One item for each set of terms in the pool."""
    kept: list[int] = []
    for number in pool:
        if len(kept) < _MOST_CANDIDATES and all(items[number].terms != items[other].terms for other in kept):
            kept.append(number)
    return kept
