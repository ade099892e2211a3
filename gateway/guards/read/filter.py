"""Judging the hits of one reply against the index."""

import math
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.derived import orphans_among
from gateway.guards.entries import adopt, mark_as_back
from gateway.guards.evidence import carries_forgotten_text, observation_of, placement_in, stated_age
from gateway.guards.forget.facts import tenant_facts
from gateway.guards.tasks import pauses, together
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.index.store import PAGE, Question
from gateway.index.transaction import Transaction
from gateway.rules import versions, visibility
from gateway.rules.barriers import reflects
from gateway.rules.match import UNKNOWN, Match, MatchKind, Observation, is_condemned, match, may_be_the_same_write
from gateway.rules.records import Entry, Intent
from gateway.rules.scope import Labels, Placement, is_owned
from gateway.rules.verdicts import Reason, unverified
from gateway.rules.visibility import Hidden, Indexed, IndexUpdate
from gateway.rules.writes import Origin, refine_origin
from gateway.threads import on_the_loop
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.collections import Hit
from gateway.vendors.reading.requests import Call

# A write this young is about to say which record is its own, which beats hiding another with the same text.
_YOUNG_WRITE = 1.0
_UNKNOWN_ID = Indexed()
_ESCALATED = {
    IndexUpdate.REANIMATION: ("reanimation_flagged", Reason.REANIMATION),
    IndexUpdate.ROLLBACK: ("resurrection_detected", Reason.RESURRECTED),
}


class Judged(Struct, eq=False, gc=False):
    hit: Hit
    seen: Observation
    own: Labels | None
    """The scope that the record itself states."""
    indexed: Indexed = _UNKNOWN_ID
    found: Match = UNKNOWN
    hidden: Hidden | None = None
    reanimates: bool = False
    """It is served, although it has its owner's forgotten text."""

    @property
    def callers_address(self) -> str:
        entry = self.indexed.entry
        return (entry and entry.callers_address) or self.hit.record.id

    @property
    def may_expire(self) -> bool:
        return self.seen.expires_at != math.inf


