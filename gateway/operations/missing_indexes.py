"""Noticing that a store has had another index, whose legal holds and deadlines this one does not know."""

import asyncio
import contextlib

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.audit.logs import log
from gateway.guards.tenant import Tenant
from gateway.index.identity import identity_of
from gateway.index.steps import IndexUnavailable
from gateway.policy.tenant import DEFAULT_TENANT
from gateway.rules.verdicts import Reason, Refusal, unverified
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.index_list import IndexList

_REMEDY = (
    "If its data directory or Redis still exists, use that, with the tenant's name that it had (`default` if there "
    "was no policy); if the store has moved, confirm the move. If it is lost, "
    "or this store is a copy, place the holds again, then run `memwarden recover --accept-loss`, or in process call "
    "`recover(accept_loss=True)`."
)


async def require_no_missing_index(tenant: Tenant) -> None:
    """Before an erasure or a retention rule destroys what a lost hold may cover. Raises Refusal."""
    if (listed_at := await _latest_missing(tenant)) is not None:
        raise Refusal(Reason.INDEX_MISSING, f"It was first used at {timestamp(listed_at)}. {_REMEDY}")


async def look_for_a_missing_index(tenant: Tenant) -> None:
    """At each start. What cannot be read now is read before an erasure."""
    try:
        with contextlib.suppress(IndexUnavailable):
            if (listed_at := await _latest_missing(tenant)) is not None:
                details = {"first_used": timestamp(listed_at), "remedy": _REMEDY}
                judgement = unverified(Reason.INDEX_MISSING)
                decision = Decision("index_missing", new_id(), judgement, details=details, escalate=True)
                await tenant.audit.record(decision)
    except StorageError as error:
        _warn_of_no_listing(tenant, error)


async def _latest_missing(tenant: Tenant) -> float | None:
    """When the latest other index was listed, unless an operator has answered since. Lists this one too."""
    if tenant.index_list is None:
        return None
    own = await identity_of(tenant.index)
    rows = await asyncio.to_thread(tenant.index_list.read)
    listed = {
        row.index_id: row.since for row in rows if _may_have_had_its_records(row.tenant, tenant, tenant.index_list)
    }
    # In observe mode the gateway changes nothing at the store.
    if own.id not in listed and not tenant.observing:
        try:
            await asyncio.to_thread(tenant.index_list.add, tenant.name, own.id, tenant.now())
        except StorageError as error:
            _warn_of_no_listing(tenant, error)
    return max((at for index_id, at in listed.items() if index_id != own.id and at > own.recovered_at), default=None)


def _may_have_had_its_records(name: str, tenant: Tenant, index_list: IndexList) -> bool:
    """A tenant that `owns` no one part has the whole store. So has the default one, which a first policy renames."""
    if name == tenant.name:
        return True
    return not index_list.is_shared and (not tenant.owns or name == DEFAULT_TENANT)


def _warn_of_no_listing(tenant: Tenant, error: StorageError) -> None:
    warning = "the store's table memwarden_indexes cannot be used, so the loss of this index may go unnoticed"
    log.warning("index_not_listed", tenant=tenant.name, warning=warning, cause=str(error))
