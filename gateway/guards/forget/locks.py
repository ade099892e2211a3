"""Mutations of one record take turns. A forget reads first and locks after, unless it has been overtaken before."""

from collections.abc import Sequence

from msgspec.structs import replace

from gateway.guards.entries import locate
from gateway.guards.forget.job import ForgetJob
from gateway.guards.jobs import Run
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Busy, StoredEntry, Transaction
from gateway.rules.forget.first_reads import awaits_a_later_write
from gateway.rules.forget.request import Source, Target
from gateway.rules.records import Entry

Indexed = tuple[Target, Entry]


class Locks:
    def __init__(self, run: Run[ForgetJob]) -> None:
        self._run, self._tenant = run, run.tenant
        self._is_located = run.stored
        self._read_unlocked: dict[str, StoredEntry] = {}
        """The entries, as they were stored, of the records that are being read without their locks."""

    async def look_up(self, targets: Sequence[Target]) -> list[Indexed]:
        """Each record once, with its entry. Waits while another job has one locked."""
        run = self._run
        # A sweep counts its batches as they are stored, so those are stored before they read.
        if run.stored or run.job.sweep is not None:
            records, self._read_unlocked = await run.commit(lambda txn, job: self._lock(txn, job, targets)), {}
        else:
            records, self._read_unlocked = await run.look(lambda txn: self._peek(txn, targets))
        self._is_located = True
        return records

    def is_overtaken(self, txn: Transaction, targets: Sequence[Target]) -> bool:
        """Every mutation through the gateway changes the record's entry."""
        txn.wait_for_all([target.key for target in targets], self._run.job.id)
        stored = {key: txn.stored_entry(key) for key in self._read_unlocked}
        return stored != self._read_unlocked

    def _peek(self, txn: Transaction, targets: Sequence[Target]) -> tuple[list[Indexed], dict[str, StoredEntry]]:
        records = self._entries(txn, targets)
        return records, {target.key: txn.stored_entry(target.key) for target, _ in records}

    def _lock(self, txn: Transaction, job: ForgetJob, targets: Sequence[Target]) -> list[Indexed]:
        job.release_all(txn)
        records = self._entries(txn, targets)
        job.lock_all(txn, dict.fromkeys(target.key for target, _ in records))
        if job.sweep is not None and not self._run.stored:
            SweepState(self._tenant.index, job.sweep).count_a_batch(txn)
        return records

    def _entries(self, txn: Transaction, targets: Sequence[Target]) -> list[Indexed]:
        job = self._run.job
        by_key = {target.key: target for target in (self._located(txn, target) for target in targets)}
        records = [(each, txn.entry(key) or Entry(id=each.id, kind=each.kind)) for key, each in by_key.items()]
        txn.wait_for_all(list(by_key), job.id)
        if any(awaits_a_later_write(entry, job.terms, txn.now) for _, entry in records):
            raise Busy
        return records

    def _located(self, txn: Transaction, target: Target) -> Target:
        """Under the key to which the index leads its address. After that only the vendor's word moves it."""
        if self._is_located or target.source is not Source.NAMED:
            return target
        return replace(target, key=locate(txn, self._tenant, target.key, self._run.job.caller))
