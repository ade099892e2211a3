"""Entering listed records in the index, without touching what it knows or is about to know."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec.structs import replace

from gateway.guards.entries import store_entry
from gateway.guards.evidence import carries_forgotten_text, observation_of, owner_at
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.store import Question
from gateway.index.transaction import Transaction
from gateway.operations.adoption.listing import batches, placement_of
from gateway.rules.match import match
from gateway.rules.records import Edge, Entry, State, Version
from gateway.rules.scope import Placement, is_owned
from gateway.rules.text import is_marker
from gateway.rules.versions import foreign
from gateway.rules.visibility import Indexed
from gateway.vendors.calls.batches import few_at_a_time
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.reading.records import Record

_PER_STEP = 50


class Learnt(StrEnum):
    INDEXED = "indexed"
    KNOWN = "known"
    FORGOTTEN = "forgotten"
    """A marker, a forgotten record, or forgotten text under another id. An entry would bring the last back."""
    NOT_OWNED = "not_owned"
    VANISHED = "vanished"
    BUSY = "busy"
    UNREADABLE = "unreadable"


REFERENCES = "references"


async def learn(tenant: Tenant, records: Sequence[Record], caller: Caller) -> Counter[str]:
    """Counts the outcomes, and the references that were new."""
    counts: Counter[str] = Counter()
    for batch in batches(records, _PER_STEP):
        give_up_at = tenant.now() + tenant.policy.reply_deadline
        for pause in pauses(0.05):
            outcomes = await _learn_once(tenant, batch, caller, counts)
            patient = (Learnt.BUSY, Learnt.UNREADABLE) if tenant.now() < give_up_at else ()
            counts.update(outcome for outcome in outcomes if outcome not in patient)
            if not (batch := [record for record, outcome in zip(batch, outcomes, strict=True) if outcome in patient]):
                break
            await asyncio.sleep(pause)
    return counts


async def _learn_once(tenant: Tenant, records: Sequence[Record], caller: Caller, counts: Counter[str]) -> list[Learnt]:
    async def place(record: Record, indexed: Indexed) -> Placement | ReadOutcome | Learnt | None:
        if indexed.entry is not None or is_marker(record.content):
            return None
        placement = await placement_of(tenant, record, caller)
        hidden = isinstance(placement, Placement) and await is_forgotten_text(tenant, record, placement, caller)
        return Learnt.FORGOTTEN if hidden else placement

    found = await tenant.index.look_up([Question(record.key) for record in records])
    placements = await few_at_a_time(lambda pair: place(*pair), [*zip(records, found, strict=True)])

    def change(txn: Transaction) -> list[tuple[Learnt, int]]:
        return [_enter(txn, tenant, record, placement) for record, placement in zip(records, placements, strict=True)]

    entered = await tenant.index.transact(change)
    counts[REFERENCES] += sum(references for _, references in entered)
    return [outcome for outcome, _ in entered]


async def is_forgotten_text(tenant: Tenant, record: Record, placement: Placement, caller: Caller) -> bool:
    """Whether reads hide this record, which has no entry, for its text."""
    if not (record.kind.copies and tenant.rejects_reanimation):
        return False
    owner = owner_at(tenant, record.id, placement)
    (indexed,) = await tenant.index.look_up([Question(record.key, tenant.fingerprints.of_text(record.content), owner)])
    caller = caller.acting_as(caller.labels | placement.labels)
    return indexed.forgotten_text is not None and await carries_forgotten_text(
        tenant, record, indexed.forgotten_text, caller
    )


def _enter(
    txn: Transaction, tenant: Tenant, record: Record, placement: Placement | ReadOutcome | Learnt | None
) -> tuple[Learnt, int]:
    key = txn.canonical(record.key)
    entry, seen = txn.entry(key), observation_of(tenant, record, ReadResult(ReadOutcome.FOUND, txn.now))
    references = tenant.vendor.records.references_of(record.kind, record.document, record.id)
    if seen.marker or placement is Learnt.FORGOTTEN or (entry and entry.gone and entry.state is not State.MISSED):
        return Learnt.FORGOTTEN, 0
    current = entry.current if entry else None
    if current is not None and current.write:
        return Learnt.KNOWN, 0
    # A record that is being written is contained by its text only for as long as its id has no entry.
    unnamed = entry is None and seen.fingerprint is not None and txn.is_being_written(seen.fingerprint)
    if unnamed or txn.lock(key) is not None or (entry is not None and current is None):
        return Learnt.BUSY, 0
    if len(references) > tenant.limits.references:
        return Learnt.UNREADABLE, 0
    if entry is not None:
        return Learnt.KNOWN, _add_references(txn, key, entry, references) if match(
            seen, entry, tenant.lag
        ).versions else 0
    if not isinstance(placement, Placement):
        return Learnt.VANISHED if placement is ReadOutcome.ABSENT else Learnt.UNREADABLE, 0
    if not is_owned(placement.labels, tenant.owns):
        return Learnt.NOT_OWNED, 0
    _put_new(txn, tenant, record, foreign(seen, placement), references)
    return Learnt.INDEXED, len(references)


def _add_references(txn: Transaction, key: str, entry: Entry, references: Sequence[Edge]) -> int:
    """An entry that only a read or a merge has made may lack some."""
    new = [edge for edge in references if edge not in entry.references]
    if new:
        txn.put_entry(key, replace(entry, references=(*entry.references, *new)))
    return len(new)


def _put_new(txn: Transaction, tenant: Tenant, record: Record, version: Version, references: tuple[Edge, ...]) -> None:
    reader = tenant.vendor.records
    aliases = {tenant.profile.key_of(name): name for name in reader.aliases_of(record.kind, record.document, record.id)}
    free = [name for key, name in aliases.items() if txn.canonical(key) == key and txn.entry(key) is None]
    entry = Entry(
        id=record.id,
        kind=record.kind.name,
        type=reader.type_of(record.kind, record.document),
        spellings=tuple(name for name in free if name != record.id),
        references=references,
        versions=[version],
    )
    store_entry(txn, tenant, record.key, entry)
