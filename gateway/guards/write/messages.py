"""The raw messages of a write with a TTL. Mem0 keeps them for its next prompts, even if it makes no record of them."""

import asyncio
from collections import Counter
from typing import Literal

from gateway import ambient
from gateway.audit.decisions import Decision, new_id
from gateway.guards.deletes import authority_without_a_record, purge_rows
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.jobs import Job, Run, enqueue
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.scope import Labels
from gateway.rules.selections import Facts, hold_on
from gateway.vendors.storage.surface import Row, SavedMessage

_LOOK_AGAIN_IF_HELD = 600.0
_ROUNDING = 0.002


class MessagesJob(Job, kw_only=True):
    """It is due at the write's deadline. `started` is when the write began."""

    type: Literal["messages"]
    scope: Labels
    fingerprints: list[str]
    ended: float
    deadline: float


def expire_messages_later(txn: Transaction, tenant: Tenant, write: WriteJob) -> None:
    """The messages of one write have the same scope and TTL."""
    asked = write.items[0].asked if write.items and write.items[0].extracts else None
    if asked is None or asked.ttl is None or write.observed or not tenant.storage:
        return
    job = MessagesJob(
        type="messages",
        id=new_id(),
        started=write.started,
        scope=asked.placement.labels,
        fingerprints=[fingerprint for item in write.items for fingerprint in item.fingerprints],
        ended=_end_of(write) or txn.now,
        deadline=write.started + asked.ttl,
    )
    enqueue(txn, tenant, job, job.deadline)


def _end_of(write: WriteJob) -> float | None:
    """When the vendor had done with it. None if it never said so."""
    if write.acknowledgement is None or write.is_queued:
        return write.refused_at
    return write.acknowledgement.done_at or write.acknowledgement.at


async def expire_messages(run: Run[MessagesJob]) -> None:
    tenant, job = run.tenant, run.job
    if (authority := authority_without_a_record(tenant, Cause.EXPIRY, job.deadline)) is None:
        return await run.defer(job.deadline)
    if tenant.observing or hold_on(await standing_holds(tenant), Facts([job.scope])):
        return await run.defer(tenant.now() + _LOOK_AGAIN_IF_HELD)
    # A storage surface is a file on this machine, whose clock need not be the index's.
    purged, ahead = 0, ambient.wall_time() - tenant.now()
    since, until = job.started + ahead - _ROUNDING, job.ended + ahead + _ROUNDING
    for storage in tenant.storage:
        messages = await asyncio.to_thread(storage.messages_in, job.scope, until)
        if rows := _own_rows(tenant, job, [each for each in messages if each.saved_at >= since]):
            await purge_rows(storage, rows, authority)
            purged += len(rows)
    details = {"scope": tenant.profile.scope.for_logs(job.scope), "counts": {"rows": purged}}
    decision = Decision("messages_expired", job.id, details=details)
    return await run.finish(lambda txn, _job: tenant.audit.stage(txn, decision) if purged else None)


def _own_rows(tenant: Tenant, job: MessagesJob, messages: list[SavedMessage]) -> list[Row]:
    """Only those saved while the write was with the vendor, since the same words may have been sent with no TTL."""
    unmatched, rows = Counter(job.fingerprints), []
    for message in messages:
        fingerprint = tenant.fingerprints.of_text(message.text) or ""
        if unmatched[fingerprint] > 0:
            unmatched[fingerprint] -= 1
            rows.append(message.row)
    return rows
