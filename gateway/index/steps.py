"""Running steps through the script. Steps that are ready at the same time share one trip."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import orjson
from redis.asyncio import Redis
from redis.exceptions import NoScriptError

from gateway.index.connection import REDIS_ERRORS
from gateway.rules.verdicts import Reason, Refusal

Command = tuple[str, ...]
SCRIPT = files("gateway.index").joinpath("step.lua").read_text()
_SCRIPT_SHA = hashlib.sha1(SCRIPT.encode(), usedforsecurity=False).hexdigest()
# Keeps one run of the script to a few milliseconds.
_COMMANDS_PER_TRIP = 600
_CONCURRENT_TRIPS = 2


class IndexUnavailable(Refusal):
    """The step may or may not have run."""

    def __init__(self, detail: str = "") -> None:
        super().__init__(Reason.INDEX_UNAVAILABLE, detail)


class Outcome(NamedTuple):
    applied: bool
    values: list[Any]
    """The commands' results; or, if an expectation failed, what each expectation read."""


class _Waiting(NamedTuple):
    step: dict[str, Any]
    size: int
    future: asyncio.Future[Outcome]


class Steps:
    def __init__(self, redis: Redis, meta_key: str, timeout: float) -> None:
        self._redis = redis
        self._meta_key = meta_key
        self._timeout = timeout
        self._queue: list[_Waiting] = []
        self._senders: set[asyncio.Task[None]] = set()
        self._scheduled = False
        self._clock_offset = time.time() - time.monotonic()
        self.revision = 0
        """The highest that this process has seen; an index below it has lost data."""
        self.halted = False

    def now(self) -> float:
        """Redis's clock, so that every gateway agrees on deadlines."""
        return round(time.monotonic() + self._clock_offset, 3)

    def submit(
        self, run: Sequence[Command], expect: Sequence[tuple[Command, str | None]] = (), *, counts: bool = False
    ) -> asyncio.Future[Outcome]:
        """`counts` marks a step whose loss must be noticed."""
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        checks = [(command, False if value is None else value) for command, value in expect]
        self._queue.append(_Waiting({"expect": checks, "run": run, "counts": counts}, len(run) + len(expect), future))
        if not self._scheduled and len(self._senders) < _CONCURRENT_TRIPS:
            self._scheduled = True
            self._senders.add(asyncio.create_task(self._drain()))
        return future

    async def read(self, *commands: Command) -> list[Any]:
        return (await self.submit(commands)).values

    async def resume(self) -> None:
        """Accept the index as it is now. The new revision is above any that a gateway can remember."""
        revision = str(int(self.now() * 1000) * 100)
        run = [("HDEL", self._meta_key, "halted"), ("HSET", self._meta_key, "revision", revision)]
        await self._trip([{"expect": [], "run": run, "counts": False}], seen=-1)

    async def _drain(self) -> None:
        self._scheduled = False
        try:
            while self._queue:
                await self._send(self._take())
        finally:
            self._senders.discard(asyncio.current_task())

    def _take(self) -> list[_Waiting]:
        size = count = 0
        for waiting in self._queue:
            size += waiting.size
            if count and size > _COMMANDS_PER_TRIP:
                break
            count += 1
        batch, self._queue = self._queue[:count], self._queue[count:]
        return batch

    async def _send(self, batch: list[_Waiting]) -> None:
        try:
            replies = await self._trip([waiting.step for waiting in batch], self.revision)
        except Exception as error:
            if isinstance(error, IndexUnavailable):
                # Those behind would each wait out the same timeout.
                batch, self._queue = batch + self._queue, []
            for waiting in batch:
                if not waiting.future.done():
                    waiting.future.set_exception(error)
            return
        for waiting, (applied, values) in zip(batch, replies, strict=True):
            if not waiting.future.done():
                waiting.future.set_result(Outcome(bool(applied), values))

    async def _trip(self, steps: list[dict[str, Any]], seen: int) -> list[Any]:
        arguments = (1, self._meta_key, orjson.dumps(steps), seen)
        try:
            async with asyncio.timeout(self._timeout):
                try:
                    reply = await self._redis.evalsha(_SCRIPT_SHA, *arguments)
                except NoScriptError:
                    reply = await self._redis.eval(SCRIPT, *arguments)
        except REDIS_ERRORS as error:
            raise IndexUnavailable(f"Redis failed with {type(error).__name__}.") from None
        (seconds, microseconds), revision, replies = reply
        self._clock_offset = int(seconds) + int(microseconds) / 1e6 - time.monotonic()
        self.halted = replies == "halted"
        if self.halted:
            raise IndexUnavailable(
                "It was wiped or restored from an older copy, and an operator must acknowledge that."
            )
        self.revision = max(self.revision, revision)
        return list(replies)
