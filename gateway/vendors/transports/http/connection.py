"""One connection to a vendor. It carries one exchange at a time, and is closed at the first doubt."""

import asyncio
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from typing import cast

import httptools
from multidict import CIMultiDict

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.http.messages import CONTENT_LENGTH, HOP_BY_HOP, end_to_end
from gateway.vendors.transports.wire import VendorError

_LONGEST_HEAD = 2**20
_NO_HEADERS = CIMultiDict[str]()


class _Unasked(Exception):
    """Bytes that answer no request. Kept, they would pass for the next caller's reply."""


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpResponseParser(self)
        # What clients commonly forgive. None of it lets a message have two lengths.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._waiter: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._upload: asyncio.Task[None] | None = None
        self._writable = asyncio.Event()
        self._writable.set()
        self._deadline = self._timer_at = 0.0
        self._fields, self._reason, self._per_hop = _NO_HEADERS, b"", False
        self._chunks: list[bytes] = []
        self._buffered = self._most_buffered = self._since_body = 0
        self._reusable = self._head_only = self._ends_at_close = self._paused = False
        self.status, self.headers = 0, _NO_HEADERS
        self.complete = True
        self.closed = False
        self.failure = Reason.VENDOR_UNREACHABLE
        self.heard = False
        """Whether any byte has come since the request."""

    # The caller's side

    @property
    def reason(self) -> str:
        return self._reason.decode("utf-8", "surrogateescape")

    def ask(self, data: bytes, timeout: float, most_buffered: int, *, head_only: bool) -> asyncio.Future[None]:
        """Done once the reply's `status` is in, or the connection has failed."""
        self.status, self._head_only, self._most_buffered = 0, head_only, most_buffered
        self.complete = self.heard = self._reusable = False
        if not self._transport.is_closing():
            self._transport.write(data)
        self._expire_at(self._loop.time() + timeout)
        self._waiter = self._loop.create_future()
        return self._waiter

    def upload(self, body: AsyncIterable[bytes], length: int | None, timeout: float) -> None:
        """Goes on beside the reply, which may come early. Each piece puts the deadline off."""
        self._upload = self._loop.create_task(self._write(body, length, timeout))

    async def read(self, deadline: float) -> bytes:
        """The next part of the body. Empty at its end."""
        while not self._chunks and not self.complete:
            if self.closed:
                raise VendorError(self.failure, sent=True)
            self._expire_at(deadline)
            self._waiter = self._loop.create_future()
            await self._waiter
        return self.read_nowait()

    def read_nowait(self) -> bytes:
        data, self._buffered = b"".join(self._chunks), 0
        self._chunks.clear()
        # The time that the caller takes over it is not the vendor's.
        self._deadline = float("inf")
        if self._paused and not self.closed:
            self._paused = False
            self._transport.resume_reading()
        return data

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """The rest of the body stays with the vendor meanwhile."""
        most_buffered, self._most_buffered = self._most_buffered, 0
        try:
            yield
        finally:
            self._most_buffered = most_buffered

    def rest(self, seconds: float) -> bool:
        """True if it can carry another exchange within that time. Otherwise it is closed."""
        if self._reusable and not (self.closed or self._chunks or self._upload):
            self.headers = self._fields = _NO_HEADERS
            self._expire_at(self._loop.time() + seconds)
            return True
        self.close()
        return False

    def close(self, failure: Reason = Reason.VENDOR_UNREACHABLE) -> None:
        if self.closed:
            return
        self.closed, self.failure = True, failure
        self._transport.abort()
        for pending in (self._timer, self._upload):
            if pending is not None:
                pending.cancel()
        self._wake()

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def _write(self, body: AsyncIterable[bytes], length: int | None, timeout: float) -> None:
        written = 0
        try:
            async for piece in body:
                # An empty chunk would end the body.
                if not piece:
                    continue
                written += len(piece)
                if length is not None and written > length:
                    break
                self._transport.write(b"%x\r\n%b\r\n" % (len(piece), piece) if length is None else piece)
                self._deadline = max(self._deadline, self._loop.time() + timeout)
                await self._writable.wait()
        except Exception:
            written = -1
        self._upload = None
        if written < 0 or length not in (None, written):
            # The vendor must not take a cut body for a whole one.
            self.close()
        elif length is None:
            self._transport.write(b"0\r\n\r\n")

    # One timer serves many exchanges: it is set again only when it fires, or would fire too late.

    def _expire_at(self, deadline: float) -> None:
        self._deadline = deadline
        if not self.closed and (self._timer is None or deadline < self._timer_at):
            if self._timer is not None:
                self._timer.cancel()
            self._timer, self._timer_at = self._loop.call_at(deadline, self._on_timer), deadline

    def _on_timer(self) -> None:
        self._timer = None
        if self._deadline <= self._timer_at:
            self.close(Reason.VENDOR_TIMEOUT)
        elif self._deadline != float("inf"):
            self._expire_at(self._deadline)

    # The socket's side

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.heard = True
        self._since_body += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            return self.close()
        if self._since_body > _LONGEST_HEAD:
            return self.close()
        if self._buffered > self._most_buffered and not self._paused:
            self._paused = True
            self._transport.pause_reading()
        return self._wake() if self.status else None

    def eof_received(self) -> None:
        self._end(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(exc)
        # The parser refers back to this object, and the collector of cycles runs rarely.
        del self._parser

    def _end(self, exc: Exception | None) -> None:
        # While reading is paused, TLS may drop what it had not yet handed over.
        if exc is None and self.status and self._ends_at_close and not (self.closed or self._paused):
            self.complete = True
        self.close()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    # The parser's side

    def on_message_begin(self) -> None:
        if self.complete:
            raise _Unasked
        self._fields, self._reason, self._per_hop = CIMultiDict(), b"", False

    def on_status(self, reason: bytes) -> None:
        self._reason += reason

    def on_header(self, name: bytes, value: bytes) -> None:
        # After the head they are trailers, which are dropped.
        if not self.status:
            text = name.decode()
            if text.endswith((" ", "\t")) and text.rstrip().lower() in ("content-length", "transfer-encoding"):
                raise ValueError("parsers differ on whether such a header frames the body")
            self._fields.add(text, value.decode("utf-8", "surrogateescape").rstrip(" \t"))
            self._per_hop |= text.lower() in HOP_BY_HOP

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:
            return
        fields = self._fields
        chunked = self._per_hop and ",".join(fields.getall("Transfer-Encoding", ())).lower().endswith("chunked")
        self._ends_at_close = not chunked and CONTENT_LENGTH not in fields
        self.status, self.headers, self._since_body = status, end_to_end(fields) if self._per_hop else fields, 0
        # The parser cannot be told that this reply has no body, so the connection is not used again.
        self.complete = self._head_only

    def on_body(self, data: bytes) -> None:
        if self.complete:
            raise _Unasked
        self._chunks.append(data)
        self._buffered += len(data)
        self._since_body = 0

    def on_message_complete(self) -> None:
        if self.status and not self.complete:
            self.complete, self._reusable = True, self._parser.should_keep_alive()
