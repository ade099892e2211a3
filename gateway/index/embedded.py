"""The Redis that the gateway runs for itself when it is given none."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from redis.exceptions import BusyLoadingError

from gateway.index.connection import REDIS_ERRORS, IndexUnusable, connect

INSTALL_HINT = (
    "no redis-server or valkey-server on PATH: install one (apt install redis-server, brew install redis, "
    "or conda install -c conda-forge redis-server), or pass --redis URL, or --ephemeral to keep nothing"
)
_LONGEST_SOCKET_PATH = 100


def find_server() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def _socket_path(directory: Path) -> Path:
    """The same path on every start, so that a gateway finds the server that its killed predecessor left."""
    path = directory / "redis.sock"
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH and not set(str(path)) & set("?#%"):
        return path
    digest = hashlib.sha256(os.fsencode(directory)).hexdigest()[:16]
    short = Path(tempfile.gettempdir()) / f"memwarden-{os.getuid()}-{digest}"
    short.mkdir(mode=0o700, exist_ok=True)
    status = short.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise IndexUnusable(f"{short} is not private to this user; remove it or use a shorter --data-dir")
    return short / "redis.sock"


class EmbeddedRedis:
    def __init__(self, program: str, data_dir: Path) -> None:
        self._program = program
        self._directory = data_dir.resolve() / "index"
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._socket = _socket_path(self._directory)
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = os.open(self._directory / "gateway.lock", os.O_CREAT | os.O_RDWR, 0o600)
        self.url = f"unix://{self._socket}"
        self.pid = 0

    async def start(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise IndexUnusable(
                f"another gateway is using {self._directory.parent}; to share an index use --redis"
            ) from None
        await self._ensure_running()

    async def supervise(self, on_restart: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(0.2)
            if not self._is_running():
                on_restart()
                with contextlib.suppress(IndexUnusable):
                    await self._ensure_running()

    async def stop(self) -> None:
        if self._is_running():
            os.kill(self.pid, signal.SIGTERM)
            for _ in range(1000):
                if not self._is_running():
                    break
                await asyncio.sleep(0.01)
        os.close(self._lock)

    def _is_running(self) -> bool:
        if self._child is not None:
            return self._child.poll() is None
        try:
            # An adopted server is no child of ours, and as an orphan it may linger as a zombie.
            return self.pid > 0 and os.getpgid(self.pid) > 0 and self._listens()
        except ProcessLookupError:
            return False

    def _listens(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(str(self._socket))
            except BlockingIOError:
                return True
            except OSError:
                return False
        return True

    async def _ensure_running(self) -> None:
        self._child = None if self._listens() else self._spawn()
        redis = connect(self.url, 5)
        try:
            while True:
                try:
                    await redis.dbsize()
                    self.pid = (await redis.info("server"))["process_id"]
                    return
                except BusyLoadingError:
                    pass
                except REDIS_ERRORS:
                    if self._child is None and not self._listens():
                        self._child = self._spawn()
                    elif self._child is not None and self._child.poll() is not None:
                        raise IndexUnusable(
                            f"the embedded Redis stopped: see {self._directory / 'redis.log'}"
                        ) from None
                await asyncio.sleep(0.02)
        finally:
            await redis.aclose()

    def _spawn(self) -> subprocess.Popen[bytes]:
        options = {
            "port": "0",
            "unixsocket": str(self._socket),
            "unixsocketperm": "600",
            "dir": str(self._directory),
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "maxmemory-policy": "noeviction",
        }
        arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
        with (self._directory / "redis.log").open("ab") as log:
            # Its own session: Ctrl-C must not stop it before the gateway has drained.
            return subprocess.Popen(
                [self._program, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
