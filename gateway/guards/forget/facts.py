"""What the rules of a forget are told of a tenant's profile and policy."""

from weakref import WeakKeyDictionary

from gateway.guards.tenant import Tenant
from gateway.rules.forget.context import KindFacts, TenantFacts
from gateway.rules.forget.modes import Graph
from gateway.rules.records import AtVendor, Identity
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.routes import Action

_known = WeakKeyDictionary[Tenant, TenantFacts]()


def tenant_facts(tenant: Tenant) -> TenantFacts:
    if tenant not in _known:
        _known[tenant] = _gather(tenant)
    return _known[tenant]


def _gather(tenant: Tenant) -> TenantFacts:
    profile, policy = tenant.profile, tenant.policy
    return TenantFacts(
        kinds={name: _kind_facts(tenant, kind) for name, kind in profile.kinds.items()},
        lag=tenant.lag,
        key_of=profile.key_of,
        labels_in=lambda kind, record_id: profile.labels_in(profile.kind(kind), record_id),
        place=profile.scope.place,
        isolation=profile.scope.isolation,
        owns=tenant.owns,
        non_erasable=policy.references.non_erasable,
        restore_window=policy.forgets.restore_window,
        clock_skew=policy.writes.clock_skew,
        reply_deadline=policy.reply_deadline,
        proof_deadline=policy.proof_deadline,
    )


def _kind_facts(tenant: Tenant, kind: Kind) -> KindFacts:
    profile, surfaces = tenant.profile, kind.surfaces.items()
    updates = [route for route in profile.routes if route.action is Action.UPDATE and profile.kind(route.kind) is kind]
    return KindFacts(
        store=tenant.store_facts(kind.name),
        graph=_graph(tenant, kind),
        rewrite=_rewrite(tenant, kind),
        can_restore=kind.restore is not None,
        keeps_condemned=tenant.keeps_condemned(kind.name),
        may_lag=tenant.may_lag(kind.name),
        absence_may_be_denial=kind.get.absence_may_be_denial,
        notices_skipped_writes=_notices_skipped_writes(tenant, kind),
        has_references_apart=any(each.adds_references for each in updates),
        shows_scope=bool(kind.resolve.scope),
        shows_scope_apart=kind.resolve.request is not None,
        surfaces=kind.proving_surfaces,
        listing=kind.listing,
        # Lasting residue gives `partial` whatever a list shows, so it is not worth reading everybody's.
        listed_only_in=kind.lies_in if kind.residue and not kind.storage else (),
        searches=[name for name, surface in surfaces if surface.needs_content],
        archives=[name for name, surface in surfaces if surface.archive],
        sampled=[name for name, surface in surfaces if surface.sampled],
        # No `verified` may rest on a list that has never shown anything.
        may_be_empty=kind.derived_surfaces if kind.residue and not kind.storage else (),
        folds=kind.folds,
        residue=kind.residue,
        storage=_storage(tenant, kind),
    )


def _notices_skipped_writes(tenant: Tenant, kind: Kind) -> bool:
    profile = tenant.profile
    if profile.identities[kind.name] is Identity.VENDOR_ID or kind.resolve.now is not None:
        return True
    writes = (route for route in profile.routes if route.action is Action.WRITE and profile.kind(route.kind) is kind)
    return not any(route.replaces or route.if_exists == "replace" for route in writes)


def _storage(tenant: Tenant, kind: Kind) -> dict[str, list[str]]:
    return {each.name: kind.storage[each.name] for each in tenant.storage if each.name in kind.storage}


def _graph(tenant: Tenant, kind: Kind) -> Graph:
    references = tenant.policy.references
    content_addressed = kind.content_addressed if references.content_addressed is None else references.content_addressed
    return Graph(False, references.lazy, references.audit, content_addressed, references.index_complete)


def _rewrite(tenant: Tenant, kind: Kind) -> AtVendor:
    if kind.tombstone is None or tenant.policy.forgets.at_vendor != "rewrite":
        return "deleted"
    return "soft" if kind.tombstone.keeps_text else "marker"
