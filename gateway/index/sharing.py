"""One data directory for several processes. One of them supervises the embedded Redis, and the last out stops it."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from gateway.index.cancelling import cancel_and_wait
from gateway.index.connection import REDIS_ERRORS, IndexUnusable, connect
from gateway.index.embedded import EmbeddedRedis
from gateway.logger import log
from gateway.policy.secrets import make_data_dir

_POLL = 0.05
_LONGEST_START = 30.0


class FileLock:
    """The system releases it when the process dies."""

    def __init__(self, path: Path) -> None:
        make_data_dir(path.parent)
        self.file = path.open("a+")

    def try_take(self) -> bool:
        try:
            fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    async def take(self, poll: float = _POLL) -> None:
        while not self.try_take():
            await asyncio.sleep(poll)

    def share(self) -> None:
        fcntl.flock(self.file, fcntl.LOCK_SH)

    def release(self) -> None:
        # Closing is not enough while a forked child has the file open.
        fcntl.flock(self.file, fcntl.LOCK_UN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        self.file.close()


class SharedRedis(EmbeddedRedis):
    def __init__(self, program: str, data_dir: Path) -> None:
        super().__init__(program, data_dir)
        self._data_dir = data_dir
        self._is_ours = False

    @asynccontextmanager
    async def using(self) -> AsyncIterator[None]:
        with FileLock(self._data_dir / "door.lock") as door, FileLock(self._data_dir / "users.lock") as users:
            await door.take()
            users.share()
            await self._take_over()
            door.release()
            supervisor = asyncio.create_task(self._supervise_in_turn())
            try:
                await self._until_up()
                yield
            finally:
                await cancel_and_wait(supervisor)
                await door.take()
                await self._leave(is_last=users.try_take())

    async def _take_over(self) -> None:
        """Unless another gateway supervises it, this starts the server, or adopts the one that is running."""
        if self._is_ours:
            return
        try:
            self._lock = self._take_lock()
        except IndexUnusable:
            return
        try:
            await self._ensure_running()
        except BaseException:
            self._hand_on()
            raise
        self._is_ours = True

    async def _supervise_in_turn(self) -> None:
        while not self._is_ours:
            await asyncio.sleep(0.2)
            try:
                await self._take_over()
            except (IndexUnusable, OSError) as error:
                log.error("embedded_redis_failed", cause=str(error))
                await asyncio.sleep(2)
        await self.supervise()

    async def _until_up(self) -> None:
        async with connect(self.url, 5) as redis:
            for _ in range(int(_LONGEST_START / _POLL)):
                try:
                    await redis.dbsize()
                    return
                except REDIS_ERRORS:
                    await asyncio.sleep(_POLL)
        raise IndexUnusable(f"the embedded Redis of another gateway in {self._data_dir} does not answer; end that one")

    async def _leave(self, *, is_last: bool) -> None:
        if is_last and self._listens():
            await self._take_over()
        if self._is_ours and is_last:
            await self.stop()
        elif self._is_ours:
            self._hand_on()

    def _hand_on(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        os.close(self._lock)
