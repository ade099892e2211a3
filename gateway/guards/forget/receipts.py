"""Committing the verdicts of a forget, with its receipt and its log lines."""

from collections import Counter
from typing import Any

from gateway.audit.decisions import Decision, timestamp
from gateway.guards.entries import save_entry, store_entry
from gateway.guards.forget.job import ForgetJob, Terms
from gateway.guards.forget.storage import judge_storage, left_after_storage
from gateway.guards.forget.surfaces import unknown_listing
from gateway.guards.forget.tombstones import STATES, note_forgotten_text
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import describe
from gateway.rules.forgets import Shown, has_left, judge_expiry, judge_repeat, with_samples
from gateway.rules.plans import Plan, Source
from gateway.rules.records import Entry, Mode, State, Tombstone, unique
from gateway.rules.targets import Target
from gateway.rules.verdicts import (
    ABSENT,
    Judgement,
    Reason,
    Verdict,
    give_up,
    needs_operator,
    unverified,
    worst,
)
from gateway.vendors.profile.kinds import only_sampled

NEVER_CHECKED = (
    "disks, backups and logs inside the vendor",
    "traffic that goes around the gateway",
    "paraphrases of the text",
    "copies that an application has made elsewhere",
)
_EVENTS = {
    Verdict.VERIFIED: "forget_verified",
    Verdict.ABSENT: "forget_absent",
    Verdict.PARTIAL: "forget_partial",
    Verdict.PENDING: "forget_pending",
    Verdict.VIOLATED: "forget_failed",
}
SKIPPED = "skipped"
HELD_COPY = "a sealed copy in the gateway, until a legal hold is released"
HELD_ROWS = "rows of a storage surface that a legal hold keeps"
RESIDUE = "residue:"
_UNDER_STORAGE = "freed pages, journals and write-ahead logs of the storage surfaces"


def event_for(judgement: Judgement) -> str:
    return _EVENTS.get(judgement.verdict, "forget_unverified")


def own_entry(txn: Transaction, job: ForgetJob, target: Target) -> Entry | None:
    """None once a later write or forget has taken the record over."""
    txn.wait_for_others(target.key, job.id)
    entry = txn.entry(target.key)
    return entry if entry is not None and entry.standing is not None and entry.standing.job == job.id else None


def settle(txn: Transaction, tenant: Tenant, job: ForgetJob) -> tuple[Judgement, str | None]:
    """The worst verdict, and the receipt."""
    outcomes = [(each, outcome) for each in job.targets if (outcome := _settle_one(txn, tenant, job, each)) is not None]
    reported = [(target, outcome) for target, outcome in outcomes if target.active or target.hidden]
    judgement, receipt = worst((outcome for _, outcome in outcomes), default=ABSENT), None
    if reported and job.terms.cause not in (Cause.EXPIRY, Cause.PURGE):
        claims = receipt_claims(job.terms, judgement, job.route)
        claims["records"] = [_attest(tenant, target, outcome) for target, outcome in reported]
        claims["not_checked"] += unique(*(_not_checked(tenant, target) for target, _ in reported))
        receipt = tenant.audit.issue_receipt(txn, job.id if job.sweep else job.terms.decision, claims)
        tenant.audit.append(txn, "receipt", {"decision": job.terms.decision, "receipt": receipt})
    tally = Counter({SKIPPED: len(job.targets) - len(outcomes)})
    for target, outcome in outcomes:
        tenant.audit.stage(txn, about_forget(tenant, job, target, outcome))
        tally.update([f"{outcome.verdict} {outcome.reason or ''}".strip(), *_proofs(tenant, target)])
    for name, count in tally.items() if job.sweep is not None else ():
        SweepState(tenant.index, job.sweep or "").count(txn, name, count)
    return judgement, receipt


