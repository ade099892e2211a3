"""The decisions that a write leaves in the log."""

from typing import Any

from gateway.audit.decisions import Decision
from gateway.guards.write.job import Item, WriteJob, Written, describe
from gateway.rules.verdicts import Judgement, Reason, Refusal, Verdict, needs_operator
from gateway.rules.writes import Probe


def _asked(job: WriteJob, item: Item | None) -> dict[str, Any]:
    return {
        "caller": {name: value for name, value in job.caller.labels.items() if value},
        "actor": job.actor,
        "requested": item and describe(item.asked.placement, item.asked.ttl),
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
        details["resolved"] = describe(resolved.placement, resolved.remaining) | unshown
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


def about_reanimation(job: WriteJob, item: Item, record: str | None, judgement: Judgement) -> Decision:
    flagged = Judgement(judgement.verdict, Reason.REANIMATION)
    event = "text_reaffirmed" if job.reaffirm else "reanimation_flagged"
    return Decision(
        event, job.id, flagged, record, job.route, _asked(job, item), escalate=not job.reaffirm, in_ledger=True
    )
