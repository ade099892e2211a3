"""The proxy's HTTP server: its limits, and its answer to a request that it cannot parse."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import StreamReader, web
from aiohttp.abc import AbstractStreamWriter
from aiohttp.http import RawRequestMessage, StreamWriter
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong
from multidict import CIMultiDict

from gateway.proxy.replies import refuse_without_tenant
from gateway.rules.verdicts import Reason, Refusal

_LONGEST_LINE = 2**15
_MOST_HEADERS = 128


class _Connection(web.RequestHandler):
    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: BaseException | None = None, message: str | None = None
    ) -> web.StreamResponse:
        """aiohttp's own answer has no reason code, and quotes the header, which may be a credential."""
        if status != 400 or not isinstance(exc, HttpProcessingError):
            return super().handle_error(request, status, exc, message)
        if isinstance(exc, LineTooLong):
            cause = f"A header or the request line is longer than {_LONGEST_LINE} bytes."
        else:
            cause = f"The request is not valid HTTP, or has more than {_MOST_HEADERS} headers."
        response = refuse_without_tenant(Refusal(Reason.MALFORMED_REQUEST, cause))
        response.force_close()
        return response


class _Writer(StreamWriter):
    async def write_headers(self, status_line: str, headers: CIMultiDict[str]) -> None:
        """aiohttp checks the head, but leaves out the bytes that are not UTF-8, such as Latin-1's."""
        await super().write_headers(status_line, headers)
        if not (status_line.isascii() and all(map(str.isascii, headers.values()))):
            lines = [status_line, *map(": ".join, headers.items()), "", ""]
            self._headers_buf = "\r\n".join(lines).encode("utf-8", "surrogateescape")


def _new_request(
    message: RawRequestMessage,
    payload: StreamReader,
    protocol: web.RequestHandler,
    _writer: AbstractStreamWriter,
    task: asyncio.Task[None],
) -> web.BaseRequest:
    loop = task.get_loop()
    return web.BaseRequest(message, payload, protocol, _Writer(protocol, loop), task, loop)


class Server(web.Server):
    def __init__(self, handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], keep_alive: float) -> None:
        super().__init__(handle, request_factory=_new_request, handler_cancellation=True)
        self._connect = partial(
            _Connection,
            loop=asyncio.get_running_loop(),
            auto_decompress=False,
            access_log=None,  # type: ignore[arg-type]
            max_line_size=_LONGEST_LINE,
            max_field_size=_LONGEST_LINE,
            max_headers=_MOST_HEADERS,
            keepalive_timeout=keep_alive,
        )

    def __call__(self) -> web.RequestHandler:
        return self._connect(self)
