"""The open connections to one vendor."""

import asyncio
import socket
import ssl

import aiohappyeyeballs
from yarl import URL

from gateway.rules.verdicts import Reason
from gateway.vendors.http.connection import Connection
from gateway.vendors.wire import VendorError

# Below the five seconds after which common servers close an idle connection, perhaps just as it is reused.
_KEEP_ALIVE = 4.0
_NEXT_ADDRESS_AFTER = 0.25


class Pool:
    def __init__(self, url: URL, tls: ssl.SSLContext | None, size: int, connect_timeout: float) -> None:
        self._host, self._port, self._tls = url.raw_host or "", url.port, tls
        self._connect_timeout = connect_timeout
        self._idle: list[Connection] = []
        self._busy: set[Connection] = set()
        self._turns = asyncio.Semaphore(size)
        self._closed = False

    async def take(self, *, fresh: bool = False) -> Connection:
        """The caller must give it back."""
        if self._turns.locked():
            await self._wait_for_a_turn()
        else:
            await self._turns.acquire()
        while self._idle and not fresh:
            if not (connection := self._idle.pop()).closed:
                break
        else:
            try:
                connection = await self._connect()
            except BaseException:
                self._turns.release()
                raise
        self._busy.add(connection)
        return connection

    def give_back(self, connection: Connection) -> None:
        self._busy.remove(connection)
        self._turns.release()
        if connection.rest(_KEEP_ALIVE):
            self._idle.append(connection)

    def close(self) -> None:
        self._closed = True
        for connection in (*self._idle, *self._busy):
            connection.close()

    async def _wait_for_a_turn(self) -> None:
        try:
            async with asyncio.timeout(self._connect_timeout):
                await self._turns.acquire()
        except TimeoutError:
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False) from None

    async def _connect(self) -> Connection:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._connect_timeout):
                addresses = await loop.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
                sock = await aiohappyeyeballs.start_connection(addresses, happy_eyeballs_delay=_NEXT_ADDRESS_AFTER)
                name = self._host.rstrip(".") if self._tls else None
                _, connection = await loop.create_connection(Connection, sock=sock, ssl=self._tls, server_hostname=name)
        except ssl.SSLCertVerificationError:
            raise VendorError(Reason.VENDOR_UNREACHABLE, "Its TLS certificate is not trusted.", sent=False) from None
        except OSError:
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False) from None
        if self._closed or connection.closed:
            connection.close()
            raise VendorError(Reason.VENDOR_UNREACHABLE, sent=False)
        return connection
