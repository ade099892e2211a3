"""A TCP proxy on loopback that loses, cuts and delays."""

import asyncio
import random
import time

_LINGER = 0.2


class FaultProxy:
    """Each fault is an attribute, which holds for as long as it is set."""

    def __init__(self, connect, seed, note_held=lambda _request, _since: None):
        """`connect(factory)` opens the connection to the real server. `note_held` hears of each late delivery."""
        self.connect, self.random, self.note_held = connect, random.Random(seed), note_held
        self.links = set()
        self.heal()

    def heal(self):
        self.refusing = False
        self.lose_replies = 0.0
        """The share of replies that are dropped with their connection, after the server has acted."""
        self.delay_requests = 0.0
        """The longest that a request is held. It is delivered even if its sender has gone."""

    def cut(self):
        for link in list(self.links):
            link.transport.abort()

    async def start(self):
        self._server = await asyncio.get_running_loop().create_server(lambda: _Link(self), "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]

    def close(self):
        self._server.close()
        self.cut()


class _Link(asyncio.Protocol):
    """The client's end of one connection."""

    def __init__(self, proxy):
        self.proxy, self._requests = proxy, asyncio.Queue()

    def connection_made(self, transport):
        self.transport = transport
        self.proxy.links.add(self)
        self._task = asyncio.create_task(self._deliver())

    def data_received(self, data):
        self._requests.put_nowait(data)

    def connection_lost(self, _error):
        self._requests.put_nowait(None)

    async def _deliver(self):
        proxy, server = self.proxy, None
        try:
            if not proxy.refusing:
                server, _ = await proxy.connect(lambda: _Replies(self))
            while server and (data := await self._requests.get()) and not proxy.refusing:
                if proxy.delay_requests and proxy.random.random() < 0.2:
                    since = time.time()
                    await asyncio.sleep(proxy.random.uniform(0, proxy.delay_requests))
                    proxy.note_held(data, since)
                if not server.is_closing():
                    server.write(data)
        except OSError:
            pass
        finally:
            proxy.links.discard(self)
            self.transport.abort()
            if server:
                # A server that sees the connection close may drop the request that came just before.
                asyncio.get_running_loop().call_later(_LINGER, server.close)


class _Replies(asyncio.Protocol):
    def __init__(self, link):
        self._client, self._proxy = link.transport, link.proxy

    def data_received(self, data):
        if self._proxy.lose_replies and self._proxy.random.random() < self._proxy.lose_replies:
            self._client.abort()
        elif not self._client.is_closing():
            self._client.write(data)

    def connection_lost(self, _error):
        self._client.close()
