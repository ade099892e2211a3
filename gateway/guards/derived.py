"""Finding the derived records that have outlived all their sources.

A vendor's derived records never pass through the gateway, so the index has no entries for them. They are noted when
their parent is forgotten, replaced or given a deadline. A note proves nothing: it only says what to ask the vendor.
"""

from collections.abc import Collection, Iterable, Sequence

from gateway.guards.evidence import observation_of
from gateway.guards.tenant import Tenant
from gateway.rules import derived
from gateway.rules.records import DerivedNote
from gateway.vendors.calls.batches import Address, get_all
from gateway.vendors.calls.caller import Caller
from gateway.vendors.reading.records import Record


def source_keys(tenant: Tenant, record: Record) -> list[str]:
    return [tenant.profile.key_of(source) for source in tenant.vendor.records.sources_of(record)]


async def note_derived(tenant: Tenant, parent: str, keys: Iterable[str], since: float = 0.0) -> None:
    until = max(since, tenant.now()) + tenant.policy.forgets.retention
    await tenant.index.note_derived(DerivedNote(parent=parent, since=since), sorted(keys), until)


async def orphans_among(tenant: Tenant, records: Sequence[Record], ended: Collection[str], caller: Caller) -> set[str]:
    """Their keys. Each of the `records` is live in its own right, unless its key is in `ended`."""
    search = _Search(tenant, caller, set(ended))
    search.add(records)
    # A hit may leave out its sources, which a read by id would show.
    search.add_unsure([record for record in records if record.key not in search.sources])
    while keys := search.take_unjudged():
        await search.judge(keys)
    return derived.orphans(search.sources, search.ended) | (search.ended & search.unsure)


class _Search:
    """Goes from records to their sources, and on to theirs."""

    def __init__(self, tenant: Tenant, caller: Caller, ended: set[str]) -> None:
        self._tenant, self._caller, self.ended = tenant, caller, ended
        self.sources: dict[str, list[str]] = {}
        self.unsure: set[str] = set()
        self._ids: dict[str, str] = {}
        """Of the records that have been met, by key."""
        self._judged = set(ended)

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            ids = {self._tenant.profile.key_of(name): name for name in self._tenant.vendor.records.sources_of(record)}
            if ids:
                self.sources[record.key] = list(ids)
                self._judged.add(record.key)
                self._ids |= ids

    def add_unsure(self, records: Sequence[Record]) -> None:
        self.unsure = {record.key for record in records}
        self._ids |= {record.key: record.id for record in records}

    def take_unjudged(self) -> list[str]:
        keys = [key for key in self._ids if key not in self._judged]
        self._judged.update(keys)
        return keys

    async def judge(self, keys: Sequence[str]) -> None:
        tenant = self._tenant
        known, now = await tenant.index.sources(keys), tenant.now()
        suspects = {key for key, (entry, parent) in known.items() if derived.may_have_ended(entry, parent, now)}
        if not suspects:
            return
        wanted = sorted(derived.worth_reading(self.sources, self.ended, suspects) | (suspects & self.unsure))
        addresses = [Address(tenant.profile.kind_of(self._ids[key]), self._ids[key], self._caller) for key in wanted]
        for key, read in zip(wanted, await get_all(tenant.vendor, addresses), strict=True):
            seen = observation_of(tenant, read.record, read, by_id=True) if read.record else None
            if derived.has_ended(seen, known[key][0], tenant.lag, now):
                self.ended.add(key)
            else:
                self.add(read.records[:1])
