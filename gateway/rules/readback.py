"""The verdict on a write, from its read-back: is this evidence, is it this write's, and does it keep the terms?"""

from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Lag, Read, barrier_status
from gateway.rules.items import Write, Written
from gateway.rules.match import Match, Observation, ReadOutcome, applied_after, is_new_text, match, shows_text_of
from gateway.rules.records import Entry, Version, unique
from gateway.rules.scope import Placement, may_see
from gateway.rules.text import normalise
from gateway.rules.verdicts import NOTHING_STORED, PENDING, SUPERSEDED, Judgement, Reason, Verdict, pending, unverified
from gateway.rules.versions import base_of, have_same_terms
from gateway.rules.writes import OWN_WORK, Asked, Origin, Probe, Resolved, WriteEvidence, judge_write, refine_origin

_NOT_SHOWN = {ReadOutcome.ABSENT: Reason.WRITE_NOT_FOUND, ReadOutcome.DENIED: Reason.CHECK_DENIED}
# In seconds. Only spans are compared, each on one clock, and the gateway's counts in milliseconds.
_ROUNDING = 0.003


class Answered(Read, Protocol):
    @property
    def outcome(self) -> ReadOutcome: ...


class ReadBack(Struct, kw_only=True):
    scope: Answered
    text: Answered | None = None
    """The read by id, where it is needed."""
    seen: Observation | None = None
    in_order: bool = False
    """The text was read no earlier than the scope."""
    resolved: Resolved | None = None
    renews_to: float | None = None
    """The most that a read makes of the TTL that the vendor was told, where reads renew it."""
    may_be_contested: bool = False
    """Its id is one that a writer around the gateway can choose too."""
    others_may_have_written: bool = False
    """The vendor's log has an entry since the write that this process has not made, or no reply says when that was."""
    has_another_owner: bool = False
    """It states another owner than the write did."""
    permitted: Placement | None = None
    """The resolved placement, if it is wider than asked in a way that is documented or allowed."""
    probe: Probe | None = Probe.NOT_NEEDED
    """None if it is too early to tell."""


class Timing(Struct, frozen=True):
    now: float
    lag: Lag
    skew: float

    def barrier_status(self, acknowledgement: Acknowledgement | None, read: Read) -> BarrierStatus:
        return (
            BarrierStatus.UNKNOWABLE
            if acknowledgement is None
            else barrier_status(acknowledgement, read.started, read.position, self.lag.bound)
        )


def with_cut_text(written: Written, sent: str | None, stored: str | None, seen: Observation) -> tuple[str, ...]:
    """The fingerprints of a new record, of which the vendor may have kept only a part."""
    if written.origin is not Origin.CREATED or seen.fingerprint in written.fingerprints:
        return written.fingerprints
    part = normalise(stored or "")
    is_cut = bool(part) and part in normalise(sent or "")
    return unique(written.fingerprints, [seen.fingerprint]) if is_cut else written.fingerprints


def is_at_another_address(written: Written, seen: Observation) -> bool:
    """Whether the read-back shows this write under the address that the vendor resolves, and not the one it knew."""
    is_unread = written.text_unknown and written.acknowledgement is not None
    return seen.key != written.key and (is_unread or shows_text_of(seen, written))


def judge_readback(write: Write, entry: Entry, version: Version, found: ReadBack | None, timing: Timing) -> Judgement:
    """What the read teaches of the version is left in the entry."""
    acknowledgement = write.written.acknowledgement
    if is_superseded(version, entry):
        # Others wait to hear that a queued write has landed.
        awaited = write.is_queued and version.lands_until is not None
        return pending(Reason.SUPERSEDED) if awaited else judge_superseded(version, entry)
    if write.failed:
        return unverified(Reason.OPERATION_FAILED)
    if found is None:
        return pending(Reason.BARRIER_NOT_PASSED) if write.is_queued else PENDING
    if acknowledgement is None:
        return _look_for_landing(write, entry, version, found, timing)
    doubt = _doubt_of_reads(found, acknowledgement, timing) or _doubt_of_identity(write, entry, version, found, timing)
    return doubt or _judge_own_record(write, entry, version, found, acknowledgement, timing)


