"""Finding and storing an entry, together with its aliases, its late work and its note in the ledger."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.audit.keys import CannotUnseal
from gateway.guards.jobs import Job, enqueue
from gateway.guards.tenant import Tenant
from gateway.index.erasures import note_verdict_change
from gateway.index.transaction import Transaction
from gateway.rules.descriptions import adopted, what_is_forgotten
from gateway.rules.erasures import VerdictChange, verdict_change
from gateway.rules.forget.evidence import Rivals
from gateway.rules.lifecycle import next_task
from gateway.rules.match import Observation
from gateway.rules.records import Entry, Tombstone
from gateway.rules.scope import Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason, unverified
from gateway.rules.visibility import is_reanimation
from gateway.vendors.calls.caller import Caller

NOTE_EVENT, NOTE_PLACE = "record_state", "ledger"


class RecordJob(Job, kw_only=True):
    """Each record that is owed late work has one."""

    type: Literal["care"]
    key: str
    failing_since: float | None = None
    escalated: bool = False


class Note(Stored, kw_only=True):
    """A ledger entry from which a tombstone can be rebuilt. It is sealed, since auditors get the ledger."""

    key: str
    at: float
    entry: Entry | None = None
    """None if the id has been written again, so that its tombstone no longer stands."""


def record_job_id(key: str) -> str:
    return f"care:{key}"


async def stored_caller(tenant: Tenant, key: str) -> Caller | None:
    """Whom the record's late work speaks for."""
    job = record_job_id(key)
    with contextlib.suppress(CannotUnseal):
        return RecordJob.load(tenant.unseal(await tenant.queue.sealed(job) or "", job)).caller
    return None


def locate(txn: Transaction, tenant: Tenant, key: str, caller: Caller) -> str:
    """The key of the record that this caller reaches by an address, as far as the index knows."""
    if tenant.profile.scope.path is None:
        return txn.canonical(key)
    own = _private(tenant.credential_tag(caller), key)
    if (found := txn.alias(own)) is not None:
        return found
    # The vendor may put this caller's identity in front too, and so lead it somewhere else.
    entry = txn.entry(key)
    return own if entry is not None and entry.callers_address is not None else txn.canonical(key)


def _private(credential: str | None, key: str) -> str:
    return f"{credential}\n{key}"


def alias_keys(tenant: Tenant, entry: Entry | None) -> set[str]:
    if entry is None:
        return set()
    keys = set(map(tenant.profile.key_of, (*entry.spellings, *entry.former_aliases)))
    return (
        keys
        if entry.callers_address is None
        else {*keys, _private(entry.credential, tenant.profile.key_of(entry.callers_address))}
    )


def rivals_for(
    txn: Transaction, tenant: Tenant, key: str, addresses: Iterable[str], entry_of: Callable[[str], Entry | None]
) -> dict[str, Rivals]:
    """For those addresses of a record that the index also knows as another's, the other records."""
    found = {}
    for address in addresses:
        name = tenant.profile.key_of(address)
        rivals = Rivals(*(None if other in (None, key) else entry_of(other) for other in (name, txn.alias(name))))
        if any(rivals):
            found[address] = rivals
    return found


def store_entry(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None) -> Entry | None:
    """Its late work stays as it is. Returns the entry that it replaces."""
    entry = entry if entry is not None and (entry.versions or entry.tombstone) else None
    before = txn.put_entry(key, entry)
    new, old = alias_keys(tenant, entry), alias_keys(tenant, before)
    txn.put_aliases(key, new - old, old - new)
    if entry is not None and what_is_forgotten(entry) != what_is_forgotten(before):
        note_in_ledger(txn, tenant, key, entry)
    stone = before.standing if before else None
    if stone is not None and (change := verdict_change(stone, entry.standing if entry else None)):
        note_new_verdict(txn, tenant, key, stone, change)
    return before


def note_new_verdict(txn: Transaction, tenant: Tenant, key: str, stone: Tombstone, change: VerdictChange) -> None:
    """For every forget that vouched for the record, so that its verdict today is known without reading its records."""
    # A long erasure signs its receipt, whose retention begins only then, well after its first records have settled.
    keep_until = txn.now + 2 * tenant.policy.forgets.retention + 60
    for decision in stone.decisions:
        note_verdict_change(txn, decision, key, change, keep_until)


def save_entry(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None, caller: Caller) -> None:
    """From now on its late work speaks for `caller`, whom the vendor must have accepted."""
    before = store_entry(txn, tenant, key, entry)
    if due := entry and next_task(entry, tenant.schedule):
        late = replace(tenant.late(caller), urgent=False)
        enqueue(
            txn, tenant, RecordJob(type="care", id=record_job_id(key), started=txn.now, caller=late, key=key), due.at
        )
    elif before is not None and next_task(before, tenant.schedule):
        txn.drop_job(record_job_id(key))


def note_in_ledger(txn: Transaction, tenant: Tenant, key: str, entry: Entry) -> None:
    if entry.standing is None or not entry.standing.shrunk:
        note = Note(key=key, at=txn.now, entry=entry if what_is_forgotten(entry) else None)
        fields = {"record": entry.id, "state": entry.state.value, "sealed": tenant.seal(note.dump(), NOTE_PLACE)}
        tenant.audit.append(txn, NOTE_EVENT, fields)


def mark_as_back(txn: Transaction, key: str, stone: Tombstone) -> None:
    """A read has shown the record again, so its recheck is due now."""
    stone.seen_again = True
    txn.hasten_job(record_job_id(key))


def lift_tombstone(txn: Transaction, key: str, entry: Entry) -> None:
    """Once a later write is the record."""
    stone, entry.tombstone = entry.tombstone, None
    if stone is not None and stone.copy_until is not None:
        txn.drop_copy(key)


def adopt(txn: Transaction, tenant: Tenant, key: str, entry: Entry, seen: Observation, placement: Placement) -> None:
    """Take content that was written around the gateway as the record. Under `reject`, forgotten text stays hidden."""
    reanimates, rejects = is_reanimation(seen, entry), tenant.rejects_reanimation
    tenant.audit.stage(txn, _about_reanimation(entry, rejects) if reanimates else about_other_content(entry))
    if not (reanimates and rejects):
        after = adopted(entry, seen, placement, txn.now, tenant.keeps_condemned(entry.kind))
        lift_tombstone(txn, key, entry)
        for name in entry.__struct_fields__:
            setattr(entry, name, getattr(after, name))
    store_entry(txn, tenant, key, entry)


def _about_reanimation(entry: Entry, rejects: bool) -> Decision:
    event = "reanimation_blocked" if rejects else "reanimation_flagged"
    return Decision(event, new_id(), unverified(Reason.REANIMATION), entry.id, escalate=rejects, in_ledger=True)


def about_other_content(entry: Entry) -> Decision:
    # A deadline that was asked for is no longer held, which an operator must know.
    lapsed, judgement = entry.deadline is not None, unverified(Reason.OTHER_CONTENT)
    return Decision("other_content_kept", new_id(), judgement, entry.id, escalate=lapsed, in_ledger=True)
