"""Open escalations in Redis, and those of which the webhook has yet to hear."""

from collections.abc import Iterable, Mapping
from typing import Any

from gateway.index.store import Index
from gateway.index.transaction import Transaction, millis

WEBHOOK_JOB = "webhook"
"""A tenant has at most one, so a flood of escalations makes few calls."""
RECORDS_KEPT = 1000


class Escalations:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys = index.keys
        self._unsent = f"{index.keys.escalations}:unsent"

    def _records_key(self, escalation: str) -> str:
        return f"{self._keys.escalation(escalation)}:records"

    def open(self, txn: Transaction, escalation: str, latest: Mapping[str, str]) -> None:
        key = self._keys.escalation(escalation)
        txn.run("HSETNX", key, "first", str(txn.now))
        txn.run("HSET", key, "last", str(txn.now), *(part for pair in latest.items() for part in pair))
        txn.run("HINCRBY", key, "count", "1")
        txn.run("SADD", self._keys.escalations, escalation)
        if latest["record"]:
            txn.run("ZADD", self._records_key(escalation), millis(txn.now), latest["record"])
            txn.run("ZREMRANGEBYRANK", self._records_key(escalation), "0", str(-RECORDS_KEPT - 1))

    def close(self, txn: Transaction, escalation: str) -> None:
        txn.run("DEL", self._keys.escalation(escalation), self._records_key(escalation))
        txn.run("SREM", self._keys.escalations, escalation)

    async def ids(self) -> list[str]:
        return list((await self._index.steps.read(("SMEMBERS", self._keys.escalations)))[0])

    async def read(self, escalations: Iterable[str]) -> list[dict[str, Any]]:
        """Those of them that are open."""
        ids = list(escalations)
        hashes = await self._index.steps.read(*(("HGETALL", self._keys.escalation(each)) for each in ids))
        found = zip(ids, hashes, strict=True)
        return [{"id": each, **dict(zip(flat[::2], flat[1::2], strict=True))} for each, flat in found if flat]

    async def records(self, escalation: str) -> list[str]:
        """Newest first."""
        return list((await self._index.steps.read(("ZREVRANGE", self._records_key(escalation), "0", "-1")))[0])

    def announce(self, txn: Transaction, escalation: str, sealed_job: str) -> None:
        """A webhook job that exists already is left as it is, and will come to this one."""
        txn.run("SADD", self._unsent, escalation)
        txn.run("HSETNX", self._keys.job(WEBHOOK_JOB), "data", sealed_job)
        txn.run("ZADD", self._keys.due, "NX", millis(txn.now), WEBHOOK_JOB)

    async def unsent(self, most: int) -> list[str]:
        return list((await self._index.steps.read(("SRANDMEMBER", self._unsent, str(most))))[0])

    def has_unsent(self, txn: Transaction) -> bool:
        return txn.get("EXISTS", self._unsent, assume="0") != "0"

    def take_unsent(self, txn: Transaction, escalations: Iterable[str]) -> None:
        txn.run("SREM", self._unsent, *escalations)
