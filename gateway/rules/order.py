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
    """The scope in which it may delete what another call writes: all of it, or a record that takes duplicates in."""


def must_wait(later: Touched, earlier: Touched) -> bool:
    """A delete by id is about a record that is there, and so does not wait for those that are still being made."""
    if not set(later.records).isdisjoint(earlier.records):
        return True
    return _may_take(earlier, later) or (not later.records and _may_take(later, earlier))


def _may_take(delete: Touched, write: Touched) -> bool:
    return delete.clears is not None and write.adds_to is not None and may_see(delete.clears, write.adds_to, "conflict")
