"""Looking for the records of a write that the vendor has not named."""

import math

from msgspec.structs import replace

from gateway.guards.entries import adopt
from gateway.guards.evidence import observation_of, placement_in, stated_age
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.guards.write.entries import withdraw
from gateway.guards.write.job import WriteJob
from gateway.index.store import Question
from gateway.index.transaction import Transaction
from gateway.rules import unnamed_records
from gateway.rules.barriers import Acknowledgement, BarrierType
from gateway.rules.duplicates import may_be_several_facts
from gateway.rules.items import Item, Written
from gateway.rules.match import MatchKind, Observation, ReadOutcome, match, shows_text_of
from gateway.rules.records import Intent
from gateway.rules.visibility import Indexed
from gateway.rules.writes import Origin
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.reading.records import Record


async def look_for(tenant: Tenant, job: WriteJob, number: int, *, made_none: bool) -> None:
    """By the item's owner and text. `made_none` says that the vendor's results leave this item out."""
    item = job.items[number]
    if item.content is None or (read := await search_for(tenant, job, item)) is None:
        return
    for hit, indexed in await _hits_to_try(tenant, job, item, read):
        seen = observation_of(tenant, hit, read)
        if (origin := await _origin_of_hit(tenant, job, item, hit, seen, indexed, made_none=made_none)) is not None:
            if origin is Origin.MERGED and item.id is not None and indexed.entry is not None and indexed.entry.gone:
                await _adopt_if_written_since(tenant, job, number, hit, read)
            barrier: BarrierType = "log_position" if read.position else "synchronous"
            found = Written(item=number, id=item.id or hit.id, key=hit.key, origin=origin)
            found.acknowledgement = Acknowledgement(type=barrier, at=read.started, position=read.position)
            found.fingerprints, found.may_be_anothers = (
                item.fingerprints,
                _may_be_from_after_the_failure(tenant, job, hit),
            )
            job.written.append(found)
            return


def _may_be_from_after_the_failure(tenant: Tenant, job: WriteJob, hit: Record) -> bool:
    """By the vendor's clock, which may be ahead. So the record keeps the write's TTL, and is only hidden by it."""
    if job.acknowledged or tenant.policy.exclusive:
        return False
    if job.doubted_since is None:
        # The gateway was killed, and nothing says when, or whether the write had been sent.
        return True
    now = tenant.now()
    return (age := stated_age(tenant, hit, now)) is not None and now - age > job.doubted_since


async def _adopt_if_written_since(tenant: Tenant, job: WriteJob, number: int, record: Record, read: ReadResult) -> None:
    """The vendor kept a record that was written around the gateway, and that is no part of what the id had before."""
    seen = observation_of(tenant, record, read, by_id=True)
    placement = placement_in(tenant, record, job.items[number].asked.placement.labels)

    def take(txn: Transaction) -> None:
        withdraw(txn, tenant, job, seen.key, job.name_of(number))
        entry = txn.entry(seen.key)
        if entry is not None and entry.gone and match(seen, entry, tenant.lag).kind is MatchKind.FOREIGN:
            # It was there before this write began.
            adopt(txn, tenant, seen.key, entry, replace(seen, started=math.nextafter(job.started, 0)), placement)

    await tenant.index.transact(take)


async def search_for(tenant: Tenant, job: WriteJob, item: Item) -> ReadResult | None:
    kind, caller = tenant.profile.kind(job.kind), job.caller_for(item)
    if item.id is not None:
        return await tenant.vendor.get(kind, item.id, caller)
    surfaces = [each for name, each in kind.surfaces.items() if not each.archive and name not in kind.derived_surfaces]
    variables = tenant.vendor.variables(kind, None, item.asked.placement.labels, content=item.content)
    if (surface := max(surfaces, key=lambda each: each.needs_content, default=None)) is None:
        return None
    read = await tenant.vendor.lists.scan(kind, surface, variables, caller, None)
    has_failed = read.outcome in (ReadOutcome.OUTAGE, ReadOutcome.UNCLEAR)
    if has_failed and surface.needs_content and kind.listing is not None:
        # The embedding model that a search needs may be what made the write fail.
        return await tenant.vendor.lists.scan(kind, kind.surfaces[kind.listing], variables, caller, None, max_pages=1)
    return read


