"""What a write asks for, and whether policy allows it. Needs neither the vendor nor the index."""

from msgspec.structs import replace

from gateway.audit.decisions import new_id
from gateway.guards.answers import Directives
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.policy.tenant import looks_like_selector
from gateway.rules.admission import (
    ScopeLimits,
    admit_lifetime,
    as_edit_of_a_part,
    ask_of_update,
    refuse_dropped_fields,
    shortest,
    strictest,
    update_in_force,
)
from gateway.rules.items import Item, Update, as_joined
from gateway.rules.records import Version
from gateway.rules.scope import Labels, Placement
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.writes import Asked
from gateway.vendors.profile.routes import Action
from gateway.vendors.profile.selectors import as_list, is_stated, select
from gateway.vendors.reading.bodies import malformed, text_of
from gateway.vendors.reading.requests import Call, check_name, naming_the_cause
from gateway.vendors.transports.wire import View

_LONGEST_QUERY = 2**16


def read_write(tenant: Tenant, call: Call, directives: Directives) -> WriteJob:
    # An update may say all in its path.
    body = call.view.get("body", {} if call.route.action is Action.UPDATE else None)
    if not isinstance(body, dict | list) or (isinstance(body, list) and not call.route.takes_batches):
        raise malformed("The body must be a JSON object.")
    views = call.items()
    items = [_read_item(tenant, call, view, directives) for view in views]
    return WriteJob(
        type="write",
        id=new_id(),
        started=tenant.now(),
        caller=tenant.vendor.caller_of(call.request, _labels_of_the_caller(call, views)),
        route=call.route.match,
        kind=call.kind.name,
        items=as_joined(items) if call.route.joins else items,
        actor=directives.actor,
        reaffirm=directives.reaffirm and tenant.policy.forgets.allow_reaffirm,
        may_be_rolled_back=directives.may_be_rolled_back,
    )


def _labels_of_the_caller(call: Call, views: list[View]) -> Labels:
    """The first item's, but for those that another lacks: each item's own are laid over these."""
    first, *others = map(call.labels, views or [call.view])
    return {name: value for name, value in first.items() if all(name in labels for labels in others)}


def _read_item(tenant: Tenant, call: Call, view: View, directives: Directives) -> Item:
    route, kind, reader = call.route, call.kind, tenant.vendor.records
    record_id, document = _record_id(call, view), select(route.record, view)
    content, asked = text_of(select(kind.record.content, document)), _asked(tenant, call, view, directives)
    item = Item(
        asked=asked,
        id=record_id,
        key=record_id and kind.key_of(record_id),
        content=content,
        fingerprint=tenant.fingerprints.of_text(content),
        type=reader.type_of(kind, document),
        aliases=tuple(check_name("an alias", alias) for alias in reader.aliases_of(kind, document, record_id)),
        references=reader.references_of(kind, document, record_id, asked.placement.labels),
        extracts=bool(select(route.extracts, view)),
        if_exists=route.on_existing(view),
        may_drop=_dropped_dimensions(call, view),
    )
    if content is not None and record_id and not item.extracts and kind.record.piece_of is None:
        # The job is stored at each step. It reads this record by its id, and needs the text only for a probe's search.
        item.content = content[:_LONGEST_QUERY]
    if len(item.references) + len(item.aliases) > tenant.limits.references:
        raise Refusal(Reason.TOO_LARGE, f"A record may have at most {tenant.limits.references} references and aliases.")
    for edge in item.references:
        check_name("a reference", edge.target)
    item.sensitive = directives.sensitive or is_sensitive(tenant, item.type, document)
    if route.action is Action.UPDATE:
        item.update = _read_update(tenant, call, view, directives)
    elif item.if_exists == "update":
        update = _read_update(tenant, call, view, directives)
        # One that gives the text asks for a whole record, which must not end at the deadline of an earlier write.
        item.update_if_exists = replace(update, states_ttl=update.states_ttl or content is not None)
    return item


def _record_id(call: Call, view: View) -> str | None:
    kind = call.kind
    record_id = call.required_id(view) if call.route.action is Action.UPDATE else call.record_id(view) or None
    address = kind.address_of(record_id) if record_id else {}
    if any(value in (".", "..") and kind.get.has_in_path(name) for name, value in address.items()):
        raise malformed("The id is a dot segment, by which no path can name the record.")
    return record_id


