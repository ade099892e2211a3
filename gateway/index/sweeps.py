"""The shared state of a forget that spans many records, so that any worker can carry it on."""

from collections.abc import AsyncIterator, Sequence

from gateway.index.stalls import end_stall
from gateway.index.store import PAGE, Index
from gateway.index.transaction import Transaction, millis

_ANSWER = "answer"


class SweepState:
    def __init__(self, index: Index, sweep: str) -> None:
        self._index, self._sweep = index, sweep
        self._tally, self._done, self._frontier, self._texts = (
            index.keys.sweep(sweep, part) for part in ("tally", "done", "frontier", "texts")
        )

    def count(self, txn: Transaction, name: str, amount: int = 1) -> None:
        txn.run("HINCRBY", self._tally, name, str(amount))

    def count_a_batch(self, txn: Transaction) -> None:
        """It is open until it has its verdicts, and sending until the vendor has taken it."""
        self.count(txn, "open")
        self.count(txn, "sending")

    def put_answer(self, txn: Transaction, answer: str) -> None:
        """How the vendor took the caller's own request. The first answer stands."""
        txn.run("HSETNX", self._tally, _ANSWER, answer)

    async def answer(self) -> str | None:
        answer: str | None = (await self._index.steps.read(("HGET", self._tally, _ANSWER)))[0]
        return answer

    def mark_done(self, txn: Transaction, key: str, *, follow: bool) -> None:
        txn.run("SADD", self._done, key)
        end_stall(txn, self._sweep)
        if follow:
            txn.run("SADD", self._frontier, key)

    def mark_followed(self, txn: Transaction, keys: Sequence[str]) -> None:
        txn.run("SREM", self._frontier, *keys)

    def put_text(self, txn: Transaction, name: str, sealed: str) -> None:
        txn.run("HSET", self._texts, name, sealed)

    async def texts(self) -> AsyncIterator[str]:
        """One may come twice."""
        async for flat in self._index.pages("HSCAN", self._texts):
            for sealed in flat[1::2]:
                yield sealed

    def drop_texts(self, txn: Transaction) -> None:
        txn.run("UNLINK", self._texts)

    def close(self, txn: Transaction, keep_until: float) -> None:
        txn.run("UNLINK", self._done, self._frontier)
        self.count(txn, "finished")
        txn.run("PEXPIREAT", self._tally, millis(keep_until))

    async def tally(self) -> dict[str, int]:
        (flat,) = await self._index.steps.read(("HGETALL", self._tally))
        return {name: int(amount) for name, amount in zip(flat[::2], flat[1::2], strict=True) if name != _ANSWER}

    async def not_done(self, keys: Sequence[str]) -> list[str]:
        fresh = []
        for at in range(0, len(keys), PAGE):
            page = keys[at : at + PAGE]
            (done,) = await self._index.steps.read(("SMISMEMBER", self._done, *page))
            fresh += [key for key, is_done in zip(page, done, strict=True) if not is_done]
        return fresh

    async def frontier(self) -> list[str]:
        """Some of the forgotten records whose derived records have not been followed yet."""
        keys: list[str] = (await self._index.steps.read(("SRANDMEMBER", self._frontier, str(PAGE))))[0]
        return keys

    async def count_done(self) -> int:
        count: int = (await self._index.steps.read(("SCARD", self._done)))[0]
        return count
