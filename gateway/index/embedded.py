"""The Redis that the gateway runs for itself when it is given none."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from redis.asyncio import Redis
from redis.exceptions import BusyLoadingError

from gateway.index.cancelling import cancel_and_wait
from gateway.index.connection import REDIS_ERRORS, IndexUnusable, connect
from gateway.index.files import LOCK_FILE, embedded_directory, rewrite_if_due
from gateway.logger import log
from gateway.policy.secrets import make_data_dir

NO_SERVER = (
    "no redis-server or valkey-server on PATH: install one (apt install redis-server, brew install redis, "
    "or conda install -c conda-forge redis-server)"
)
INSTALL_HINT = f"{NO_SERVER}, or pass --redis URL, or --ephemeral to keep nothing"
_SOCKET = "redis.sock"
_LOG = "redis.log"
# Short enough for a socket's address, and needing no escapes in a URL.
_PLAIN_PATH = re.compile(r"[\w./-]{1,100}", re.ASCII)
_PATIENCE = 30.0
_FULL_BELOW = 2**20
REWRITE_EVERY = 600.0
# The server runs in its own directory, so these paths are relative.
_OPTIONS = {
    "port": "0",
    "unixsocket": _SOCKET,
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "save": "",
    "maxmemory-policy": "noeviction",
}


def find_server() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def _shortcut_to(directory: Path) -> Path | None:
    """Where to put a link to a directory whose own path will not do for a socket."""
    if _PLAIN_PATH.fullmatch(str(directory / _SOCKET)):
        return None
    name = f"memwarden-{os.getuid()}-{hashlib.sha256(os.fsencode(directory)).hexdigest()[:16]}"
    link = Path(tempfile.gettempdir(), name, "index")
    return link if _PLAIN_PATH.fullmatch(str(link / _SOCKET)) else Path("/tmp", name, "index")


def _is_full(directory: Path) -> bool:
    """On a full disk the server exits at its first write, and cannot say why."""
    return shutil.disk_usage(directory).free < _FULL_BELOW


def is_on_full_disk(redis: Redis) -> bool:
    """Whether this is a client of an embedded server, which may be another process's, whose disk is full."""
    with contextlib.suppress(OSError):
        return (directory := embedded_directory(redis)) is not None and _is_full(directory)
    return False


class EmbeddedRedis:
    """Its socket is always in the data directory, where a gateway finds the server that a killed one left."""

    def __init__(self, program: str, data_dir: Path) -> None:
        self._program = os.path.abspath(program)
        self._directory = data_dir.resolve() / "index"
        self._shortcut = _shortcut_to(self._directory)
        self._socket = (self._shortcut or self._directory) / _SOCKET
        self._child: subprocess.Popen[bytes] | None = None
        self.url = f"unix://{self._socket}"
        self.pid = 0

    async def start(self) -> None:
        """If it fails, it leaves nothing running."""
        try:
            self._lock = self._take_lock()
            try:
                await self._ensure_running()
            except BaseException:
                await self.stop()
                raise
        except OSError as error:
            raise IndexUnusable(f"cannot start the embedded Redis: {error.filename}: {error.strerror}") from None

    async def supervise(self) -> None:
        tasks = asyncio.create_task(self._keep_running()), asyncio.create_task(self._keep_rewriting())
        try:
            await asyncio.gather(*tasks)
        finally:
            await cancel_and_wait(*tasks)

    async def _keep_rewriting(self) -> None:
        """So that a sealed copy leaves the files soon after it has left the index."""
        async with connect(self.url, 5) as redis:
            while True:
                if not await rewrite_if_due(redis, self._directory, REWRITE_EVERY):
                    log.error("embedded_redis_failed", cause=f"its files could not be rewritten: {self._last_words()}")
                await asyncio.sleep(REWRITE_EVERY / 10)

    async def _keep_running(self) -> None:
        while True:
            await asyncio.sleep(0.2)
            try:
                self._link()
                if not self._is_running():
                    log.error("embedded_redis_restarting", cause=self._full_disk())
                    await self._ensure_running()
            except (IndexUnusable, OSError) as error:
                log.error("embedded_redis_failed", cause=str(error))
                await asyncio.sleep(2)

    async def stop(self) -> None:
        # It syncs every write, so killing one that will not stop loses nothing.
        for number in (signal.SIGTERM, signal.SIGKILL):
            give_up_at = time.monotonic() + 10
            if self._is_running():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.pid, number)
            while self._is_running() and time.monotonic() < give_up_at:
                await asyncio.sleep(0.01)
        if self._shortcut is not None:
            with contextlib.suppress(OSError):
                self._shortcut.unlink()
                self._shortcut.parent.rmdir()
        os.close(self._lock)

    def _take_lock(self) -> int:
        make_data_dir(self._directory.parent)
        self._directory.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(self._directory / LOCK_FILE, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise IndexUnusable(
                f"another gateway is using {self._directory.parent}: use another --data-dir, or share a --redis"
            ) from None
        return lock

    def _link(self) -> None:
        """Also after something has cleaned the temporary directory."""
        if self._shortcut is None:
            return
        self._shortcut.parent.mkdir(mode=0o700, exist_ok=True)
        status = self._shortcut.parent.lstat()
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise IndexUnusable(f"{self._shortcut.parent} is not private; remove it or use a shorter --data-dir")
        if not self._shortcut.is_symlink():
            self._shortcut.symlink_to(self._directory)

    def _is_running(self) -> bool:
        if self._child is not None:
            return self._child.poll() is None
        # An adopted server is no child of ours, and as an orphan it may linger as a zombie.
        return self.pid > 0 and self._listens()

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
        self._link()
        self._child, self.pid = None, 0
        give_up_at = time.monotonic() + _PATIENCE
        async with connect(self.url, 5) as redis:
            while time.monotonic() < give_up_at:
                if self._child is None and not self._listens():
                    self._child = self._spawn()
                    self.pid = self._child.pid
                try:
                    await redis.dbsize()
                    self.pid = (await redis.info("server"))["process_id"]
                    return
                except BusyLoadingError:
                    give_up_at = time.monotonic() + _PATIENCE
                except REDIS_ERRORS:
                    if self._child is not None and self._child.poll() is not None:
                        raise IndexUnusable(f"the embedded Redis stopped: {self._last_words()}") from None
                await asyncio.sleep(0.02)
        raise IndexUnusable(f"the embedded Redis does not answer: {self._last_words()}")

    def _full_disk(self) -> str | None:
        return f"the disk that holds {self._directory} is full" if _is_full(self._directory) else None

    def _last_words(self) -> str:
        if cause := self._full_disk():
            return cause
        file = self._directory / _LOG
        tail = file.read_bytes()[-2000:] if file.exists() else b""
        lines = tail.decode(errors="replace").strip().splitlines() or ["it logged nothing"]
        return f"{lines[-1].rpartition(' # ')[2]} (see {file})"

    def _spawn(self) -> subprocess.Popen[bytes]:
        arguments = [part for name, value in _OPTIONS.items() for part in (f"--{name}", value)]
        # It needs no secret of ours, and refuses to start in a locale that is not installed.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMWARDEN_")}
        with (self._directory / _LOG).open("ab") as output:
            return subprocess.Popen(
                [self._program, *arguments],
                cwd=self._directory,
                env=environment | {"LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # Ctrl-C must not stop it before the gateway has drained.
                start_new_session=True,
            )
