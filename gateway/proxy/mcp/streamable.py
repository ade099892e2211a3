"""Streamable HTTP, in front of a remote server or of a local one."""

import asyncio
import contextlib
import posixpath
import re
from collections.abc import Coroutine
from typing import Any, Protocol
from urllib.parse import unquote

from aiohttp import web
from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.guards.dispatch import refuse
from gateway.guards.tenant import Tenant
from gateway.proxy.mcp.exchange import guard_message
from gateway.proxy.mcp.messages import read_message, take_directives
from gateway.proxy.mcp.shared import pass_on
from gateway.proxy.mcp.standing_stream import relay_stream
from gateway.proxy.relay import relay
from gateway.proxy.replies import mark_relayed
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.routes import Route
from gateway.vendors.reading import bodies
from gateway.vendors.transports.mcp import events, rpc
from gateway.vendors.transports.mcp.link import CallResult, Errand
from gateway.vendors.transports.mcp.local import LocalLink
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.mcp.transport import McpTransport
from gateway.vendors.transports.wire import Reply, Request, VendorError, without_byte_headers

_LOOPBACK_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


class Routed(Protocol):
    route: Route | None


def is_mcp(tenant: Tenant, transport: McpTransport, incoming: web.BaseRequest, request: Request) -> bool:
    """Any body could hold a call, so one passes as plain HTTP only where the profile has a route for it."""
    if isinstance(transport.link, LocalLink) or _is_endpoint(transport, request):
        return True
    suspect = incoming.body_exists or _may_open_a_stream(transport, request)
    return suspect and not tenant.router.match(request.method, request.target, request.headers)


def _may_open_a_stream(transport: McpTransport, request: Request) -> bool:
    """A lenient server takes other spellings for its endpoint."""
    path = posixpath.normpath(unquote(request.target.partition("?")[0]).lstrip("/")).lower()
    return "Last-Event-ID" in request.headers or f"/{path}" == transport.spec.endpoint.lower()


def _is_endpoint(transport: McpTransport, request: Request) -> bool:
    return request.target.partition("?")[0].removesuffix("/") == transport.spec.endpoint


async def answer_mcp(
    tenant: Tenant,
    transport: McpTransport,
    incoming: web.BaseRequest,
    request: Request,
    directives: CIMultiDict[str],
    routed: Routed,
) -> web.StreamResponse:
    """`request` has its whole body. `routed` is told which route the call took."""
    link = transport.link
    if isinstance(link, LocalLink) and (objection := _objection(transport, request)) is not None:
        return _response(objection)
    has_no_message = request.method != "POST" and not request.body
    if has_no_message and _is_endpoint(transport, request) and "Last-Event-ID" not in request.headers:
        if request.method == "GET" and not tenant.observing:
            return await relay_stream(tenant, incoming, request)
        return await relay(tenant.http, incoming, request)
    try:
        sent = _read(tenant, transport, request)
    except Refusal as refusal:
        refuse(tenant, None, refusal)
        if tenant.observing and not isinstance(link, LocalLink):
            return await relay(tenant.http, incoming, request)
        return _response(_error(400, f"{refusal.reason}: {refusal}"))
    asides: asyncio.Queue[Message | None] = asyncio.Queue()
    errand = Errand(take_directives(sent, directives), request, asides.put_nowait)
    work = (
        _ask_local(tenant, link, errand, directives)
        if isinstance(link, LocalLink)
        else guard_message(tenant, errand, directives)
    )
    response = await _respond(incoming, work, asides)
    routed.route = errand.route
    return await _relay(tenant, incoming, errand, edited=errand.message is not sent) if response is None else response


async def _relay(tenant: Tenant, incoming: web.BaseRequest, errand: Errand, *, edited: bool) -> web.StreamResponse:
    request = errand.carrier
    if edited:
        request = replace(request, headers=without_byte_headers(request.headers), body=bodies.encode(errand.message))
    try:
        return await relay(tenant.http, incoming, request)
    except VendorError as failure:
        refuse(tenant, None, failure)
        return _response(_error(502, f"{failure.reason}: {failure}", rpc.INTERNAL_ERROR, errand.message.get("id")))


