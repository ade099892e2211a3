"""Late work gives way: while clients are present, its calls are spaced out."""

import asyncio
import math

from gateway import ambient
from gateway.rules.costs import late_gap

_CLIENTS_PRESENT_FOR = 1.0
_RATE_OVER = 2.0


class Pacing:
    def __init__(self) -> None:
        self._client_seen = -math.inf
        self._mutations_per_second = self._late_call_seconds = self._next_late_call = 0.0

    def note_client(self, *, mutation: bool) -> None:
        now = ambient.monotonic()
        self._mutations_per_second *= math.exp((self._client_seen - now) / _RATE_OVER)
        self._mutations_per_second += mutation / _RATE_OVER
        self._client_seen = now

    def note_late_call(self, seconds: float) -> None:
        self._late_call_seconds = seconds

    async def give_way(self) -> None:
        now = ambient.monotonic()
        if now < self._client_seen + _CLIENTS_PRESENT_FOR:
            turn = max(now, self._next_late_call)
            self._next_late_call = turn + late_gap(self._late_call_seconds, self._mutations_per_second)
            await asyncio.sleep(turn - now)
