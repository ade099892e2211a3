"""Which of the records that a selection meets are handed to a forget, and when its lists are done."""

import math
from typing import NamedTuple

from gateway.rules.match import has_text
from gateway.rules.records import Entry, Mode, State
from gateway.rules.verdicts import Reason, needs_operator
from gateway.rules.versions import written_after
from gateway.rules.visibility import Indexed


def is_new(entry: Entry | None, since: float) -> bool:
    """Whether the index knows the record only from reads after that moment, if at all."""
    if entry is None:
        return True
    return entry.tombstone is None and all(not each.write and each.since > since for each in entry.versions)


def is_a_later_copy(text: str | None, indexed: Indexed, since: float) -> bool:
    """Whether its id is the alias, and its text that, of a record which was written after that moment."""
    record = indexed.aliased
    if (indexed.entry is not None and not indexed.entry.gone) or record is None or record.current is None:
        return False
    return written_after(record, since) and has_text(record.current, text)


def is_finished(entry: Entry, mode: Mode | None) -> bool:
    """Whether a forget in this mode has nothing left to do."""
    stone = entry.standing
    if stone is None or (stone.judgement is not None and needs_operator(stone.judgement)):
        return False
    if any(not version.applied and not version.condemned for version in entry.versions):
        return False
    if mode is Mode.ERASE:
        # An erasure's verdict is final, so it cannot stand on a forget that has none yet.
        return stone.judgement is not None and stone.state in (State.ERASED, State.MISSED)
    return mode is not Mode.DELETE or stone.at_vendor == "deleted"


def is_undecided(entry: Entry) -> bool:
    return entry.standing is not None and entry.standing.judgement is None


def is_a_namesake(hit_id: str, entry: Entry | None) -> bool:
    """It may share its key with another record, in a store that keeps apart ids which the profile folds.

    A selection takes each key once, so one that its last list shows has been left.
    """
    if entry is None or not all(version.applied or version.condemned for version in entry.versions):
        # A write that is under way may have spelt it so.
        return False
    return entry.is_spelt_two_ways or (entry.gone and hit_id not in (entry.id, entry.callers_address))


class Lists(NamedTuple):
    """How many records the lists of one scope have had so far."""

    shortest: float = math.inf
    """Of those that came to their end undisturbed."""
    longest: int = 0

    def with_one(self, length: int, *, is_trusted: bool) -> "Lists":
        return Lists(min(self.shortest, length) if is_trusted else self.shortest, max(self.longest, length))

    @property
    def have_shown_all(self) -> bool:
        """No cap has cut short a list that another was longer than. So what a later one adds has been written since."""
        return self.shortest < self.longest


def may_list_more(doubt: Reason | None, *, is_blocked: bool) -> bool:
    """For a list with nothing new. If it is capped, records that are being deleted can stand in front of more."""
    return is_blocked or doubt in (Reason.BARRIER_NOT_PASSED, Reason.CHECK_FAILED)


def doubt_after(earlier: Reason | None, last_list: Reason | None) -> Reason | None:
    """A whole list settles what earlier ones left in doubt, but not a write that never showed."""
    return last_list or (earlier if earlier is Reason.WRITE_NEVER_SEEN else None)
