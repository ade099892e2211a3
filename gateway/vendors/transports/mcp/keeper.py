"""The process that keeps a stdio MCP server for all the workers and desktop clients that use it.

It runs the server once, queues calls if they must not overlap, and starts the server again if it dies. When the last
connection closes, however that gateway ended, it stops the server and exits.
"""

import asyncio
import contextlib
import fcntl
import json
import os
import signal
import socket
import sys
from dataclasses import dataclass, field
from pathlib import Path

from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.child import STDERR, Child, Lost
from gateway.vendors.transports.mcp.rpc import Message

LONGEST_LINE = 2**31
"""Between a gateway and its keeper, each of which has applied the real limit to what it was sent."""
_FIRST_CONNECTION = 30.0


@dataclass(frozen=True)
class Orders:
    command: list[str]
    socket: str
    one_at_a_time: bool
    timeout: float
    reply_bytes: int


@dataclass(eq=False)
class _Peer:
    writer: asyncio.StreamWriter
    wanted: set[int] = field(default_factory=set)

    def tell(self, message: Message) -> None:
        if not self.writer.is_closing():
            self.writer.write(rpc.line(message))


class Keeper:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._peers: list[_Peer] = []
        self._calls: set[asyncio.Task[None]] = set()
        self._child: Child | None = None
        self._turn = asyncio.Lock() if orders.one_at_a_time else contextlib.nullcontext()
        self._starting = asyncio.Lock()
        self._finished = asyncio.Event()

    async def run(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._finished.set)
        loop.call_later(_FIRST_CONNECTION, self._finish_if_unused)
        server = await asyncio.start_unix_server(self._serve, sock=listener, limit=LONGEST_LINE)
        await self._finished.wait()
        server.close()
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        if self._child is not None:
            await self._child.stop()

    def _finish_if_unused(self) -> None:
        if not self._peers:
            self._finished.set()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = _Peer(writer)
        self._peers.append(peer)
        try:
            with contextlib.suppress(ConnectionError):
                while not self._finished.is_set() and (message := rpc.parse(await reader.readline())):
                    self._take(peer, message)
        finally:
            peer.wanted.clear()
            self._peers.remove(peer)
            writer.close()
            self._finish_if_unused()

    def _take(self, peer: _Peer, message: Message) -> None:
        if "id" not in message:
            peer.wanted.discard(message["params"]["requestId"])
        elif not self._finished.is_set():
            peer.wanted.add(message["id"])
            call = asyncio.create_task(self._answer(peer, message))
            self._calls.add(call)
            call.add_done_callback(self._calls.discard)

    async def _answer(self, peer: _Peer, message: Message) -> None:
        """A call that was given up is dropped from the queue. Once sent it keeps its turn, or another would overlap."""
        number = message["id"]
        try:
            async with self._turn:
                child = await self._running()
                if message["method"] == "initialize":
                    peer.tell({"jsonrpc": "2.0", "call": number, "answer": rpc.response(number, child.opening)})
                elif number in peer.wanted:
                    peer.tell({"jsonrpc": "2.0", "call": number, "answer": await self._call(child, peer, message)})
        except Lost as lost:
            peer.tell({"jsonrpc": "2.0", "call": number, "lost": str(lost), "sent": lost.sent})
        finally:
            peer.wanted.discard(number)

    async def _call(self, child: Child, peer: _Peer, message: Message) -> Message:
        def on_progress(said: Message) -> None:
            peer.tell({"jsonrpc": "2.0", "call": message["id"], "progress": said})

        try:
            return await child.call(message, self._orders.timeout, on_progress)
        except Lost:
            if self._orders.one_at_a_time:
                await child.stop()
            raise

    async def _running(self) -> Child:
        async with self._starting:
            if self._child is not None and not self._child.alive:
                await self._child.stop()
                self._notify(rpc.notification(STDERR, {"text": "memwarden: the MCP server ended; starting it again\n"}))
                self._child = None
            orders = self._orders
            self._child = self._child or await Child.start(
                orders.command, orders.reply_bytes, orders.timeout, self._notify
            )
            return self._child

    def _notify(self, message: Message) -> None:
        for peer in self._peers[:1] if message["method"] == STDERR else self._peers:
            peer.tell({"jsonrpc": "2.0", "notice": message})


def main() -> None:
    """Reads its orders from standard input. Exits once a keeper is listening, this one's own fork or an earlier one."""
    orders = Orders(**json.load(sys.stdin))
    path = Path(orders.socket)
    try:
        fcntl.flock(os.open(path.with_suffix(".lock"), os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    path.unlink(missing_ok=True)
    listener = socket.create_server(orders.socket, family=socket.AF_UNIX)
    if os.fork() == 0:
        # It may outlive the gateway that started it, and must not hold that one's pipes open.
        os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
        asyncio.run(Keeper(orders).run(listener))


if __name__ == "__main__":
    main()
