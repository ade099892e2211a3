"""The receipt of a forget, and its log lines."""

from collections import Counter
from typing import Any

from gateway.audit.decisions import Decision, timestamp
from gateway.guards.forget.facts import tenant_facts
from gateway.guards.forget.job import ForgetJob
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import describe
from gateway.rules.forget.actions import Report
from gateway.rules.forget.context import unknown_listing
from gateway.rules.forget.phases import Accepted, Result
from gateway.rules.forget.request import Terms
from gateway.rules.forget.storage import left_after_storage
from gateway.rules.records import Mode, unique
from gateway.rules.verdicts import ABSENT, Judgement, Verdict, needs_operator, worst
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
UNDER_STORAGE = "freed pages, journals and write-ahead logs of the storage surfaces"


def event_for(judgement: Judgement) -> str:
    return _EVENTS.get(judgement.verdict, "forget_unverified")


def report(txn: Transaction, tenant: Tenant, job: ForgetJob, outcome: Report) -> str | None:
    """Gives the receipt. A record that was only found forgotten already has the earlier one."""
    attested = [result for result in outcome.results if result.accepted is not None or result.method is None]
    receipt = None
    if attested and job.terms.cause not in (Cause.EXPIRY, Cause.PURGE):
        judgement = worst((result.judgement for result in outcome.results), default=ABSENT)
        receipt = _issue_receipt(txn, tenant, job, judgement, attested)
    for result in outcome.results:
        tenant.audit.stage(txn, about_forget(tenant, job, result))
    if job.sweep is not None:
        for name, count in _tally(tenant, outcome).items():
            SweepState(tenant.index, job.sweep).count(txn, name, count)
    return receipt


def _issue_receipt(
    txn: Transaction, tenant: Tenant, job: ForgetJob, judgement: Judgement, results: list[Result]
) -> str:
    claims = receipt_claims(job.terms, judgement, job.route)
    claims["records"] = [_attest(tenant, job, result) for result in results]
    claims["not_checked"] += unique(*(_not_checked(tenant, result) for result in results))
    receipt = tenant.audit.issue_receipt(txn, job.id if job.sweep else job.terms.decision, claims)
    tenant.audit.append(txn, "receipt", {"decision": job.terms.decision, "receipt": receipt})
    return receipt


def _copy_until(record: Accepted | None) -> float | None:
    stone = record.before.entry.tombstone if record is not None and record.hidden else None
    return None if stone is None else stone.copy_until


def _residue(tenant: Tenant, result: Result) -> list[str]:
    kind, record = tenant.profile.kind(result.target.kind), result.accepted
    if record is None:
        return kind.residue
    held = [] if record.method.legal_hold is None else [HELD_COPY]
    return left_after_storage(record, kind.storage, kind.residue) + held


def _not_checked(tenant: Tenant, result: Result) -> list[str]:
    kind, record = tenant.profile.kind(result.target.kind), result.accepted
    if record is None:
        return kind.unchecked
    unchecked, stone = kind.unchecked, record.before.entry.standing
    if listing := unknown_listing(tenant_facts(tenant).kinds[kind.name], record.before.labels_for(record.target)):
        unchecked.append(f"{listing}, since nothing says which scope the record is in")
    if stone is not None:
        unchecked += map(only_sampled, stone.sampled)
    under_storage = [UNDER_STORAGE] if record.after.stored else []
    return left_after_storage(record, kind.storage, unique(unchecked)) + under_storage


def _tally(tenant: Tenant, outcome: Report) -> Counter[str]:
    """What a sweep's one receipt counts, in place of listing every record."""
    tally = Counter({SKIPPED: outcome.skipped})
    for result in outcome.results:
        verdict, reason = result.judgement
        tally[f"{verdict} {reason or ''}".strip()] += 1
        tally.update(f"{RESIDUE}{what}" for what in _residue(tenant, result))
        tally.update(f"unchecked:{what}" for what in _not_checked(tenant, result))
        if result.accepted is not None:
            tally.update(_proofs(tenant, result.accepted))
    return tally


def _proofs(tenant: Tenant, record: Accepted) -> list[str]:
    proofs = [f"surfaces:{name}" for name in record.after.everywhere]
    proofs.append(f"barriers:{describe(record.acknowledgement, tenant.lag.bound)['type']}")
    if until := _copy_until(record):
        proofs.append(f"sealed_copies_until:{timestamp(until // 3600 * 3600 + 3600)}")
    return proofs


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


def _evidence(tenant: Tenant, record: Accepted | None) -> dict[str, Any]:
    if record is None:
        return {"barrier": None, "surfaces": [], "spellings": {}}
    evidence = {
        "barrier": describe(record.acknowledgement, tenant.lag.bound),
        "surfaces": [
            {"name": name, "showed_it_before": name in record.before.controls, "after": shown}
            for name, shown in record.after.everywhere.items()
        ],
        "spellings": record.after.spellings,
    }
    return evidence | {"equal_text_in": record.after.equal_texts} if record.after.equal_texts else evidence


def _mode(job: ForgetJob, result: Result) -> Mode:
    return (job.terms.mode or Mode.TOMBSTONE) if result.method is None else result.method.mode


def _attest(tenant: Tenant, job: ForgetJob, result: Result) -> dict[str, Any]:
    until = _copy_until(result.accepted)
    return {
        "id": result.target.id,
        "verdict": result.judgement.verdict,
        "reason": result.judgement.reason,
        "mode": _mode(job, result),
        "at_vendor": result.method and result.method.at_vendor,
        "identified_by": tenant.profile.identities[result.target.kind],
        **_evidence(tenant, result.accepted),
        "known_residue": _residue(tenant, result),
        "sealed_copy_until": until and timestamp(until),
    }


def about_forget(tenant: Tenant, job: ForgetJob, result: Result) -> Decision:
    terms, judgement = job.terms, result.judgement
    if result.repeated:
        event = "forget_repeated"
    else:
        event = "record_expired" if terms.cause is Cause.EXPIRY else event_for(judgement)
    details = {
        "cause": str(terms.cause),
        "mode": None if terms.cause.is_late else str(_mode(job, result)),
        "actor": terms.actor,
        "stated_reason": terms.reason,
        "tombstone": result.tombstone,
        **_evidence(tenant, result.accepted),
        "attempts": 0 if result.accepted is None else result.accepted.attempts,
    }
    escalate = needs_operator(judgement) and not result.repeated
    is_routine = result.repeated or terms.cause is Cause.EXPIRY
    decision = Decision(event, terms.decision, judgement, result.target.id, job.route, details, escalate=escalate)
    decision.in_ledger = escalate or not is_routine
    return decision