async def _hits_to_try(tenant: Tenant, job: WriteJob, item: Item, read: ReadResult) -> list[tuple[Record, Indexed]]:
    hits = {hit.key: hit for hit in read.records if shows_text_of(observation_of(tenant, hit, read), item)}
    exact = {key: hit for key, hit in hits.items() if hit.content == item.content}
    # A vendor that drops a write for its id keeps any text, so only its very letters can stand for that write.
    is_dropped_by_id = item.id is not None and not tenant.profile.kind(job.kind).content_addressed
    if job.acknowledged and (exact or is_dropped_by_id):
        hits = exact
    keys = unnamed_records.keys_worth_trying(job, [*hits])
    known = await _look_up_once_named(tenant, job, [Question(key, item.fingerprint) for key in keys])
    pairs = [(hits[key], indexed) for key, indexed in zip(keys, known, strict=True)]
    return sorted(pairs, key=lambda pair: unnamed_records.at_stake(item, pair[1].entry))


async def _look_up_once_named(tenant: Tenant, job: WriteJob, questions: list[Question]) -> list[Indexed]:
    """A write that the vendor has dropped gets only this one look, so it waits for earlier writes of its text."""
    give_up_at, waits = tenant.now() + tenant.policy.reply_deadline, pauses(longest=0.5)
    while True:
        known = await tenant.index.look_up(questions)
        must_wait = job.acknowledged and unnamed_records.awaits_an_earlier_rival(job, known)
        if not must_wait or tenant.now() > give_up_at:
            return known
        await wait_for_barrier(next(waits))


async def _origin_of_hit(
    tenant: Tenant, job: WriteJob, item: Item, hit: Record, seen: Observation, indexed: Indexed, *, made_none: bool
) -> Origin | None:
    """None if the hit is not known to be this write's."""
    known, rivals = unnamed_records.is_another_writes(indexed.entry), unnamed_records.rivals_of(job, indexed.intents)
    if unnamed_records.awaits_a_rival(job, rivals, tenant.now()):
        return None
    if not job.acknowledged:
        return Origin.CREATED if not known and await _was_made_by(tenant, job, item, hit, rivals) else None
    if not (made_none or known):
        return None if await _is_only_in_an_index(tenant, job, item, hit) else Origin.UNKNOWN
    if indexed.entry is not None and indexed.entry.deadline is not None and may_be_several_facts(item):
        # Whether its deadline is lifted is decided fact by fact.
        return None
    may_stand = unnamed_records.may_stand_for_a_duplicate(item, seen, indexed, rivals, tenant.lag, tenant.now())
    return Origin.MERGED if may_stand and not await _is_only_in_an_index(tenant, job, item, hit) else None


async def _is_only_in_an_index(tenant: Tenant, job: WriteJob, item: Item, hit: Record) -> bool:
    if item.id is not None:
        # It was read by that id.
        return False
    read = await tenant.vendor.get(hit.kind, hit.id, job.caller_for(item))
    # After an outage the next hit would be tried, which has more at stake.
    return read.record is None and read.outcome is not ReadOutcome.OUTAGE


async def _was_made_by(tenant: Tenant, job: WriteJob, item: Item, hit: Record, rivals: list[Intent]) -> bool:
    """A record that was read and is not this write's is ruled out."""
    scope = tenant.profile.scope
    if (resolved := (await tenant.vendor.resolve(hit.kind, hit.id, job.caller_for(item))).resolved) is None:
        return False
    asked, now = item.asked.placement.labels, tenant.now()
    candidate = unnamed_records.Candidate(
        age=stated_age(tenant, hit, now) if resolved.age is None else resolved.age,
        has_another_scope=resolved.placement is not None and scope.has_other_labels(resolved.placement.labels, asked),
        rivals=[(rival, scope.owner_of(rival.placement.labels)) for rival in rivals],
    )
    if unnamed_records.was_made_by(item, scope.owner_of(asked), candidate, now - job.started):
        return True
    job.ruled_out = (*job.ruled_out, hit.key)
    return False
