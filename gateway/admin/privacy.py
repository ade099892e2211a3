"""Access requests, legal holds and certificates."""

import json

from aiohttp import web
from pydantic import Field

from gateway.admin.access import ON_EVERY_REPLY, AdminError, tenant_of
from gateway.admin.records import ActionBody, SelectionBody, read_body
from gateway.operations.privacy.access import Export
from gateway.operations.privacy.certificate import certificate
from gateway.operations.privacy.doubts import list_doubts, settle_doubt
from gateway.operations.privacy.erasures import list_erasures
from gateway.operations.privacy.holds import add_hold, list_holds, release_hold
from gateway.rules.verdicts import Refusal

routes = web.RouteTableDef()
_ERASURES_PER_PAGE = 20


class HoldBody(SelectionBody):
    reason: str = Field(max_length=256)


class SettlementBody(ActionBody):
    doubt: str = Field(max_length=128)
    reason: str = Field(max_length=256)
    should_purge: bool = Field(default=False, alias="purge")
    at_most: int | None = None


@routes.post("/v1/tenants/{tenant}/exports")
async def post_export(request: web.Request) -> web.StreamResponse:
    """Of a selection: its `records` whole, its `rows` in storage surfaces, the search's `verdict` and `reason`,
    `not_covered`, `incomplete`, `out_of_reach` and `near`.
    If nothing is found, also a `receipt`, and its `decision` has a certificate. The reply is streamed, with each
    record on a line of its own and all the rest on the last line. One that fails on the way is cut off.

    A POST, so that no text is in a URL, and a read-only token gets no memories.
    """
    tenant, body = tenant_of(request), await read_body(request, SelectionBody)
    export = Export(tenant, body.operator(request), body.asked)
    response = web.StreamResponse(headers={"Content-Type": "application/json", **ON_EVERY_REPLY})
    try:
        await _write_export(export, request, response)
    except (Refusal, ConnectionError):
        if not response.prepared:
            raise
        if request.transport is not None:
            request.transport.close()
    return response


async def _write_export(export: Export, request: web.Request, response: web.StreamResponse) -> None:
    """The reply begins with the first record, so that a failure before then has its own status."""
    opening = '{"records": [\n'
    async for part in export.parts():
        for record in part:
            separator = ",\n" if response.prepared else opening
            await response.prepare(request)
            await response.write(f"{separator}{json.dumps(record)}".encode())
    summary = json.dumps(await export.summary()).removeprefix("{")
    separator = "\n" if response.prepared else opening
    await response.prepare(request)
    await response.write(f"{separator}], {summary}\n".encode())


@routes.post("/v1/tenants/{tenant}/doubts")
async def post_doubts(request: web.Request) -> web.Response:
    """Gives the `doubts` that keep erasures `partial`, each with its `ids`. It changes nothing.

    A POST, since it may need the vendor's credential.
    """
    tenant, body = tenant_of(request), await read_body(request, ActionBody)
    return web.json_response({"doubts": await list_doubts(tenant, body.operator(request))})


@routes.post("/v1/tenants/{tenant}/settlements")
async def post_settlement(request: web.Request) -> web.Response:
    """Takes a `doubt` and a `reason`, and states that what it covers now is nobody's. With `purge` that is deleted.
    It is refused if the doubt covers more than `at_most`. Gives the `decision` and the `count`.
    """
    tenant, body = tenant_of(request), await read_body(request, SettlementBody)
    operator = body.operator(request)
    settled = await settle_doubt(
        tenant, operator, body.doubt, body.reason, purge=body.should_purge, at_most=body.at_most
    )
    return web.json_response(settled)


@routes.get("/v1/tenants/{tenant}/holds")
async def get_holds(request: web.Request) -> web.Response:
    """Gives the legal `holds` that stand."""
    return web.json_response({"holds": await list_holds(tenant_of(request))})


@routes.post("/v1/tenants/{tenant}/holds")
async def post_hold(request: web.Request) -> web.Response:
    """Takes a selection and a `reason`. Gives 201 with the hold's `id`, and how many `records` it covers now."""
    tenant, body = tenant_of(request), await read_body(request, HoldBody)
    return web.json_response(await add_hold(tenant, body.operator(request), body.asked, body.reason), status=201)


@routes.post("/v1/tenants/{tenant}/holds/{hold}/release")
async def post_release(request: web.Request) -> web.Response:
    """Ends the hold, and gives it."""
    tenant, body = tenant_of(request), await read_body(request, ActionBody)
    if (released := await release_hold(tenant, body.operator(request), request.match_info["hold"])) is None:
        raise AdminError(404, "not_found", "No such legal hold stands.")
    return web.json_response(released)


@routes.get("/v1/tenants/{tenant}/erasures")
async def get_erasures(request: web.Request) -> web.Response:
    """Gives the latest 20 `erasures`, each with what was asked and how it stands, and `older`. `before=OLDER` gives the
    next 20; `older` is null on the last page. `about` keeps those whose subject, scope or record contains that text,
    in any letter case.
    """
    about, before = request.query.get("about", ""), request.query.get("before")
    return web.json_response(await list_erasures(tenant_of(request), about, before, _ERASURES_PER_PAGE))


@routes.get("/v1/tenants/{tenant}/erasures/{decision}/certificate")
async def get_certificate(request: web.Request) -> web.Response:
    """For an erasure, or an export that found nothing: gives the page as `html`, its `verdict` as it is now, and its
    `receipt`. For an erasure, also `signed` and the `rechecks` so far.
    """
    if (found := await certificate(tenant_of(request), request.match_info["decision"])) is None:
        raise AdminError(404, "not_found", "There is no such erasure, and no such search that found nothing.")
    return web.json_response(found)
