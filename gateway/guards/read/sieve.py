"""Judging the hits of one reply against the index."""

from dataclasses import dataclass

from msgspec.structs import replace

from gateway.guards.measuring import wait_for_barrier
from gateway.guards.schedule import care_job_id
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.store import PAGE, Query
from gateway.index.transaction import Transaction
from gateway.rules.records import Entry, State, unique
from gateway.rules.scope import Labels, Placement, is_owned
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Verdict
from gateway.rules.visibility import Hidden, Sighting, is_stale, why_hidden
from gateway.vendors.collections import Hit
from gateway.vendors.requests import Call
from gateway.vendors.selectors import select

# A write this young is about to say which record is its own, which beats hiding another with the same text.
_YOUNG_WRITE = 1.0


@dataclass(slots=True, eq=False)
class Judged:
    hit: Hit
    seen: Sighting
    hidden: Hidden | None


@dataclass(slots=True)
class Sieve:
    tenant: Tenant
    call: Call
    reader: Labels
    query: Labels
    """The scope that the request filters by."""
    started: float

    async def judge(self, hits: list[Hit], position: int | None) -> list[Judged]:
        if not hits:
            return []
        tenant, isolation = self.tenant, self.tenant.profile.scope.isolation
        owns = [tenant.vendor.records.labels_of(hit.record) for hit in hits]
        reader_tag = tenant.owner_tag(self.reader)
        queries = [self._query(hit, own, reader_tag) for hit, own in zip(hits, owns, strict=True)]
        for pause in pauses(0.002, 0.05):
            judged, found = [], await tenant.index.look_up(queries)
            now = tenant.now()
            for hit, query, own, (entry, intents, barred, alias_of) in zip(hits, queries, owns, found, strict=True):
                if alias_of is not None and entry is not None and query.fingerprint not in entry.prints:
                    entry = None
                seen = Sighting(
                    query.key, query.fingerprint, is_marker(hit.record.content), position, entry, intents, barred
                )
                judged.append(
                    Judged(hit, seen, self._out_of_scope(own) or why_hidden(seen, self.reader, isolation, now))
                )
            unsure = [each.seen for each in judged if each.hidden is Hidden.BEING_WRITTEN]
            if not any(intent.since > self.started - _YOUNG_WRITE for seen in unsure for intent in seen.intents):
                break
            if now > self.started + _YOUNG_WRITE:
                break
            await wait_for_barrier(pause)
        for each, own in zip(judged, owns, strict=True):
            if each.hidden is Hidden.FORGOTTEN_TEXT and own is None and await self._is_anothers(each.hit, reader_tag):
                each.hidden = None
        await self._note(judged)
        return judged

    async def _is_anothers(self, hit: Hit, reader_tag: str) -> bool:
        """The text that the reader has forgotten may also be in a record that someone else shares with them."""
        tenant, record = self.tenant, hit.record
        if not record.kind.resolve.scope:
            return False
        caller = tenant.vendor.caller_of(self.call.request, self.reader).for_a_client()
        resolved = (await tenant.vendor.resolve(record.kind, record.id, caller)).resolved
        labels = resolved.placement.labels if resolved and resolved.placement else {}
        return bool(tenant.profile.scope.owner_of(labels)) and tenant.owner_tag(labels) != reader_tag

    def _query(self, hit: Hit, own: Labels | None, reader_tag: str) -> Query:
        tenant, record = self.tenant, hit.record
        fingerprint = None if hit.collection.versions else tenant.prints.of_text(record.content)
        if not record.kind.copies:
            return Query(record.key, fingerprint)
        if own is None:
            return Query(record.key, fingerprint, reader_tag)
        return Query(record.key, fingerprint, tenant.owner_tag(own) if tenant.profile.scope.owner_of(own) else "")

    def _out_of_scope(self, own: Labels | None) -> Hidden | None:
        tenant = self.tenant
        if own is None or tenant.observing:
            return None
        outside = tenant.profile.scope.contradicts(own, self.query) or not is_owned(own, tenant.owns)
        return Hidden.OUT_OF_SCOPE if outside else None

    async def _note(self, judged: list[Judged]) -> None:
        """Most reads teach the index nothing, and make no second trip."""
        lessons = [each for each in judged if self._lesson(each, each.seen.entry, self.tenant.now()) is not None]

        def change(txn: Transaction, page: list[Judged]) -> None:
            for each in page:
                entry = self._lesson(each, txn.entry(each.seen.key), txn.now)
                if entry is not None and (entry.generation or txn.hold(each.seen.key) is None):
                    txn.put_entry(each.seen.key, entry)
                    if entry.tombstone is not None:
                        txn.hasten_job(care_job_id(each.seen.key))

        for at in range(0, len(lessons), PAGE // 2):
            page = lessons[at : at + PAGE // 2]
            await self.tenant.index.transact(lambda txn, page=page: change(txn, page))  # type: ignore[misc]

    def _lesson(self, each: Judged, entry: Entry | None, now: float) -> Entry | None:
        """The entry as this read changes it: references learnt, a TTL renewed, or a resurrection noticed."""
        seen = each.seen
        if entry is None:
            return self._learnt(each, now) if seen.entry is None and each.hidden is None and not seen.intents else None
        if entry.slides_by is not None and each.hidden is None and select(self.call.route.renews, self.call.view):
            if entry.is_due(now) or seen.fingerprint not in entry.prints:
                return None
            deadline = round(now + entry.slides_by, 3)
            return replace(entry, deadline=deadline, vendor_deadline=deadline)
        stone = entry.tombstone
        if stone is None or stone.sighted or stone.judgement is None or seen.fingerprint not in entry.prints:
            return None
        is_fresh = not is_stale(seen, entry) and self.started > (stone.settled_at or now)
        if not is_fresh or stone.judgement.verdict not in (Verdict.VERIFIED, Verdict.ABSENT):
            return None
        return replace(entry, tombstone=replace(stone, sighted=True))

    def _learnt(self, each: Judged, now: float) -> Entry | None:
        record, reader = each.hit.record, self.tenant.vendor.records
        references = reader.references_of(record.kind, record.document)
        if not references or each.seen.fingerprint is None or len(references) > self.tenant.limits.references:
            return None
        labels = reader.labels_of(record) or self.reader
        return Entry(
            state=State.LIVE,
            id=record.id,
            generation="",
            since=now,
            kind=record.kind.name,
            # Where records do not state their scope, all that is known is a context that can see this one.
            placement=Placement(labels=labels, shared=() if record.kind.record.scope else tuple(labels)),
            type=reader.type_of(record.kind, record.document),
            prints=unique([each.seen.fingerprint]),
            references=references,
        )
