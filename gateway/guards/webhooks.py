"""Telling a tenant's webhook of escalations: one durable job, one call at a time, signed as Standard Webhooks."""

import asyncio
import base64
import contextlib
import hmac
import html
import ssl
from functools import cache
from typing import Any, Literal

import httpx
import orjson

from gateway.audit import metrics
from gateway.audit.decisions import new_id
from gateway.audit.logs import log
from gateway.guards.escalations import open_escalations
from gateway.guards.jobs import Job, Run
from gateway.index.transaction import Transaction
from gateway.policy.tenant import Webhook

QUIET = 10.0
"""After a delivery, further escalations are gathered for so many seconds."""
_TIMEOUT = 10.0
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
    if job.body is None and webhook and (found := await open_escalations(tenant, job.escalations)):
        job.body = orjson.dumps(_FORMATS[webhook.format](tenant.name, found)).decode()
        await run.commit(lambda _txn: None)
    if webhook and job.body and (failure := await _post(webhook, job.delivery or "", job.body, tenant.now())):
        job.failures += 1
        metrics.webhook_calls(tenant.name, "failed").inc()
        about = {"tenant": tenant.name, "delivery": job.delivery, "cause": failure, "attempts": job.failures}
        if tenant.now() < job.started + _GIVE_UP_AFTER:
            log.warning("webhook_failed", **about)
            await run.defer(tenant.now() + min(0.5 * 2**job.failures, _LONGEST_PAUSE))
            return
        log.error("webhook_abandoned", **about)
    elif webhook and job.body:
        metrics.webhook_calls(tenant.name, "delivered").inc()
    job.delivery, job.escalations, job.body, job.failures = None, [], None, 0
    await run.defer(tenant.now() + QUIET)


async def _take_up(run: Run[WebhookJob]) -> bool:
    """Move unsent escalations into the job, or end the job if there are none."""
    store, job = run.tenant.audit.escalations, run.job

    def require_none(txn: Transaction) -> None:
        if store.has_unsent(txn):
            raise _MoreToSend

    while not (unsent := await store.unsent(_MOST_PER_CALL)):
        with contextlib.suppress(_MoreToSend):
            await run.finish(require_none)
            return False
    job.delivery, job.escalations, job.started = new_id(), unsent, run.tenant.now()
    await run.commit(lambda txn: store.take_unsent(txn, unsent))
    return True


def _as_json(tenant: str, escalations: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "memwarden.escalations", "tenant": tenant, "escalations": escalations}


def _for_slack(tenant: str, escalations: list[dict[str, Any]]) -> dict[str, Any]:
    lines = [f"memwarden: tenant {tenant} needs attention"]
    for each in escalations:
        where = f" on {each['route']}" if each["route"] else ""
        record = f"record {each['record'][:80]!r}, " if each["record"] else ""
        lines.append(f"• {each['reason']}{where} ({each['count']} so far). {each['meaning']}")
        lines.append(f"   Latest: {record}memwarden explain {each['decision']}")
    # Slack reads <...> as a mention or a link even with markup off.
    text = html.escape("\n".join(lines), quote=False)
    return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


_FORMATS = {"json": _as_json, "slack": _for_slack}


def _signature(secret: str, signed: str) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        with contextlib.suppress(ValueError):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    return "v1," + base64.b64encode(hmac.digest(key, signed.encode(), "sha256")).decode()


@cache
def _trusted() -> ssl.SSLContext:
    return ssl.create_default_context()


async def _post(webhook: Webhook, delivery: str, body: str, now: float) -> str | None:
    """The cause of a failure. It never quotes the URL, which is a secret."""
    headers = {"Content-Type": "application/json", "Webhook-Id": delivery, "Webhook-Timestamp": str(int(now))}
    if webhook.secret is not None:
        headers["Webhook-Signature"] = _signature(webhook.secret.get_secret_value(), f"{delivery}.{int(now)}.{body}")
    tls = await asyncio.to_thread(_trusted)
    try:
        async with (
            asyncio.timeout(_TIMEOUT),
            httpx.AsyncClient(verify=tls, trust_env=False, follow_redirects=False, timeout=None) as client,
            client.stream("POST", webhook.url.get_secret_value(), content=body, headers=headers) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        return type(error).__name__
