"""Copies of the held records that the store itself would expire. Its sweeper knows nothing of legal holds."""

import math
from functools import partial

from gateway.guards.bulk.matches import Found, matches
from gateway.guards.bulk.selection import Selection
from gateway.guards.evidence import placement_in
from gateway.guards.facts import facts_of
from gateway.guards.forget.documents import copy_of
from gateway.guards.forget.job import HeldCopyJob
from gateway.guards.forget.legal_holds import Waiting, copy_name, holds_in, keep, standing_holds
from gateway.guards.jobs import Run
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.rules.forget.phases import CopyTerms
from gateway.rules.records import Entry, Mode
from gateway.rules.scope import Labels
from gateway.rules.selections import Conditions, LegalHold, hold_on
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.records import Record


async def copy_what_would_expire(tenant: Tenant, caller: Caller, holds: list[LegalHold]) -> Reason | None:
    """Gives why some may have been missed."""
    kinds = [kind for kind in tenant.profile.kinds.values() if tenant.store_facts(kind.name).renews_ttls]
    scopes = [(scope, hold.criteria.subject is not None) for hold in holds for scope in hold.criteria.scopes]
    doubt = None
    for kind in kinds:
        for scope, is_a_pattern in scopes:
            selection = Selection(tenant, caller, scope, Mode.ERASE, [kind], True, is_a_pattern=is_a_pattern)
            # With no conditions, since a hold reads them more broadly than a selection does.
            async for page in matches(selection, Conditions()):
                await _copy_a_page(tenant, kind, page)
            doubt = doubt or selection.doubt
    return doubt


async def _copy_a_page(tenant: Tenant, kind: Kind, page: list[Found]) -> None:
    """A record whose expiry cannot be read may have one."""
    stored = [(each.record, each.target.labels) for each in page if each.record and each.read]
    await tenant.vendor.read_expiries(kind, [record for record, _ in stored])
    if expiring := [(record, labels) for record, labels in stored if record.expires_at != math.inf]:
        await tenant.index.transact(partial(_keep_copies, tenant, expiring))


async def prepare_for_the_sweeper(tenant: Tenant) -> None:
    """Raises unless the store may now delete all that has expired."""
    if doubt := await copy_what_would_expire(tenant, tenant.late(Caller()), await standing_holds(tenant)):
        raise Refusal(Reason.LEGAL_HOLD, f"Nothing was swept, since not all held items could be copied: {doubt}.")


async def copy_a_held_record(run: Run[HeldCopyJob]) -> None:
    tenant, target = run.tenant, run.job.target
    caller = tenant.late(run.job.caller).acting_as(target.labels)
    read = await tenant.vendor.get(tenant.profile.kind(target.kind), target.id, caller)
    found = [(read.record, target.labels)] if read.record else []
    await run.finish(lambda txn, _job: _keep_copies(tenant, found, txn))


def _keep_copies(tenant: Tenant, records: list[tuple[Record, Labels]], txn: Transaction) -> None:
    holds = holds_in(txn, tenant)
    for record, labels in records:
        if hold_on(holds, facts_of(tenant, Entry(id=record.id, kind=record.kind.name), labels, record)):
            copy = copy_of(tenant, record, CopyTerms(placement_in(tenant, record, labels)))
            name = copy_name(record.key, f"expiring {tenant.fingerprints.of_json(record.content)}")
            keep(txn, tenant, name, Waiting(key=record.key, id=record.id, kind=record.kind.name, copy=copy))
