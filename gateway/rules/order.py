"""Which mutations must keep the order in which they were made.

A bare store applies a delete at once. The gateway reads before it deletes, and finishes what it has accepted even if
the caller has gone. So an earlier delete could take a later write.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple

from gateway.rules.scope import Labels, may_see


class Touched(NamedTuple):
    """What a call mutates. A read touches nothing."""

    records: Collection[Hashable] = ()
    adds_to: Labels | None = None
    """The scope in which it writes."""
    clears: Labels | None = None
    """The scope that it deletes whole."""


def would_clear(one: Touched, other: Touched) -> bool:
    """Whether the first may delete what the second writes."""
    return one.clears is not None and other.adds_to is not None and may_see(one.clears, other.adds_to, "conflict")


def must_keep_their_order(one: Touched, other: Touched) -> bool:
    return not set(one.records).isdisjoint(other.records) or would_clear(one, other) or would_clear(other, one)
