"""The audit trail in Redis: the ledger and its checkpoints, and receipts."""

from gateway.index.store import Index
from gateway.index.transaction import Transaction, millis


class Trail:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys = index.keys

    def append(self, txn: Transaction, entry: str) -> None:
        txn.run("RPUSH", self._keys.ledger, entry)

    async def ledger(self, start: int, count: int) -> list[str]:
        return await self._range(self._keys.ledger, start, count)

    async def checkpoints(self, start: int, count: int) -> list[str]:
        return await self._range(self._keys.checkpoints, start, count)

    async def head(self) -> tuple[int, str | None]:
        """The ledger's length, and its last checkpoint."""
        length, last = await self._index.steps.read(
            ("LLEN", self._keys.ledger), ("LINDEX", self._keys.checkpoints, "-1")
        )
        return length, last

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
        return await self._range(self._keys.receipt(decision), 0, 1000)

    async def _range(self, key: str, start: int, count: int) -> list[str]:
        values: list[str] = (await self._index.steps.read(("LRANGE", key, str(start), str(start + count - 1))))[0]
        return values
