"""Open escalations: list, acknowledge, retry, keep."""

from typing import Any

from aiohttp import web
from pydantic import Field

from gateway.admin.access import AdminError, tenant_of
from gateway.admin.records import ActionBody, read_body
from gateway.audit.escalations import open_escalations
from gateway.guards.tenant import Tenant
from gateway.operations.escalations import acknowledge, keep, retry
from gateway.rules.verdicts import Reason

routes = web.RouteTableDef()
_ONE = "/v1/tenants/{tenant}/escalations/{escalation}"


class ActionWithNote(ActionBody):
    note: str | None = Field(default=None, max_length=1000)


async def _named(request: web.Request) -> tuple[Tenant, dict[str, Any]]:
    tenant, wanted = tenant_of(request), request.match_info["escalation"]
    for escalation in await open_escalations(tenant.audit.escalations):
        if escalation["id"] == wanted:
            return tenant, escalation
    raise AdminError(404, "not_found", "There is no such open escalation. It may have been acknowledged.")


@routes.get("/v1/tenants/{tenant}/escalations")
async def get_escalations(request: web.Request) -> web.Response:
    """Gives `escalations`, each with `id`, `reason`, `route`, `meaning`, `advice`, `can_keep`, `count`, `first`,
    `last`, and the latest `event`, `verdict`, `decision` and `record`.
    """
    return web.json_response({"escalations": await open_escalations(tenant_of(request).audit.escalations)})


@routes.get(_ONE)
async def get_escalation(request: web.Request) -> web.Response:
    """Gives one of them, with its latest 1,000 `records`."""
    tenant, escalation = await _named(request)
    return web.json_response(escalation | {"records": await tenant.audit.escalations.records(escalation["id"])})


@routes.post(f"{_ONE}/acknowledge")
async def post_acknowledgement(request: web.Request) -> web.Response:
    """Takes a `note`. Closes it, and gives the `decision` in the ledger."""
    (tenant, escalation), body = await _named(request), await read_body(request, ActionWithNote)
    return web.json_response({"decision": await acknowledge(tenant, body.operator(request), escalation, body.note)})


@routes.post(f"{_ONE}/retry")
async def post_retry(request: web.Request) -> web.Response:
    """Gives 202, with the `decision` and the counts `forgetting_again`, `hastened` and `nothing_to_retry`.
    `about_erasure` says what will help if an erasure is stalled, or has missed records.
    """
    (tenant, escalation), body = await _named(request), await read_body(request, ActionBody)
    if tenant.observing:
        message = (
            "This tenant is in observe mode, where the gateway changes nothing at the vendor. Enforce, then retry."
        )
        raise AdminError(422, Reason.ROUTE_FORBIDDEN, message)
    return web.json_response(await retry(tenant, body.operator(request), escalation), status=202)


@routes.post(f"{_ONE}/keep")
async def post_keep(request: web.Request) -> web.Response:
    """For the reasons `resurrected`, `expiry_unreadable` and `may_be_another_write`: serves the records again. Gives
    the `decision` and the counts `kept` and `nothing_to_keep`.
    """
    (tenant, escalation), body = await _named(request), await read_body(request, ActionBody)
    return web.json_response(await keep(tenant, body.operator(request), escalation))
