"""Operators' erasures in Redis: who asked for each, and how its records' verdicts have changed since."""

from collections.abc import AsyncGenerator
from itertools import takewhile
from typing import Any

import msgspec

from gateway.index.store import PAGE, Index
from gateway.index.transaction import Transaction, millis
from gateway.rules.erasures import VerdictChange
from gateway.rules.verdicts import Judgement

_DROPPED_AT_ONCE = 20


def note_erasure(txn: Transaction, request: dict[str, Any]) -> None:
    txn.run("RPUSH", txn.keys.erasures, msgspec.json.encode(request).decode())


async def erasure_requests(index: Index) -> AsyncGenerator[dict[str, Any], None]:
    """Newest first, each once."""
    seen, last = set(), -1
    while True:
        (page,) = await index.steps.read(("LRANGE", index.keys.erasures, str(last - PAGE + 1), str(last)))
        for request in map(msgspec.json.decode, reversed(page)):
            # An erasure that starts meanwhile moves the others one place from the end.
            if request["decision"] not in seen:
                seen.add(request["decision"])
                yield request
        if len(page) < PAGE:
            return
        last -= PAGE


async def drop_expired_requests(index: Index) -> None:
    """A request names a person, so it goes once its progress and its receipt have expired."""
    key = index.keys.erasures
    (oldest,) = await index.steps.read(("LRANGE", key, "0", str(_DROPPED_AT_ONCE - 1)))
    if not oldest:
        return
    tallies = [index.keys.sweep(msgspec.json.decode(request)["decision"], "tally") for request in oldest]
    kept = await index.steps.read(*(("EXISTS", tally) for tally in tallies))
    if expired := len(list(takewhile(lambda exists: not exists, kept))):
        await index.steps.submit([("LTRIM", key, str(expired), "-1")], [(("LINDEX", key, "0"), oldest[0])])


def note_verdict_change(txn: Transaction, decision: str, key: str, change: VerdictChange, keep_until: float) -> None:
    """Of a record's changes, the first says what the receipt counted, and the last what holds now."""
    changes = txn.keys.verdict_changes(decision)
    txn.run("HSETNX", changes, f"was {key}", msgspec.json.encode(change.was).decode())
    txn.run("HSET", changes, f"now {key}", msgspec.json.encode(change.now).decode())
    txn.run("PEXPIREAT", changes, millis(keep_until))


async def verdict_changes(index: Index, decision: str) -> dict[str, VerdictChange]:
    """By the record's key."""
    (flat,) = await index.steps.read(("HGETALL", index.keys.verdict_changes(decision)))
    pairs = zip(flat[::2], flat[1::2], strict=True)
    stored = {field: msgspec.json.decode(text, type=Judgement) for field, text in pairs}
    keys = [field.removeprefix("now ") for field in stored if field.startswith("now ")]
    return {key: VerdictChange(stored[f"was {key}"], stored[f"now {key}"]) for key in keys}
