"""What one erasure in several stores decides before it touches any."""

from collections.abc import Iterable

from gateway.rules.scope import Labels
from gateway.rules.selections import ANY, Criteria, Facts, LegalHold, is_within
from gateway.rules.verdicts import Reason

OUTAGES = (Reason.CHECK_FAILED, Reason.STORAGE_UNUSABLE)
"""With one of these doubts a store's part stays unfinished, since the request must not end without it."""


def holds_in_the_way(holds: Iterable[LegalHold], criteria: Criteria, *, was_listed: bool) -> list[LegalHold]:
    """Beside those on the records that a store has shown.

    A hold on the whole person counts even where they have no records. If the store could not be listed, so does
    every hold that one of their records could lie under.
    """
    if was_listed:
        whole = (hold for hold in holds if not hold.criteria.conditions.narrows)
        return [hold for hold in whole if is_within(hold.criteria.scopes, Facts(criteria.scopes))]
    return [
        hold
        for hold in holds
        if any(_may_overlap(held, asked) for held in hold.criteria.scopes for asked in criteria.scopes)
    ]


def _may_overlap(one: Labels, other: Labels) -> bool:
    return all(one[name] == other[name] or ANY in (one[name], other[name]) for name in one.keys() & other.keys())
