"""A text selects records by what they say now. A storage surface may keep it in earlier versions and raw messages."""

import asyncio
from collections import Counter

from gateway.guards.bulk.selection import Selection
from gateway.guards.forget.storage import storage_of
from gateway.guards.tenant import Tenant
from gateway.rules import coverage
from gateway.rules.coverage import Gap
from gateway.rules.records import Mode
from gateway.rules.scope import Labels, is_owned
from gateway.rules.selections import Conditions, Criteria, Facts, meets
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.surface import Row


async def rows_with_the_text(tenant: Tenant, caller: Caller, criteria: Criteria) -> list[Row]:
    """A row has no type or age, so it meets only a selection by text alone."""
    conditions, kind = criteria.conditions, tenant.profile.kind(None)
    if not conditions.text or conditions != Conditions(text=conditions.text):
        return []
    surfaces, rows = [each for each in storage_of(tenant, kind) if each.keeps_other_texts], []
    for scope in criteria.scopes if surfaces else ():
        ids = await _ids_in(tenant, caller, scope, is_a_pattern=criteria.subject is not None)
        for storage in surfaces:
            for text, row in await asyncio.to_thread(storage.other_texts, scope, ids, tenant.now()):
                is_the_tenants = "scope" not in row or is_owned(row["scope"], tenant.owns)
                if is_the_tenants and meets(conditions, Facts((), text)):
                    rows.append({"storage": storage.name, **row})
    return rows


async def _ids_in(tenant: Tenant, caller: Caller, scope: Labels, *, is_a_pattern: bool) -> list[str]:
    kind = tenant.profile.kind(None)
    selection = Selection(tenant, caller, scope, Mode.ERASE, [kind], True, is_a_pattern=is_a_pattern)
    return sorted({kind.last_part(each.target.id) async for page in selection.candidates() for each in page})


async def gaps_for_the_text(tenant: Tenant, caller: Caller, criteria: Criteria) -> list[Gap]:
    try:
        counts = Counter(row["storage"] for row in await rows_with_the_text(tenant, caller, criteria))
    except StorageError as error:
        return [Gap(place="earlier versions with the text", advice=str(error), reason=Reason.STORAGE_UNUSABLE)]
    return [coverage.rows_with_the_text(storage, count) for storage, count in counts.items()]
