"""A bare aiohttp relay, the floor for this stack: `relay.py PORT UPSTREAM`."""

import asyncio
import sys

import aiohttp
import uvloop
from aiohttp import web
from yarl import URL


async def main(port: int, upstream: str) -> None:
    session = aiohttp.ClientSession(auto_decompress=False, cookie_jar=aiohttp.DummyCookieJar())

    async def relay(request: web.BaseRequest) -> web.Response:
        url, body = URL(upstream + request.raw_path, encoded=True), await request.read()
        async with session.request(request.method, url, headers=request.headers, data=body or None) as reply:
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    runner = web.ServerRunner(web.Server(relay, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    await asyncio.Future()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
