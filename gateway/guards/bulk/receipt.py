"""The end of a sweep: one verdict and one receipt, from the tally of its batches."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from gateway.audit.decisions import Decision, timestamp
from gateway.guards.facts import described
from gateway.guards.forget.job import LOST, SweepJob
from gateway.guards.forget.receipts import (
    HELD_ROWS,
    RESIDUE,
    SKIPPED,
    UNDER_STORAGE,
    event_for,
    proofs_in,
    receipt_claims,
)
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.coverage import as_claims
from gateway.rules.erasure_scan import ScanReport, as_claim
from gateway.rules.forget.verdicts import judge_sweep
from gateway.rules.own_copies import EXTERNAL_FILES, OwnCopies
from gateway.rules.verdicts import (
    ABSENT,
    VERIFIED,
    Judgement,
    Reason,
    Verdict,
    needs_operator,
    unverified,
    worst,
)

ROWS = "rows:"


def outcomes_in(tally: Mapping[str, int]) -> dict[Judgement, int]:
    named = {name.partition(" "): count for name, count in tally.items()}
    return {
        Judgement(Verdict(verdict), Reason(reason) if reason else None): count
        for (verdict, _, reason), count in named.items()
        if verdict in list(Verdict)
    }


def settle_sweep(
    txn: Transaction, tenant: Tenant, job: SweepJob, tally: dict[str, int], records: int
) -> tuple[Judgement, str]:
    terms = job.terms
    judgement, outcomes = _judge(job, tally, records)
    rows = {name.removeprefix(ROWS): count for name, count in tally.items() if name.startswith(ROWS)}
    # Rows that were there and are gone are something forgotten, too.
    judgement = VERIFIED if rows and judgement == ABSENT else judgement
    gaps = _gaps(job, tally)
    judgement = worst([judgement, *gaps])
    counts: Counter[str] = Counter()
    for outcome, count in outcomes.items():
        counts[outcome.verdict.value] += count
    summary: dict[str, Any] = {
        "mode": terms.mode,
        "scope": job.scope and tenant.profile.scope.for_logs(job.scope),
        "counts": counts,
        "followed_derived": job.follow and not job.only_pieces,
        **({"selection": described(tenant, job.criteria)} if job.criteria else {}),
        **({"rows": rows} if rows else {}),
    }
    claims = receipt_claims(terms, judgement, job.route) | summary | _coverage(tenant, job, tally, gaps)
    receipt = tenant.audit.issue_receipt(txn, job.id, claims)
    tenant.audit.append(txn, "receipt", {"decision": job.id, "receipt": receipt})
    details = {"cause": terms.cause.value, "actor": terms.actor, "stated_reason": terms.reason, **summary}
    decision = Decision(event_for(judgement), job.id, judgement, None, job.route, details, in_ledger=True)
    # Each record's own trouble has been escalated already.
    decision.escalate = needs_operator(judgement) and (job.doubt is not None or bool(job.gaps))
    tenant.audit.stage(txn, decision)
    SweepState(tenant.index, job.id).close(txn, txn.now + tenant.policy.forgets.retention + 60)
    return judgement, receipt


def _judge(job: SweepJob, tally: Mapping[str, int], records: int) -> tuple[Judgement, dict[Judgement, int]]:
    outcomes = outcomes_in(tally)
    at_least = sum(outcomes.values()) + tally.get(LOST, 0)
    return judge_sweep(outcomes, max(records - tally.get(SKIPPED, 0), at_least), job.doubt)


def _gaps(job: SweepJob, tally: Mapping[str, int]) -> list[Judgement]:
    """What the sweep lacks as a whole, whatever becomes of its records."""
    gaps = [] if job.doubt is None else [unverified(job.doubt)]
    if RESIDUE + HELD_ROWS in tally:
        gaps.append(Judgement(Verdict.PARTIAL, Reason.RESIDUE_KEPT))
    return gaps + [gap.judgement for gap in job.gaps]


def _after_the_scan(not_checked: list[str], scan: ScanReport) -> list[str]:
    has_all_bytes = bool(scan.files) and len(scan.files) == len(scan.tables)
    return [each for each in not_checked if each != UNDER_STORAGE or not has_all_bytes] + scan.unsearched


def _coverage(tenant: Tenant, job: SweepJob, tally: dict[str, int], gaps: list[Judgement]) -> dict[str, Any]:
    claims = proofs_in(tally)
    claims["asked_at"], claims["rechecks"] = timestamp(job.started), [*tenant.schedule.rechecks]
    claims["coverage_gap"] = worst(gaps) if gaps else None
    claims["not_covered"] = as_claims(job.gaps)
    claims["own_copies"] = job.own_copies
    if job.own_copies is OwnCopies.NOT_CHECKED:
        claims["not_checked"].append(EXTERNAL_FILES)
    if job.scan is not None:
        claims["scan"] = as_claim(job.scan)
        claims["not_checked"] = _after_the_scan(claims["not_checked"], job.scan)
    if job.roots:
        claims["named"] = [root.id for root in job.roots]
    if job.scopes:
        claims["not_checked"].append("records that neither the index nor any list within these rights knows of")
    if job.follow and not tenant.policy.references.index_complete:
        claims["not_checked"].append("derived records that the index has never seen")
    return claims
