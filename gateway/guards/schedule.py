"""Each record that is owed late work has one job that sees to it."""

from typing import Literal

from msgspec.structs import replace

from gateway.guards.jobs import Job, enqueue
from gateway.guards.replay_notes import note_change
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.lifecycle import next_chore
from gateway.rules.records import Entry
from gateway.vendors.client import Caller


class CareJob(Job, kw_only=True):
    type: Literal["care"]
    key: str
    failing_since: float | None = None
    escalated: bool = False


def care_job_id(key: str) -> str:
    return f"care:{key}"


def save_entry(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None, caller: Caller) -> None:
    """Store or drop an entry together with its aliases and its late work, which will act as `caller`."""
    store_entry(txn, tenant, key, entry)
    schedule_care(txn, tenant, key, entry, caller)


def store_entry(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None) -> None:
    """The same step must go on to `schedule_care`."""
    before = txn.entry(key)
    txn.put_entry(key, entry)
    note_change(txn, tenant, key, before, entry)
    if (entry and entry.spellings) or (before and before.spellings):
        names = [
            [tenant.profile.key_of(name) for name in known.spellings] if known else [] for known in (entry, before)
        ]
        txn.put_aliases(key, *names)
    if before is not None:
        txn.drop_job(care_job_id(key))


def schedule_care(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None, caller: Caller) -> None:
    if due := entry and next_chore(entry, tenant.schedule):
        late = replace(tenant.late(caller), urgent=False)
        enqueue(txn, tenant, CareJob(type="care", id=care_job_id(key), started=txn.now, caller=late, key=key), due.at)