def _read(tenant: Tenant, transport: McpTransport, request: Request) -> Message:
    if "Last-Event-ID" in request.headers:
        raise Refusal(Reason.ROUTE_FORBIDDEN, "A resumed stream would repeat results unfiltered: make the call again.")
    if request.method != "POST" or not _is_endpoint(transport, request):
        raise Refusal(Reason.ROUTE_FORBIDDEN, f"Messages are posted to {transport.spec.endpoint}.")
    encoding = ",".join(request.headers.getall("Content-Encoding", ()))
    return read_message(bodies.decompress(request.body, encoding, tenant.limits.request_bytes), tenant.limits)


def _objection(transport: McpTransport, request: Request) -> CallResult | None:
    """A local server has no HTTP side of its own to say these things."""
    if not all(map(_LOOPBACK_ORIGIN.fullmatch, request.headers.getall("Origin", ()))):
        return _error(403, "Pages from other hosts may not use this server.")
    if not _is_endpoint(transport, request):
        return _error(404, f"The MCP endpoint is {transport.spec.endpoint}.")
    if request.method != "POST":
        outcome = _error(405, "This server has no sessions and no standing stream.")
        outcome.http.headers["Allow"] = "POST"
        return outcome
    if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() != "application/json":
        return _error(415, "The Content-Type must be application/json.")
    return None


async def _ask_local(tenant: Tenant, link: LocalLink, errand: Errand, directives: CIMultiDict[str]) -> CallResult:
    message, version = errand.message, rpc.stateless_version(errand.message)
    if "id" not in message or "method" not in message:
        return CallResult(None, Reply(202))
    if version not in (None, rpc.STATELESS_VERSION):
        versions = {"supported": [*rpc.HANDSHAKE_VERSIONS, rpc.STATELESS_VERSION], "requested": version}
        return CallResult(
            rpc.error(message["id"], rpc.UNSUPPORTED_VERSION, "Unsupported version", versions), Reply(400)
        )
    for name, value in rpc.routing_headers(message).items() if version else ():
        if errand.carrier.headers.get(name) != value:
            return _error(400, f"The header {name} does not match the body.", rpc.HEADER_MISMATCH, message["id"])
    guarded = await guard_message(tenant, errand, directives)
    return guarded or CallResult(await pass_on(link, errand, notifies=False))


def _error(status: int, text: str, code: int = rpc.INVALID_REQUEST, number: object = None) -> CallResult:
    """In JSON-RPC, since clients show no other body."""
    return CallResult(rpc.error(number, code, f"memwarden: {text}"), Reply(status))


async def _respond(
    incoming: web.BaseRequest, work: Coroutine[Any, Any, CallResult | None], asides: asyncio.Queue[Message | None]
) -> web.StreamResponse | None:
    """What the server says before it answers goes out at once: it may be a question that the answer waits for."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda _: asides.put_nowait(None))
    try:
        if (said := await asides.get()) is None:
            return None if (outcome := task.result()) is None else _response(outcome)
        stream = web.StreamResponse(headers=mark_relayed(_event_headers(CIMultiDict())))
        with contextlib.suppress(ConnectionError):
            await stream.prepare(incoming)
            while said is not None:
                await stream.write(events.event(said))
                said = await asides.get()
            if (outcome := task.result()) is not None and outcome.message is not None:
                await stream.write(events.event(outcome.message))
        return stream
    finally:
        task.cancel()


def _event_headers(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    headers.update({"Content-Type": events.CONTENT_TYPE, "Cache-Control": "no-cache"})
    return headers


def _response(outcome: CallResult) -> web.Response:
    http, message = outcome.http, outcome.message
    headers = without_byte_headers(http.headers)
    if message is None:
        body = http.body
    elif outcome.streamed:
        body, headers = events.event(message), _event_headers(headers)
    else:
        body, headers["Content-Type"] = bodies.encode(message), "application/json"
    return web.Response(status=http.status, headers=mark_relayed(headers), body=body or None)
