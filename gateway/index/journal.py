"""Stored decisions in Redis: a stream of compressed batches, and tallies and marks that say in which minute to look."""

import asyncio
import base64
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from gateway.index.steps import Command
from gateway.index.store import Index
from gateway.index.transaction import millis

_BATCHES_PER_READ = 40
_HOURS_PER_READ = 12
_MARK_WIDTH = 9
_SECONDARY = "secondary"


class DecisionKind(NamedTuple):
    """A part that a decision lacks is empty."""

    event: str
    verdict: str
    reason: str


class Bucket(NamedTuple):
    """What decisions are counted under."""

    kind: DecisionKind
    primary: bool


class Batch(NamedTuple):
    position: str
    text: bytes
    """One line for each decision."""


def _unpack(entries: Iterable[tuple[str, list[str]]]) -> list[Batch]:
    return [Batch(position, zlib.decompress(base64.b64decode(fields[1]))) for position, fields in entries]


def _mark(record: str) -> str:
    """The same for every spelling. Two records may share one, which only costs a read."""
    return f"{zlib.crc32(record.lower().encode(errors='replace')) >> 8:06x} "


def _by_minute(tally: list[str]) -> dict[int, Counter[Bucket]]:
    minutes: defaultdict[int, Counter[Bucket]] = defaultdict(Counter)
    for field, count in zip(tally[::2], tally[1::2], strict=True):
        minute, _, bucket = field.partition(" ")
        minutes[int(minute)][_bucket(bucket)] += int(count)
    return minutes


@lru_cache(maxsize=1024)
def _bucket(field: str) -> Bucket:
    event, verdict, reason, *flags = field.split(" ")
    return Bucket(DecisionKind(event, verdict, reason), _SECONDARY not in flags)


def _field(minute: int, bucket: Bucket) -> str:
    return " ".join((str(minute), *bucket.kind, *(() if bucket.primary else (_SECONDARY,))))


class JournalStore:
    def __init__(self, index: Index, retention: float) -> None:
        self._index, self._retention = index, retention
        self._stream = index.keys.decisions

    def _tally_key(self, hour: int) -> str:
        return f"{self._stream}:tally:{hour}"

    def _marks_key(self, hour: int) -> str:
        """A string with the minute and the record's mark for each decision of that hour."""
        return f"{self._stream}:marks:{hour}"

    async def add(
        self, token: str, text: bytes, buckets: Iterable[Bucket], records: Sequence[str], late: Iterable[str]
    ) -> None:
        """Does nothing if `token` has been added just before. `late` decisions get a pointer to this moment."""
        now, keys, done = self._index.now(), self._index.keys, f"{self._stream}:added:{token}"
        minute, until = int(now // 60), millis(now + self._retention)
        tally, acknowledgements = self._tally_key(minute // 60), self._marks_key(minute // 60)
        run: list[Command] = [
            ("SET", done, "", "EX", "120"),
            ("XADD", self._stream, "*", "lines", base64.b64encode(zlib.compress(text, 1)).decode()),
            *(("HINCRBY", tally, _field(minute, bucket), str(count)) for bucket, count in Counter(buckets).items()),
            ("APPEND", acknowledgements, "".join([f"{minute % 60:02}{_mark(record)}" for record in records])),
            ("PEXPIREAT", self._stream, until),
            ("PEXPIREAT", tally, until),
            ("PEXPIREAT", acknowledgements, until),
        ]
        for decision in sorted(late):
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

    async def tallies(
        self, since: float, until: float, record: str | None = None
    ) -> AsyncIterator[tuple[int, Counter[Bucket]]]:
        """Each minute that has decisions, or may have some on `record`, as its first second. Newest first."""
        (first,) = await self._index.steps.read(("XRANGE", self._stream, "-", "+", "COUNT", "1"))
        if not first:
            return
        since = max(since, int(first[0][0].partition("-")[0]) / 1000 - 60)
        hours = range(int(until // 3600), int(since // 3600) - 1, -1)
        async for minutes in self._hours(hours) if record is None else self._hours_of(record, hours):
            for minute in sorted(minutes, reverse=True):
                if since - 60 < minute * 60 <= until:
                    yield minute * 60, minutes[minute]

    async def _hours(self, hours: range) -> AsyncIterator[dict[int, Counter[Bucket]]]:
        for at in range(0, len(hours), _HOURS_PER_READ):
            reads = [("HGETALL", self._tally_key(hour)) for hour in hours[at : at + _HOURS_PER_READ]]
            for tally in await self._index.steps.read(*reads):
                yield _by_minute(tally)

    async def _hours_of(self, record: str, hours: range) -> AsyncIterator[dict[int, Counter[Bucket]]]:
        for hour in hours:
            tally, acknowledgements = await self._index.steps.read(
                ("HGETALL", self._tally_key(hour)), ("GET", self._marks_key(hour))
            )
            # An older release stored decisions without marks, so any minute of such an hour may have the record.
            if len(acknowledgements or "") < sum(map(int, tally[1::2])) * _MARK_WIDTH:
                yield _by_minute(tally)
            elif found := {
                int(acknowledgements[hit.start() - 2 : hit.start()])
                for hit in re.finditer(_mark(record), acknowledgements or "")
            }:
                yield {minute: counts for minute, counts in _by_minute(tally).items() if minute % 60 in found}

    async def between(self, first: int, last: int, newest: str | None = None) -> AsyncIterator[Batch]:
        """The batches stored from the start of one second to the end of another, up to `newest`. Newest first."""
        end = newest if newest and int(newest.partition("-")[0]) // 1000 <= last else str(last * 1000 + 999)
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
