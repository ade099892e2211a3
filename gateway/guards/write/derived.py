"""Noting the derived records that a write ends, or gives a deadline, so that what was made of them can be hidden."""

from collections.abc import Container, Mapping

from gateway.guards.derived import note_derived, source_keys
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.items import Item
from gateway.rules.records import unique
from gateway.vendors.calls.batches import few_at_a_time

Derived = Mapping[str, set[str]]
"""By a record's key, the keys of those that are derived from it."""


async def derived_before(tenant: Tenant, job: WriteJob, new_ids: Container[str]) -> Derived:
    """For the records to which the write gives other text."""
    if not tenant.profile.kind(job.kind).narrow_derived_surfaces:
        return {}
    items = list({item.key: item for item in job.items if _changes_older_text(item, new_ids)}.values())
    found = await few_at_a_time(lambda item: _derived_from(tenant, job, item), items)
    return {item.key or "": keys for item, keys in zip(items, found, strict=True) if keys}


def _changes_older_text(item: Item, new_ids: Container[str]) -> bool:
    has_text = item.content is not None or item.extracts
    return has_text and item.id is not None and item.id not in new_ids


async def note_changes(tenant: Tenant, job: WriteJob, before: Derived) -> None:
    """For a write that has landed: what it has done away with, and what will end at its deadline."""
    if not tenant.profile.kind(job.kind).narrow_derived_surfaces:
        return
    items = {item.key: item for item in job.items if item.key is not None}
    entries = zip(items, await tenant.index.entries(list(items)), strict=True)
    deadlines = {key: entry.deadline for key, entry in entries if entry is not None and entry.deadline is not None}

    async def note(key: str) -> None:
        # A vendor may keep what it derived from a part of the text that has not changed.
        now_derived = await _derived_from(tenant, job, items[key])
        await note_derived(tenant, key, before.get(key, set()) - now_derived)
        if key in deadlines:
            await note_derived(tenant, key, now_derived, since=deadlines[key])

    await few_at_a_time(note, unique(before, deadlines))


async def _derived_from(tenant: Tenant, job: WriteJob, item: Item) -> set[str]:
    kind, caller, keys = tenant.profile.kind(job.kind), job.caller_for(item), set()
    variables = tenant.vendor.variables(kind, item.id, caller.labels)
    for surface in kind.narrow_derived_surfaces:
        read = await tenant.vendor.lists.scan(kind, surface, variables, caller, None)
        keys |= {hit.key for hit in read.records if item.key in source_keys(tenant, hit)}
    return keys
