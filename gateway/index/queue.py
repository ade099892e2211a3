"""Jobs in a due-time sorted set. A running job's score is the end of its lease."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from gateway import ambient
from gateway.index.store import Index
from gateway.index.transaction import millis


class Claim(NamedTuple):
    job: str
    token: str
    sealed: str
    step_id: str | None


class Backlog(NamedTuple):
    scheduled: int
    overdue: int
    oldest_seconds: float


def new_token() -> str:
    return ambient.unique_hex(9)


class Queue:
    def __init__(self, index: Index, lease: float) -> None:
        self._index = index
        self.lease = lease

    async def claim(self, most: int) -> list[Claim]:
        keys, now = self._index.keys, self._index.now()
        (flat,) = await self._index.steps.read(
            ("ZRANGEBYSCORE", keys.due, "-inf", millis(now), "WITHSCORES", "LIMIT", "0", str(most))
        )
        # Until Redis's first reply the clock was this machine's, and one that is ahead would take others' leases.
        now = self._index.now()
        due = [
            (job, score) for job, score in zip(flat[::2], flat[1::2], strict=True) if float(score) <= int(millis(now))
        ]
        claims = await asyncio.gather(*(self._claim(job, score) for job, score in due))
        return [claim for claim in claims if claim is not None]

    async def _claim(self, job: str, score: str) -> Claim | None:
        keys, token = self._index.keys, new_token()
        outcome = await self._index.steps.submit(
            [
                ("ZADD", keys.due, millis(self._index.now() + self.lease), job),
                ("HSET", keys.job(job), "owner", token),
                ("HMGET", keys.job(job), "data", "stamp"),
            ],
            [(("ZSCORE", keys.due, job), score)],
        )
        if not outcome.applied:
            return None
        sealed, step_id = outcome.values[2]
        return Claim(job, token, sealed or "", step_id)

    async def extend(self, tokens: Mapping[str, str], until: float) -> set[str]:
        """Move the end of each lease that is still held, and return those jobs."""
        keys = self._index.keys
        outcomes = await asyncio.gather(
            *(
                self._index.steps.submit(
                    [("ZADD", keys.due, millis(until), job)], [(("HGET", keys.job(job), "owner"), token)]
                )
                for job, token in tokens.items()
            )
        )
        return {job for job, outcome in zip(tokens, outcomes, strict=True) if outcome.applied}

    async def sealed(self, job: str) -> str | None:
        sealed: str | None = (await self._index.steps.read(("HGET", self._index.keys.job(job), "data")))[0]
        return sealed

    async def backlog(self) -> Backlog:
        due, now = self._index.keys.due, self._index.now()
        scheduled, overdue, first = await self._index.steps.read(
            ("ZCARD", due), ("ZCOUNT", due, "-inf", millis(now)), ("ZRANGE", due, "0", "0", "WITHSCORES")
        )
        return Backlog(scheduled, overdue, max(0.0, now - float(first[1]) / 1000) if first else 0.0)
