"""Stored decisions in Redis: a stream of compressed batches, and tallies by the minute that say where to look."""

import asyncio
import base64
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import NamedTuple

from gateway.index.steps import Command
from gateway.index.store import Index
from gateway.index.transaction import millis

_BATCHES_PER_READ = 40
_HOURS_PER_READ = 12


class Kind(NamedTuple):
    """A part that a decision lacks is empty."""

    event: str
    verdict: str
    reason: str


class Batch(NamedTuple):
    position: str
    text: bytes
    """One line for each decision."""


def _unpack(entries: Iterable[tuple[str, list[str]]]) -> list[Batch]:
    return [Batch(position, zlib.decompress(base64.b64decode(fields[1]))) for position, fields in entries]


class JournalStore:
    def __init__(self, index: Index, retention: float) -> None:
        self._index, self._retention = index, retention
        self._stream = index.keys.decisions

    def _tally_key(self, hour: int) -> str:
        return f"{self._stream}:tally:{hour}"

    async def add(self, token: str, text: bytes, kinds: Mapping[Kind, int], late: Iterable[str]) -> None:
        """Does nothing if `token` has been added just before. `late` decisions get a pointer to this moment."""
        now, keys, done = self._index.now(), self._index.keys, f"{self._stream}:added:{token}"
        minute, until = int(now // 60), millis(now + self._retention)
        tally = self._tally_key(minute // 60)
        run: list[Command] = [
            ("SET", done, "", "EX", "120"),
            ("XADD", self._stream, "*", "lines", base64.b64encode(zlib.compress(text, 1)).decode()),
            *(("HINCRBY", tally, " ".join((str(minute), *kind)), str(count)) for kind, count in kinds.items()),
            ("PEXPIREAT", self._stream, until),
            ("PEXPIREAT", tally, until),
        ]
        for decision in late:
            run += [("SADD", keys.decision(decision), str(int(now))), ("PEXPIREAT", keys.decision(decision), until)]
        await self._index.steps.submit(run, [(("GET", done), None)])

    async def trim(self) -> None:
        """A bounded part at a time, since a shortened retention may make a week of batches due at once."""
        steps, oldest = self._index.steps, millis(max(self._index.now() - self._retention, 0))
        # This drops only whole nodes of the stream, and leaves up to a hundred batches.
        await steps.read(("XTRIM", self._stream, "MINID", "~", oldest, "LIMIT", "5000"))
        (rest,) = await steps.read(("XRANGE", self._stream, "-", oldest, "COUNT", "100"))
        if rest:
            await steps.read(("XDEL", self._stream, *(position for position, _ in rest)))

    async def tallies(self, since: float, until: float) -> AsyncIterator[tuple[int, Counter[Kind]]]:
        """Each minute that has decisions, as its first second. Newest first."""
        (first,) = await self._index.steps.read(("XRANGE", self._stream, "-", "+", "COUNT", "1"))
        if not first:
            return
        since = max(since, int(first[0][0].partition("-")[0]) / 1000 - 60)
        hours = range(int(until // 3600), int(since // 3600) - 1, -1)
        for at in range(0, len(hours), _HOURS_PER_READ):
            reads = [("HGETALL", self._tally_key(hour)) for hour in hours[at : at + _HOURS_PER_READ]]
            minutes: dict[int, Counter[Kind]] = {}
            for flat in await self._index.steps.read(*reads):
                for field, count in zip(flat[::2], flat[1::2], strict=True):
                    minute, *kind = field.split(" ")
                    minutes.setdefault(int(minute) * 60, Counter())[Kind(*kind[:3])] = int(count)
            for start in sorted(minutes, reverse=True):
                if since - 60 < start <= until:
                    yield start, minutes[start]

    async def between(self, first: int, last: int) -> AsyncIterator[Batch]:
        """The batches stored from the start of one second to the end of another. Newest first."""
        end = str(last * 1000 + 999)
        while True:
            (entries,) = await self._index.steps.read(
                ("XREVRANGE", self._stream, end, str(max(first, 0) * 1000), "COUNT", str(_BATCHES_PER_READ))
            )
            for batch in _unpack(entries):
                yield batch
                # A long search must not hold up this process's requests.
                await asyncio.sleep(0)
            if len(entries) < _BATCHES_PER_READ:
                return
            end = f"({entries[-1][0]}"

    async def after(self, position: str) -> list[Batch]:
        (entries,) = await self._index.steps.read(
            ("XRANGE", self._stream, f"({position}", "+", "COUNT", str(_BATCHES_PER_READ))
        )
        return _unpack(entries)

    async def end(self) -> str:
        (entries,) = await self._index.steps.read(("XREVRANGE", self._stream, "+", "-", "COUNT", "1"))
        return str(entries[0][0]) if entries else "0-0"

    async def late_moments(self, decision: str) -> list[int]:
        return list(map(int, (await self._index.steps.read(("SMEMBERS", self._index.keys.decision(decision))))[0]))
