"""Running steps through the script. One trip is out at a time, and the steps that wait share the next."""

import asyncio
import contextlib
import hashlib
from collections import deque
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import msgspec
from redis.asyncio import Redis
from redis.exceptions import NoScriptError

from gateway import ambient
from gateway.index.blocking import BlockingClient
from gateway.index.connection import REDIS_ERRORS, cause_of, write_and_wait
from gateway.index.embedded import is_on_full_disk
from gateway.index.patience import patience
from gateway.index.watch import BlindWatch, Watch
from gateway.rules.verdicts import Reason, Refusal
from gateway.threads import has_a_loop, on_the_loop

Command = tuple[str, ...]
Expected = Sequence[tuple[Command, str | None]]
SCRIPT = files("gateway.index").joinpath("step.lua").read_text()
_SCRIPT_SHA = hashlib.sha1(SCRIPT.encode(), usedforsecurity=False).hexdigest()
# Keeps one run of the script to a few milliseconds.
_COMMANDS_PER_TRIP = 200
_BYTES_PER_COMMAND = 512
_LONGEST_QUEUE = 100_000
# A step of a large batch gets the timeout once more for each so many commands.
_COMMANDS_PER_TIMEOUT = 10_000
# One large step may hold up the others, and is no sign that Redis cannot keep up.
_TRIPS_OF_A_BACKLOG = 10


class IndexUnavailable(Refusal):
    """The step may or may not have run."""

    def __init__(self, detail: str = "") -> None:
        super().__init__(Reason.INDEX_UNAVAILABLE, detail)
        self.cause = detail


class StepResult(msgspec.Struct):
    applied: bool
    values: list[Any]
    """The commands' results; or, if an expectation failed, what each expectation read."""


class _Waiting(msgspec.Struct):
    step: bytes
    keys: set[str]
    size: int
    since: float
    trips_before: int
    future: asyncio.Future[StepResult]


def _still_wanted(batch: list[_Waiting]) -> list[asyncio.Future[StepResult]]:
    return [waiting.future for waiting in batch if not waiting.future.done()]


