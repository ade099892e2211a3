"""Vendors of a test's own making."""

import contextlib
import inspect

import aiohttp
from aiohttp import web


@contextlib.asynccontextmanager
async def stub(handler, ssl_context=None):
    """Serves `handler`, and gives the port."""
    runner = web.ServerRunner(
        web.Server(handler, handler_cancellation=True, auto_decompress=False), shutdown_timeout=0.05
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start()
    try:
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


class Meddler:
    """Stands before the simulator. `meddle(request, forward)` may delay, repeat, drop or replace any exchange."""

    def __init__(self, simulator):
        self.simulator, self.meddle = simulator, None

    async def _handle(self, request):
        body = await request.read()

        async def forward():
            url = self.simulator.url + request.raw_path
            async with self._session.request(request.method, url, headers=request.headers, data=body) as reply:
                return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

        response = self.meddle(request, forward) if self.meddle else None
        response = await response if inspect.isawaitable(response) else response
        return await forward() if response is None else response

    @contextlib.asynccontextmanager
    async def serving(self):
        async with aiohttp.ClientSession() as self._session, stub(self._handle) as port:
            self.url = f"http://127.0.0.1:{port}"
            yield self


def hang_up(request):
    request.transport.abort()
    return web.Response()
