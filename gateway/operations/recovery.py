"""Reopening an index that was wiped, lost or restored from an older copy, with the tombstones of a ledger."""

import asyncio
import copy
import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TextIO

import jwt
import msgspec
from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.audit.verification import Invalid, LedgerReport, verify_ledger
from gateway.guards.entries import NOTE_EVENT, NOTE_PLACE, Note, note_in_ledger, record_job_id, store_entry
from gateway.guards.evidence import owner_at
from gateway.guards.forget.legal_holds import holds_in, open_holds
from gateway.guards.tenant import Tenant
from gateway.index.identity import note_recovery
from gateway.index.transaction import Transaction
from gateway.migrations.format1_entries import upgraded_entry
from gateway.operations.privacy.holds import HOLDS_NOTE, put_holds
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.records import Entry, ForgottenText, Tombstone
from gateway.rules.selections import LegalHold
from gateway.rules.verdicts import Reason, unverified

_NOTES_PER_STEP = 50


async def recover(tenant: Tenant, actor: str, ledger: TextIO | None) -> dict[str, Any]:
    """Replays the ledger, if any, and only then ends the halt. Raises Invalid before it has changed anything."""
    report, notes, holds = await asyncio.to_thread(_read, tenant, ledger) if ledger else (None, [], [])
    index = copy.copy(tenant.index)
    index.steps = tenant.index.steps.despite_a_halt()
    changes: list[str] = []
    for at in range(0, len(notes), _NOTES_PER_STEP):
        changes += await index.transact(partial(_replay, tenant, notes[at : at + _NOTES_PER_STEP]))
    details = {
        "actor": actor,
        "was_halted": tenant.index.steps.halted,
        "ledger": report and {"entries": report.entries, "hash": report.hash, "after": report.after},
        "tombstones_rebuilt": changes.count("rebuilt"),
        "tombstones_lifted": changes.count("lifted"),
    }
    decision = Decision("index_recovered", new_id(), details=details, warning=True, in_ledger=True)

    def acknowledge(txn: Transaction) -> None:
        # A hold that was released after the export comes back, which is safer than losing one.
        if lost := [hold for hold in holds if hold.id not in {each.id for each in holds_in(txn, tenant)}]:
            put_holds(txn, tenant, [*holds_in(txn, tenant), *lost])
        note_recovery(txn, index)
        tenant.audit.stage(txn, decision)
        txn.commands += index.steps.ending_the_halt()

    await index.transact(acknowledge)
    return {"decision": decision.id, **details}


def _read(tenant: Tenant, ledger: TextIO) -> tuple[LedgerReport, list[Note], list[LegalHold]]:
    try:
        report = verify_ledger(ledger, jwt.PyJWKSet.from_dict(tenant.keyring.jwks()))
    except UnicodeError:
        raise Invalid("it is not UTF-8 text") from None
    if report.tenant != tenant.name:
        raise Invalid("it is another tenant's")
    ledger.seek(0)
    notes = _last_notes(tenant, ledger)
    ledger.seek(0)
    entries = (json.loads(line).get("entry", {}) for line in ledger if HOLDS_NOTE in line)
    sealed = [None, *(entry["sealed"] for entry in entries if entry.get("event") == HOLDS_NOTE)][-1]
    return report, notes, open_holds(tenant, sealed)


def _last_notes(tenant: Tenant, lines: Iterable[str]) -> list[Note]:
    entries = (json.loads(line).get("entry", {}) for line in lines if line.strip())
    notes = (_open_note(tenant, entry["sealed"]) for entry in entries if entry.get("event") == NOTE_EVENT)
    return list({note.key: note for note in notes}.values())


def _open_note(tenant: Tenant, sealed: str) -> Note:
    note = msgspec.json.decode(tenant.unseal(sealed, NOTE_PLACE))
    if "state" in (note.get("entry") or {}):
        note["entry"] = upgraded_entry(note["entry"])
    return Note.load(msgspec.json.encode(note))


def _replay(tenant: Tenant, notes: Sequence[Note], txn: Transaction) -> list[str]:
    changes = []
    for note in notes:
        before = txn.entry(note.key)
        if before is not None and _last_change(before) >= note.at:
            continue
        if note.entry is not None and note.entry.tombstone is not None:
            _rebuild(txn, tenant, note.key, note.entry, note.entry.tombstone)
            changes.append("rebuilt")
        elif before is not None and before.state in FORGOTTEN:
            _lift(txn, tenant, note.key, before)
            changes.append("lifted")
    return changes


def _last_change(entry: Entry) -> float:
    """A version that only a read has shown does not count: it may be the very record that was forgotten."""
    stone, written = entry.standing, (each for each in entry.versions if each.write)
    moments = [each.acknowledgement.at if each.acknowledgement else each.since for each in written]
    return max([*moments, stone.checked_at or stone.at] if stone else moments, default=0.0)


def _rebuild(txn: Transaction, tenant: Tenant, key: str, entry: Entry, stone: Tombstone) -> None:
    """It hides, and gets no job: the id may have been written again since the export, so nothing may be deleted."""
    stone = replace(stone, judgement=unverified(Reason.CHECK_FAILED), copy_until=None, checked_at=txn.now)
    _replace(txn, tenant, key, replace(entry, tombstone=stone))
    until, scopes = stone.at + tenant.policy.forgets.retention, (tenant.scope_tag(stone.placement),)
    forgotten_text = ForgottenText(key=entry.id, decision=stone.decision, at=stone.at, until=until, scopes=scopes)
    for fingerprint in entry.current.fingerprints[-1:] if entry.current and until > txn.now else ():
        if fingerprint != tenant.fingerprints.of_nothing:
            txn.put_forgotten_text(fingerprint, owner_at(tenant, entry.id, stone.placement), forgotten_text)


def _lift(txn: Transaction, tenant: Tenant, key: str, before: Entry) -> None:
    """Left in place, the old tombstone's recheck would delete a record that was restored."""
    _replace(txn, tenant, key, None)
    for fingerprint in (text for version in before.versions for text in version.fingerprints):
        txn.put_forgotten_text(fingerprint, owner_at(tenant, before.id, before.placement), None)
    # The new ledger must be good for a replay too.
    note_in_ledger(txn, tenant, key, Entry(id=before.id, kind=before.kind))


def _replace(txn: Transaction, tenant: Tenant, key: str, entry: Entry | None) -> None:
    store_entry(txn, tenant, key, entry)
    txn.drop_copy(key)
    txn.drop_job(record_job_id(key))
