"""What the vendor still has of the records that the gateway hides. Nothing here changes anything."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import StrEnum

from gateway.guards.reconciler import shown_of
from gateway.guards.shared_work import read_addresses
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.store import Question
from gateway.index.transaction import Transaction
from gateway.operations.adoption.learning import is_forgotten_text
from gateway.operations.adoption.listing import listing_of, placement_of
from gateway.rules import versions
from gateway.rules.authority import Cause, may_delete
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import DOUBTS, MatchKind, Observation, is_behind, is_condemned, match
from gateway.rules.readback_evidence import written_after
from gateway.rules.records import Entry, State
from gateway.rules.scope import Placement, is_owned
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


class Remnant(StrEnum):
    """What a delete would remove."""

    MARKER = "marker"
    SOFT_DELETED = "soft_deleted"
    EXPIRED = "expired"
    BLOCKED = "blocked"
    SURVIVOR = "survivor"
    BACK = "back"
    """It may be wanted, so a drain does not delete it."""


_BY_STATE = {State.EXPIRED: Remnant.EXPIRED, State.BLOCKED: Remnant.BLOCKED}
OUT_OF_REACH = (Reason.COPY_REMAINS, Reason.RESIDUE_KEPT)
"""The record itself is gone, and no call removes what is left of it."""


def is_hidden(entry: Entry, now: float) -> bool:
    return entry.state is not State.MISSED and (entry.gone or entry.is_due(now))


async def remains_of(tenant: Tenant, key: str, entry: Entry, caller: Caller) -> Remnant | Reason | None:
    """What can be deleted; or else why something stays, or may; or None if the vendor has nothing of it."""
    reads, stone, entry = await _fresh_reads(tenant, entry, caller), entry.standing, entry.load(entry.dump())
    if isinstance(reads, Reason):
        return reads
    shown = await tenant.index.transact(lambda txn: shown_of(txn, tenant, key, entry, reads))
    texts = [seen for seen in shown if not seen.marker and match(seen, entry, tenant.lag).kind is not MatchKind.FOREIGN]
    if stone is None:
        versions.expire(entry, tenant.now())
    if condemned := [seen for seen in texts if is_condemned(seen, entry, tenant.lag)]:
        remnant = _remnant(tenant, entry, condemned)
        return Remnant.BACK if remnant is Remnant.SURVIVOR and await _is_younger(tenant, entry, caller) else remnant
    if texts or any(seen.marker for seen in shown):
        # Text that is hidden by its id alone is not known to be what was forgotten.
        return Reason.OTHER_CONTENT if texts else Remnant.MARKER
    if (outcome := reads[entry.addresses[0]].outcome) in DOUBTS:
        return DOUBTS[outcome]
    if stone is not None and stone.at_vendor == "soft" and not shown:
        return Reason.SOFT_DELETED
    reason = stone and stone.judgement and stone.judgement.reason
    return reason if reason in OUT_OF_REACH else None


def _remnant(tenant: Tenant, entry: Entry, shown: list[Observation]) -> Remnant | Reason:
    stone, store = entry.standing, tenant.store_facts(entry.kind)
    reason = stone.judgement.reason if stone and stone.judgement else None
    if stone is not None and stone.judgement is None and stone.state in FORGOTTEN:
        # Its own forget is still finding out whether the vendor selects it.
        return Reason.STILL_CHECKING
    # If it is a later forget that has failed, the record may have come back before that one.
    if stone is not None and reason in (Reason.STILL_PRESENT, Reason.ALIAS_REMAINS) and not stone.later_decisions:
        return Reason.STILL_PRESENT if stone.unlisted else _BY_STATE.get(entry.state, Remnant.SURVIVOR)
    if not any(may_delete(Cause.RECHECK, entry, seen, store, tenant.now()) for seen in shown):
        return Remnant.BACK
    if stone is None:
        return Remnant.EXPIRED
    return Remnant.SOFT_DELETED if stone.at_vendor == "soft" else _BY_STATE.get(stone.state, Remnant.SURVIVOR)


async def _is_younger(tenant: Tenant, entry: Entry, caller: Caller) -> bool:
    """By the vendor's own times, it has been written again since the forget that it seems to have outlived."""
    kind, stone = tenant.profile.kind(entry.kind), entry.standing
    if stone is None or kind.resolve.written_at is None or tenant.policy.exclusive:
        return False
    read = await tenant.vendor.resolve(kind, entry.addresses[0], caller)
    earliest = None if read.resolved is None else written_after(read.resolved, read)
    return earliest is not None and earliest > stone.at


async def _fresh_reads(tenant: Tenant, entry: Entry, caller: Caller) -> dict[str, ReadResult] | Reason:
    give_up_at, waits = tenant.now() + tenant.policy.reply_deadline, pauses(0.05)
    while True:
        reads = await read_addresses(tenant, entry, caller)
        down = any(read.outcome is ReadOutcome.OUTAGE for read in reads.values())
        if not down and not any(
            is_behind(read, None, entry, tenant.lag) for read in reads.values() if not read.unanswered
        ):
            return reads
        if tenant.now() > give_up_at:
            return Reason.CHECK_FAILED if down else Reason.BARRIER_NOT_PASSED
        await asyncio.sleep(next(waits))


@dataclass(frozen=True, slots=True)
class Stray:
    """A listed record that has no entry, and that reads hide for what it says."""

    record: Record
    placement: Placement

    def verdict(self, txn: Transaction, tenant: Tenant) -> Remnant | Reason | None:
        """Equal text is not identity, so only a marker is deleted."""
        key = txn.canonical(self.record.key)
        if txn.entry(key) is not None or txn.lock(key) is not None or not is_owned(self.placement.labels, tenant.owns):
            return None
        return Remnant.MARKER if is_marker(self.record.content) else Reason.COPY_REMAINS


async def strays_in(tenant: Tenant, kind: Kind, caller: Caller) -> AsyncIterator[Stray | Reason]:
    """Candidates on one listing, and a reason for each part of it that could not be read."""
    last = ReadOutcome.UNCLEAR
    async for read in listing_of(tenant, kind, caller):
        last = read.outcome
        questions = [Question(record.key, tenant.fingerprints.of_text(record.content), "") for record in read.records]
        for record, indexed in zip(read.records, await tenant.index.look_up(questions), strict=True):
            if indexed.entry is not None or not (indexed.forgotten_text or is_marker(record.content)):
                continue
            placement = await placement_of(tenant, record, caller)
            if not isinstance(placement, Placement):
                if placement is not ReadOutcome.ABSENT:
                    yield DOUBTS.get(placement, Reason.UNCLEAR_EVIDENCE)
            elif is_marker(record.content) or await is_forgotten_text(tenant, record, placement, caller):
                yield Stray(record, placement)
    if last is not ReadOutcome.ABSENT:
        yield DOUBTS[last]
