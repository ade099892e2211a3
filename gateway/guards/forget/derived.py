"""The hits of a forget's lists that are derived from its record."""

from gateway.guards.derived import note_derived, orphans_among
from gateway.guards.forget.surfaces import Scan
from gateway.guards.tenant import Tenant
from gateway.vendors.calls.caller import Caller


async def count_derived(tenant: Tenant, scan: Scan, key: str, caller: Caller, *, deleted: bool) -> int:
    """Before the forget, all of them. After it, those that have no other source."""
    if not (hits := await scan.derived_from(key)):
        return 0
    # Before the vendor has the forget, since afterwards nothing may tell what these came from.
    await note_derived(tenant, key, (hit.key for hit in hits))
    return len(await orphans_among(tenant, hits, [key], caller)) if deleted else len(hits)