def _asked(tenant: Tenant, call: Call, view: View, directives: Directives) -> Asked:
    route = call.route
    level, vendor_ttl = select(route.level, view), _vendor_ttl(tenant, call, view)
    if level is None and route.level is not None and route.action is not Action.UPDATE:
        level = ""
    try:
        placement = tenant.profile.scope.place(call.labels(view), level)
    except ValueError as error:
        raise naming_the_cause(error) from None
    # An update's scope is known only once its record is.
    if route.ttl_only_hides and (
        route.action is Action.UPDATE or not limits_for(tenant, placement).has_every_record_expire
    ):
        vendor_ttl = None
    may_promote = bool(select(route.promote, view)) and tenant.policy.writes.allow_promote
    ttl = shortest(vendor_ttl, directives.ttl)
    return Asked(placement=placement, ttl=ttl, vendor_ttl=vendor_ttl, may_promote=may_promote)


def _dropped_dimensions(call: Call, view: View) -> tuple[str, ...]:
    """Those that the vendor is documented to leave off, and the sets that the request empties."""
    route = call.route
    emptied = [name for name in call.profile.scope.sets if select(route.scope.get(name), view) == []]
    return (*map(str, as_list(select(route.may_drop, view))), *emptied)


def _read_update(tenant: Tenant, call: Call, view: View, directives: Directives) -> Update:
    route, level = call.route, select(call.route.level, view)
    dimensions = [select(selector, view) for selector in route.scope.values()]
    edge_types = tenant.vendor.records.reference_types_in(call.kind, select(route.record, view))
    return Update(
        level=level,
        states_scope=any(value is not None for value in (level, select(route.may_drop, view), *dimensions)),
        states_ttl=route.ttl is not None and is_stated(route.ttl.at, view),
        ttl=_vendor_ttl(tenant, call, view),
        ttl_only_hides=route.ttl_only_hides,
        header_ttl=directives.ttl,
        edits_a_part=route.edits_a_part,
        edge_types=() if route.adds_references else tuple(edge_types),
    )


def _vendor_ttl(tenant: Tenant, call: Call, view: View) -> float | None:
    spec = call.route.ttl
    value = None if spec is None else select(spec.at, view)
    if spec is None or value is None:
        return None
    try:
        return spec.requested(value, tenant.now())
    except ValueError as expected:
        if call.route.ttl_only_hides:
            # It promises nothing, so the vendor may judge it.
            return None
        raise malformed(f"The TTL ({spec.at.rpartition('.')[2]}) must be {expected}.") from None


def is_sensitive(tenant: Tenant, record_type: str | None, document: object) -> bool:
    return tenant.policy.writes.probe != "never" and any(
        rule == record_type or (looks_like_selector(rule) and bool(select(rule, document)))
        for rule in tenant.policy.writes.sensitive
    )


def limits_for(tenant: Tenant, placement: Placement) -> ScopeLimits:
    scope, ephemeral = tenant.profile.scope, placement.level in tenant.profile.scope.ephemeral
    rules = [rule for name, rule in tenant.policy.writes.scopes.items() if scope.is_named(placement, name)]
    limits = [ScopeLimits("", each.allowed, bool(each.ephemeral), each.default_ttl, each.max_ttl) for each in rules]
    if all(rule.ephemeral is None for rule in rules):
        limits.append(ScopeLimits("", ephemeral=ephemeral))
    return strictest(scope.name_of(placement), limits)


def apply_policy(tenant: Tenant, call: Call, job: WriteJob) -> None:
    """Partial updates are judged by `as_update_of`, once the record's present scope is known."""
    for view, item in zip(call.items(), job.items, strict=True):
        if call.route.fields is not None:
            refuse_dropped_fields(call.field_names(view), call.route.fields, call.route.limiting_fields)
        if item.update is None:
            tenant.require_owned(item.asked.placement.scope)
            limits = limits_for(tenant, item.asked.placement)
            if job.restores is not None:
                # It comes back with the lifetime that it had.
                limits = ScopeLimits(limits.name, limits.allowed)
            item.asked.ttl = admit_lifetime(limits, [item.asked.ttl])


def as_update_of(tenant: Tenant, item: Item, update: Update, before: Version, now: float) -> Item:
    """The item, with the terms that it asks for by continuing this version."""
    placement = _placement_after(tenant, item, update, before.placement)
    tenant.require_owned(placement.scope)
    limits = limits_for(tenant, placement)
    update = update_in_force(update, before, limits)
    if update.edits_a_part:
        update = as_edit_of_a_part(update, before, now, tenant.policy.writes.clock_skew)
    return replace(item, update=update, asked=ask_of_update(update, before, placement, limits, now))


def _placement_after(tenant: Tenant, item: Item, update: Update, before: Placement) -> Placement:
    scope, stated = tenant.profile.scope, item.asked.placement
    if update.level is not None:
        return scope.place(before.labels or stated.labels, update.level)
    if not update.states_scope:
        return before
    labels = scope.changed(before.labels, stated.labels)
    return scope.place({name: value for name, value in labels.items() if scope.dimension_of(name) not in item.may_drop})
