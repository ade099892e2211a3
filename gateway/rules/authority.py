"""Who may delete. `may_delete` stands before every delete or overwrite that the gateway sends.

A version of a record is *condemned* once it has been forgotten, has expired or was blocked. A tombstone *stands* until
a later write has replaced the record. A delete is *late* if it is about a record that is hidden already. A
*stamp* is a value that only a write changes, such as `updated_at`.
"""

from enum import StrEnum
from typing import NamedTuple

from gateway.rules.barriers import Lag
from gateway.rules.match import (
    Observation,
    awaits_a_write,
    has_its_own_stamp,
    is_condemned,
    match,
    shows_a_replaced_text,
)
from gateway.rules.records import Entry, Identity, Progress, State, Tombstone, Version
from gateway.rules.verdicts import Reason, needs_operator


class Cause(StrEnum):
    """Why a forget was started."""

    REQUEST = "request"
    OPERATOR = "operator"
    RETRY = "retry"
    """An operator has looked at a hidden record, and wants it deleted."""
    RETENTION = "retention"
    """A retention rule has met a hidden record. One that is served gets a deadline instead."""
    EXPIRY = "expiry"
    BLOCKED = "blocked"
    RECHECK = "recheck"
    PURGE = "purge"
    """Remove what a tombstone left at the vendor."""

    @property
    def is_late(self) -> bool:
        """It is about a record that is hidden already, so it takes only what is condemned."""
        return self not in (Cause.REQUEST, Cause.OPERATOR)


class Authority(StrEnum):
    REQUEST = "request"
    """A caller's or operator's, until its verdict."""
    DEADLINE = "deadline"
    BLOCKED_WRITE = "blocked_write"
    RETENTION = "retention"
    SETTLED_ERASURE = "settled_erasure"
    EXCLUSIVE = "exclusive"
    """Every write passes through the gateway, so what comes back is the vendor's fault."""
    OWN_WORK = "own_work"
    """The gateway itself has put it there: a marker, or a soft delete."""


_ASKED_FOR = {Cause.RETRY: Authority.REQUEST, Cause.RETENTION: Authority.RETENTION}
"""An operator or a rule wants the hidden record deleted, however it has come to be there."""


class StoreFacts(NamedTuple):
    """What the profile and the policy say of one kind of record."""

    lag: Lag
    identity: Identity = Identity.WHOLE_RECORD
    exclusive: bool = False
    renews_ttls: bool = False
    """The vendor keeps TTLs, and any read renews them, also one around the gateway."""


def may_delete(
    cause: Cause,
    entry: Entry | None,
    seen: Observation | None,
    store: StoreFacts,
    now: float,
    *,
    selected: bool = True,
    deadline: float | None = None,
) -> Authority | None:
    """`seen` is what a read has just shown under the address, or None if it showed nothing.

    There is no `entry` for what is no record: a scope's rows in storage, or an id that nothing has.
    Such rows may have the `deadline` of the write that made them.
    `selected` says that the request names the record, or that the vendor's own list has shown it for the selector.
    """
    if not cause.is_late:
        return Authority.REQUEST if selected else None
    if entry is None:
        return _for_rows(cause, deadline, now)
    if _may_hold_a_live_version(entry, now):
        return None
    if seen is not None and seen.marker:
        return Authority.OWN_WORK
    if seen is not None and not is_condemned(seen, entry, store.lag):
        return None
    return _ASKED_FOR.get(cause) or _unasked(entry, seen, store, now)


def is_for_own_work(authority: Authority) -> bool:
    """It covers only what the gateway itself has put there, and nothing that takes the place of that."""
    return authority is Authority.OWN_WORK


def _for_rows(cause: Cause, deadline: float | None, now: float) -> Authority | None:
    return Authority.DEADLINE if cause is Cause.EXPIRY and deadline is not None and deadline <= now else None


def _may_hold_a_live_version(entry: Entry, now: float) -> bool:
    return (entry.current is not None and not entry.current.condemned) or awaits_a_write(entry, now)


