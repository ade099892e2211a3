"""The records of a write whose text the vendor has split into pieces."""

from collections.abc import Callable

from gateway.guards.entries import store_entry
from gateway.guards.evidence import stated_age
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules.duplicates import Restated, duplicates_of
from gateway.rules.items import Written
from gateway.rules.pieces import as_shared, make_up
from gateway.rules.records import unique
from gateway.rules.writes import Origin, refine_origin
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.records import Record


async def _list(tenant: Tenant, job: WriteJob, enough: Callable[[list[Record]], bool]) -> ReadResult:
    """The write's scope, newest first."""
    kind, item = tenant.profile.kind(job.kind), job.items[0]
    variables = tenant.vendor.variables(kind, None, item.asked.placement.labels)
    listing = kind.surfaces[kind.listing or ""]
    return await tenant.vendor.lists.scan(kind, listing, variables, job.caller_for(item), None, enough=enough)


def may_have_pieces(tenant: Tenant, job: WriteJob) -> bool:
    kind = tenant.profile.kind(job.kind)
    return kind.record.piece_of is not None and kind.listing is not None and job.items[0].id is not None


def _is_its_own(tenant: Tenant, job: WriteJob, piece: Record) -> bool:
    kind = tenant.profile.kind(job.kind)
    return bool(select(kind.record.piece_of, piece.document) == kind.last_part(job.items[0].id or ""))


async def look_for_pieces(tenant: Tenant, job: WriteJob) -> None:
    """The vendor has stored the text in pieces, and has named one at most."""

    def origin_of(hit: Record) -> Origin:
        now = tenant.now()
        age, skew = stated_age(tenant, hit, now), tenant.policy.writes.clock_skew
        return refine_origin(Origin.UNKNOWN, age, now - job.started, skew)

    def has_passed_them(hits: list[Record]) -> bool:
        return bool(hits) and origin_of(hits[-1]) is Origin.MERGED

    read = await _list(tenant, job, has_passed_them)
    if read.outcome is ReadOutcome.ABSENT or has_passed_them(read.records):
        pieces = [hit for hit in read.records if _is_its_own(tenant, job, hit)]
        _take_pieces(tenant, job, [(piece, origin_of(piece)) for piece in pieces])
        if pieces:
            await take_shared_pieces(tenant, job, pieces)


def _take_pieces(tenant: Tenant, job: WriteJob, pieces: list[tuple[Record, Origin]]) -> None:
    named = job.written[0].key if job.written else None
    for piece, origin in pieces:
        if all(piece.key != each.key for each in job.written):
            found = Written(item=0, id=piece.id, key=piece.key, origin=origin, acknowledgement=job.acknowledgement)
            found.fingerprints, found.piece_of = unique([tenant.fingerprint_of(piece)]), named
            job.written.append(found)
    job.split = not pieces


async def take_shared_pieces(tenant: Tenant, job: WriteJob, own: list[Record]) -> None:
    """Older pieces stand for those that `own` lacks. They must last as long as this write asks."""
    text = job.items[0].content or ""

    def among(hits: list[Record]) -> list[Record]:
        pieces = (hit for hit in hits if select(hit.kind.record.piece_of, hit.document) is not None)
        return [piece for piece in pieces if piece.content and piece.content in text]

    def are_all(pieces: list[Record]) -> bool:
        return make_up(text, (piece.content or "" for piece in pieces))

    if are_all(own):
        return
    read = await _list(tenant, job, lambda hits: are_all(among(hits)))
    shared = among(read.records)
    if read.outcome is not ReadOutcome.ABSENT and not are_all(shared):
        # A piece that the list has not reached may be about to expire, so the write is not proved yet.
        job.split = True

    def change(txn: Transaction) -> list[Written]:
        entries = {piece.key: txn.entry(piece.key) for piece in shared}
        for piece in shared:
            if (entry := entries[piece.key]) is not None and not _is_its_own(tenant, job, piece):
                txn.wait_for_others(piece.key, job.id)
                store_entry(txn, tenant, piece.key, as_shared(entry))
        restated = [Restated(0, piece.key, tenant.fingerprint_of(piece) or "") for piece in shared]
        return duplicates_of(job, restated, entries, txn.now)

    job.written += await tenant.index.transact(change)
