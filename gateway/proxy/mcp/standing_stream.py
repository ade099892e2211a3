"""The stream on which a remote server speaks unasked. It may carry no result, since that would be unfiltered."""

import contextlib

from aiohttp import web

from gateway.guards.tenant import Tenant
from gateway.proxy.replies import mark_relayed
from gateway.vendors.transports.mcp import events, rpc
from gateway.vendors.transports.wire import Request, VendorError, without_byte_headers

_KEEP_ALIVE = b":\n\n"


async def relay_stream(tenant: Tenant, incoming: web.BaseRequest, request: Request) -> web.StreamResponse:
    """Events lose their ids, so a client opens the stream anew where it would have resumed it."""
    request.headers["Accept-Encoding"] = "identity"
    with await tenant.http.open(request, None) as reply:
        is_stream = reply.headers.get("Content-Type", "").lower().startswith(events.CONTENT_TYPE)
        response = web.StreamResponse(status=reply.status, headers=mark_relayed(without_byte_headers(reply.headers)))
        reader, unfinished = events.EventReader(), 0
        with contextlib.suppress(VendorError, ConnectionError):
            await response.prepare(incoming)
            while unfinished <= tenant.limits.reply_bytes and (chunk := await reply.next_chunk()):
                if is_stream:
                    said = reader.feed(chunk)
                    unfinished = 0 if said else unfinished + len(chunk)
                    messages = [each for each in map(rpc.parse, said) if each and "method" in each]
                    chunk = b"".join(map(events.event, messages)) or _KEEP_ALIVE
                await response.write(chunk)
        return response