def _unasked(entry: Entry, seen: Observation | None, store: StoreFacts, now: float) -> Authority | None:
    """Nobody has just asked for this delete. What the vendor shows, if anything, is a condemned version.

    It may be deleted only while it is surely the very write that was condemned, and not a later one that looks alike.
    """
    stone = entry.standing
    if _was_taken_for_a_lookalike(entry) or _was_never_selected(stone):
        return None
    if store.exclusive:
        return Authority.EXCLUSIVE
    if stone is None:
        # Its deadline has just passed.
        return _for_that_one_write(entry, seen, store, now)
    if stone.state in (State.EXPIRED, State.BLOCKED):
        return _for_that_one_write(entry, seen, store, now) if _has_been_there_all_along(stone) else None
    if stone.judgement is None:
        # The request that forgot it has no verdict yet. It does not cover what was written after it.
        return _for_that_one_write(entry, seen, store, now) if _is_a_later_write(entry, stone) else Authority.REQUEST
    if stone.at_vendor == "soft" and stone.judgement.reason is not Reason.RESURRECTED:
        return Authority.OWN_WORK
    was_erased = stone.state is State.ERASED and not _is_a_later_write(entry, stone)
    if was_erased and is_the_very_record(seen, entry, store.identity):
        return Authority.SETTLED_ERASURE
    # It may be from a restored backup, or from a new import.
    return None


def _was_taken_for_a_lookalike(entry: Entry) -> bool:
    return entry.current is not None and entry.current.may_be_anothers


def _was_never_selected(stone: Tombstone | None) -> bool:
    """Only the index put it in a bulk forget. A read showed it then, and the vendor's list did not."""
    if stone is None or not stone.unlisted or stone.judgement is None:
        return False
    return stone.judgement.reason is Reason.STILL_PRESENT or bool(stone.controls)


def _is_a_later_write(entry: Entry, stone: Tombstone) -> bool:
    """A write that is blocked, or that expires unproved, leaves an earlier forget's tombstone in place."""
    current = entry.current
    return current is not None and bool(current.write) and current.since > stone.at


def is_a_blocked_write(entry: Entry, now: float) -> bool:
    stone, current = entry.standing, entry.current
    if stone is None or current is None or stone.state in (State.EXPIRED, State.BLOCKED):
        return entry.state is State.BLOCKED
    return _is_a_later_write(entry, stone) and not current.is_due(now)


def _has_been_there_all_along(stone: Tombstone) -> bool:
    """Its delete is still under way, has failed, or was never sent."""
    if stone.judgement is None:
        return True
    if stone.judgement.reason is Reason.STILL_PRESENT:
        # If it is a later request that has failed, the record may have come back before that.
        return not stone.later_decisions
    came_back = stone.judgement.reason is Reason.RESURRECTED
    return stone.acknowledgement is None and needs_operator(stone.judgement) and not came_back


def _for_that_one_write(entry: Entry, seen: Observation | None, store: StoreFacts, now: float) -> Authority | None:
    if is_a_blocked_write(entry, now):
        return None if seen is not None and shows_a_replaced_text(seen, entry, store.lag) else Authority.BLOCKED_WRITE
    if why_a_write_must_stay(entry, seen, store, now) is not None:
        return None
    return Authority.DEADLINE


def why_a_write_must_stay(entry: Entry, seen: Observation | None, store: StoreFacts, now: float) -> Reason | None:
    current = entry.current
    if seen is None or current is None:
        return None
    # What was never read back cannot be told from a later write of the same text.
    is_unread = store.identity is not Identity.VENDOR_ID and current.progress is not Progress.SEEN
    is_doubtful = current.may_be_anothers or _may_have_taken_in_more(entry)
    if is_unread or is_doubtful or _is_an_earlier_write(seen, entry, current, store):
        return Reason.MAY_BE_ANOTHER_WRITE
    has_run_out = seen.expires_at is not None and seen.expires_at <= now
    return Reason.EXPIRY_UNREADABLE if store.renews_ttls and current.slides_by and not has_run_out else None


def _is_an_earlier_write(seen: Observation, entry: Entry, current: Version, store: StoreFacts) -> bool:
    """It has the text of a version that had ended before this write, and which this deadline does not cover."""
    return all(version.since < current.since for version in match(seen, entry, store.lag).versions)


def _may_have_taken_in_more(entry: Entry) -> bool:
    """The vendor says that it has merged a lasting write into it, and an update has kept any read from showing that."""
    unseen = (each for each in entry.versions if not each.applied and each.acknowledgement is not None)
    return any(each.inherits == ("scope",) and each.deadline is None for each in unseen)


def is_the_very_record(seen: Observation | None, entry: Entry, identity: Identity) -> bool:
    if identity is Identity.VENDOR_ID:
        return True
    return seen is not None and any(has_its_own_stamp(seen, each) for each in entry.versions)
