"""Retention: a job that comes round, finds what is too old, and lets it expire.

So an old record ends as one with a TTL does: hidden at once, deleted only where `match` condemns it, with no copy kept.
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.bulk.matches import Found
from gateway.guards.entries import adopt, save_entry, store_entry
from gateway.guards.evidence import observation_of, placement_in
from gateway.guards.facts import facts_of
from gateway.guards.forget.job import late_forget
from gateway.guards.forget.legal_holds import holds_in, standing_holds
from gateway.guards.jobs import Job, Run, enqueue
from gateway.guards.reconciler import withdraw_verdict
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.operations.missing_indexes import require_no_missing_index
from gateway.operations.privacy.survey import Walk
from gateway.policy.privacy import RetentionRule
from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.lifecycle import awaits_a_choice
from gateway.rules.match import MatchKind, Observation, is_behind, match
from gateway.rules.records import Entry
from gateway.rules.selections import Conditions, Criteria, hold_on, meets, owned_part
from gateway.rules.verdicts import Refusal, is_clean, unverified
from gateway.vendors.calls.caller import Caller

_JOB = "retention"
_BATCH = 100
_MOST_IN_A_PASS = 10_000
_IDS_SHOWN = 20


class RetentionJob(Job, kw_only=True):
    type: Literal["retention"]


class _Old(NamedTuple):
    found: Found
    seen: Observation


def hasten_retention(txn: Transaction) -> None:
    if txn.job_field(_JOB, "owner") == "":
        txn.hasten_job(_JOB)


async def schedule_retention(tenant: Tenant, *, wanted: bool) -> None:
    """At each start and reload, since the rules may be new. A pass that is running is left to run."""

    def change(txn: Transaction) -> None:
        if not wanted:
            txn.drop_job(_JOB)
        elif not txn.job_field(_JOB, "owner"):
            enqueue(txn, tenant, RetentionJob(type="retention", id=_JOB, started=txn.now), txn.now)

    waits = pauses(0.5, 10.0)
    while True:
        try:
            return await tenant.index.transact(change)
        except IndexUnavailable:
            await asyncio.sleep(next(waits))


async def apply_retention(run: Run[RetentionJob]) -> None:
    policy = run.tenant.policy
    # Crashes far apart must not add up to the end of all retention.
    run.job.crashes = 0
    rules = policy.retention if await _knows_every_hold(run.tenant) else []
    more = [await _apply(run, rule) for rule in rules]
    wait = 0.0 if any(more) else policy.retention_interval
    await run.reschedule(lambda txn, _job: txn.now + wait if policy.retention else None)


async def _knows_every_hold(tenant: Tenant) -> bool:
    try:
        await require_no_missing_index(tenant)
    except IndexUnavailable:
        raise
    except Refusal as refusal:
        judgement = unverified(refusal.reason)
        await tenant.audit.record(Decision("retention_skipped", new_id(), judgement, route=_JOB, escalate=True))
        return False
    return True


async def _apply(run: Run[RetentionJob], rule: RetentionRule) -> bool:
    """True if it has stopped early, and another pass would find more."""
    tenant, caller, before = run.tenant, run.tenant.late(Caller()), run.tenant.now() - rule.max_age
    scope = owned_part(tenant.profile.scope.flatten(rule.scope), tenant.owns)
    criteria = Criteria(scopes=[scope] if scope else [], conditions=Conditions(type=rule.type, before=before))
    walk, holds, old = Walk(tenant, caller, criteria, from_policy=True), await standing_holds(tenant), list[_Old]()
    held = 0
    # Read first and delete after, since a delete would shift the pages.
    async for found in walk.found():
        if found.read is not None and hold_on(holds, found.facts):
            held += 1
        elif (seen := await _sighting_of(tenant, caller, criteria.conditions, found)) is not None:
            old.append(_Old(found, seen))
            if len(old) >= _MOST_IN_A_PASS and not tenant.observing:
                break
    expired = 0
    for at in range(0, 0 if tenant.observing else len(old), _BATCH):
        job, count = await run.commit(partial(_expire, tenant, caller, before, old[at : at + _BATCH]))
        expired, waits = expired + count, pauses(0.02, 1.0)
        while await tenant.queue.sealed(job) is not None:
            await asyncio.sleep(next(waits))
    if old or held or walk.doubt:
        details = {"scope": rule.scope, "type": rule.type, "max_age": rule.max_age, "too_old": len(old)}
        details |= {"expired": expired, "held": held}
        event = "retention_observed" if tenant.observing else "retention_applied"
        judgement = unverified(walk.doubt) if walk.doubt else None
        sample = {"sample": [each.found.target.id for each in old[:_IDS_SHOWN]]}
        decision = Decision(event, new_id(), judgement, None, _JOB, details | sample, in_ledger=expired > 0)
        await tenant.audit.record(replace(decision, escalate=walk.doubt is not None))
    return expired > 0 and (len(old) >= _MOST_IN_A_PASS or walk.doubt is not None)


async def _sighting_of(tenant: Tenant, caller: Caller, conditions: Conditions, found: Found) -> Observation | None:
    """A list that shows other than what the index expects may be stale, so then a read by id must agree."""
    entry, listed, target = found.entry, found.record, found.target
    if listed is None or found.read is None:
        return None
    seen = observation_of(tenant, listed, found.read)
    if entry is None or (not entry.gone and match(seen, entry, tenant.lag).includes(entry.current)):
        return seen
    read = await tenant.vendor.get(listed.kind, target.id, caller.acting_as(target.labels))
    if (record := read.record) is None or (record.key, record.content) != (listed.key, listed.content):
        return None
    is_old = meets(conditions, facts_of(tenant, entry, target.labels, record, found.resolved))
    seen = observation_of(tenant, record, read, by_id=True)
    # What a forget is known to have left behind is that forget's to deal with.
    stone = entry.standing
    is_back = stone is not None and (is_clean(stone.judgement) or awaits_a_choice(entry))
    is_news = stone is None or is_back or match(seen, entry, tenant.lag).kind is MatchKind.FOREIGN
    return seen if is_old and is_news else None


def _expire(
    tenant: Tenant, caller: Caller, before: float, batch: Sequence[_Old], txn: Transaction, _job: Job
) -> tuple[str, int]:
    holds, entries = holds_in(txn, tenant), dict[str, Entry]()
    for old in batch:
        key, entry = old.found.target.key, txn.entry(old.found.target.key)
        if entry != old.found.entry or txn.lock(key) is not None or hold_on(holds, old.found.facts):
            continue
        if entry is not None and _may_be_newer(tenant, entry, old.seen, before, txn.now):
            continue
        entry = _with_its_version(txn, tenant, old, entry)
        if (current := entry.current) is not None and not entry.gone:
            current.deadline, current.slides_by = min(current.deadline or txn.now, txn.now), None
            store_entry(txn, tenant, key, entries.setdefault(key, entry))
        elif (stone := entry.standing) is not None:
            # Forgotten text has come back. It is hidden already, and only the rule gives the right to delete it.
            if match(old.seen, entry, tenant.lag).kind is MatchKind.FOREIGN:
                versions.add(entry, replace(versions.foreign(old.seen, entry.placement), condemned=True))
            if not awaits_a_choice(entry):
                withdraw_verdict(txn, tenant, entry, stone)
            owner = caller.acting_as(old.found.target.labels)
            save_entry(txn, tenant, key, entry, owner)
            enqueue(
                txn, tenant, late_forget(tenant, Cause.RETENTION, {key: entry}, owner, _JOB, stone.decision), txn.now
            )
    job = late_forget(tenant, Cause.EXPIRY, entries, caller, _JOB)
    job.terms = replace(job.terms, reason=_JOB)
    if entries:
        enqueue(txn, tenant, job, txn.now)
    return job.id, len(entries)


def _may_be_newer(tenant: Tenant, entry: Entry, seen: Observation, before: float, now: float) -> bool:
    """Whether the record may have been written since the version that was read."""
    written = (
        max(each.since, each.acknowledgement.at if each.acknowledgement else 0) for each in entry.versions if each.write
    )
    in_doubt = any(each.may_land(now) for each in entry.versions)
    return in_doubt or max(written, default=0) > before or is_behind(seen, seen, entry, tenant.lag)


def _with_its_version(txn: Transaction, tenant: Tenant, old: _Old, entry: Entry | None) -> Entry:
    """An expiry deletes only what the index knows."""
    found, seen = old
    assert found.record is not None
    resolved = found.resolved and found.resolved.placement
    placement = resolved or placement_in(tenant, found.record, found.target.labels)
    if entry is not None and match(seen, entry, tenant.lag).kind is MatchKind.FOREIGN:
        adopt(txn, tenant, found.target.key, entry, seen, placement)
    elif entry is None or (entry.current is None and not entry.gone):
        entry = entry or Entry(id=found.record.id, kind=found.record.kind.name)
        versions.add(entry, versions.foreign(seen, placement))
    return entry