def _doubt_of_reads(found: ReadBack, acknowledgement: Acknowledgement, timing: Timing) -> Judgement | None:
    for read in filter(None, [found.scope, found.text]):
        if (doubt := doubt_of_read(read.outcome, timing.barrier_status(acknowledgement, read))) is not None:
            return doubt
    return None


def _judge_own_record(
    write: Write, entry: Entry, version: Version, found: ReadBack, acknowledgement: Acknowledgement, timing: Timing
) -> Judgement:
    judgement = _judge_terms(write, entry, version, found, acknowledgement, timing)
    # A store may skip an overwrite of the same text, and an erasure must not spare that record as a later one.
    version.continues_foreign |= _is_older_than(write, found.resolved, timing.now)
    # Only text that a read has shown is deleted.
    if found.seen is None and judgement.verdict is Verdict.VIOLATED:
        return PENDING
    if judgement.verdict is Verdict.VIOLATED and _may_be_another_write(write, found, acknowledgement, timing):
        return unverified(Reason.OTHER_CONTENT)
    # A scope is this write's only if no other has landed since.
    if not found.in_order and any(not each.applied and each is not version for each in entry.versions):
        return PENDING
    if judgement.verdict is Verdict.VIOLATED:
        version.may_be_anothers |= _may_be_anothers(write, base_of(version, entry), found)
    if judgement.verdict is not Verdict.PENDING and version.applied:
        versions.note_seen(version, found.seen)
    elif judgement.reason is Reason.PROBE_INCONCLUSIVE and version.applied and found.seen is not None:
        # A later round must not take another write for the one that this round has read.
        version.stamp = found.seen.stamp
    return judgement


def _may_be_another_write(write: Write, found: ReadBack, acknowledgement: Acknowledgement, timing: Timing) -> bool:
    """It has this write's id and text. A label or a time that is not this write's makes it too doubtful to delete."""
    resolved = found.resolved
    if not found.may_be_contested or resolved is None or write.item.update or write.written.origin not in OWN_WORK:
        return False
    stated = resolved.placement.labels if resolved.placement else {}
    if not may_see(write.item.asked.placement.labels, stated, "conflict"):
        return True
    if (earliest := written_after(resolved, found.scope)) is None:
        return False
    return earliest > (acknowledgement.done_at or acknowledgement.at) or _is_older_than(write, resolved, timing.now)


def written_after(resolved: Resolved, read: Read) -> float | None:
    """A moment on the gateway's clock that surely came before the record was last written."""
    return None if (age := _exact_age(resolved)) is None else read.started - age - _rounding_of(age)


def _may_be_anothers(write: Write, base: Version | None, found: ReadBack) -> bool:
    """The violation stands, and the record is hidden. But what was read may be another write of its id and text."""
    if found.others_may_have_written:
        return True
    if base is None:
        return _may_be_what_it_replaced(write, found)
    return write.item.update is not None and _may_have_updated_another(base, found)


def _may_be_what_it_replaced(write: Write, found: ReadBack) -> bool:
    """The vendor had a record of unknown text there. Where it gives exact times, they must show this one is newer."""
    if write.written.origin is not Origin.REPLACED or (age := _exact_age(found.resolved)) is None:
        return False
    return found.may_be_contested and found.scope.started - age < write.started - _rounding_of(age)


def _may_have_updated_another(base: Version, found: ReadBack) -> bool:
    """By the vendor's times the record is younger than the write whose scope and TTL the update was held to."""
    if base.acknowledgement is None or found.resolved is None or not found.may_be_contested:
        return False
    earliest = written_after(found.resolved, found.scope)
    return earliest is not None and earliest > (base.acknowledgement.done_at or base.acknowledgement.at)


