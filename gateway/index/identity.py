"""An index's own id, and when an operator last accepted that other indexes of its store are missing."""

import secrets
from typing import NamedTuple

from gateway.index.store import Index
from gateway.index.transaction import Transaction


class Identity(NamedTuple):
    id: str
    recovered_at: float


async def identity_of(index: Index) -> Identity:
    """The first to ask gives the index its id."""
    key = index.keys.identity
    naming, reading = ("HSETNX", key, "id", secrets.token_hex(12)), ("HMGET", key, "id", "recovered_at")
    _, (index_id, recovered_at) = (await index.steps.submit([naming, reading])).values
    return Identity(index_id, float(recovered_at or 0))


def note_recovery(txn: Transaction, index: Index) -> None:
    txn.run("HSET", index.keys.identity, "recovered_at", str(txn.now))