def _settle_one(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> Judgement | None:
    """None for a record that turned out not to be part of the forget."""
    if target.plan in (Plan.SKIP, Plan.ADOPT, Plan.RENEW):
        if target.legal_hold is not None and job.terms.cause is Cause.BLOCKED:
            return unverified(Reason.LEGAL_HOLD)
        overtaken = target.doubt in (Reason.OTHER_CONTENT, Reason.SUPERSEDED) and not job.is_late
        return unverified(target.doubt) if target.doubt and overtaken else None
    if target.plan is Plan.REPEAT:
        if job.terms.cause is Cause.OPERATOR:
            _vouch_again(txn, tenant, job, target)
        return target.judgement
    judgement = give_up(target.judgement) if target.acknowledgement is not None else _judge_the_unsent(job, target)
    if target.hidden and (entry := own_entry(txn, job, target)) is not None and entry.tombstone is not None:
        if target.earlier is not None:
            judgement = judge_repeat(judgement, target.earlier, ever_shown=bool(entry.tombstone.controls))
            no_stronger = job.terms.mode in (None, Mode.TOMBSTONE, target.earlier_mode)
            asks_no_more = job.terms.cause is Cause.REQUEST and no_stronger
            target.plan = Plan.REPEAT if asks_no_more and judgement == target.earlier else target.plan
            judgement = with_samples(give_up(judge_storage(tenant, target, judgement)), entry.tombstone.sampled)
        elif not target.missed:
            sampled = (name for name, each in tenant.profile.kind(target.kind).surfaces.items() if each.sampled)
            entry.tombstone.sampled = {name: target.shown.get(name) is Shown.GONE for name in sampled}
        if not job.is_late and target.plan is not Plan.REPEAT:
            _vouch(entry.tombstone, job.terms.decision)
        if job.terms.cause is Cause.EXPIRY and entry.current is not None:
            judgement = judge_expiry(judgement, entry.current.vendor_deadline, txn.now)
        _note_the_verdict(txn, job, target, entry, entry.tombstone, judgement)
        save_entry(txn, tenant, target.key, entry, job.caller_for(target))
        if not job.is_late and len(target.texts) > 1:
            note_forgotten_text(txn, tenant, job, target)
    return judgement


def _vouch(stone: Tombstone, decision: str) -> None:
    """So that a withdrawal reaches this decision too. A client's mere repeat stands on the first."""
    stone.later_decisions += () if decision in stone.decisions else (decision,)


def _vouch_again(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> None:
    txn.wait_for_others(target.key, job.id)
    if (entry := txn.entry(target.key)) and entry.standing and entry.standing.decision == target.tombstone:
        _vouch(entry.standing, job.terms.decision)
        store_entry(txn, tenant, target.key, entry)


def _judge_the_unsent(job: ForgetJob, target: Target) -> Judgement:
    if target.plan is Plan.UNREACHABLE and target.source is Source.INDEXED and not job.is_late:
        return Judgement(Verdict.PARTIAL, Reason.DERIVED_REMAINS)
    if target.doubt is not None or not job.is_late:
        return unverified(target.doubt or Reason.CHECK_DENIED)
    # Late work that was not let to delete what it saw, or saw nothing to delete.
    return Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT) if target.plan is Plan.UNREACHABLE else ABSENT


def _note_the_verdict(
    txn: Transaction, job: ForgetJob, target: Target, entry: Entry, stone: Tombstone, judgement: Judgement
) -> None:
    if stone.state is State.MISSED and entry.versions:
        stone.state = STATES[target.mode]
    if stone.state is State.DELETED and has_left(target.shown, target.shown_as):
        # Not before: an erasure of its source finds a record that is still there by its references.
        entry.references = ()
    # A recheck that fails again does not start the rechecks over.
    fails_again = job.terms.cause in (Cause.RECHECK, Cause.RETRY) and needs_operator(judgement)
    stone.settled_at = stone.settled_at if fails_again and stone.settled_at else txn.now
    stone.judgement, stone.checked_at, stone.controls = judgement, txn.now, unique(stone.controls, target.controls)
    if target.acknowledgement is not None:
        stone.acknowledgement, stone.at_vendor = target.acknowledgement, target.at_vendor
    target.entry = entry


def _copy_until(target: Target) -> float | None:
    return target.entry.tombstone.copy_until if target.hidden and target.entry.tombstone else None


def _residue(tenant: Tenant, target: Target) -> list[str]:
    kind = tenant.profile.kind(target.kind)
    return left_after_storage(kind, target, kind.residue) + ([HELD_COPY] if target.legal_hold and target.active else [])


def _not_checked(tenant: Tenant, target: Target) -> list[str]:
    kind, stone = tenant.profile.kind(target.kind), target.entry.standing
    listing = unknown_listing(kind, target)
    unlisted = [f"{listing}, since nothing says which scope the record is in"] if listing else []
    unchecked = unique(kind.unchecked, unlisted, map(only_sampled, stone.sampled if stone else ()))
    return left_after_storage(kind, target, unchecked) + ([_UNDER_STORAGE] if target.stored else [])


def _proofs(tenant: Tenant, target: Target) -> list[str]:
    """What a sweep's one receipt counts, in place of listing every record."""
    until = _copy_until(target)
    return [
        *(f"surfaces:{name}" for name in target.shown | target.stored | target.archived),
        *([f"barriers:{describe(target.acknowledgement, tenant.lag.bound)['type']}"] if target.acknowledgement else []),
        *([f"sealed_copies_until:{timestamp(until // 3600 * 3600 + 3600)}"] if until else []),
        *(f"{RESIDUE}{what}" for what in _residue(tenant, target)),
        *(f"unchecked:{what}" for what in _not_checked(tenant, target)),
    ]


def proofs_in(tally: dict[str, int]) -> dict[str, Any]:
    def group(prefix: str) -> dict[str, int]:
        return {name.partition(":")[2]: count for name, count in tally.items() if name.startswith(f"{prefix}:")}

    return {
        "surfaces": group("surfaces"),
        "barriers": group("barriers"),
        "sealed_copy_until": max(group("sealed_copies_until"), default=None),
        "known_residue": sorted(group("residue")),
        "not_checked": [*NEVER_CHECKED, *sorted(group("unchecked"))],
    }


def receipt_claims(terms: Terms, judgement: Judgement, route: str | None) -> dict[str, Any]:
    return {
        "decision": terms.decision,
        "verdict": judgement.verdict,
        "reason": judgement.reason,
        "cause": terms.cause,
        "actor": terms.actor,
        "stated_reason": terms.reason,
        "route": route,
        "not_checked": list(NEVER_CHECKED),
    }


def _evidence(tenant: Tenant, target: Target) -> dict[str, Any]:
    return {
        "barrier": target.acknowledgement and describe(target.acknowledgement, tenant.lag.bound),
        "surfaces": [
            {"name": name, "showed_it_before": name in target.controls, "after": shown}
            for name, shown in (target.shown | target.stored | target.archived).items()
        ],
        "spellings": target.shown_as,
    }


def _attest(tenant: Tenant, target: Target, outcome: Judgement) -> dict[str, Any]:
    until = _copy_until(target)
    return {
        "id": target.id,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "mode": target.mode,
        "at_vendor": target.at_vendor,
        **_evidence(tenant, target),
        "known_residue": _residue(tenant, target),
        "sealed_copy_until": until and timestamp(until),
    }


def about_forget(tenant: Tenant, job: ForgetJob, target: Target, outcome: Judgement) -> Decision:
    terms, repeated = job.terms, target.plan is Plan.REPEAT
    event = "forget_repeated" if repeated else "record_expired" if terms.cause is Cause.EXPIRY else event_for(outcome)
    details = {
        "cause": str(terms.cause),
        "mode": None if job.is_late else str(target.mode),
        "actor": terms.actor,
        "stated_reason": terms.reason,
        "tombstone": target.tombstone if target.hidden or repeated else None,
        **_evidence(tenant, target),
        "attempts": target.sent,
    }
    doubt, routine = needs_operator(outcome) and not repeated, repeated or terms.cause is Cause.EXPIRY
    decision = Decision(event, terms.decision, outcome, target.id, job.route, details, escalate=doubt)
    decision.in_ledger = doubt or not routine
    return decision
