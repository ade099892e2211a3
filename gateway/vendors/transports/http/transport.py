"""Sending a request to a vendor, and taking its reply whole or as a stream."""

import asyncio
import ssl
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Self

from yarl import URL

from gateway.policy.settings import Limits, Timeouts
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.http.buffer import reply_share
from gateway.vendors.transports.http.connection import Connection
from gateway.vendors.transports.http.messages import CONTENT_LENGTH, head_of, is_idempotent, is_safe
from gateway.vendors.transports.http.pool import Pool
from gateway.vendors.transports.wire import ConnectionDropped, Reply, ReplyTooLarge, Request, VendorError

_STREAM_BUFFER = 2**19


class Stream:
    """A reply whose head is in. Leaving its `with` block frees the connection."""

    def __init__(self, connection: Connection, pool: Pool, idle: float) -> None:
        self._connection, self._pool, self._idle = connection, pool, idle
        self.status, self.reason, self.headers = connection.status, connection.reason, connection.headers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.give_back(self._connection)

    @property
    def has_arrived(self) -> bool:
        """If so, the next chunk is all the rest."""
        return self._connection.complete

    async def next_chunk(self) -> bytes:
        """Empty at the end."""
        return await self._connection.read(asyncio.get_running_loop().time() + self._idle)


class HttpTransport:
    def __init__(self, url: str, ca_file: Path | None, timeouts: Timeouts, limits: Limits) -> None:
        base = URL(url)
        self._host, self._prefix = base.host_port_subcomponent or "", base.raw_path.rstrip("/")
        self._timeouts, self._limit = timeouts, limits.reply_bytes
        tls = ssl.create_default_context(cafile=ca_file) if base.scheme == "https" else None
        # Two pools, so that clients' streams cannot starve the checks, nor the checks the clients.
        self._clients, self._own = (Pool(base, tls, limits.connections, timeouts.connect) for _ in range(2))

    async def open(self, request: Request, upload: AsyncIterable[bytes] | None = None, *, own: bool = False) -> Stream:
        """With `upload`, that is the body, and has the length that the request's headers state, if they do."""
        pool, timeout = (self._own, self._timeouts.check) if own else (self._clients, self._timeouts.first_byte)
        again = is_idempotent(request) and upload is None
        connection = await self._ask(pool, request, upload, timeout, _STREAM_BUFFER, may_go_twice=again)
        return Stream(connection, pool, self._timeouts.idle)

    async def send(self, request: Request, *, own: bool) -> Reply:
        pool, timeout = (self._own, self._timeouts.check) if own else (self._clients, self._timeouts.first_byte)
        # Only a guarded mutation's job can tell whether it may go twice.
        connection = await self._ask(pool, request, None, timeout, self._limit, may_go_twice=is_safe(request))
        try:
            body = await self._read_body(connection, request, own=own)
            return Reply(connection.status, connection.headers, body, self._limit)
        finally:
            pool.give_back(connection)

    async def _read_body(self, connection: Connection, request: Request, *, own: bool) -> bytes:
        limit, now = min(self._limit, request.most_bytes or self._limit), asyncio.get_running_loop().time
        # The reply to a mutation says what has happened, and cannot be asked for again.
        share = reply_share.get() if is_safe(request) else None
        parts, held = [connection.read_nowait()], 0
        received, check_ends = len(parts[0]), now() + self._timeouts.check
        stated = 0 if connection.complete else int(connection.headers.get(CONTENT_LENGTH, 0))
        while (size := max(received, stated)) <= limit:
            if share is not None and size > held:
                began = now()
                with connection.held_back():
                    await share.hold(size - held, self._timeouts.check)
                held, check_ends = size, check_ends + now() - began
            if not (part := await connection.read(check_ends if own else now() + self._timeouts.idle)):
                return b"".join(parts)
            parts.append(part)
            received += len(part)
        raise ReplyTooLarge(limit)

    async def _ask(
        self,
        pool: Pool,
        request: Request,
        upload: AsyncIterable[bytes] | None,
        timeout: float,
        buffer: int,
        *,
        may_go_twice: bool,
    ) -> Connection:
        """Returns once the reply's head is in."""
        length: int | None = len(request.body)
        if upload is not None:
            length = int(request.headers[CONTENT_LENGTH]) if CONTENT_LENGTH in request.headers else None
        data = head_of(request, self._host, self._prefix, length) + (request.body if upload is None else b"")
        connection = pool.take_nowait() or await pool.take()
        while True:
            reused = connection.heard
            try:
                head = connection.ask(data, timeout, buffer, head_only=request.method == "HEAD")
                if upload is not None:
                    connection.upload(upload, length, timeout)
                await head
            except BaseException:
                pool.give_back(connection)
                raise
            if connection.status:
                return connection
            pool.give_back(connection)
            if not reused or connection.heard or connection.failure is Reason.VENDOR_TIMEOUT:
                raise VendorError(connection.failure, sent=True)
            if not may_go_twice:
                raise ConnectionDropped(request.method)
            connection = await pool.take(fresh=True)

    async def close(self) -> None:
        self._clients.close()
        self._own.close()
