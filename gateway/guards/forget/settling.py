"""Committing the verdicts of a forget, with its receipt."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from gateway.audit.decisions import Decision, timestamp
from gateway.guards.forget.checking import is_current
from gateway.guards.forget.hiding import bar_text, note_doubts, texts_of
from gateway.guards.forget.job import Cause, ForgetJob, Plan, Target, Terms
from gateway.guards.jobs import Job, Run
from gateway.guards.schedule import save_entry
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.barriers import describe
from gateway.rules.forgets import BY_ID, Shown, judge_repeat
from gateway.rules.records import Entry, State, unique, with_versions
from gateway.rules.text import is_marker
from gateway.rules.verdicts import (
    ABSENT,
    SUPERSEDED,
    Judgement,
    Reason,
    Verdict,
    give_up,
    needs_operator,
    unverified,
    worst,
)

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


def event_for(judgement: Judgement) -> str:
    return _EVENTS.get(judgement.verdict, "forget_unverified")


def settle(txn: Transaction, run: Run[ForgetJob]) -> tuple[Judgement, str | None]:
    """The worst verdict, and the receipt."""
    tenant, job = run.tenant, run.job
    outcomes = [(target, outcome) for target in job.targets if (outcome := _settle_one(txn, run, target)) is not None]
    note_doubts(txn, run)
    reported = [(target, outcome) for target, outcome in outcomes if target.plan not in (Plan.REPEAT, Plan.UNREACHABLE)]
    doubts = [unverified(job.terms.doubt)] if job.terms.doubt else []
    judgement = worst([*(outcome for _, outcome in outcomes), *doubts], default=ABSENT)
    if job.container:
        details = {"actor": job.terms.actor, "scope": job.terms.within, "records": len(outcomes)}
        whole = Decision(event_for(judgement), job.terms.decision, judgement, None, job.route, details, in_ledger=True)
        tenant.audit.stage(txn, replace(whole, escalate=bool(doubts)))
    receipt = None
    if reported and job.terms.cause not in (Cause.EXPIRY, Cause.PURGE):
        claims = receipt_claims(job.terms, judgement, job.route)
        claims["records"] = [_attest(tenant, target, outcome) for target, outcome in reported]
        claims["not_checked"] += unique(*(tenant.profile.kind(target.kind).not_checked for target, _ in reported))
        receipt = tenant.audit.issue_receipt(txn, job.id if job.sweep else job.terms.decision, claims)
        tenant.audit.append(txn, "receipt", {"decision": job.terms.decision, "receipt": receipt})
    tallies: Counter[str] = Counter()
    for target, outcome in outcomes:
        tenant.audit.stage(txn, about_forget(tenant, job, target, outcome))
        if job.sweep is not None:
            tallies[f"{outcome.verdict} {outcome.reason or ''}".strip()] += 1
            tallies.update(_proofs(tenant, target))
    for name, count in tallies.items():
        SweepState(tenant.index, job.sweep or "").count(txn, name, count)
    return judgement, receipt


def _proofs(tenant: Tenant, target: Target) -> list[str]:
    """What a sweep's one receipt counts, in place of listing every record."""
    barrier = target.mark and describe(target.mark, tenant.policy.upstream.replication_bound)["type"]
    return [
        *(f"surfaces:{name}" for name in target.shown),
        *([f"barriers:{barrier}"] if barrier else []),
        *([f"sealed_copies_until:{timestamp(target.copy_until // 3600 * 3600 + 3600)}"] if target.copy_until else []),
        *(f"unchecked:{what}" for what in tenant.profile.kind(target.kind).not_checked),
    ]


