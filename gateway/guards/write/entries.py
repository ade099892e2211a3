"""Keeping a written record's entry, aliases and references in the index."""

from gateway.guards.entries import alias_keys, lift_tombstone, store_entry
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules import versions, written_versions
from gateway.rules.items import Write, Written
from gateway.rules.records import PIECE_OF, Edge, Entry, Version, unique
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
        txn.put_aliases(written.key, map(tenant.profile.key_of, write.item.aliases))
    return entry, version


def describe_record(
    txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, entry: Entry, shown: Record | None
) -> None:
    """Once its verdict is in and its version is current, the write says what the record is."""
    item, scope = job.items[written.item], tenant.profile.scope
    if written.origin is Origin.MERGED:
        return
    resolved = shown.id if shown and shown.key == written.key else None
    if item.update is None:
        piece_of = () if written.piece_of is None else (Edge(PIECE_OF, written.piece_of),)
        entry.references, entry.type, entry.sensitive = (*item.edges, *piece_of), item.type, item.sensitive
        by_alias = tenant.profile.key_of(written.id) != written.key
        entry.id, entry.spellings = resolved or (entry.id if by_alias else written.id), item.aliases
    else:
        kept = [edge for edge in entry.references if edge.type not in item.update.edge_types]
        entry.id, entry.references = resolved or entry.id, tuple(dict.fromkeys((*kept, *item.edges)))
    if scope.path is not None and entry.id.endswith(f"{scope.separator}{written.id}"):
        entry.callers_address = written.id
    if entry.callers_address is not None or tenant.profile.kind(job.kind).get.absence_may_be_denial:
        entry.credential = tenant.credential_tag(job.caller)
    entry.spellings = tuple(
        name for name in unique(entry.spellings, [written.id]) if name not in (entry.id, entry.callers_address)
    )
    own = {written.key, *map(tenant.profile.key_of, entry.spellings)}
    lift_tombstone(txn, written.key, entry)
    entry.former_aliases = tuple(name for name in entry.former_aliases if tenant.profile.key_of(name) not in own)
    entry.former_aliases = entry.former_aliases[: tenant.limits.references]
    if entry.callers_address is not None:
        txn.put_aliases(written.key, alias_keys(tenant, entry))
