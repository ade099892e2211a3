"""Access requests, legal holds and certificates."""

from aiohttp import web
from pydantic import Field

from gateway.admin.access import AdminError, tenant_of
from gateway.admin.records import ActionBody, SelectionBody, read_body
from gateway.operations.privacy.access import find
from gateway.operations.privacy.certificate import certificate
from gateway.operations.privacy.erasures import list_erasures
from gateway.operations.privacy.holds import add_hold, list_holds, release_hold

routes = web.RouteTableDef()
_ERASURES_PER_PAGE = 20


class HoldBody(SelectionBody):
    reason: str = Field(max_length=256)


@routes.post("/v1/tenants/{tenant}/exports")
async def post_export(request: web.Request) -> web.Response:
    """Of a selection: its `records` whole, its `rows` in storage surfaces, `incomplete`, `out_of_reach` and `near`.
    If nothing is found, also a `receipt`, and its `decision` has a certificate.

    A POST, so that no text is in a URL, and a read-only token gets no memories.
    """
    tenant, body = tenant_of(request), await read_body(request, SelectionBody)
    return web.json_response(await find(tenant, body.operator(request), body.asked))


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
