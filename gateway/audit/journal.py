"""Keeping decisions for `events` and `explain`. A request only adds to a buffer, which the worker writes out."""

import asyncio
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from gateway import ambient
from gateway.audit import metrics
from gateway.audit.decisions import first_id_at
from gateway.index.journal import Bucket, DecisionKind, JournalStore
from gateway.index.store import Index
from gateway.policy.tenant import Policy

PROMPT = 5
"""A decision that is stored within so many seconds of the time in its id is found by that time alone."""
_BUFFER_BYTES = 4 * 2**20
_BATCH_SIZE = 250


class _Line(msgspec.Struct):
    text: bytes
    decision: str
    bucket: Bucket
    record: str


def is_primary(record: str | None, cause: str | None) -> bool:
    """Whether it rules on one record, as a caller or an operator asked: neither late work nor a bulk forget's sum."""
    return bool(record) and cause in (None, "request", "operator")


@dataclass
class _Buffer:
    lines: deque[_Line] = field(default_factory=deque)
    size: int = 0
    unanswered: tuple[str, list[_Line]] | None = None
    """A batch that Redis may or may not have taken, and the token under which it is sent again."""
    writing: asyncio.Lock = field(default_factory=asyncio.Lock)


# A reload makes a new Journal on the same Index.
_BUFFERS: WeakKeyDictionary[Index, _Buffer] = WeakKeyDictionary()


class Journal:
    def __init__(self, index: Index, policy: Policy) -> None:
        self.store = JournalStore(index, policy.decision_retention)
        self.retention, self.now, self._tenant = policy.decision_retention, index.now, policy.tenant
        self._buffer = _BUFFERS.setdefault(index, _Buffer())

    def add(self, kind: DecisionKind, fields: Mapping[str, Any], *, warning: bool) -> None:
        """While Redis is down, routine decisions leave half of the buffer to warnings."""
        buffer = self._buffer
        if buffer.size >= (_BUFFER_BYTES if warning else _BUFFER_BYTES // 2):
            metrics.decisions_dropped(self._tenant).inc()
            return
        entry = {"timestamp": self.now(), **fields}
        text = msgspec.json.encode(entry, enc_hook=str) + b"\n"
        record = fields.get("record") or ""
        bucket = Bucket(kind, is_primary(record, fields.get("cause")))
        buffer.lines.append(_Line(text, fields["decision"], bucket, record))
        buffer.size += len(text)

    async def flush(self) -> None:
        """Raises IndexUnavailable, and keeps what it could not write."""
        buffer = self._buffer
        async with buffer.writing:
            # What arrives meanwhile waits for the next round, so that batches stay large.
            waiting = len(buffer.lines)
            while waiting or buffer.unanswered:
                if buffer.unanswered is None:
                    lines = [buffer.lines.popleft() for _ in range(min(_BATCH_SIZE, waiting))]
                    buffer.unanswered, waiting = (ambient.unique_hex(8), lines), waiting - len(lines)
                written = await self._write(*buffer.unanswered)
                buffer.unanswered, buffer.size = None, buffer.size - written

    async def _write(self, token: str, lines: list[_Line]) -> int:
        now, text = self.now(), b"".join([line.text for line in lines])
        first, last = first_id_at(now - PROMPT), first_id_at(now + PROMPT)
        late = {line.decision for line in lines if not first < line.decision < last}
        await self.store.add(token, text, [line.bucket for line in lines], [line.record for line in lines], late)
        return len(text)
