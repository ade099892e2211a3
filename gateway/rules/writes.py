"""The verdict on one written record."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from gateway.rules.records import Version
from gateway.rules.scope import Labels, Placement, keeps
from gateway.rules.stored import Stored
from gateway.rules.verdicts import VERIFIED, Judgement, Reason, Verdict, unverified


class Origin(StrEnum):
    CREATED = "created"
    REPLACED = "replaced"
    UPDATED = "updated"
    MERGED = "merged"
    UNKNOWN = "unknown"


IfExists = Literal["replace", "update", "append", "ignore"]
"""What a vendor does with a write whose id is taken."""
OWN_WORK = (Origin.CREATED, Origin.REPLACED)
"""Only such a record may be deleted for a violation."""
PROVED = (Verdict.VERIFIED, Verdict.ENFORCED)


class Probe(StrEnum):
    NOT_NEEDED = "not_needed"
    DENIED = "denied"
    NOT_FOUND = "not_found"
    """Absent for the outsider, which may also mean denied: less confidence than an outright denial."""
    VISIBLE = "visible"
    INCONCLUSIVE = "inconclusive"


class Asked(Stored, kw_only=True):
    placement: Placement
    ttl: float | None = None
    """What the gateway will hold."""
    vendor_ttl: float | None = None
    """What the request told the vendor."""
    may_promote: bool = False


class Resolved(Stored, kw_only=True):
    """What a read-back showed. An echo never gets here."""

    placement: Placement | None = None
    shows_expiry: bool = False
    remaining: float | None = None
    """Seconds left by the store's own clock; None is for ever."""
    written_at: float | None = None
    """By the store's own clock."""
    age: float | None = None
    age_is_exact: bool = False
    """The reply gave the store's clock. A Date header has only whole seconds."""


class WriteEvidence(Struct, frozen=True):
    asked: Asked
    origin: Origin
    resolved: Resolved
    probe: Probe = Probe.NOT_NEEDED
    elapsed: float = 0.0
    """From when the write surely had landed until the read-back began."""
    skew: float = 0.0
    renews_to: float | None = None
    """The most that a read makes of the TTL that the vendor was told, where reads renew it."""
    may_widen: bool = False
    """The profile documents this widening, or a permitted `promote` ended in a permitted scope."""
    held_for: float | None = None
    """Seconds left on a deadline that the gateway holds for the older record of a merge."""


def judge_write(evidence: WriteEvidence) -> Judgement:
    violation = _scope_violation(evidence) or _ttl_violation(evidence)
    if violation is not None:
        merged = evidence.origin is Origin.MERGED
        return Judgement(Verdict.VIOLATED, Reason.MERGED_INTO_WIDER_RECORD if merged else violation)
    if evidence.origin is Origin.UNKNOWN:
        return unverified(Reason.OUTCOME_UNKNOWN)
    if evidence.probe is Probe.INCONCLUSIVE:
        return unverified(Reason.PROBE_INCONCLUSIVE)
    if _has_unchecked_scope(evidence):
        merged = evidence.origin is Origin.MERGED
        return (
            unverified(Reason.UNCLEAR_EVIDENCE) if merged else Judgement(Verdict.ENFORCED, Reason.SCOPE_HELD_BY_GATEWAY)
        )
    if evidence.asked.ttl is not None and not _vendor_expires_within(evidence, evidence.asked.ttl):
        return Judgement(Verdict.ENFORCED, Reason.TTL_HELD_BY_GATEWAY)
    return VERIFIED


def _has_unchecked_scope(evidence: WriteEvidence) -> bool:
    is_shown = evidence.resolved.placement is not None or evidence.probe is not Probe.NOT_NEEDED
    return bool(evidence.asked.placement.scope) and not is_shown


def _scope_violation(evidence: WriteEvidence) -> Reason | None:
    resolved = evidence.resolved.placement
    if resolved is not None and not evidence.may_widen and not keeps(evidence.asked.placement.scope, resolved.scope):
        return Reason.SCOPE_WIDENED
    return Reason.VISIBLE_TO_OUTSIDER if evidence.probe is Probe.VISIBLE else None


def _ttl_violation(evidence: WriteEvidence) -> Reason | None:
    asked, resolved = evidence.asked, evidence.resolved
    if evidence.origin is Origin.MERGED:
        return None if _older_record_ends_in_time(evidence) else Reason.TTL_LENGTHENED
    if asked.vendor_ttl is None or not resolved.shows_expiry:
        return None
    if _vendor_expires_within(evidence, evidence.renews_to or asked.vendor_ttl):
        return None
    return Reason.TTL_DROPPED if resolved.remaining is None else Reason.TTL_LENGTHENED


def _older_record_ends_in_time(evidence: WriteEvidence) -> bool:
    """It gets no new deadline from a write that is merged into it."""
    ttl = evidence.asked.ttl
    if ttl is None or _vendor_expires_within(evidence, ttl):
        return True
    return evidence.held_for is not None and evidence.held_for <= ttl + evidence.skew


def _vendor_expires_within(evidence: WriteEvidence, ttl: float) -> bool:
    remaining = evidence.resolved.remaining
    return remaining is not None and remaining <= ttl - evidence.elapsed + evidence.skew


def is_wider_than_asked(older: Version, asked: Asked, if_exists: IfExists, now: float, skew: float) -> bool:
    """Whether a record cannot take this write in. Its lifetime stays, and so does its scope if it ignores it."""
    if if_exists == "ignore" and not keeps(asked.placement.scope, older.placement.scope):
        return True
    ends = (at for at in (older.deadline, older.vendor_deadline) if at is not None)
    return asked.ttl is not None and not any(at <= now + asked.ttl + skew for at in ends)


def refine_origin(claimed: Origin, age: float | None, since_admission: float, skew: float) -> Origin:
    """Correct the vendor's claim by the record's age: one older than the write was not created by it."""
    if age is None or claimed not in (Origin.CREATED, Origin.UNKNOWN):
        return claimed
    return Origin.CREATED if age <= since_admission + skew else Origin.MERGED


def is_documented_widening(asked: Labels, resolved: Labels, may_drop: Collection[str]) -> bool:
    """Whether the resolved scope only lacks dimensions that the vendor is documented to leave off."""
    kept = {name: value for name, value in asked.items() if name in resolved or name not in may_drop}
    return bool(resolved) and len(kept) < len(asked) and keeps(kept, resolved)
