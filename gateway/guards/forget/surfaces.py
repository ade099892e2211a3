"""Reading the lists and searches on which a record can show, and sorting their hits."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Coroutine, Hashable, Sequence
from functools import cached_property
from typing import Any

from gateway.guards.evidence import carries_forgotten_text
from gateway.guards.forget.job import ForgetJob
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.index.store import Question
from gateway.rules.costs import SAMPLE, pages_worth
from gateway.rules.plans import own_pieces
from gateway.rules.records import Entry, ForgottenText, unique
from gateway.rules.targets import Target
from gateway.rules.text import is_marker, normalise
from gateway.vendors.calls.client import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind, Surface
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.records import Record

_ALL_PAGES = 2**31
_RECORDS_AT_ONCE = 32


class Scan:
    """One reading of a surface, to its end if it can be."""

    def __init__(self, tenant: Tenant, read: ReadResult) -> None:
        self._tenant, self.read = tenant, read

    @cached_property
    def _by_id(self) -> dict[str, list[Record]]:
        hits = defaultdict(list)
        for hit in self.read.records:
            hits[hit.id.lower()].append(hit)
        return hits

    @cached_property
    def _by_text(self) -> dict[str | None, list[Record]]:
        hits = defaultdict(list)
        for hit in self.read.records:
            hits[self._tenant.fingerprints.of_text(hit.content)].append(hit)
        return hits

    def named(self, *ids: str) -> list[Record]:
        """Whatever their letter case."""
        return [hit for name in unique(map(str.lower, ids)) for hit in self._by_id.get(name, ())]

    def with_text(self, fingerprint: str | None) -> list[Record]:
        return self._by_text.get(fingerprint, [])


class Scans:
    """Records whose query is the same, such as one owner's list, share a reading of it."""

    def __init__(self, tenant: Tenant, *, whole: bool = False, records: int = 1) -> None:
        """`whole` lifts the budget, for a forget that is itself about a whole scope. `records` will share these."""
        self._tenant, self._whole, self._records = tenant, whole, records
        self._latest: dict[Hashable, tuple[float, asyncio.Future[Scan]]] = {}
        self._tried: dict[Hashable, asyncio.Future[Scan]] = {}
        self._sample: set[str] = set()
        self._turns = asyncio.Semaphore(_RECORDS_AT_ONCE)
        """Many records' reads must not fall on the vendor all at once."""

    async def narrow(self, job: ForgetJob, target: Target, record: Record) -> None:
        """Chooses the surfaces to ask for this record alone: all that can be, but a list that is cheaper shared."""
        pages, caller = pages_worth(max(self._records, len(job.targets))), job.caller_for(target)
        names = [] if self._whole and job.terms.within else surfaces_of(record.kind, target)
        names = [name for name in names if record.kind.surfaces[name].narrow]
        target.narrowed = tuple([name for name in names if not await self._ends_within(pages, name, target, caller)])
        target.document = record.document if target.narrowed else None

    async def _ends_within(self, pages: int, name: str, target: Target, caller: Caller) -> bool:
        surface = self._tenant.profile.kind(target.kind).surfaces[name]
        if not pages or (query := self._query(name, surface, target, caller)) is None:
            return False
        if query not in self._tried:
            self._tried[query] = asyncio.ensure_future(self._scan(surface, target, None, caller, pages))
        if (read := (await asyncio.shield(self._tried[query])).read).outcome is ReadOutcome.ABSENT:
            self._latest.setdefault(query, (read.started, self._tried[query]))
        return read.outcome is ReadOutcome.ABSENT

    def sampled_for(self, kind: Kind, target: Target) -> list[str]:
        """The sampled surfaces, if this record is one of the first few to ask."""
        names = [name for name, surface in kind.surfaces.items() if surface.sampled]
        if names and target.texts and len(self._sample) < SAMPLE:
            self._sample.add(target.key)
        return names if target.key in self._sample else []

    async def read_all(
        self,
        target: Target,
        caller: Caller,
        addresses: Sequence[str],
        surfaces: Sequence[tuple[str, str | None]],
        since: float,
    ) -> tuple[list[ReadResult], list[Scan]]:
        """Side by side: each address by id, and each surface with the text that is paired with it."""
        kind, vendor = self._tenant.profile.kind(target.kind), self._tenant.vendor
        reads: list[Coroutine[Any, Any, Any]] = [vendor.get(kind, address, caller) for address in addresses]
        reads += [self._read(kind, name, target, text, caller, since) for name, text in surfaces]
        async with self._turns:
            found = await together(reads)
        return found[: len(addresses)], found[len(addresses) :]

    async def _read(
        self, kind: Kind, name: str, target: Target, text: str | None, caller: Caller, since: float
    ) -> Scan:
        """A reading that began at `since` or later."""
        surface = kind.surfaces[name]
        if name in target.narrowed:
            return await self._scan(surface.narrowed, target, text or next(iter(target.texts), None), caller)
        if surface.narrow and target.missed and not self._whole:
            # With no record to narrow by, and nothing to prove, the whole store is not worth reading.
            return await self._scan(surface.first_hits, target, text, caller)
        pages = _ALL_PAGES if self._whole else None
        if (query := self._query(name, surface, target, caller)) is None:
            return await self._scan(surface, target, text, caller, pages)
        if query not in self._latest or self._latest[query][0] < since:
            reading = asyncio.ensure_future(self._scan(surface, target, text, caller, pages))
            self._latest[query] = self._tenant.now(), reading
        return await asyncio.shield(self._latest[query][1])

    def _query(self, name: str, surface: Surface, target: Target, caller: Caller) -> Hashable | None:
        """None for a read that no other record could share."""
        try:
            request = self._tenant.vendor.build(surface, self._variables(target, None), caller)
        except Unaddressable:
            return None
        return None if surface.needs_content else (name, request.target, request.body, *request.headers.items())

    def _variables(self, target: Target, text: str | None) -> dict[str, Any]:
        kind, labels = self._tenant.profile.kind(target.kind), (target.placement or target).labels
        return self._tenant.vendor.variables(kind, target.id, labels, content=text, record=target.document)

    async def _scan(
        self, surface: Surface, target: Target, text: str | None, caller: Caller, pages: int | None = None
    ) -> Scan:
        tenant, variables, size = self._tenant, self._variables(target, text), math.inf if pages == _ALL_PAGES else None
        kind = tenant.profile.kind(target.kind)
        read = await tenant.vendor.scan(kind, surface, variables, caller, None, max_pages=pages, max_bytes=size)
        return Scan(tenant, read)


