"""Noting the derived records that a replacement does away with, so that what was made of them is hidden."""

from collections.abc import Container, Sequence

from gateway.guards.derived import note_derived, source_keys
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.items import Item
from gateway.vendors.calls.batches import few_at_a_time

Derived = Sequence[tuple[Item, set[str]]]


async def derived_before(tenant: Tenant, job: WriteJob, new_ids: Container[str]) -> Derived:
    """The items that give other text to a record from which something is derived, each with those records' keys."""
    if not tenant.profile.kind(job.kind).narrow_derived_surfaces:
        return []
    changing = (item for item in job.items if item.content is not None or item.extracts)
    items = list({item.key: item for item in changing if item.id is not None and item.id not in new_ids}.values())
    found = await few_at_a_time(lambda item: _derived_from(tenant, job, item), items)
    return [(item, keys) for item, keys in zip(items, found, strict=True) if keys]


async def note_dropped(tenant: Tenant, job: WriteJob, before: Derived) -> None:
    """For a write that has landed. A vendor may keep what it derived from a part of the text that has not changed."""

    async def note(item: Item, keys: set[str]) -> None:
        await note_derived(tenant, item.key or "", keys - await _derived_from(tenant, job, item))

    await few_at_a_time(lambda pair: note(*pair), before)


async def _derived_from(tenant: Tenant, job: WriteJob, item: Item) -> set[str]:
    kind, caller, keys = tenant.profile.kind(job.kind), job.caller_for(item), set()
    variables = tenant.vendor.variables(kind, item.id, caller.labels)
    for surface in kind.narrow_derived_surfaces:
        read = await tenant.vendor.scan(kind, surface, variables, caller, None)
        keys |= {hit.key for hit in read.records if item.key in source_keys(tenant, hit)}
    return keys
