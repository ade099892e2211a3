"""The end of a record: the state of its tombstone, and the late work that it is owed."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Cause, StoreFacts, is_the_very_record, may_delete
from gateway.rules.barriers import Lag
from gateway.rules.match import MatchKind, Observation, ReadOutcome, awaits_a_write, is_behind, is_condemned, match
from gateway.rules.records import Entry, Mode, State, Tombstone
from gateway.rules.verdicts import KEEPABLE, Judgement, Reason, Verdict, is_clean, needs_operator, unverified

FORGOTTEN = (State.TOMBSTONED, State.DELETED, State.ERASED)
STATE_OF = {Mode.TOMBSTONE: State.TOMBSTONED, Mode.DELETE: State.DELETED, Mode.ERASE: State.ERASED}
MODE_OF = {state: mode for mode, state in STATE_OF.items()}
_CLEAR = (ReadOutcome.ABSENT, ReadOutcome.FOUND)
REFUSES_REFERENCES = (State.DELETED, State.ERASED)
# For a tombstone that is ended again, the states that it keeps: a milder end must not suggest that a copy exists.
_OUTRANKED_BY = {
    State.TOMBSTONED: (State.DELETED, State.ERASED, State.EXPIRED, State.BLOCKED),
    State.DELETED: (State.ERASED,),
    State.ERASED: (),
    State.EXPIRED: FORGOTTEN,
    State.BLOCKED: FORGOTTEN,
    State.MISSED: (),
}


def state_after(state: State | None, end: State) -> State:
    """`state` is that of the tombstone which this end continues, if any."""
    return state if state is not None and state in _OUTRANKED_BY[end] else end


class Task(Enum):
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
    task: Task


def next_task(entry: Entry, schedule: Schedule) -> Due | None:
    if (stone := entry.standing) is not None:
        due = _after_the_end(stone, schedule)
    else:
        tasks = ((entry.deadline, Task.EXPIRE), (entry.delete_lands_until, Task.CONFIRM))
        due = min((Due(at, task) for at, task in tasks if at is not None), key=lambda each: each.at, default=None)
    if due is None:
        return None
    # The record is hidden meanwhile, and a delete could take a write that lands just before it.
    in_doubt_until = (each.lands_until or 0 for each in entry.versions if not each.condemned and not each.applied)
    return Due(max([due.at, *in_doubt_until]), due.task)


def _after_the_end(stone: Tombstone, schedule: Schedule) -> Due | None:
    checked = stone.checked_at or stone.at
    if stone.judgement is None:
        # Its own job is at work; this only matters if that job is lost.
        return Due(checked + 2 * schedule.proof_deadline, Task.RECHECK)
    if stone.seen_again:
        return Due(checked, Task.RECHECK)
    if stone.shrunk:
        return _end_of_the_marker(stone, checked, schedule)
    if stone.state is State.MISSED:
        return Due(checked + schedule.proof_deadline, Task.RETIRE)
    if stone.at_vendor == "soft" and stone.judgement.reason is not Reason.RESURRECTED:
        return _purge(stone, checked, schedule)
    return _recheck(stone, stone.judgement, checked, schedule) or _retirement(stone, stone.judgement, checked, schedule)


def _end_of_the_marker(stone: Tombstone, checked: float, schedule: Schedule) -> Due | None:
    if schedule.keep_markers or not is_clean(stone.judgement):
        return None
    return Due(checked + max(schedule.retention, 1.0), Task.RETIRE)


def _purge(stone: Tombstone, checked: float, schedule: Schedule) -> Due:
    window_ends = stone.copy_until or stone.settled_at or stone.at
    return Due(window_ends if checked <= window_ends else checked + schedule.proof_deadline, Task.PURGE)


def _recheck(stone: Tombstone, judgement: Judgement, checked: float, schedule: Schedule) -> Due | None:
    settled = stone.settled_at or stone.at
    if rechecks := [settled + wait for wait in schedule.rechecks if settled + wait > checked]:
        return Due(min(rechecks), Task.RECHECK)
    if judgement.verdict is not Verdict.VIOLATED:
        return None
    # The pause grows only while there is nothing that may be deleted.
    idle = checked - (stone.acknowledgement.at if stone.acknowledgement else settled)
    return Due(checked + max([*schedule.rechecks, schedule.proof_deadline, idle]), Task.RECHECK)


def _retirement(stone: Tombstone, judgement: Judgement, checked: float, schedule: Schedule) -> Due:
    brief = stone.state in (State.EXPIRED, State.BLOCKED) and not needs_operator(judgement)
    kept = schedule.proof_deadline if brief else schedule.retention
    return Due(max(checked, stone.at + kept, stone.copy_until or 0), Task.RETIRE)


class Finding(Enum):
    """Of a recheck."""

    NOTHING = auto()
    ADOPT = auto()
    FORGET_AGAIN = auto()
    LEAVE_HIDDEN = auto()
    """It is back, and only an operator can tell whether it should be."""


def after_recheck(
    entry: Entry, stone: Tombstone, shown: Sequence[Observation], store: StoreFacts, now: float
) -> Finding:
    """`shown` is what the record's addresses gave of it, its own id first."""
    texts = [seen for seen in shown if not seen.marker]
    if texts and _is_written_around_the_gateway(texts[0], entry, store):
        return Finding.ADOPT
    if stone.judgement is None:
        return Finding.LEAVE_HIDDEN if _may_be_a_new_write(entry, stone, texts, store) else Finding.FORGET_AGAIN
    if not (back := _what_is_back(entry, stone, texts, store)):
        return Finding.LEAVE_HIDDEN if texts and _cannot_be_told(texts[0], entry, store) else Finding.NOTHING
    may_go = any(may_delete(Cause.RECHECK, entry, seen, store, now) for seen in back)
    return Finding.FORGET_AGAIN if may_go else Finding.LEAVE_HIDDEN


