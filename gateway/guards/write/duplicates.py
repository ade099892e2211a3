"""Noting which facts will expire, so that a later write which the vendor drops as a duplicate can find them."""

import math

from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.guards.write.unnamed_records import search_for
from gateway.index.transaction import Transaction
from gateway.rules import duplicates
from gateway.rules.duplicates import Neighbour, Restated
from gateway.rules.items import Written
from gateway.rules.match import ReadOutcome
from gateway.rules.records import Entry, unique
from gateway.rules.scope import Placement
from gateway.rules.writes import Origin
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.records import Record

# Each costs a search.
_MOST_OTHER_ITEMS = 4


def note_expiring(txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, entry: Entry) -> None:
    """Under its text, and under the request that made it."""
    current, deadline = entry.current, entry.deadline
    if current is None or deadline is None or not current.fingerprints:
        return
    text, policy = current.fingerprints[-1], tenant.policy
    # The record outlasts its deadline while no gateway runs, or a legal hold keeps it. Its end removes the first note.
    kept_for = {text: policy.forgets.retention}
    if written.origin is Origin.CREATED:
        kept_for[_whole_request(job)] = policy.proof_deadline
    for fingerprint, seconds in kept_for.items():
        for tag in _tags(tenant, current.placement, fingerprint):
            txn.put_expiring(tag, duplicates.with_expiring(txn.expiring(tag), written.key, text, deadline + seconds))


def drop_expiring(txn: Transaction, tenant: Tenant, key: str, entry: Entry) -> None:
    """For a record that has ended."""
    if (current := entry.current) is None or current.deadline is None or not current.fingerprints:
        return
    for tag in _tags(tenant, current.placement, current.fingerprints[-1]):
        if (noted := txn.expiring(tag)) is not None and key in noted.texts:
            txn.put_expiring(tag, duplicates.without_expiring(noted, key))


def _tags(tenant: Tenant, placement: Placement, fingerprint: str) -> tuple[str, ...]:
    return unique(_tag(tenant, each, fingerprint) for each in _who_may_restate(tenant, placement))


def _who_may_restate(tenant: Tenant, placement: Placement) -> list[Placement]:
    """Its owner; and a write that names only its other labels, such as its agent, since that sees it too."""
    scope = tenant.profile.scope
    has_other_labels = bool(placement.labels.keys() - scope.owner_of(placement.labels).keys() - scope.fixed.keys())
    return [placement, Placement()] if has_other_labels else [placement]


def _restated(
    txn: Transaction, tenant: Tenant, job: WriteJob, numbers: list[int], *, as_a_whole: bool
) -> list[Restated]:
    """The records with a deadline that these items state again, or that this very request has made before."""
    statements = duplicates.statements_in(job.items, numbers)
    asked = {tenant.fingerprints.of_text(text) or "": number for text, number in statements.items()}
    if as_a_whole:
        asked[_whole_request(job)] = numbers[0]
    tags = {_tag(tenant, job.items[number].asked.placement, text): number for text, number in asked.items()}
    noted = [(number, records) for tag, number in tags.items() if (records := txn.expiring(tag))]
    return [Restated(number, *record) for number, records in noted for record in records.texts.items()]


def facts_about_to_expire(txn: Transaction, tenant: Tenant, job: WriteJob) -> tuple[str, ...]:
    """The keys of those that the write restates. It locks them, so that their expiry waits for its verdict."""
    if not tenant.profile.kind(job.kind).drops_duplicates:
        return ()
    if not (numbers := [*duplicates.items_that_may_restate(job), *duplicates.items_that_may_be_dropped(job)]):
        return ()
    restated, within = _restated(txn, tenant, job, numbers, as_a_whole=True), tenant.policy.proof_deadline
    entries = [txn.entry(each.key) for each in restated]
    return unique(
        each.key
        for each, entry in zip(restated, entries, strict=True)
        if duplicates.may_end_meanwhile(entry, each.text, job.items[each.item], txn.now, within)
    )


async def find_duplicates(tenant: Tenant, job: WriteJob) -> list[Written]:
    # A record that has not shown by now may never do so, and the write's locks last only until its reply.
    has_waited = tenant.now() > job.started + tenant.policy.reply_deadline / 2
    numbers = [*duplicates.items_that_may_restate(job), *(duplicates.items_never_shown(job) if has_waited else ())]
    if not numbers:
        return []

    def look_up(txn: Transaction) -> list[Written]:
        restated = _restated(txn, tenant, job, numbers, as_a_whole=job.stored_nothing)
        return duplicates.duplicates_of(job, restated, {each.key: txn.entry(each.key) for each in restated}, txn.now)

    shown, at_stake = dict[str, Neighbour](), []
    for each in await tenant.index.transact(look_up):
        if each.key not in shown:
            if await _has_been_deleted(tenant, job, each):
                continue
            shown |= await _neighbours_of(tenant, job, each)
        # A deadline is lifted only for a fact that would otherwise be lost. If the search fails, it may be.
        if not duplicates.is_kept_elsewhere(job, each, shown, tenant.now()):
            at_stake.append(each)
    return duplicates.one_for_each_text(job, at_stake, shown)


async def _has_been_deleted(tenant: Tenant, job: WriteJob, duplicate: Written) -> bool:
    """The index does not hear of a delete that goes around the gateway."""
    kind, caller = tenant.profile.kind(job.kind), job.caller_for(job.items[duplicate.item])
    return (await tenant.vendor.get(kind, duplicate.id, caller)).outcome is ReadOutcome.ABSENT


async def _neighbours_of(tenant: Tenant, job: WriteJob, duplicate: Written) -> dict[str, Neighbour]:
    hits = await _hits_beside(tenant, job, duplicate)
    entries = await tenant.index.entries([hit.key for hit in hits])
    return {
        hit.key: Neighbour(hit.content or "", entry, _served_for(tenant, job, hit))
        for hit, entry in zip(hits, entries, strict=True)
    }


async def _hits_beside(tenant: Tenant, job: WriteJob, duplicate: Written) -> list[Record]:
    """A record that only the whole request ties to the write may have been made from any of its items."""
    for item in [job.items[duplicate.item], *job.items[duplicate.item + 1 :][:_MOST_OTHER_ITEMS]]:
        read = await search_for(tenant, job, item)
        if read is not None and any(hit.key == duplicate.key for hit in read.records):
            return read.records
    return []


def _served_for(tenant: Tenant, job: WriteJob, hit: Record) -> float:
    """Since the write began, by the field in which a write states the vendor's expiry."""
    lifetime = next((route.ttl for route in tenant.profile.routes if route.match == job.route and route.ttl), None)
    try:
        return lifetime.seconds_left(select(lifetime.at, {"body": hit.document}), job.started) if lifetime else math.inf
    except ValueError:
        return math.inf


def _whole_request(job: WriteJob) -> str:
    return "request " + " ".join(item.fingerprint or "" for item in job.items)


def _tag(tenant: Tenant, placement: Placement, fingerprint: str) -> str:
    return tenant.fingerprints.of_map({"owner": tenant.owner_tag(placement.labels), "text": fingerprint})