def _exact_age(resolved: Resolved | None) -> float | None:
    return resolved.age if resolved is not None and resolved.age_is_exact else None


def _rounding_of(age: float) -> float:
    """A store may keep its times in whole seconds."""
    return _ROUNDING if age % 1 else 1.0


def _is_older_than(write: Write, resolved: Resolved | None, now: float) -> bool:
    return (age := _exact_age(resolved)) is not None and age > now - write.started + _rounding_of(age)


def is_superseded(version: Version, entry: Entry) -> bool:
    return version.condemned or (version.applied and version is not entry.current)


def judge_superseded(version: Version, entry: Entry) -> Judgement:
    """Later content that no write accounts for may be this write's as the vendor put it, without what it asked for."""
    unexplained = any(not each.write and not each.condemned for each in applied_after(version, entry))
    return (
        unverified(Reason.OUTCOME_UNKNOWN) if unexplained and version.applied and not version.condemned else SUPERSEDED
    )


def doubt_of_read(outcome: ReadOutcome, status: BarrierStatus) -> Judgement | None:
    """Why one read is no evidence of anything, if it is not."""
    if outcome is ReadOutcome.OUTAGE:
        return pending(Reason.CHECK_FAILED)
    if outcome is ReadOutcome.REJECTED:
        return unverified(Reason.CHECK_DENIED)
    if status is BarrierStatus.NOT_YET:
        return pending(Reason.BARRIER_NOT_PASSED)
    # With no barrier, a read that does not show the write may simply be early.
    so_far = unverified if status is BarrierStatus.PASSED else pending
    return None if outcome is ReadOutcome.FOUND else so_far(_NOT_SHOWN.get(outcome, Reason.UNCLEAR_EVIDENCE))


def doubt_of_text(version: Version, entry: Entry, found: Match, status: BarrierStatus) -> Judgement | None:
    """Why the text that was read is not this write's, if it is not."""
    if found.includes(version):
        differs = any(not have_same_terms(each, version) for each in found.versions if not each.inherits)
        return SUPERSEDED if differs else None
    if status is not BarrierStatus.PASSED:
        return pending(Reason.WRITE_NOT_FOUND)
    landed_since = bool(found.versions) and not any(each.applied for each in found.versions)
    return SUPERSEDED if landed_since else unverified(Reason.OTHER_CONTENT)


def has_landed(version: Version, entry: Entry, found: Match, seen: Observation, lag: Lag) -> bool:
    """For a write in doubt: whether the read shows it applied, and after every other."""
    if found.only is not version or not shows_text_of(seen, version):
        return False
    last = entry.last_acknowledgement
    if last is None or barrier_status(last, seen.started, seen.position, lag.bound) is BarrierStatus.PASSED:
        return True
    return last.at <= version.since and not last.is_queued and is_new_text(version, entry, seen)


def _look_for_landing(write: Write, entry: Entry, version: Version, found: ReadBack, timing: Timing) -> Judgement:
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


def _doubt_of_identity(
    write: Write, entry: Entry, version: Version, found: ReadBack, timing: Timing
) -> Judgement | None:
    """Why what was read may be another write's."""
    seen, written = found.seen, write.written
    if seen is not None and seen.key != written.key:
        return unverified(Reason.ADDRESS_REWRITTEN)
    if write.ambiguous:
        return unverified(Reason.OUTCOME_UNKNOWN)
    if seen is not None and (doubt := _doubt_of_content(write, entry, version, seen, timing)) is not None:
        return doubt
    if (doubt := _doubt_of_freshness(write, entry, version, found, timing)) is not None:
        return doubt
    return unverified(Reason.OTHER_CONTENT) if found.may_be_contested and found.has_another_owner else None


