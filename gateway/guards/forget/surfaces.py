"""Reading the lists and searches on which a record can show. Records whose query is the same share a reading."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from gateway.guards.derived import source_keys
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.rules.costs import SAMPLE, pages_worth
from gateway.rules.forget.actions import Look
from gateway.rules.records import unique
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Surface
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.records import Record

_ALL_PAGES = 2**31
_CALLS_AT_ONCE = 64


class Scan:
    """One reading of a surface, to its end if it can be."""

    def __init__(self, tenant: Tenant, read: ReadResult, *, is_narrow: bool = False) -> None:
        self._tenant, self.read, self.is_narrow = tenant, read, is_narrow
        self._by_source: asyncio.Future[dict[str, dict[str, Record]]] | None = None

    @property
    def is_whole(self) -> bool:
        return self.read.outcome is ReadOutcome.ABSENT and not self.is_narrow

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
            hits[self._tenant.fingerprint_of(hit)].append(hit)
        return hits

    def named(self, *ids: str) -> list[Record]:
        """Whatever their letter case."""
        return [hit for name in unique(map(str.lower, ids)) for hit in self._by_id.get(name, ())]

    def under_the_names_of(self, look: Look) -> list[Record]:
        target, entry = look.target, look.before.entry
        return self.named(target.key, target.id, *entry.addresses, *entry.former_aliases)

    async def derived_from(self, key: str) -> list[Record]:
        """The hits that name this record as a source, or one that was noted under it."""
        if not self.read.records or not self.read.records[0].kind.record.derived_from:
            return []
        if self._by_source is None:
            self._by_source = asyncio.ensure_future(self._sort_by_source())
        return list((await asyncio.shield(self._by_source)).get(key, {}).values())

    async def _sort_by_source(self) -> dict[str, dict[str, Record]]:
        pairs = [(source, hit) for hit in self.read.records for source in source_keys(self._tenant, hit)]
        sources = unique(source for source, _ in pairs)
        parents = dict(zip(sources, await self._tenant.index.parents(sources), strict=True))
        hits: dict[str, dict[str, Record]] = defaultdict(dict)
        for source, hit in pairs:
            for key in unique([source, parents[source]]):
                hits[key][hit.key] = hit
        return hits

    def with_text(self, fingerprint: str | None) -> list[Record]:
        return self._by_text.get(fingerprint, [])


class Scans:
    def __init__(self, tenant: Tenant, *, whole: bool = False, narrows: bool = True, records: int = 1) -> None:
        """`whole` lifts the budget, for a forget that is itself about a whole scope. `records` will share these."""
        self._tenant, self._whole, self._narrows, self._records = tenant, whole, narrows, records
        self._latest: dict[Hashable, tuple[float, asyncio.Future[Scan]]] = {}
        self._tried: dict[Hashable, asyncio.Future[Scan]] = {}
        self._sample: set[str] = set()
        self._turns = asyncio.Semaphore(_CALLS_AT_ONCE)
        """The batches of a sweep must not fall on the vendor all at once."""

    def _surfaces(self, look: Look) -> dict[str, Surface]:
        return self._tenant.profile.kind(look.target.kind).surfaces

    async def worth_narrowing(self, look: Look, caller: Caller, records: int) -> tuple[str, ...]:
        """The surfaces to ask for this record alone: all that can be, but a list that is cheaper shared."""
        pages, surfaces = pages_worth(max(self._records, records)), self._surfaces(look)
        names = [name for name in look.surfaces if self._narrows and surfaces[name].narrow]
        return tuple([name for name in names if not await self._ends_within(pages, name, look, caller)])

    async def _ends_within(self, pages: int, name: str, look: Look, caller: Caller) -> bool:
        if not pages or (query := self._query(name, look, caller)) is None:
            return False
        if query not in self._tried:
            reading = self._scan(self._surfaces(look)[name], look, None, caller, pages)
            self._tried[query] = asyncio.ensure_future(reading)
        read = (await asyncio.shield(self._tried[query])).read
        if read.outcome is ReadOutcome.ABSENT:
            self._latest.setdefault(query, (read.started, self._tried[query]))
        return read.outcome is ReadOutcome.ABSENT

    def sampled_for(self, look: Look) -> list[str]:
        """The sampled surfaces, if this record is one of the first few to ask."""
        names = [name for name, surface in self._surfaces(look).items() if surface.sampled]
        if names and look.before.queries and len(self._sample) < SAMPLE:
            self._sample.add(look.target.key)
        return names if look.target.key in self._sample else []

    async def read(self, look: Look, shown: Sequence[Record], caller: Caller, since: float) -> dict[str, list[Scan]]:
        """Readings that began at `since` or later. A search is asked once for each of the records in `shown`."""
        surfaces, asked = self._surfaces(look), list[tuple[str, Record | None]]()
        for name in look.surfaces:
            if surfaces[name].needs_content:
                asked += [(name, record) for record in shown]
            elif name in look.before.narrowed:
                asked += [(name, record) for record in shown[:1]]
            else:
                asked.append((name, None))
        scans = await together(self._read(name, look, record, caller, since) for name, record in asked)
        readings: dict[str, list[Scan]] = {name: [] for name in look.surfaces}
        for (name, _), scan in zip(asked, scans, strict=True):
            readings[name].append(scan)
        return readings

    async def _read(self, name: str, look: Look, record: Record | None, caller: Caller, since: float) -> Scan:
        surface = self._surfaces(look)[name]
        if name in look.before.narrowed:
            scan = await self._scan(surface.narrowed, look, record, caller)
            return Scan(self._tenant, scan.read, is_narrow=True)
        if surface.narrow and look.before.missed and not self._whole:
            # With no record to narrow by, and nothing to prove, the whole store is not worth reading.
            return await self._scan(surface.first_hits, look, record, caller)
        pages = _ALL_PAGES if self._whole else None
        if (query := self._query(name, look, caller)) is None:
            return await self._scan(surface, look, record, caller, pages)
        if query not in self._latest or self._latest[query][0] < since:
            reading = asyncio.ensure_future(self._scan(surface, look, None, caller, pages))
            self._latest[query] = self._tenant.now(), reading
        return await asyncio.shield(self._latest[query][1])

    def _query(self, name: str, look: Look, caller: Caller) -> Hashable | None:
        """None for a read that no other record could share."""
        surface = self._surfaces(look)[name]
        if surface.needs_content:
            return None
        try:
            request = self._tenant.vendor.build(surface, self._variables(look, None), caller)
        except Unaddressable:
            return None
        return name, request.target, request.body, *request.headers.items()

    def _variables(self, look: Look, record: Record | None) -> dict[str, Any]:
        target, content, document = look.target, record and record.content, record and record.document
        kind, labels = self._tenant.profile.kind(target.kind), look.before.labels_for(target)
        return self._tenant.vendor.variables(kind, target.id, labels, content=content, record=document)

    async def _scan(
        self, surface: Surface, look: Look, record: Record | None, caller: Caller, pages: int | None = None
    ) -> Scan:
        tenant, size = self._tenant, math.inf if pages == _ALL_PAGES else None
        kind, variables = tenant.profile.kind(look.target.kind), self._variables(look, record)
        async with self._turns:
            read = await tenant.vendor.lists.scan(
                kind, surface, variables, caller, None, max_pages=pages, max_bytes=size
            )
        return Scan(tenant, read)