def proofs_in(tally: dict[str, int]) -> dict[str, Any]:
    groups: dict[str, dict[str, int]] = {"surfaces": {}, "barriers": {}, "sealed_copies_until": {}, "unchecked": {}}
    for name, count in tally.items():
        group, _, member = name.partition(":")
        if group in groups:
            groups[group][member] = count
    return {
        "surfaces": groups["surfaces"],
        "barriers": groups["barriers"],
        "sealed_copy_until": max(groups["sealed_copies_until"], default=None),
        "not_checked": [*NEVER_CHECKED, *groups["unchecked"]],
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


def _settle_one(txn: Transaction, run: Run[ForgetJob], target: Target) -> Judgement | None:
    tenant, job = run.tenant, run.job
    judgement = give_up(target.judgement)
    if target.plan is Plan.REPEAT:
        return target.judgement
    if target.plan is Plan.SKIP:
        if judgement.reason is not Reason.OTHER_CONTENT:
            return None
        if job.is_late:
            adopt_other_content(txn, tenant, target.key, target.control.prints[0], job)
        return judgement
    if target.plan is Plan.UNREACHABLE and not job.is_late:
        if target.only_as_indexed:
            return Judgement(Verdict.PARTIAL, Reason.DERIVED_REMAINS)
        return unverified(target.control.trouble or Reason.CHECK_DENIED)
    if not target.hidden:
        return judgement
    run.wait_for_others(txn, target.key)
    entry = txn.entry(target.key)
    if entry is None or entry.tombstone is None or not is_current(txn, job, target):
        return (
            Judgement(Verdict.PARTIAL, Reason.ALIAS_REMAINS) if _orphans_an_alias(tenant, target, entry) else SUPERSEDED
        )
    stone = entry.tombstone
    if target.earlier is not None and (target.control.missed or is_marker(target.control.content)):
        judgement = judge_repeat(judgement, target.earlier)
    entry.prints = with_versions(entry.prints, texts_of(tenant, target))
    entry.spellings = tuple(name for name in unique(entry.spellings, target.spellings) if name != entry.id)
    entry.position = (target.mark and target.mark.position) or entry.position
    if entry.state is State.DELETED and _has_left(target):
        # Not before: an erasure of its source finds a record that is still there by its references.
        entry.references = ()
    stone.judgement, stone.checked_at, stone.blind = judgement, txn.now, stone.blind and not entry.prints
    stone.settled_at = (
        txn.now
        if job.terms.cause is not Cause.RECHECK or not needs_operator(judgement)
        else stone.settled_at or txn.now
    )
    stone.at_vendor = target.at_vendor if target.mark is not None else stone.at_vendor
    save_entry(txn, tenant, target.key, entry, job.caller_for(target))
    bar_text(txn, tenant, job, target, entry)
    if target.plan is Plan.FORGET and txn.landing(target.key) is not None:
        txn.put_landing(target.key, None)
    return judgement


def _has_left(target: Target) -> bool:
    shown = (*target.shown.values(), *target.shown_as.values())
    return target.shown.get(BY_ID) in (Shown.GONE, Shown.NO_BARRIER) and Shown.PRESENT not in shown


def _orphans_an_alias(tenant: Tenant, target: Target, entry: Entry | None) -> bool:
    """A new write of the id does not replace what an old alias may still give."""
    key_of = tenant.profile.key_of
    taken_over = {target.key, *map(key_of, entry.spellings if entry else ())}
    return any(
        key_of(name) not in taken_over and target.shown_as.get(name) is not Shown.GONE for name in target.spellings
    )


def adopt_other_content(txn: Transaction, tenant: Tenant, key: str, fingerprint: str, job: Job) -> None:
    """Content written around the gateway is a new generation: it is served, and has no deadline."""
    old, landing = txn.entry(key), txn.landing(key)
    # A write through the gateway whose reply was lost may have made it, and will then claim it.
    if old is None or (landing is not None and landing.until > txn.now):
        return
    entry = Entry(state=State.LIVE, id=old.id, generation="", since=txn.now, kind=old.kind, prints=(fingerprint,))
    entry.buried, entry.buried_until = old.prints, txn.now + tenant.burial(old.kind)
    txn.drop_copy(key)
    save_entry(txn, tenant, key, entry, job.caller)


def _surfaces(target: Target) -> list[dict[str, Any]]:
    controls = target.control.surfaces
    return [
        {"name": name, "showed_it_before": name in controls, "after": shown} for name, shown in target.shown.items()
    ]


def _attest(tenant: Tenant, target: Target, outcome: Judgement) -> dict[str, Any]:
    return {
        "id": target.id,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "mode": target.mode,
        "at_vendor": target.at_vendor,
        "barrier": target.mark and describe(target.mark, tenant.policy.upstream.replication_bound),
        "surfaces": _surfaces(target),
        "spellings": target.shown_as,
        "known_residue": tenant.profile.kind(target.kind).residue,
        "sealed_copy_until": target.copy_until and timestamp(target.copy_until),
    }


def about_forget(tenant: Tenant, job: ForgetJob, target: Target, outcome: Judgement) -> Decision:
    terms, trouble = job.terms, needs_operator(outcome)
    event = event_for(outcome)
    if target.plan is Plan.REPEAT:
        event, trouble = "forget_repeated", False
    elif target.plan is Plan.SKIP and job.is_late:
        event, trouble = "other_content_kept", False
    elif terms.cause is Cause.EXPIRY:
        event = "record_expired"
    details = {
        "cause": str(terms.cause),
        "mode": None if job.is_late else str(target.mode),
        "actor": terms.actor,
        "stated_reason": terms.reason,
        "tombstone": target.tombstone if target.hidden or target.plan is Plan.REPEAT else None,
        "barrier": target.mark and describe(target.mark, tenant.policy.upstream.replication_bound),
        "surfaces": _surfaces(target),
        "spellings": target.shown_as,
        "attempts": target.sent,
    }
    routine = target.plan is Plan.REPEAT or terms.cause is Cause.EXPIRY
    return Decision(
        event,
        terms.decision,
        outcome,
        target.id,
        job.route,
        details,
        escalate=trouble,
        in_ledger=trouble or not routine,
    )
