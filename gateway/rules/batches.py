"""Which item of a batch a result belongs to."""

from collections.abc import Sequence
from typing import NamedTuple

# Past this the result stays unverified in any case, and the work must not grow with the square of the batch.
_MOST_CANDIDATES = 8


class SentItem(NamedTuple):
    key: str | None
    fingerprint: str | None
    terms: object
    """All that it asks for but its id and text. Items with equal terms get equal verdicts."""


class Result(NamedTuple):
    key: str
    fingerprint: str | None


def attribute(items: Sequence[SentItem], results: Sequence[Result], *, ordered: bool) -> list[list[int]]:
    """For each result, the items that it may be: those that its id, or else its place or its text, leaves."""
    named = {result.key for result in results}
    unclaimed = [number for number, item in enumerate(items) if item.key not in named] or list(range(len(items)))
    found = []
    for place, result in enumerate(results):
        pool = [number for number, item in enumerate(items) if item.key == result.key]
        if not pool and ordered and len(results) == len(items):
            pool = [place]
        pool = pool or unclaimed
        if result.fingerprint is not None:
            pool = [number for number in pool if items[number].fingerprint == result.fingerprint] or pool
        found.append(pool)
    return found


def distinct(items: Sequence[SentItem], pool: Sequence[int]) -> list[int]:
    """One item for each set of terms in the pool."""
    kept: list[int] = []
    for number in pool:
        if len(kept) < _MOST_CANDIDATES and all(items[number].terms != items[other].terms for other in kept):
            kept.append(number)
    return kept
