"""The verdict on a record's forget.

It is `verified` only if every surface that showed the record before the forget now gives the exact sign of absence, or
the marker, in a read that is past the durability barrier; if no other address gives it; and if the vendor is not known
to keep a copy (its residue), or a storage surface has been seen to lose that copy.

A surface that never showed the record proves nothing, and keeps the forget from `verified`. A spelling is another
address of the record: an alias, or its id in another letter case.

`read_as` judges one read, and `judge_forget` all the reads of one record.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from gateway.rules.barriers import BarrierStatus
from gateway.rules.match import UNANSWERED, ReadOutcome
from gateway.rules.verdicts import (
    ABSENT,
    VERIFIED,
    Judgement,
    Reason,
    Verdict,
    is_clean,
    pending,
    unverified,
    worst,
)

BY_ID = "by_id"


class Shown(StrEnum):
    """What one checking read says about a forgotten record."""

    GONE = "gone"
    """The exact sentinel, the marker, or a complete list without it; and past the barrier."""
    PRESENT = "present"
    TOO_EARLY = "too_early"
    NO_BARRIER = "no_barrier"
    FAILED = "failed"
    DENIED = "denied"
    UNCLEAR = "unclear"
    CROWDED = "crowded"
    OTHER_CONTENT = "other_content"
    OTHER_SPELLING = "other_spelling"
    NOT_ASKED = "not_asked"
    """The query needs the record's text, which no read gave."""


_WITHOUT_THE_RECORD = {
    ReadOutcome.ABSENT: Shown.GONE,
    ReadOutcome.CROWDED: Shown.CROWDED,
    ReadOutcome.DENIED: Shown.DENIED,
    ReadOutcome.REJECTED: Shown.DENIED,
    ReadOutcome.OUTAGE: Shown.FAILED,
}


class Hits(NamedTuple):
    """How many of one read's hits are of each sort."""

    own: int = 0
    markers: int = 0
    """The record, as the tombstone call leaves it."""
    others: int = 0
    """Under its address, and none of its condemned versions."""


def read_as(outcome: ReadOutcome, status: BarrierStatus, hits: Hits, *, last: bool) -> Shown:
    """`last` says that no further read will be made."""
    if hits.own or hits.others:
        return _with_hits(status, hits, last=last)
    if outcome in UNANSWERED:
        return _WITHOUT_THE_RECORD[outcome]
    if status is BarrierStatus.NOT_YET:
        return Shown.TOO_EARLY
    # A full page with the marker on it has shown this record's one row.
    shown = Shown.GONE if hits.markers else _WITHOUT_THE_RECORD.get(outcome, Shown.UNCLEAR)
    return Shown.NO_BARRIER if shown is Shown.GONE and status is BarrierStatus.UNKNOWABLE else shown


def _with_hits(status: BarrierStatus, hits: Hits, *, last: bool) -> Shown:
    if status is BarrierStatus.NOT_YET:
        return Shown.TOO_EARLY
    if not hits.own:
        return Shown.OTHER_CONTENT
    # Where no read can be known to be past the barrier, the record gets all the time that there is to go.
    return Shown.TOO_EARLY if status is BarrierStatus.UNKNOWABLE and not last else Shown.PRESENT


def least_gone(readings: Iterable[Shown]) -> Shown:
    """For a surface that was asked once for each of the record's texts."""
    return min(readings, key=lambda shown: (shown is not Shown.PRESENT, shown is Shown.GONE), default=Shown.NOT_ASKED)


def is_gone_everywhere(surfaces: Mapping[str, Shown], spellings: Mapping[str, Shown]) -> bool:
    shown = (*surfaces.values(), *spellings.values())
    return surfaces.get(BY_ID) in (Shown.GONE, Shown.NO_BARRIER) and Shown.PRESENT not in shown


_DOUBTS = {
    Shown.TOO_EARLY: pending(Reason.BARRIER_NOT_PASSED),
    Shown.FAILED: pending(Reason.CHECK_FAILED),
    Shown.NO_BARRIER: unverified(Reason.NO_BARRIER),
    Shown.DENIED: unverified(Reason.CHECK_DENIED),
    Shown.UNCLEAR: unverified(Reason.UNCLEAR_EVIDENCE),
    Shown.CROWDED: unverified(Reason.SURFACE_CROWDED),
    Shown.OTHER_CONTENT: unverified(Reason.OTHER_CONTENT),
    Shown.OTHER_SPELLING: unverified(Reason.OTHER_SPELLING),
    Shown.NOT_ASKED: unverified(Reason.NO_POSITIVE_CONTROL),
}


_READ_FAILURES = (Reason.CHECK_DENIED, Reason.CHECK_FAILED, Reason.BARRIER_NOT_PASSED, Reason.INTERNAL_ERROR)


class ForgetEvidence(Struct, frozen=True):
    surfaces: Mapping[str, Shown]
    """Every surface of the profile, `by_id` among them."""
    controls: Sequence[str]
    """The surfaces that showed the record before."""
    spellings: Mapping[str, Shown]
    missed: bool = False
    """The first read gave the exact sentinel, and nothing since has shown that the record existed."""
    awaiting_write: bool = False
    archives: Sequence[str] = ()
    """The surfaces that the vendor documents as outliving a delete."""
    sampled: Sequence[str] = ()
    """The surfaces that can only show that the record is left. They go with residue."""
    may_be_empty: Sequence[str] = ()
    """The surfaces of derived records, of which there may be none. They go with residue that no purge removes."""
    residue: bool = False
    soft: bool = False

    @property
    def survives(self) -> bool:
        """Whether another forget could help."""
        live = (shown for name, shown in self.surfaces.items() if name not in self.archives)
        return Shown.PRESENT in (*live, *self.spellings.values())


