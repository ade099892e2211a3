"""How much of one worker a tenant's requests may take up. Past that they wait, or are refused."""

import gc
from dataclasses import dataclass, field

from gateway.policy.settings import Limits
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.transports.http.buffer import ReplyBuffer, ReplyShare, reply_share

_COLLECT_EVERY_BYTES = 32 * 2**20
_COPIES_IN_A_FORGET = 4
"""It reads its record twice, searches for the text, and seals a copy."""


@dataclass(slots=True)
class Load:
    requests: int = 0
    buffered: int = 0
    uncollected: int = 0
    replies: ReplyBuffer = field(default_factory=ReplyBuffer)


class Share:
    """One request's part of its tenant's load."""

    def __init__(self, load: Load, limits: Limits) -> None:
        self._load, self._limits, self._buffered = load, limits, 0
        self._replies: ReplyShare | None = None
        load.requests += 1

    def admit(self, running_jobs: int) -> None:
        """Jobs count too, since they go on when their clients have left."""
        if self._load.requests > self._limits.in_flight or running_jobs > 2 * self._limits.in_flight + 256:
            raise Refusal(Reason.OVERLOADED)

    def buffer(self, size: int) -> None:
        """A body that is alone always fits."""
        self._buffered += size
        self._load.buffered += size
        if self._load.buffered > max(self._limits.buffered_bytes, self._buffered):
            raise Refusal(Reason.OVERLOADED, "Their bodies fill its buffer.")

    def count_replies(self, *, is_a_forget: bool) -> None:
        """From now on, those to this task and to the job that it starts."""
        copies = _COPIES_IN_A_FORGET if is_a_forget else 1
        self._replies = ReplyShare(self._load.replies, self._limits.buffered_bytes, copies)
        reply_share.set(self._replies)

    def release(self) -> None:
        if self._replies is not None:
            self._replies.release()
        self._load.requests -= 1
        self._load.buffered -= self._buffered
        # A failed request's traceback holds its body in a cycle, and the collector counts objects, not bytes.
        self._load.uncollected += self._buffered
        if self._load.uncollected > _COLLECT_EVERY_BYTES:
            self._load.uncollected = 0
            gc.collect()
