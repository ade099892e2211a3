"""Keeping a written record's entry, aliases and references in the index."""

from collections.abc import Iterable

from gateway.guards.entries import alias_keys, lift_tombstone, store_entry
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules import versions, written_versions
from gateway.rules.descriptions import described_by, reached_by, would_hide_a_copy_of
from gateway.rules.items import Write, Written
from gateway.rules.records import PIECE_OF, Entry, Version
from gateway.rules.writes import Origin
from gateway.vendors.reading.records import Record


def withdraw(txn: Transaction, tenant: Tenant, job: WriteJob, key: str, version: str) -> None:
    """The vendor did not apply this write to that record."""
    entry = txn.entry(key)
    if entry is not None and entry.version_of(version) is not None:
        txn.wait_for_others(key, job.id)
        versions.withdraw(entry, version)
        store_entry(txn, tenant, key, entry)


def move(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, key: str) -> None:
    """A record is known by the address that the vendor resolves, which only a read may tell."""
    if written.version is not None:
        withdraw(txn, tenant, job, written.key, written.version)
    written.key, written.version = key, None


def enter(txn: Transaction, tenant: Tenant, job: WriteJob, write: Write) -> tuple[Entry, Version | None]:
    """The entry is not stored yet."""
    written = write.written
    txn.wait_for_others(written.key, job.id)
    entry = txn.entry(written.key) or Entry(id=written.id, kind=job.kind)
    was_applied = any(each.applied and each.write == written.version for each in entry.versions)
    version = written_versions.enter(write, entry, txn.now, tenant.policy.proof_deadline)
    if version is not None and version.applied and not version.condemned and not was_applied:
        _take_aliases(txn, tenant, job, written, write.item.aliases)
    return entry, version


def _take_aliases(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, aliases: Iterable[str]) -> None:
    keys = [key for key in map(tenant.profile.key_of, aliases) if key != written.key]
    txn.put_aliases(written.key, keys)
    for key in keys:
        if (other := txn.entry(key)) is not None and would_hide_a_copy_of(written, other):
            txn.wait_for_others(key, job.id)
            store_entry(txn, tenant, key, None)


def describe_record(
    txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, entry: Entry, shown: Record | None
) -> Entry:
    """Once its verdict is in and its version is current, the write says what the record is."""
    if written.origin is Origin.MERGED:
        return entry
    scope, key_of = tenant.profile.scope, tenant.profile.key_of
    resolved_id = shown.id if shown and shown.key == written.key else None
    if job.restores is not None:
        # It is still a piece of the text that it was cut from.
        written.piece_of = next((edge.target for edge in entry.references if edge.type == PIECE_OF), None)
    entry = described_by(entry, job.items[written.item], written, resolved_id, key_of)
    entry = reached_by(entry, written, scope.separator if scope.path else None, key_of, tenant.limits.references)
    if entry.callers_address is not None or tenant.profile.kind(job.kind).get.absence_may_be_denial:
        entry.credential = tenant.credential_tag(job.caller)
    lift_tombstone(txn, written.key, entry)
    if entry.callers_address is not None:
        txn.put_aliases(written.key, alias_keys(tenant, entry))
    return entry
