"""An MCP server behind Streamable HTTP."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable

from multidict import CIMultiDict

from gateway.policy.settings import Limits, Timeouts
from gateway.rules.verdicts import Reason
from gateway.vendors.reading.bodies import encode
from gateway.vendors.transports.http.transport import HttpTransport, Stream
from gateway.vendors.transports.mcp import events, rpc
from gateway.vendors.transports.mcp.link import CallResult, Errand
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.wire import Reply, Request, VendorError, without_byte_headers

SESSION = "mcp-session-id"
_VERSION = "mcp-protocol-version"
# A server answers so, and does nothing, when a request has no session or one that has ended.
_NO_SESSION = (400, 404)


class RemoteLink:
    """Keeps no session: the gateway's calls use the caller's while it lasts, and after that one for each call."""

    def __init__(self, http: HttpTransport, endpoint: str, timeouts: Timeouts, limits: Limits) -> None:
        self._http, self._endpoint, self._timeouts, self._limit = http, endpoint, timeouts, limits.reply_bytes

    async def forward(self, errand: Errand) -> CallResult:
        headers = without_byte_headers(errand.carrier.headers)
        return await self._post(errand.message, headers, errand.carrier.target, errand.aside, own=False)

    async def ask(self, method: str, params: Message, headers: CIMultiDict[str], *, own: bool) -> CallResult:
        plain = CIMultiDict((name, value) for name, value in headers.items() if not name.lower().startswith("mcp-"))
        plain.update({"Accept": f"application/json, {events.CONTENT_TYPE}", "Content-Type": "application/json"})
        stated = {name: headers[name] for name in (_VERSION, SESSION) if name in headers}
        try:
            async with asyncio.timeout(self._timeouts.check if own else self._timeouts.first_byte):
                return await self._ask(_request(method, params), plain, stated)
        except TimeoutError:
            raise VendorError(Reason.VENDOR_TIMEOUT, sent=True) from None

    async def _ask(self, message: Message, plain: CIMultiDict[str], stated: dict[str, str]) -> CallResult:
        if stated.get(_VERSION, "") < rpc.STATELESS_VERSION:
            outcome = await self._send(message, plain, stated)
            if outcome.http.status not in _NO_SESSION:
                return outcome
            if (in_session := await self._in_new_session(message, plain)) is not None:
                return in_session
        message = {**message, "params": rpc.with_meta(message["params"], rpc.STATELESS_META)}
        return await self._send(message, plain, rpc.routing_headers(message))

    async def _in_new_session(self, message: Message, plain: CIMultiDict[str]) -> CallResult | None:
        """None if the server has no handshake."""
        opened = await self._send(_request("initialize", rpc.OPENING), plain, {})
        version = rpc.member(opened.message, "result").get("protocolVersion")
        if version not in rpc.HANDSHAKE_VERSIONS:
            return None if opened.http.ok or opened.http.status in _NO_SESSION else opened
        stated = {_VERSION: str(version)}
        if SESSION in opened.http.headers:
            stated[SESSION] = opened.http.headers[SESSION]
        try:
            await self._send(rpc.notification("notifications/initialized"), plain, stated)
            return await self._send(message, plain, stated)
        finally:
            if SESSION in stated:
                with contextlib.suppress(VendorError):
                    await self._http.send(Request("DELETE", self._endpoint, CIMultiDict(plain, **stated)), own=True)

    async def _send(self, message: Message, plain: CIMultiDict[str], stated: dict[str, str]) -> CallResult:
        return await self._post(message, CIMultiDict(plain, **stated), self._endpoint, lambda _: None, own=True)

    async def _post(
        self, message: Message, headers: CIMultiDict[str], target: str, aside: Callable[[Message], None], *, own: bool
    ) -> CallResult:
        headers["Accept-Encoding"] = "identity"
        with await self._http.open(Request("POST", target, headers, encode(message)), own=own) as response:
            reply = Reply(response.status, response.headers, limit=self._limit)
            content_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
            if content_type != events.CONTENT_TYPE or "id" not in message:
                reply.body = b"".join([chunk async for chunk in self._chunks(response)])
                return CallResult(rpc.parse(reply.body), reply)
            reader = events.EventReader()
            async for chunk in self._chunks(response):
                for said in filter(None, map(rpc.parse, reader.feed(chunk))):
                    if "method" in said:
                        aside(said)
                    elif said.get("id") == message["id"] or "error" in said:
                        return CallResult(said, reply, streamed=True)
        raise VendorError(Reason.VENDOR_UNREACHABLE, "Its event stream ended without an answer.", sent=True)

    async def _chunks(self, response: Stream) -> AsyncIterator[bytes]:
        size = 0
        while chunk := await response.next_chunk():
            if (size := size + len(chunk)) > self._limit:
                raise VendorError(Reason.UNREADABLE_REPLY, f"It is larger than {self._limit} bytes.", sent=True)
            yield chunk


def _request(method: str, params: Message) -> Message:
    """Its id cannot be one that the client is using in the same session."""
    return rpc.request(f"memwarden-{secrets.token_hex(8)}", method, params)
