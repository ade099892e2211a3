"""A stdio MCP server on this machine, reached through its keeper."""

import asyncio
import contextlib
import hashlib
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from multidict import CIMultiDict

from gateway.policy.settings import Settings
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.mcp import keeper, rpc
from gateway.vendors.transports.mcp.child import STDERR
from gateway.vendors.transports.mcp.link import CallResult, Errand
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.mcp.spec import Mcp
from gateway.vendors.transports.wire import VendorError

_LONGEST_SOCKET_PATH = 100
_OWN_CALLS_AT_ONCE = 4


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def _socket_path(data_dir: Path, name: str) -> Path:
    directory = data_dir.resolve() / "mcp"
    if len(os.fsencode(directory / name)) > _LONGEST_SOCKET_PATH:
        # Not TMPDIR, on which two desktop clients need not agree.
        directory = Path("/tmp") / f"memwarden-{os.getuid()}-{digest(str(directory))}"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = directory.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o007:
        raise PermissionError(0, "it is not private to this user", str(directory))
    return directory / name


class _LocalConnection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, notify: Callable[[Message], None]):
        self.writer = writer
        self._calls: dict[int, tuple[asyncio.Future[Message], Callable[[Message], None]]] = {}
        self._numbers = itertools.count(1)
        self.reading = asyncio.create_task(self._read(reader, notify))

    async def _read(self, reader: asyncio.StreamReader, notify: Callable[[Message], None]) -> None:
        with contextlib.suppress(ConnectionError), contextlib.closing(self.writer):
            while said := rpc.parse(await reader.readline()):
                if "notice" in said:
                    notify(said["notice"])
                elif said["call"] in self._calls:
                    answer, on_progress = self._calls[said["call"]]
                    if "progress" in said:
                        on_progress(said["progress"])
                    else:
                        answer.set_result(said)

    async def call(self, message: Message, on_progress: Callable[[Message], None]) -> Message:
        number, answer = next(self._numbers), asyncio.get_running_loop().create_future()
        self._calls[number] = answer, on_progress
        try:
            self.writer.write(rpc.line({**message, "id": number}))
            await asyncio.wait([answer, self.reading], return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._calls[number]
            if not answer.done() and not self.writer.is_closing():
                self.writer.write(rpc.line(rpc.notification("notifications/cancelled", {"requestId": number})))
        if not answer.done():
            raise VendorError(Reason.VENDOR_UNREACHABLE, "The process that keeps it ended.", sent=True)
        said = answer.result()
        if "lost" in said:
            raise VendorError(Reason.VENDOR_UNREACHABLE, said["lost"], sent=said["sent"])
        return {**said["answer"], "id": message["id"]}


class LocalLink:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], spec: Mcp, settings: Settings) -> None:
        self._command, self._spec, self._settings = list(command), spec, settings
        self._env = {name: value for name, value in os.environ.items() if not name.startswith("MEMWARDEN_")} | dict(env)
        self.name = digest(self._command, dict(env), spec.store_in(self._env) | spec.files_in(self._env))
        """Links of one name and data directory share one server."""
        self._connection: _LocalConnection | None = None
        self._connecting = asyncio.Lock()
        # The checks of a large batch wait here, where they neither time out nor stand before clients' calls.
        self._own_calls = asyncio.Semaphore(_OWN_CALLS_AT_ONCE)
        self.on_notification: Callable[[Message], None] = lambda _: None

    async def forward(self, errand: Errand) -> CallResult:
        """The server is always spoken to in the handshake generation, whichever the client uses."""
        message, meta = errand.message, rpc.member(errand.message, "params", "_meta")
        if rpc.stateless_version(message) is not None:
            kept = {name: value for name, value in meta.items() if not name.startswith(rpc.RESERVED)}
            message = {**message, "params": rpc.with_meta(message["params"], kept)}

        def on_progress(said: Message) -> None:
            errand.aside({**said, "params": {**said["params"], "progressToken": meta["progressToken"]}})

        answer = await self._call(message, self._settings.timeouts.first_byte, on_progress)
        if isinstance(answer.get("result"), dict):
            answer["result"] = rpc.fitted(answer["result"], errand.message)
        return CallResult(answer)

    async def ask(self, method: str, params: Message, headers: CIMultiDict[str], *, own: bool) -> CallResult:
        timeouts = self._settings.timeouts
        async with self._own_calls:
            timeout = timeouts.check if own else timeouts.first_byte
            return CallResult(await self._call(rpc.request(0, method, params), timeout))

    async def opening(self) -> Message:
        """The server's result for `initialize`. Starts it if need be, for which the keeper has its own timeout."""
        return rpc.member(await self._call(rpc.request(0, "initialize", {}), None), "result")

    async def close(self) -> None:
        if self._connection is not None:
            self._connection.writer.close()
            await self._connection.reading

    async def _call(
        self, message: Message, timeout: float | None, on_progress: Callable[[Message], None] = lambda _: None
    ) -> Message:
        connection = await self._connected()
        try:
            async with asyncio.timeout(timeout):
                return await connection.call(message, on_progress)
        except TimeoutError:
            raise VendorError(Reason.VENDOR_TIMEOUT, sent=True) from None

    async def _connected(self) -> _LocalConnection:
        async with self._connecting:
            if self._connection is None or self._connection.writer.is_closing():
                try:
                    async with asyncio.timeout(self._settings.timeouts.first_byte):
                        self._connection = await self._connect()
                except OSError as error:
                    cause = f"{error.filename}: {error.strerror}" if error.filename else "it did not come up"
                    detail = f"The process that keeps it cannot be used ({cause})."
                    raise VendorError(Reason.VENDOR_UNREACHABLE, detail, sent=False) from None
            return self._connection

    async def _connect(self) -> _LocalConnection:
        path = str(_socket_path(self._settings.data_dir, f"{self.name}.sock"))
        while True:
            try:
                return _LocalConnection(
                    *await asyncio.open_unix_connection(path, limit=keeper.LONGEST_LINE), self._notify
                )
            except (FileNotFoundError, ConnectionRefusedError):
                await asyncio.to_thread(self._start_keeper, path)

    def _start_keeper(self, path: str) -> None:
        settings, one_at_a_time = self._settings, self._spec.one_at_a_time
        orders = keeper.Orders(
            self._command, path, one_at_a_time, settings.timeouts.first_byte, settings.limits.reply_bytes
        )
        # Its own session, since a client that ends this gateway's process group must not take the server from others.
        started = subprocess.run(
            [sys.executable, "-P", "-m", keeper.__name__],
            input=json.dumps(asdict(orders)).encode(), stdout=subprocess.DEVNULL, env=self._env, start_new_session=True,
        )  # fmt: skip
        if started.returncode != 0:
            raise ChildProcessError

    def _notify(self, message: Message) -> None:
        if message["method"] != STDERR:
            self.on_notification(message)
            return
        with contextlib.suppress(OSError):
            print(rpc.member(message, "params").get("text", ""), end="", file=sys.stderr, flush=True)
