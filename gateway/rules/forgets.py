"""How a record is forgotten, and the verdict on its forget."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from gateway.rules.records import Mode
from gateway.rules.verdicts import ABSENT, VERIFIED, Judgement, Reason, Refusal, Verdict, pending, unverified, worst

BY_ID = "by_id"


class Graph(NamedTuple):
    """Whether a record is, or can become, referenced."""

    referenced: bool
    lazy: bool
    audit: bool
    content_addressed: bool
    index_complete: bool


def choose_mode(asked: Mode | None, graph: Graph) -> Mode:
    if asked in (Mode.TOMBSTONE, Mode.ERASE):
        return asked
    hazards = {
        "it is referenced": graph.referenced,
        "references may be made lazily": graph.lazy,
        "audits must resolve it": graph.audit,
        "the store deduplicates by content": graph.content_addressed,
        "the index may not know every reference": not graph.index_complete,
    }
    found = [hazard for hazard, holds in hazards.items() if holds]
    if found and asked is Mode.DELETE:
        raise Refusal(Reason.UNSAFE_FORGET, f"Ask for tombstone or erase, since {'; '.join(found)}.")
    return Mode.TOMBSTONE if found else Mode.DELETE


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
        return ABSENT if by_id in (Shown.GONE, Shown.NO_BARRIER) else _DOUBTS[by_id]
    doubts = [_DOUBTS[shown] for shown in (by_id, *_others(evidence)) if shown in _DOUBTS]
    waiting = next((doubt for doubt in doubts if doubt.verdict is Verdict.PENDING), None)
    if waiting is not None:
        return waiting
    if any(name not in evidence.controls for name, shown in evidence.surfaces.items() if shown is Shown.GONE):
        doubts.append(unverified(Reason.NO_POSITIVE_CONTROL))
    return worst([*doubts, *_copies(evidence)], default=VERIFIED)


def judge_repeat(now: Judgement, earlier: Judgement) -> Judgement:
    """For a forget that found only the absence or the marker that an earlier one left: it saw no text to look for."""
    if earlier.reason is Reason.SOFT_DELETED:
        return now
    if earlier.verdict is Verdict.VIOLATED:
        return worst([now, unverified(Reason.NO_POSITIVE_CONTROL)])
    return worst([now, earlier])


def _others(evidence: ForgetEvidence) -> list[Shown]:
    return [*evidence.surfaces.values(), *evidence.spellings.values()]


def _copies(evidence: ForgetEvidence) -> list[Judgement]:
    showing = [name for name, shown in evidence.surfaces.items() if shown is Shown.PRESENT]
    copies = {
        Reason.SOFT_DELETED: evidence.soft,
        Reason.ALIAS_REMAINS: Shown.PRESENT in evidence.spellings.values(),
        Reason.COPY_REMAINS: any(name not in evidence.archives for name in showing),
        Reason.RESIDUE_KEPT: evidence.residue or bool(showing),
    }
    return [Judgement(Verdict.PARTIAL, reason) for reason, remains in copies.items() if remains]