class Filter(Struct):
    tenant: Tenant
    call: Call
    reader: Labels
    query: Labels
    """The scope that the request filters by."""
    started: float
    position: int | None = None
    renews: bool = True
    """False for hits of which the client may get only some."""
    may_meet_expired_rows: bool = False

    async def judge(self, judged: list[Judged], asked: str | None) -> list[Judged]:
        """Takes what `observe` has made of the hits."""
        tenant, waits = self.tenant, pauses(0.002, 0.05)
        questions = list(map(partial(self._question, tenant.owner_tag(self.reader)), judged))
        while True:
            now = tenant.now()
            for each, indexed in zip(judged, await tenant.index.look_up(questions), strict=True):
                each.indexed = self._with_possible_intents(each, indexed, now) if indexed.intents else indexed
                each.hidden = self._why_hidden(each, asked, now)
            if now > self.started + _YOUNG_WRITE or not any(map(self._awaits_a_young_write, judged)):
                break
            await on_the_loop()
            await wait_for_barrier(next(waits))
        await self._read_expiries(judged, asked)
        if all(self._is_simply_served(each, now) for each in judged):
            self._count_foreign(judged)
            return judged
        await on_the_loop()
        await self._ask_the_vendor(judged)
        await self._hide_orphans(judged)
        self._count_foreign(judged)
        await self.learn(judged, now)
        return judged

    def _is_simply_served(self, each: Judged, now: float) -> bool:
        """As most hits are: there is nothing to ask the vendor about it, and nothing to tell the index."""
        if each.hidden is not None or each.hit.record.kind.record.derived_from or each.hit.collection.versions:
            return False
        return self._index_update(each, each.indexed.entry, each.found, now) is None

    async def learn(self, judged: list[Judged], now: float) -> None:
        updates = [each for each in judged if self._index_update(each, each.indexed.entry, each.found, now) is not None]
        for at in range(0, len(updates), PAGE // 2):
            await self.tenant.index.transact(partial(self._learn, updates[at : at + PAGE // 2]))

    async def _hide_orphans(self, judged: list[Judged]) -> None:
        derived = [each for each in judged if each.hit.record.kind.record.derived_from]
        if not derived:
            return
        ended = [each.seen.key for each in derived if each.hidden in (Hidden.FORGOTTEN, Hidden.EXPIRED)]
        caller = self.tenant.vendor.caller_of(self.call.request, self.reader).for_a_client()
        orphans = await orphans_among(self.tenant, [each.hit.record for each in derived], ended, caller)
        for each in derived:
            if each.hidden is None and each.seen.key in orphans:
                each.hidden, each.reanimates = Hidden.SOURCE_FORGOTTEN, False

    def _count_foreign(self, judged: list[Judged]) -> None:
        for each in judged:
            indexed, fingerprint = each.indexed, each.seen.fingerprint
            # The vendor makes derived records itself, so they are no sign of a client that goes around the gateway.
            if each.hit.record.kind.record.derived_from and self.tenant.vendor.records.sources_of(each.hit.record):
                continue
            unknown = indexed.entry is None and indexed.aliased is None and not indexed.intents
            if fingerprint and each.hidden is None and (unknown or each.found.kind is MatchKind.FOREIGN):
                self.tenant.foreign_records.note(each.seen.key, fingerprint)

    def observe(self, hit: Hit, asked: str | None) -> Judged:
        record = hit.record
        is_current = (asked is not None and hit.is_whole_reply) or record.kind.has_one_table
        seen = observation_of(self.tenant, record, self, by_id=is_current)
        if hit.collection.versions:
            seen.fingerprint = None
        return Judged(hit, seen, self.tenant.vendor.records.labels_of(record) if record.kind.record.scope else None)

    def _question(self, reader_tag: str, each: Judged) -> Question:
        tenant, own, owner = self.tenant, each.own, None
        if each.hit.record.kind.copies:
            owner = reader_tag if own is None else tenant.owner_tag(own)
        return Question(each.seen.key, each.seen.fingerprint, owner)

    def _with_possible_intents(self, each: Judged, indexed: Indexed, now: float) -> Indexed:
        """A record of another owner, or one that is older than a write, was not made by it."""
        scope, skew = self.tenant.profile.scope, self.tenant.policy.writes.clock_skew
        record, own = each.hit.record, each.own
        age = stated_age(self.tenant, record, now)
        if own is None and scope.path is None:
            own = self.tenant.profile.labels_in(record.kind, record.id)

        def may_have_made_it(intent: Intent) -> bool:
            is_anothers = own is not None and scope.contradicts(own, scope.owner_of(intent.placement.labels))
            return not is_anothers and refine_origin(Origin.UNKNOWN, age, now - intent.since, skew) is not Origin.MERGED

        return replace(indexed, intents={name: it for name, it in indexed.intents.items() if may_have_made_it(it)})

    def _may_see(self, placement: Placement) -> bool:
        return self.tenant.may_see(self.reader, placement.scope)

    def _why_hidden(self, each: Judged, asked: str | None, now: float) -> Hidden | None:
        tenant, seen, indexed, entry = self.tenant, each.seen, each.indexed, each.indexed.entry
        if each.own is not None and not tenant.observing and self._is_out_of_scope(each.own):
            return Hidden.OUT_OF_SCOPE
        each.found = UNKNOWN if entry is None else match(seen, entry, tenant.lag)
        reader = visibility.Reader(
            self._may_see,
            now,
            observing=tenant.observing,
            rejects_reanimation=tenant.rejects_reanimation,
            by_former_alias=asked is not None and entry is not None and self._is_former_alias(asked, entry),
        )
        return visibility.judge_hit(seen, indexed, each.found, reader)

    def _is_former_alias(self, asked: str, entry: Entry) -> bool:
        key_of = self.tenant.profile.key_of
        return key_of(asked) in map(key_of, entry.former_aliases)

    def _is_out_of_scope(self, own: Labels) -> bool:
        return self.tenant.profile.scope.contradicts(own, self.query) or not is_owned(own, self.tenant.owns)

    def _awaits_a_young_write(self, each: Judged) -> bool:
        young = self.started - _YOUNG_WRITE
        return each.hidden is Hidden.BEING_WRITTEN and any(it.since > young for it in each.indexed.intents.values())

    async def _read_expiries(self, judged: list[Judged], asked: str | None) -> None:
        tenant = self.tenant
        if tenant.vendor.expiries_of(self.call.kind) is None:
            return
        if not self.may_meet_expired_rows:
            judged = [each for each in judged if any(version.slides_by for version in each.found.versions)]
        await tenant.vendor.read_expiries(self.call.kind, [each.hit.record for each in judged])
        for each in judged:
            each.seen.expires_at = each.hit.record.expires_at
            each.hidden = self._why_hidden(each, asked, tenant.now())

    async def _ask_the_vendor(self, judged: list[Judged]) -> None:
        """For the few hits that the index alone cannot judge."""
        doubtful = [each for each in judged if each.hidden not in (None, Hidden.OUT_OF_SCOPE, Hidden.BEING_WRITTEN)]
        histories = {each.seen.key: each for each in judged if self._may_be_an_erased_history(each)}
        if not doubtful and not histories:
            return
        caller = self.tenant.vendor.caller_of(self.call.request, self.reader).for_a_client()
        await self._look_for_newer_writes(doubtful, caller)
        await self._weigh_forgotten_texts(doubtful, caller)
        if histories and await self.tenant.index.has_unlisted_deletes():
            await self._hide_histories_of_the_deleted(histories, judged, caller)

    async def _look_for_newer_writes(self, doubtful: list[Judged], caller: Caller) -> None:
        unsure = {each.seen.key: each for each in doubtful if self._may_be_newer(each)}
        reads = dict(zip(unsure, await together(self._read(each, caller) for each in unsure.values()), strict=True))
        for each in doubtful:
            if each.seen.key in reads:
                self._reconsider(each, reads[each.seen.key])
        ended = [each for each in doubtful if each.hidden is Hidden.FORGOTTEN and not each.seen.marker]
        await together(self._serve_if_anothers(each, caller) for each in ended)

    async def _serve_if_anothers(self, each: Judged, caller: Caller) -> None:
        """Where the owner is no part of the record, only its read-back tells that the id has gone to another."""
        record, entry, scope = each.hit.record, each.indexed.entry, self.tenant.profile.scope
        if entry is None or record.kind.resolve.request is None or self.tenant.policy.exclusive:
            return
        if each.seen.fingerprint is None or not reflects(each.seen, entry.last_acknowledgement, self.tenant.lag):
            return
        resolved = (await self.tenant.vendor.resolve(record.kind, each.callers_address, caller)).resolved
        owner = scope.owner_of(resolved.placement.labels) if resolved and resolved.placement else {}
        if not visibility.was_anothers(entry, each.found, owner):
            return
        # A stale index may still have the text of the earlier owner.
        read = await self._read(each, caller)
        if read.record is not None and may_be_the_same_write(each.seen, observation_of(self.tenant, read.record, read)):
            each.hidden = None

    async def _weigh_forgotten_texts(self, doubtful: list[Judged], caller: Caller) -> None:
        await together(self._weigh_its_text(each, caller) for each in doubtful if each.hidden is Hidden.FORGOTTEN_TEXT)

    async def _hide_histories_of_the_deleted(
        self, histories: dict[str, Judged], judged: list[Judged], caller: Caller
    ) -> None:
        deleted = set()
        for key, each in histories.items():
            record = each.hit.record
            if (await self.tenant.vendor.get(record.kind, record.id, caller)).outcome is not ReadOutcome.FOUND:
                deleted.add(key)
        for each in judged:
            if each.seen.key in deleted:
                each.hidden = Hidden.FORGOTTEN

    def _may_be_an_erased_history(self, each: Judged) -> bool:
        """An archive does not say whose a deleted record was, so a bulk forget may have taken it unseen."""
        if not each.hit.collection.versions or each.hidden is not None or self.tenant.observing:
            return False
        return each.indexed.entry is None and bool(each.hit.record.kind.residue) and not each.hit.is_whole_reply

    def _may_be_newer(self, each: Judged) -> bool:
        entry, identity = each.indexed.entry, self.tenant.profile.identities[each.hit.record.kind.name]
        return entry is not None and visibility.may_be_newer(each.seen, entry, each.found, identity, self.tenant.lag)

    async def _read(self, each: Judged, caller: Caller) -> ReadResult:
        return await self.tenant.vendor.get(each.hit.record.kind, each.callers_address, caller)

    def _reconsider(self, each: Judged, read: ReadResult) -> None:
        """The gateway's own read by id shows the whole record, as it is now."""
        tenant, entry = self.tenant, each.indexed.entry
        if entry is None or read.unanswered:
            return
        seen = observation_of(tenant, read.record, read, by_id=True) if read.record else None
        if read.outcome is ReadOutcome.ABSENT and self._only_refers_to(each, entry):
            each.hidden = None
        elif seen is None or not may_be_the_same_write(each.seen, seen):
            self._judge_as_it_stands(each)
        elif (found := match(seen, entry, tenant.lag)).kind is MatchKind.FOREIGN:
            each.seen = seen
            each.hidden = self._why_hidden(each, None, tenant.now())
        elif not all(version.applied for version in found.versions):
            self._judge_as_it_stands(each)
        else:
            each.seen.whole = seen.whole

    def _only_refers_to(self, each: Judged, entry: Entry) -> bool:
        """A relation can be made to an id that has no record, and is then no part of what that id had before."""
        kind = tenant_facts(self.tenant).kinds[entry.kind]
        is_a_reference = each.hit.collection.versions and kind.has_references_apart and not kind.residue
        return is_a_reference and visibility.had_gone_by_its_deadline(entry)

    def _judge_as_it_stands(self, each: Judged) -> None:
        """The record has changed since, as by a later part of the same batch. So the hit is all the evidence."""
        tenant, record, entry = self.tenant, each.hit.record, each.indexed.entry
        if entry is None or not each.seen.by_id or not record.kind.is_shown_whole(record.document):
            return
        seen = replace(each.seen, whole=tenant.whole_of(record))
        if not is_condemned(seen, entry, tenant.lag) and seen.fingerprint is not None:
            each.seen = seen
            each.hidden = self._why_hidden(each, None, tenant.now())

    async def _weigh_its_text(self, each: Judged, caller: Caller) -> None:
        """Equal text is not identity, so only policy can have it hidden. A hit that is a bare text has no other."""
        tenant, forgotten = self.tenant, each.indexed.forgotten_text
        is_copy = forgotten is not None and await carries_forgotten_text(tenant, each.hit.record, forgotten, caller)
        if not (is_copy and (tenant.rejects_reanimation or isinstance(each.hit.item, str))):
            each.hidden, each.reanimates = None, is_copy and not tenant.observing

    def _index_update(self, each: Judged, entry: Entry | None, found: Match, now: float) -> IndexUpdate | None:
        if entry is None:
            # A write that is under way flags its own record, and must not find it taken for a stranger's.
            is_flagged = each.reanimates and not each.indexed.intents
            return IndexUpdate.REANIMATION if is_flagged else self._update_for_an_unknown_record(each)
        update = visibility.index_update_for(each.seen, entry, found, now, served=each.hidden is None)
        if update is IndexUpdate.RENEWAL and not (self.renews and select(self.call.route.renews, self.call.view)):
            return None
        # Under a spelling that the profile wrongly folds, it is another record.
        return None if update is IndexUpdate.FOREIGN and each.hit.record.id != entry.id else update

    def _update_for_an_unknown_record(self, each: Judged) -> IndexUpdate | None:
        record, indexed = each.hit.record, each.indexed
        if each.hidden is not None or not each.seen.fingerprint or indexed.intents or indexed.aliased:
            return None
        references = self.tenant.vendor.records.references_of(record.kind, record.document, record.id)
        return IndexUpdate.REFERENCES if 0 < len(references) <= self.tenant.limits.references else None

    def _learn(self, updates: list[Judged], txn: Transaction) -> None:
        renewed = []
        for each in updates:
            key, entry = each.seen.key, txn.entry(each.seen.key)
            found = match(each.seen, entry, self.tenant.lag) if entry else UNKNOWN
            update = self._index_update(each, entry, found, txn.now)
            if update is IndexUpdate.RENEWAL:
                renewed.append(key)
            # A job that is at work on the record will learn the rest for itself.
            elif update is not None and txn.lock(key) is None:
                txn.put_entry(key, self._updated(txn, each, entry, update))
        txn.put_renewals(renewed)

    def _updated(self, txn: Transaction, each: Judged, entry: Entry | None, update: IndexUpdate) -> Entry:
        tenant, key, record = self.tenant, each.seen.key, each.hit.record
        placement = placement_in(tenant, record, self.reader)
        if update in _ESCALATED:
            event, reason = _ESCALATED[update]
            tenant.audit.stage(txn, Decision(event, new_id(), unverified(reason), record.id, escalate=True))
        if entry is None:
            entry = Entry(id=record.id, kind=record.kind.name, versions=[versions.foreign(each.seen, placement)])
        elif update is IndexUpdate.FOREIGN:
            adopt(txn, tenant, key, entry, each.seen, placement)
        elif update is IndexUpdate.RESURRECTION and entry.tombstone is not None:
            mark_as_back(txn, key, entry.tombstone)
        if update in (IndexUpdate.REFERENCES, IndexUpdate.REANIMATION, IndexUpdate.FOREIGN):
            entry.type = tenant.vendor.records.type_of(record.kind, record.document)
            entry.references = tenant.vendor.records.references_of(record.kind, record.document, record.id)
        return entry
