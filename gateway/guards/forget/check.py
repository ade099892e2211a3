"""The reads after a forget."""

from msgspec import Struct

from gateway.guards.evidence import has_run, observation_of
from gateway.guards.forget.first_read import finished_writes
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.send import marker_variables
from gateway.guards.forget.surfaces import Scan, Scans, chunks_in, copies_in, own_hits, surfaces_of, texts_for
from gateway.guards.forget.tombstones import forgotten_text_of
from gateway.guards.tenant import Tenant
from gateway.rules.checks import Check, Hit, IsTaken, Reading, Round, Surfaces
from gateway.rules.records import Entry, unique
from gateway.rules.targets import Target
from gateway.rules.verdicts import Reason, pending
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.selectors import includes
from gateway.vendors.reading.records import Record


class SurfaceRead(Struct):
    name: str
    scan: Scan
    chunks: list[Record]
    copies: list[Record]


class Checks(Struct):
    """One round of reads for one record."""

    addresses: dict[str, ReadResult]
    surfaces: list[SurfaceRead]
    landed: list[str]
    """The queued writes that had ended before these reads."""


async def observe(tenant: Tenant, job: ForgetJob, target: Target, scans: Scans, since: float) -> Checks | None:
    """None while the vendor's operation is running. Lists that began before `since` are not used."""
    kind, caller, acknowledgement, entry = (
        tenant.profile.kind(target.kind),
        job.caller_for(target),
        target.acknowledgement,
        target.entry,
    )
    if acknowledgement is None or not await has_run(tenant, kind.forget_barrier, acknowledgement, caller):
        return None
    landed = [version.write for version in await finished_writes(tenant, job, target)]
    since = max(since, acknowledgement.done_at or acknowledgement.at)
    addresses = unique([target.id], [] if entry.callers_address else [entry.id], entry.spellings)
    names = [] if target.missed else [*surfaces_of(kind, target), *scans.sampled_for(kind, target)]
    asked = [(name, text) for name in names for text in texts_for(kind, name, target)]
    reads, scanned = await scans.read_all(target, caller, addresses, asked, since)
    by_surface = list(zip((name for name, _ in asked), scanned, strict=True))
    listing, forgotten_text, surfaces = (
        dict(by_surface).get(kind.listing or ""),
        forgotten_text_of(tenant, job, target),
        [],
    )
    for name, scan in by_surface:
        chunks = await chunks_in(tenant, scan, listing, target, caller, deleted=True)
        surfaces.append(SurfaceRead(name, scan, chunks, await copies_in(tenant, scan, target, forgotten_text, caller)))
    return Checks(dict(zip(addresses, reads, strict=True)), surfaces, landed)


def judge(
    tenant: Tenant, target: Target, entry: Entry, checks: Checks | None, is_taken: IsTaken, *, last: bool
) -> None:
    """Leaves the verdict in the target."""
    if checks is None:
        target.judgement, target.doomed = pending(Reason.BARRIER_NOT_PASSED), ()
        return
    kind, fingerprint = tenant.profile.kind(target.kind), tenant.fingerprints.of_text
    on_surfaces: dict[str, list[Reading]] = {name: [] for name in surfaces_of(kind, target)}
    for found in checks.surfaces:
        reading = _reading(tenant, target, found.scan.read, own_hits(found.scan, target, entry), by_id=False)
        reading.chunks, reading.copies = {hit.id: fingerprint(hit.content) for hit in found.chunks}, len(found.copies)
        on_surfaces.setdefault(found.name, []).append(reading)
    reads = Round(
        now=tenant.now(),
        addresses={name: _reading(tenant, target, it, it.records, by_id=True) for name, it in checks.addresses.items()},
        surfaces=on_surfaces,
        landed=checks.landed,
        searched=[*map(fingerprint, target.texts)],
        last=last,
    )
    searches = [name for name, surface in kind.surfaces.items() if surface.needs_content]
    archives = [name for name, surface in kind.surfaces.items() if surface.archive]
    sampled = [name for name, surface in kind.surfaces.items() if surface.sampled]
    surfaces = Surfaces(searches, archives, kind.folds, bool(kind.residue), sampled)
    Check(target, entry, reads, tenant.lag, surfaces, {*map(tenant.profile.key_of, entry.spellings)}, is_taken).judge()


def _reading(tenant: Tenant, target: Target, read: ReadResult, records: list[Record], *, by_id: bool) -> Reading:
    call = tenant.profile.kind(target.kind).tombstone if target.at_vendor != "deleted" else None
    hits = []
    for record in records:
        seen = observation_of(tenant, record, read, by_id=by_id and record.key == target.key)
        marked = call is not None and includes(record.document, call.shown(marker_variables(target)))
        hits.append(Hit(record.id, seen, record.content, marked))
    return Reading(read.outcome, read.started, read.position, hits)
