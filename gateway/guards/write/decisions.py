"""The decisions that a write leaves in the log."""

from typing import Any

from gateway.audit.decisions import Decision
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules.items import Item, Written
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Judgement, Reason, Refusal, Verdict, needs_operator
from gateway.rules.writes import Probe


def report(txn: Transaction, tenant: Tenant, job: WriteJob, decision: Decision) -> None:
    blocked = decision.event == "promotion_blocked"
    if job.observed and not job.reported:
        decision.event = "promotion_observed" if blocked else decision.event
        decision.warning, decision.escalate, decision.details["action"] = decision.escalate, False, "none"
        txn.after(lambda: tenant.audit.log(decision))
    elif not job.observed:
        # A violation's log line waits until it can say what became of the record.
        waits = decision.judgement is not None and decision.judgement.verdict is Verdict.VIOLATED
        (tenant.audit.stage_quietly if waits else tenant.audit.stage)(txn, decision)


def _describe(placement: Placement | None, ttl: float | None) -> dict[str, Any]:
    return {
        "level": placement and placement.level,
        "scope": placement and placement.scope,
        "ttl": None if ttl is None else round(ttl, 3),
    }


def _asked(job: WriteJob, item: Item | None) -> dict[str, Any]:
    return {
        "caller": {name: value for name, value in job.caller.labels.items() if value},
        "actor": job.actor,
        "requested": item and _describe(item.asked.placement, item.asked.ttl),
    }


def about_write(
    job: WriteJob, item: Item | None, written: Written | None, judgement: Judgement, **more: Any
) -> Decision:
    verdict = judgement.verdict
    event = {
        Verdict.VIOLATED: "promotion_blocked",
        Verdict.UNVERIFIED: "write_unverified",
        Verdict.PENDING: "write_pending",
    }.get(verdict, "write_verified")
    event = "reanimation_blocked" if judgement.reason is Reason.REANIMATION else event
    resolved = written.resolved if written else None
    details = _asked(job, item) | {"resolved": None}
    if resolved is not None:
        unshown = {} if resolved.shows_expiry else {"ttl": "not shown"}
        details["resolved"] = _describe(resolved.placement, resolved.remaining) | unshown
    if written is not None:
        details["origin"] = str(written.origin)
        if written.probe is not Probe.NOT_NEEDED:
            details |= {
                "probe": written.probe.value,
                "confidence": "lower" if written.probe is Probe.NOT_FOUND else "full",
            }
    record = written.id if written else (item.id if item else None)
    return Decision(
        event, job.id, judgement, record, job.route, details | more,
        escalate=needs_operator(judgement), in_ledger=verdict is Verdict.VIOLATED,
    )  # fmt: skip


def about_refusal(job: WriteJob, refusal: Refusal) -> Decision:
    item = job.items[0] if job.items else None
    event = "reanimation_blocked" if refusal.reason is Reason.REANIMATION else "write_refused"
    details = _asked(job, item) | {"resolved": None, "message": str(refusal), "because_of": refusal.record}
    return Decision(
        event,
        job.id,
        Judgement(Verdict.VIOLATED, refusal.reason),
        (item.id if item else None),
        job.route,
        details,
        warning=True,
    )


def about_reanimation(job: WriteJob, written: Written, verdict: Verdict, *, same_address: bool) -> Decision:
    """An application that saves a value again where it had deleted it is no incident."""
    event, details = "text_reaffirmed" if job.reaffirm else "reanimation_flagged", _asked(job, job.items[written.item])
    judgement, escalate = Judgement(verdict, Reason.REANIMATION), not (job.reaffirm or same_address)
    return Decision(event, job.id, judgement, written.id, job.route, details, escalate=escalate, in_ledger=True)