def surfaces_of(kind: Kind, target: Target) -> list[str]:
    """Those that a verdict rests on. An archive that is known to outlive a delete could not change it."""
    surfaces = (each for each in kind.surfaces.items() if each[0] != unknown_listing(kind, target))
    return [name for name, surface in surfaces if not surface.sampled and not (surface.archive and kind.residue)]


def unknown_listing(kind: Kind, target: Target) -> str | None:
    """The listing, if nothing says whose list has the record, and lasting residue gives `partial` whatever it shows."""
    lasting = kind.residue and not kind.storage
    return kind.listing if lasting and kind.lies_outside((target.placement or target).labels) else None


def texts_for(kind: Kind, name: str, target: Target) -> list[str | None]:
    """What to ask the surface with: each text that a read has shown, if it is a search."""
    return [*target.texts] if kind.surfaces[name].needs_content else [None]


def own_hits(scan: Scan, target: Target, entry: Entry) -> list[Record]:
    """Those under any of the record's addresses."""
    return scan.named(target.key, target.id, *entry.addresses, *entry.former_aliases)


def hits_with_its_text(tenant: Tenant, scan: Scan, target: Target, entry: Entry) -> list[Record]:
    if not tenant.profile.kind(target.kind).copies:
        return []
    own = {target.key, *map(tenant.profile.key_of, (*entry.addresses, *entry.former_aliases))}
    texts = (tenant.fingerprints.of_text(text) for text in target.texts if text.strip() and not is_marker(text))
    return [hit for text in texts for hit in scan.with_text(text) if hit.key not in own]


async def chunks_in(
    tenant: Tenant, scan: Scan, listing: Scan | None, target: Target, caller: Caller, *, deleted: bool
) -> list[Record]:
    """Hits with a piece of its text that are no records: no list has them, and as a rule no read by id."""
    kind, texts = tenant.profile.kind(target.kind), [normalise(text) for text in target.texts if not is_marker(text)]
    if scan is listing or not (kind.copies or kind.chunks):
        return []
    own = {target.key, *map(tenant.profile.key_of, target.entry.addresses)}
    others = {hit.key: (hit, normalise(hit.content or "")) for hit in scan.read.records if hit.key not in own}
    unlisted = ((hit, piece) for hit, piece in others.values() if not (listing and listing.named(hit.id)))
    pieces = {
        hit.key: others[hit.key][1]
        for hit in await _unknown(
            tenant, [hit for hit, piece in unlisted if piece and any(piece in it for it in texts)]
        )
        if kind.chunks or (await tenant.vendor.get(kind, hit.id, caller)).outcome is ReadOutcome.ABSENT
    }
    records = [text for key, (_, text) in others.items() if key not in pieces]
    return [others[key][0] for key in own_pieces(pieces, records, deleted=deleted)]


async def copies_in(
    tenant: Tenant, scan: Scan, target: Target, forgotten_text: ForgottenText, caller: Caller
) -> list[Record]:
    """Hits under unknown ids that have its text and are no bystanders."""
    hits = [
        hit
        for hit in hits_with_its_text(tenant, scan, target, target.entry)
        if hit.key not in forgotten_text.bystanders
    ]
    return [
        hit for hit in await _unknown(tenant, hits) if await carries_forgotten_text(tenant, hit, forgotten_text, caller)
    ]


async def _unknown(tenant: Tenant, hits: list[Record]) -> list[Record]:
    """Those that the index does not know, and that no write in progress may have made."""
    questions = [Question(hit.key, tenant.fingerprints.of_text(hit.content)) for hit in hits]
    found = zip(hits, await tenant.index.look_up(questions), strict=True)
    return [hit for hit, indexed in found if indexed.entry is None and not indexed.intents]
