"""The stdio transport, in front of a local server: one message a line."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from multidict import CIMultiDict

from gateway.guards.dispatch import refuse
from gateway.guards.tenant import Tenant
from gateway.proxy.mcp.exchange import guard_message
from gateway.proxy.mcp.messages import read_message, take_directives
from gateway.proxy.mcp.shared import pass_on
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.link import Errand
from gateway.vendors.transports.mcp.local import LocalLink
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.wire import Request


def claim_standard_output() -> BinaryIO:
    """From here on, whatever this process or a child of it prints goes to standard error."""
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return protocol


class StdioSession:
    def __init__(self, current: Callable[[], Tenant], link: LocalLink, output: BinaryIO) -> None:
        self._current, self._link, self._output = current, link, output
        self._calls: dict[asyncio.Task[None], object] = {}
        # Threads, because the streams may be files, and a client that stops reading must not stop late work.
        self._writer = ThreadPoolExecutor(1)

    async def run(self) -> None:
        """Until the input ends and all of it has been answered."""
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()
        limit = self._current().limits.request_bytes
        threading.Thread(target=_read_lines, args=(loop, lines, limit), daemon=True).start()
        self._link.on_notification = self._tell
        try:
            while line := await lines.get():
                if line.strip():
                    self._take(line)
            await asyncio.gather(*self._calls, return_exceptions=True)
        finally:
            for call in self._calls:
                call.cancel()

    def _take(self, line: bytes) -> None:
        tenant = self._current()
        try:
            if len(line) > tenant.limits.request_bytes:
                raise Refusal(Reason.TOO_LARGE, f"The message is larger than {tenant.limits.request_bytes} bytes.")
            message = read_message(line, tenant.limits)
        except Refusal as refusal:
            refuse(tenant, None, refusal)
            number = (rpc.parse(line) or {}).get("id")
            self._tell(rpc.error(number, rpc.INVALID_REQUEST, f"memwarden: {refusal.reason}: {refusal}"))
            return
        if "id" in message and "method" in message:
            call = asyncio.create_task(self._answer(tenant, message))
            self._calls[call] = message["id"]
            call.add_done_callback(self._calls.pop)
        elif message.get("method") == "notifications/cancelled":
            for call, number in self._calls.items():
                if number == rpc.member(message, "params").get("requestId"):
                    call.cancel()

    async def _answer(self, tenant: Tenant, message: Message) -> None:
        directives: CIMultiDict[str] = CIMultiDict()
        errand = Errand(take_directives(message, directives), Request("POST", ""), self._tell)
        guarded = await guard_message(tenant, errand, directives)
        answer = guarded.message if guarded else await pass_on(self._link, errand, notifies=True)
        self._tell(answer or rpc.error(message["id"], rpc.INTERNAL_ERROR, "memwarden: the server refused the call"))

    def _tell(self, message: Message) -> None:
        self._writer.submit(self._write, rpc.line(message))

    def _write(self, line: bytes) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._output.write(line)
            self._output.flush()


def _read_lines(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[bytes], limit: int) -> None:
    """A line over the limit is cut short just past it. The empty line is the end."""
    # Not sys.stdin, whose lock this thread would hold when the interpreter shuts down.
    with contextlib.suppress(RuntimeError), open(sys.stdin.fileno(), "rb", closefd=False) as source:
        with contextlib.suppress(OSError):
            while line := source.readline(limit + 1):
                loop.call_soon_threadsafe(lines.put_nowait, line)
                while line and not line.endswith(b"\n"):
                    line = source.readline(2**16)
        loop.call_soon_threadsafe(lines.put_nowait, b"")
