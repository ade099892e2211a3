"""The gateway, its vendor and its clients on the simulation's clock: waits cost nothing, and a test replays exactly.

They still speak HTTP to each other, through pipes in memory. Redis is the simulation's model of it.
"""

import asyncio
import contextlib
import socket
from collections import deque
from unittest import mock

from gateway import ambient
from gateway.runtime import startup
from tests.simulation.loop import VirtualLoop
from tests.simulation.redis_model import RedisModel

REDIS_URL = "redis://model"
_EPOCH = 1_700_000_000
_LATENCY = 0.001


class _PipeEnd(asyncio.Transport):
    def __init__(self, loop, protocol, address):
        super().__init__({"peername": address, "sockname": address})
        self._loop, self._protocol, self.peer = loop, protocol, None
        self._arriving, self._closing, self._paused = deque(), False, False

    def write(self, data):
        if data and not self._closing:
            self.peer._expect(bytes(data))

    def _expect(self, data):
        """None is the end of the stream."""
        self._arriving.append(data)
        if len(self._arriving) == 1:
            self._loop.call_later(_LATENCY, self._deliver)

    def _deliver(self):
        while self._arriving and not self._paused and not self._closing:
            if (data := self._arriving.popleft()) is not None:
                self._protocol.data_received(data)
            elif not self._protocol.eof_received():
                self.close()

    def close(self):
        if not self._closing:
            self._closing = True
            self.peer._expect(None)
            self._loop.call_soon(self._protocol.connection_lost, None)

    abort = close

    def is_closing(self):
        return self._closing

    def pause_reading(self):
        self._paused = True

    def resume_reading(self):
        self._paused = False
        self._loop.call_soon(self._deliver)

    def get_write_buffer_size(self):
        return 0


class _Listener:
    """Its socket only reserves a port."""

    def __init__(self, listeners, sock, accept):
        self._listeners, self._port, self.sockets, self.accept = listeners, sock.getsockname()[1], [sock], accept
        listeners[self._port] = self

    def close(self):
        self._listeners.pop(self._port, None)
        self.sockets[0].close()

    async def wait_closed(self):
        pass


class LoopWithPipes(VirtualLoop):
    """A connection reaches only the servers of this loop, and a thread's work is done on the spot."""

    def __init__(self):
        super().__init__()
        self._listeners, self._dialled = {}, {}

    async def create_server(self, protocol_factory, host=None, port=None, *, sock=None, **_):
        return _Listener(self._listeners, sock or socket.create_server((host, port)), protocol_factory)

    async def sock_connect(self, sock, address):
        if address[1] not in self._listeners:
            raise ConnectionRefusedError
        self._dialled[sock] = address, self._listeners[address[1]]

    async def create_connection(self, protocol_factory, *, sock, **_):
        address, listener = self._dialled.pop(sock)
        sock.close()
        client, server = protocol_factory(), listener.accept()
        near, far = _PipeEnd(self, client, address), _PipeEnd(self, server, address)
        near.peer, far.peer = far, near
        server.connection_made(far)
        client.connection_made(near)
        return near, client

    def run_in_executor(self, _executor, function, *arguments):
        async def call():
            return function(*arguments)

        return self.create_task(call())


class ModelClient:
    """What a gateway asks of its Redis client."""

    def __init__(self, clock):
        self.model = RedisModel(clock)

    async def evalsha(self, _sha, count, *arguments):
        await asyncio.sleep(_LATENCY / 4)
        return self.model.run_script(arguments[0], *arguments[count : count + 2])

    async def eval(self, _swap, _count, key, old, new):
        return (self.model.GET(key) or "") == old and self.model.SET(key, new)

    async def get(self, key):
        return self.model.GET(key)

    async def set(self, key, value, nx=False):
        return not (nx and self.model.EXISTS(key)) and self.model.SET(key, str(value))

    async def exists(self, key):
        return self.model.EXISTS(key)

    async def info(self, _section):
        return {}

    async def aclose(self):
        pass


@contextlib.contextmanager
def clocks_and_redis_of(loop):
    def wall_time():
        return _EPOCH + loop.now

    redis = ModelClient(wall_time)
    ambient.random.seed(0)
    with (
        mock.patch.multiple(ambient, monotonic=loop.time, wall_time=wall_time),
        mock.patch.multiple("time", monotonic=loop.time, time=wall_time),
        mock.patch.multiple(
            startup, connect=lambda *_: redis, connect_in_memory=lambda _: redis, find_server=lambda: None
        ),
    ):
        try:
            yield
        finally:
            ambient.random.seed()
