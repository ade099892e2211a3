"""One privacy request for several tenants. Every route takes them as a repeated `tenant` in the query."""

from functools import partial
from typing import Any

from aiohttp import web

from gateway.admin.access import AdminError, visible_tenants
from gateway.admin.privacy import HoldBody
from gateway.admin.records import ActionBody, EraseBody, SelectionBody, read_body
from gateway.guards.tenant import Tenant
from gateway.operations.identity import Operator
from gateway.operations.operator import Erasure
from gateway.operations.together import certificate, erasure, requests
from gateway.operations.together.parts import Part, Work, parts_of
from gateway.rules.verdicts import Reason

routes = web.RouteTableDef()


async def _run(tenant: Tenant, work: Work[Any]) -> Any:
    return await work(tenant)


async def _parts(request: web.Request) -> list[Part]:
    names, visible = request.query.getall("tenant", []), visible_tenants(request)
    if unknown := [name for name in names if name not in visible]:
        raise AdminError(404, Reason.UNKNOWN_TENANT, f"There is no tenant {unknown[0]!r} for this admin token.")
    return await parts_of([partial(_run, visible[name]) for name in names])


def _operator(request: web.Request, body: ActionBody) -> Operator:
    if body.vendor_headers:
        cause = "One vendor's credential must not go to another. Give each tenant an upstream.service_credential."
        raise AdminError(400, Reason.MALFORMED_REQUEST, cause)
    return body.operator(request)


def _found(result: dict[str, Any] | None, lack: str) -> web.Response:
    if result is None:
        raise AdminError(404, "not_found", lack)
    return web.json_response(result)


@routes.post("/v1/together/exports")
async def post_export(request: web.Request) -> web.Response:
    """Takes a repeated `tenant` in the query, as all routes under `/v1/together` do. Gives one `decision`, whether the
    export is `complete`, and `parts`: for each `store` its export, or why it is `unreachable`.
    """
    parts, body = await _parts(request), await read_body(request, SelectionBody)
    return web.json_response(await requests.find(parts, _operator(request, body), body.asked))


@routes.post("/v1/together/holds")
async def post_hold(request: web.Request) -> web.Response:
    """Gives 201 with the one `id` that the hold has in every tenant, and its `parts`."""
    parts, body = await _parts(request), await read_body(request, HoldBody)
    placed = await requests.add_hold(parts, _operator(request, body), body.asked, body.reason)
    return web.json_response(placed, status=201)


@routes.post("/v1/together/holds/{hold}/release")
async def post_release(request: web.Request) -> web.Response:
    """Ends the hold in each tenant where it stands, and gives those `parts`."""
    parts, body = await _parts(request), await read_body(request, ActionBody)
    released = await requests.release_hold(parts, body.operator(request), request.match_info["hold"])
    return _found(released, "No such legal hold stands.")


@routes.post("/v1/together/erasures")
async def post_erasure(request: web.Request) -> web.Response:
    """Takes a selection, `reason` and `preview`. Gives 202 with one `decision`; for a preview, its `parts`."""
    parts, body = await _parts(request), await read_body(request, EraseBody)
    if body.record is not None:
        raise AdminError(400, Reason.MALFORMED_REQUEST, "A record lies in one tenant. For several, give a selection.")
    asked, operator = Erasure(reason=body.reason, **body.asked._asdict()), _operator(request, body)
    if body.preview:
        return web.json_response(await erasure.preview(parts, operator, asked))
    return web.json_response({"decision": await erasure.start(parts, operator, asked)}, status=202)


@routes.get("/v1/together/erasures/{decision}")
async def get_erasure(request: web.Request) -> web.Response:
    """Gives the `parts`, the worst `verdict` and its `reason`, the `counts` of all, whether all are `finished`, and
    whether any is `running`, which a stalled one is not.
    """
    return _found(
        await erasure.report(await _parts(request), request.match_info["decision"]), "There is no such erasure."
    )


@routes.post("/v1/together/erasures/{decision}/resume")
async def post_resume(request: web.Request) -> web.StreamResponse:
    """Makes each stalled part `running` until its next try has failed too. Gives the erasure."""
    await erasure.resume(await _parts(request), request.match_info["decision"])
    return await get_erasure(request)


@routes.get("/v1/together/erasures/{decision}/certificate")
async def get_certificate(request: web.Request) -> web.Response:
    """Gives one page as `html`, the worst `verdict` as it is now, and the `parts`."""
    found = await certificate.certificate(await _parts(request), request.match_info["decision"])
    return _found(found, "There is no such erasure, and no such search that found nothing.")
