"""The reads before a forget, with the caller's credential, on every surface that will be checked after it."""

from gateway.guards.evidence import observation_of
from gateway.guards.forget.first_read import ById
from gateway.guards.forget.job import ForgetJob, copy_place
from gateway.guards.forget.surfaces import Scan, Scans, chunks_in, hits_with_its_text, own_hits, surfaces_of, texts_for
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.timing import wait_for_barrier
from gateway.rules import versions
from gateway.rules.authority import Cause, may_delete
from gateway.rules.match import Observation, match
from gateway.rules.plans import (
    Kinship,
    Plan,
    Source,
    Subject,
    is_behind,
    kinship,
)
from gateway.rules.records import unique
from gateway.rules.scope import keeps
from gateway.rules.targets import Copy, Target
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.reading.bodies import parse_reply
from gateway.vendors.reading.records import Record

MOST_BYSTANDERS = 200


async def recall(tenant: Tenant, job: ForgetJob, target: Target) -> None:
    """A marker shows that this read still reaches the record, so the first forget's controls and text serve again."""
    stone, kind = target.entry.standing, tenant.profile.kind(target.kind)
    if stone is None or job.terms.cause is Cause.REQUEST or not any(map(is_marker, target.texts)) or not stone.controls:
        return
    if (sealed := await tenant.index.sealed_copy(target.key)) is not None:
        copy = Copy.load(tenant.unseal(sealed, copy_place(target.key)))
        text = tenant.vendor.records.read_as(kind, parse_reply(copy.document.encode()), target.id).content
        target.texts, target.controls = unique([text]), unique(target.controls, stone.controls)


async def read_the_rest(
    tenant: Tenant, job: ForgetJob, target: Target, first: ById, scans: Scans, until: float
) -> None:
    """The other spellings and the other surfaces, side by side."""
    kind, caller = tenant.profile.kind(target.kind), job.caller_for(target)
    names = [name for name in target.entry.spellings if name != target.id]
    if target.entry.callers_address is None and target.id != target.entry.id:
        names.insert(0, target.entry.id)
    surfaces, since = [] if job.is_late and target.missed else surfaces_of(kind, target), 0.0
    surfaces = [name for name in surfaces if name not in target.controls]
    if first.read.record is not None and first.seen is not None and not first.seen.marker:
        await scans.narrow(job, target, first.read.record)
    for pause in pauses():
        began, asked = tenant.now(), [(name, text) for name in surfaces for text in texts_for(kind, name, target)]
        spelt, scanned = await scans.read_all(target, caller, names, asked, since)
        for name, read in zip(names, spelt, strict=True):
            _note_spelling(tenant, job, target, first, name, read)
        by_surface = {name: scan for (name, _), scan in zip(asked, scanned, strict=True)}
        for name, scan in by_surface.items():
            await _note_surface(tenant, job, target, first, name, scan, by_surface.get(kind.listing or ""))
        lacking = {name: scan.read for name, scan in by_surface.items() if name not in target.controls}
        # A filter may miss a value that it cannot express.
        target.widen(too_narrow := [name for name in lacking if name in target.narrowed])
        # A shared reading may be older than the record.
        surfaces = [
            name
            for name, read in lacking.items()
            if name in too_narrow
            or read.started < first.read.started
            or (_is_early(tenant, target, read) and tenant.now() < until)
        ]
        if not surfaces or target.missed:
            return
        names, since = [], max(began, first.read.started)
        await wait_for_barrier(pause)


def _is_early(tenant: Tenant, target: Target, read: ReadResult) -> bool:
    return read.outcome is ReadOutcome.OUTAGE or is_behind(read, None, target.entry, tenant.lag)


def _subject(tenant: Tenant, target: Target, first: ById) -> Subject:
    """A name that only the index remembers is no alias of a record that no longer states it."""
    entry, record = target.entry, first.read.record if first.seen and not first.seen.marker else None
    stated = record is not None and record.kind.record.aliases is not None and not entry.gone and not first.behind
    names = (
        tenant.vendor.records.aliases_of(record.kind, record.document, record.id)
        if record and stated
        else entry.spellings
    )
    text = first.seen.fingerprint if first.seen and record else None
    return Subject(target.key, entry, text, {*map(tenant.profile.key_of, names)})


def _note_spelling(tenant: Tenant, job: ForgetJob, target: Target, first: ById, name: str, read: ReadResult) -> None:
    """Drops a name that gives another record: forgetting it would destroy that one."""
    if (record := read.record) is None:
        return
    entry, seen = target.entry, observation_of(tenant, record, read)
    relation = kinship(_subject(tenant, target, first), record.id, seen)
    if relation is not Kinship.SAME:
        entry.spellings = tuple(each for each in entry.spellings if each != name)
        if relation is Kinship.NAMESAKE:
            entry.versions = [each for each in entry.versions if seen.fingerprint not in each.fingerprints]
    elif target.missed and _take_as_shown(tenant, job, target, record, seen) and job.is_late:
        target.doomed = (*target.doomed, name)


def _take_as_shown(tenant: Tenant, job: ForgetJob, target: Target, record: Record, seen: Observation) -> bool:
    """For a read other than the first. Late work learns nothing: it takes only what is condemned already."""
    entry, own = target.entry, tenant.vendor.records.labels_of(record)
    if job.is_late or target.source is Source.INDEXED:
        known = (
            may_delete(job.terms.cause, entry, seen, tenant.store_facts(target.kind), seen.started)
            if job.is_late
            else bool(match(seen, entry, tenant.lag).versions)
        )
        if not (known or seen.marker):
            target.doubt = Reason.OTHER_CONTENT if job.is_late and target.doomed else target.doubt
            return False
    elif target.missed and own is not None and not keeps(job.terms.within, own):
        return False
    elif seen.fingerprint is not None and not seen.marker:
        versions.note_earlier(entry, seen.fingerprint, seen.started)
    if target.missed:
        target.plan, target.missed, target.texts = Plan.FORGET, False, unique([record.content])
    return True


async def _note_surface(
    tenant: Tenant, job: ForgetJob, target: Target, first: ById, name: str, scan: Scan, listing: Scan | None
) -> None:
    entry, subject = target.entry, _subject(tenant, target, first)
    for hit in own_hits(scan, target, entry):
        seen = observation_of(tenant, hit, scan.read)
        if kinship(subject, hit.id, seen) is Kinship.SAME and _take_as_shown(tenant, job, target, hit, seen):
            target.controls = unique(target.controls, [name])
            entry.spellings = unique(entry.spellings, [hit.id] if hit.id != entry.id else ())
    if (
        chunks := await chunks_in(tenant, scan, listing, target, job.caller_for(target), deleted=False)
    ) and entry.current:
        target.controls = unique(target.controls, [name])
        versions.note_chunks(entry, {hit.id: tenant.fingerprints.of_text(hit.content) for hit in chunks})
    beside = (hit.key for hit in hits_with_its_text(tenant, scan, target, entry))
    target.bystanders = unique(target.bystanders, beside)[: MOST_BYSTANDERS + 1]
