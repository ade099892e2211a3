"""A guarded write, as it is stored between its steps."""

from typing import Any, Literal

from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.transaction import IN_FLIGHT, Transaction
from gateway.rules.barriers import Mark
from gateway.rules.records import Edge, Entry, as_one_landing, each_landing, textless
from gateway.rules.scope import Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import PENDING, Judgement
from gateway.rules.writes import Asked, Origin, Probe, Resolved
from gateway.vendors.client import Caller


class Update(Stored, kw_only=True):
    """What a partial update changes, and what the record was before it."""

    level: str | None = None
    states_scope: bool = False
    states_ttl: bool = False
    ttl: float | None = None
    header_ttl: float | None = None
    edge_types: tuple[str, ...] = ()
    before: Entry | None = None
    unindexed: bool = False
    """No write of the record had been entered when this was admitted."""


class Item(Stored, kw_only=True):
    """One record, as the request asks for it."""

    asked: Asked
    id: str | None = None
    key: str | None = None
    content: str | None = None
    fingerprint: str | None = None
    type: str | None = None
    aliases: tuple[str, ...] = ()
    references: tuple[Edge, ...] = ()
    pins: tuple[str, ...] = ()
    """The records that its references lead to, aliases resolved."""
    sensitive: bool = False
    extracts: bool = False
    may_drop: tuple[str, ...] = ()
    reanimates: bool = False
    over_marker: bool = False
    update: Update | None = None
    intent: str | None = None
    """The fingerprint under which it is contained until its record is known."""

    @property
    def intent_names(self) -> list[str]:
        if self.intent is None:
            return []
        return [self.intent] if self.key is None else [self.intent, textless(self.key)]

    @property
    def buried(self) -> set[str]:
        """Forgotten texts of its id, which an update that brings no text cannot have meant."""
        before = self.update.before if self.update and self.content is None else None
        return set(before.buried) if before else set()


class Written(Stored, kw_only=True):
    """One record, as the vendor reports it."""

    item: int
    id: str
    key: str
    origin: Origin
    prints: tuple[str, ...] = ()
    bound: bool = False
    """The index has it under this job's generation."""
    before: Entry | None = None
    may_be_last: bool = False
    """A later write of its id has been entered, yet a read has shown this one's text since."""
    outlived: str | None = None
    """The generation of a write that was admitted later, and that the vendor applied first."""
    rivals: tuple[str, ...] = ()
    """The texts of other writes of its id whose replies were lost. A read-back may show the scope of one of those."""
    judgement: Judgement = PENDING
    resolved: Resolved | None = None
    probe: Probe = Probe.NOT_NEEDED
    widened_by_leave: bool = False


class WriteJob(Job, kw_only=True):
    type: Literal["write"]
    kind: str
    items: list[Item]
    actor: str | None = None
    reaffirm: bool = False
    phase: Literal["sending", "checking", "compensating"] = "sending"
    mark: Mark | None = None
    acknowledged: bool = False
    stored_nothing: bool = False
    failed: bool = False
    answered_pending: bool = False
    written: list[Written] = []
    twins: tuple[str, ...] = ()
    """Records with the same text that turned out not to be this write's."""
    landings: tuple[str, ...] = ()
    blocked: list[int] = []

    def caller_for(self, item: Item) -> Caller:
        """An update inherits the record's placement, but never the right to speak as its owner."""
        return self.caller if item.update else self.caller.acting_as(self.caller.labels | item.asked.placement.labels)

    def drop_intents(self, txn: Transaction) -> None:
        for number, item in enumerate(self.items):
            for name in item.intent_names:
                txn.put_intent(name, f"{self.id}/{number}", None)

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        self.drop_intents(txn)
        for target in {target for item in self.items for target in item.pins}:
            txn.pin(target, self.id, pinned=False)
        for key in self.landings:
            landings = each_landing(txn.landing(key))
            entry = None if key.startswith(IN_FLIGHT) else txn.entry(key)
            # A forget that overtook this write is still waiting for it, and will clear the landing itself.
            awaited = entry is not None and entry.tombstone is not None and entry.tombstone.judgement is None
            awaited &= not any(written.key == key and written.resolved is not None for written in self.written)
            if any(each.job == self.id for each in landings) and not awaited:
                txn.put_landing(key, as_one_landing(each for each in landings if each.job != self.id))


def describe(placement: Placement | None, ttl: float | None) -> dict[str, Any]:
    """A scope and lifetime as the log shows them."""
    return {
        "level": placement and placement.level,
        "scope": placement and placement.scope,
        "ttl": None if ttl is None else round(ttl, 3),
    }
