"""The ledger entries from which tombstones can be rebuilt. Each is sealed, since auditors get the ledger."""

from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.records import Entry
from gateway.rules.stored import Stored

EVENT = "record_state"
_PLACE = "ledger"


class Note(Stored, kw_only=True):
    key: str
    at: float
    entry: Entry | None = None
    """None if the id has been written again, so that its tombstone no longer stands."""


def is_forgotten(entry: Entry | None) -> bool:
    return entry is not None and entry.state in FORGOTTEN


def _essence(entry: Entry | None) -> object:
    if entry is None or entry.tombstone is None or not is_forgotten(entry):
        return None
    return entry.state, entry.tombstone.decision, {*entry.prints}, {*entry.spellings}


def note_change(txn: Transaction, tenant: Tenant, key: str, before: Entry | None, entry: Entry | None) -> None:
    """Only a change in what is hidden makes a note."""
    if entry is not None and _essence(entry) != _essence(before):
        note = Note(key=key, at=entry.since, entry=entry if is_forgotten(entry) else None)
        fields = {"record": entry.id, "state": entry.state.value, "sealed": tenant.seal(note.dump(), _PLACE)}
        tenant.audit.append(txn, EVENT, fields)


def open_note(tenant: Tenant, sealed: str) -> Note:
    return Note.load(tenant.unseal(sealed, _PLACE))
