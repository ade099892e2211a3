"""Streaming a request to the vendor and its reply back, with nothing buffered or changed."""

from collections.abc import AsyncIterator

from aiohttp import web

from gateway.proxy.replies import mark_relayed
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.wire import Request, VendorError


async def _upload(read_already: bytes, incoming: web.BaseRequest) -> AsyncIterator[bytes]:
    if read_already:
        yield read_already
    async for chunk in incoming.content.iter_any():
        yield chunk


async def relay(http: HttpTransport, incoming: web.BaseRequest, request: Request) -> web.StreamResponse:
    """`request.body` is as much of the body as has been read. Raises VendorError until the reply has begun."""
    upload = None
    if incoming.content.is_eof():
        request.body += incoming.content.read_nowait()
    else:
        upload = _upload(request.body, incoming)
    with await http.open(request, upload) as reply:
        headers = mark_relayed(reply.headers)
        if reply.has_arrived and request.method != "HEAD":
            return web.Response(
                status=reply.status, reason=reply.reason, headers=headers, body=await reply.next_chunk() or None
            )
        response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=headers)
        try:
            await response.prepare(incoming)
            while chunk := await reply.next_chunk():
                await response.write(chunk)
        except (VendorError, ConnectionError):
            # A clean end would pass a cut body off as a whole one.
            if incoming.transport is not None:
                incoming.transport.close()
        return response
