"""The life of a request: tenant, route, guard or relay, reply."""

import asyncio
import re
from collections import defaultdict

from aiohttp import HttpVersion11, hdrs, web
from multidict import CIMultiDict

from gateway.audit.logs import crash, log
from gateway.guards.answers import Answer, take_directives
from gateway.guards.dispatch import admit_unguarded, guard_for_a_client, refuse
from gateway.guards.tenant import Tenant
from gateway.guards.timing import measured
from gateway.operations.coverage import count_route, report_unknown_route
from gateway.proxy.capacity import Load, Share
from gateway.proxy.matching import Matcher
from gateway.proxy.mcp.streamable import answer_mcp, is_mcp
from gateway.proxy.relay import relay
from gateway.proxy.replies import VIA, refuse_without_tenant, to_response
from gateway.rules.verdicts import Reason, Refusal
from gateway.runtime.tenants import Tenants
from gateway.vendors.profile.routes import FORGETS, GUARDED, Action, Route
from gateway.vendors.reading import bodies
from gateway.vendors.reading.large import apart_if_large
from gateway.vendors.reading.requests import Call, read_call
from gateway.vendors.transports.http.messages import end_to_end, keep_as_text
from gateway.vendors.transports.wire import Request, VendorError

_PLAIN_SEGMENT = re.compile(r"[^%+=@\x80-\U0010ffff]{0,24}")


class Proxy:
    def __init__(self, tenants: Tenants) -> None:
        self._tenants = tenants
        self._loads: defaultdict[str, Load] = defaultdict(Load)
        self.matcher = Matcher([tenant.policy for tenant in tenants.active.values()])

    async def rematch(self) -> None:
        """After the tenants have changed."""
        old = self.matcher
        self.matcher = Matcher([tenant.policy for tenant in self._tenants.active.values()], previous=old)
        await old.close()

    async def handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        tenant = self._tenants.active.get(await self.matcher.match(incoming.headers, incoming.remote) or "")
        if tenant is None:
            return refuse_without_tenant(Refusal(Reason.UNKNOWN_TENANT))
        share = Share(self._loads[tenant.name], tenant.limits)
        exchange = _Exchange(tenant, incoming, share, self._tenants.settings.timeouts.client)
        return await measured(tenant.name, exchange, incoming.headers, self._serve(tenant, exchange, share))

    async def _serve(self, tenant: Tenant, exchange: "_Exchange", share: Share) -> web.StreamResponse:
        try:
            # An abandoned mutation that waits for its turn has no job yet.
            share.admit(max(len(tenant.tasks.running), len(tenant.tasks.abandoned)))
            return await exchange.run()
        except Refusal as refusal:
            return to_response(refuse(tenant, exchange.route, refusal))
        except Exception as error:
            log.error("request_crashed", tenant=tenant.name, **crash(error))
            return to_response(refuse(tenant, exchange.route, Refusal(Reason.INTERNAL_ERROR)))
        finally:
            share.release()


class _Exchange:
    def __init__(self, tenant: Tenant, incoming: web.BaseRequest, share: Share, client_timeout: float) -> None:
        self._share = share
        self._tenant, self._incoming, self._client_timeout = tenant, incoming, client_timeout
        self.route: Route | None = None
        headers = end_to_end(incoming.headers)
        headers.popall(hdrs.HOST, None)
        headers.add(hdrs.VIA, VIA)
        self._directives = take_directives(headers)
        target = incoming.raw_path if incoming.raw_path.startswith("/") else incoming.rel_url.raw_path_qs
        self._request = Request(incoming.method, target, keep_as_text(headers))

    async def run(self) -> web.StreamResponse:
        tenant, request = self._tenant, self._request
        # An HTTP/1.0 client would take the interim reply for the final one.
        if request.headers.popall(hdrs.EXPECT, None) and self._incoming.version >= HttpVersion11:
            await self._incoming.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._incoming.writer.output_size = 0
        if tenant.mcp is not None and is_mcp(tenant, tenant.mcp, self._incoming, request):
            await self._read_body()
            return await answer_mcp(tenant, tenant.mcp, self._incoming, request, self._directives, self)
        try:
            call = await self._read_call()
            if call is not None and call.route.action in GUARDED and call.route.action is not Action.REFUSE:
                return to_response(await self._guard(call))
            admit_unguarded(tenant, self.route, call, self._directives)
            if self.route is not None and self.route.safe:
                # A body that has been streamed could not be sent again.
                request.only_reads = True
                await self._read_body()
        except Refusal as refusal:
            if not tenant.observing or isinstance(refusal, VendorError):
                raise
            refuse(tenant, self.route, refusal)
        if self.route is None:
            report_unknown_route(tenant, request.method, _shape_of(request.target))
        else:
            count_route(tenant, self.route)
        return await relay(tenant.http, self._incoming, request)

    async def _read_call(self) -> Call | None:
        """None for a request that can pass without its body being read."""
        tenant, request = self._tenant, self._request
        matches = tenant.router.match(request.method, request.target, request.headers)
        self.route = matches[0].route if matches else None
        # Only a route with a condition has others behind it.
        if (route := self.route) is None or not (
            route.action in GUARDED or route.when or (route.scope and tenant.owns)
        ):
            return None
        if route.action is Action.REFUSE and route.when is None:
            return None
        await self._read_body()
        call = await apart_if_large(
            len(request.body), lambda: read_call(request, tenant.profile, matches, tenant.limits)
        )
        self.route = call.route if call else None
        return call

    async def _read_body(self) -> None:
        content, limit, body = self._incoming.content, self._tenant.limits.request_bytes, bytearray()
        if content.at_eof():
            return
        too_large = f"The body is larger than {limit} bytes."
        if (self._incoming.content_length or 0) > limit:
            raise Refusal(Reason.TOO_LARGE, too_large)
        try:
            body += content.read_nowait()
            self._share.buffer(len(body))
            if not content.at_eof():
                async with asyncio.timeout(self._client_timeout):
                    while len(body) <= limit and (chunk := await content.readany()):
                        body += chunk
                        self._share.buffer(len(chunk))
        except (TimeoutError, web.RequestPayloadError, ConnectionError):
            raise bodies.malformed("The body did not arrive whole and in time.") from None
        finally:
            self._request.body = bytes(body)
        if len(body) > limit:
            raise Refusal(Reason.TOO_LARGE, too_large)

    async def _guard(self, call: Call) -> Answer:
        count_route(self._tenant, call.route)
        self._share.count_replies(is_a_forget=call.route.action in FORGETS)
        _limit_encodings(call.request.headers)
        return await guard_for_a_client(self._tenant, call, self._directives)


def _limit_encodings(headers: CIMultiDict[str]) -> None:
    """The reply has to be read, so the vendor is offered only the encodings that the gateway can decode."""
    if "Accept-Encoding" not in headers:
        return
    offered = [part.strip() for value in headers.getall("Accept-Encoding", ()) for part in value.split(",")]
    readable = [part for part in offered if part.partition(";")[0].strip().lower() in bodies.ENCODINGS]
    if len(readable) < len(offered):
        headers["Accept-Encoding"] = ", ".join(readable) or "identity"


def _shape_of(target: str) -> str:
    """The path for the log. A query, or a segment that is not a plain word, may be memory text or a secret."""
    segments = target.partition("?")[0].split("/")[:12]
    return "/".join([part if _PLAIN_SEGMENT.fullmatch(part) else "*" for part in segments])
