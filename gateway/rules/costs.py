"""Which reads are worth their cost at the vendor."""

from typing import NamedTuple

from gateway.rules.records import Entry
from gateway.rules.verdicts import needs_operator

_RECORDS_PER_PAGE = 10
_FIRST_POLL_GAP = 0.2
PAGE_BYTES = 8 * 2**20
"""Of one page of the gateway's own, where the vendor can be asked for a shorter one."""
SHORTEST_PAGE = 2
"""Pages by offset overlap, so one of a single record would never move on."""
_FEWEST_POLLS = 12
_LATE_SHARE = 0.4
_FEWEST_LATE_CALLS_PER_SECOND = 20
_LATE_CALLS_PER_MUTATION = 10
_LONGEST_OUTAGE_GAP = 5.0
SAMPLE = 3
"""How many records of one forget are looked for on a sampled surface."""


def pages_worth(records: int) -> int:
    """How much of a list that many records may read together, in place of a narrow read each."""
    return records // _RECORDS_PER_PAGE


def shorter_page(size: int) -> int:
    """After one that was too large to read."""
    return max(size // 8, SHORTEST_PAGE)


def next_page_size(size: int, reply_bytes: int, longest: int) -> int:
    """Records like the last page's fill half of the next, which leaves room for larger ones."""
    fitting = size * PAGE_BYTES // (2 * max(reply_bytes, 1))
    return min(max(fitting, SHORTEST_PAGE), longest)


def may_recheck_by_list(entry: Entry, listing: str | None, credential: str) -> bool:
    """Only a list that has shown this record, under its one name, can tell that it has not come back."""
    stone = entry.standing
    if stone is None or listing not in stone.controls or stone.at_vendor != "deleted" or stone.seen_again:
        return False
    reaches_it = entry.callers_address is None or entry.credential == credential
    return stone.judgement is not None and not needs_operator(stone.judgement) and reaches_it and not entry.spellings


def poll_gap(age: float, proof_deadline: float) -> float:
    """An operation that is still running is asked about again when it is twice as old."""
    return min(max(age, _FIRST_POLL_GAP), proof_deadline / _FEWEST_POLLS)


def late_gap(call_seconds: float, mutations_per_second: float) -> float:
    """Late work takes a share of the vendor's time, but always keeps up with the mutations that cause it."""
    least_rate = max(_FEWEST_LATE_CALLS_PER_SECOND, _LATE_CALLS_PER_MUTATION * mutations_per_second)
    return min(call_seconds / _LATE_SHARE, 1 / least_rate)


def outage_gap(age: float) -> float:
    """Between two tries of a vendor that has been down for so long. Its return is noticed that much later at most."""
    return min(age / 4, _LONGEST_OUTAGE_GAP)


class Window(NamedTuple):
    offset: int
    size: int


def next_window(window: Window, largest: int) -> Window:
    """One read from the start shows one moment, so it grows while it may. Then it slides, with an overlap."""
    if window.size < largest:
        return Window(0, min(window.size * 4, largest))
    return Window(window.offset + max(1, largest - max(1, largest // 4)), largest)
