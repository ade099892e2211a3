"""The verdict on a write, from its read-back: is this evidence, is it this write's, and does it keep the terms?"""

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus
from gateway.rules.items import Write, Written
from gateway.rules.lost_writes import look_for_landing
from gateway.rules.match import Match, Observation, ReadOutcome, applied_after, is_new_text, match, shows_text_of
from gateway.rules.other_writers import may_be_another_write, may_be_anothers
from gateway.rules.readback_evidence import ReadBack, Timing, is_older_than
from gateway.rules.records import Entry, Version, unique
from gateway.rules.text import normalise
from gateway.rules.verdicts import NOTHING_STORED, PENDING, SUPERSEDED, Judgement, Reason, Verdict, pending, unverified
from gateway.rules.versions import base_of, have_same_terms
from gateway.rules.writes import Asked, Origin, Probe, Resolved, WriteEvidence, judge_write

_NOT_SHOWN = {ReadOutcome.ABSENT: Reason.WRITE_NOT_FOUND, ReadOutcome.DENIED: Reason.CHECK_DENIED}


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
        return look_for_landing(write, entry, version, found, timing)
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
    version.continues_foreign |= is_older_than(write, found.resolved, timing.now)
    # Only text that a read has shown is deleted.
    if found.seen is None and judgement.verdict is Verdict.VIOLATED:
        return PENDING
    if judgement.verdict is Verdict.VIOLATED and may_be_another_write(write, found, acknowledgement, timing):
        return unverified(Reason.OTHER_CONTENT)
    # A scope is this write's only if no other has landed since.
    if not found.in_order and any(not each.applied and each is not version for each in entry.versions):
        return PENDING
    if judgement.verdict is Verdict.VIOLATED:
        version.may_be_anothers |= may_be_anothers(write, base_of(version, entry), found, timing.now)
    if judgement.verdict is not Verdict.PENDING and version.applied:
        versions.note_seen(version, found.seen)
        if version.deadline is not None and version.vendor_deadline is None and found.resolved is not None:
            version.passed_on = found.resolved.remaining
    elif judgement.reason is Reason.PROBE_INCONCLUSIVE and version.applied and found.seen is not None:
        # A later round must not take another write for the one that this round has read.
        version.stamp = found.seen.stamp
    return judgement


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
