"""Searching the stored decisions."""

from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from gateway.audit.decisions import time_of, timestamp
from gateway.audit.journal import PROMPT, Journal, is_primary
from gateway.index.journal import Batch, DecisionKind

Event = dict[str, Any]
# How far a batch's place in the stream may lie from the minute under which it was tallied.
_SLACK = 10
_MOST_OF_ONE_DECISION = 1000


class _Heading(msgspec.Struct, gc=False):
    """What a filter looks at. Reading no more than this makes a long search several times quicker."""

    timestamp: float
    event: str
    verdict: str | None
    reason: str | None
    record: str | None
    cause: Any = None

    @property
    def kind(self) -> DecisionKind:
        return DecisionKind(self.event, self.verdict or "", self.reason or "")


_HEADINGS = msgspec.json.Decoder(_Heading)


class StreamPlace(NamedTuple):
    """Of a decision in the stream. It stays the same however many are added."""

    batch: str
    line: int

    def __str__(self) -> str:
        return f"{self.batch}-{self.line}"


class EventPage(NamedTuple):
    events: list[Event]
    """Oldest first."""
    cursor: str
    """From where `following` goes on."""
    older: StreamPlace | None
    """From where `latest` goes further back, if there is more."""


@dataclass(frozen=True)
class EventFilter:
    """An empty set lets everything through."""

    since: float
    until: float
    events: frozenset[str] = frozenset()
    verdicts: frozenset[str] = frozenset()
    reasons: frozenset[str] = frozenset()
    only_primary: bool = False
    record: str | None = None
    key_of: Callable[[str], str] = str
    """Gives the same for all spellings of one record's id."""

    def wants(self, kind: DecisionKind, primary: bool) -> bool:
        return (
            (primary or not self.only_primary)
            and (not self.events or kind.event in self.events)
            and (not self.verdicts or kind.verdict in self.verdicts)
            and (not self.reasons or kind.reason in self.reasons)
        )

    def headings(self, batch: Batch) -> list[tuple[int, _Heading]]:
        """Of the lines that pass, with their numbers."""
        headings: Iterable[tuple[int, _Heading]] = enumerate(_HEADINGS.decode_lines(batch.text))
        if self.record is not None:
            folded, key = self.record.lower(), self.key_of(self.record)
            headings = [
                (number, each)
                for number, each in headings
                if each.record and each.record.lower() == folded and self.key_of(each.record) == key
            ]
        return [
            (number, each)
            for number, each in headings
            if self.since <= each.timestamp <= self.until and self.wants(each.kind, is_primary(each.record, each.cause))
        ]

    def matches(self, batch: Batch) -> list[tuple[int, bytes]]:
        """The lines that pass, with their numbers."""
        numbers = [number for number, _ in self.headings(batch)]
        lines = batch.text.splitlines() if numbers else []
        return [(number, lines[number]) for number in numbers]

    def apply(self, batch: Batch) -> list[Event]:
        return [msgspec.json.decode(line) for _, line in self.matches(batch)]


def _in_order(events: Iterable[Event]) -> list[Event]:
    ordered = sorted(events, key=lambda event: event["timestamp"])
    return [event | {"timestamp": timestamp(event["timestamp"])} for event in ordered]


async def _newest_first(
    journal: Journal, wanted: EventFilter, before: StreamPlace
) -> AsyncGenerator[tuple[StreamPlace, bytes], None]:
    """Reads only the minutes whose tally has a match."""
    until = min(wanted.until, int(before.batch.partition("-")[0]) / 1000)
    unread = int(until) + 2 * _SLACK
    async for minute, buckets in journal.store.tallies(wanted.since, until + _SLACK, wanted.record):
        if any(wanted.wants(*bucket) for bucket in buckets):
            async for batch in journal.store.between(minute - _SLACK, min(unread, minute + 60 + _SLACK), before.batch):
                for number, line in reversed(wanted.matches(batch)):
                    if batch.position != before.batch or number < before.line:
                        yield StreamPlace(batch.position, number), line
            unread = minute - _SLACK - 1


async def latest(journal: Journal, wanted: EventFilter, limit: int, before: StreamPlace | None = None) -> EventPage:
    cursor = await journal.store.end()
    reached, older = before or StreamPlace(cursor, 10**9), None
    found: list[Event] = []
    async with aclosing(_newest_first(journal, wanted, reached)) as lines:
        async for place, line in lines:
            if len(found) == limit:
                older = reached
                break
            found.append(msgspec.json.decode(line))
            reached = place
    return EventPage(_in_order(reversed(found)), cursor, older)


async def following(journal: Journal, wanted: EventFilter, cursor: str) -> EventPage:
    batches = await journal.store.after(cursor)
    events = [event for batch in batches for event in wanted.apply(batch)]
    return EventPage(_in_order(events), batches[-1].position if batches else cursor, None)


async def _counted_one_by_one(journal: Journal, wanted: EventFilter, minute: int) -> Counter[tuple[int, DecisionKind]]:
    """The decisions that were stored in this minute and pass the filter, by the second in which they were made."""
    counts: Counter[tuple[int, DecisionKind]] = Counter()
    async for batch in journal.store.between(minute, minute + 59):
        counts.update((int(each.timestamp), each.kind) for _, each in wanted.headings(batch))
    return counts


async def tally(journal: Journal, wanted: EventFilter, step: int | None) -> list[dict[str, Any]]:
    """Counts by kind, for each `step` seconds or for the whole time.

    They are kept by the minute, so a minute that may have decisions from outside the time is read and counted anew.
    """
    counts: Counter[tuple[int, DecisionKind]] = Counter()
    async for minute, buckets in journal.store.tallies(wanted.since, wanted.until + _SLACK):
        found: Counter[tuple[int, DecisionKind]] = Counter()
        for bucket, count in buckets.items():
            if wanted.wants(*bucket):
                found[minute, bucket.kind] += count
        if found and not (wanted.since <= minute - _SLACK and minute + 60 <= wanted.until):
            found = await _counted_one_by_one(journal, wanted, minute)
        for (second, kind), count in found.items():
            counts[second - second % step if step else 0, kind] += count
    return [
        {
            **({"start": timestamp(start)} if step else {}),
            **{name: part or None for name, part in kind._asdict().items()},
            "count": count,
        }
        for (start, kind), count in sorted(counts.items())
    ]


async def of_decision(journal: Journal, decision: str) -> list[Event]:
    """Every event that bears this id, oldest first: a verdict may be withdrawn weeks later."""
    made, mark = time_of(decision), b'"decision":' + msgspec.json.encode(decision)
    moments = [*await journal.store.late_moments(decision), *([] if made is None else [int(made)])]
    wanted, unread = EventFilter(journal.now() - journal.retention, float("inf")), 2**40
    found: list[Event] = []
    for moment in sorted(moments, reverse=True):
        async for batch in journal.store.between(moment - PROMPT - 1, min(unread, moment + PROMPT + _SLACK)):
            if mark in batch.text:
                found += [event for event in reversed(wanted.apply(batch)) if event["decision"] == decision]
            if len(found) >= _MOST_OF_ONE_DECISION:
                return _in_order(reversed(found[:_MOST_OF_ONE_DECISION]))
        unread = moment - PROMPT - 2
    return _in_order(reversed(found))
