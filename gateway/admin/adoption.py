"""Backfill and drain."""

import asyncio
import contextlib
from typing import Any

import msgspec
from aiohttp import web
from pydantic import Field

from gateway.admin.access import AdminError, tenant_of
from gateway.admin.records import ActionBody, read_body
from gateway.operations.adoption.backfill import backfill_status, start_backfill
from gateway.operations.adoption.drain import Drain
from gateway.rules.verdicts import Refusal

routes = web.RouteTableDef()
_HEARTBEAT = 10.0


class BackfillBody(ActionBody):
    scopes: list[dict[str, str]] = Field(default_factory=list, max_length=1000)


class DrainBody(ActionBody):
    preview: bool = False


@routes.post("/v1/tenants/{tenant}/backfills")
async def post_backfill(request: web.Request) -> web.Response:
    """Takes `scopes`, a list of maps. Starts or rejoins a backfill, and gives 202 with `decision` and `resumed`."""
    tenant, body = tenant_of(request), await read_body(request, BackfillBody)
    return web.json_response(await start_backfill(tenant, body.operator(request), body.scopes), status=202)


@routes.get("/v1/tenants/{tenant}/backfills/{decision}")
async def get_backfill(request: web.Request) -> web.Response:
    """Gives its progress and, for seven days after the end, its report."""
    status = await backfill_status(tenant_of(request), request.match_info["decision"])
    if status is None:
        raise AdminError(404, "not_found", "There is no such backfill.")
    return web.json_response(status)


@routes.post("/v1/tenants/{tenant}/drains")
async def post_drain(request: web.Request) -> web.StreamResponse:
    """Takes `preview`. Gives a JSON line for each finding, and blank ones to keep the connection alive. The last line
    has `finished` or `error`; only `finished` says that there are no more.
    """
    tenant, body = tenant_of(request), await read_body(request, DrainBody)
    drain = Drain(tenant, body.operator(request), preview=body.preview)
    response = web.StreamResponse(headers={"Content-Type": "application/jsonl"})
    await response.prepare(request)
    heartbeat = asyncio.create_task(_keep_alive(response))
    try:
        with contextlib.suppress(ConnectionError):
            await _report(drain, response)
    finally:
        heartbeat.cancel()
    return response


async def _report(drain: Drain, response: web.StreamResponse) -> None:
    last: dict[str, Any] = {"finished": True, "decision": drain.decision}
    try:
        async for finding in drain.findings():
            await response.write(msgspec.json.encode(finding) + b"\n")
    except Refusal as refusal:
        last = {"error": {"code": refusal.reason, "message": str(refusal)}}
    await response.write(msgspec.json.encode(last) + b"\n")


async def _keep_alive(response: web.StreamResponse) -> None:
    """Waiting for jobs can take longer than a client or a load balancer puts up with silence."""
    with contextlib.suppress(ConnectionError):
        while True:
            await asyncio.sleep(_HEARTBEAT)
            await response.write(b"\n")
