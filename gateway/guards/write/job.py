"""A guarded write, as it is stored between its steps."""

from typing import Literal

from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.barriers import Acknowledgement
from gateway.rules.items import Item, Write, Written
from gateway.rules.records import Entry, Intent, unique
from gateway.rules.stored import Stored
from gateway.vendors.calls.caller import Caller


class Restore(Stored, kw_only=True):
    tombstone: str


class WriteJob(Job, kw_only=True):
    type: Literal["write"]
    kind: str
    items: list[Item]
    actor: str | None = None
    reaffirm: bool = False
    restores: Restore | None = None
    may_be_rolled_back: bool = False
    """Its read-back shares the application's open transaction, and so does not prove what the store keeps."""
    observed: bool = False
    """In `observe` mode: it is judged and logged, and its version is never contained, timed or condemned."""
    reported: bool = False
    """It was only observed, and its one verdict is in the log already."""
    phase: Literal["checking", "compensating"] = "checking"
    acknowledgement: Acknowledgement | None = None
    acknowledged: bool = False
    refused_at: float | None = None
    """When the vendor answered with an error, after which it may still have stored some."""
    doubted_since: float | None = None
    """When the client was given an error or a timeout."""
    stored_nothing: bool = False
    failed: bool = False
    split: bool = False
    """The vendor has stored the text in pieces, which are still to be found."""
    written: list[Written] = []
    ruled_out: tuple[str, ...] = ()
    """Records with the same text that turned out not to be this write's."""
    queued: bool = False
    """The index lists it among the writes whose records are not known yet."""

    @property
    def is_queued(self) -> bool:
        """The vendor has yet to run the write."""
        return self.acknowledgement is not None and self.acknowledgement.is_queued

    def caller_for(self, item: Item) -> Caller:
        """An update inherits the record's placement, but never the right to speak as its owner."""
        return self.caller if item.update else self.caller.acting_as(self.caller.labels | item.asked.placement.labels)

    def name_of(self, number: int) -> str:
        return f"{self.id}/{number}"

    def has_a_version_in(self, entry: Entry) -> bool:
        return any(version.write.rpartition("/")[0] == self.id for version in entry.versions)

    def written_by_key(self) -> dict[str, list[Written]]:
        """Several under one key are the items that a result may belong to."""
        found: dict[str, list[Written]] = {}
        for written in self.written:
            found.setdefault(written.key, []).append(written)
        return found

    def write_of(self, written: Written, tenant: Tenant, *, ambiguous: bool = False, locked: bool = False) -> Write:
        kind = tenant.profile.kind(self.kind)
        return Write(
            item=self.items[written.item],
            written=written,
            name=self.name_of(written.item),
            started=self.started,
            restores=self.restores is not None,
            barrier=kind.write_barrier.type,
            acknowledgement=self.acknowledgement,
            acknowledged=self.acknowledged,
            doubted_since=self.doubted_since,
            failed=self.failed,
            ambiguous=ambiguous,
            locked=locked,
            observed=self.observed,
            slides=kind.sliding_ttl,
        )

    def note_unnamed(self, txn: Transaction, tenant: Tenant) -> None:
        """Others wait for it before they act on a record of its owner's that the index does not know."""
        until, placement = txn.now + tenant.policy.proof_deadline, self.items[0].asked.placement
        intent = Intent(since=self.started, placement=placement, deadline=until, acknowledged=self.acknowledged)
        txn.put_queued(self.id, intent)
        self.queued = True

    def drop_intent(self, txn: Transaction, number: int) -> None:
        if (item := self.items[number]).intent is not None:
            txn.put_intent(item.intent, self.name_of(number), None)
            item.intent = None

    def drop_intents(self, txn: Transaction) -> None:
        for number in range(len(self.items)):
            self.drop_intent(txn, number)
        self.stop_holding_up_others(txn)

    def stop_holding_up_others(self, txn: Transaction) -> None:
        if self.queued:
            txn.put_queued(self.id, None)
            self.queued = False

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        self.drop_intents(txn)
        for target in unique(*(item.pins for item in self.items)):
            txn.pin(target, self.id, pinned=False)