def _doubt_of_content(
    write: Write, entry: Entry, version: Version, seen: Observation, timing: Timing
) -> Judgement | None:
    matched = match(seen, entry, timing.lag)
    doubt = doubt_of_text(version, entry, matched, timing.barrier_status(write.written.acknowledgement, seen))
    base = base_of(version, entry)
    if doubt is None or doubt.verdict is not Verdict.UNVERIFIED or base is None or not matched.includes(base):
        return doubt
    # The vendor acknowledged the write and kept what it had, which is therefore still the record.
    versions.doubt_again(version, entry)
    return NOTHING_STORED if _changes_nothing(version, base, seen) else doubt


def _changes_nothing(version: Version, base: Version, seen: Observation) -> bool:
    """An honest store may skip such a write."""
    both_last = version.deadline is None and base.deadline is None and not base.condemned
    return both_last and shows_text_of(seen, version) and have_same_terms(version, base)


def _doubt_of_freshness(
    write: Write, entry: Entry, version: Version, found: ReadBack, timing: Timing
) -> Judgement | None:
    """Why the scope that was read may be from before the write."""
    seen, written = found.seen, write.written
    fresh_id = write.item.id is None and written.origin is Origin.CREATED
    if fresh_id or timing.barrier_status(written.acknowledgement, found.scope) is BarrierStatus.PASSED:
        return None
    if seen is not None and is_new_text(version, entry, seen):
        if found.text is found.scope:
            return None
        if version.applied:
            versions.note_seen(version, seen)
    return unverified(Reason.NO_BARRIER)


def _judge_terms(
    write: Write, entry: Entry, version: Version, found: ReadBack, acknowledgement: Acknowledgement, timing: Timing
) -> Judgement:
    written, base = write.written, base_of(version, entry)
    written.resolved = found.resolved
    if found.resolved is None:
        return unverified(Reason.UNCLEAR_EVIDENCE)
    evidence = WriteEvidence(
        asked=_asked_of(write, version),
        origin=written.origin,
        resolved=found.resolved,
        probe=found.probe or Probe.INCONCLUSIVE,
        elapsed=_time_since_landing(write, found, found.resolved, acknowledgement, timing),
        skew=timing.skew,
        renews_to=found.renews_to,
        may_widen=found.permitted is not None,
        held_for=_time_left(base, timing.now),
    )
    judgement = judge_write(evidence)
    if judgement.reason is Reason.PROBE_INCONCLUSIVE and found.probe is None:
        return pending(Reason.PROBE_INCONCLUSIVE)
    _note_probe(written, judgement, found.probe)
    if write.item.update and base is None and found.probe is not Probe.VISIBLE:
        return unverified(Reason.NO_POSITIVE_CONTROL)
    return judgement


def _asked_of(write: Write, version: Version) -> Asked:
    """An update may have landed on another version than the one that it was admitted for."""
    if write.item.update is None or not version.applied:
        return write.item.asked
    asked = replace(write.item.asked, placement=version.placement)
    if "ttl" not in (version.inherits or ()):
        return asked
    ttl, vendor_ttl = (at and at - write.started for at in (version.deadline, version.vendor_deadline))
    return replace(asked, ttl=ttl, vendor_ttl=vendor_ttl)


def _time_since_landing(
    write: Write, found: ReadBack, resolved: Resolved, acknowledgement: Acknowledgement, timing: Timing
) -> float:
    """How much of its TTL the record has surely used up."""
    if write.slides:
        # Any read since the write may have renewed it.
        return 0.0
    has_passed = timing.barrier_status(acknowledgement, found.scope) is BarrierStatus.PASSED
    landed = acknowledgement.done_at or (acknowledgement.at if has_passed else found.scope.started)
    age = resolved.age if write.written.origin is Origin.CREATED else None
    return max(found.scope.started - landed, age or 0.0)


def _time_left(version: Version | None, now: float) -> float | None:
    return None if version is None or version.deadline is None else version.deadline - now


def _note_probe(written: Written, judgement: Judgement, probe: Probe | None) -> None:
    """For the log, unless another violation has made it beside the point."""
    if judgement.verdict is not Verdict.VIOLATED or judgement.reason is Reason.VISIBLE_TO_OUTSIDER:
        written.probe = probe or Probe.NOT_NEEDED
