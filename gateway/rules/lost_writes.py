"""Whether a write whose reply was lost has landed."""

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Lag, barrier_status
from gateway.rules.items import Write
from gateway.rules.match import Match, Observation, ReadOutcome, is_new_text, match, shows_text_of
from gateway.rules.readback_evidence import ReadBack, Timing
from gateway.rules.records import Entry, Version
from gateway.rules.verdicts import Judgement, Reason, pending
from gateway.rules.versions import have_same_terms
from gateway.rules.writes import Origin, refine_origin


def has_landed(version: Version, entry: Entry, found: Match, seen: Observation, lag: Lag) -> bool:
    """For a write in doubt: whether the read shows it applied, and after every other."""
    if found.only is not version or not shows_text_of(seen, version):
        return False
    last = entry.last_acknowledgement
    if last is None or barrier_status(last, seen.started, seen.position, lag.bound) is BarrierStatus.PASSED:
        return True
    return last.at <= version.since and not last.is_queued and is_new_text(version, entry, seen)


def look_for_landing(write: Write, entry: Entry, version: Version, found: ReadBack, timing: Timing) -> Judgement:
    """The reply was lost. Once a read shows the write, the next round judges it like any other."""
    seen, current = found.seen, entry.current
    if seen is None or seen.key != write.written.key:
        return pending(Reason.OUTCOME_UNKNOWN)
    matched = match(seen, entry, timing.lag)
    if has_landed(version, entry, matched, seen, timing.lag):
        _note_landing(write, _origin_of_landed(write, entry, found, timing.now), seen)
    if current is None or current.since <= write.started:
        return pending(Reason.OUTCOME_UNKNOWN)
    repeated = matched.includes(current) and have_same_terms(version, current)
    return pending(Reason.SUPERSEDED if repeated else Reason.OUTCOME_UNKNOWN)


def _origin_of_landed(write: Write, entry: Entry, found: ReadBack, now: float) -> Origin:
    if write.item.update:
        return write.written.origin
    if entry.current is None and entry.tombstone is None:
        # The vendor may have had this text under this id before.
        return _origin_by_age(write, found, now)
    return write.item.origin or Origin.REPLACED


def _note_landing(write: Write, origin: Origin, seen: Observation) -> None:
    """The read that showed the write stands in for the vendor's acknowledgement."""
    if origin in (Origin.UNKNOWN, Origin.MERGED):
        return
    lags = write.barrier in ("log_position", "none")
    by_time = Acknowledgement(type="none" if lags else "synchronous", at=seen.started)
    write.written.origin, write.written.acknowledgement = origin, versions.acknowledgement_of(seen) or by_time


def _origin_by_age(write: Write, found: ReadBack, now: float) -> Origin:
    return refine_origin(Origin.UNKNOWN, found.resolved.age if found.resolved else None, now - write.started, skew=0)


def never_landed(write: Write, entry: Entry, version: Version, found: ReadBack, timing: Timing) -> bool:
    """For the last read of a write in doubt."""
    if found.seen is None:
        return found.text is not None and found.text.outcome in (ReadOutcome.ABSENT, ReadOutcome.DENIED)
    first = entry.current is None and not write.item.update
    older = first and _origin_by_age(write, found, timing.now) is Origin.MERGED
    return older or not match(found.seen, entry, timing.lag).includes(version)
