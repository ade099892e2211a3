"""Looking for what may be a person's although no list of theirs shows it: what has no owner, or cannot be reached."""

import asyncio
from collections.abc import Sequence

from gateway.guards.bulk.found_copies import found_copies
from gateway.guards.bulk.other_texts import gaps_for_the_text
from gateway.guards.bulk.selection import Selection
from gateway.guards.forget.job import SweepJob
from gateway.guards.subjects import unowned_scopes
from gateway.guards.tenant import Tenant
from gateway.index.notes import notes_on
from gateway.rules import coverage
from gateway.rules.coverage import Doubt, Gap
from gateway.rules.records import Mode
from gateway.rules.scope import Labels
from gateway.rules.selections import ANY, Criteria, covers
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.selectors import select
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.surface import Storage


def settled_topic(doubt: str) -> str:
    return f"settled:{doubt}"


async def gaps_around(tenant: Tenant, caller: Caller, scopes: Sequence[Labels], *, erased: bool = False) -> list[Gap]:
    """`erased` says that the records of these scopes are gone, so that nothing of them should be left in storage."""
    doubts, gaps = [await found_copies(tenant, scopes)], _unlistable(tenant.profile.kind(None), scopes)
    for kind in tenant.profile.kinds.values():
        if owners := [scope for scope in scopes if tenant.profile.can_lie_in(kind, scope)]:
            of_the_kind, shared = await _among_the_records(tenant, caller, kind, owners)
            doubts += of_the_kind
            gaps += [coverage.shared_records(kind.name, shared)] if shared else []
    for storage in tenant.storage:
        try:
            doubts += await in_storage(tenant, storage, scopes if erased else ())
        except StorageError as error:
            gaps.append(Gap(place=storage.name, advice=str(error), reason=Reason.STORAGE_UNUSABLE))
    return [*(doubt.gap for doubt in await unsettled(tenant, doubts)), *gaps]


def _unlistable(kind: Kind, scopes: Sequence[Labels]) -> list[Gap]:
    """The kind's list needs a part of its address, and a scope leaves that out."""
    needed = kind.surfaces[kind.listing].dimensions_in_path & kind.record.address.keys() if kind.listing else ()
    lacking = [name for name in sorted(needed) if any(scope.get(name, ANY) == ANY for scope in scopes)]
    return [coverage.unnamed_container(name) for name in lacking]


async def gaps_after_erasure(tenant: Tenant, job: SweepJob) -> list[Gap]:
    """The files are cleared of what was deleted. The erasure of one record does not speak of a person."""
    gaps = [gap for storage in tenant.storage for gap in await asyncio.to_thread(storage.scrub)]
    if job.criteria is None:
        return gaps
    gaps += await gaps_for_the_text(tenant, job.caller, job.criteria)
    gaps += await beyond_the_tenant(tenant, job.caller, job.criteria)
    return gaps + await gaps_around(tenant, job.caller, job.scopes, erased=job.terms.only is None)


async def beyond_the_tenant(tenant: Tenant, caller: Caller, criteria: Criteria) -> list[Gap]:
    """A subject's records that `owns` leaves out may be another tenant's, so they are only named."""
    if criteria.subject is None or not criteria.scopes or not tenant.owns:
        return []
    for scope in unowned_scopes(tenant, criteria.subject):
        selection = Selection(
            tenant, caller, scope, Mode.ERASE, [*tenant.profile.kinds.values()], True, is_a_pattern=True
        )
        if any([page async for page in selection.listed()]) or selection.doubt is not None:
            return [coverage.RECORDS_NOT_OWNED]
    return []


async def among_the_records(tenant: Tenant, caller: Caller) -> list[Doubt]:
    kinds = tenant.profile.kinds.values()
    return [doubt for kind in kinds for doubt in (await _among_the_records(tenant, caller, kind, []))[0]]


async def _among_the_records(
    tenant: Tenant, caller: Caller, kind: Kind, scopes: Sequence[Labels]
) -> tuple[list[Doubt], list[str]]:
    """Also the ids of the records that another person owns, and that one of these scopes had before."""
    if (listing := kind.owner_list) is None:
        return [], []
    dimension, ownerless, shared, read = kind.lies_in[0], dict[str, None](), dict[str, None](), None
    names = {scope[dimension] for scope in scopes}
    async for read in tenant.vendor.lists.pages(kind, listing, tenant.vendor.variables(kind, None, {}), caller):
        for record in read.records:
            if not (tenant.vendor.records.labels_of(record) or {}).get(dimension):
                ownerless[record.id] = None
            if listing.earlier_owners and names.intersection(select(listing.earlier_owners, record.document) or ()):
                shared[record.id] = None
    doubts = [coverage.ownerless_records(kind.name, [*ownerless])]
    if read is None or read.outcome is not ReadOutcome.ABSENT:
        doubts.append(coverage.unlisted_records(kind.name))
    return doubts, [*shared]


async def in_storage(tenant: Tenant, storage: Storage, erased: Sequence[Labels] = ()) -> list[Doubt]:
    """Rows that do not say whose they are, but for those of which the index knows it."""
    doubts = []
    for doubt in await asyncio.to_thread(storage.doubts):
        if doubt.can_be_purged:
            entries = await tenant.index.entries([tenant.profile.key_of(each) for each in doubt.ids])
            owners = (entry.placement.labels if entry else {} for entry in entries)
            unknown = [
                each
                for each, labels in zip(doubt.ids, owners, strict=True)
                if not labels or any(covers(scope, labels) for scope in erased)
            ]
            doubt = doubt._replace(ids=unknown)
        doubts.append(doubt)
    return doubts


async def unsettled(tenant: Tenant, doubts: Sequence[Doubt]) -> list[Doubt]:
    """An operator's answer covers what was there when it was given, and nothing that came later."""
    left = []
    for doubt in (each for each in doubts if each.ids):
        settled = await notes_on(tenant.index, settled_topic(doubt.name))
        if ids := [each for each in doubt.ids if each not in settled]:
            left.append(doubt._replace(ids=ids))
    return left
