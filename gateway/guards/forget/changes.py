"""Writing a step's changes to the index, in one transaction."""

from collections.abc import Iterable

from msgspec.structs import replace

from gateway.audit.decisions import timestamp
from gateway.guards.entries import adopt, save_entry, store_entry
from gateway.guards.evidence import owner_at
from gateway.guards.forget.documents import Documents, copy_of
from gateway.guards.forget.erased_texts import keep_texts, keep_the_tombstones_text
from gateway.guards.forget.job import ForgetJob, copy_place
from gateway.guards.forget.legal_holds import keep_for_a_hold, put_off
from gateway.guards.forget.receipts import report
from gateway.guards.forget.strays import forgotten_text_of
from gateway.guards.tenant import Tenant
from gateway.guards.write.duplicates import drop_expiring
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.forget import actions
from gateway.rules.forget.actions import Change
from gateway.rules.forget.phases import CopyTerms
from gateway.rules.forget.request import Target
from gateway.rules.forget.results import progress_of
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.records import Copy, Entry, Mode
from gateway.rules.verdicts import Reason
from gateway.rules.visibility import joined_forgotten_text


class Changes:
    """An entry that several changes touch is written once."""

    def __init__(self, txn: Transaction, tenant: Tenant, job: ForgetJob, documents: Documents) -> None:
        self.txn, self.tenant, self._job, self._documents = txn, tenant, job, documents
        self._entries: dict[str, Entry] = {}
        self._rescheduled: dict[str, Target] = {}
        self.locks: dict[str, Mode | None] = {}
        self._copies = dict.fromkeys(job.copies)
        self.receipt: str | None = None

    def entry(self, key: str) -> Entry | None:
        return self._entries.get(key) or self.txn.entry(key)

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self._apply(change)

    def _apply(self, change: Change) -> None:  # noqa: C901 - it is one table
        match change:
            case actions.Fence(key, mode):
                self.locks[key] = mode
                keep_texts(self.txn, self.tenant, self._job, self._documents.all_of(key))
            case actions.KeepCopy():
                self._keep_copy(change)
            case actions.KeepHeldCopy(target, _, terms, text):
                keep_for_a_hold(self.txn, self.tenant, self._job, change, self._copy(target.key, text, terms))
            case actions.PutOff():
                put_off(self.txn, self.tenant, self._job, change)
            case actions.Hide():
                self._hide(change)
            case actions.NoteForgottenText():
                self._note_forgotten_text(change)
            case actions.StoreEntry(target, entry, reschedule, drops_copy):
                self._store(target, entry, reschedule=reschedule, drops_copy=drops_copy)
            case actions.Adopt():
                self._adopt(change)
            case actions.NoteUnanswered(key):
                self._note_unanswered(key)
            case actions.Acknowledge():
                self._acknowledge(change)
            case actions.Report():
                self._job.is_reported = True
                self._write_entries()
                self.receipt = report(self.txn, self.tenant, self._job, change)

    def finish(self, *, keeps_locks: bool) -> None:
        """`keeps_locks` is false for the step that ends the job."""
        self._write_entries()
        self._job.copies = tuple(self._copies)
        if keeps_locks:
            self._job.lock_all(self.txn, self.locks)

    def _write_entries(self) -> None:
        for key, entry in self._entries.items():
            if (target := self._rescheduled.get(key)) is None:
                store_entry(self.txn, self.tenant, key, entry)
            else:
                save_entry(self.txn, self.tenant, key, entry, self._job.caller.acting_as(target.labels))
        self._entries.clear()

    def _store(self, target: Target, entry: Entry, *, reschedule: bool, drops_copy: bool = False) -> None:
        self._entries[target.key] = entry
        if reschedule:
            self._rescheduled[target.key] = target
        if drops_copy:
            keep_the_tombstones_text(self.txn, self.tenant, self._job, target)
            self.txn.drop_copy(target.key)

    def _copy(self, key: str, text: str | None, terms: CopyTerms) -> Copy:
        record = self._documents.with_text(key, text)
        return copy_of(self.tenant, record, terms, read_by_id=record is self._documents.latest.get(key))

    def _keep_copy(self, change: actions.KeepCopy) -> None:
        copy = self._copy(change.key, change.text, change.terms)
        self.txn.put_job_copy(self._job.id, change.key, self.tenant.seal(copy.dump(), copy_place(change.key)))
        self._copies[change.key] = None

    def _hide(self, change: actions.Hide) -> None:
        key = change.target.key
        entry, stone = change.entry, change.entry.tombstone
        assert stone is not None
        if change.is_new and stone.state in FORGOTTEN:
            claims = {"record": entry.id, "decision": stone.decision, "actor": stone.actor, "reason": stone.reason}
            signature = self.tenant.audit.sign("tombstone", stone.at, {**claims, "time": timestamp(stone.at)})
            entry = replace(entry, tombstone=replace(stone, signature=signature))
        self._store(change.target, entry, reschedule=True, drops_copy=change.drops_copy)
        if self.tenant.profile.kind(entry.kind).drops_duplicates:
            drop_expiring(self.txn, self.tenant, key, entry)
        if change.is_new and stone.copy_until is not None:
            self.txn.take_over_job_copy(self._job.id, key, stone.copy_until)
            self._copies.pop(key, None)

    def _note_forgotten_text(self, change: actions.NoteForgottenText) -> None:
        entry, before, method, texts = change
        owner = owner_at(self.tenant, entry.id, entry.placement)
        forgotten = forgotten_text_of(self.tenant, self._job, entry, before, method)
        for text in texts:
            if text != self.tenant.fingerprints.of_nothing:
                joined = joined_forgotten_text(self.txn.forgotten_text(text, owner), forgotten)
                self.txn.put_forgotten_text(text, owner, joined)

    def _adopt(self, change: actions.Adopt) -> None:
        if (entry := self.entry(change.target.key)) is not None:
            # Nothing says who may see what was written around the gateway, so no label keeps it from a reader.
            placement = replace(entry.placement, shared=tuple(entry.placement.labels))
            adopt(self.txn, self.tenant, change.target.key, entry, change.seen, placement)
            self._store(change.target, self.txn.entry(change.target.key) or entry, reschedule=True)

    def _note_unanswered(self, key: str) -> None:
        if (entry := self.entry(key)) is not None:
            self.txn.wait_for_others(key, self._job.id)
            self._entries[key] = replace(entry, delete_lands_until=self.txn.now + self.tenant.policy.proof_deadline)

    def _acknowledge(self, change: actions.Acknowledge) -> None:
        txn, job = self.txn, self._job
        job.is_acknowledged, txn.must_replicate = True, not job.terms.cause.is_late
        if job.sweep is None:
            return
        state, context = SweepState(self.tenant.index, job.sweep), job.context(self.tenant, txn.now)
        state.count(txn, "sending", -1)
        for record in (*change.accepted, *change.left):
            progress = progress_of(record, context)
            state.mark_done(txn, progress.name, follow=job.follow and progress.may_follow)
            if progress.unhidden is not None:
                state.count(txn, "unhidden")
            if progress.unhidden in (Reason.CHECK_FAILED, Reason.OUTCOME_UNKNOWN):
                state.count(txn, "unanswered")
