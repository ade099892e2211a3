"""Erasures as operators see them: what was asked, how far each has come, and its verdict as it is now."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from gateway.audit.decisions import timestamp
from gateway.guards.bulk.receipt import outcomes_in
from gateway.guards.tenant import Tenant
from gateway.index.erasures import erasure_requests, verdict_changes
from gateway.index.stalls import stall_of
from gateway.index.sweeps import SweepState
from gateway.operations.operator import claims_in, erasure_status
from gateway.rules.erasures import VerdictChange, judge_now
from gateway.rules.verdicts import PENDING, Judgement, Reason, Verdict, unverified

Report = dict[str, Any]


async def erasure_report(tenant: Tenant, decision: str) -> Report | None:
    """None if there is no such erasure. `verdict`, `reason` and `counts` are today's; `signed` has the receipt's."""
    if (status := await erasure_status(tenant, decision)) is None:
        return None
    tally = await SweepState(tenant.index, decision).tally()
    report = status | {"listed": "listed" in tally, "stalled": None, "signed": None, "came_back": 0}
    report["not_covered"] = []
    if not status["finished"]:
        if stall := await stall_of(tenant.index, decision):
            report["stalled"] = {"since": timestamp(stall.since), "cause": stall.cause}
        return report | _in_words(PENDING, outcomes_in(tally))
    if status["receipt"] is None:
        # A client's bulk forget that was called off.
        return report | _in_words(unverified(Reason.OUTCOME_UNKNOWN), {})
    return report | await _since_the_receipt(tenant, claims_in(status["receipt"]), outcomes_in(tally))


async def _since_the_receipt(tenant: Tenant, claims: Mapping[str, Any], outcomes: Mapping[Judgement, int]) -> Report:
    signed, counted = _judgement(claims["verdict"], claims["reason"]), Counter(outcomes)
    # The receipt also counts the records that a crash left without a verdict.
    counted[unverified(Reason.INTERNAL_ERROR)] += max(sum(claims["counts"].values()) - counted.total(), 0)

    later = map(claims_in, await tenant.audit.trail.receipts(claims["decision"]))
    withdrawals = [each for each in later if "withdrawn_verdict" in each]
    # An index from before changes were noted has only these receipts to tell of them.
    changes = {
        tenant.profile.key_of(each["records"][0]["id"]): VerdictChange(
            Judgement(Verdict(each["withdrawn_verdict"] or Verdict.PENDING)), unverified(Reason.RESURRECTED)
        )
        for each in withdrawals
    }
    changes |= await verdict_changes(tenant.index, claims["decision"])

    # Where the receipt does not say, a record's bad verdict may stand in front of a gap, and so it must last.
    stated = claims.get("coverage_gap", signed)
    gap = _judgement(*stated) if stated else None
    return {
        **_in_words(*judge_now(signed, counted, changes.values(), gap)),
        "signed": {name: claims[name] for name in ("verdict", "reason", "counts")} | {"time": timestamp(claims["iat"])},
        "came_back": len(withdrawals),
        "not_covered": claims.get("not_covered", []),
    }


def _judgement(verdict: str, reason: str | None) -> Judgement:
    return Judgement(Verdict(verdict), Reason(reason) if reason else None)


def judgement_in(report: Mapping[str, Any]) -> Judgement:
    return _judgement(report["verdict"], report["reason"])


def _in_words(judgement: Judgement, outcomes: Mapping[Judgement, int]) -> Report:
    counts: Counter[str] = Counter()
    for outcome, count in outcomes.items():
        counts[outcome.verdict.value] += count
    verdict, reason = judgement
    return {
        "verdict": verdict.value,
        "reason": reason and reason.value,
        "meaning": reason and reason.meaning,
        "counts": dict(counts),
    }


async def list_erasures(tenant: Tenant, about: str, before: str | None, limit: int) -> Report:
    """Newest first, after the erasure `before`. `about` is part of a subject, a scope's value or a record's id."""
    found: list[Report] = []
    passed, wanted = before is None, about.casefold()
    async with aclosing(erasure_requests(tenant.index)) as requests:
        async for request in requests:
            if passed and any(wanted in name.casefold() for name in _names_in(request)):
                found.append(request)
            passed = passed or request["decision"] == before
            if len(found) > limit:
                break
    page = found[:limit]
    reports = await asyncio.gather(*(erasure_report(tenant, request["decision"]) for request in page))
    return {
        "erasures": [request | report for request, report in zip(page, reports, strict=True) if report is not None],
        "older": page[-1]["decision"] if len(found) > limit else None,
    }


def _names_in(request: Mapping[str, Any]) -> list[str]:
    selection = request["selection"]
    if selection is None:
        return [request["record"]]
    if selection["subject"] is not None:
        return [selection["subject"]]
    return [value for scope in selection["scopes"] for value in scope.values()]


async def erasure_of(tenant: Tenant, decision: str) -> Report | None:
    """The erasure that has this decision's id, with what was asked."""
    if (report := await erasure_report(tenant, decision)) is None:
        return None
    if report["receipt"] is not None:
        return request_in(claims_in(report["receipt"])) | report
    async with aclosing(erasure_requests(tenant.index)) as requests:
        async for request in requests:
            if request["decision"] == decision:
                return request | report
    return None


def request_in(claims: Mapping[str, Any]) -> Report:
    """What a receipt says was asked. A client's own bulk forget has a scope, and no selection."""
    of_a_client = {"subject": None, "scopes": [claims["scope"]]} if claims.get("scope") else None
    return {
        "time": claims.get("asked_at"),
        "record": ", ".join(claims.get("named", ())) or None,
        "selection": claims.get("selection") or of_a_client,
        "actor": claims["actor"],
        "stated_reason": claims["stated_reason"],
    }