def judge_forget(evidence: ForgetEvidence) -> Judgement:
    by_id = evidence.surfaces.get(BY_ID, Shown.NOT_ASKED)
    if by_id is Shown.PRESENT and not evidence.soft:
        return Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)
    if evidence.awaiting_write:
        return pending(Reason.WRITE_NEVER_SEEN)
    if evidence.missed and not evidence.survives:
        return _judge_a_miss(evidence, by_id)
    doubts = _doubts(evidence, by_id)
    waiting = [doubt for doubt in doubts if doubt.verdict is Verdict.PENDING]
    return waiting[0] if waiting else worst([*doubts, *_copies(evidence)], default=VERIFIED)


def _judge_a_miss(evidence: ForgetEvidence, by_id: Shown) -> Judgement:
    """No read has ever shown the record. `absent` attests nothing, but each of its addresses must have answered."""
    if by_id not in (Shown.GONE, Shown.NO_BARRIER):
        return _DOUBTS[by_id]
    doubts = (_DOUBTS[each] for each in (Shown.FAILED, Shown.OTHER_SPELLING) if each in evidence.spellings.values())
    return next(doubts, ABSENT)


def _doubts(evidence: ForgetEvidence, by_id: Shown) -> list[Judgement]:
    doubts = [_DOUBTS[shown] for shown in (by_id, *_others(evidence)) if shown in _DOUBTS]
    silent = [name for name, shown in _proving(evidence).items() if shown is Shown.GONE]
    if not set(silent).issubset({*evidence.controls, *evidence.may_be_empty}):
        doubts.append(unverified(Reason.NO_POSITIVE_CONTROL))
    return doubts


def is_refused(judgement: Judgement, *, must_be_proved: bool) -> bool:
    """Whether the caller gets an error in place of the vendor's success."""
    return judgement.verdict is Verdict.VIOLATED or (must_be_proved and not is_clean(judgement))


def judge_repeat(now: Judgement, earlier: Judgement, *, ever_shown: bool) -> Judgement:
    """For a forget that found only the absence or the marker that an earlier one left.

    It had no text to look for, so as a rule it can prove no more than the earlier one did.
    """
    if earlier.reason is Reason.SOFT_DELETED:
        # That verdict was about the soft delete alone, which this forget has turned into a real one.
        return now
    if earlier.verdict is Verdict.VIOLATED or earlier.reason in _READ_FAILURES:
        # That failure is over, but the reads that it kept from being made cannot be made now.
        return worst([now, unverified(Reason.NO_POSITIVE_CONTROL)]) if ever_shown else now
    return worst([now, earlier])


_IN_STORAGE = {
    Shown.PRESENT: Judgement(Verdict.PARTIAL, Reason.COPY_REMAINS),
    Shown.FAILED: pending(Reason.STORAGE_UNUSABLE),
    Shown.UNCLEAR: unverified(Reason.STORAGE_UNUSABLE),
}


def with_storage(judgement: Judgement, stored: Iterable[Shown], *, residue_cleared: bool) -> Judgement:
    """`residue_kept` is given only when all else has been proved, so without the residue nothing is in doubt."""
    cleared = residue_cleared and judgement.reason is Reason.RESIDUE_KEPT
    doubts = [_IN_STORAGE[shown] for shown in stored if shown in _IN_STORAGE]
    if judgement.verdict is Verdict.PENDING:
        return judgement
    return worst([*doubts, VERIFIED if cleared else judgement])


def with_samples(judgement: Judgement, sampled: Mapping[str, bool]) -> Judgement:
    """An inherited verdict keeps its gaps: no purge proves a surface on which the record was never looked for."""
    return unverified(Reason.NO_POSITIVE_CONTROL) if judgement == VERIFIED and not all(sampled.values()) else judgement


def judge_expiry(judgement: Judgement, vendor_deadline: float | None, now: float) -> Judgement:
    """A vendor that holds the TTL too may remove the record between the first read and the others."""
    ran_out = vendor_deadline is not None and vendor_deadline <= now
    return ABSENT if ran_out and judgement.reason is Reason.NO_POSITIVE_CONTROL else judgement


def judge_sweep(
    outcomes: Mapping[Judgement, int], records: int, doubt: Reason | None
) -> tuple[Judgement, dict[Judgement, int]]:
    """The worst verdict, and the count of each. A record with no verdict, as after a crash, is not proved."""
    counts, missing = dict(outcomes), records - sum(outcomes.values())
    if missing > 0:
        counts[unverified(Reason.INTERNAL_ERROR)] = missing
    return worst([*counts, *([unverified(doubt)] if doubt else [])], default=ABSENT), counts


def _proving(evidence: ForgetEvidence) -> dict[str, Shown]:
    return {name: shown for name, shown in evidence.surfaces.items() if name not in evidence.sampled}


def _others(evidence: ForgetEvidence) -> list[Shown]:
    return [*_proving(evidence).values(), *evidence.spellings.values()]


def _copies(evidence: ForgetEvidence) -> list[Judgement]:
    showing = [name for name, shown in evidence.surfaces.items() if shown is Shown.PRESENT]
    copies = {
        Reason.SOFT_DELETED: evidence.soft,
        Reason.ALIAS_REMAINS: Shown.PRESENT in evidence.spellings.values(),
        Reason.COPY_REMAINS: any(name not in evidence.archives for name in showing),
        Reason.RESIDUE_KEPT: evidence.residue or bool(showing),
    }
    return [Judgement(Verdict.PARTIAL, reason) for reason, remains in copies.items() if remains]
