"""One run of a stdio MCP server."""

import asyncio
import contextlib
import itertools
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from typing import Self

from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.rpc import Message

STDERR = "memwarden/stderr"
"""The notification that carries what the server writes to its standard error."""
_GRACE = 2.0


class Lost(Exception):
    """A call got no answer."""

    def __init__(self, detail: str, *, sent: bool) -> None:
        super().__init__(detail)
        self.sent = sent


class Child:
    def __init__(self, process: Process, notify: Callable[[Message], None]) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process, self._stdin, self._notify = process, process.stdin, notify
        self._numbers = itertools.count(1)
        self._waiting: dict[object, asyncio.Future[Message]] = {}
        self._progress: dict[object, Callable[[Message], None]] = {}
        self._reading = asyncio.create_task(self._read(process.stdout))
        self._echoing = asyncio.create_task(self._echo(process.stderr))
        self._stopping: asyncio.Task[None] | None = None
        self.opening: Message = {}
        """Its result for `initialize`."""

    @classmethod
    async def start(cls, command: list[str], limit: int, timeout: float, notify: Callable[[Message], None]) -> Self:
        try:
            # A group of its own, because launchers such as npx leave the real server as a grandchild.
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=limit, start_new_session=True
            )
        except OSError as error:
            raise Lost(f"The command {command[0]!r} cannot be run: {error.strerror}.", sent=False) from None
        child = cls(process, notify)
        try:
            await child._open(timeout)
        except BaseException:
            await child.stop()
            raise
        return child

    async def _open(self, timeout: float) -> None:
        try:
            answer = await self.call(rpc.request(0, "initialize", rpc.OPENING), timeout, self._notify)
        except Lost as lost:
            raise Lost(f"The MCP server did not start. {lost}", sent=False) from None
        self.opening = rpc.member(answer, "result")
        if not self.opening:
            raise Lost("The MCP server refused the initialize handshake.", sent=False)
        self._stdin.write(rpc.line(rpc.notification("notifications/initialized")))

    @property
    def alive(self) -> bool:
        return not self._reading.done() and self._stopping is None

    async def call(self, message: Message, timeout: float, on_progress: Callable[[Message], None]) -> Message:
        """Ids and progress tokens are replaced on the way, since every client counts from the same start."""
        number, meta = next(self._numbers), rpc.member(message, "params", "_meta")
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        if "progressToken" in meta:
            message = {**message, "params": rpc.with_meta(message["params"], {**meta, "progressToken": number})}
            self._progress[number] = on_progress
        try:
            self._stdin.write(rpc.line({**message, "id": number}))
            await asyncio.wait([answer, self._reading], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[number]
            self._progress.pop(number, None)
        if answer.done():
            return {**answer.result(), "id": message["id"]}
        if not self._reading.done():
            raise Lost(f"It gave no answer in {timeout:g} s.", sent=True)
        await self.stop()
        raise Lost(self._reading.result() or f"It exited with status {self._process.returncode}.", sent=True)

    async def stop(self) -> None:
        self._stopping = self._stopping or asyncio.create_task(self._stop())
        await asyncio.shield(self._stopping)

    async def _stop(self) -> None:
        self._stdin.close()
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _GRACE)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
        await asyncio.wait([self._echoing], timeout=_GRACE)

    async def _read(self, output: asyncio.StreamReader) -> str | None:
        """Returns the complaint, if it ends before the output does."""
        try:
            while data := await output.readline():
                if (message := rpc.parse(data)) is not None:
                    self._take(message)
        except ValueError:
            return "Its answer is larger than limits.reply_bytes."
        return None

    def _take(self, message: Message) -> None:
        number, token = message.get("id"), rpc.member(message, "params").get("progressToken")
        if "method" not in message:
            if isinstance(number, int) and (answer := self._waiting.get(number)) and not answer.done():
                answer.set_result(message)
        elif "id" in message:
            # The handshake offered no sampling, roots or elicitation: the server is shared, and has no one client.
            refusal = rpc.error(number, rpc.METHOD_NOT_FOUND, "Method not found")
            self._stdin.write(rpc.line(rpc.response(number, {}) if message["method"] == "ping" else refusal))
        elif message["method"] != "notifications/progress":
            self._notify(message)
        elif isinstance(token, int) and token in self._progress:
            self._progress[token](message)

    async def _echo(self, errors: asyncio.StreamReader) -> None:
        while data := await errors.read(2**16):
            self._notify(rpc.notification(STDERR, {"text": data.decode(errors="replace")}))
