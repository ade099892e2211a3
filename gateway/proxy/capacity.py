"""How much of one worker a tenant's requests may take up. Past that they are refused at once."""

import gc
from dataclasses import dataclass

from gateway.policy.settings import Limits
from gateway.rules.verdicts import Reason, Refusal

_COLLECT_EVERY_BYTES = 32 * 2**20


@dataclass(slots=True)
class Load:
    requests: int = 0
    buffered: int = 0
    uncollected: int = 0


class Share:
    """One request's part of its tenant's load."""

    def __init__(self, load: Load, limits: Limits) -> None:
        self._load, self._limits, self._buffered = load, limits, 0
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

    def release(self) -> None:
        self._load.requests -= 1
        self._load.buffered -= self._buffered
        # A failed request's traceback holds its body in a cycle, and the collector counts objects, not bytes.
        self._load.uncollected += self._buffered
        if self._load.uncollected > _COLLECT_EVERY_BYTES:
            self._load.uncollected = 0
            gc.collect()
