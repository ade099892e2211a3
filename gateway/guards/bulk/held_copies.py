"""The sealed copies that legal holds keep. An export gives them, and an erasure must answer for them."""

from collections.abc import AsyncIterator, Collection
from typing import NamedTuple

from gateway.guards.facts import facts_of
from gateway.guards.forget.documents import record_in
from gateway.guards.forget.legal_holds import Waiting, open_waiting
from gateway.guards.tenant import Tenant
from gateway.index import legal_holds as stored
from gateway.rules.records import Copy, Entry, Version
from gateway.rules.selections import Criteria, Facts, is_within, meets
from gateway.vendors.reading.records import Record


class HeldCopy(NamedTuple):
    key: str
    record: Record
    facts: Facts


def read_copy(tenant: Tenant, waiting: Waiting, copy: Copy) -> HeldCopy:
    record = record_in(tenant, waiting.kind, waiting.id, copy)
    entry = Entry(id=waiting.id, kind=waiting.kind, versions=[Version(since=0, placement=copy.placement)])
    return HeldCopy(waiting.key, record, facts_of(tenant, entry, copy.placement.labels, record))


async def held_copies(tenant: Tenant, criteria: Criteria | None, keys: Collection[str] = ()) -> AsyncIterator[HeldCopy]:
    """Those in a selection, and those of the records with these keys."""
    async for page in stored.waiting(tenant.index):
        for waiting in (open_waiting(tenant, sealed) for sealed in page.values()):
            if waiting.copy is None:
                continue
            held = read_copy(tenant, waiting, waiting.copy)
            selected = criteria and is_within(criteria.scopes, held.facts) and meets(criteria.conditions, held.facts)
            if selected or held.key in keys:
                yield held
