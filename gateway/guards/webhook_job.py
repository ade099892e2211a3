"""Telling a tenant's webhook of escalations: one durable job, one call at a time."""

import contextlib
from typing import Literal

import msgspec

from gateway.audit import metrics
from gateway.audit.decisions import new_id
from gateway.audit.escalations import open_escalations
from gateway.audit.logs import log
from gateway.audit.webhooks import FORMATS, post
from gateway.guards.jobs import Job, Run
from gateway.index.transaction import Transaction
from gateway.policy.tenant import Webhook

QUIET = 10.0
"""After a delivery, further escalations are gathered for so many seconds."""
_LONGEST_PAUSE = 600.0
_GIVE_UP_AFTER = 86400.0
_MOST_PER_CALL = 20


class WebhookJob(Job, kw_only=True):
    type: Literal["webhook"]
    delivery: str | None = None
    """The id of the call in progress, the same on each attempt."""
    escalations: list[str] = []
    body: str | None = None
    failures: int = 0


class _MoreToSend(Exception):
    pass


async def call_webhook(run: Run[WebhookJob]) -> None:
    tenant, job, webhook = run.tenant, run.job, run.tenant.policy.webhook
    if job.delivery is None and not await _take_up(run):
        return
    if job.body is None and webhook and (found := await open_escalations(tenant.audit.escalations, job.escalations)):
        job.body = msgspec.json.encode(FORMATS[webhook.format](tenant.name, found)).decode()
        await run.commit()
    if webhook and job.body and not await _deliver(run, webhook, job.body):
        return
    job.delivery, job.escalations, job.body, job.failures = None, [], None, 0
    await run.defer(tenant.now() + QUIET)


async def _deliver(run: Run[WebhookJob], webhook: Webhook, body: str) -> bool:
    """False if it has failed, and is to be tried again."""
    tenant, job = run.tenant, run.job
    failure = await post(webhook, job.delivery or "", body, tenant.now())
    metrics.webhook_calls(tenant.name, "failed" if failure else "delivered").inc()
    if not failure:
        return True
    job.failures += 1
    about = {"tenant": tenant.name, "delivery": job.delivery, "cause": failure, "attempts": job.failures}
    if tenant.now() >= job.started + _GIVE_UP_AFTER:
        log.error("webhook_abandoned", **about)
        return True
    log.warning("webhook_failed", **about)
    await run.defer(tenant.now() + min(0.5 * 2**job.failures, _LONGEST_PAUSE))
    return False


async def _take_up(run: Run[WebhookJob]) -> bool:
    """Move unsent escalations into the job, or end the job if there are none."""
    store, job = run.tenant.audit.escalations, run.job

    def require_none(txn: Transaction, _job: WebhookJob) -> None:
        if store.has_unsent(txn):
            raise _MoreToSend

    while not (unsent := await store.unsent(_MOST_PER_CALL)):
        with contextlib.suppress(_MoreToSend):
            await run.finish(require_none)
            return False
    job.delivery, job.escalations, job.started = new_id(), unsent, run.tenant.now()
    await run.commit(lambda txn, _job: store.take_unsent(txn, unsent))
    return True