def _is_written_around_the_gateway(seen: Observation, entry: Entry, store: StoreFacts) -> bool:
    return seen.by_id and match(seen, entry, store.lag).kind is MatchKind.FOREIGN


def _cannot_be_told(seen: Observation, entry: Entry, store: StoreFacts) -> bool:
    """No read ever showed what was forgotten, so this text may be that or a new one. Reads hide it."""
    is_unread = any(version.text_unknown for version in entry.versions)
    return is_unread and seen.by_id and match(seen, entry, store.lag).kind is MatchKind.UNKNOWN


def _may_be_a_new_write(entry: Entry, stone: Tombstone, texts: Sequence[Observation], store: StoreFacts) -> bool:
    """For a forget that the vendor accepted, and whose checks were given up. Its authority ended with them."""
    if store.exclusive or stone.state not in FORGOTTEN or stone.at_vendor == "soft":
        return False
    return any(not is_the_very_record(seen, entry, store.identity) for seen in texts)


def _what_is_back(
    entry: Entry, stone: Tombstone, texts: Sequence[Observation], store: StoreFacts
) -> Sequence[Observation | None]:
    """None stands for what only a list or a search has shown."""
    back = [seen for seen in texts if is_condemned(seen, entry, store.lag)]
    return [None] if stone.seen_again and not back else back


def withdraws_the_verdict(finding: Finding, stone: Tombstone) -> bool:
    """It is withdrawn once, when the record is found back."""
    if stone.judgement is None:
        return finding is Finding.LEAVE_HIDDEN
    if finding is Finding.FORGET_AGAIN:
        return not needs_operator(stone.judgement)
    says_so_already = (*KEEPABLE, Reason.STILL_PRESENT, Reason.ALIAS_REMAINS)
    return finding is Finding.LEAVE_HIDDEN and stone.judgement.reason not in says_so_already


def awaits_a_choice(entry: Entry) -> bool:
    """Whether the vendor has a hidden record that may be wanted, so that an operator must delete or keep it."""
    judgement = entry.standing.judgement if entry.standing else None
    return judgement is not None and judgement.reason in KEEPABLE


def as_rolled_back(entry: Entry, seen: Observation, lag: Lag, stone: Tombstone) -> Entry | None:
    """If a condemned version is back in the place of the write that had replaced it, it becomes the record again."""
    if not seen.by_id or is_behind(seen, None, entry, lag) or awaits_a_write(entry, seen.started):
        return None
    entry = entry.copy()
    if (version := match(seen, entry, lag).only) is None or not version.condemned or not version.applied:
        return None
    version.kept_until, version.acknowledgement = None, None
    entry.tombstone = replace(stone, placement=entry.placement, judgement=unverified(Reason.RESURRECTED))
    versions.add(entry, version)
    return entry


def after_a_look(entry: Entry, shown: Sequence[Observation], now: float) -> Entry:
    """For a recheck that has nothing to delete."""
    assert entry.tombstone is not None
    judgement = entry.tombstone.judgement or unverified(Reason.CHECK_FAILED)
    if judgement.verdict is Verdict.VIOLATED and _shows_no_text(shown):
        judgement = unverified(Reason.NO_POSITIVE_CONTROL)
    return replace(entry, tombstone=replace(entry.tombstone, judgement=judgement, checked_at=now, seen_again=False))


def _shows_no_text(shown: Sequence[Observation]) -> bool:
    return all(seen.marker for seen in shown)


def lost_write(entry: Entry, shown: Sequence[Observation], outcome: ReadOutcome, now: float) -> str | None:
    """The decision of a write whose record has vanished, although it has neither been forgotten nor expired."""
    current = entry.current
    if current is None or not current.write or entry.is_due(now):
        return None
    return current.write.partition("/")[0] if outcome in _CLEAR and _shows_no_text(shown) else None


def is_clean_end(entry: Entry, shown: Sequence[Observation], outcomes: Sequence[ReadOutcome]) -> bool:
    if entry.state is State.MISSED:
        return True
    was_clean = entry.tombstone is not None and is_clean(entry.tombstone.judgement)
    return was_clean and _shows_no_text(shown) and all(outcome in _CLEAR for outcome in outcomes)


def shrunk(entry: Entry, *, clean: bool) -> Entry:
    """To its marker. What may be left at the vendor stays hidden."""
    assert entry.tombstone is not None
    marker = replace(entry.tombstone, signature=None, copy_until=None, acknowledgement=None, controls=(), shrunk=True)
    entry = replace(entry, tombstone=marker)
    return replace(entry, versions=[], former_aliases=()) if clean else entry


def may_vanish(state: State, *, referenced: bool, keep_markers: bool) -> bool:
    """Whether a retired record leaves no marker at all."""
    if referenced:
        return False
    return state not in (State.TOMBSTONED, State.ERASED) or not keep_markers
