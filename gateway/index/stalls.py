"""Why an operator's job does not get on, where every gateway can read it."""

from typing import NamedTuple

from gateway.index.store import Index
from gateway.index.transaction import Transaction, millis


class Stall(NamedTuple):
    since: float
    cause: str


async def note_stall(index: Index, job: str, cause: str, keep_for: float) -> None:
    key, now = index.keys.stall(job), index.now()
    await index.steps.submit(
        [("HSETNX", key, "since", str(now)), ("HSET", key, "cause", cause), ("PEXPIREAT", key, millis(now + keep_for))]
    )


def end_stall(txn: Transaction, job: str) -> None:
    txn.run("DEL", txn.keys.stall(job))


async def stall_of(index: Index, job: str) -> Stall | None:
    ((since, cause),) = await index.steps.read(("HMGET", index.keys.stall(job), "since", "cause"))
    return Stall(float(since), cause) if since else None
