"""The open connections to one vendor."""

import asyncio
import ssl
from collections import deque

from yarl import URL

from gateway.policy.egress import proxy_for
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.http.connection import Connection
from gateway.vendors.transports.http.sockets import open_socket
from gateway.vendors.transports.wire import VendorError

# Below the five seconds after which common servers close an idle connection, perhaps just as it is reused.
_KEEP_ALIVE = 4.0


class Pool:
    def __init__(self, url: URL, tls: ssl.SSLContext | None, size: int, connect_timeout: float) -> None:
        self._url, self._proxy, self._tls = url, proxy_for(str(url)), tls
        self._connect_timeout = connect_timeout
        self._idle: list[Connection] = []
        self._busy: set[Connection] = set()
        self._free_turns = size
        self._queue: deque[asyncio.Future[None]] = deque()
        self._closed = False

    def take_nowait(self) -> Connection | None:
        """Whoever takes a connection must give it back."""
        if not self._free_turns or (connection := self._pop_idle()) is None:
            return None
        self._free_turns -= 1
        self._busy.add(connection)
        return connection

    async def take(self, *, fresh: bool = False) -> Connection:
        await self._take_a_turn()
        try:
            connection = (None if fresh else self._pop_idle()) or await self._connect()
        except BaseException:
            self._pass_the_turn()
            raise
        self._busy.add(connection)
        return connection

    def give_back(self, connection: Connection) -> None:
        self._busy.remove(connection)
        if connection.rest(_KEEP_ALIVE):
            self._idle.append(connection)
        self._pass_the_turn()

    def close(self) -> None:
        self._closed = True
        for connection in (*self._idle, *self._busy):
            connection.close()

    def _pop_idle(self) -> Connection | None:
        while self._idle:
            if not (connection := self._idle.pop()).closed:
                return connection
        return None

    async def _take_a_turn(self) -> None:
        if self._free_turns:
            self._free_turns -= 1
            return
        self._queue.append(turn := asyncio.get_running_loop().create_future())
        try:
            await asyncio.wait([turn], timeout=self._connect_timeout)
        except asyncio.CancelledError:
            if turn.done():
                self._pass_the_turn()
            else:
                self._queue.remove(turn)
            raise
        if not turn.done():
            self._queue.remove(turn)
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False)

    def _pass_the_turn(self) -> None:
        if self._queue:
            self._queue.popleft().set_result(None)
        else:
            self._free_turns += 1

    async def _connect(self) -> Connection:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._connect_timeout):
                sock = await open_socket(self._url, self._proxy)
                name = (self._url.raw_host or "").rstrip(".") if self._tls else None
                _, connection = await loop.create_connection(Connection, sock=sock, ssl=self._tls, server_hostname=name)
        except ssl.SSLCertVerificationError:
            raise VendorError(Reason.VENDOR_UNREACHABLE, "Its TLS certificate is not trusted.", sent=False) from None
        except OSError:
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False) from None
        if self._closed or connection.closed:
            connection.close()
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False)
        return connection