class Steps:
    def __init__(self, redis: Redis, meta_key: str, timeout: float, watch: Watch | None = None) -> None:
        self._redis = redis
        self._meta_key = meta_key
        self._key_prefix = meta_key.rpartition(":")[0] + ":"
        self._timeout = timeout
        self._watch = watch or Watch()
        self._queue: deque[_Waiting] = deque()
        self._sender: asyncio.Task[None] | None = None
        self._clock_offset = ambient.wall_time() - ambient.monotonic()
        self._has_redis_time = False
        self._replicating = asyncio.Lock()
        self._replicated = self._trips = 0
        self.blocking: BlockingClient | None = None
        """For reads that begin in a caller's thread."""

    @property
    def halted(self) -> bool:
        return self._watch.halted

    def now(self) -> float:
        """Redis's clock, so that every gateway agrees on deadlines."""
        return round((ambient.monotonic() + self._clock_offset) * 1000) / 1000

    async def learn_the_time(self) -> None:
        """Until Redis's first reply the clock is this machine's, by which nothing may be dated."""
        if not self._has_redis_time:
            await self.read()

    def submit(
        self, run: Sequence[Command], expect: Expected = (), *, counts: bool = False
    ) -> asyncio.Future[StepResult]:
        """`counts` marks a step whose loss must be noticed."""
        future: asyncio.Future[StepResult] = asyncio.get_running_loop().create_future()
        now = ambient.monotonic()
        if self._queue and self._is_overloaded(now):
            future.set_exception(IndexUnavailable("More work is waiting for Redis than it can take."))
            return future
        step, keys = self._encode(run, expect, counts=counts)
        size = len(run) + len(expect) + len(step) // _BYTES_PER_COMMAND
        self._queue.append(_Waiting(step, keys, size, now, self._trips, future))
        if self._sender is None:
            self._sender = asyncio.create_task(self._drain())
        return future

    def _is_overloaded(self, now: float) -> bool:
        oldest = self._queue[0]
        has_backlog = now - oldest.since > self._timeout and self._trips - oldest.trips_before >= _TRIPS_OF_A_BACKLOG
        return has_backlog or len(self._queue) >= _LONGEST_QUEUE

    def _encode(self, run: Sequence[Command], expect: Expected, *, counts: bool) -> tuple[bytes, set[str]]:
        """With its keys, which are known by their prefix. To declare an id that only looks like a key does no harm."""
        prefix, commands = self._key_prefix, [*run, *(command for command, _ in expect)]
        step = msgspec.json.encode({"expect": expect, "run": run, "counts": counts})
        return step, {word for command in commands for word in command if word.startswith(prefix)}

    def _arguments(self, steps: Sequence[bytes], keys: set[str]) -> tuple[Any, ...]:
        # While a Cluster moves the slot, it runs the script only on a node that has every declared key.
        others = sorted(keys - {self._meta_key})
        return 1 + len(others), self._meta_key, *others, b"[%b]" % b",".join(steps), self._watch.revision

    async def read(self, *commands: Command) -> list[Any]:
        return (await self.check(commands)).values

    async def check(self, reads: Sequence[Command], expect: Expected = ()) -> StepResult:
        """A step that changes nothing, and so is safe to repeat."""
        if self.blocking is not None and not has_a_loop() and not self.halted:
            (step, keys), sent = self._encode(reads, expect, counts=False), ambient.monotonic()
            if (reply := self.blocking.ask("EVALSHA", _SCRIPT_SHA, *self._arguments([step], keys))) is not None:
                with contextlib.suppress(IndexUnavailable):
                    ((applied, values),) = self._take_in(reply, sent)
                    return StepResult(bool(applied), values)
        await on_the_loop()
        return await self.submit(reads, expect)

    def despite_a_halt(self) -> "Steps":
        """Steps for the repair of an index that is closed to everything else."""
        steps = Steps(self._redis, self._meta_key, self._timeout, BlindWatch())
        steps._clock_offset, steps._has_redis_time = self._clock_offset, self._has_redis_time
        return steps

    def ending_the_halt(self) -> list[Command]:
        """These accept the index as it is. The new revision is above any that a gateway can remember."""
        revision = str(int(self.now() * 1000) * 100)
        return [("HSET", self._meta_key, "halted", "0", "revision", revision)]

    async def wait_for_replicas(self, count: int) -> None:
        """Returns once that many replicas have every step that this process has seen applied."""
        needed = self._watch.revision
        with contextlib.suppress(*REDIS_ERRORS):
            # One wait at a time serves all who ask, and leaves the other connections to the readers.
            async with asyncio.timeout(self._timeout), self._replicating:
                if self._replicated < needed:
                    await self._replicate(count)
        if self._replicated < needed:
            raise IndexUnavailable(f"Fewer than {count} of Redis's replicas confirmed the change in time.")

    async def _replicate(self, count: int) -> None:
        # WAIT covers only what its own connection wrote, and an empty step that counts is such a write.
        step = {"expect": [], "run": [], "counts": True}
        write = ("EVAL", SCRIPT, 1, self._meta_key, msgspec.json.encode([step]), self._watch.revision)
        sent = ambient.monotonic()
        reply, confirmed = await write_and_wait(self._redis, self._meta_key, write, count, self._timeout / 2)
        self._take_in(reply, sent)
        if confirmed >= count:
            self._replicated = reply[1]

    async def _drain(self) -> None:
        try:
            while self._queue:
                await self._send(self._take())
                self._trips += 1
        finally:
            self._sender = None

    def _take(self) -> list[_Waiting]:
        batch = [self._queue.popleft()]
        size = batch[0].size
        while self._queue and (size := size + self._queue[0].size) <= _COMMANDS_PER_TRIP:
            batch.append(self._queue.popleft())
        return batch

    async def _send(self, batch: list[_Waiting]) -> None:
        try:
            replies = await self._trip(batch)
        except IndexUnavailable as outage:
            # Those behind would each wait out the same timeout.
            batch += self._queue
            self._queue.clear()
            # One exception each: a shared one would keep every waiter's frames, and so its body, in memory.
            for future in _still_wanted(batch):
                future.set_exception(IndexUnavailable(outage.cause))
        except Exception as error:
            for future in _still_wanted(batch):
                future.set_exception(error)
        else:
            for waiting, (applied, values) in zip(batch, replies, strict=True):
                if not waiting.future.done():
                    waiting.future.set_result(StepResult(bool(applied), values))

    async def _trip(self, batch: list[_Waiting]) -> list[Any]:
        arguments = self._arguments([each.step for each in batch], set().union(*(each.keys for each in batch)))
        sent = ambient.monotonic()
        try:
            async with patience(self._timeout * (1 + batch[0].size // _COMMANDS_PER_TIMEOUT)):
                reply = await self._run_script(arguments)
        except REDIS_ERRORS as error:
            cause = "The disk that holds its data is full." if is_on_full_disk(self._redis) else cause_of(error)
            self._watch.saw_failure(cause)
            raise IndexUnavailable(cause) from None
        return self._take_in(reply, sent)

    async def _run_script(self, arguments: tuple[Any, ...]) -> Any:
        try:
            return await self._redis.evalsha(_SCRIPT_SHA, *arguments)
        except NoScriptError:
            return await self._redis.eval(SCRIPT, *arguments)

    def _take_in(self, reply: list[Any], sent: float) -> list[Any]:
        (seconds, microseconds), revision, replies = reply
        # Redis read its clock at some moment of the trip, so a reply that was held up says little.
        there = int(seconds) + int(microseconds) / 1e6
        self._clock_offset = min(max(self._clock_offset, there - ambient.monotonic()), there - sent)
        self._has_redis_time = True
        self._watch.saw(revision, halted=replies == "halted")
        if replies == "halted":
            raise IndexUnavailable(
                "It was wiped or restored from an older copy, and an operator must acknowledge that."
            )
        return list(replies)
