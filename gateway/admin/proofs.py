"""What an auditor takes away: public keys, receipts and the ledger."""

from collections.abc import AsyncIterator

from aiohttp import web

from gateway.admin.access import TENANTS, AdminError, tenant_of
from gateway.admin.records import ActionBody, read_body
from gateway.audit.ledger import export
from gateway.index.steps import IndexUnavailable
from gateway.operations.archive import trim_ledger
from gateway.policy.durations import parse_duration
from gateway.rules.verdicts import Reason

routes = web.RouteTableDef()


class TrimBody(ActionBody):
    checkpoint: str


@routes.get("/.well-known/jwks.json")
async def get_keys(request: web.Request) -> web.Response:
    """Gives the public keys for receipts and ledgers."""
    return web.json_response(request.app[TENANTS].keyring.jwks())


@routes.get("/v1/tenants/{tenant}/receipts/{decision}")
async def get_receipts(request: web.Request) -> web.Response:
    """Gives the latest `receipt`, and the `earlier` ones."""
    receipts = await tenant_of(request).audit.trail.receipts(request.match_info["decision"])
    if not receipts:
        raise AdminError(404, "not_found", "That decision has no receipt, or not yet.")
    return web.json_response({"receipt": receipts[-1], "earlier": receipts[:-1]})


@routes.get("/v1/tenants/{tenant}/ledger", allow_head=False)
async def get_ledger(request: web.Request) -> web.StreamResponse:
    """Gives the ledger with its checkpoints, as JSON Lines."""
    tenant = tenant_of(request)
    return await _stream(request, export(tenant.audit, tenant.now()))


@routes.get("/v1/tenants/{tenant}/ledger/archivable", allow_head=False)
async def get_archivable(request: web.Request) -> web.StreamResponse:
    """Gives the part of the ledger that was signed more than `keep` ago (default: `forgets.retention`), or nothing."""
    tenant = tenant_of(request)
    try:
        keep = parse_duration(request.query.get("keep", tenant.policy.forgets.retention))
    except ValueError as error:
        raise AdminError(400, Reason.MALFORMED_REQUEST, f"keep: {error}.") from None
    now = tenant.now()
    return await _stream(request, export(tenant.audit, now, now - keep))


@routes.post("/v1/tenants/{tenant}/ledger/trims")
async def post_trim(request: web.Request) -> web.Response:
    """Takes a `checkpoint`, and drops the entries that it signs for good. Save them first."""
    tenant, body = tenant_of(request), await read_body(request, TrimBody)
    return web.json_response(await trim_ledger(tenant, body.operator(request).signature, body.checkpoint))


async def _stream(request: web.Request, lines: AsyncIterator[bytes]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/jsonl"})
    try:
        async for line in lines:
            await response.prepare(request)
            await response.write(line)
    except IndexUnavailable:
        if not response.prepared or request.transport is None:
            raise
        # A clean end could pass for a whole, shorter ledger.
        request.transport.close()
    return response
