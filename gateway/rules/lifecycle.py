"""The life of a record: every change of state, and the late work that each state is owed."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gateway.rules.records import Entry, State, Tombstone
from gateway.rules.verdicts import Verdict, is_clean, needs_operator


class Event(Enum):
    WRITE = auto()
    PROVE = auto()
    DOUBT = auto()
    BLOCK = auto()
    EXPIRE = auto()
    TOMBSTONE = auto()
    DELETE = auto()
    ERASE = auto()
    MISS = auto()


# None is a record that the index does not know.
_PRESENT = {
    Event.WRITE: State.CONTAINED,
    Event.TOMBSTONE: State.TOMBSTONED,
    Event.DELETE: State.DELETED,
    Event.ERASE: State.ERASED,
}
_SERVED = {**_PRESENT, Event.DOUBT: State.CONTAINED, Event.EXPIRE: State.EXPIRED}
TRANSITIONS: dict[State | None, dict[Event, State]] = {
    None: {**_PRESENT, Event.MISS: State.MISSED},
    State.CONTAINED: {**_SERVED, Event.PROVE: State.LIVE, Event.BLOCK: State.BLOCKED},
    State.LIVE: _SERVED,
    State.MISSED: {**_PRESENT, Event.MISS: State.MISSED},
    State.TOMBSTONED: _PRESENT,
    # From here on no copy exists, so a milder forget must not suggest one.
    State.DELETED: {**_PRESENT, Event.TOMBSTONE: State.DELETED},
    State.EXPIRED: {**_PRESENT, Event.TOMBSTONE: State.EXPIRED},
    State.BLOCKED: {**_PRESENT, Event.TOMBSTONE: State.BLOCKED},
    State.ERASED: {**_PRESENT, Event.TOMBSTONE: State.ERASED, Event.DELETE: State.ERASED},
}
FORGOTTEN = (State.TOMBSTONED, State.DELETED, State.ERASED)
REFUSES_REFERENCES = (State.DELETED, State.ERASED)


def after(state: State | None, event: Event) -> State:
    """Raises KeyError for a transition that must never happen."""
    return TRANSITIONS[state][event]


class Chore(Enum):
    EXPIRE = auto()
    CONFIRM = auto()
    """Read a write back again, once an earlier delete can no longer land."""
    RECHECK = auto()
    PURGE = auto()
    """Turn a soft delete into a real one."""
    RETIRE = auto()


class Schedule(NamedTuple):
    rechecks: Sequence[float]
    retention: float
    proof_deadline: float
    keep_markers: bool
    """References may be made lazily, or audits must resolve forgotten ids."""


class Due(NamedTuple):
    at: float
    chore: Chore


def next_chore(entry: Entry, schedule: Schedule) -> Due | None:
    if entry.tombstone is not None:
        chores = _chores_of_the_gone(entry.state, entry.tombstone, schedule)
    else:
        chores = [(entry.deadline, Chore.EXPIRE), (entry.doubt_until, Chore.CONFIRM)]
    first = None
    for at, chore in chores:
        if at is not None and (first is None or at < first.at):
            first = Due(at, chore)
    return first


def _chores_of_the_gone(state: State, stone: Tombstone, schedule: Schedule) -> list[tuple[float | None, Chore]]:
    checked = stone.checked_at or stone.at
    if stone.judgement is None:
        # Its own job is at work; this only matters if that job is lost.
        return [(checked + 2 * schedule.proof_deadline, Chore.RECHECK)]
    if stone.sighted:
        return [(checked, Chore.RECHECK)]
    if stone.shrunk:
        return (
            []
            if schedule.keep_markers or not is_clean(stone.judgement)
            else [(checked + max(schedule.retention, 1.0), Chore.RETIRE)]
        )
    if state is State.MISSED:
        return [(checked + schedule.proof_deadline, Chore.RETIRE)]
    settled = stone.settled_at or stone.at
    recheck = min((settled + wait for wait in schedule.rechecks if settled + wait > checked), default=None)
    if stone.at_vendor == "soft":
        window_ends = stone.copy_until or settled
        return [(window_ends if checked <= window_ends else checked + schedule.proof_deadline, Chore.PURGE)]
    if recheck is not None:
        return [(recheck, Chore.RECHECK)]
    if stone.judgement.verdict is Verdict.VIOLATED:
        return [(checked + max([*schedule.rechecks, schedule.proof_deadline]), Chore.RECHECK)]
    brief = state in (State.EXPIRED, State.BLOCKED) and not needs_operator(stone.judgement)
    kept = schedule.proof_deadline if brief else schedule.retention
    return [(max(checked, stone.at + kept, stone.copy_until or 0), Chore.RETIRE)]


def may_vanish(state: State, *, referenced: bool, keep_markers: bool) -> bool:
    """Whether a retired record leaves no marker at all."""
    if referenced:
        return False
    return state not in (State.TOMBSTONED, State.ERASED) or not keep_markers
