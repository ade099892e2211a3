"""The HTTP connection to a vendor."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from pathlib import Path

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from gateway.policy.settings import Limits, Timeouts
from gateway.rules.verdicts import Reason
from gateway.vendors.wire import Reply, Request, VendorError

_HOP_BY_HOP = (
    "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "TE", "Trailer",
    "Transfer-Encoding", "Upgrade",
)  # fmt: skip
# Below the five seconds after which common servers close an idle connection, perhaps just as it is reused.
_KEEP_ALIVE = 4.0
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    named = [name.strip() for value in kept.getall("Connection", ()) for name in value.split(",")]
    for name in (*_HOP_BY_HOP, *named):
        kept.popall(name, None)
    return kept


def _failure(error: BaseException) -> VendorError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return VendorError(Reason.VENDOR_UNREACHABLE, "Its TLS certificate is not trusted.", sent=False)
    if isinstance(error, _NEVER_SENT):
        return VendorError(Reason.VENDOR_UNREACHABLE, sent=False)
    return VendorError(
        Reason.VENDOR_TIMEOUT if isinstance(error, TimeoutError) else Reason.VENDOR_UNREACHABLE, sent=True
    )


class HttpTransport:
    def __init__(self, url: str, ca_file: Path | None, timeouts: Timeouts, limits: Limits) -> None:
        self._base = str(URL(url)).rstrip("/")
        self._timeouts = timeouts
        self._limits = limits
        tls = ssl.create_default_context(cafile=ca_file) if url.lower().startswith("https") else True
        # Two pools, so that clients' streams cannot starve the checks, nor the checks the clients.
        self._clients, self._own = (self._session(tls) for _ in range(2))

    def _session(self, tls: ssl.SSLContext | bool) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls, limit=self._limits.connections, keepalive_timeout=_KEEP_ALIVE),
            timeout=aiohttp.ClientTimeout(total=None, connect=self._timeouts.connect),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            max_line_size=2**16,
            max_field_size=2**16,
        )

    async def open(
        self, request: Request, upload: AsyncIterable[bytes] | None = None, *, own: bool = False
    ) -> aiohttp.ClientResponse:
        """Returns once the reply's headers are in. The caller must release it."""
        try:
            async with asyncio.timeout(self._timeouts.check if own else self._timeouts.first_byte) as timer:
                return await (self._own if own else self._clients).request(
                    request.method,
                    URL(self._base + request.target, encoded=True),
                    headers=request.headers,
                    data=(request.body or None) if upload is None else self._paced(upload, timer),
                    allow_redirects=False,
                )
        except (aiohttp.ClientError, OSError) as error:
            raise _failure(error) from None

    async def _paced(self, upload: AsyncIterable[bytes], timer: asyncio.Timeout) -> AsyncIterator[bytes]:
        """The wait for the first byte starts over while the upload makes progress."""
        async for chunk in upload:
            with contextlib.suppress(RuntimeError):  # The reply has begun already.
                timer.reschedule(asyncio.get_running_loop().time() + self._timeouts.first_byte)
            yield chunk

    async def next_chunk(self, response: aiohttp.ClientResponse, *, own: bool = False) -> bytes:
        """Empty at the end."""
        try:
            if (chunk := response.content.read_nowait()) or response.content.at_eof():
                return chunk
            async with asyncio.timeout(self._timeouts.check if own else self._timeouts.idle):
                return await response.content.readany()
        except (aiohttp.ClientError, OSError) as error:
            raise _failure(error) from None

    async def send(self, request: Request, *, own: bool) -> Reply:
        body, limit = bytearray(), self._limits.reply_bytes
        async with await self.open(request, own=own) as response:
            while chunk := await self.next_chunk(response, own=own):
                body += chunk
                if len(body) > limit:
                    raise VendorError(Reason.UNREADABLE_REPLY, f"It is larger than {limit} bytes.", sent=True)
        return Reply(response.status, end_to_end(response.headers), bytes(body), limit)

    async def close(self) -> None:
        await self._clients.close()
        await self._own.close()
