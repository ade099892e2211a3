"""The audit trail in Redis: the ledger and its checkpoints, and receipts."""

from typing import NamedTuple, Self

from gateway.index.steps import IndexUnavailable
from gateway.index.store import Index
from gateway.index.transaction import Transaction, millis


class Trimmed(NamedTuple):
    """How many have been dropped from the start of each list. Positions still count from the very first."""

    entries: int = 0
    checkpoints: int = 0

    @classmethod
    def of(cls, text: str | None) -> Self:
        return cls(*map(int, (text or "").split()))


class Trail:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys = index.keys

    def append(self, txn: Transaction, entry: str) -> None:
        txn.run("RPUSH", self._keys.ledger, entry)

    async def ledger(self, start: int, count: int) -> list[str]:
        return await self._trimmed_range(self._keys.ledger, "entries", start, count)

    async def checkpoints(self, start: int, count: int) -> list[str]:
        return await self._trimmed_range(self._keys.checkpoints, "checkpoints", start, count)

    async def head(self) -> tuple[int, str | None]:
        """The ledger's length, and its last checkpoint."""
        keys = self._keys
        held, last, trimmed = await self._index.steps.read(
            ("LLEN", keys.ledger), ("LINDEX", keys.checkpoints, "-1"), ("GET", keys.trimmed)
        )
        return Trimmed.of(trimmed).entries + held, last

    async def trimmed(self) -> Trimmed:
        return Trimmed.of((await self._index.steps.read(("GET", self._keys.trimmed)))[0])

    def trim(self, txn: Transaction, to: Trimmed) -> bool:
        """False if that much is gone already."""
        before = Trimmed.of(txn.get("GET", self._keys.trimmed))
        if to.entries <= before.entries:
            return False
        txn.run("LTRIM", self._keys.ledger, str(to.entries - before.entries), "-1")
        txn.run("LTRIM", self._keys.checkpoints, str(to.checkpoints - before.checkpoints), "-1")
        txn.run("SET", self._keys.trimmed, f"{to.entries} {to.checkpoints}")
        return True

    async def add_checkpoint(self, last: str | None, new: str) -> bool:
        """False if another gateway was first."""
        key = self._keys.checkpoints
        return (
            await self._index.steps.submit([("RPUSH", key, new)], [(("LINDEX", key, "-1"), last)], counts=True)
        ).applied

    def put_receipt(self, txn: Transaction, decision: str, receipt: str, until: float) -> None:
        txn.run("RPUSH", self._keys.receipt(decision), receipt)
        txn.run("PEXPIREAT", self._keys.receipt(decision), millis(until))

    async def receipts(self, decision: str) -> list[str]:
        """Oldest first: a withdrawal or a second forget adds one."""
        receipts: list[str] = (await self._index.steps.read(("LRANGE", self._keys.receipt(decision), "0", "-1")))[0]
        return receipts

    async def _trimmed_range(self, key: str, name: str, start: int, count: int) -> list[str]:
        text = None
        while (at := start - getattr(Trimmed.of(text), name)) >= 0:
            read = ("LRANGE", key, str(at), str(at + count - 1))
            outcome = await self._index.steps.submit([read], [(("GET", self._keys.trimmed), text)])
            if outcome.applied:
                return list(outcome.values[0])
            text = outcome.values[0]
        raise IndexUnavailable("The ledger was trimmed while it was being read.")
